"""What theory says of the searches and the learners, as functions.

``margin`` is γ, of examples of unit length. ``dimension`` is D, and counts the constant feature.
"""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
from scipy import special

from ..ops.grover_plane import grover_angle
from ..ops.vectors import check_count, register_width
from .checks import check_choice, check_fraction, check_margin

SEARCHES = ("grover", "sample", "scan")


def schedule(n_items: int, failure_probability: float) -> tuple[int, ...]:
    """The size m of each attempt of a Grover search; an attempt iterates 0 … m − 1 times."""
    delta = check_fraction(failure_probability, "failure_probability")
    repeats = math.ceil(math.log(delta) / math.log(0.75))
    return attempt_sizes(register_width(check_count(n_items, "n_items")), repeats)


@lru_cache(maxsize=256)
def attempt_sizes(n_wires: int, repeats: int) -> tuple[int, ...]:
    """1, 2, 4, … and then ``repeats`` times m*, the size that succeeds at least once in four."""
    largest = math.ceil(2**n_wires / (2 * math.sqrt(2**n_wires - 1)))
    return (*(2**i for i in range((largest - 1).bit_length())), *[largest] * repeats)


def sampler_draws(n_items: int, failure_probability: float) -> int:
    """The draws after which the classical sampler gives up: ⌈N ln(1/δ)⌉."""
    return math.ceil(-n_items * math.log(failure_probability))


def miss_probability(
    n_items: int, n_marked: int, failure_probability: float = 0.01, search: str = "grover"
) -> float:
    """The exact chance that one search reports "none"."""
    return _one_search(n_items, n_marked, failure_probability, search)[0]


def expected_queries(
    n_items: int, n_marked: int, failure_probability: float = 0.01, search: str = "grover"
) -> float:
    """The exact mean of one search's queries, quantum and classical together."""
    return _one_search(n_items, n_marked, failure_probability, search)[1]


def _one_search(n_items: int, n_marked: int, delta: float, search: str) -> tuple[float, float]:
    sizes = np.array(schedule(n_items, delta))
    if check_count(n_marked, "n_marked", 0) > n_items:
        raise ValueError(f"n_marked must be at most n_items, {n_items}; got {n_marked}.")
    if check_choice(search, "search", SEARCHES) == "scan":
        return (0.0, (n_items + 1) / (n_marked + 1)) if n_marked else (1.0, float(n_items))
    if search == "sample":
        draws = sampler_draws(n_items, delta)
        miss = math.exp(special.xlog1py(draws, -n_marked / n_items))
        return miss, (1 - miss) * n_items / n_marked if n_marked else float(draws)
    share = n_marked / 2 ** register_width(n_items)
    failures = np.full(len(sizes), 1.0 - share)
    if 0 < share < 1:
        angle = grover_angle(share)
        failures = 0.5 + np.sin(4 * sizes * angle) / (4 * sizes * np.sin(2 * angle))
    reached = np.cumprod([1.0, *failures])
    return float(reached[-1]), float(reached[:-1] @ (sizes + 1) / 2)


def crossover(
    n_marked: int, failure_probability: float = 0.01, against: str = "scan", up_to: int = 4096
) -> int | None:
    """The N from which Grover search stays cheaper than a classical search, as far as ``up_to``."""
    check_choice(against, "against", SEARCHES[1:])
    for n_items in range(check_count(up_to, "up_to"), max(n_marked, 1) - 1, -1):
        grover, classical = (
            expected_queries(n_items, n_marked, failure_probability, search)
            for search in ("grover", against)
        )
        if grover >= classical:
            return None if n_items == up_to else n_items + 1
    return max(n_marked, 1)


def round_failure_probability(failure_probability: float, number: int) -> float:
    """δₜ = ε / (t (t + 1)), the allowance of round t = 1, 2, …; together they make ε."""
    return failure_probability / (number * (number + 1))


def training_queries(
    n_items: int, n_updates: int, failure_probability: float = 0.01, search: str = "grover"
) -> int:
    """The most queries of a converged online fit, whose r updates take r + 1 searches."""
    check_count(n_items, "n_items")
    check_fraction(failure_probability, "failure_probability")
    worst: dict[str, Callable[[float], int]] = {
        "grover": lambda delta: sum(schedule(n_items, delta)),
        "sample": lambda delta: sampler_draws(n_items, delta),
        "scan": lambda delta: n_items,
    }
    cost = worst[check_choice(search, "search", SEARCHES)]
    rounds: Iterable[int] = range(1, check_count(n_updates, "n_updates", 0) + 2)
    return sum(cost(round_failure_probability(failure_probability, t)) for t in rounds)


