"""The online loop: find a mistake, update, repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import nnls

from .examples import TIE, Examples
from .finders import Finder

STOPS = ("converged", "inseparable", "max_updates", "stalled")
_FIRST_PROOF = 64  # the updates before the first look for a proof that the data is inseparable


class Stalled(Exception):
    """An update rule cannot go on. The message says why."""


class Rule(Protocol):
    """An update rule: it holds a model, and is given the examples on which that errs."""

    weights: np.ndarray

    def update(self, example: np.ndarray) -> None: ...


@dataclass(frozen=True, eq=False)
class History:
    """The r updates of a fit.

    Attributes:
        indices: (r,) the row that was a mistake.
        weights: (r, D) the model after the update, which acts on the learner's ``examples``.
        quantum, classical: (r,) the queries so far.
    """

    indices: np.ndarray
    weights: np.ndarray
    quantum: np.ndarray
    classical: np.ndarray

    def __len__(self) -> int:
        return len(self.indices)

    @classmethod
    def of(cls, updates: list[tuple[int, np.ndarray, int, int]], dimension: int) -> "History":
        indices, weights, quantum, classical = ([u[i] for u in updates] for i in range(4))
        return cls(
            np.array(indices, np.int64),
            np.array(weights, float).reshape(-1, dimension),
            np.array(quantum, np.int64),
            np.array(classical, np.int64),
        )


@dataclass(frozen=True)
class Outcome:
    """How a fit ended: ``stop`` is one of ``STOPS``, and ``detail`` says why to the user."""

    weights: np.ndarray
    history: History
    stop: str = "converged"
    detail: str = ""


def learn(
    examples: Examples,
    finder: Finder,
    rule: Rule,
    allowance: Callable[[int], float],
    max_updates: int,
    rng: np.random.Generator,
) -> Outcome:
    """Update until the finder reports no mistake; in round t it may fail with ``allowance(t)``."""
    updates: list[tuple[int, np.ndarray, int, int]] = []
    queries, next_proof = examples.queries, _FIRST_PROOF
    stop, detail = "converged", ""
    while True:
        index = finder(examples.mistake_oracle(rule.weights), allowance(len(updates) + 1), rng)
        if index is None:
            return Outcome(rule.weights, History.of(updates, examples.dimension))
        try:
            if len(updates) < max_updates:
                rule.update(examples[index])
                updates.append((index, rule.weights.copy(), queries.quantum, queries.classical))
            else:
                stop, detail = "max_updates", f"it reached max_updates, {max_updates}"
        except Stalled as reason:
            stop, detail = "stalled", str(reason)
        if detail or len(updates) >= next_proof:
            next_proof += next_proof // 2
            if surround_origin(examples[np.unique([index, *(update[0] for update in updates)])]):
                stop, detail = "inseparable", "its mistakes prove the data not linearly separable"
        if detail:
            return Outcome(rule.weights, History.of(updates, examples.dimension), stop, detail)


def surround_origin(vectors: np.ndarray) -> bool:
    """Whether a convex combination of the rows is zero, so that every w errs on one (Gordan)."""
    system = np.vstack([vectors.T, np.ones(len(vectors))])
    mixture, _ = nnls(system, np.eye(1, len(system), len(system) - 1)[0], maxiter=30 * system.size)
    return bool(np.linalg.norm(mixture @ vectors) <= TIE * mixture.sum())
