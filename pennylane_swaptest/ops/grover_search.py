"""Grover search with a fixed number of iterations."""

from typing import Any

import pennylane as qp
from pennylane.wires import Wires

from .phase_oracle import PhaseOracle
from .table import Table, as_marks, check_addressable
from .table_template import TableTemplate, hadamards
from .vectors import check_count


class GroverSearch(TableTemplate):
    """Prepares Gʲ|s⟩ from |0…0⟩, with j oracle queries.

    |s⟩ is the uniform state, and G = (2|s⟩⟨s| − I) F, where F flips the sign of marked indices.
    With k of the register's N′ indices marked and sin²θ = k/N′, a measurement gives a marked one
    with probability sin²((2j + 1)θ). Indices past the mask's end are not marked.

    Args:
        marked: a Boolean mask over the indices.
        iterations: j, which may be 0.
        wires: at least ⌈log₂ len(marked)⌉, and at least one; the most significant first.

    >>> print(qp.draw(GroverSearch([False, False, True], 1, [0, 1]).decomposition)())
    0: ──H─╭PhaseOracle─╭GroverOperator─┤
    1: ──H─╰PhaseOracle─╰GroverOperator─┤
    """

    def __init__(self, marked: Any, iterations: int, wires: Any) -> None:
        marked, wires = as_marks(marked), Wires(wires)
        check_addressable(len(marked), len(wires))
        iterations = check_count(iterations, "iterations", 0)
        super().__init__(wires, marked=marked, iterations=iterations)

    @property
    def marked(self) -> Table:
        return self.hyperparameters["marked"]

    @property
    def iterations(self) -> int:
        return self.hyperparameters["iterations"]

    @staticmethod
    def gates(wires: Any, marked: Table, iterations: int) -> None:
        hadamards(wires)
        for _ in range(iterations):
            PhaseOracle(marked, wires)
            if len(wires) > 1:
                qp.GroverOperator(wires)
            else:  # 2|+⟩⟨+| − I, which GroverOperator refuses
                qp.X(wires)
