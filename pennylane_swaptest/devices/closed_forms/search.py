"""Grover search and quantum counting."""

from pennylane.tape import QuantumScript

from .evaluation import Evaluation


def match(tape: QuantumScript) -> Evaluation | None:
    return None
