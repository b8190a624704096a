"""``estimator.on(device)`` against the estimator's own closed form."""

import copy
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pennylane as qp
import pytest
from numpy.testing import assert_allclose
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError
from qiskit_ibm_runtime import SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeTorino
from sklearn.datasets import load_iris
from sklearn.metrics import get_scorer

import pennylane_swaptest as st

READOUTS = ["ancilla", "bell", "inversion"]
X, Y = load_iris(return_X_y=True)
X = X[:, 1:]
FEW = X[::30]
FEATURES = np.array([[[1, 0, 0], [1, 1, 1]], [[0, 1, 0], [0, 0, 1]], [[1, 1, 0], [0, 0, 1]]], bool)


def stock_remote(backend=None):
    return qp.device("qiskit.remote", wires=9, backend=backend or AerSimulator(seed_simulator=1))


@pytest.fixture(scope="module")
def model():
    return st.SwapTestClassifier(3, 2, random_state=0).fit(X, Y)


@pytest.fixture(scope="module", params=[None, FEATURES], ids=["whole", "features"])
def either(request):
    return st.SwapTestClassifier(3, 2, features=request.param, random_state=0).fit(X, Y)


@pytest.fixture(scope="module")
def parity():
    train = st.datasets.make_parity(3, 1000, random_state=0)
    model = st.SwapTestClassifier(4, 2, shots=8192, readout="inversion", random_state=0)
    return model.fit(*train), *st.datasets.make_parity(3, 100, random_state=1)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(
    "device", ["swaptest.qubit", "default.qubit", "lightning.qubit", "default.mixed"]
)
def test_exact_devices_agree(either, device, readout):
    scores, std = either.on(device, readout=readout).decision_function(FEW[:2], return_std=True)
    assert_allclose(scores, either.decision_function(FEW[:2]), atol=1e-9)
    assert std.shape == scores.shape and not std.any()


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(
    "device",
    [
        lambda: "default.qubit",
        lambda: qp.device("qiskit.aer", wires=9, seed_simulator=1),
        stock_remote,
    ],
    ids=["default.qubit", "qiskit.aer", "qiskit.remote"],
)
def test_sampling_devices_agree_within_shot_noise(either, device, readout):
    run = either.on(device(), shots=3000, readout=readout, seed=0)
    scores, std = run.decision_function(FEW, return_std=True)
    exact = either.decision_function(FEW)
    assert (abs(scores - exact) < 4 * std).all() and std.mean() < 0.2 * exact.std()


def test_any_wire_labels(model):
    run = model.on(qp.device("default.qubit", wires=list("ihgfedcbaz")))
    assert_allclose(run.predict_proba(FEW), model.predict_proba(FEW))


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_a_regressor(n_outputs):
    y = np.squeeze(X[:, :n_outputs] ** 2)
    regressor = st.SwapTestRegressor(3, 1, random_state=0).fit(X, y)
    run = regressor.on("default.qubit")
    assert_allclose(run.predict(FEW), regressor.predict(FEW))
    assert run.score(X, y) == pytest.approx(regressor.score(X, y))
    values, std = regressor.on(shots=100).predict(X, return_std=True)
    assert values.shape == std.shape == y.shape and not hasattr(run, "predict_proba")
    with pytest.raises(ValueError, match="needs a classifier"):
        regressor.on(shots=100, adaptive=True)


def test_labels_and_columns_are_the_estimators():
    table, labels = pd.DataFrame(X, columns=list("abc")), np.where(Y == 1, "yes", "no")
    model = st.SwapTestClassifier(3, 1, random_state=0).fit(table, labels)
    run = model.on()
    assert run.decision_function(table).shape == (150,)
    assert np.array_equal(run.predict(table), model.predict(table))
    with pytest.raises(ValueError, match="same order"):
        run.predict(table[["c", "a", "b"]])
    assert run.score(table, labels) == model.score(table, labels)
    assert run.draw(table.iloc[0]) == run.draw(table[:1])


