"""Turn a block of the user's rows into unit vectors, so that the table is never copied whole.

A tile has its long side contiguous: (features, rows) for a narrow table, (rows, features) for a
wide one. Either way, both products with it run on full vectors.
"""

from typing import NamedTuple

import numpy as np

from .matmul import add_dots, add_product
from .simd import compiled, inner, load16, store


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


@inner
def _row(table: Table, position: int) -> np.uintp:
    """The index into X of a position. Past the end, the last row repeats."""
    position = min(position, table.n_rows - 1)
    return np.uintp(table.rows[position] if table.rows.size else position)


@compiled
def pack_inputs(table: Table, start: int, wide: bool, tile: np.ndarray, norms: np.ndarray) -> None:
    """Fill a tile with the rows from ``start``. ``norms`` is float64 room for one value a row."""
    X, mean, inverse_scale, constant = table.X, table.mean, table.inverse_scale, table.constant
    d = X.shape[1]
    if wide:
        for r in range(norms.size):
            row, square = _row(table, start + r), constant * constant
            for j in range(d):
                value = (X[row, j] - mean[j]) * inverse_scale[j]
                tile[r, j] = value
                square += value * value
            tile[r, d] = constant
            shrink = np.float32(1 / np.sqrt(square))
            for j in range(0, tile.shape[1], 16):
                store(tile, r, j, load16(tile, r, j) * shrink)
        return
    for r in range(norms.size):
        row = _row(table, start + r)
        for j in range(d):
            tile[j, r] = (X[row, j] - mean[j]) * inverse_scale[j]
        tile[d, r], norms[r] = constant, 0
    for j in range(d + 1):
        for r in range(norms.size):
            norms[r] += np.float64(tile[j, r]) * tile[j, r]
    for r in range(norms.size):
        norms[r] = 1 / np.sqrt(norms[r])
    for j in range(d + 1):
        for r in range(norms.size):
            tile[j, r] *= norms[r]


@inner
def pack_targets(table: Table, start: int, y: np.ndarray, weight: np.ndarray) -> None:
    """Copy the targets and weights of the rows from ``start``. Past the end, the weight is 0."""
    for r in range(weight.size):
        row = _row(table, start + r)
        weight[r] = (table.weight[row] if table.weight.size else 1) * (start + r < table.n_rows)
        for o in range(y.shape[0]):
            y[o, r] = table.y[row, o]


@inner
def span(table: Table, start: int, size: int) -> tuple[int, int]:
    """The address and byte count of ``size`` rows from ``start``, where they lie together."""
    X = table.X
    stride = X.strides[0] if not table.rows.size and X.strides[1] == X.itemsize else 0
    return np.int64(X.ctypes.data) + start * stride, size * stride  # type: ignore[return-value]


@inner
def project(
    vectors: np.ndarray, tile: np.ndarray, wide: bool, out: np.ndarray, ahead: tuple[int, int]
) -> None:
    """``out[v, r]`` becomes the dot product of vector v and row r."""
    if wide:
        clear(out)
        add_dots(vectors, tile, out)
    else:
        add_product(vectors, tile, out, ahead, True)


@inner
def add_rows(
    amounts: np.ndarray, tile: np.ndarray, wide: bool, out: np.ndarray, ahead: tuple[int, int]
) -> None:
    """Add ``amounts[v, r]`` of each row r to ``out[v]``: the transpose of ``project``."""
    if wide:
        add_product(amounts, tile, out, ahead, False)
    else:
        add_dots(amounts, tile, out)


@inner
def clear(matrix: np.ndarray) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0
