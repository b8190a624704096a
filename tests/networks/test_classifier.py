import copy
import itertools
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

import pennylane_swaptest as st
from pennylane_swaptest import datasets
from pennylane_swaptest.networks.training import auto

IRIS = load_iris(return_X_y=True)


def network(*size, **options):
    return st.SwapTestClassifier(*size, **{"random_state": 0} | options)


def formula(model, X):
    x = np.column_stack([(X - model.mean_) / model.scale_, np.full(len(X), model.constant_)])
    m = np.ones((len(X), len(model.weights_)))
    for i, j in np.ndindex(model.weights_.shape[:2]):
        own = slice(None) if model.features_ is None else np.append(model.features_[i, j], True)
        u, w = x[:, own], model.weights_[i, j, own]
        m[:, i] *= (u @ w) ** 2 / (u * u).sum(1) / (w @ w)
    return m @ model.output_weights_.T + model.intercept_


def unequal_to_repeating(_):
    reason = "Held-out rows and the start are drawn by row."
    return {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}


@parametrize_with_checks(
    [st.SwapTestClassifier(), st.SwapTestRegressor()], expected_failed_checks=unequal_to_repeating
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


OVERLAPPING = np.array([[1, 1, 1, 0], [0, 0, 1, 1]], bool)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": False},
        {"features": OVERLAPPING},
        {"share_weights": True},
        {"share_weights": True, "features": OVERLAPPING},
        {"shots": 1000, "readout": "inversion"},
        {"solver": "adam", "max_iter": 300, "features": OVERLAPPING, "early_stopping": False},
    ],
    ids=" ".join,
)
def test_result_is_the_papers_network(options):
    X, y = IRIS
    model = network(6, 2, **options).fit(X, y)
    assert model.weights_.shape == (6, 2, 5)
    assert model.output_weights_.shape == (3, 6)
    assert model.score(X, y) > 0.93
    scores = model.decision_function(X)
    np.testing.assert_allclose(scores, formula(model, X), atol=1e-8)
    np.testing.assert_allclose(model.to_torch()(X).detach(), scores, atol=1e-8)
    np.testing.assert_allclose(model.on("swaptest.qubit").predict(X[:20]), y[:20])
    if options.get("share_weights"):
        np.testing.assert_array_equal(model.weights_[:, 0], model.weights_[:, 1])
    if options.get("scale") is False:
        assert (model.mean_ == 0).all() and (model.scale_ == 1).all()


def test_to_torch_is_a_trainable_copy():
    X, y = datasets.make_parity(2, 20, 0)
    model = network(2, 1).fit(X, y)
    before, module = model.decision_function(X), model.to_torch()
    assert isinstance(module.layer, st.SwapTestLayer)
    module(torch.tensor(X, dtype=torch.float32)).square().sum().backward()
    torch.optim.Adam(module.parameters(), 0.1).step()
    assert module(X).shape == (80,)
    assert not np.allclose(module(X).detach(), before)
    np.testing.assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize("options", [{}, {"solver": "adam", "scale": False, "max_iter": 500}])
def test_one_factor_learns_parity_in_two_dimensions_but_not_three(options):
    def best(d, n_modules, n_factors):
        X = np.array(list(itertools.product([-1.0, 1.0], repeat=d)))
        model = network(n_modules, n_factors, early_stopping=False, **options)
        fits = (model.set_params(random_state=seed).fit(X, X.prod(1)) for seed in range(4))
        return max(fit.score(X, X.prod(1)) for fit in fits)

    assert best(2, 2, 1) == 1
    assert best(3, 2, 1) < 1 and best(3, 50, 1) < 1
    assert best(3, 8, 2) == 1


def test_breast_cancer_and_digits():
    assert cross_val_score(network(), *load_breast_cancer(return_X_y=True)).mean() > 0.965
    X, y = load_digits(return_X_y=True)
    model = network(16, features=datasets.image_patches((8, 8), 2, 4)).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92


@pytest.mark.parametrize("n_factors", [8, 20])
def test_many_factors_still_train(n_factors):
    X, y = load_breast_cancer(return_X_y=True)
    assert network(10, n_factors).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93


def test_many_rows_are_predicted_as_few_are():
    model = network().fit(*IRIS)
    rows = np.tile(IRIS[0], (400, 1))
    assert np.allclose(model.decision_function(rows), np.tile(formula(model, IRIS[0]), (400, 1)))
    rows[-7, 2] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.predict(rows)


def test_pipeline_and_grid_search():
    grid = {"swaptestclassifier__n_factors": [1, 2]}
    search = GridSearchCV(make_pipeline(PCA(3), network(4)), grid, cv=3).fit(*IRIS)
    assert search.best_score_ > 0.93


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, pd.DataFrame, sparse.coo_array, np.asfortranarray, np.int16, np.float32],
)
def test_any_container_gives_the_same_network(convert):
    X, y = np.round(IRIS[0] * 10), IRIS[1]
    expected = network().fit(X, y).predict_proba(X)
    found = network().fit(convert(X), y).predict_proba(convert(X))
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize(
    "labels", [np.array(["no", "yes"]), np.array([False, True]), pd.Categorical(["a", "b"])]
)
def test_any_labels(labels):
    X, y = IRIS[0], labels[(IRIS[1] > 0).astype(int)]
    assert list(network().fit(X, y).predict(X)) == list(y)


