"""Cutting planes through a sampled centroid (Algorithm 2 of Sun et al., arXiv 2503.17308)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..ops.vectors import check_count
from .base import Learner
from .bounds import cutting_plane_updates
from .checks import check_choice
from .examples import TIE, Examples
from .hit_and_run import (
    Body,
    ClassicalMembership,
    ExactChords,
    ProbedChords,
    QuantumMembership,
    uniform_in_ball,
)
from .loop import Outcome, Stalled

MAX_DIMENSION = 256  # an update costs of the order of D⁴
_RETRIES = 8


def centroid_points(dimension: int, n_points: int | None, least: int = 1) -> int:
    """M, the points whose mean stands for a centroid. With M = D, many cuts are lopsided."""
    return 10 * dimension + 20 if n_points is None else check_count(n_points, "n_points", least)


class CentroidRule:
    """Keeps ``points`` spread over the ``body`` of models left (Bertsimas and Vempala).

    ``chords(body, points, directions)`` gives each point a uniform position on its chord.
    """

    def __init__(
        self,
        dimension: int,
        chords: Callable[[Body, np.ndarray, np.ndarray], np.ndarray],
        rng: np.random.Generator,
        n_points: int | None = None,
        n_steps: int | None = None,
    ) -> None:
        if dimension > MAX_DIMENSION:
            raise ValueError(
                f"The cutting-plane method takes at most {MAX_DIMENSION} dimensions; got "
                f"{dimension}. EllipsoidPerceptron and OnlinePerceptron take more."
            )
        self._chords, self._rng = chords, rng
        self._steps = 5 * dimension if n_steps is None else check_count(n_steps, "n_steps")
        self.weights, self.body = np.zeros(dimension), Body(dimension)
        count = centroid_points(dimension, n_points, least=dimension + 1)
        self.points = uniform_in_ball(count, dimension, rng)

    def update(self, example: np.ndarray) -> None:
        # A Cholesky factor of the covariance, by QR: the covariance of a thin body is singular.
        rounding = np.linalg.qr(self.points - self.points.mean(axis=0)).R
        offset = example @ self.weights
        for _ in range(_RETRIES):
            if np.abs(rounding).max() < 1e-100:
                break
            if (survives := self.points @ example > offset).any():
                self.body.cut(example, offset)
                self.points = np.resize(self.points[survives], self.points.shape)
                self._walk(rounding)
                self.weights = self.points.mean(axis=0)
                return
            self._walk(rounding)
        raise Stalled("the body of models has shrunk to nothing")

    def _walk(self, rounding: np.ndarray) -> None:
        for _ in range(self._steps):
            directions = self._rng.standard_normal(self.points.shape) @ rounding
            self.points += self._chords(self.body, self.points, directions)[:, None] * directions


class CuttingPlanePerceptron(Learner):
    """Cuts the body of models through its centroid, O(D log(1/γ)) times on data of margin γ.

    The centroid is the mean of hit-and-run walkers. Besides the settings of ``Learner``:

    Args:
        membership: how a step finds its chord. ``"exact"`` solves for it; ``"classical"`` and
            ``"quantum"`` probe it with a membership oracle, the latter by Grover search on
            ``device``. Their checks are counted in ``queries_.membership``.
        n_points: the walking points, by default 10 D + 20.
        n_steps: their steps after each cut, by default 5 D.
        margin: unless ``max_updates`` is set, allow twice the updates that this margin should need.
    """

    def __init__(
        self,
        search: str = "grover",
        *,
        membership: str = "exact",
        n_points: int | None = None,
        n_steps: int | None = None,
        margin: float | None = None,
        device: Any = "swaptest.qubit",
        failure_probability: float = 0.01,
        fit_intercept: bool = True,
        scale: bool | str = "auto",
        max_updates: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.search = search
        self.membership = membership
        self.n_points = n_points
        self.n_steps = n_steps
        self.margin = margin
        self.device = device
        self.failure_probability = failure_probability
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.max_updates = max_updates
        self.random_state = random_state

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Outcome:
        check_choice(self.membership, "membership", ("exact", "classical", "quantum"))
        chords: ExactChords | ProbedChords = ExactChords(examples.queries, rng)
        if self.membership == "classical":
            chords = ProbedChords(ClassicalMembership(examples.queries), rng)
        elif self.membership == "quantum":
            epsilon = self.failure_probability
            test = QuantumMembership(examples.queries, examples.runner, epsilon, rng)
            chords = ProbedChords(test, rng)
        rule = CentroidRule(examples.dimension, chords, rng, self.n_points, self.n_steps)
        margin = TIE if self.margin is None else self.margin
        budget = 2 * cutting_plane_updates(margin, examples.dimension)
        return self._online(examples, rule, budget, rng)
