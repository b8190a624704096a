"""The state of a few wires, simulated apart from the rest of their circuit."""

from collections.abc import Sequence

import pennylane as qp
from pennylane import math
from pennylane.devices import default_qubit
from pennylane.operation import Operator
from pennylane.wires import Wires

from ...ops.embedding import VectorEmbedding, padded_state
from ...ops.vectors import Tensor
from ..target import check_fits


@qp.QueuingManager.stop_recording()
def amplitudes(gates: Sequence[Operator], kept: Wires) -> Tensor:
    """A, of shape (..., 2^kept, 2^others), such that A A† is the state of the ``kept`` wires."""
    wires = Wires.all_wires([kept, *(gate.wires for gate in gates)])
    check_fits(len(wires), "swaptest.qubit")
    gates = list(gates)
    first = next(iter(gates), None)
    # With normalize=True, PennyLane skips the division at unit norm, and its gradient with it.
    normalises = isinstance(first, qp.StatePrep) and first.hyperparameters["normalize"]
    if first and (isinstance(first, VectorEmbedding) or (normalises and not first.is_sparse)):
        gates[0] = qp.StatePrep(padded_state(first.data[0], len(first.wires)), first.wires)
    (tape,), _ = qp.devices.preprocess.decompose(
        qp.tape.QuantumScript(gates),
        default_qubit.no_mcms_stopping_condition,
        name="swaptest.qubit",
    )
    # The simulator orders its axes by label, among the wires that some gate acts on.
    used = Wires.all_wires([tape.wires, wires])
    index = {wire: position for position, wire in enumerate(used)}
    mapped = [gate.map_wires(index) for gate in tape.operations]
    state, batched = qp.devices.qubit.get_final_state(
        qp.tape.QuantumScript([*mapped, qp.Identity(list(index.values()))]),
        interface=math.get_interface(*(p for gate in gates for p in gate.data)),
    )
    order = [batched + index[wire] for wire in wires]
    state = math.transpose(state, [0] * batched + order)
    return math.reshape(state, (*math.shape(state)[:batched], 2 ** len(kept), -1))