def test_a_refit_changes_nothing(model):
    model = copy.deepcopy(model)
    run, before = model.on(), model.decision_function(X)
    model.weights_ += 1
    model.fit(X[:, :2], Y == 0)
    assert_allclose(run.decision_function(X), before)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(("shots", "adaptive"), [(200, False), (8192, False), (2048, True)])
def test_intervals_cover_the_exact_value(parity, readout, shots, adaptive):
    model, X, _ = parity
    X = np.tile(X, (10, 1))
    run = model.on(shots=shots, readout=readout, adaptive=adaptive, seed=0)
    scores, std = run.decision_function(X, return_std=True)
    assert 0.93 < np.mean(abs(scores - model.decision_function(X)) < 1.96 * std) < 0.97


def test_intervals_hold_after_mitigation(parity):
    model, X, _ = parity
    noise = NoiseModel()
    noise.add_all_qubit_readout_error(ReadoutError([[0.98, 0.02], [0.08, 0.92]]))
    covered = {}
    for mitigate in (False, True):
        device = stock_remote(AerSimulator(noise_model=noise, seed_simulator=1))
        run = model.on(device, shots=1000, mitigate=mitigate)
        scores, std = run.decision_function(X[::8], return_std=True)
        covered[mitigate] = np.mean(abs(scores - model.decision_function(X[::8])) < 1.96 * std)
    assert covered[True] > 0.92 > covered[False]


def test_sharing_shots_lowers_the_error(model):
    model = copy.deepcopy(model)
    model.output_weights_ *= [20, 1, 0]
    exact = model.decision_function(X)
    shared, equal = (model.on(shots=1000, share_shots=flag, seed=0) for flag in (True, False))
    assert shared.cost(X).shots == equal.cost(X).shots == 150 * 3 * 1000
    errors = [np.std(run.decision_function(X) - exact) for run in (shared, equal)]
    assert errors[0] < 0.75 * errors[1]


def test_adaptive_needs_a_quarter_of_the_shots(parity):
    model, X, y = parity
    X, y = np.tile(X, (20, 1)), np.tile(y, 20)
    full, adaptive = model.on(seed=0), model.on(shots=2048, adaptive=True, seed=0)
    assert adaptive.cost(X).shots <= full.cost(X).shots / 4
    assert adaptive.score(X, y) > max(
        full.score(X, y) - 0.005, model.on(shots=2048, seed=0).score(X, y)
    )


def test_adaptive_spends_its_shots_on_close_calls(model):
    run = model.on("default.qubit", shots=600, readout="inversion", adaptive=True, seed=0)
    with qp.Tracker(run.device) as tracker:
        _, std = run.decision_function(X, return_std=True)
    assert tracker.totals["shots"] <= run.cost(X).shots <= 150 * 3 * 2 * 600
    _, plain = model.on(shots=600, readout="inversion", seed=0).decision_function(X, True)
    order = np.argsort(np.diff(np.sort(model.decision_function(X))[:, -2:])[:, 0])
    ratio = (std / plain).mean(1)[order]
    assert ratio[:5].mean() < 0.7 and ratio[-5:].mean() > 2


def test_a_heron_model_takes_the_jobs_and_shots_that_cost_says(parity, mocker):
    model, X, y = parity
    sent = mocker.spy(SamplerV2, "run")
    stock = stock_remote(FakeTorino())
    run = model.on(stock, shots=2048)
    cost = run.cost(X[::10])
    assert sent.call_count == 0 and cost.circuits == 80 * 4 * 2
    with qp.Tracker(stock) as tracker:
        assert run.score(X[::10], y[::10]) > 0.9
    assert (sent.call_count, tracker.totals["shots"]) == (cost.jobs, cost.shots) == (1, 640 * 2048)


