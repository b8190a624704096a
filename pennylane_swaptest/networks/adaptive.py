"""Spending a budget of shots in rounds, on the rows whose class is still unsure."""

import math
from typing import NamedTuple

import numpy as np

_ROWS = (1.0, 0.62, 0.4, 0.26, 0.17, 0.11)  # the most that each round takes, as a part of all
_SURE = 4.0  # standard errors between the best class and the next
_FEWEST_SHOTS = 16  # in the first round: with fewer, standard errors say little


class Round(NamedTuple):
    """At most this many rows get this many more shots a module."""

    rows: int
    shots: int


def rounds(n_rows: int, shots: int) -> list[Round]:
    """Rounds that share a budget of ``shots`` for each module and row equally."""
    if shots < _FEWEST_SHOTS * len(_ROWS):
        return [Round(n_rows, shots)]
    sizes = [math.ceil(part * n_rows) for part in _ROWS]
    return [Round(rows, shots * n_rows // (len(_ROWS) * rows)) for rows in sizes]


def sureness(scores: np.ndarray, variance: np.ndarray, output_weights: np.ndarray) -> np.ndarray:
    """For each row, the fewest standard errors by which its best class leads another.

    Args:
        scores: (rows, n_outputs).
        variance: of the modules' estimates, (rows, N).
    """
    if scores.shape[1] == 1:  # Of two classes, the first has the score 0.
        scores = np.hstack([np.zeros_like(scores), scores])
        output_weights = np.vstack([np.zeros_like(output_weights), output_weights])
    best, leads = output_weights[scores.argmax(axis=1)], scores.max(axis=1)[:, None] - scores
    errors = np.stack([((best - rival) ** 2 * variance).sum(1) for rival in output_weights], 1)
    return np.divide(leads, errors**0.5, out=np.full_like(leads, np.inf), where=errors > 0).min(1)


def next_rows(sureness: np.ndarray, shots: np.ndarray, most: int) -> np.ndarray:
    """The indices of up to ``most`` unsure rows, where more shots are likeliest to help.

    A row that is still unsure after many shots is close to the boundary, and may stay so.
    """
    unsure = np.flatnonzero(sureness < _SURE)
    order = np.argsort((sureness * np.cbrt(shots))[unsure], kind="stable")
    return np.sort(unsure[order[:most]])
