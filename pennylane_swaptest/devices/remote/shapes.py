"""From PennyLane circuits to shapes, which are compiled once, and the angles that fill them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pennylane as qp
from pennylane.devices.preprocess import null_postprocessing
from pennylane.tape import QuantumScript
from pennylane.wires import Wires
from pennylane_qiskit.converter import QISKIT_OPERATION_MAP
from qiskit.circuit import ParameterVector, QuantumCircuit

from ...ops.swap_test import GeneralizedSwapTest

# Every angle ends up in a one-qubit gate: IBM's RZZ accepts only some angles.
ROTATIONS = {"RX", "RY", "RZ", "PhaseShift"}
GATES = ROTATIONS | {
    *("PauliX", "PauliY", "PauliZ", "Hadamard", "S", "T", "SX", "Adjoint(S)", "Adjoint(T)"),
    *("CNOT", "CY", "CZ", "CH", "SWAP", "ISWAP", "ECR", "CSWAP", "Toffoli", "CCZ"),
    *("Barrier", "Identity", "GlobalPhase"),
}


class Shape(NamedTuple):
    """A circuit without its angles, on qubits numbered in the order of their first use."""

    gates: tuple[tuple[str, tuple[int, ...]], ...]
    measured: tuple[int, ...]
    n_qubits: int

    def circuit(self) -> QuantumCircuit:
        """The Qiskit circuit, with a parameter for each angle."""
        circuit = QuantumCircuit(self.n_qubits, len(self.measured))
        angles = iter(ParameterVector("angle", sum(name in ROTATIONS for name, _ in self.gates)))
        for name, qubits in self.gates:
            if name == "Barrier":
                circuit.barrier(qubits)
            else:
                values = [next(angles)] if name in ROTATIONS else []
                circuit.append(QISKIT_OPERATION_MAP[name](*values), qubits)
        circuit.measure(self.measured, circuit.clbits)
        return circuit


class Request(NamedTuple):
    """``shots`` shots of a shape for each row of ``angles``."""

    shape: Shape
    angles: np.ndarray
    shots: int


def measured_wires(tape: QuantumScript) -> Wires:
    return Wires.all_wires([mp.wires or tape.wires for mp in tape.measurements])


def request_for(tape: QuantumScript) -> Request:
    """What to run for a preprocessed circuit."""
    ops = [op for op in tape.operations if op.wires and op.name not in ("Identity", "GlobalPhase")]
    measured = measured_wires(tape)
    if not measured:
        raise ValueError("A circuit must measure at least one wire.")
    index = {w: i for i, w in enumerate(Wires.all_wires([*(op.wires for op in ops), measured]))}
    gates = tuple((op.name, tuple(index[w] for w in op.wires)) for op in ops)
    rotations = [op for op in ops if op.name in ROTATIONS]
    angles = np.empty((tape.batch_size or 1, len(rotations)))
    for column, op in enumerate(rotations):
        angles[:, column] = np.real(qp.math.toarray(qp.math.detach(op.data[0])))
    if not np.isfinite(angles).all():
        raise ValueError("A circuit's angles must be finite; got NaN or infinity.")
    shape = Shape(gates, tuple(index[w] for w in measured), len(index))
    return Request(shape, angles, tape.shots.total_shots)


def merged(requests: Sequence[Request]) -> tuple[list[Request], list[tuple[int, int]]]:
    """One request for each shape and shot count, and the request and first row of each original."""
    groups: dict[tuple[Shape, int], list[int]] = {}
    for index, (shape, _, shots) in enumerate(requests):
        groups.setdefault((shape, shots), []).append(index)
    joined: list[Request] = []
    places: dict[int, tuple[int, int]] = {}
    for (shape, shots), members in groups.items():
        angles = [requests[index].angles for index in members]
        starts = accumulate(map(len, angles), initial=0)
        places |= {i: (len(joined), start) for i, start in zip(members, starts, strict=False)}
        joined.append(Request(shape, np.concatenate(angles), shots))
    return joined, [places[index] for index in range(len(requests))]


@qp.transform
def expand_awkward_batches(tape: QuantumScript) -> Any:
    """Take a batch apart if it holds states or matrices, whose gates depend on their values.

    So too a batch of one, whose axis PennyLane drops when it adds up an observable's terms.
    """
    kinds = (qp.operation.StatePrepBase, qp.QubitUnitary, qp.DiagonalQubitUnitary)
    for op in tape.operations:
        if op.batch_size == 1 or (op.batch_size and isinstance(getattr(op, "base", op), kinds)):
            return qp.transforms.broadcast_expand(tape)
    return (tape,), null_postprocessing


@qp.transform
def rotate_to_z(tape: QuantumScript) -> Any:
    """Append the gates that turn qubit-wise commuting observables to the computational basis."""
    gates: list[qp.operation.Operator] = []
    with qp.QueuingManager.stop_recording():
        for observable in (mp.obs for mp in tape.measurements if mp.obs is not None):
            turned = {wire for gate in gates for wire in gate.wires}
            gates += [g for g in observable.diagonalizing_gates() if turned.isdisjoint(g.wires)]
    return (tape.copy(operations=tape.operations + gates),), null_postprocessing


@qp.transform
def shorten_swap_tests(tape: QuantumScript) -> Any:
    """Use four CNOTs in place of each Fredkin gate, where only the ancilla is read afterwards.

    A SWAP test flips its ancilla once for each pair of qubits in the singlet state. A CNOT and a
    Hadamard turn the singlet into |11⟩, and a Toffoli gate then does the flip. If the ancilla is
    measured next and the registers never, they need not be turned back, and the Toffoli gate may
    be wrong by phases, which leaves three CNOTs for it.
    """
    measured, used_later = set(measured_wires(tape)), set[Any]()
    backwards = []
    for op in reversed(tape.operations):
        is_last = used_later.isdisjoint(op.wires) and measured.isdisjoint(op.wires[1:])
        if is_last and isinstance(op, GeneralizedSwapTest):
            backwards += reversed(_singlet_parity(op))
        else:
            backwards.append(op)
        used_later.update(op.wires)
    return (tape.copy(operations=backwards[::-1]),), null_postprocessing


@qp.QueuingManager.stop_recording()
def _singlet_parity(test: GeneralizedSwapTest) -> list[qp.operation.Operator]:
    # Each pair leaves its first bit added to the ancilla between the Hadamards. That only decides
    # which of the ancilla's two branches gets the next pair's sign.
    ancilla = test.wires[0]
    t, t_back = qp.T(ancilla), qp.adjoint(qp.T(ancilla))
    gates = [qp.Hadamard(ancilla)]
    for left, right in test.pairs:
        for one, other in zip(left, right, strict=True):
            outer, inner = qp.CNOT([other, ancilla]), qp.CNOT([one, ancilla])
            gates += [qp.CNOT([one, other]), qp.Hadamard(one)]
            gates += [t, outer, t_back, inner, t, outer, t_back]
    return [*gates, qp.Hadamard(ancilla)]
