"""Column statistics, taken in chunks so that the table is never copied."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .problem import row_chunks


class Columns(NamedTuple):
    """Each column's weighted mean and deviation, and its range. Both are 0 if it is constant."""

    mean: np.ndarray
    deviation: np.ndarray
    range: np.ndarray

    def scale(self, widest: float = np.inf) -> np.ndarray:
        """The deviations, raised where a column would span more than ``widest`` of them.

        A constant column gives no unit. It gets the largest, so that other values in it at
        prediction do not swamp the row.
        """
        unknown = np.maximum(abs(self.mean), self.range.max() or 1)
        return np.where(self.range > 0, np.maximum(self.deviation, self.range / widest), unknown)


def measure_columns(X: np.ndarray, weight: np.ndarray | None = None) -> Columns:
    """Rows of zero weight have no part in the result."""

    def chunks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows in row_chunks(*X.shape):
            block = X[rows].astype(float, copy=False)
            if weight is None:
                yield block, np.ones(len(block))
            else:
                yield block[weight[rows] > 0], weight[rows][weight[rows] > 0]

    total = len(X) if weight is None else weight.sum()
    low, high, mean = np.inf, -np.inf, np.zeros(X.shape[1])
    for block, share in chunks():
        low = np.minimum(low, block.min(0, initial=np.inf))
        high = np.maximum(high, block.max(0, initial=-np.inf))
        mean += (share / total) @ block
    # A column that varies only by rounding must not be blown up to the size of the others.
    varies = high - low > 8 * np.finfo(float).eps * abs(mean)
    span = np.where(varies, high - low, 1)
    variance = sum((share / total) @ ((block - mean) / span) ** 2 for block, share in chunks())
    varies &= variance > 0
    return Columns(np.where(varies, mean, low), np.sqrt(variance) * span * varies, span * varies)
