"""Amplitude embedding with shallow circuits and gradients that exist everywhere."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.operation import Operator

from . import rotation_tree
from .template import Template
from .vectors import (
    Tensor,
    as_tensor,
    check_finite,
    check_nonzero,
    constant_like,
    in_double,
    is_complex,
    register_width,
    unit,
)


class VectorEmbedding(Template):
    r"""Prepare a vector's direction as amplitudes: |0…0⟩ → Σ_i v_i |i⟩ / ‖v‖.

    This is ``qp.AmplitudeEmbedding(vector, wires, pad_with=0, normalize=True)``, except that its
    gradient is right at zeros and at unit norm, under every differentiation method. A real vector
    on n wires takes 2ⁿ − 1 RY gates and 2ⁿ − n − 1 CNOTs; one that is being differentiated takes
    about twice as many.

    Args:
        vector: real or complex, of shape (d,) or (batch, d); padded with zeros and normalised.
        wires: at least ⌈log₂ d⌉ wires, in the state |0…0⟩.

    >>> print(qp.draw(VectorEmbedding([1, 2, 2], [0, 1]).decomposition, decimals=None)())
    0: ──RY─╭●─────┤
    1: ──RY─╰X──RY─┤
    """

    num_params = 1
    ndim_params = (1,)
    resource_keys = {"num_wires", "is_complex"}
    exact_counts = False

    def __init__(self, vector: Any, wires: Any) -> None:
        vector, wires = as_tensor(vector, "vector"), qp.wires.Wires(wires)
        shape = tuple(math.shape(vector))
        if len(shape) not in (1, 2) or not all(shape):
            raise ValueError(f"vector must have shape (d,) or (batch, d); got shape {shape}.")
        if len(wires) < (needed := register_width(shape[-1])):
            raise ValueError(f"{shape[-1]} amplitudes need {needed} wires; got {len(wires)}.")
        check_finite(vector, "vector")
        check_nonzero(vector, "vector")
        super().__init__(vector, wires=wires)

    @property
    def resource_params(self) -> dict[str, Any]:
        return {"num_wires": len(self.wires), "is_complex": is_complex(self.data[0])}

    def label(self, decimals: Any = None, base_label: Any = None, cache: Any = None) -> str:
        return base_label or "|Ψ⟩"

    @staticmethod
    def gate_counts(num_wires: int, is_complex: bool) -> dict[Any, int]:
        trees = 2 ** (num_wires + 1)
        real = {qp.RY: trees + num_wires, qp.CNOT: trees}
        return real | {qp.RZ: trees, qp.PhaseShift: 2, qp.CNOT: 2 * trees} if is_complex else real

    @staticmethod
    def gates(vector: Tensor, wires: Any) -> None:
        state = padded_state(vector, len(wires))
        steer(state, wires)
        rotation_tree.prepare(math.detach(state), wires)


class InverseEmbedding(Template):
    """The inverse of ``VectorEmbedding``, which takes the vector's direction to |0…0⟩."""

    num_params = 1
    ndim_params = (1,)
    resource_keys = VectorEmbedding.resource_keys
    resource_params = VectorEmbedding.resource_params
    gate_counts = staticmethod(VectorEmbedding.gate_counts)
    exact_counts = False

    def label(self, decimals: Any = None, base_label: Any = None, cache: Any = None) -> str:
        return base_label or "⟨Ψ|"

    @staticmethod
    def gates(vector: Tensor, wires: Any) -> None:
        for gate in reversed(qp.tape.make_qscript(VectorEmbedding.gates)(vector, wires).operations):
            gate.adjoint()


def steer(state: Tensor, wires: Any) -> None:
    """Queue the gates that carry a trainable state's gradient. Together they leave |0…0⟩ alone.

    A tree's angles are singular wherever two sibling amplitudes vanish. So the gradient goes
    through a tree that sits at the uniform vector, as far from that as can be, and fixed gates
    then prepare the state.
    """
    if not math.requires_grad(state):
        return
    near_zero = rotation_tree.undo(math.detach(state), state)
    # RY(π/2) on every wire is Z on every wire, then Hadamards.
    signs = constant_like((-1.0) ** np.bitwise_count(np.arange(2 ** len(wires))), state)
    rotation_tree.prepare(rotation_tree.hadamard_transform(near_zero * signs), wires, closed=True)
    for wire in wires:
        qp.RY(-np.pi / 2, wire)


@qp.QueuingManager.stop_recording()
def with_vector_embeddings(ops: Iterable[Operator]) -> list[Operator]:
    """The operations, with ``VectorEmbedding`` for each ``StatePrep`` or ``AmplitudeEmbedding``.

    Several of those fail on ``default.mixed``, become resets on Qiskit and have NaN gradients.
    """
    touched: set[Any] = set()
    replaced = []
    for op in ops:
        prepares = (
            isinstance(op, qp.StatePrep) and not op.is_sparse and touched.isdisjoint(op.wires)
        )
        replaced.append(VectorEmbedding(op.data[0], op.wires) if prepares else op)
        touched.update(op.wires)
    return replaced


def padded_state(vector: Tensor, n_wires: int) -> Tensor:
    """The unit vector of length 2ⁿ that ``VectorEmbedding`` prepares."""
    vector = in_double(vector)
    *batch, length = math.shape(vector)
    padding = constant_like(np.zeros((*batch, 2**n_wires - length)), vector)
    return math.concatenate([unit(vector), padding], axis=-1)
