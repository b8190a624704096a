"""Compiling a shape for a chip: few two-qubit gates, on good qubits, in copies side by side."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import rustworkx as rx
from qiskit import QuantumCircuit, transpile
from qiskit.exceptions import QiskitError
from qiskit.transpiler import Target

from .shapes import Shape

_ROUTING_SEEDS = 48
_ROUTING_EFFORT = 2000  # seeds × two-qubit gates: long circuits get fewer seeds
_PLACEMENTS = 20_000  # the most that are compared, for each connected part of a circuit
_TOLERANCE = 1.5  # A further patch may have this many times the best one's error,
_SLACK = 0.01  # plus this much.
_PINNING_OPTIONS = ("initial_layout", "coupling_map", "scheduling_method")

Step = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Compiled:
    """A shape in the chip's own gates. All but ``circuit`` and ``measured`` describe one copy.

    Attributes:
        circuit: the copies, which share their parameters, and follow one another in its bits.
        columns: the column of a request's angles for each of the circuit's parameters.
        measured: the chip's qubit behind each measured bit, of shape (copies, bits).
        busiest: the most gates on one qubit.
        seconds: the duration, or 0 if the backend reports none.
    """

    circuit: QuantumCircuit
    columns: list[int]
    measured: np.ndarray
    qubits: int
    two_qubit_gates: int
    depth: int
    busiest: int
    seconds: float

    @property
    def copies(self) -> int:
        return len(self.measured)


def steps(circuit: QuantumCircuit) -> list[Step]:
    """Each instruction's name and qubits."""
    index = {qubit: i for i, qubit in enumerate(circuit.qubits)}
    return [(item.name, tuple(index[q] for q in item.qubits)) for item in circuit.data]


def compile_shape(shape: Shape, target: Target, options: dict[str, Any], copies: int) -> Compiled:
    """Compile ``shape`` in at most this many copies. ``options`` go to Qiskit's ``transpile``."""
    if shape.n_qubits > target.num_qubits:
        raise ValueError(
            f"This circuit has {shape.n_qubits} qubits, and the backend has {target.num_qubits}."
        )
    routed = _route(shape.circuit(), target, options)
    gates = [step for step in steps(routed) if step[0] != "barrier"]
    load = Counter(qubit for _, qubits in gates for qubit in qubits)
    pinned = any(options.get(name) is not None for name in _PINNING_OPTIONS)
    movable = not pinned and target.build_coupling_map() is not None
    patches = (movable and _patches(gates, target, copies)) or [{q: q for q in load}]
    circuit = _side_by_side(routed, patches, target.num_qubits)
    measured = np.empty(circuit.num_clbits, int)
    for item in circuit.get_instructions("measure"):
        measured[circuit.find_bit(item.clbits[0]).index] = circuit.find_bit(item.qubits[0]).index
    try:
        seconds = circuit.estimate_duration(target)
    except QiskitError:
        seconds = 0.0
    return Compiled(
        circuit,
        [parameter.index for parameter in circuit.parameters],
        measured.reshape(len(patches), -1),
        len(load),
        routed.num_nonlocal_gates(),
        routed.depth(),
        max(load.values()),
        seconds,
    )


def _route(circuit: QuantumCircuit, target: Target, options: dict[str, Any]) -> QuantumCircuit:
    """The router's result depends much on its seed, so take the best of many."""

    def attempt(seed: int) -> QuantumCircuit:
        defaults = {"optimization_level": 2, "seed_transpiler": seed, "target": target}
        return transpile(circuit, **defaults | options)

    def size(routed: QuantumCircuit) -> tuple[int, int]:
        return routed.num_nonlocal_gates(), routed.depth()

    first = attempt(0)
    if "seed_transpiler" in options or size(first)[0] <= size(circuit)[0]:
        return first
    seeds = range(1, min(_ROUTING_SEEDS, _ROUTING_EFFORT // size(first)[0]))
    return min([first, *map(attempt, seeds)], key=size)


def _patches(gates: list[Step], target: Target, most: int) -> list[dict[int, int]]:
    """Disjoint places on the chip where the gates fit without more routing, the best first."""
    chip = target.build_coupling_map().graph
    used = rx.PyDiGraph(multigraph=False)
    nodes = {q: used.add_node(q) for q in sorted({q for _, qubits in gates for q in qubits})}
    used.add_edges_from_no_data([(nodes[q[0]], nodes[q[1]]) for _, q in gates if len(q) == 2])
    parts = sorted(rx.weakly_connected_components(used), key=lambda part: (-len(part), min(part)))
    counts = Counter(gates)
    ranked = [_placements(used.subgraph(sorted(part)), counts, chip, target) for part in parts]

    patches: list[dict[int, int]] = []
    taken, limit = set[int](), np.inf
    while len(patches) < most:
        patch, total = dict[int, int](), 0.0
        for placements in ranked:
            free = (p for p in placements if taken.isdisjoint(p[1].values()))
            error, place = next(free, (np.inf, {}))
            patch, total = patch | place, total + error
            taken.update(place.values())
        if total >= limit:
            break
        limit = min(limit, _TOLERANCE * total + _SLACK)
        patches.append(patch)
    return patches


def _placements(
    part: rx.PyDiGraph, counts: Counter[Step], chip: rx.PyDiGraph, target: Target
) -> list[tuple[float, dict[int, int]]]:
    """Places for one connected part of a circuit, by the sum of their gates' reported errors."""
    qubits = set(part.nodes())
    own = [(target[name], on, n) for (name, on), n in counts.items() if on[0] in qubits]

    def error(place: dict[int, int]) -> float:
        total = 0.0
        for offered, on, count in own:
            where = tuple(place[q] for q in on)
            if where not in offered and None not in offered:
                return np.inf
            reported = getattr(offered.get(where), "error", None) or 0.0
            total += count * reported if reported < 1 else np.inf  # 1 marks a dead coupler
        return total

    found = rx.vf2_mapping(
        chip, part, subgraph=True, induced=False, id_order=False, call_limit=100 * _PLACEMENTS
    )
    places = [{part[node]: q for q, node in m.items()} for m in islice(found, _PLACEMENTS)]
    places.append({q: q for q in qubits})
    return sorted(((error(place), place) for place in places), key=lambda scored: scored[0])


def _side_by_side(routed: QuantumCircuit, patches: list[dict[int, int]], n: int) -> QuantumCircuit:
    width = routed.num_clbits
    circuit = QuantumCircuit(n, width * len(patches))
    for copy, patch in enumerate(patches):
        for item, (_, qubits) in zip(routed.data, steps(routed), strict=True):
            bits = [copy * width + routed.find_bit(bit).index for bit in item.clbits]
            if item.name == "barrier":
                circuit.barrier([patch[q] for q in qubits if q in patch])
            else:
                circuit.append(item.operation, [patch[q] for q in qubits], bits)
    return circuit
