"""Threads, worker processes, copies and Ctrl-C."""

import _thread
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pennylane as qp
import pytest
from qiskit_aer import AerSimulator
from sklearn.base import clone

import pennylane_swaptest as st

X, Y = np.array([[-4.0], [-3], [-2], [2], [3], [5], [4]]), np.array([0, 0, 0, 1, 1, 1, 1])
NAMES = ["swaptest.qubit", "default.qubit", "default.mixed", "lightning.qubit", "qiskit.aer"]
REMOTE = ["swaptest.remote", "qiskit.remote"]


@pytest.fixture(scope="module")
def model():
    return st.SwapTestClassifier(2, 1, random_state=0).fit(X, Y)


def device_for(name):
    return qp.device(name, wires=3, **{"backend": AerSimulator()} if name in REMOTE else {})


@pytest.mark.parametrize("name", NAMES + REMOTE)
def test_a_run_serves_two_threads_and_then_pickles(model, name):
    run = model.on(device_for(name), shots=4000)
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(run.predict, [X, X[::-1]] * 2))
    np.testing.assert_array_equal(found, [Y, Y[::-1]] * 2)
    twin = pickle.loads(pickle.dumps(run))
    if name in REMOTE:  # A backend may hold credentials, so it stays behind.
        with pytest.raises(ValueError, match="needs a backend"):
            twin.predict(X)
    else:
        np.testing.assert_array_equal(twin.predict(X), Y)


@pytest.mark.parametrize("name", NAMES + REMOTE)
def test_a_learner_pickles_and_clones_after_use(name):
    learner = st.OnlinePerceptron(device=device_for(name), failure_probability=1e-4).fit(X, Y)
    assert pickle.loads(pickle.dumps(learner)).score(X, Y) == 1
    assert clone(learner).fit(X, Y).score(X, Y) == 1


def test_threads_predict_many_rows_at_once(model):
    tables = np.random.default_rng(0).normal(size=(4, 200_000, 1))
    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(model.decision_function, tables))
    np.testing.assert_array_equal(found, list(map(model.decision_function, tables)))


@pytest.mark.parametrize(
    "endless",
    [
        st.SwapTestClassifier(40, solver="adam", early_stopping=False, verbose=False),
        st.OnlinePerceptron(),
    ],
    ids=["network", "learner"],
)
def test_ctrl_c_ends_a_long_fit_and_leaves_the_old_model(endless):
    limit = "max_iter" if hasattr(endless, "max_iter") else "max_updates"
    model = clone(endless).set_params(**{limit: 50}).fit(X, Y)
    before = model.decision_function(X)
    rows = st.datasets.make_separable(20_000, 5, 1e-5, hard=True, random_state=0)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, _thread.interrupt_main).start()
        model.set_params(**{limit: 10**9}).fit(*rows)
    np.testing.assert_array_equal(model.decision_function(X), before)
    with ThreadPoolExecutor(1) as pool:  # No lock is left held.
        pool.submit(model.set_params(**{limit: 50}).fit, X, Y).result(timeout=60)


GRID_SEARCH = """
import joblib, numba, threadpoolctl
from sklearn.model_selection import GridSearchCV
import pennylane_swaptest as st

def scores(model, X, y):
    blas = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
    return {"accuracy": model.score(X, y), "threads": max(blas, numba.get_num_threads())}

def search(n_jobs):
    model, grid = st.SwapTestClassifier(max_iter=10, random_state=0), {"n_modules": [20, 40]}
    search = GridSearchCV(model, grid, cv=2, scoring=scores, refit=False, n_jobs=n_jobs)
    return search.fit(*st.datasets.make_spirals(1, 4000, random_state=0)).cv_results_

serial, parallel = search(1), search(2)
assert max(parallel["mean_test_threads"]) <= max(1, joblib.cpu_count() // 2)
others = [parallel]
for backend in "threading", "multiprocessing":  # The second forks after the kernel has run.
    with joblib.parallel_config(backend):
        others.append(search(2))
assert all(list(r["mean_test_accuracy"]) == list(serial["mean_test_accuracy"]) for r in others)
"""


def test_a_parallel_grid_search_ends_with_the_serial_result_and_shares_the_cores():
    subprocess.run([sys.executable, "-c", GRID_SEARCH], check=True, timeout=300)
