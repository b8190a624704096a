"""The perceptron's mistake oracle, as a phase table."""

from typing import Any

import numpy as np
from pennylane.wires import Wires

from .phase_oracle import PhaseOracle
from .table import Table, as_real, check_addressable
from .table_template import TableTemplate


class MistakeOracle(TableTemplate):
    """|i⟩ → −|i⟩ if ``examples[i] @ weights ≤ 0``. Indices past the last example keep their sign.

    The signs are worked out classically, and become a ``PhaseOracle``. For a circuit that computes
    them, see ``ArithmeticMistakeOracle``.

    Args:
        examples: (N, D), each row already multiplied by its label ±1.
        weights: (D,).
        wires: at least ⌈log₂ N⌉, the most significant first.
    """

    def __init__(self, examples: Any, weights: Any, wires: Any) -> None:
        examples, weights = checked_problem(examples, weights)
        check_addressable(len(examples), len(Wires(wires)))
        super().__init__(wires, examples=Table(examples), weights=Table(weights))

    @property
    def marked(self) -> np.ndarray:
        """The mistakes, as the mask that ``GroverSearch`` and ``QuantumCounting`` take."""
        return mistakes(self.hyperparameters["examples"], self.hyperparameters["weights"])

    def adjoint(self) -> "MistakeOracle":
        return self._unflatten(*self._flatten())

    @staticmethod
    def gates(wires: Any, examples: Table, weights: Table) -> None:
        PhaseOracle(mistakes(examples, weights), wires)


def mistakes(examples: Table, weights: Table) -> np.ndarray:
    return examples.values @ weights.values <= 0


def checked_problem(examples: Any, weights: Any) -> tuple[np.ndarray, np.ndarray]:
    examples, weights = as_real(examples, "examples", 2), as_real(weights, "weights", 1)
    if examples.shape[1] != len(weights):
        raise ValueError(
            f"weights must have one entry for each of the examples' {examples.shape[1]} columns; "
            f"got {len(weights)}."
        )
    return examples, weights
