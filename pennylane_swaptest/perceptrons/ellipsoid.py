"""The ellipsoid method as a perceptron (Algorithm 1 of Sun et al., arXiv 2503.17308)."""

import math
from typing import Any

import numpy as np

from .base import Learner
from .bounds import ellipsoid_updates, log_sampling_probability
from .checks import check_choice
from .examples import TIE, Examples
from .loop import Outcome, Stalled

MAX_DIMENSION = 4096  # the rule keeps a D × D matrix


class EllipsoidRule:
    """Keeps the ellipsoid {weights + factor @ v : ‖v‖ ≤ 1} around the separators in the unit ball.

    The factor is updated, not its square, which loses positivity at small margins. ``log_volume``
    is relative to the unit ball; below ln p it proves that no separator has the ``margin``.
    """

    def __init__(self, dimension: int, cut: str = "deep", margin: float = TIE) -> None:
        if dimension > MAX_DIMENSION:
            raise ValueError(
                f"The ellipsoid method takes at most {MAX_DIMENSION} dimensions; got {dimension}. "
                "OnlinePerceptron has no such limit."
            )
        self._deep = check_choice(cut, "cut", ("deep", "central")) == "deep"
        self._margin, self._least = margin, log_sampling_probability(margin, dimension)
        self.weights, self.factor, self.log_volume = np.zeros(dimension), np.eye(dimension), 0.0

    def update(self, example: np.ndarray) -> None:
        d, normal = len(self.weights), example @ self.factor
        width, overshoot = np.linalg.norm(normal), max(0.0, -example @ self.weights)
        if not overshoot < width < np.inf:
            raise Stalled("no separator is left in the ellipsoid")
        depth = overshoot / width if self._deep else 0.0
        along = d * (1 - depth) / (d + 1)
        across = d * math.sqrt((1 - depth**2) / (d**2 - 1)) if d > 1 else 1.0
        self.log_volume += math.log(along) + (d - 1) * math.log(across)
        if self.log_volume < self._least - 1e-9:
            raise Stalled(f"no separator has a margin of {self._margin}")
        axis = self.factor @ (normal / width)
        self.weights = self.weights + axis * (1 + d * depth) / (d + 1)
        self.factor = across * self.factor + np.outer((along - across) * axis, normal / width)


class EllipsoidPerceptron(Learner):
    """Cuts an ellipsoid of models with each mistake, O(D² log(1/γ)) times on data of margin γ.

    Besides the settings of ``Learner``:

    Args:
        cut: ``"central"`` cuts through the centre, as the paper does. ``"deep"`` cuts along the
            plane through the origin, with the same guarantee and fewer updates.
        margin: give up once no separator can have this margin. By default, any that floats resolve.
    """

    def __init__(
        self,
        search: str = "grover",
        *,
        cut: str = "deep",
        margin: float | None = None,
        device: Any = "swaptest.qubit",
        failure_probability: float = 0.01,
        fit_intercept: bool = True,
        scale: bool | str = "auto",
        max_updates: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.search = search
        self.cut = cut
        self.margin = margin
        self.device = device
        self.failure_probability = failure_probability
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.max_updates = max_updates
        self.random_state = random_state

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Outcome:
        margin = TIE if self.margin is None else self.margin
        rule = EllipsoidRule(examples.dimension, self.cut, margin)
        return self._online(examples, rule, ellipsoid_updates(margin, examples.dimension), rng)
