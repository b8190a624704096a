"""Queries, updates and speed of the search and the perceptron learners, as Markdown tables.

python benchmarks/perceptrons.py [NAME ...]

Only ``million`` and ``lightning`` measure time. The others count, and are seeded.
"""

import argparse
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pennylane as qp
from sklearn.exceptions import ConvergenceWarning

import pennylane_swaptest as st
from pennylane_swaptest.ops.szegedy_walk import SzegedyWalk
from pennylane_swaptest.perceptrons import Spectrum, ball_grid, bounds, line_chain, search


def header(*names: object) -> None:
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def exponent(x: object, y: object) -> str:
    return f"{np.polyfit(np.log(x), np.log(y), 1)[0]:.3f}"


def fits(make: Callable, runs: int, *shape: float, hard: bool = False, **options: object) -> list:
    """Fits without an intercept, each on its own data, and whether each separates that data."""
    done = []
    for seed in range(runs):
        X, y = st.datasets.make_separable(*shape, hard=hard, random_state=seed)
        learner = make(fit_intercept=False, random_state=seed, **options).fit(X, y)
        done.append((learner, learner.converged_ and learner.score(X, y) == 1))
    return done


def one_search() -> None:
    """One search: exact mean queries, their exponent over N = 2^10…2^20, and the crossovers."""
    header("k", "δ", "N = 2⁶", "2¹⁰", "2²⁰", "Exponent", "Beats the sampler from", "The scan from")
    sizes = [2**n for n in range(10, 21)]
    for k, delta in ((0, 0.1), (0, 0.01), (0, 1e-4), (1, 0.01)):
        cost = partial(bounds.expected_queries, n_marked=k, failure_probability=delta)
        means = (f"{cost(2**n):.1f}" for n in (6, 10, 20))
        crossovers = (bounds.crossover(k, delta, other) for other in ("sample", "scan"))
        row(k, delta, *means, exponent(sizes, list(map(cost, sizes))), *crossovers)


def misses() -> None:
    """5000 searches for 1 of 1024 items with δ = 0.1, against the exact figures."""
    header("Search", "Missed", "Exact", "Mean queries", "Exact")
    marked, rng = np.arange(1024) == 700, np.random.default_rng(0)
    for method in bounds.SEARCHES:
        run = partial(search, marked, method=method, failure_probability=0.1, random_state=rng)
        results = [run() for _ in range(5000)]
        row(
            method,
            f"{np.mean([result.index is None for result in results]):.1%}",
            f"{bounds.miss_probability(1024, 1, 0.1, method):.1%}",
            f"{np.mean([result.queries.total for result in results]):.1f}",
            f"{bounds.expected_queries(1024, 1, 0.1, method):.1f}",
        )


def training() -> None:
    """Mean queries of 30 fits on easy data: D = 5, γ = 0.1. The exponent is over 2^10…2^16."""
    header("Learner", "Search", "N = 2⁵", "2⁶", "2¹⁰", "2¹⁶", "Exponent")
    sizes = [2**n for n in (5, 6, 10, 12, 14, 16)]
    for make in (st.OnlinePerceptron, st.EllipsoidPerceptron):
        for method in bounds.SEARCHES:
            means = [
                np.mean([fit.queries_.total for fit, _ in fits(make, 30, n, 5, 0.1, search=method)])
                for n in sizes
            ]
            shown = (f"{means[i]:.0f}" for i in (0, 1, 2, 5))
            row(make.__name__, method, *shown, exponent(sizes[2:], means[2:]))


def updates() -> None:
    """Median updates of 9 fits on hard data, N = 1024, at γ = 0.1 / 0.01 / 0.001."""
    learners = {
        "Online": partial(st.OnlinePerceptron, max_updates=60_000),
        "Ellipsoid, central": partial(st.EllipsoidPerceptron, cut="central"),
        "Ellipsoid, deep": st.EllipsoidPerceptron,
        "Cutting plane": st.CuttingPlanePerceptron,
    }

    def median(make: Callable, d: int, margin: float) -> str:
        done = fits(make, 9, 1024, d, margin, hard=True, search="scan")  # as Grover, a uniform pick
        count, solved = sorted((fit.n_updates_, solved) for fit, solved in done)[4]
        return f"{count}" if solved else f">{count}"

    header("D", *learners)
    for d in (2, 5, 10, 20):
        cells = (" / ".join(median(m, d, g) for g in (0.1, 0.01, 0.001)) for m in learners.values())
        row(d, *cells)


def sampling() -> None:
    """The share of 10^6 Gaussian vectors that separate hard data (N = 4096), and the exact p."""
    header("D", "Share at γ = 0.1 / 0.2 / 0.4", "p", "Exponent of the share", "Of p as γ → 0")
    margins, rng = (0.1, 0.2, 0.4), np.random.default_rng(0)
    for d in (2, 3, 4):
        shares = []
        for margin in margins:
            X, y = st.datasets.make_separable(4096, d, margin, hard=True, random_state=0)
            alive = rng.standard_normal((10**6, d))
            for rows in np.split(X * y[:, None], 512):
                alive = alive[(alive @ rows.T > 0).all(axis=1)]
            shares.append(len(alive) / 10**6)
        p = partial(bounds.sampling_probability, dimension=d)
        listed = (" / ".join(f"{v:.3g}" for v in values) for values in (shares, map(p, margins)))
        row(d, *listed, exponent(margins, shares), exponent([1e-4, 1e-3], [p(1e-4), p(1e-3)]))


