"""Find out whether a circuit's SWAP tests act on independent registers that are then discarded."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import pennylane as qp
from networkx.utils import UnionFind
from pennylane.operation import Operator
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ...ops.product_module import ProductModule
from ...ops.swap_test import GeneralizedSwapTest
from .. import density

TESTS = (GeneralizedSwapTest, ProductModule)
_MAX_TESTS = 8  # among wires that gates join: their state is a mixture of 2^tests terms
_NOT_LOCAL_GATES = (
    qp.ops.MidMeasure,
    qp.ops.PauliMeasure,
    qp.ops.Conditional,
    qp.Projector,
    qp.Snapshot,
    qp.operation.Channel,
    qp.allocation.Allocate,
)
_NO_EFFECT = (qp.Barrier, qp.WireCut, qp.Identity, qp.GlobalPhase)
_WIRE_BY_WIRE = (qp.AngleEmbedding, qp.BasisState, qp.ops.Prod)  # may span several registers


@dataclass
class Parts:
    """A circuit's wires, in sets that no gate joins. A test counts as acting on its ancilla alone.

    Attributes:
        measured: groups of measurements that share no part. Each has their positions in the
            circuit, and the measured wires of each of its parts.
    """

    sets: UnionFind
    ops: dict[Hashable, list[Operator]]
    measured: list[tuple[list[int], list[Wires]]]

    def acting_on(self, wire: Hashable) -> list[Operator]:
        """The operations of the part that holds ``wire``, in order."""
        return self.ops.get(self.sets[wire], [])


# PennyLane asks the device about each circuit several times.
_found: WeakKeyDictionary[QuantumScript, Parts | None] = WeakKeyDictionary()


def independent_parts(tape: QuantumScript) -> Parts | None:
    """The circuit's parts, or ``None`` if it has no test or they do not determine its results."""
    if not any(isinstance(op, TESTS) for op in tape.operations) or not tape.measurements:
        return None
    if tape not in _found:
        _found[tape] = _find(tape)
    return _found[tape]


def _find(tape: QuantumScript) -> Parts | None:
    if not all(density.can_measure(mp, bool(tape.shots)) for mp in tape.measurements):
        return None
    ops = list(_gates(tape.operations))
    sets = UnionFind()
    touched: set[Hashable] = set()
    spent: set[Hashable] = set()
    registers: list[Wires] = []
    needed = [wire for mp in tape.measurements for wire in mp.wires]
    for op in ops:
        if isinstance(op, _NOT_LOCAL_GATES) or not op.wires or not spent.isdisjoint(op.wires):
            return None
        if isinstance(op, ProductModule):
            if not touched.isdisjoint(op.wires[1:]):
                return None
            registers.append(op.wires[1:])
        elif isinstance(op, GeneralizedSwapTest):
            registers += [register for pair in op.pairs for register in pair]
        else:
            sets.union(*op.wires)
        if isinstance(op, TESTS):
            spent.update(op.wires[1:])
            needed.append(op.wires[0])
        touched.update(op.wires)
    for register in registers:
        sets.union(*register)
    # No register shares a part with another, with an ancilla or with a measured wire.
    apart = {sets[register[0]] for register in registers}
    if len(apart) < len(registers) or any(sets[wire] in apart for wire in needed):
        return None

    parts = Parts(sets, _grouped((sets[op.wires[0]], op) for op in ops), _measured(tape, sets))
    if any(sum(isinstance(op, TESTS) for op in part) > _MAX_TESTS for part in parts.ops.values()):
        return None
    if any(sum(map(len, blocks)) > density.MAX_WIRES for _, blocks in parts.measured):
        return None
    return parts


def _gates(ops: Iterable[Operator]) -> Iterator[Operator]:
    for op in ops:
        if isinstance(op, _WIRE_BY_WIRE):
            with qp.QueuingManager.stop_recording():
                parts = op.decomposition()
            yield from _gates(parts)
        elif not isinstance(op, _NO_EFFECT):
            yield op


def _measured(tape: QuantumScript, sets: UnionFind) -> list[tuple[list[int], list[Wires]]]:
    linked = UnionFind()
    for mp in tape.measurements:
        linked.union(*(sets[wire] for wire in mp.wires))
    groups = _grouped((linked[sets[mp.wires[0]]], i) for i, mp in enumerate(tape.measurements))
    measured = []
    for positions in groups.values():
        wires = Wires.all_wires([tape.measurements[i].wires for i in positions])
        blocks = _grouped((sets[wire], wire) for wire in wires)
        measured.append((positions, [Wires(block) for block in blocks.values()]))
    return measured


def _grouped(items: Iterable[tuple[Hashable, Any]]) -> dict[Hashable, list[Any]]:
    groups = defaultdict(list)
    for key, value in items:
        groups[key].append(value)
    return groups