def counting_error(n_items: int, n_marked: float, precision: int) -> float:
    """Counting with ``precision`` qubits is this close to k, with probability at least 8/π²."""
    size, step = 2 ** register_width(n_items), math.pi / 2 ** check_count(precision, "precision")
    return 2 * step * math.sqrt(n_marked * (size - n_marked)) + step**2 * size


def sampling_probability(margin: float, dimension: int) -> float:
    """p = ½ I(γ²; (D − 1)/2, ½): the chance of a Gaussian vector within arcsin γ of a direction.

    Every such vector near the best separator separates too, and on the worst data no other does.
    """
    return math.exp(log_sampling_probability(margin, dimension))


def log_sampling_probability(margin: float, dimension: int) -> float:
    """ln p, also where p is too small for a float."""
    gamma, a = check_margin(margin), (check_count(dimension, "dimension") - 1) / 2
    incomplete = special.betainc(a, 0.5, gamma**2) if a else 1.0
    if incomplete > 1e-150:
        return math.log(incomplete / 2)
    # DLMF 8.17.8. Where I is so small, the series of 2F1(a + ½, 1; a + 1; γ²) falls off like γ²ⁿ.
    terms = np.arange(math.ceil(-20 / math.log(gamma)))
    series = 1 + np.cumprod((a + 0.5 + terms) / (a + 1 + terms) * gamma**2).sum()
    factor = series * math.sqrt(1 - gamma**2) / (2 * a)
    return 2 * a * math.log(gamma) + math.log(factor) - float(special.betaln(a, 0.5))


def sampling_probability_bound(margin: float, dimension: int) -> float:
    """γ^(D−1) / (π (D − 1)), the lower bound on p of Sun et al., for D ≥ 2."""
    power = check_count(dimension, "dimension", 2) - 1
    return check_margin(margin) ** power / (math.pi * power)


def candidates_needed(margin: float, dimension: int, failure_probability: float = 0.01) -> int:
    """K = ⌈ln(2/ε) / p⌉ Gaussian candidates, which hold a separator with probability 1 − ε/2."""
    epsilon = check_fraction(failure_probability, "failure_probability")
    log_count = math.log(math.log(2 / epsilon)) - log_sampling_probability(margin, dimension)
    if log_count > 700:
        raise ValueError(
            f"margin={margin} in {dimension} dimensions needs about "
            f"1e{log_count / math.log(10):.0f} candidates, too many to represent."
        )
    return math.ceil(math.exp(log_count))


def version_space_queries(
    n_items: int,
    margin: float,
    dimension: int,
    failure_probability: float = 0.01,
    method: str = "search",
) -> int:
    """The most queries of a version-space fit with Grover search."""
    count, epsilon = candidates_needed(margin, dimension, failure_probability), failure_probability
    check_count(n_items, "n_items")
    if check_choice(method, "method", ("search", "hybrid", "counting")) == "search":
        return n_items * sum(2 * m - 1 for m in schedule(count, epsilon / 2))
    if method == "hybrid":
        return count * sum(schedule(n_items, epsilon / (2 * count)))
    precision, countings, sizes = counting_plan(n_items, count, epsilon)
    checks = len(sizes) * sum(schedule(n_items, epsilon / (4 * len(sizes))))
    return countings * (2**precision - 1) * sum(2 * m - 1 for m in sizes) + checks


def counting_plan(
    n_items: int, n_candidates: int, failure_probability: float
) -> tuple[int, int, tuple[int, ...]]:
    """For the counting-based method: qubits of a counting, countings, and the attempts' sizes."""
    precision = (register_width(n_items) + 3) // 2  # the least 2ᵗ ≥ 2√N′
    countings = (register_width(4 * n_candidates) + 1) // 2  # ⌈log₄ 4K⌉
    repeats = math.ceil(math.log(failure_probability / 4) / math.log(0.8))
    return precision, countings, attempt_sizes(register_width(n_candidates), repeats)


def perceptron_updates(margin: float) -> int:
    """1/γ², the most updates of the online perceptron."""
    return math.floor((1 / check_margin(margin)) ** 2 * (1 + 1e-15))


def ellipsoid_updates(margin: float, dimension: int, *, published: bool = False) -> int:
    """2D ln(1/p), the most updates of the ellipsoid method; as published, 2D² ln(D/γ)."""
    log_p = log_sampling_probability(margin, dimension)
    if published:
        return math.ceil(2 * dimension**2 * math.log(dimension / margin))
    return math.ceil(-2 * dimension * log_p)


def cutting_plane_updates(margin: float, dimension: int, *, published: bool = False) -> int:
    """log₁.₅(1/p) updates suffice if each cut keeps at most ⅔; as published, D log₁.₅(D/γ)."""
    log_p = log_sampling_probability(margin, dimension)
    if published:
        return math.ceil(dimension * math.log(dimension / margin, 1.5))
    return math.ceil(-log_p / math.log(1.5))
