"""Three ways to find a marked item, when their number is unknown.

A finder takes an oracle, a failure probability δ and a generator. It returns a verified index, or
``None``, which has probability at most δ if anything is marked.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..ops.table import as_marks
from .bounds import sampler_draws, schedule
from .checks import as_generator, check_choice, check_fraction
from .circuits import Runner
from .oracle import Oracle, Queries

Finder: TypeAlias = Callable[[Oracle, float, np.random.Generator], int | None]


def find_by_grover(oracle: Oracle, delta: float, rng: np.random.Generator) -> int | None:
    """The search of Boyer, Brassard, Høyer and Tapp, with a last attempt."""
    for iterations in rng.integers(schedule(len(oracle), delta)).tolist():
        if oracle.check(index := oracle.measure(iterations)):
            return index
    return None


def find_by_sampling(oracle: Oracle, delta: float, rng: np.random.Generator) -> int | None:
    """Draw uniformly, with replacement."""
    left, batch = sampler_draws(len(oracle), delta), 64
    while left > 0:
        if (index := oracle.first(rng.integers(len(oracle), size=min(batch, left)))) is not None:
            return index
        left, batch = left - batch, min(4 * batch, 2**18)
    return None


def find_by_scan(oracle: Oracle, delta: float, rng: np.random.Generator) -> int | None:
    """Go through a fresh random order. Most scans end early, so its start is drawn first."""
    start = rng.choice(len(oracle), min(len(oracle), 256), replace=False)
    if (index := oracle.first(start)) is not None or len(start) == len(oracle):
        return index
    return oracle.first(rng.permutation(np.delete(np.arange(len(oracle)), start)))


FINDERS: dict[str, Finder] = {
    "grover": find_by_grover,
    "sample": find_by_sampling,
    "scan": find_by_scan,
}


@dataclass(frozen=True)
class SearchResult:
    index: int | None
    queries: Queries


def search(
    marked: Any,
    *,
    method: str = "grover",
    failure_probability: float = 0.01,
    device: Any = "swaptest.qubit",
    random_state: Any = None,
) -> SearchResult:
    """Find an index that a Boolean mask marks, and count the queries.

    Args:
        marked: the mask, of any length N.
        method: ``"grover"``, which runs one circuit of one shot for each attempt and takes
            O(√N log(1/δ)) queries, or the classical ``"sample"`` or ``"scan"``.
        failure_probability: δ, the most that the chance of overlooking every marked index may be.
        device: a PennyLane device or its name.
        random_state: seeds the search, and the shots of PennyLane's and this package's simulators.

    Returns:
        ``.index``, which is marked, or ``None``; and ``.queries``.
    """
    finder = FINDERS[check_choice(method, "method", FINDERS)]
    delta = check_fraction(failure_probability, "failure_probability")
    rng, queries = as_generator(random_state), Queries()
    oracle = Oracle(as_marks(marked), queries, Runner(device, rng, random_state is not None))
    return SearchResult(finder(oracle, delta, rng), queries)
