"""Fixed tables, such as the marks of an oracle, as the settings of an operation."""

from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from pennylane import math

from .vectors import as_tensor, check_finite, is_complex, register_width


class Table:
    """A frozen array that compares and hashes by its whole content.

    PennyLane identifies an operation by the text of its settings, and NumPy abbreviates the text of
    a long array: with bare arrays, its cache would mix up oracles that differ in the middle.
    """

    def __init__(self, values: Any) -> None:
        self.values = np.array(values, order="C")
        self.values.flags.writeable = False

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"Table(shape={self.values.shape}, digest={self._digest})"

    @cached_property
    def _digest(self) -> str:
        return blake2b(self.values.tobytes(), digest_size=16).hexdigest()

    @cached_property
    def count(self) -> int:
        """The number of true entries."""
        return int(np.count_nonzero(self.values))


def as_marks(marked: Any, name: str = "marked", ndim: int = 1) -> Table:
    """A Boolean mask, or one of zeros and ones, as a table."""
    if isinstance(marked, Table) and marked.values.dtype == bool and marked.values.ndim == ndim:
        return marked
    values = np.asarray(marked)
    if values.ndim != ndim or not values.size:
        raise ValueError(f"{name} must be a non-empty {ndim}-D mask; got shape {values.shape}.")
    if values.dtype != bool and not np.isin(values, (0, 1)).all():
        raise ValueError(
            f"{name} must be a Boolean mask with one entry for each index, not a list of indices; "
            f"got the value {values[~np.isin(values, (0, 1))].tolist()[0]!r}."
        )
    return Table(values.astype(bool, copy=False))


def as_real(values: Any, name: str, ndim: int) -> np.ndarray:
    """Finite real numbers as a NumPy array."""
    tensor = as_tensor(values, name)
    if is_complex(tensor):
        raise TypeError(f"{name} must be real; got complex numbers.")
    array = np.asarray(math.toarray(math.detach(tensor)), float)
    if array.ndim != ndim or not array.size:
        raise ValueError(f"{name} must be a non-empty {ndim}-D array; got shape {array.shape}.")
    check_finite(array, name)
    return array


def check_addressable(length: int, n_wires: int, name: str = "wires") -> None:
    if n_wires < (needed := register_width(length)):
        raise ValueError(f"{length} indices need at least {needed} {name}; got {n_wires}.")


def padded(values: np.ndarray, *widths: int) -> np.ndarray:
    """The array with zeros appended along each axis, to fill registers of these widths."""
    return np.pad(values, [(0, 2**w - size) for w, size in zip(widths, values.shape, strict=True)])
