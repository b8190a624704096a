"""Turn a block of the user's rows into unit vectors, so that the table is never copied whole.

A tile has its long side contiguous: (features, rows) for a narrow table, (rows, features) for a
wide one. Either way, both products with it run on full vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .matmul import add_dots, add_product
from .simd import inlined, inner, load16, store


class Table(NamedTuple):
    """The rows to sum over. Empty ``rows`` means all, and empty ``weight`` means ones.

    X is seen as the stretch of memory that holds it, in ``doubles`` or in ``singles``, so that one
    compiled kernel reads any layout of either precision.
    """

    doubles: np.ndarray
    singles: np.ndarray
    row_step: int
    column_step: int
    y: np.ndarray
    weight: np.ndarray
    rows: np.ndarray
    n_rows: int
    mean: np.ndarray
    inverse_scale: np.ndarray
    constant: float


def memory_of(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, int, int]:
    """The first four fields of a ``Table``. X is copied only if it runs backwards or unevenly."""
    if not X.flags.aligned or any(stride < 0 or stride % X.itemsize for stride in X.strides):
        X = X.copy()
    down, across = (stride // X.itemsize for stride in X.strides)
    size = (X.shape[0] - 1) * down + (X.shape[1] - 1) * across + 1
    values = as_strided(X, (size,), (X.itemsize,), writeable=False)
    if X.dtype == np.float32:
        return np.frombuffer(b"", np.float64), values, down, across
    return values, np.frombuffer(b"", np.float32), down, across


@inner
def _row(rows: np.ndarray, n_rows: int, position: int) -> np.uintp:
    """The index into X of a position. Past the end, the last row repeats."""
    position = min(position, n_rows - 1)
    return np.uintp(rows[position] if rows.size else position)


@inlined
def pack_inputs(table: Table, start: int, wide: bool, tile: np.ndarray, norms: np.ndarray) -> None:
    """Fill a tile with the rows from ``start``. ``norms`` is float64 room for one value a row."""
    if table.doubles.size:
        _standardise(table.doubles, table, start, wide, tile, norms)
    else:
        _standardise(table.singles, table, start, wide, tile, norms)
    _normalise(table.mean.size, table.constant, wide, tile, norms)


@inner
def _standardise(
    X: np.ndarray, table: Table, start: int, wide: bool, tile: np.ndarray, norms: np.ndarray
) -> None:
    mean, inverse_scale, step = table.mean, table.inverse_scale, np.uintp(table.column_step)
    for r in range(norms.size):
        first = _row(table.rows, table.n_rows, start + r) * np.uintp(table.row_step)
        if wide:
            square = table.constant * table.constant
            for j in range(mean.size):
                value = (X[first + np.uintp(j) * step] - mean[j]) * inverse_scale[j]
                tile[r, j] = value
                square += value * value
            norms[r] = square
        else:
            for j in range(mean.size):
                tile[j, r] = (X[first + np.uintp(j) * step] - mean[j]) * inverse_scale[j]


@inner
def _normalise(d: int, constant: float, wide: bool, tile: np.ndarray, norms: np.ndarray) -> None:
    if wide:
        for r in range(norms.size):
            tile[r, d] = constant
            shrink = np.float32(1 / np.sqrt(norms[r]))
            for j in range(0, tile.shape[1], 16):
                store(tile, r, j, load16(tile, r, j) * shrink)
        return
    for r in range(norms.size):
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
        row = _row(table.rows, table.n_rows, start + r)
        weight[r] = (table.weight[row] if table.weight.size else 1) * (start + r < table.n_rows)
        for o in range(y.shape[0]):
            y[o, r] = table.y[row, o]


@inner
def span(table: Table, start: int, size: int) -> tuple[int, int]:
    """The address and byte count of ``size`` rows from ``start``, where they lie together."""
    address = table.doubles.ctypes.data if table.doubles.size else table.singles.ctypes.data
    together = not table.rows.size and table.column_step == 1
    stride = together * table.row_step * (8 if table.doubles.size else 4)
    return np.int64(address) + start * stride, size * stride  # type: ignore[return-value]


@inlined
def project(
    vectors: np.ndarray, tile: np.ndarray, wide: bool, out: np.ndarray, ahead: tuple[int, int]
) -> None:
    """``out[v, r]`` becomes the dot product of vector v and row r."""
    if wide:
        clear(out)
        add_dots(vectors, tile, out)
    else:
        add_product(vectors, tile, out, ahead, not wide)


@inlined
def add_rows(
    amounts: np.ndarray, tile: np.ndarray, wide: bool, out: np.ndarray, ahead: tuple[int, int]
) -> None:
    """Add ``amounts[v, r]`` of each row r to ``out[v]``: the transpose of ``project``."""
    if wide:
        add_product(amounts, tile, out, ahead, not wide)
    else:
        add_dots(amounts, tile, out)


@inner
def clear(matrix: np.ndarray) -> None:
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0
