"""The quantum perceptron: a module of one factor."""

from typing import Any

from .product_module import ProductModule


class SwapTestPerceptron(ProductModule):
    r"""One SWAP test between an input and a weight vector (Nagies et al., Fig. 1 and Eq. 5).

        ⟨Z⟩ of wires[0] = 2 P(0) − 1 = |x̂ · ŵ|²

    Args:
        inputs: shape (d,) or (batch, d); real or complex, of any length, not normalised.
        weights: shape (d + 1,), the last acting as the bias; or (d,) without a constant.
        wires: the ancilla, the input register and the weight register: 1 + 2⌈log₂(d + 1)⌉.
        constant: the feature appended to the input, or ``None`` for none.
        features: a Boolean mask of shape (d,), to read only some columns.

    >>> print(qp.draw(SwapTestPerceptron([0.5], [1, 2], wires=range(3)).decomposition)())
    0: ──────╭SwapTest─┤
    1: ──|Ψ⟩─├SwapTest─┤
    2: ──|Ψ⟩─╰SwapTest─┤
    """

    ndim_params = (1, 1)

    @staticmethod
    def shape(n_features: int, *, constant: float | None = 1.0) -> tuple[int, ...]:  # type: ignore[override]
        """The shape of the weights."""
        return ProductModule.shape(n_features, 1, constant=constant)[1:]

    @staticmethod
    def wires_needed(  # type: ignore[override]
        n_features: int, *, constant: float | None = 1.0, features: Any = None
    ) -> int:
        """1 + 2⌈log₂(d + 1)⌉, or fewer with ``features``."""
        return ProductModule.wires_needed(n_features, 1, constant=constant, features=features)
