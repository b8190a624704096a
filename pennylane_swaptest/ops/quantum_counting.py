"""Quantum counting: phase estimation of the Grover iteration."""

from typing import Any

import numpy as np
import pennylane as qp
from pennylane.wires import Wires

from .phase_oracle import PhaseOracle, phase_on_state
from .table import Table, as_marks, check_addressable, padded
from .table_template import TableTemplate, hadamards
from .vectors import check_count


class QuantumCounting(TableTemplate):
    """Estimates the number of marks from |0…0⟩, with 2ᵗ − 1 queries (Brassard et al.).

    Measuring ``wires[:t]`` gives an integer y, and N′ sin²(πy/2ᵗ) is the estimate, where N′ is the
    size of the index register ``wires[t:]``.

    Args:
        marked: a Boolean mask over the indices.
        precision: t, the number of estimation wires.
        wires: the t estimation wires, then at least ⌈log₂ len(marked)⌉ index wires.
    """

    def __init__(self, marked: Any, precision: int, wires: Any) -> None:
        marked, precision = as_marks(marked), check_count(precision, "precision", 1)
        name = f"wires after the {precision} estimation wires"
        check_addressable(len(marked), max(len(Wires(wires)) - precision, 0), name)
        super().__init__(wires, marked=marked, precision=precision)

    @property
    def marked(self) -> Table:
        return self.hyperparameters["marked"]

    @property
    def estimation_wires(self) -> Wires:
        return self.wires[: self.hyperparameters["precision"]]

    @property
    def index_wires(self) -> Wires:
        return self.wires[self.hyperparameters["precision"] :]

    @staticmethod
    def gates(wires: Any, marked: Table, precision: int) -> None:
        count_marks(marked.values[None], [], wires[:precision], wires[precision:])


def count_marks(tables: np.ndarray, selector: Any, estimation: Any, index: Any) -> None:
    """Queue the counting of the row of ``tables`` that the ``selector`` wires name.

    Only the two reflections need a control. ``QuantumPhaseEstimation`` would control every gate.
    """
    marks = padded(tables, len(selector), len(index)).ravel()
    controlled = Table(np.concatenate([np.zeros_like(marks), marks]))
    hadamards([*estimation, *index])
    for power, control in enumerate(reversed(list(estimation))):
        for _ in range(2**power):
            PhaseOracle(controlled, [control, *selector, *index])
            hadamards(index)
            phase_on_state([1] + [0] * len(index), [control, *index])
            qp.Z(control)  # G, and not −G, which would count the unmarked indices
            hadamards(index)
    qp.adjoint(qp.QFT(estimation))
