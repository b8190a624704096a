"""The bounds that Sun et al. prove, beside counts on generated data."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from scipy.stats import linregress
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches

from ..datasets import make_separable
from ..perceptrons import (
    CuttingPlanePerceptron,
    EllipsoidPerceptron,
    OnlinePerceptron,
    QuantumWalkPerceptron,
    bounds,
)
from .study import Grid, Row, Study
from .summary import groups, mean, pivot, table

_LEARNERS: dict[str, Callable[..., Any]] = {
    "online": OnlinePerceptron,
    "ellipsoid": EllipsoidPerceptron,
    "cutting-plane": CuttingPlanePerceptron,
    "quantum-walk": QuantumWalkPerceptron,
}
_UPDATE_BOUNDS: dict[str, Callable[[float, int], int]] = {
    "online": lambda margin, _: bounds.perceptron_updates(margin),
    "ellipsoid": partial(bounds.ellipsoid_updates, published=True),
    "cutting-plane": partial(bounds.cutting_plane_updates, published=True),
    "quantum-walk": partial(bounds.cutting_plane_updates, published=True),
}


def trial(
    *, experiment: str, n_samples: int, n_features: int, margin: float, seed: int, **settings: Any
) -> Row:
    """Queries are counted on rows outside the margin, and the rest on rows that lie on it."""
    data_rng, rng = np.random.default_rng(seed).spawn(2)
    hard = experiment != "queries"
    X, y = make_separable(n_samples, n_features, margin, hard=hard, random_state=data_rng)
    return (_sample if experiment == "sampling" else _learn)(X, y, margin, rng, **settings)


def _learn(
    X: np.ndarray, y: np.ndarray, margin: float, rng: Any, recipe: str, learner: str, search: str
) -> Row:
    bound = _UPDATE_BOUNDS[learner](margin, X.shape[1])
    model = _LEARNERS[learner](search, fit_intercept=False, max_updates=bound, random_state=rng)
    if recipe == "paper":
        model.set_params(cut="central")
    if learner == "quantum-walk":
        model.set_params(margin=margin)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, y)
    return {
        "separated": int(model.converged_ and model.score(X, y) == 1),
        "updates": model.n_updates_,
        "update_bound": bound,
        "queries": int(model.queries_.total),
        "walk_steps": int(model.queries_.walk_steps),
    }


def _sample(X: np.ndarray, y: np.ndarray, margin: float, rng: Any, recipe: str, draws: int) -> Row:
    """The share of Gaussian vectors that separate the rows."""
    examples, hits = X * y[:, None], 0
    for batch in gen_batches(draws, 2**14):
        vectors = rng.standard_normal((batch.stop - batch.start, X.shape[1]))
        for rows in gen_batches(len(examples), 32):
            vectors = vectors[(vectors @ examples[rows].T > 0).all(axis=1)]
        hits += len(vectors)
    return {
        "probability": hits / draws,
        "probability_bound": bounds.sampling_probability_bound(margin, X.shape[1]),
    }


def _exponent(rows: list[Row], x: str, y: str) -> str:
    """The slope of ln mean(y) against ln x."""
    points = [(value, mean(group, y)) for (value,), group in groups(rows, x).items()]
    points = [point for point in points if point[1] > 0]
    return f"{linregress(*np.log(points).T).slope:.2f}" if len(points) > 1 else "-"


def _most(rows: list[Row]) -> int:
    return max(row["n_samples"] for row in rows)


def _scaling(rows: list[Row]) -> str:
    largest = groups(rows, "n_samples")[(_most(rows),)]
    return f"{_exponent(rows, 'n_samples', 'queries')} ({mean(largest, 'queries'):,.0f})"


def _sections(rows: list[Row]) -> Iterator[str]:
    for (experiment,), some in groups(rows, "experiment").items():
        if experiment == "queries":
            yield pivot(
                f"Exponent of the queries in the rows (mean queries at {_most(some):,} rows)",
                some,
                ["recipe", "learner"],
                "search",
                _scaling,
            )
        elif experiment == "sampling":
            yield table(
                "Chance that a Gaussian vector separates: its exponent in the margin",
                ["n_features", "exponent", "least chance / bound"],
                (
                    [d, _exponent(same, "margin", "probability"), _least_ratio(same)]
                    for (d,), same in groups(some, "n_features").items()
                ),
            )
        else:
            yield pivot(
                f"Median updates (published bound){', on a grid' * (experiment == 'walk')}",
                some,
                ["recipe", "learner", "n_features"],
                "margin",
                lambda cell: "{:g} ({})".format(
                    median(row["updates"] for row in cell), cell[0]["update_bound"]
                ),
            )
    if fits := [row["separated"] for row in rows if "separated" in row]:
        yield f"{sum(fits):,} of {len(fits):,} fits separated their data within the bound."


def _least_ratio(rows: list[Row]) -> float:
    cells = groups(rows, "margin").values()
    return min(mean(cell, "probability") / cell[0]["probability_bound"] for cell in cells)


def _grids(full: bool) -> Iterator[Grid]:
    seeds = range(20 if full else 3)
    for recipe, learners in (
        ("ours", ["online", "ellipsoid", "cutting-plane"]),
        ("paper", ["ellipsoid"]),
    ):
        yield {
            "experiment": ["queries"],
            "recipe": [recipe],
            "learner": learners,
            "search": ["grover", "sample", "scan"],
            "n_samples": [2**n for n in range(8, 19 if full else 15, 2)],
            "n_features": [5],
            "margin": [0.1],
            "seed": seeds,
        }
        yield {
            "experiment": ["updates"],
            "recipe": [recipe],
            "learner": learners,
            "search": ["grover"],
            "n_samples": [1024],
            "n_features": [5, 10] if full else [5],
            "margin": [0.3, 0.1, 0.03, 0.01] if full else [0.3, 0.1, 0.03],
            "seed": seeds,
        }
    yield {
        "experiment": ["walk"],
        "recipe": ["ours"],
        "learner": ["quantum-walk"],
        "search": ["grover"],
        "n_samples": [1024],
        "n_features": [2],
        "margin": [0.4, 0.2, 0.1],
        "seed": seeds,
    }
    yield {
        "experiment": ["sampling"],
        "recipe": ["ours"],
        "n_samples": [1024],
        "n_features": [2, 3, 4, 5],
        "margin": [0.4, 0.2, 0.1],
        "draws": [10**6 if full else 200_000],
        "seed": seeds,
    }


PERCEPTRONS = Study(
    "the bounds of Sun et al.",
    trial,
    small=list(_grids(full=False)),
    full=list(_grids(full=True)),
    summarise=lambda rows: "\n\n".join(_sections(rows)),
    published="queries grow with exponent 0.5 under Grover search and 1 without; "
    "the chance is at least margin^(d-1) / (pi (d-1)).",
)
