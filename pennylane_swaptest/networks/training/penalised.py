"""The loss plus ½ penalty Σ c², minimised by L-BFGS."""

from collections.abc import Iterator

import numpy as np

from .lbfgs import descend
from .problem import Differentiable, Problem


def minimise(
    problem: Problem, objective: Differentiable, theta: np.ndarray, penalty: float
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the start and each step from it, with the penalised loss per unit of weight."""
    theta, units, ridge = theta.copy(), np.ones(theta.size), np.zeros(theta.size)
    weights, c, _ = problem.unpack(theta)
    weights /= np.linalg.norm(weights, axis=-1, keepdims=True)
    # The m_i are small, so c must move much further than the unit weights do.
    problem.unpack(units)[1][:] = max(3 / np.sqrt(penalty + 1e-3), np.median(abs(c)) / 10)
    problem.unpack(ridge)[1][:] = penalty

    total = problem.total_weight
    return ((theta, value / total) for theta, value in descend(objective, theta, units, ridge))
