"""Each public call against the best other way, at a small size, a usual one and ten times that.

python benchmarks/survey.py [PART ...]

A cell is our time, and in brackets how many times longer the other way takes.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import joblib
import numpy as np
import torch
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC
from timing import cell, medians, plain_modules, print_table, unit_rows

import pennylane_swaptest as st

# Rows, features, N and k
SIZES = {
    "Small": (100, 4, 4, 1),
    "Usual": (2000, 20, 10, 2),
    "10 × rows": (20_000, 20, 10, 2),
    "10 × d": (2000, 200, 10, 2),
    "10 × N": (2000, 20, 100, 2),
    "10 × k": (2000, 20, 10, 20),
}


def table(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(n, d, n_informative=min(d - 1, 8), n_redundant=1, random_state=1)


def svc() -> Any:
    return make_pipeline(StandardScaler(), SVC())


@cache
def fitted(n: int, d: int, n_modules: int, n_factors: int) -> tuple[Any, np.ndarray, np.ndarray]:
    """A classifier fitted on n rows, and those rows followed by 2,000 others."""
    X, y = table(n + 2000, d)
    model = st.SwapTestClassifier(n_modules, n_factors, random_state=0, verbose=False)
    return model.fit(X[:n], y[:n]), X, y


def against(ours: Callable[[], object], other: Callable[[], object]) -> str:
    return cell(*medians(ours, other, seconds=0.5))


def plain_predict(model: Any) -> Callable[[np.ndarray], np.ndarray]:
    """The network in PyTorch, in float64 like ours, in batches that keep it in the cache."""
    arrays = model.weights_, model.output_weights_, model.intercept_, model.mean_, model.scale_
    weights, c, b, mean, scale = map(torch.tensor, arrays)

    @torch.no_grad()
    def predict(X: np.ndarray) -> np.ndarray:
        batches = torch.from_numpy(X).split(2**19 // (X.shape[1] + weights[..., 0].numel()))
        units = (unit_rows((x - mean) / scale / model.constant_) for x in batches)
        return torch.cat([plain_modules(u, weights) @ c.T + b > 0 for u in units]).numpy()

    return predict


def estimator_cells(n: int, d: int, n_modules: int, n_factors: int) -> Iterator[tuple[str, str]]:
    model, X, y = fitted(n, d, n_modules, n_factors)
    rival, plain = svc(), plain_predict(model)
    yield "`fit`, against `SVC`", against(*(partial(m.fit, X[:n], y[:n]) for m in (model, rival)))
    scores = [f"{each.score(X[n:], y[n:]):.3f}" for each in (model, rival)]
    yield "Held-out accuracy, ours / `SVC`", " / ".join(scores)
    for name, rows in ("1 row", X[:1]), ("10⁶ rows", np.resize(X, (10**6, d))):
        ours, other = partial(model.predict, rows), partial(plain, rows)
        yield f"`predict`, {name}, against PyTorch", against(ours, other)
    with tempfile.TemporaryDirectory() as folder:
        own, pickled = f"{folder}/model.safetensors", f"{folder}/model.joblib"
        calls = partial(st.save, model, own), partial(joblib.dump, model, pickled)
        yield "`save`, against joblib", against(*calls)
        yield (
            "`load`, against joblib",
            against(partial(st.load, own), partial(joblib.load, pickled)),
        )


def circuit_cells(n: int, d: int, n_modules: int, n_factors: int) -> Iterator[tuple[str, str]]:
    model, X, _ = fitted(n, d, n_modules, n_factors)
    layer, x = st.SwapTestLayer(d, n_modules, n_factors), torch.tensor(X[:n], dtype=torch.float32)
    forwards = lambda: layer(x), lambda: plain_modules(unit_rows(x), layer.weights)
    with torch.no_grad():
        forward = against(*forwards)
    yield "Layer forward, against PyTorch", forward
    yield (
        "Layer forward and backward",
        against(*(lambda f=f: f().sum().backward() for f in forwards)),
    )
    rows = X[: min(n, 6000)]
    yield (
        "Kernel of up to 6,000 rows, against scikit-learn's",
        against(
            lambda: st.swap_test_kernel(rows, None, n_factors),
            lambda: polynomial_kernel(normalize(rows), degree=2 * n_factors, gamma=1, coef0=0),
        ),
    )
    exact, sampled = model.on(), model.on(shots=1000, readout="inversion")
    calls = {
        "`.on().predict`": exact.predict,
        "The same with shots and inversion": sampled.predict,
        "Its `cost`": sampled.cost,
    }
    for name, call in calls.items():
        yield name, cell(*medians(partial(call, X[:n]), seconds=0.3))


def by_size(cells: Callable[..., Iterable[tuple[str, str]]]) -> None:
    columns = [dict(cells(*size)) for size in SIZES.values()]
    print_table(["Call", *SIZES], ([name, *(c[name] for c in columns)] for name in columns[0]))


def growth() -> None:
    """Time, and peak memory beyond the table."""
    lines = []
    for n in 10**4, 10**5, 10**6:
        X, y = table(n, 20)
        model, cells = st.SwapTestClassifier(random_state=0, verbose=False), []
        for call in (
            lambda: model.fit(X, y),  # noqa: B023
            lambda: model.predict(X),  # noqa: B023
            lambda: model.on(shots=1000).predict(X),  # noqa: B023
        ):
            tracemalloc.start()
            call()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            cells.append(f"{cell(once(call))}, {peak / 1e6:.0f} MB")
        lines.append([f"{n:,}", *cells])
    print_table(["Rows", "`fit`", "`predict`", "`.on(shots=1000).predict`"], lines)


def learners() -> None:
    sizes = {"100 × 2": (100, 2), "2,000 × 4": (2000, 4), "20,000 × 4": (20_000, 4)}
    sizes["2,000 × 40"] = (2000, 40)
    tables = [st.datasets.make_separable(*size, 0.1, random_state=0) for size in sizes.values()]

    def fit(learner: Any, X: np.ndarray, y: np.ndarray) -> str:
        try:
            return cell(*medians(lambda: learner.fit(X, y), seconds=0.3))
        except ValueError:
            return "Refused"

    names = "Online", "Ellipsoid", "CuttingPlane", "QuantumWalk", "VersionSpace"
    models = {f"`{n}Perceptron`": getattr(st, f"{n}Perceptron") for n in names}
    models = {name: kind(fit_intercept=False, random_state=0) for name, kind in models.items()}
    models["Linear `SVC`"] = SVC(kernel="linear")
    lines = ([name, *(fit(model, *t) for t in tables)] for name, model in models.items())
    print_table(["`fit` on rows × features", *sizes], lines)


def once(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def start_up() -> None:
    """The least of three new processes."""

    def seconds(before: str, timed: str, empty_cache: bool = False) -> float:
        code = f"import time; {before}; t = time.time(); {timed}; print(time.time() - t)"
        times = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as folder:
                variables = os.environ | {"NUMBA_CACHE_DIR": folder} if empty_cache else None
                times.append(subprocess.check_output([sys.executable, "-c", code], env=variables))
        return min(map(float, times))

    iris = "from sklearn.datasets import load_iris; data = load_iris(return_X_y=True)"
    fit = f"{iris}; import pennylane_swaptest as st; st.SwapTestClassifier(verbose=0).fit(*data)"
    rival = seconds("pass", f"{iris}; from sklearn.svm import SVC; SVC().fit(*data)")
    lines = {
        "`import pennylane_swaptest`, after PennyLane": [
            seconds("import pennylane", "import pennylane_swaptest")
        ],
        "Imports and a fit of iris in a new process, against `SVC`": [seconds("pass", fit), rival],
        "The same in a new install": [seconds("pass", fit, empty_cache=True), rival],
    }
    print_table(["Start", "Time"], ([name, cell(*times)] for name, times in lines.items()))


def grid_search() -> None:
    """The first parallel search includes the start of its workers."""
    grid, lines = {"n_modules": [5, 10, 20, 40], "n_factors": [1, 2, 3]}, []
    for n in 500, 5000:
        X, y = table(n, 20)
        joblib.externals.loky.get_reusable_executor().shutdown()
        model = st.SwapTestClassifier(random_state=0, verbose=False).fit(X, y)
        serial, *parallel = (
            once(partial(GridSearchCV(model, grid, n_jobs=jobs).fit, X, y)) for jobs in (1, 2, 2)
        )
        lines.append([f"{n:,}", cell(serial), *(cell(each, serial) for each in parallel)])
    print_table(["60 fits on rows", "Serial", "`n_jobs=2`", "Again, with its workers up"], lines)


PARTS: dict[str, Callable[[], None]] = {
    "start_up": start_up,
    "estimator": partial(by_size, estimator_cells),
    "circuits": partial(by_size, circuit_cells),
    "growth": growth,
    "learners": learners,
    "grid_search": grid_search,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
