"""The same noisy circuit on fewer qubits, for simulation.

Gates run as late as they can, and a qubit that has had its last gate is reset and used again. A
module with k factors then holds about one factor's qubits at a time, and each qubit that is saved
makes the density matrix four times smaller. Noise follows the gates by their labels.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any

from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.circuit.library import IGate

from .layout import Step, steps


def label(gate: Step) -> str:
    return "_".join(map(str, (gate[0], *gate[1])))


def narrowed(
    circuits: Sequence[QuantumCircuit],
) -> tuple[QuantumCircuit, list[tuple[int, int]], list[dict[Parameter, list[float]]]]:
    """One circuit for several that differ only in their angles, and end in their measurements.

    Returns:
        The circuit without its measurements; for each classical bit, the chip's qubit and its slot
        in that circuit; and Aer's ``parameter_binds``.
    """
    first, gates = circuits[0], steps(circuits[0])
    order = _latest_order(gates)
    last_use = {qubit: index for index in order for qubit in gates[index][1]}
    narrow = QuantumCircuit(len(last_use), first.num_clbits)  # Aer drops the qubits left idle.
    slots: dict[int, int] = {}
    freed: list[int] = []
    unused, measured = count(), {}
    # Aer runs a circuit once for each value that is bound, and this one changes nothing.
    phase = narrow.global_phase = Parameter("phase")
    binds = {phase: [0.0] * len(circuits)}
    for index in order:
        item, (name, qubits) = first.data[index], gates[index]
        for qubit in qubits:
            if qubit not in slots and freed:
                slots[qubit] = freed.pop()
                narrow.reset(slots[qubit])
            elif qubit not in slots:
                slots[qubit] = next(unused)
        if name == "measure":
            measured[first.find_bit(item.clbits[0]).index] = qubits[0], slots[qubits[0]]
            narrow.append(IGate(label=label(gates[index])), [slots[qubits[0]]])
            continue
        gate: Any = item.operation.to_mutable()
        gate.label = label(gates[index])
        for position in range(len(gate.params)):
            angles = [float(circuit.data[index].params[position]) for circuit in circuits]
            if len(set(angles)) > 1:
                gate.params[position] = parameter = Parameter(f"angle_{index}_{position}")
                binds[parameter] = angles
        narrow.append(gate, [slots[qubit] for qubit in qubits])
        freed += [slots.pop(qubit) for qubit in qubits if last_use[qubit] == index]
    return narrow, [measured[bit] for bit in sorted(measured)], [binds]


def _latest_order(gates: Sequence[Step]) -> list[int]:
    """The gates that a measurement depends on, each just before it is needed."""
    before: dict[int, list[int]] = {}
    latest: dict[int, int] = {}
    history: dict[int, frozenset[int]] = {}  # the qubits that have had a part in a gate's input
    for index, (name, qubits) in enumerate(gates):
        if name != "barrier":
            earlier = {latest[qubit] for qubit in qubits if qubit in latest}
            history[index] = frozenset(qubits).union(*(history[i] for i in earlier))
            before[index] = sorted(earlier, key=lambda i: len(history[i]))
            latest |= dict.fromkeys(qubits, index)
    order: dict[int, None] = {}
    stack = [index for index, (name, _) in enumerate(gates) if name == "measure"]
    while stack:
        if waiting := [index for index in before[stack[-1]] if index not in order]:
            stack.append(waiting[-1])  # The input with the wider history goes first.
        else:
            order[stack.pop()] = None
    return list(order)
