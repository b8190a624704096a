"""Input and weight vectors in any framework: converting, checking and normalising them."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from pennylane import math

Tensor: TypeAlias = Any  # an array of NumPy, autograd, torch or JAX
_DOUBLE = ("float64", "complex128")


def as_tensor(value: Any, name: str) -> Tensor:
    """``value`` as a real or complex floating-point array, in its own framework."""
    if isinstance(value, list | tuple) and value and math.get_deep_interface(value) != "numpy":
        value = math.stack([as_tensor(item, name) for item in value])
    if not hasattr(value, "dtype") or math.get_interface(value) == "numpy":
        try:
            value = np.asarray(value)
            if value.dtype == object:
                value = value.astype(float)
        except ValueError as error:
            raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
        if value.dtype.kind not in "biufc":
            raise TypeError(f"{name} must be numbers; got dtype {value.dtype}.")
    kind = math.get_dtype_name(value)
    return value if "float" in kind or "complex" in kind else math.cast_like(value, 0.0)


def is_complex(tensor: Tensor) -> bool:
    return "complex" in str(tensor.dtype)


def in_double(tensor: Tensor) -> Tensor:
    """``tensor`` in the precision of PennyLane's simulators. JAX has a global setting for that."""
    if math.get_interface(tensor) == "jax" or math.get_dtype_name(tensor) in _DOUBLE:
        return tensor
    return math.cast(tensor, _DOUBLE[is_complex(tensor)])


def abs_square(tensor: Tensor) -> Tensor:
    """|tensor|², with a gradient at zero."""
    if is_complex(tensor):
        return math.real(tensor) ** 2 + math.imag(tensor) ** 2
    return tensor * tensor


def matched(*tensors: Tensor) -> list[Tensor]:
    """The tensors in one framework and dtype, as far as their arithmetic needs it."""
    if math.get_interface(*tensors) != "torch":
        return list(tensors)
    if len({(t.dtype, t.device) for t in tensors}) == 1:
        return list(tensors)
    like = next(tensor for tensor in tensors if math.get_interface(tensor) == "torch")
    moved = [
        t if math.get_interface(t) == "torch" else math.asarray(np.array(t), like="torch")
        for t in tensors
    ]
    # math.coerce would take float64 and complex64 to complex64.
    dtype = sum((like.new_empty(0, dtype=t.dtype) for t in moved), like.new_empty(0)).dtype
    return [tensor.to(like.device, dtype) for tensor in moved]


def constant_like(values: Any, tensor: Tensor) -> Tensor:
    """Fixed real ``values`` in the framework and precision of ``tensor``, and on its device."""
    if math.get_interface(tensor) == "torch":
        return tensor.real.new_tensor(np.asarray(values))
    return np.asarray(values, np.finfo(math.get_dtype_name(tensor)).dtype)


def with_constant(inputs: Tensor, constant: float | None) -> Tensor:
    """``inputs`` with the constant feature appended, unless it is ``None``."""
    if constant is None:
        return inputs
    column = constant_like(np.full((*math.shape(inputs)[:-1], 1), constant), inputs)
    return math.concatenate([inputs, column], axis=-1)


def rescaled(vectors: Tensor) -> Tensor:
    """Multiples of the vectors whose squares neither overflow nor underflow."""
    return vectors / _largest(vectors)[..., None]


def unit(vectors: Tensor) -> Tensor:
    """The vectors along the last axis, normalised."""
    with np.errstate(over="ignore"):
        squares = abs_square(vectors).sum(-1)
    values = math.detach(squares)
    # The squares of such vectors, and their gradients, are safe even in single precision.
    if not _known(lambda: values.min() > 1e-12 and values.max() < 1e12):
        vectors = rescaled(vectors)
        squares = abs_square(vectors).sum(-1)
    return vectors / (squares**0.5)[..., None]


def _known(condition: Callable[[], Any]) -> bool:
    """Whether a condition is known to hold. Under jit and vmap there are no values to look at."""
    try:
        return bool(condition())
    except (RuntimeError, TypeError, ValueError):
        return False


def _largest(vectors: Tensor) -> Tensor:
    magnitudes = abs(math.detach(vectors))
    return magnitudes.amax(-1) if hasattr(magnitudes, "amax") else magnitudes.max(-1)


def _first(flags: Tensor) -> str | None:
    """The first true flag's index, as text."""
    if not _known(flags.any):
        return None
    index = np.argwhere(np.atleast_1d(math.toarray(flags)))[0] if flags.ndim else ()
    return "".join(f"[{i}]" for i in index)


def check_finite(tensor: Tensor, name: str) -> None:
    values = math.detach(tensor)
    if _known(lambda: abs(values.sum()) < np.inf):
        return
    if (index := _first(~math.isfinite(values))) is not None:
        raise ValueError(f"{name} must be finite; got NaN or infinity at {name}{index}.")


def check_nonzero(vectors: Tensor, name: str, advice: str = "") -> None:
    if (index := _first(_largest(vectors) == 0)) is not None:
        raise ValueError(f"{name}{index} is a zero vector, which has no quantum state.{advice}")


def check_count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer; got {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}; got {value}.")
    return int(value)


def check_constant(constant: Any) -> float | None:
    if constant is None:
        return None
    if not isinstance(constant, Real):
        raise TypeError(f"constant must be a real number or None; got {constant!r}.")
    if not np.isfinite(float(constant)):
        raise ValueError(f"constant must be finite; got {constant}.")
    return float(constant)


def register_width(length: int) -> int:
    """The qubits that hold a vector of this length."""
    return max(1, (int(length) - 1).bit_length())