def test_a_local_backend_gets_many_rows_in_chunks(model, mocker):
    mocker.patch("pennylane_swaptest.devices.target._CHUNK_CIRCUITS", 1)
    sent = mocker.spy(SamplerV2, "run")
    run, rows = model.on(stock_remote(), shots=300, readout="inversion"), X[::2][:65]
    scores, std = run.decision_function(rows, return_std=True)
    assert (abs(scores - model.decision_function(rows)) < 5 * std).all()
    assert sent.call_count == run.cost(rows).jobs == 3 and run.cost(rows).shots == 65 * 6 * 300


def test_cost_on_a_simulator(model):
    cost = model.on(shots=10, readout="bell").cost(X)
    # For each of two factors: a CNOT to load each register, and one for each pair of qubits.
    assert (cost.qubits, cost.two_qubit_gates, cost.circuits, cost.shots) == (4, 8, 900, 9000)
    assert (cost.jobs, cost.qpu_seconds, model.on().cost(X).shots) == (0, 0, 0)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(
    "device", [lambda: "swaptest.qubit", lambda: "default.qubit", stock_remote]
)
def test_one_row_and_fewer_shots_than_modules(model, device, readout):
    for shots in (1, 2):
        run = model.on(device(), shots=shots, readout=readout, adaptive=shots == 2)
        scores, std = run.decision_function(X[:1], return_std=True)
        assert scores.shape == (1, 3) and np.isfinite(scores).all() and (std > 0).all()


@pytest.mark.parametrize("device", [lambda: "qiskit.aer", stock_remote])
def test_a_sampling_device_given_no_shots(model, device):
    with pytest.warns(UserWarning, match="takes 1024 shots"):
        run = model.on(device(), readout="inversion")
    assert run.shots == 1024 and run.decision_function(FEW, return_std=True)[1].all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"shots": 0}, ValueError, "at least 1"),
        ({"shots": 10.5}, TypeError, "integer"),
        ({"readout": "swap"}, ValueError, "readout must be"),
        ({"adaptive": True}, ValueError, "needs shots"),
        ({"device": qp.device("default.qubit", wires=3)}, ValueError, "need 9 wires"),
    ],
)
def test_bad_options(model, options, error, message):
    with pytest.raises(error, match=message):
        model.on(**options)


def test_draw(model):
    assert model.on().draw(X[0]).count("SwapTest") == 9
    assert model.on(readout="bell").draw(X[0], module=2, gates=True).count("RY") == 12


@pytest.mark.parametrize("device", ["swaptest.qubit", "lightning.qubit", "qiskit.aer"])
def test_pickles_copies_and_threads(model, device):
    run = model.on(device, shots=4000, readout="inversion")
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run.predict, [FEW] * 2))
    results += [twin.predict(FEW) for twin in (pickle.loads(pickle.dumps(run)), copy.deepcopy(run))]
    assert np.array_equal(results, [model.predict(FEW)] * 4)


def test_memory_does_not_grow_with_rows_times_modules():
    model = st.SwapTestClassifier(200, 2, solver="adam", max_iter=2, random_state=0).fit(X, Y)
    rows = np.tile(X, (400, 1))
    tracemalloc.start()
    scores = model.on(readout="inversion").decision_function(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(rows) * 200 * 2 * 8 / 2
    assert_allclose(scores, model.decision_function(rows), atol=1e-9)


def test_neither_torch_nor_qiskit_is_imported():
    code = (
        "import sys, pennylane_swaptest.networks.run; print({'torch', 'qiskit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_probabilities_allow_for_shot_noise_and_scorers_take_a_run():
    train, test = (st.datasets.make_parity(3, 100, random_state=seed) for seed in (0, 1))
    run = st.SwapTestClassifier(4, 2, shots=2048, random_state=0).fit(*train).on(seed=0)
    accuracy = get_scorer("accuracy")(run, *test)
    assert run.predict_proba(test[0]).max(1).mean() == pytest.approx(accuracy, abs=0.07)
    assert -get_scorer("neg_log_loss")(run, *test) < 0.4
