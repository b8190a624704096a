"""One module of a SWAP-test network."""

from collections import Counter
from typing import Any

import pennylane as qp
from pennylane import math

from .closed_form import check_inputs, check_weights, module_outputs
from .embedding import VectorEmbedding
from .features import as_mask, own_columns, register_widths
from .swap_test import GeneralizedSwapTest, register_pairs
from .template import Template
from .vectors import Tensor, as_tensor, check_constant, check_count, is_complex, with_constant


class ProductModule(Template):
    r"""A product of k SWAP tests between an input and k weight vectors (Nagies et al., Fig. 2).

    With x̂ the unit vector of the input and its constant, and ŵ_j those of the weights,

        ⟨Z⟩ of wires[0] = 2 P(0) − 1 = Π_j |x̂ · ŵ_j|².

    Args:
        inputs: shape (d,) or (batch, d); real or complex, of any length, not normalised.
        weights: shape (k, d + 1), or (k, d) without a constant.
        wires: the ancilla, then each factor's input and weight register, all in |0⟩. Wires past
            ``wires_needed`` are left alone.
        constant: the feature appended to the input, or ``None`` for none.
        features: a Boolean mask that broadcasts to (k, d) and gives each factor its own columns.
            A register holds only those and the constant; the other weights count as zero.

    >>> module = ProductModule([0.5], [[1, 2], [3, 4]], wires=range(5))
    >>> print(qp.draw(module.decomposition)())
    0: ──────╭SwapTest─┤
    1: ──|Ψ⟩─├SwapTest─┤
    2: ──|Ψ⟩─├SwapTest─┤
    3: ──|Ψ⟩─├SwapTest─┤
    4: ──|Ψ⟩─╰SwapTest─┤
    """

    num_params = 2
    ndim_params = (1, 2)
    resource_keys = {"widths", "is_complex"}

    def __init__(
        self,
        inputs: Any,
        weights: Any,
        wires: Any,
        *,
        constant: float | None = 1.0,
        features: Any = None,
    ) -> None:
        inputs, weights, constant, features = checked_vectors(
            inputs, weights, constant, features, self.ndim_params[1]
        )
        self._hyperparameters = {"constant": constant, "features": features}
        widths = _widths(inputs, weights, constant, features)
        super().__init__(inputs, weights, wires=first_wires(wires, 1 + 2 * sum(widths), self))

    @staticmethod
    def shape(n_features: int, n_factors: int, *, constant: float | None = 1.0) -> tuple[int, ...]:
        """The shape of the weights."""
        width = check_count(n_features, "n_features") + (constant is not None)
        return check_count(n_factors, "n_factors"), width

    @staticmethod
    def wires_needed(
        n_features: int, n_factors: int, *, constant: float | None = 1.0, features: Any = None
    ) -> int:
        """1 + 2k⌈log₂(d + 1)⌉, or fewer with ``features``. A register has at least one wire."""
        shape = ProductModule.shape(n_features, n_factors, constant=None)
        return 1 + 2 * int(register_widths(shape, constant, as_mask(features, shape)).sum())

    def expectation(self) -> Tensor:
        """⟨Z⟩ of the ancilla, in closed form."""
        inputs, weights = self.data
        constant, features = self.hyperparameters["constant"], self.hyperparameters["features"]
        weights = math.reshape(weights, (1, -1, math.shape(weights)[-1]))
        return module_outputs(inputs, weights, constant, features and features.array[None])[..., 0]

    @property
    def batch_size(self) -> int | None:
        return len(self.data[0]) if self.data[0].ndim == 2 else None

    @property
    def resource_params(self) -> dict[str, Any]:
        return {
            "widths": _widths(*self.data, **self.hyperparameters),
            "is_complex": tuple(map(is_complex, self.data)),
        }

    def label(self, decimals: Any = None, base_label: Any = None, cache: Any = None) -> str:
        return base_label or self.name

    @staticmethod
    def gate_counts(widths: tuple[int, ...], is_complex: tuple[bool, bool]) -> dict[Any, int]:
        embeddings = Counter(
            qp.resource_rep(VectorEmbedding, num_wires=width, is_complex=flag)
            for width in widths
            for flag in is_complex
        )
        return {
            **embeddings,
            qp.resource_rep(GeneralizedSwapTest, widths=widths): 1,
        }

    @staticmethod
    def gates(
        inputs: Tensor, weights: Tensor, wires: Any, constant: Any = 1.0, features: Any = None
    ) -> None:
        pairs = register_pairs(wires[1:], _widths(inputs, weights, constant, features))
        inputs = with_constant(inputs, constant)
        weights = math.reshape(weights, (len(pairs), -1))
        for j, (left, right) in enumerate(pairs):
            VectorEmbedding(own_columns(inputs, features, constant, j), left)
            VectorEmbedding(own_columns(weights[j], features, constant, j), right)
        GeneralizedSwapTest(wires[0], *zip(*pairs, strict=True))


def checked_vectors(
    inputs: Any, weights: Any, constant: Any, features: Any, weights_ndim: int
) -> tuple[Tensor, Tensor, float | None, Any]:
    """The arguments of a perceptron, a module or a layer, converted and checked."""
    inputs, weights = as_tensor(inputs, "inputs"), as_tensor(weights, "weights")
    constant = check_constant(constant)
    given = tuple(inputs.shape)
    if len(given) not in (1, 2) or not all(given):
        raise ValueError(
            f"inputs must have shape (d,) or (batch, d), not empty; got shape {given}."
        )
    d, shape = given[-1], tuple(weights.shape)
    width = d + (constant is not None)
    if len(shape) != weights_ndim or shape[-1] != width or not all(shape):
        wanted = (f"({width},)", f"(k, {width})", f"(N, k, {width})")[weights_ndim - 1]
        raise ValueError(
            f"weights must have shape {wanted} for {d} features and constant={constant}; "
            f"got shape {shape}."
        )
    features = as_mask(features, (*(shape[:-1] or (1,)), d))
    check_inputs(inputs, constant, features)
    check_weights(weights, constant, features)
    return inputs, weights, constant, features


def first_wires(wires: Any, needed: int, operation: object) -> qp.wires.Wires:
    wires = qp.wires.Wires(wires)
    if len(wires) < needed:
        raise ValueError(
            f"This {type(operation).__name__} needs {needed} wires; got {len(wires)}. "
            "Its wires_needed method gives the number."
        )
    return wires[:needed]


def _widths(inputs: Tensor, weights: Tensor, constant: Any, features: Any) -> tuple[int, ...]:
    n_factors = math.shape(weights)[0] if math.ndim(weights) == 2 else 1
    return tuple(register_widths((n_factors, math.shape(inputs)[-1]), constant, features).tolist())
