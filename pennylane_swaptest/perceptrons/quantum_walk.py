"""Cutting planes with a Szegedy walk (the quantum walk method of Sun et al., arXiv 2503.17308)."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .base import Learner
from .checks import check_fraction
from .cutting_plane import centroid_points
from .examples import Examples
from .grid import MAX_POINTS, ball_grid, bits_for_margin, default_bits, line_chain
from .loop import Outcome, Stalled
from .oracle import Queries
from .reduced_walk import ReducedStage, Spectrum


@lru_cache(maxsize=1)
def _first_spectrum(dimension: int, bits: int, max_points: int) -> Spectrum:
    """The dearest spectrum does not depend on the data, so the next fit can use it again."""
    return Spectrum.of(line_chain(ball_grid(dimension, bits, max_points)))


class WalkRule:
    """Carries a ``state`` close to uniform over the ``body``, a mask of the ``grid``, through cuts.

    Each cut adds one stage of π/3 amplification to the state's preparation, with a depth and a
    number of phase estimations that each add an error of about ``state_error``.
    """

    def __init__(
        self,
        dimension: int,
        bits: int,
        queries: Queries,
        rng: np.random.Generator,
        n_points: int | None = None,
        state_error: float = 0.01,
        max_points: int = MAX_POINTS,
    ) -> None:
        self._queries, self._rng, self._bits, self._max_points = queries, rng, bits, max_points
        self._measurements = centroid_points(dimension, n_points)
        self._error = check_fraction(state_error, "state_error")
        self._steps = 0  # of one preparation
        self.grid = ball_grid(dimension, bits, max_points)
        self.weights, self.body = np.zeros(dimension), np.ones(len(self.grid), bool)
        self.state = np.full(len(self.grid), len(self.grid) ** -0.5, complex)

    def update(self, example: np.ndarray) -> None:
        target = self.grid @ example > example @ self.weights + 1e-12  # the plane itself is cut
        overlap = target[self.body].mean()
        if not overlap:
            raise Stalled(
                f"no point of the grid separates the data, so {self._bits} bits are too coarse "
                "if the data is separable"
            )
        if self.body.all():
            spectrum = _first_spectrum(len(example), self._bits, self._max_points)
        else:
            spectrum = Spectrum.of(line_chain(self.grid[self.body]))
        depth = 0
        while (1 - overlap) ** 3**depth > self._error**2:
            depth += 1
        repeats = math.ceil(math.log2(3**depth / self._error))
        stage = ReducedStage(spectrum, self.body, target, spectrum.precision, repeats)
        self.state, self.body = stage.amplify(self.state, depth), self.body & target
        self._steps += stage.walk_steps(depth)
        self.weights = self._measure().mean(axis=0)

    def _measure(self) -> np.ndarray:
        """Points of the body. Each costs a whole preparation, as does each restart or stray."""
        chances = np.abs(self.state[self.body]) ** 2
        useful = min(chances.sum(), 1.0)
        if useful < 1e-6:
            raise Stalled("the walk's state has left the body, so state_error is too large")
        wasted = int(self._rng.negative_binomial(self._measurements, useful))
        self._queries.walk_steps += (self._measurements + wasted) * self._steps
        return self._rng.choice(self.grid[self.body], self._measurements, p=chances / chances.sum())


class QuantumWalkPerceptron(Learner):
    """The cutting-plane method on a grid, with the centroid measured from a quantum walk's state.

    Mistakes are searched for on ``device``. The walk needs too many qubits for gates, so it is
    simulated in a reduced form that lists the grid: this shows the method in a few dimensions, and
    no speed-up. Its cost is ``queries_.walk_steps``. Besides the settings of ``Learner``:

    Args:
        grid_bits: b, for 2ᵇ points an axis. By default, the finest grid that is quick to simulate.
        margin: in place of ``grid_bits``, take the grid that is sure to hold a separator of data
            with this margin.
        n_points: the measurements for a centroid, by default 10 D + 20.
        state_error: about the error that a round adds to the state.
        max_points: a grid with more points in the unit ball is refused.
    """

    def __init__(
        self,
        search: str = "grover",
        *,
        grid_bits: int | None = None,
        margin: float | None = None,
        n_points: int | None = None,
        state_error: float = 0.01,
        max_points: int = MAX_POINTS,
        device: Any = "swaptest.qubit",
        failure_probability: float = 0.01,
        fit_intercept: bool = True,
        scale: bool | str = "auto",
        max_updates: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.search = search
        self.grid_bits = grid_bits
        self.margin = margin
        self.n_points = n_points
        self.state_error = state_error
        self.max_points = max_points
        self.device = device
        self.failure_probability = failure_probability
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.max_updates = max_updates
        self.random_state = random_state

    def _learn(self, examples: Examples, rng: np.random.Generator) -> Outcome:
        d, bits = examples.dimension, self.grid_bits
        if bits is None:
            bits = default_bits(d) if self.margin is None else bits_for_margin(self.margin, d)
        elif self.margin is not None:
            raise ValueError("Give grid_bits or margin, not both: each of them sets the grid.")
        rule = WalkRule(
            d, bits, examples.queries, rng, self.n_points, self.state_error, self.max_points
        )
        return self._online(examples, rule, len(rule.grid), rng)  # each cut removes a point
