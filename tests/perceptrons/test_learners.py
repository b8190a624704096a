"""The five learners as scikit-learn classifiers."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pennylane as qp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import pennylane_swaptest as st
from pennylane_swaptest.perceptrons import bounds

ONLINE = [st.OnlinePerceptron, st.EllipsoidPerceptron, st.CuttingPlanePerceptron]
LEARNERS = {
    "online": st.OnlinePerceptron,
    "ellipsoid": st.EllipsoidPerceptron,
    "cutting": st.CuttingPlanePerceptron,
    "walk": partial(st.QuantumWalkPerceptron, grid_bits=3),
    **{
        method: partial(st.VersionSpacePerceptron, margin=0.2, method=method)
        for method in ("search", "hybrid", "counting")
    },
}
each_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)
X, Y = st.datasets.make_separable(27, 2, 0.4, random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "learner",
    [
        st.OnlinePerceptron(),
        st.EllipsoidPerceptron("scan"),
        st.CuttingPlanePerceptron("scan", n_steps=3),
        st.QuantumWalkPerceptron("scan", grid_bits=2),
        st.VersionSpacePerceptron(0.8, search="scan"),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_scikit_learn_conformance(learner):
    check_estimator(learner)


@each_learner
def test_learns_reproducibly_and_survives_a_file(make, tmp_path):
    frame, labels = pd.DataFrame(X, columns=["a", "b"]), np.where(Y > 0, "cat", "dog")
    fitted = make(random_state=3).fit(frame, labels)
    assert fitted.converged_
    assert fitted.predict(frame).tolist() == labels.tolist()
    assert fitted.queries_.total == fitted.queries_.quantum + fitted.queries_.classical > 0
    st.save(fitted, tmp_path / "model")
    for twin in (st.load(tmp_path / "model"), clone(fitted).fit(frame, labels)):
        assert np.array_equal(twin.decision_function(frame), fitted.decision_function(frame))
        assert np.array_equal(twin.history_.weights, fitted.history_.weights)
        assert (twin.queries_, twin.n_updates_) == (fitted.queries_, fitted.n_updates_)
        with pytest.raises(ValueError, match="order"):
            twin.predict(frame[["b", "a"]])


@pytest.mark.parametrize(
    "change", [{"coef_": np.zeros((1, 3))}, {"queries": [1]}, {"stop_reason": 1}, {"offset_": None}]
)
def test_an_inconsistent_stored_state_is_refused(change):
    fitted = st.OnlinePerceptron(random_state=0).fit(X, Y)
    with pytest.raises(ValueError, match=f"stored {next(iter(change))}"):
        fitted._restore_state(fitted._stored_state() | change)


@pytest.mark.parametrize("name", ["online", "ellipsoid", "cutting", "walk", "hybrid"])
def test_queries_are_those_of_the_circuits_that_the_device_ran(name):
    iterations = []

    class Spy(type(qp.device("swaptest.qubit"))):
        def execute(self, circuits, execution_config=None):
            iterations.extend(tape.operations[0].iterations for tape in circuits)
            assert all(tape.shots.total_shots == 1 for tape in circuits)
            return super().execute(circuits, execution_config)

    queries = LEARNERS[name](device=Spy(seed=0), random_state=0).fit(X, Y).queries_
    assert (queries.quantum, queries.classical) == (sum(iterations), len(iterations))


def test_a_learner_knows_only_what_its_device_measures():
    class Stuck(type(qp.device("swaptest.qubit"))):
        def execute(self, circuits, execution_config=None):
            return tuple(np.ones((1, 5), int) for _ in circuits)  # index 31, which is padding

    assert st.OnlinePerceptron(device=Stuck()).fit(X, Y).n_updates_ == 0


@pytest.mark.parametrize("device", ["default.qubit", "lightning.qubit", "qiskit.aer"])
def test_trains_on_gates_and_pickles(device):
    device = qp.device(device, wires=3)
    learner = st.EllipsoidPerceptron(device=device, failure_probability=1e-4, random_state=0)
    with qp.Tracker(device) as tracker:
        learner.fit(X[:7], Y[:7])
    assert tracker.totals["executions"] == learner.queries_.classical
    assert pickle.loads(pickle.dumps(learner)).score(X[:7], Y[:7]) == 1
    assert clone(learner).device is device


@pytest.mark.parametrize("search", bounds.SEARCHES)
@pytest.mark.parametrize("make", ONLINE)
def test_ordinary_units_need_no_settings(make, search):
    for load, positive in ((load_iris, 0), (load_wine, 1)):
        data, target = load(return_X_y=True)
        fitted = make(search, random_state=0).fit(data, target == positive)
        assert fitted.converged_
        assert fitted.score(data, target == positive) == 1
        assert fitted.queries_.total <= bounds.training_queries(
            len(data), fitted.n_updates_, search=search
        )
        assert (fitted.queries_.quantum > 0) == (search == "grover")


@pytest.mark.parametrize("make", ONLINE)
@pytest.mark.parametrize(
    "data",
    [
        X * [1e200, 1e-200],
        np.add(X, [1e9, -5]),
        np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))]),
        np.column_stack([X, np.resize([0.3, 0.1 + 0.2], len(X)), np.full(len(X), 1e30)]),
        np.vstack([1e7 * X[:1], X[1:]]),
        np.round(10 * X).astype(int).tolist(),
        X.astype(np.float32),
        (Y[:, None] + 1) / 2,
        np.random.default_rng(0).normal(size=(len(Y), 5000)),
    ],
    ids=[
        "units",
        "offset",
        "constant",
        "rounding",
        "outlier",
        "integers",
        "float32",
        "zero-rows",
        "wide",
    ],
)
def test_awkward_data(make, data):
    fitted = make(random_state=0).fit(data, Y)
    assert fitted.converged_
    assert fitted.score(data, Y) == 1


def test_a_constant_column_gets_no_weight():
    fitted = st.CuttingPlanePerceptron(random_state=0).fit(np.insert(X, 0, 7, axis=1), Y)
    assert fitted.coef_[0, 0] == 0


@settings(derandomize=True, deadline=None, max_examples=40)
@given(hs.integers(0, 10**6), hs.integers(1, 4), hs.sampled_from(ONLINE), hs.booleans())
def test_converged_means_no_mistake_even_among_ties(seed, d, make, scale):
    rng = np.random.default_rng(seed)
    data = rng.integers(-2, 3, (12, d))
    data[:2] = [[-2], [2]]
    labels = data @ rng.integers(1, 3, d) > 0
    fitted = make("scan", scale=scale, random_state=seed).fit(data, labels)
    assert fitted.converged_
    assert (np.where(labels, 1, -1) * fitted.decision_function(data) > 1e-14).all()


@each_learner
def test_inseparable_data_ends_soon_with_a_usable_model(make):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(400, 2))
    labels = data @ [1, 1] + 0.5 * rng.normal(size=400) > 0.3
    with pytest.warns(ConvergenceWarning):
        fitted = make(random_state=0).fit(data, labels)
    assert not fitted.converged_
    assert fitted.n_updates_ <= 100
    assert fitted.score(data, labels) > np.mean((data @ [1, 1] > 0.3) == labels) - 0.02


@pytest.mark.parametrize("make", ONLINE)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_one_row_with_both_labels_is_proved_inseparable(make, fit_intercept):
    with pytest.warns(ConvergenceWarning, match="not linearly separable"):
        fitted = make(fit_intercept=fit_intercept).fit([[1, 2], [1, 2]], [0, 1])
    assert fitted.stop_reason_ == "inseparable"
    assert np.isfinite(fitted.coef_).all()


def test_the_cap_allows_one_more_search_than_updates():
    data, labels = st.datasets.make_separable(64, 4, 0.1, hard=True, random_state=0)
    free = st.OnlinePerceptron(random_state=0).fit(data, labels)
    assert clone(free).set_params(max_updates=free.n_updates_).fit(data, labels).converged_
    with pytest.warns(ConvergenceWarning, match="max_updates"):
        capped = clone(free).set_params(max_updates=3).fit(data, labels)
    assert (capped.n_updates_, capped.stop_reason_) == (3, "max_updates")


def test_history_replays_the_perceptron():
    data, labels = load_wine(return_X_y=True)
    fitted = st.OnlinePerceptron(random_state=0).fit(data, labels == 1)
    history = fitted.history_
    mistakes = fitted.examples(data, labels == 1)[history.indices]
    assert np.allclose(mistakes.cumsum(axis=0), history.weights)
    assert ((mistakes[1:] * history.weights[:-1]).sum(axis=1) <= 0).all()
    assert (np.diff(history.classical) > 0).all()


def test_queries_grow_as_the_root_of_the_rows():
    sizes, slopes = [2**10, 2**13, 2**16], {}
    data = [
        [st.datasets.make_separable(n, 5, 0.1, random_state=seed) for seed in range(4)]
        for n in sizes
    ]
    for search in bounds.SEARCHES:
        learner = st.OnlinePerceptron(search, fit_intercept=False, random_state=0)
        costs = [sum(learner.fit(*pair).queries_.total for pair in pairs) for pairs in data]
        slopes[search] = np.polyfit(np.log(sizes), np.log(costs), 1)[0]
    assert slopes == pytest.approx({"grover": 0.42, "sample": 0.99, "scan": 0.88}, abs=0.08)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (st.VersionSpacePerceptron(0.1), r"needs \d{12} candidates"),
        (st.VersionSpacePerceptron(1e-3, method="hybrid"), r"needs \d\.\d+e\+31 candidates"),
        (st.QuantumWalkPerceptron(grid_bits=3), r"about \d{7} points"),
        (st.QuantumWalkPerceptron(margin=1e-6), r"about 1e\d+ points"),
        (st.QuantumWalkPerceptron(margin=0.1, grid_bits=2), "not both"),
        (st.VersionSpacePerceptron(method="counting", search="scan"), "needs search='grover'"),
        (st.OnlinePerceptron("guess"), "search must be one of"),
        (st.OnlinePerceptron(failure_probability=1), "failure_probability"),
        (st.OnlinePerceptron(max_updates=-1), "max_updates"),
        (st.OnlinePerceptron(fit_intercept=False), "Row 4 of X is all zeros"),
        (st.EllipsoidPerceptron(cut="shallow"), "cut"),
        (st.CuttingPlanePerceptron(n_points=5), "n_points must be at least 12"),
    ],
)
def test_refusals_come_before_any_large_array(learner, cause):
    data = np.random.default_rng(0).normal(size=(len(Y), 10))
    data[4] = 0
    tracemalloc.start()
    with pytest.raises(ValueError, match=cause):
        learner.fit(data, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    with pytest.raises(NotFittedError):
        learner.predict(data)
