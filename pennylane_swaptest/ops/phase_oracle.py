"""A phase on the indices that a table marks."""

from typing import Any

import numpy as np
import pennylane as qp
from pennylane.wires import Wires

from .table import Table, as_marks, as_real, check_addressable, padded
from .table_template import TableTemplate

_DIAGONAL_WIRES = 10  # simulators expand DiagonalQubitUnitary to a dense matrix


class PhaseOracle(TableTemplate):
    """|i⟩ → exp(i·angle)|i⟩ where ``marked[i]``. Indices past the mask's end are not marked.

    It takes one multi-controlled gate for each aligned run of marks, or of gaps if those are fewer.
    On up to ten wires, a table with many runs is one diagonal gate.

    Args:
        marked: a Boolean mask over the indices.
        wires: at least ⌈log₂ len(marked)⌉, the most significant first.
        angle: the phase; by default, a sign.
    """

    def __init__(self, marked: Any, wires: Any, angle: float = np.pi) -> None:
        marked = as_marks(marked)
        check_addressable(len(marked), len(Wires(wires)))
        super().__init__(wires, marked=marked, angle=float(as_real(angle, "angle", 0)))

    def adjoint(self) -> "PhaseOracle":
        marked, angle = self.hyperparameters["marked"], self.hyperparameters["angle"]
        return PhaseOracle(marked, self.wires, angle if angle == np.pi else -angle)

    @staticmethod
    def gates(wires: Any, marked: Table, angle: float) -> None:
        mask = padded(marked.values, len(wires))
        runs, gaps = _aligned_runs(mask), _aligned_runs(~mask)
        if len(wires) <= _DIAGONAL_WIRES and min(len(runs), len(gaps)) > 2:
            qp.DiagonalQubitUnitary(np.exp(1j * angle * mask), wires)
            return
        if len(gaps) < len(runs):
            qp.GlobalPhase(-angle)
            runs, angle = gaps, -angle
        for width, prefix in runs:
            phase_on_state([prefix >> i & 1 for i in reversed(range(width))], wires[:width], angle)


def _aligned_runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The largest blocks of marks that share their leading bits: how many bits, and their value."""
    runs = []
    while len(mask) > 1:
        pairs, width = mask[::2] & mask[1::2], len(mask).bit_length() - 1
        runs += [(width, prefix) for prefix in np.flatnonzero(mask & ~pairs.repeat(2)).tolist()]
        mask = pairs
    return [(0, 0)] if mask[0] else runs


def phase_on_state(bits: list[int], wires: Any, angle: float = np.pi) -> None:
    """Queue a phase on one basis state. ``FlipSign`` would be a dense matrix on default.qubit."""
    *controls, target = wires
    if not bits[-1]:
        qp.X(target)
    if not controls:
        qp.PhaseShift(angle, target)
    elif abs(angle) == np.pi:
        qp.Hadamard(target)
        qp.MultiControlledX(wires, control_values=bits[:-1])
        qp.Hadamard(target)
    else:
        qp.ctrl(qp.PhaseShift(angle, target), controls, control_values=bits[:-1])
    if not bits[-1]:
        qp.X(target)
