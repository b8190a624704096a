"""Split inputs: which columns each factor reads."""

import hashlib
from typing import Any

import numpy as np

from .vectors import Tensor, register_width, with_constant


class FeatureMask:
    """A Boolean mask that can be an operation's hyperparameter: frozen, hashable, comparable.

    Args:
        features: Booleans that broadcast to ``shape``.
        shape: (k, d) for a module, (N, k, d) for a layer.
    """

    def __init__(self, features: Any, shape: tuple[int, ...]) -> None:
        mask = np.asarray(features)
        # Integers are refused: [0, 1] could be a mask or a list of columns.
        if mask.dtype != bool:
            raise TypeError(f"features must be a Boolean mask; got dtype {mask.dtype}.")
        try:
            self.array = np.broadcast_to(mask.copy(), shape)
        except ValueError:
            raise ValueError(
                f"features must broadcast to shape {shape}; got shape {mask.shape}."
            ) from None
        if not self.array.any(-1).all():
            index = np.argwhere(~self.array.any(-1))[0].tolist()
            raise ValueError(f"features must give each factor a column; factor {index} has none.")
        digest = hashlib.blake2b(np.packbits(self.array).tobytes(), digest_size=12).hexdigest()
        self._name = f"FeatureMask({shape}, {digest})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.array, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return self._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureMask) and self._name == other._name


def as_mask(features: Any, shape: tuple[int, ...]) -> FeatureMask | None:
    if features is None or (isinstance(features, FeatureMask) and features.array.shape == shape):
        return features
    return FeatureMask(features, shape)


def register_mask(features: Any, constant: float | None) -> np.ndarray:
    """The mask over a weight vector's entries: every factor reads the constant."""
    return with_constant(np.asarray(features, float), None if constant is None else 1.0) > 0


def register_widths(shape: tuple[int, ...], constant: float | None, features: Any) -> np.ndarray:
    """The qubits in each factor's registers, for masks of ``shape`` (..., d)."""
    if features is None:
        return np.full(shape[:-1], register_width(shape[-1] + (constant is not None)))
    return np.vectorize(register_width)(register_mask(features, constant).sum(-1))


def own_columns(vectors: Tensor, features: Any, constant: float | None, factor: Any) -> Tensor:
    """The entries of weights, or of inputs with their constant, that a factor's register holds."""
    if features is None:
        return vectors
    return vectors[..., np.flatnonzero(register_mask(np.asarray(features)[factor], constant))]
