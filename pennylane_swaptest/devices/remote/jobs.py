"""IBM's limits and usage formula, and the division of work into jobs within them.

The figures are from the "Job limits", "Maximum execution time" and "Workload usage" guides at
https://quantum.cloud.ibm.com/docs/guides.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .layout import Compiled

MAX_EXECUTIONS = 10_000_000
MAX_SECONDS = 2.5 * 3600  # IBM cancels a job after three hours.
MAX_TWO_QUBIT_GATES = 5_000_000
MAX_INSTRUCTIONS = 26_800_000  # of the control system, for one qubit
_INSTRUCTIONS_A_GATE, _INSTRUCTIONS_A_CIRCUIT = 5, 100  # estimates, on the high side

_OVERHEAD_SECONDS = 2.0
_EXECUTION_SECONDS = 0.35e-3
_REST_SECONDS = 0.25e-3  # between two executions


class Piece(NamedTuple):
    """One PUB: ``shots`` shots of each of the rows ``start:stop`` of a call's ``request``."""

    request: int
    start: int
    stop: int
    shots: int

    def executions(self, compiled: Compiled) -> int:
        """How often the chip runs each row's circuit, whose copies give a shot each."""
        return -(-self.shots // compiled.copies)


def plan(pieces: Iterable[Piece], compiled: Mapping[int, Compiled]) -> list[list[Piece]]:
    """Fill one job after another. ``compiled`` has each request's circuit."""
    limits = np.array([MAX_EXECUTIONS, MAX_SECONDS, MAX_TWO_QUBIT_GATES, MAX_INSTRUCTIONS], float)
    jobs: list[list[Piece]] = []
    room = np.zeros(len(limits))
    for whole in pieces:
        circuit = compiled[whole.request]
        most = int(min(MAX_EXECUTIONS, MAX_SECONDS / _each(circuit) - 1)) * circuit.copies
        for done in range(0, whole.shots, most):
            piece = whole._replace(shots=min(most, whole.shots - done))
            row = _load(piece, circuit)
            if (row > limits).any():
                raise ValueError(
                    f"A circuit of {circuit.circuit.size():,} gates is too long for an IBM job."
                )
            while piece.start < whole.stop:
                if (row > room).any():
                    jobs.append([])
                    room = limits.copy()
                rows = min(whole.stop - piece.start, int((room // row).min()))
                jobs[-1].append(piece._replace(stop=piece.start + rows))
                piece, room = piece._replace(start=piece.start + rows), room - rows * row
    return jobs


def qpu_seconds(jobs: Iterable[Sequence[Piece]], compiled: Mapping[int, Compiled]) -> float:
    """The jobs' estimated usage. Each shot count in a job is taken to be a sub-job of its own."""
    total = 0.0
    for job in jobs:
        executions = [piece.executions(compiled[piece.request]) for piece in job]
        total += _OVERHEAD_SECONDS * len(set(executions))
        for piece, count in zip(job, executions, strict=True):
            total += (piece.stop - piece.start) * count * _each(compiled[piece.request])
    return total


def _each(circuit: Compiled) -> float:
    return max(_EXECUTION_SECONDS, _REST_SECONDS + circuit.seconds)


def _load(piece: Piece, circuit: Compiled) -> np.ndarray:
    """What one row takes of each limit."""
    executions = piece.executions(circuit)
    gates = max(1, circuit.two_qubit_gates * circuit.copies)
    instructions = _INSTRUCTIONS_A_CIRCUIT + _INSTRUCTIONS_A_GATE * circuit.busiest
    return np.array([executions, executions * _each(circuit), gates, instructions])
