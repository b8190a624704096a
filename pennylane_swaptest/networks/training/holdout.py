"""Holding rows out of training, and scoring a network on them."""

import numpy as np

from ..kernel import Loss
from .problem import Problem, row_chunks


def deal_rows(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """A random ticket from 0 to 255 for each row, spread evenly within each class.

    Any range of tickets is thus a stratified sample, at one byte a row.
    """
    tickets = np.empty(len(problem.y), np.uint8)
    for rows in row_chunks(len(tickets)):
        y = problem.y[rows].reshape(len(tickets[rows]), -1)[:, 0]
        order = np.lexsort((rng.random(len(y)), y, problem.weights_of(rows) > 0))
        # Multiples of the golden ratio fill every stretch of the order evenly.
        tickets[rows][order] = 256 * ((rng.random() + np.arange(len(y)) * 0.6180339887498949) % 1)
    return tickets


def select_rows(tickets: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The indices of the rows whose ticket is marked in the 256 Booleans ``wanted``."""
    return np.flatnonzero(wanted[tickets])


def predicted_classes(scores: np.ndarray) -> np.ndarray:
    """Class indices for scores of shape (rows, outputs)."""
    return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(1)


def validation_score(problem: Problem, scores: np.ndarray) -> float:
    """F1 on the problem's rows, averaged over classes if more than two; or the negated error²."""
    assert problem.rows is not None
    n_classes = max(2, problem.n_outputs)
    confusion, error = np.zeros((n_classes, n_classes)), 0.0
    for chunk in row_chunks(*scores.shape):
        y, weight = problem.y[problem.rows[chunk]], problem.weights_of(problem.rows[chunk])
        if problem.loss == Loss.SQUARED:
            error += weight @ ((scores[chunk] - y) ** 2).sum(1)
        else:
            cells = y.astype(np.intp) * n_classes + predicted_classes(scores[chunk])
            confusion += np.bincount(cells, weight, confusion.size).reshape(confusion.shape)
    if problem.loss == Loss.SQUARED:
        return -error
    f1 = 2 * confusion.diagonal() / np.maximum(confusion.sum(0) + confusion.sum(1), 1e-300)
    return f1[1] if n_classes == 2 else f1.mean()
