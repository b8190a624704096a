"""The training examples aᵢ = yᵢxᵢ/‖xᵢ‖, behind their oracle."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..ops.table import Table
from .circuits import Runner
from .oracle import Oracle, Queries

# A cosine this small is a tie, and so a mistake: rounding may give its prediction either sign.
TIE = 1e-13
_BLOCK = 2**18  # the numbers that a pass over a large product holds at once


def standardisation(X: np.ndarray, centre: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, or 0, and the median distance from that of the values that differ.

    Rows are normalised afterwards, so an outlier does no harm unless it sets a column's unit, as it
    would a standard deviation.
    """
    offset, scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
    for block in _blocks(*X.T.shape):
        columns = X.T[block]
        if centre:
            offset[block] = np.sort(columns)[:, len(X) // 2]
        distances, size = np.sort(np.abs(columns - offset[block, None])), np.abs(offset[block])
        rounding = 1e-13 * np.maximum(size, distances[:, -1])
        equal = np.count_nonzero(distances <= rounding[:, None], axis=1)
        middle = distances[np.arange(len(columns)), (equal + len(X) - 1) // 2]
        scale[block] = np.where(equal < len(X), middle, np.maximum(size, 1))
    return offset, scale


def signed_units(
    X: np.ndarray, signs: np.ndarray, offset: np.ndarray, scale: np.ndarray, constant: bool
) -> np.ndarray:
    """The rows aᵢ, stored by column, which is the quicker order for the product with w."""
    vectors = np.ones((len(X), X.shape[1] + constant), order="F")
    for rows in _blocks(*X.shape):
        block = vectors[rows]
        block[:, : X.shape[1]] = (X[rows] - offset) / scale
        largest = np.abs(block).max(axis=1)
        if not largest.all():
            raise ValueError(
                f"Row {rows.start + largest.argmin()} of X is all zeros, so no plane through the "
                "origin classifies it. Drop it, or use fit_intercept=True."
            )
        block /= largest[:, None]
        block *= (signs[rows] / np.sqrt(np.einsum("ij,ij->i", block, block)))[:, None]
    return vectors


def _blocks(length: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK // max(width, 1))
    return (slice(start, start + step) for start in range(0, length, step))


class Examples:
    """What a learner has of the data: its shape, oracles, and each example that it has found.

    ``vectors`` are the (N, D) rows aᵢ. Example i is a mistake for w if w·aᵢ ≤ 0.
    """

    def __init__(self, vectors: np.ndarray, runner: Runner) -> None:
        self._vectors, self.runner = vectors, runner
        self.dimension = vectors.shape[1]
        self.queries = Queries()

    def __len__(self) -> int:
        return len(self._vectors)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self._vectors[index]

    def mistake_oracle(self, weights: np.ndarray) -> Oracle:
        """Marks the mistakes of w."""
        return Oracle(Table(_wrong(self._vectors, weights)), self.queries, self.runner)

    def version_space_oracle(self, candidates: np.ndarray) -> Oracle:
        """Marks the candidates without mistakes. A circuit computes and uncomputes all N checks."""
        marked = np.zeros(len(candidates), bool)
        for block in _blocks(len(candidates), 16):
            alive, start = np.arange(*block.indices(len(marked))), 0
            while len(alive) and start < len(self):
                stop = start + _BLOCK // len(alive)
                alive = alive[~_wrong(self._vectors[start:stop], candidates[alive]).any(axis=0)]
                start = stop
            marked[alive] = True
        return Oracle(Table(marked), self.queries, self.runner, (2 * len(self), len(self)))

    def count_mistakes(self, models: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each model's mistakes among these rows, for one classical query each."""
        self.queries.classical += len(models) * len(rows)
        return mistake_counts(self._vectors[rows], models)

    def is_mistake(self, weights: np.ndarray, index: int) -> bool:
        """One classical query."""
        self.queries.classical += 1
        return bool(_wrong(self._vectors[index], weights))

    def simulate(self, simulator: Any, *arguments: Any) -> Any:
        """Build the reduced simulation of a circuit, which needs the examples as a device would."""
        return simulator(self._vectors, self.queries, *arguments)


def mistake_counts(vectors: np.ndarray, models: np.ndarray) -> np.ndarray:
    blocks = _blocks(len(models), len(vectors))
    return np.concatenate([np.count_nonzero(_wrong(vectors, models[b]), axis=0) for b in blocks])


def _wrong(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return vectors @ weights.T <= TIE * np.sqrt((weights * weights).sum(axis=-1))
