"""Tables and labels as users have them, through every estimator and every way to predict."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier

import pennylane_swaptest as st

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
X = np.column_stack([RNG.integers(5, 9, 60) * (2 * Y - 1), RNG.integers(-3, 4, 60)]).astype(float)
FRAME = pd.DataFrame(X, columns=["length", "width"])
CLASSIFIERS = [
    st.SwapTestClassifier(3, 1, random_state=0),
    st.OnlinePerceptron(random_state=0),
    st.EllipsoidPerceptron(random_state=0),
    st.CuttingPlanePerceptron(random_state=0),
    st.QuantumWalkPerceptron(grid_bits=3, random_state=0),
    st.VersionSpacePerceptron(0.3, random_state=0),
]
ESTIMATORS = [*CLASSIFIERS, st.SwapTestRegressor(3, 1, random_state=0)]


def each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: type(e).__name__)


def outputs(model, table):
    return model.decision_function(table) if is_classifier(model) else model.predict(table)


def read_only(table):
    return np.broadcast_to(table, table.shape)


CONTAINERS = {
    "lists": np.ndarray.tolist,
    "integers": np.int8,
    "float32": np.float32,
    "objects": lambda table: table.astype(object),
    "read-only": read_only,
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "nullable": lambda table: pd.DataFrame(table).astype("Int64"),
}


@each(ESTIMATORS)
@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_gives_the_same_model(estimator, container):
    table = CONTAINERS[container](X)
    model, expected = clone(estimator).fit(table, Y.tolist()), clone(estimator).fit(X, Y)
    np.testing.assert_allclose(outputs(model, table), outputs(expected, X), atol=1e-9)
    if hasattr(model, "on"):
        np.testing.assert_allclose(outputs(model.on(), table), outputs(expected, X), atol=1e-9)
        np.testing.assert_allclose(model.to_torch()(table).detach(), outputs(model, X), atol=1e-9)


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_container_gives_the_same_kernel_and_layer(container):
    table, layer = CONTAINERS[container](X), st.SwapTestLayer(2, 3)
    np.testing.assert_allclose(st.swap_test_kernel(table), st.swap_test_kernel(X))
    assert layer(table).equal(layer(X))


@each(CLASSIFIERS)
@pytest.mark.parametrize(
    "labels",
    [
        np.array(["no", "yes"]),
        np.array([True, False]),
        pd.Categorical(["b", "a"]),
        pd.array(["x", "y"]),
    ],
    ids=["text", "Boolean", "categorical", "pandas text"],
)
def test_any_labels_come_back_also_from_a_file(estimator, labels, tmp_path):
    y = pd.Series(labels[Y], index=np.arange(60)[::-1])
    st.save(model := clone(estimator).fit(X, y), tmp_path / "model")
    assert list(model.predict(X)) == list(st.load(tmp_path / "model").predict(X)) == list(y)


@each(CLASSIFIERS)
def test_one_class_is_refused_and_the_old_model_stays(estimator):
    model = clone(estimator).fit(X, Y)
    with pytest.raises(ValueError, match=r"(one|1) class"):
        model.fit(np.ones((5, 7)), ["same"] * 5)
    assert model.score(X, Y) == 1


@each(CLASSIFIERS)
def test_four_classes_on_two_features(estimator):
    y = Y + 2 * (X[:, 1] > 0)
    if isinstance(estimator, st.SwapTestClassifier):
        assert clone(estimator).set_params(n_modules=8).fit(X, y).score(X, y) > 0.95
    else:
        with pytest.raises(ValueError, match="got 4: see OneVsRestClassifier"):
            clone(estimator).fit(X, y)


ONE = np.r_[0:60:2, 1]
AWKWARD = {
    "a class of one row": (X[ONE], Y[ONE]),
    "one feature": (X[:, :1], Y),
    "a constant column": (np.c_[X[:, 0], np.full(60, 3.0)], Y),
    "zero rows": (np.where(Y[:, None], X, 0), Y),
    "more features than rows": (np.c_[X[:3], RNG.normal(size=(3, 40)) / 9], Y[:3]),
}


@each(CLASSIFIERS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables(estimator, name):
    assert clone(estimator).fit(*AWKWARD[name]).score(*AWKWARD[name]) == 1


@each(ESTIMATORS)
def test_wildly_different_units(estimator):
    table = X * [1e-12, 1e14] + [0, 1e15]
    assert clone(estimator).set_params(scale=True).fit(table, Y).score(table, Y) > 0.95


@pytest.mark.parametrize("scale", [True, False])
def test_patches_that_are_all_zero(scale):
    images = np.zeros((60, 16))
    images[:, :2] = X * (np.arange(60) > 3)[:, None]
    mask = st.datasets.image_patches((4, 4), 2, 1)
    model = st.SwapTestClassifier(4, 1, features=mask, scale=scale, random_state=0).fit(images, Y)
    assert model.score(images[4:], Y[4:]) == 1
    run = model.on("default.qubit")
    np.testing.assert_allclose(outputs(run, images[:6]), outputs(model, images[:6]), atol=1e-9)


@each(ESTIMATORS)
def test_reordered_columns_are_refused_everywhere(estimator, tmp_path):
    st.save(model := clone(estimator).fit(FRAME, Y), tmp_path / "model")
    loaded = st.load(tmp_path / "model")
    calls = [model.predict, loaded.predict]
    if hasattr(model, "on"):
        calls += [model.on().predict, loaded.on(shots=9).predict, model.on().cost, model.to_torch()]
    for call in calls:
        call(FRAME)
        with pytest.raises(ValueError, match="same order"):
            call(FRAME[["width", "length"]])


@each(ESTIMATORS)
def test_columns_that_are_not_numbers_are_named(estimator):
    table = FRAME.assign(city="Trento", day=pd.Timestamp("2025-06-20"))
    with pytest.raises(ValueError, match=r"\['city', 'day'\] of X are not numbers"):
        clone(estimator).fit(table, Y)


@each(ESTIMATORS)
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.array([[1, np.nan]]), "NaN"),
        (np.array([[1, -np.inf]]), "infinity"),
        (np.ones((0, 2)), "0 sample"),
        (np.ones((2, 3)), "3 features"),
        (np.ones(2), "2D array"),
    ],
)
def test_rows_that_cannot_be_predicted(estimator, table, message):
    model = clone(estimator).fit(X, Y)
    for call in [model.predict] + ([model.on().predict] if hasattr(model, "on") else []):
        with pytest.raises(ValueError, match=message):
            call(table)
