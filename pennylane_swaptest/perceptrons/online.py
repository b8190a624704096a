"""The online quantum perceptron of Wiebe, Kapoor and Svore (arXiv 1602.04799)."""

from typing import Any

import numpy as np

from .base import Learner
from .examples import Examples
from .loop import Outcome

_BUDGET = 10_000  # enough for a margin of 0.01


class AdditiveRule:
    """w ← w + a, from w = 0."""

    def __init__(self, dimension: int) -> None:
        self.weights = np.zeros(dimension)

    def update(self, example: np.ndarray) -> None:
        self.weights = self.weights + example


class OnlinePerceptron(Learner):
    """Adds each mistake to the weights, at most 1/γ² times on data of margin γ.

    Its settings and fitted attributes are those of ``Learner``.
    """

    def __init__(
        self,
        search: str = "grover",
        *,
        device: Any = "swaptest.qubit",
        failure_probability: float = 0.01,
        fit_intercept: bool = True,
        scale: bool | str = "auto",
        max_updates: int | None = _BUDGET,
        random_state: Any = None,
    ) -> None:
        self.search = search
        self.device = device
        self.failure_probability = failure_probability
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.max_updates = max_updates
        self.random_state = random_state

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Outcome:
        return self._online(examples, AdditiveRule(examples.dimension), _BUDGET, rng)
