"""The SWAP-test network as a regressor."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from .estimator import SwapTestEstimator, Targets
from .kernel import Loss
from .training.problem import row_chunks
from .training.scaling import measure_columns


class SwapTestRegressor(RegressorMixin, SwapTestEstimator):
    """A SWAP-test network with one output for each column of ``y``, fitted by least squares.

    Training, and so ``penalty_`` and ``loss_curve_``, sees standardised targets.
    ``output_weights_`` and ``intercept_`` are in the units of ``y``.
    """

    __doc__ = f"{__doc__}\n    {SwapTestEstimator.__doc__}"

    def predict(self, X: Any) -> np.ndarray:
        """f: with shape (n,) for one target, and (n, targets) for several."""
        return self._predict_from(self._scores(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _predict_from(self, scores: np.ndarray) -> np.ndarray:
        return self._shape_scores(scores)

    def _n_outputs(self) -> int:
        return max(1, self.intercept_.size)

    def _targets(self, y: np.ndarray, weight: np.ndarray | None, warm: bool) -> Targets:
        y = check_array(y, dtype=[np.float64, np.float32], ensure_2d=False, input_name="y")
        y = y.reshape(len(y), -1)
        columns = measure_columns(y, weight)
        mean, scale = columns.mean, columns.scale()
        standard = np.empty(y.shape, np.float32)
        for rows in row_chunks(*y.shape):
            standard[rows] = (y[rows] - mean) / scale
        return Targets(standard, weight, Loss.SQUARED, y.shape[1], mean, scale)
