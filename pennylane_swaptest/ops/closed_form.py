"""The definition of the network's modules, for every framework: m_i(x) = Π_j |x̂ · ŵ_ij|²."""

import functools
import operator
from typing import Any

import numpy as np
from pennylane import math

from .features import register_mask
from .vectors import (
    Tensor,
    abs_square,
    check_finite,
    check_nonzero,
    constant_like,
    is_complex,
    matched,
    rescaled,
    unit,
    with_constant,
)


def factor_overlaps(
    inputs: Tensor, weights: Tensor, constant: float | None = 1.0, features: Any = None
) -> list[Tensor]:
    """⟨ŵ_ij|x̂⟩ for each factor j, as k arrays of shape (..., N).

    Args:
        inputs: (..., d), not normalised.
        weights: (N, k, d + 1), or (N, k, d) without a constant.
        constant: the feature appended to the inputs, or ``None``.
        features: ``None``, or a Boolean mask of shape (N, k, d).
    """
    inputs, weights = matched(inputs, weights)
    inputs = with_constant(inputs, constant)
    if is_complex(weights):
        # torch's conj is a lazy view, and its optimisers fail on a gradient that is one.
        weights = math.real(weights) - 1j * math.imag(weights)
    factors = range(math.shape(weights)[1])
    if features is None:
        inputs, weights = unit(inputs), unit(weights)
        return [inputs @ weights[:, j].T for j in factors]
    mask = constant_like(register_mask(features, constant), weights)
    inputs, weights = rescaled(inputs), unit(weights * mask)
    squares = abs_square(inputs)
    return [(inputs @ weights[:, j].T) / math.sqrt(squares @ mask[:, j].T) for j in factors]


def product(factors: list[Tensor]) -> Tensor:
    """Multiply one by one: the frameworks' own ``prod`` divides by a factor in its gradient."""
    return functools.reduce(operator.mul, factors)


def module_outputs(
    inputs: Tensor, weights: Tensor, constant: float | None = 1.0, features: Any = None
) -> Tensor:
    """The m_i, of shape (..., N). The arguments are those of ``factor_overlaps``."""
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
        for mask in np.unique(np.reshape(features, (-1, math.shape(inputs)[-1])), axis=0):
            columns = np.flatnonzero(mask)
            where = f" That is within the columns of one factor: {columns}."
            check_nonzero(inputs[..., columns], name, where + advice)


def check_weights(weights: Tensor, constant: float | None, features: Any = None) -> None:
    """Refuse weights for which a register would have no state."""
    check_finite(weights, "weights")
    if features is not None:
        weights = weights * constant_like(register_mask(features, constant), weights)
    check_nonzero(weights, "weights")
