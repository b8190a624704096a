"""The only ways to learn what is marked, and their price in queries."""

from dataclasses import dataclass

import numpy as np

from ..ops.table import Table
from .circuits import Runner


@dataclass
class Queries:
    """Calls of the mistake oracle in circuits (``quantum``) and for one example (``classical``).

    Checks of a cutting-plane body's constraints and steps of a quantum walk are counted apart.
    """

    quantum: int = 0
    classical: int = 0
    membership: int = 0
    walk_steps: int = 0

    @property
    def total(self) -> int:
        return self.quantum + self.classical


class Oracle:
    """Hides a mask, and charges ``queries`` for each look at it.

    The simulator needs the whole mask to build a circuit. That is not charged, so no finder or
    learner may read it. ``prices`` are the queries of one quantum and of one classical call.
    """

    def __init__(
        self, marked: Table, queries: Queries, runner: Runner, prices: tuple[int, int] = (1, 1)
    ) -> None:
        self._marked, self._queries, self._runner, self._prices = marked, queries, runner, prices

    def __len__(self) -> int:
        return len(self._marked)

    def measure(self, iterations: int) -> int:
        """One shot of Grover search with this many iterations."""
        self._queries.quantum += iterations * self._prices[0]
        return self._runner.grover(self._marked, iterations)

    def check(self, index: int) -> bool:
        """Whether an index is marked. Padding never is."""
        self._queries.classical += self._prices[1]
        return index < len(self) and bool(self._marked.values[index])

    def first(self, indices: np.ndarray) -> int | None:
        """Check the indices in turn, and stop at the first that is marked."""
        marks = self._marked.values[indices]
        place = int(marks.argmax())
        self._queries.classical += (place + 1 if marks[place] else len(indices)) * self._prices[1]
        return int(indices[place]) if marks[place] else None
