"""Hit-and-run in the unit ball cut by half-spaces, with three ways to find a chord."""

from collections.abc import Callable

import numpy as np

from ..ops.table import Table
from .bounds import round_failure_probability
from .circuits import PooledRunner, Runner
from .finders import find_by_grover
from .oracle import Oracle, Queries

_MAX_SHRINKS = 200  # by then the interval is far below a float's resolution


class Body:
    """The points x of the unit ball with ``normals @ x > offsets``."""

    def __init__(self, dimension: int) -> None:
        self.normals, self.offsets = np.empty((0, dimension)), np.empty(0)

    def cut(self, normal: np.ndarray, offset: float) -> None:
        self.normals = np.vstack([self.normals, normal])
        self.offsets = np.append(self.offsets, offset)

    def slack(self, points: np.ndarray) -> np.ndarray:
        """(cuts, points): positive where a point satisfies a cut."""
        return self.normals @ points.T - self.offsets[:, None]


def uniform_in_ball(count: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """All but two coordinates of a uniform point on a sphere are uniform in the ball."""
    points = rng.standard_normal((count, dimension + 2))
    return points[:, :dimension] / np.linalg.norm(points, axis=1, keepdims=True)


def ball_chords(points: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two λ with ‖x + λd‖ = 1."""
    square = np.einsum("ij,ij->i", directions, directions)
    middle = -np.einsum("ij,ij->i", points, directions) / square
    room = np.maximum(1 - np.einsum("ij,ij->i", points, points), 0)
    half = np.sqrt(middle**2 + room / square)
    return middle - half, middle + half


class ExactChords:
    """Solves for the ends of each chord, which reads each of the t + 1 constraints once."""

    def __init__(self, queries: Queries, rng: np.random.Generator) -> None:
        self._queries, self._rng = queries, rng

    def __call__(self, body: Body, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """For each point, a uniform λ on its chord x + λd."""
        self._queries.membership += len(points) * (len(body.offsets) + 1)
        low, high = ball_chords(points, directions)
        # Cut j is met at λ = −1/rates[j], so the largest rates on each side end the chord.
        rates = body.normals @ directions.T
        rates /= np.maximum(body.slack(points), 1e-150)
        low = np.maximum(low, -1 / rates.max(axis=0, initial=1e-150))
        high = np.minimum(high, -1 / rates.min(axis=0, initial=-1e-150))
        return low + (high - low) * self._rng.random(len(points))


class ProbedChords:
    """Knows the cuts only through a membership ``test``, which judges a batch of points.

    It draws from the ball's chord, and shrinks that to each draw that is refused (as Neal's slice
    sampler does). The body is convex, so the accepted draw is exactly uniform on its chord.
    """

    def __init__(
        self, test: Callable[[Body, np.ndarray], np.ndarray], rng: np.random.Generator
    ) -> None:
        self._test, self._rng = test, rng

    def __call__(self, body: Body, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        low, high = ball_chords(points, directions)
        moves, waiting = np.zeros(len(points)), np.arange(len(points))
        for _ in range(_MAX_SHRINKS):
            draws = low + (high - low) * self._rng.random(len(waiting))
            inside = self._test(body, points[waiting] + draws[:, None] * directions[waiting])
            moves[waiting[inside]] = draws[inside]
            low, high = np.where(draws < 0, draws, low), np.where(draws < 0, high, draws)
            waiting, low, high = waiting[~inside], low[~inside], high[~inside]
            if not len(waiting):
                break
        return moves


class ClassicalMembership:
    """Checks the ball and all t cuts."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    def __call__(self, body: Body, points: np.ndarray) -> np.ndarray:
        self._queries.membership += len(points) * (len(body.offsets) + 1)
        return body.slack(points).min(axis=0, initial=1) > 0


class QuantumMembership:
    """Grover search for a violated cut, in O(√t log(1/δ)) queries. It can only wrongly accept.

    All its tests together do so with at most ``failure_probability``.
    """

    def __init__(
        self, queries: Queries, runner: Runner, failure_probability: float, rng: np.random.Generator
    ) -> None:
        self._queries, self._epsilon, self._rng = queries, failure_probability, rng
        self._runner, self._batches = PooledRunner(runner), 0

    def __call__(self, body: Body, points: np.ndarray) -> np.ndarray:
        self._batches += 1
        delta = round_failure_probability(self._epsilon, self._batches) / len(points)
        inside, spent = np.ones(len(points), bool), Queries()
        if len(body.offsets):
            for i, violated in enumerate(body.slack(points).T <= 0):
                oracle = Oracle(Table(violated), spent, self._runner)
                inside[i] = find_by_grover(oracle, delta, self._rng) is None
        self._queries.membership += spent.total + len(points)
        return inside
