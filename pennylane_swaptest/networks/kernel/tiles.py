"""Turn a block of the user's rows into unit vectors, so that the table is never copied whole.

A tile has its long side contiguous: (features, rows) for a narrow table, (rows, features) for a
wide one. Either way, both products with it run on full vectors.
"""

from typing import NamedTuple

import numpy as np

from .matmul import add_dots, add_product
from .simd import compiled


class Table(NamedTuple):
    """The rows to sum over. Empty ``rows`` means all, and empty ``weight`` means ones."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    rows: np.ndarray
    n_rows: int
    mean: np.ndarray
    inverse_scale: np.ndarray
    constant: float


@compiled
def pack_inputs(table: Table, start: int, wide: bool, tile: np.ndarray) -> None:
    """Fill a tile with the rows from ``start``. Past the end, the last row repeats."""
    X, mean, inverse_scale = table.X, table.mean, table.inverse_scale
    d = X.shape[1]
    for r in range(tile.shape[0 if wide else 1]):
        position = min(start + r, table.n_rows - 1)
        row = np.uintp(table.rows[position] if table.rows.size else position)
        square = table.constant**2
        for j in range(d):
            square += ((X[row, j] - mean[j]) * inverse_scale[j]) ** 2
        shrink = 1 / np.sqrt(square)
        if wide:
            for j in range(d):
                tile[r, j] = (X[row, j] - mean[j]) * inverse_scale[j] * shrink
            tile[r, d] = table.constant * shrink
        else:
            for j in range(d):
                tile[j, r] = (X[row, j] - mean[j]) * inverse_scale[j] * shrink
            tile[d, r] = table.constant * shrink


@compiled
def pack_targets(table: Table, start: int, y: np.ndarray, weight: np.ndarray) -> None:
    """Copy the targets and weights of the rows from ``start``. Past the end, the weight is 0."""
    for r in range(weight.size):
        if start + r >= table.n_rows:
            weight[r] = 0
            continue
        row = np.uintp(table.rows[start + r] if table.rows.size else start + r)
        weight[r] = table.weight[row] if table.weight.size else 1
        for o in range(y.shape[0]):
            y[o, r] = table.y[row, o]


@compiled
def project(vectors: np.ndarray, tile: np.ndarray, wide: bool, out: np.ndarray) -> None:
    """``out[v, r]`` becomes the dot product of vector v and row r."""
    clear(out)
    if wide:
        add_dots(vectors, tile, out)
    else:
        add_product(vectors, tile, out)


@compiled
def add_rows(amounts: np.ndarray, tile: np.ndarray, wide: bool, out: np.ndarray) -> None:
    """Add ``amounts[v, r]`` of each row r to ``out[v]``: the transpose of ``project``."""
    if wide:
        add_product(amounts, tile, out)
    else:
        add_dots(amounts, tile, out)


@compiled
def clear(matrix: np.ndarray) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0
