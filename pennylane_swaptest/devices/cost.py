"""What a call costs, known before anything is run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pennylane as qp
from pennylane.tape import QuantumScript


@dataclass(frozen=True)
class Cost:
    """The cost of running a network on some rows.

    The first three describe the largest module, compiled, with its encoding. Where a module is a
    circuit for each factor, its gates are their sum, and its qubits and depth their most.

    Attributes:
        circuits: one for each row and module, or for each row, module and factor.
        shots: of all circuits together; 0 for exact results.
        jobs: IBM jobs; 0 on a device that has none.
        qpu_seconds: IBM's usage formula for those jobs.
        copies: how many copies of a circuit share its shots, side by side on the chip.
        unpacked_qpu_seconds: the usage with one copy.
    """

    qubits: int
    two_qubit_gates: int
    depth: int
    circuits: int
    shots: int
    jobs: int
    qpu_seconds: float
    copies: int
    unpacked_qpu_seconds: float

    def __add__(self, other: "Cost") -> "Cost":
        """The cost of two calls to the same network."""
        totals = ("circuits", "shots", "jobs", "qpu_seconds", "unpacked_qpu_seconds")
        return Cost(**vars(self) | {n: getattr(self, n) + getattr(other, n) for n in totals})


class Usage(NamedTuple):
    """A device's account of a batch of circuits.

    Attributes:
        sizes: each circuit's qubits, two-qubit gates and depth.
        readout_error: the largest chance that a shot has a misread bit.
    """

    sizes: np.ndarray
    jobs: int = 0
    qpu_seconds: float = 0.0
    unpacked_qpu_seconds: float = 0.0
    copies: int = 1
    readout_error: float = 0.0


def simulated_usage(tapes: Sequence[QuantumScript]) -> Usage:
    """The account for a device with all-to-all CNOTs and no jobs."""
    sizes = {}
    kinds = [tuple((op.name, op.wires) for op in tape.operations) for tape in tapes]
    for kind, tape in dict(zip(kinds, tapes, strict=True)).items():
        (gates,), _ = qp.devices.preprocess.decompose(
            tape, lambda op: op.name == "CNOT" or (len(op.wires) == 1 and op.has_matrix)
        )
        cnots = sum(op.name == "CNOT" for op in gates.operations)
        sizes[kind] = len(gates.wires), cnots, gates.graph.get_depth()
    return Usage(np.array([sizes[kind] for kind in kinds]))
