"""Grover search and quantum counting, when one of them is the whole circuit."""

from functools import partial
from typing import Any

import numpy as np
import pennylane as qp
from pennylane.measurements import CountsMP, ExpectationMP, ProbabilityMP, SampleMP, StateMP
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ...ops.grover_plane import counting_distribution, grover_angle, hit_probability
from ...ops.grover_search import GroverSearch
from ...ops.quantum_counting import QuantumCounting
from ...ops.table import padded
from ..results import packed
from .evaluation import Evaluation

_MAX_LISTED_WIRES = 27  # a result with one number for each index
_MAX_SAMPLED_WIRES = 62  # an index in an int64


class _Search:
    def __init__(self, op: GroverSearch) -> None:
        self.wires = op.wires
        self.marked, self.iterations = op.marked, op.iterations
        self.size = 2 ** len(op.wires)

    def amplitudes(self) -> np.ndarray:
        count = self.marked.count
        angle = (2 * self.iterations + 1) * grover_angle(count / self.size)
        return np.where(
            padded(self.marked.values, len(self.wires)),
            np.sin(angle) / np.sqrt(max(count, 1)),
            np.cos(angle) / np.sqrt(max(self.size - count, 1)),
        )

    def draw(self, shots: int, rng: np.random.Generator) -> np.ndarray:
        count, others = self.marked.count, self.size - self.marked.count
        chance = hit_probability(count / self.size, self.iterations) if others else 1.0
        hits = int(rng.binomial(shots, chance))
        kinds = (True, count, hits), (False, others, shots - hits)
        drawn = [self._uniform(kind, total, wanted, rng) for kind, total, wanted in kinds if wanted]
        return drawn[0] if len(drawn) == 1 else rng.permutation(np.concatenate(drawn))

    def _uniform(self, kind: bool, total: int, wanted: int, rng: np.random.Generator) -> np.ndarray:
        """Uniform draws from the ``total`` indices that are marked, or that are not."""
        mask = self.marked.values
        span = len(mask) if kind else self.size
        draws = (wanted + 16) * span // total
        if draws > span // 8:  # listing them is cheaper than rejecting the others
            listed = np.flatnonzero(mask if kind else ~padded(mask, len(self.wires)))
            return listed[rng.integers(total, size=wanted)]
        tried = rng.integers(span, size=draws)
        found = tried[(mask.take(tried, mode="clip") & (tried < len(mask))) == kind][:wanted]
        if len(found) < wanted:
            return np.concatenate([found, self._uniform(kind, total, wanted - len(found), rng)])
        return found


class _Counting:
    def __init__(self, op: QuantumCounting) -> None:
        self.wires = op.estimation_wires
        self.marked, self.size = op.marked, 2 ** len(op.index_wires)

    def amplitudes(self) -> np.ndarray:
        """The moduli only: the estimation register alone is not in a pure state."""
        return np.sqrt(self._probabilities())

    def draw(self, shots: int, rng: np.random.Generator) -> np.ndarray:
        probabilities = self._probabilities()
        return rng.choice(len(probabilities), shots, p=probabilities / probabilities.sum())

    def _probabilities(self) -> np.ndarray:
        return counting_distribution(self.marked.count / self.size, 2 ** len(self.wires))


def match(tape: QuantumScript) -> Evaluation | None:
    if len(tape.operations) != 1 or not tape.measurements:
        return None
    (op,) = tape.operations
    register: _Search | _Counting
    if type(op) is GroverSearch:
        register, limit = _Search(op), _MAX_SAMPLED_WIRES if tape.shots else _MAX_LISTED_WIRES
    elif type(op) is QuantumCounting:
        register, limit = _Counting(op), _MAX_LISTED_WIRES
    else:
        return None
    if len(register.wires) > limit or not all(
        _knows(measurement, register, bool(tape.shots)) for measurement in tape.measurements
    ):
        return None
    return partial(_sampled if tape.shots else _exact, tape, register)


def _knows(measurement: Any, register: _Search | _Counting, sampled: bool) -> bool:
    """Whether the measurement depends only on what the closed form gives."""
    kind, wires = type(measurement), measurement.wires
    if measurement.mv is not None:
        return False
    if not wires:  # all wires, in an order that only the usual labels leave in no doubt
        if isinstance(register, _Counting) or register.wires != Wires(range(len(register.wires))):
            return False
    elif wires != register.wires and not register.wires.contains_wires(wires):
        return False
    if kind is ExpectationMP:
        return type(measurement.obs) is qp.Z
    if measurement.obs is not None:
        return False
    if kind is ProbabilityMP:
        return len(wires or register.wires) <= _MAX_LISTED_WIRES
    if sampled:
        return kind in (SampleMP, CountsMP)
    return (
        kind is StateMP and isinstance(register, _Search) and len(wires) in (0, len(register.wires))
    )


def _exact(tape: QuantumScript, register: _Search | _Counting, rng: np.random.Generator) -> Any:
    state = register.amplitudes()
    results = []
    for measurement in tape.measurements:
        if type(measurement) is ProbabilityMP and measurement.wires == register.wires:
            results.append(state**2)
        else:
            results.append(measurement.process_state(state.astype(complex), register.wires))
    return packed(results)


def _sampled(tape: QuantumScript, register: _Search | _Counting, rng: np.random.Generator) -> Any:
    indices = register.draw(tape.shots.total_shots, rng)
    bits = (indices[:, None] >> np.arange(len(register.wires))[::-1]) & 1
    return packed(
        packed(m.process_samples(bits[start:stop], register.wires) for m in tape.measurements)
        for start, stop in tape.shots.bins()
    )
