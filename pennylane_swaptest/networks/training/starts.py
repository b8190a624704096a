"""Where the default solver starts: the constant feature, the scales and the first weights."""

import numpy as np

from ..kernel import Loss
from .problem import Problem

_SAMPLE = 512


def _draw(problem: Problem, rng: np.random.Generator, *shape: int) -> np.ndarray:
    """The inputs of random rows."""
    assert problem.rows is not None
    return problem.inputs(rng.choice(problem.rows, shape))


def typical_norm(problem: Problem, rng: np.random.Generator) -> float:
    """The root mean square length of what a factor reads, the constant aside."""
    squares = (_draw(problem, rng, _SAMPLE) ** 2).mean(0)
    share = 1 if problem.features is None else problem.features.mean((0, 1))
    return float(np.sqrt((squares * share).sum())) or 1.0


def narrowing(problem: Problem) -> float:
    """By how much to shrink the angles between inputs and weights, for a network of many factors.

    A module's output falls as exp(−k angle²), and would otherwise start too near 0 to train.
    """
    return max(1.0, (problem.n_factors - 1) / 2) ** 0.5


def leaning_start(problem: Problem, rng: np.random.Generator, tilt: float) -> np.ndarray:
    """Weights that lean on the constant, each tilted towards a row and at random; c and b are 0.

    With a small tilt the modules start nearly linear in x, and with a large one far from it.
    """
    theta, tilt = np.zeros(problem.n_parameters), tilt / narrowing(problem)
    weights = problem.unpack(theta)[0]
    towards = _draw(problem, rng, *weights.shape[:2]), rng.standard_normal(weights[..., 1:].shape)
    for direction in towards:
        direction *= problem.free[..., :-1]
        length = np.linalg.norm(direction, axis=-1, keepdims=True)
        weights[..., :-1] += tilt / np.sqrt(2) * direction / np.where(length > 0, length, 1)
    weights[..., -1] = 1
    return theta


def best_intercept(problem: Problem) -> np.ndarray | float:
    """The best b for c = 0. A regressor's targets are centred."""
    if problem.loss == Loss.SQUARED:
        return 0.0
    assert problem.rows is not None
    y, weight = problem.y[problem.rows].astype(int), problem.weights_of(problem.rows)
    logs = np.log(np.bincount(y, weight, max(2, problem.n_outputs)) + 1e-9)
    return logs if problem.loss == Loss.SOFTMAX else logs[1] - logs[0]


def reweighed(problem: Problem, theta: np.ndarray, rng: np.random.Generator) -> Problem:
    """The problem with each column scaled by how much a trained network uses it.

    An irrelevant column harms even at weight 0, since it enters the norm of x.
    """
    weights, c, _ = problem.unpack(theta)
    squares = weights**2 / (weights**2).sum(-1, keepdims=True)
    use = np.sqrt(abs(c).sum(0) @ squares.sum(1))[:-1]
    changed = problem.but(scale=problem.scale / np.maximum(use / (use.max() or 1), 1e-3))
    ratio = typical_norm(changed, rng) / typical_norm(problem, rng)
    return changed.but(scale=changed.scale * ratio)
