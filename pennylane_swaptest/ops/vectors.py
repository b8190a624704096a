"""Input and weight vectors in any framework: converting, checking and normalising them."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from . import deferred_math as math

Tensor: TypeAlias = Any  # an array of NumPy, autograd, torch or JAX
_DOUBLE = ("float64", "complex128")

# PennyLane's dispatch between frameworks takes longer than the arithmetic on a small batch, so the
# functions here ask NumPy and torch directly.


def is_numpy(value: Any) -> bool:
    return type(value) is np.ndarray or isinstance(value, np.generic)


def is_torch(value: Any) -> bool:
    return hasattr(value, "requires_grad_")


def detached(tensor: Tensor) -> Tensor:
    if is_torch(tensor):
        return tensor.detach()
    return tensor if is_numpy(tensor) else math.detach(tensor)


def as_tensor(value: Any, name: str) -> Tensor:
    """``value`` as a real or complex floating-point array, in its own framework."""
    if (is_torch(value) and value.is_floating_point()) or (
        type(value) is np.ndarray and value.dtype.kind == "f"
    ):
        return value
    if isinstance(value, list | tuple) and value and math.get_deep_interface(value) != "numpy":
        value = math.stack([as_tensor(item, name) for item in value])
    in_table = hasattr(value, "to_numpy") or hasattr(value, "tocsr")  # pandas, or sparse
    if in_table or not hasattr(value, "dtype") or math.get_interface(value) == "numpy":
        try:
            value = np.asarray(value.toarray() if hasattr(value, "tocsr") else value)
            if value.dtype == object:
                value = value.astype(float)
        except ValueError as error:
            raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
        if value.dtype.kind not in "biufc":
            raise TypeError(f"{name} must be numbers; got dtype {value.dtype}.")
    kind = math.get_dtype_name(value)
    return value if "float" in kind or "complex" in kind else math.cast_like(value, 0.0)


def is_complex(tensor: Tensor) -> bool:
    return tensor.is_complex() if is_torch(tensor) else tensor.dtype.kind == "c"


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


def squared_lengths(vectors: Tensor) -> Tensor:
    """Σ |v|² along the last axis. What is not being differentiated needs no array of squares."""
    if is_numpy(vectors) and not is_complex(vectors):
        return np.einsum("...i,...i", vectors, vectors)
    if is_torch(vectors) and not vectors.requires_grad:
        return vectors.norm(dim=-1) ** 2
    return abs_square(vectors).sum(-1)


def matched(*tensors: Tensor) -> list[Tensor]:
    """The tensors in one framework and dtype, as far as their arithmetic needs it."""
    like = next(filter(is_torch, tensors), None)
    if like is None or all((t.dtype, t.device) == (like.dtype, like.device) for t in tensors):
        return list(tensors)
    moved = [t if is_torch(t) else math.asarray(np.array(t), like="torch") for t in tensors]
    # math.coerce would take float64 and complex64 to complex64.
    dtype = sum((like.new_empty(0, dtype=t.dtype) for t in moved), like.new_empty(0)).dtype
    return [tensor.to(like.device, dtype) for tensor in moved]


def constant_like(values: Any, tensor: Tensor) -> Tensor:
    """Fixed real ``values`` in the framework and precision of ``tensor``, and on its device."""
    if is_torch(tensor):
        return tensor.real.new_tensor(np.asarray(values))
    return np.asarray(values, np.finfo(tensor.dtype).dtype)


def with_constant(inputs: Tensor, constant: float | None) -> Tensor:
    """``inputs`` with the constant feature appended, unless it is ``None``."""
    if constant is None:
        return inputs
    column = constant_like(np.full((*inputs.shape[:-1], 1), constant), inputs)
    return (np if is_numpy(inputs) else math).concatenate([inputs, column], axis=-1)


def rescaled(vectors: Tensor) -> Tensor:
    """Multiples of the vectors whose squares neither overflow nor underflow."""
    return vectors / _largest(vectors)[..., None]


def is_moderate(squares: Tensor) -> bool:
    """Whether squared lengths, and their gradients, are known to be safe in single precision."""
    values = detached(squares)
    return _known(lambda: values.min().item() > 1e-12 and values.max().item() < 1e12)


def unit(vectors: Tensor) -> Tensor:
    """The vectors along the last axis, normalised."""
    with np.errstate(over="ignore"):
        squares = squared_lengths(vectors)
    if not is_moderate(squares):
        vectors = rescaled(vectors)
        squares = squared_lengths(vectors)
    return vectors * (squares**-0.5)[..., None]


def _known(condition: Callable[[], Any]) -> bool:
    """Whether a condition is known to hold. Under jit and vmap there are no values to look at."""
    try:
        return bool(condition())
    except (RuntimeError, TypeError, ValueError):
        return False


def _largest(vectors: Tensor) -> Tensor:
    magnitudes = abs(detached(vectors))
    return magnitudes.amax(-1) if is_torch(magnitudes) else magnitudes.max(-1)


def _first(flags: Tensor) -> str | None:
    """The first true flag's index, as text."""
    if not _known(flags.any):
        return None
    index = np.argwhere(np.atleast_1d(math.toarray(flags)))[0] if flags.ndim else ()
    return "".join(f"[{i}]" for i in index)


def check_finite(tensor: Tensor, name: str) -> None:
    values = detached(tensor)
    if _known(lambda: abs(values.sum().item()) < np.inf):
        return
    if (index := _first(~math.isfinite(values))) is not None:
        raise ValueError(f"{name} must be finite; got NaN or infinity at {name}{index}.")


def check_nonzero(vectors: Tensor, name: str, advice: str = "") -> None:
    if (index := _first(~detached(vectors).any(-1))) is not None:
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
