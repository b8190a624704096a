"""Searching random candidates for one without mistakes."""

from typing import Any

import numpy as np

from ..ops.vectors import check_count
from .base import Learner
from .bounds import candidates_needed, counting_plan
from .checks import check_choice
from .examples import Examples
from .finders import FINDERS, find_by_grover
from .loop import History, Outcome, Stalled, learn
from .reduced_counting import ReducedCandidateSearch

_NUMBERS_PER_CANDIDATE = 16  # in more dimensions, max_candidates allows that many times fewer
_NONE_FOUND = (
    "none of its {} candidates was found to separate the data, whose margin may be smaller"
)


class CandidateRule:
    """Answers a mistake with the next of ``count`` Gaussian candidates."""

    def __init__(self, dimension: int, count: int, rng: np.random.Generator) -> None:
        self._count, self._drawn, self._rng = count, 1, rng
        self.weights = rng.standard_normal(dimension)

    def update(self, example: np.ndarray) -> None:
        if self._drawn == self._count:
            raise Stalled(_NONE_FOUND.format(self._count))
        self._drawn += 1
        self.weights = self._rng.standard_normal(len(example))


class VersionSpacePerceptron(Learner):
    """Draws K = ⌈ln(2/ε)/p⌉ Gaussian candidates, and searches them for a separator.

    p is of order γ^(D−1), so only a wide margin in a few dimensions is feasible. Besides the
    settings of ``Learner``:

    Args:
        margin: a lower bound γ on the margin of the rows, once they have their constant feature
            (if any) and unit length. So that it keeps this meaning, ``scale`` is off by default.
        method: ``"search"`` searches the candidates with an oracle that checks all N rows, in
            O(N√K) queries (Wiebe, Kapoor and Svore). ``"hybrid"`` searches for a mistake of each
            candidate in turn, in O(K√N) at worst (Roget, Di Molfetta and Kadri); only it makes
            updates, one for each candidate dropped. ``"counting"`` amplifies the candidates whose
            quantum counts of mistakes read zero, in about √(NK) (after Liao, Sanders and Byrnes).
            That is simulated in a reduced form, and each find is verified on ``device``.
        max_candidates: a larger K is refused, as is K D above 16 times this.
    """

    def __init__(
        self,
        margin: float = 0.1,
        *,
        method: str = "search",
        max_candidates: int = 2**22,
        search: str = "grover",
        device: Any = "swaptest.qubit",
        failure_probability: float = 0.01,
        fit_intercept: bool = True,
        scale: bool | str = False,
        max_updates: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.margin = margin
        self.method = method
        self.max_candidates = max_candidates
        self.search = search
        self.device = device
        self.failure_probability = failure_probability
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.max_updates = max_updates
        self.random_state = random_state

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Outcome:
        check_choice(self.method, "method", ("search", "hybrid", "counting"))
        if self.method == "counting" and self.search != "grover":
            raise ValueError(f"method='counting' needs search='grover'; got {self.search!r}.")
        d, epsilon, finder = examples.dimension, self.failure_probability, FINDERS[self.search]
        count = self._count_candidates(d)
        if self.method == "hybrid":
            cap = count if self.max_updates is None else self.max_updates
            rule = CandidateRule(d, count, rng)
            return learn(examples, finder, rule, lambda _: epsilon / (2 * count), cap, rng)
        candidates = rng.standard_normal((count, d))
        if self.method == "search":
            found = finder(examples.version_space_oracle(candidates), epsilon / 2, rng)
        else:
            found = _find_by_counting(examples, candidates, epsilon, rng)
        if found is None:
            return Outcome(candidates[0], History.of([], d), "stalled", _NONE_FOUND.format(count))
        return Outcome(candidates[found], History.of([], d))

    def _count_candidates(self, dimension: int) -> int:
        limit = check_count(self.max_candidates, "max_candidates")
        limit = min(limit, limit * _NUMBERS_PER_CANDIDATE // dimension)
        count = candidates_needed(self.margin, dimension, self.failure_probability)
        if count > limit:
            raise ValueError(
                f"margin={self.margin} in {dimension} dimensions needs "
                f"{count if count < 10**15 else f'{count:.3g}'} candidates, and max_candidates "
                f"allows {limit}. Use a larger margin or fewer features, or EllipsoidPerceptron."
            )
        return count


def _find_by_counting(
    examples: Examples, candidates: np.ndarray, epsilon: float, rng: np.random.Generator
) -> int | None:
    precision, repeats, sizes = counting_plan(len(examples), len(candidates), epsilon)
    circuit = examples.simulate(ReducedCandidateSearch, candidates, precision, repeats)
    for size in sizes:
        if (hit := circuit.measure(int(rng.integers(size)), rng)) is not None:
            oracle = examples.mistake_oracle(candidates[hit])
            if find_by_grover(oracle, epsilon / (4 * len(sizes)), rng) is None:
                return hit
    return None