def test_reordered_columns_are_refused():
    X = pd.DataFrame(IRIS[0], columns=list("abcd"))
    with pytest.raises(ValueError, match="same order"):
        network().fit(X, IRIS[1]).predict(X[list("bacd")])


def test_units_and_offsets_do_not_matter():
    X, y = IRIS
    moved = X * [1e-150, 1, 1e150, 1e3] + [0, 1e6, 0, -5]
    assert (network().fit(moved, y).predict(moved) == network().fit(X, y).predict(X)).mean() > 0.98


def test_column_that_was_constant_does_not_swamp_a_row():
    X, y = np.column_stack([IRIS[0] * 100, np.zeros(150)]), IRIS[1]
    model = network().fit(X, y)
    X[:, -1] = 200
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize(
    ("X", "y"),
    [
        make_blobs(200, centers=[[0, 0], [0, 9], [9, 0], [9, 9]], random_state=0),
        (np.arange(40.0)[:, None], np.arange(40) >= 20),
        (np.random.default_rng(0).normal(size=(12, 300)), np.arange(12) % 2),
        (np.vstack([np.zeros((60, 2)), [[1, 1]]]), np.arange(61) == 60),
        ([[0], [1]], [0, 1]),
    ],
    ids=["four classes", "one feature", "wide", "zero rows and a class of one", "two rows"],
)
def test_awkward_tables(X, y):
    assert network().fit(X, y).score(X, y) > 0.97


def test_weights_move_the_boundary_and_zero_weights_hide_rows():
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.15
    X = rng.normal(size=(600, 2)) + y[:, None]
    plain, balanced = (network(class_weight=w).fit(X, y) for w in (None, "balanced"))
    assert balanced.predict(X[y]).mean() > plain.predict(X[y]).mean() + 0.25
    by_class = network(class_weight={True: 4}).fit(X, y)
    by_row = network().fit(X, y, sample_weight=np.where(y, 4, 1))
    np.testing.assert_allclose(by_class.predict_proba(X), by_row.predict_proba(X))
    X, y = IRIS
    weight = np.repeat([1e-60, 0], 150)
    assert network().fit([*X, *X * 1e9], [*y, *y[::-1]], weight).score(X, y) > 0.95


@pytest.mark.parametrize("options", [{}, {"solver": "adam", "learning_rate": 0.01}])
def test_warm_start_goes_on(options):
    X, y = IRIS
    model = network(max_iter=5, warm_start=True, early_stopping=False, **options).fit(X, y)
    first = model.loss_curve_
    assert model.fit(X, y).loss_curve_[-1] < model.loss_curve_[0] <= first[-1] * 1.001
    assert len(model.fit(X[:100], y[:100]).classes_) == 3
    with pytest.raises(ValueError, match="labels among"):
        model.fit(X, y + 1)
    with pytest.raises(ValueError, match="warm_start needs"):
        model.set_params(n_modules=3).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_modules": 0}, "n_modules"),
        ({"n_modules": 10**9}, "may have"),
        ({"solver": "sgd"}, "solver"),
        ({"readout": "other"}, "readout"),
        ({"accelerator": "tpu"}, "accelerator"),
        ({"accelerator": "cuda:99"}, "not available"),
        ({"features": np.ones(3, bool)}, "broadcast"),
        ({"class_weight": {0: -1}}, "class_weight"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        network(**options).fit(*IRIS)


def test_bad_data_is_named():
    X, y = IRIS
    with pytest.raises(ValueError, match="one class"):
        network().fit(X[:50], y[:50])
    with pytest.raises(ValueError, match="NaN"):
        network().fit(X * np.nan, y)
    with pytest.raises(ValueError, match="too large"):
        network(scale=False).fit(X * 1e60, y)
    with pytest.raises(NotFittedError):
        network().on()


def test_interrupted_fit_leaves_the_old_network(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model = network().fit(*IRIS)
    expected = model.predict(IRIS[0])
    monkeypatch.setattr(auto, "_refit", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*datasets.make_parity(2, 10, 0))
    np.testing.assert_array_equal(model.predict(IRIS[0]), expected)


def test_threads_fit_alike_and_restore_blas():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            models = list(pool.map(lambda _: network().fit(*IRIS), range(6)))
        assert threadpool_info() == before
    models += [pickle.loads(pickle.dumps(models[0])), copy.deepcopy(models[0])]
    for model in [*models, clone(models[0]).fit(*IRIS)]:
        np.testing.assert_array_equal(model.weights_, models[0].weights_)


def test_progress_bar(capsys):
    network(verbose=False).fit(*IRIS)
    assert not capsys.readouterr().err
    network(verbose=True).fit(*IRIS)
    assert "steps" in capsys.readouterr().err


@pytest.mark.parametrize("solver", ["auto", "adam"])
def test_memory_grows_only_by_the_labels(solver):
    def peak(n):
        X = np.random.default_rng(0).normal(size=(n, 12))
        y = X[:, 0] > 0
        tracemalloc.start()
        network(1, 1, solver=solver, max_iter=2, early_stopping=False).fit(X, y)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1000)
    assert peak(600_000) - peak(200_000) < 8 * 400_000


def test_fitting_imports_neither_torch_nor_pennylane():
    program = (
        "import sys, pennylane_swaptest as st; X, y = st.datasets.make_parity(2, 30, 0);"
        "st.SwapTestClassifier().fit(X, y).predict(X);"
        "assert not {'torch', 'pennylane'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
