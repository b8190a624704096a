"""The default solver."""

from itertools import islice

import numpy as np

from .lbfgs import descend
from .problem import Fit


def train_auto(problem, columns, start, rng, bar, max_steps):  # type: ignore[no-untyped-def]
    d = problem.X.shape[1]
    problem = problem.but(constant=d**0.5 * (0.3 if problem.noise else 1))
    theta = rng.standard_normal(problem.n_parameters)
    weights, c, b = problem.unpack(theta)
    weights /= d**0.5
    weights[..., -1], c[:], b[:] = 1, 0, 0
    objective, penalty = problem.objective(), 0.1 if problem.n_rows < 1000 else 1e-5
    unit = np.ones(theta.size)
    problem.unpack(unit)[1][:] = 30

    def function(x):  # type: ignore[no-untyped-def]
        loss, gradient = objective(x * unit)
        c = problem.unpack(x * unit)[1]
        problem.unpack(gradient)[1][:] += penalty * c
        return loss + penalty * (c * c).sum() / 2, gradient * unit

    steps = list(islice(descend(function, theta), max_steps or 400))
    return Fit(problem, steps[-1][0] * unit, penalty, tuple(v / problem.n_rows for _, v in steps))
