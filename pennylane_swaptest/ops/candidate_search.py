"""The circuit of the counting-based version-space perceptron."""

from typing import Any

import numpy as np
import pennylane as qp
from pennylane.wires import Wires

from .phase_oracle import PhaseOracle, phase_on_state
from .quantum_counting import count_marks
from .table import Table, as_marks
from .table_template import TableTemplate, hadamards
from .vectors import check_count, register_width


class CandidateSearch(TableTemplate):
    """Amplifies the candidates whose counts of mistakes all read zero (after Liao et al.).

    A prepares the uniform state of the candidates from |0…0⟩, and counts each one's mistakes c
    times. Each of the j iterations flips the all-zero reading, and reflects about A|0…0⟩. That
    makes (2j + 1) c (2ᵗ − 1) queries.

    Args:
        mistakes: a Boolean (K, N) table: whether a candidate errs on an example.
        iterations: j.
        precision: t, the estimation wires of a counting.
        repeats: c, the number of countings.
        wires: ⌈log₂ K⌉ for the candidate, c t for the readings, then c index registers.
    """

    def __init__(
        self, mistakes: Any, iterations: int, precision: int, repeats: int, wires: Any
    ) -> None:
        mistakes = as_marks(mistakes, "mistakes", ndim=2)
        precision = check_count(precision, "precision", 1)
        repeats = check_count(repeats, "repeats", 1)
        n_candidates, n_examples = mistakes.values.shape
        needed = self.wires_needed(n_candidates, n_examples, precision, repeats)
        if len(Wires(wires)) != needed:
            raise ValueError(f"CandidateSearch needs {needed} wires; got {len(Wires(wires))}.")
        iterations = check_count(iterations, "iterations", 0)
        super().__init__(
            wires, mistakes=mistakes, iterations=iterations, precision=precision, repeats=repeats
        )

    @staticmethod
    def wires_needed(n_candidates: int, n_examples: int, precision: int, repeats: int) -> int:
        return register_width(n_candidates) + repeats * (precision + register_width(n_examples))

    @staticmethod
    def gates(wires: Any, mistakes: Table, iterations: int, precision: int, repeats: int) -> None:
        start, width = map(register_width, mistakes.values.shape)
        stop = start + repeats * precision
        candidate, readings, indices = wires[:start], wires[start:stop], wires[stop:]
        all_zero = np.zeros((len(mistakes), 2 ** len(readings)), bool)
        all_zero[:, 0] = True

        def prepare() -> None:
            hadamards(candidate)
            for i in range(repeats):
                estimation = readings[i * precision : (i + 1) * precision]
                index = indices[i * width : (i + 1) * width]
                count_marks(mistakes.values, candidate, estimation, index)

        prepare()
        for _ in range(iterations):
            PhaseOracle(all_zero.ravel(), wires[:stop])
            qp.adjoint(prepare, lazy=False)()
            phase_on_state([0] * len(wires), wires)
            qp.GlobalPhase(np.pi)
            prepare()