def version_space() -> None:
    """100 fits on hard data, at N = 256 / 4096: D = 3, γ = 0.1, ε = 0.1."""
    header("Method", "Failures", "Mean queries of the others")
    for method in ("search", "hybrid", "counting"):
        make = partial(st.VersionSpacePerceptron, 0.1, method=method, failure_probability=0.1)
        small, large = (
            [fit.queries_.total for fit, solved in fits(make, 100, n, 3, 0.1, hard=True) if solved]
            for n in (256, 4096)
        )
        failures = f"{100 - len(small)} / {100 - len(large)}"
        row(method, failures, f"{np.mean(small):.0f} / {np.mean(large):.0f}")


def phase_gap() -> None:
    """The chain's gap g and the phase gap of the circuit's own matrix, on 10 random half balls."""
    header("D", "Grid bits", "Least g", "Least Δ / 2√g")
    rng = np.random.default_rng(0)
    for d, bits in ((1, 5), (2, 2), (2, 3), (3, 2)):
        grid, gaps, ratios = ball_grid(d, bits), [], []
        for normal in rng.standard_normal((10, d)):
            chain = line_chain(grid[grid @ normal > 0])
            wires = range(2 * (len(chain) - 1).bit_length())
            walk = qp.matrix(SzegedyWalk(chain, wires), wire_order=wires)
            phases = np.arccos(np.linalg.eigvalsh((walk + walk.conj().T).real / 2).clip(-1, 1))
            gaps.append(Spectrum.of(chain).gap)
            ratios.append(phases[phases > 1e-4].min() / (2 * np.sqrt(gaps[-1])))
        row(d, bits, f"{min(gaps):.2f}", f"{min(ratios):.2f}")


def _large_fit(hard: bool, fit_intercept: bool) -> tuple[object, ...]:
    X, y = st.datasets.make_separable(2**20, 10, 0.01, hard=hard, random_state=0)
    learner = st.EllipsoidPerceptron(fit_intercept=fit_intercept, random_state=0)
    start = time.perf_counter()
    learner.fit(X, y)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # bytes on macOS, KiB elsewhere
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    counts = learner.n_updates_, learner.queries_.total, learner.score(X, y)
    return *counts, f"{seconds:.2f}", f"{megabytes:.0f}"


def million() -> None:
    """EllipsoidPerceptron on 2^20 rows, D = 10, γ = 0.01. The peak is a whole new process's."""
    header("Data", "Intercept", "Updates", "Queries", "Accuracy", "Seconds", "Peak MB")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for hard, intercept in ((False, False), (True, False), (True, True)):
            cells = pool.submit(_large_fit, hard, intercept).result()
            row("hard" if hard else "easy", intercept, *cells)


def lightning() -> None:
    """Searching 2^14 items: means of 10 seeds, or of 2 for the fit."""
    one = np.arange(2**14) == 777
    X, y = st.datasets.make_separable(2**14, 5, 0.1, random_state=0)

    def grover() -> object:
        st.GroverSearch(one, 100, range(14))
        return qp.sample(wires=range(14))

    tasks = {
        "A QNode with GroverSearch, 1 marked": lambda dev, _: qp.QNode(grover, dev, shots=1)(),
        "search, 1 marked": lambda dev, seed: search(one, device=dev, random_state=seed),
        "search, none marked": lambda dev, seed: search(one & False, device=dev, random_state=seed),
        "EllipsoidPerceptron.fit": lambda dev, seed: st.EllipsoidPerceptron(
            device=dev, random_state=seed
        ).fit(X, y),
    }
    header("Task", "swaptest.qubit, ms", "lightning.qubit, ms", "Ratio")
    for name, task in tasks.items():
        means = []
        for device in (qp.device("swaptest.qubit"), qp.device("lightning.qubit")):
            search(one[:4], device=device)  # loads what the device needs
            times = []
            for seed in range(2 if name.endswith("fit") else 10):
                start = time.perf_counter()
                task(device, seed)
                times.append(1e3 * (time.perf_counter() - start))
            means.append(statistics.mean(times))
        row(name, f"{means[0]:.2f}", f"{means[1]:.0f}", f"{means[1] / means[0]:.0f}")


COUNTS = (one_search, misses, training, updates, sampling, version_space, phase_gap)
FIGURES = {figure.__name__: figure for figure in (*COUNTS, million, lightning)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(FIGURES)}")
    names = parser.parse_args().names or list(FIGURES)
    if unknown := set(names) - set(FIGURES):
        parser.error(f"NAME must be among {', '.join(FIGURES)}; got {', '.join(unknown)}")
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in names:
        print(f"\n{name}: {FIGURES[name].__doc__}\n")
        FIGURES[name]()
