"""Spending a budget of shots in rounds, on the rows whose class is still unsure."""

import math
from typing import NamedTuple

import numpy as np

# Each round's part of the budget, and the most rows that it is spent on, as a part of all.
_SCHEDULE = ((0.2, 1.0), (0.2, 0.5), (0.2, 0.28), (0.2, 0.16), (0.2, 0.09))
_SURE = 4.0  # standard errors between the best class and the next
_FEWEST_SHOTS = 16  # in the first round: with fewer, standard errors say little


class Round(NamedTuple):
    """At most this many rows get this many more shots a module."""

    rows: int
    shots: int


def rounds(n_rows: int, shots: int) -> list[Round]:
    """Rounds that take at most ``shots`` shots for each module and row, on average."""
    if shots * _SCHEDULE[0][0] < _FEWEST_SHOTS:
        return [Round(n_rows, shots)]
    sizes = [(budget, math.ceil(part * n_rows)) for budget, part in _SCHEDULE]
    return [Round(rows, int(budget * shots * n_rows / rows)) for budget, rows in sizes]


def unsure_rows(
    scores: np.ndarray, variance: np.ndarray, output_weights: np.ndarray, most: int
) -> np.ndarray:
    """The indices of up to ``most`` rows whose class is the least sure, and not yet sure.

    Args:
        scores: (rows, n_outputs).
        variance: of the modules' estimates, (rows, N).
    """
    if scores.shape[1] == 1:  # Two classes: the other one's score is zero.
        scores, output_weights = (
            np.pad(scores, ((0, 0), (0, 1))),
            np.pad(output_weights, ((0, 1), (0, 0))),
        )
    best = scores.argmax(axis=1)
    sureness = np.full(len(scores), np.inf)
    for rival, weights in enumerate(output_weights):
        gap = scores.max(axis=1) - scores[:, rival]
        error = np.sqrt(np.sum((output_weights[best] - weights) ** 2 * variance, axis=1))
        ratio = np.divide(gap, error, out=np.full_like(gap, np.inf), where=error > 0)
        sureness = np.minimum(sureness, ratio)
    chosen = np.argsort(sureness, kind="stable")[:most]
    return np.sort(chosen[sureness[chosen] < _SURE])
