"""The SWAP-test network as a classifier."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from .estimator import SwapTestEstimator, Targets
from .kernel import Loss
from .training.holdout import predicted_classes
from .training.problem import row_chunks


class SwapTestClassifier(ClassifierMixin, SwapTestEstimator):
    """A SWAP-test network with one output for two classes, and one for each of three or more.

    All outputs share the modules, and the loss is the cross-entropy. ``class_weight`` is
    ``"balanced"`` or a dict of factors by label, and ``classes_`` holds the sorted labels.
    """

    __doc__ = f"{__doc__}\n    {SwapTestEstimator.__doc__}"

    _parameter_constraints = SwapTestEstimator._parameter_constraints | {
        "class_weight": [dict, StrOptions({"balanced"}), None]
    }

    classes_: np.ndarray

    def __init__(
        self,
        n_modules: int = 10,
        n_factors: int = 2,
        *,
        solver: str = "auto",
        scale: bool = True,
        features: Any = None,
        share_weights: bool = False,
        shots: int | None = None,
        readout: str = "ancilla",
        accelerator: str = "cpu",
        max_iter: int | None = None,
        learning_rate: float = 1.0,
        early_stopping: bool = True,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 5000,
        class_weight: Any = None,
        warm_start: bool = False,
        verbose: bool | str = "auto",
        random_state: Any = None,
    ) -> None:
        super().__init__(
            n_modules=n_modules,
            n_factors=n_factors,
            solver=solver,
            scale=scale,
            features=features,
            share_weights=share_weights,
            shots=shots,
            readout=readout,
            accelerator=accelerator,
            max_iter=max_iter,
            learning_rate=learning_rate,
            early_stopping=early_stopping,
            validation_fraction=validation_fraction,
            n_iter_no_change=n_iter_no_change,
            warm_start=warm_start,
            verbose=verbose,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def decision_function(self, X: Any) -> np.ndarray:
        """f: with shape (n,) and positive for ``classes_[1]``, or with shape (n, classes)."""
        return self._shape_scores(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable label of each row."""
        return self._predict_from(self._scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probabilities of ``classes_``, with shape (n, classes)."""
        return self._proba_from(self._scores(X))

    def _predict_from(self, scores: np.ndarray) -> np.ndarray:
        return self.classes_[predicted_classes(scores)]

    def _proba_from(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)

    def _n_outputs(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)

    def _targets(self, y: np.ndarray, weight: np.ndarray | None, warm: bool) -> Targets:
        found = []
        for rows in row_chunks(len(y)):
            check_classification_targets(y[rows])
            found.append(np.unique(y[rows]))
        classes = np.unique(np.concatenate(found))
        if not warm:
            self.classes_ = classes
        elif not set(classes) <= set(self.classes_):
            raise ValueError(f"warm_start needs labels among {self.classes_}; got {classes}.")
        n_classes = len(self.classes_)
        indices, totals = np.empty(len(y), np.float32), np.zeros(n_classes)
        for rows in row_chunks(len(y)):
            indices[rows] = chunk = np.searchsorted(self.classes_, y[rows])
            totals += np.bincount(chunk, None if weight is None else weight[rows], n_classes)
        if self.class_weight is not None:
            factors = self._class_factors(totals)
            weight = factors[indices.astype(np.int32)] * (1 if weight is None else weight)
            totals *= factors
        if np.count_nonzero(totals) < (1 if warm else 2):
            raise ValueError(
                "y must have two or more classes of non-zero weight; got one class or none: "
                f"{self.classes_[totals > 0]}."
            )
        loss = Loss.LOGISTIC if n_classes == 2 else Loss.SOFTMAX
        return Targets(indices, weight, loss, self._n_outputs())

    def _class_factors(self, totals: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
        factors = compute_class_weight(self.class_weight, classes=self.classes_, y=self.classes_)
        if not (np.isfinite(factors) & (factors >= 0)).all():
            raise ValueError(f"class_weight must be finite and not negative; got {factors}.")
        return factors
