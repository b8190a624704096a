"""The same circuit in fewer, larger steps, for simulators that are handed states and matrices.

Each gate of a register's preparation costs such a simulator a pass over the state of all wires.
"""

from functools import lru_cache, reduce

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.operation import Operator
from pennylane.tape import QuantumScript
from scipy import linalg, sparse

from ..ops import rotation_tree
from ..ops.embedding import InverseEmbedding, VectorEmbedding, padded_state, steer
from ..ops.product_module import ProductModule
from ..ops.swap_test import GeneralizedSwapTest
from ..ops.vectors import Tensor, detached, is_numpy, matched
from .target import Target

_MATRIX_WIRES = 7  # Above this, a register's gates are cheaper than its matrix.
_SPARSE_WIRES = 20


@qp.QueuingManager.stop_recording()
def fused(tape: QuantumScript, target: Target, backprop: bool = False) -> QuantumScript:
    """The circuit with its opening ``VectorEmbedding``s as one ``StatePrep``.

    Only backpropagation differentiates a state. For other methods, a trainable vector keeps the
    gates that carry its gradient, and the fixed ones after them become a matrix.
    """
    ops = list(tape.operations)
    if ops and isinstance(ops[0], ProductModule):
        ops[:1] = ops[0].decomposition()
    registers, gates, wires = [], list[Operator](), qp.wires.Wires([])
    while ops and type(ops[0]) is VectorEmbedding and not _meets(wires, ops[0]):
        op = ops.pop(0)
        state = padded_state(op.data[0], len(op.wires))
        if math.requires_grad(state) and not backprop:
            gates += _with_matrix(op)
            state = np.eye(1, 2 ** len(op.wires))[0]
        registers.append(state)
        wires += op.wires
    if not registers or not all(measurement.wires for measurement in tape.measurements):
        return tape
    if ops and isinstance(test := ops[0], GeneralizedSwapTest) and test.wires[0] not in wires:
        registers, wires = [np.full(2, 0.5**0.5), *registers], test.wires[:1] + wires
        # A sparse matrix multiplies NumPy arrays only.
        plain = len(ops) == 1 and not gates and all(map(is_numpy, registers))
        if (
            plain
            and target.prefers_matrices
            and test.wires == wires
            and len(wires) <= _SPARSE_WIRES
        ):
            ops = [qp.QubitUnitary(_rest_of_test(test.hyperparameters["widths"]), wires)]
        else:
            ops[:1] = test.decomposition()[1:]
    if target.prefers_matrices:
        ops = _with_last_hadamards_joined(ops)
    for op in ops:
        gates += _with_matrix(op) if isinstance(op, InverseEmbedding) else [op]
    state = reduce(lambda tail, head: _joint(head, tail), reversed(matched(*registers)))
    if math.requires_grad(state):
        state = state + 0j  # The simulator's own cast would warn under autograd.
    return tape.copy(operations=[qp.StatePrep(state, wires, validate_norm=False), *gates])


@lru_cache(maxsize=1)
def _rest_of_test(widths: tuple[int, ...]) -> sparse.csr_array:
    """A SWAP test after its first Hadamard: the CSWAPs, which are a permutation, and the second."""
    indices = np.arange(4 ** sum(widths)).reshape([2**width for width in widths for _ in "lr"])
    same = sparse.eye_array(indices.size, format="csr")
    swap = same[indices.transpose([axis ^ 1 for axis in range(indices.ndim)]).ravel()]
    return sparse.block_array([[same, swap], [same, -swap]], format="csr") * 0.5**0.5


def _with_last_hadamards_joined(ops: list[Operator]) -> list[Operator]:
    """One matrix for the Hadamards that no gate follows, such as the Bell readout's."""
    last = {wire: i for i, op in enumerate(ops) for wire in op.wires}
    joined = [i for i in last.values() if isinstance(ops[i], qp.Hadamard)][:_MATRIX_WIRES]
    if len(joined) < 2 or not all(op.wires for op in ops):  # A snapshot sees every wire.
        return ops
    matrix = linalg.hadamard(2 ** len(joined)) * 0.5 ** (len(joined) / 2)
    others = [op for i, op in enumerate(ops) if i not in joined]
    return [*others, qp.QubitUnitary(matrix, [ops[i].wires[0] for i in joined])]


def _meets(wires: qp.wires.Wires, op: Operator) -> bool:
    return any(wire in wires for wire in op.wires)


def _joint(head: Tensor, tail: Tensor) -> Tensor:
    both = head[..., :, None] * tail[..., None, :]
    return math.reshape(both, (*both.shape[:-2], -1))


def _with_matrix(op: Operator) -> list[Operator]:
    """An embedding or its inverse, with one matrix for the gates that carry no gradient."""
    if len(op.wires) > _MATRIX_WIRES or op.batch_size or math.is_abstract(op.data[0]):
        return [op]
    state = padded_state(op.data[0], len(op.wires))
    anchor = np.asarray(math.toarray(detached(state)))
    matrix = rotation_tree.undo(anchor, np.eye(len(anchor))).conj()
    if math.get_interface(state) != "autograd":  # whose new arrays count as trainable
        matrix = math.convert_like(matrix, state)
    gates = qp.tape.make_qscript(steer)(state, op.wires).operations
    gates.append(qp.QubitUnitary(matrix, op.wires))
    return gates if type(op) is VectorEmbedding else [gate.adjoint() for gate in reversed(gates)]
