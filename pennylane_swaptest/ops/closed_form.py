"""The definition of the network's modules, for every framework: m_i(x) = Π_j |x̂ · ŵ_ij|²."""

import functools
import operator
from typing import Any

import numpy as np

from . import deferred_math as math
from .features import register_mask
from .vectors import (
    Tensor,
    abs_square,
    check_finite,
    check_nonzero,
    constant_like,
    is_complex,
    is_moderate,
    matched,
    rescaled,
    squared_lengths,
    unit,
    with_constant,
)

_MANY_MODULES = 32  # enough for loops along the modules to be as quick as along the rows


def factor_overlaps(
    inputs: Tensor, weights: Tensor, constant: float | None = 1.0, features: Any = None
) -> list[Tensor]:
    """⟨ŵ_ij|x̂⟩ for each factor j, as k arrays of shape (N,) or (rows, N).

    Args:
        inputs: (d,) or (rows, d), not normalised.
        weights: (N, k, d + 1), or (N, k, d) without a constant.
        constant: the feature appended to the inputs, or ``None``.
        features: ``None``, or a Boolean mask of shape (N, k, d).
    """
    if inputs.ndim == 1:
        return [each[0] for each in factor_overlaps(inputs[None], weights, constant, features)]
    inputs, weights = matched(inputs, weights)
    if is_complex(weights):
        # torch's conj is a lazy view, and its optimisers fail on a gradient that is one.
        weights = math.real(weights) - 1j * math.imag(weights)
    n_modules, n_factors, width = weights.shape
    mask = None if features is None else constant_like(register_mask(features, constant), weights)
    weights = unit(weights if mask is None else weights * mask)
    # The inputs' lengths divide whichever has fewer numbers: the inputs or the overlaps.
    if mask is None and n_modules * n_factors > 2 * width:
        inputs = unit(with_constant(inputs, constant))
        if n_modules > _MANY_MODULES:
            return [inputs @ weights[:, j].T for j in range(n_factors)]
        overlaps = _projected(inputs, None, weights)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            squares = _register_squares(inputs, constant, mask)
        if not is_moderate(squares):
            inputs, constant = rescaled(with_constant(inputs, constant)), None
            squares = _register_squares(inputs, None, mask)
        overlaps = _projected(inputs, constant, weights) * squares**-0.5
    return [each.T for each in overlaps.reshape(n_factors, n_modules, -1)]


def _projected(inputs: Tensor, constant: float | None, vectors: Tensor) -> Tensor:
    """Each vector times each row with its constant: (k N, rows), so that loops run along rows."""
    flat = vectors.swapaxes(0, 1).reshape(-1, vectors.shape[-1])
    if constant is None:
        return flat @ inputs.T
    return flat[:, :-1] @ inputs.T + constant * flat[:, -1:]


def _register_squares(inputs: Tensor, constant: float | None, mask: Tensor) -> Tensor:
    """The squared length of what each factor reads."""
    square = None if constant is None else constant * constant
    if mask is None:
        return squared_lengths(inputs) + (square or 0)
    return _projected(abs_square(inputs), square, mask)


def product(factors: list[Tensor]) -> Tensor:
    """Multiply one by one: the frameworks' own ``prod`` divides by a factor in its gradient."""
    return functools.reduce(operator.mul, factors)


def module_outputs(
    inputs: Tensor, weights: Tensor, constant: float | None = 1.0, features: Any = None
) -> Tensor:
    """The m_i, of shape (N,) or (rows, N). The arguments are those of ``factor_overlaps``."""
    return abs_square(product(factor_overlaps(inputs, weights, constant, features)))


def check_inputs(
    inputs: Tensor, constant: float | None, features: Any = None, name: str = "inputs"
) -> None:
    """Refuse inputs for which a register would have no state."""
    check_finite(inputs, name)
    if constant:
        return
    advice = " Append a non-zero constant feature, such as constant=1.0."
    check_nonzero(inputs, name, advice)
    if features is not None:
        for mask in np.unique(np.reshape(features, (-1, inputs.shape[-1])), axis=0):
            columns = np.flatnonzero(mask)
            where = f" That is within the columns of one factor: {columns}."
            check_nonzero(inputs[..., columns], name, where + advice)


def check_weights(weights: Tensor, constant: float | None, features: Any = None) -> None:
    """Refuse weights for which a register would have no state."""
    check_finite(weights, "weights")
    if features is not None:
        weights = weights * constant_like(register_mask(features, constant), weights)
    check_nonzero(weights, "weights")
