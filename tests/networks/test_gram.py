"""swap_test_kernel against scikit-learn's cosine similarity."""

import numpy as np
import pandas as pd
import pennylane as qp
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.svm import SVC

import pennylane_swaptest as st
from pennylane_swaptest.networks import gram

X, Y = np.random.default_rng(0).normal(size=(2, 5, 3))


@pytest.mark.parametrize("readout", ["ancilla", "inversion"])
@pytest.mark.parametrize("device", ["swaptest.qubit", "default.qubit"])
@pytest.mark.parametrize("other", [None, Y[:3]])
def test_is_a_power_of_the_cosine(monkeypatch, device, readout, other):
    monkeypatch.setattr(gram, "_TILE", (3, 2))
    found = st.swap_test_kernel(X, other, 2, device=device, readout=readout)
    np.testing.assert_allclose(found, cosine_similarity(X, other) ** 4, atol=1e-12)


def test_each_pair_is_measured_once():
    device = qp.device("default.qubit", seed=0)
    with qp.Tracker(device) as tracker:
        found = st.swap_test_kernel(X, X, device=device, shots=5000)
    assert tracker.totals["shots"] == 10 * 5000
    assert (found == found.T).all() and (np.diag(found) == 1).all()
    np.testing.assert_allclose(found, cosine_similarity(X) ** 2, atol=0.06)


def test_constant_and_a_single_row():
    assert st.swap_test_kernel([[0]], [[1]], constant=1) == pytest.approx(0.5)
    assert st.swap_test_kernel([[3, 4]]) == 1


def test_in_svc():
    data, labels = load_iris(return_X_y=True)
    model = SVC(kernel=st.swap_test_kernel, C=100).fit(data[::2], labels[::2])
    assert model.score(data[1::2], labels[1::2]) > 0.93


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y[:, :2]), "same number of features"),
        ((X, 0 * Y), r"Y\[0\] is a zero vector"),
        ((X[0],), "shape"),
        ((pd.DataFrame(X), pd.DataFrame(Y)[[2, 1, 0]]), "same columns"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        st.swap_test_kernel(*arguments)


@pytest.mark.parametrize("n_factors", [1, 2, 7])
def test_tiles_join_up(monkeypatch, n_factors):
    monkeypatch.setattr(gram, "_TILE", (5, 3))
    rows = np.random.default_rng(1).normal(size=(14, 3))
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    expected = (units @ units.T) ** (2 * n_factors)
    for a, b in (14, 14), (2, 14), (14, 4), (3, 3):
        found = st.swap_test_kernel(rows[:a], rows[:b], n_factors)
        np.testing.assert_allclose(found, expected[:a, :b], atol=1e-12)
    noisy = st.swap_test_kernel(rows, None, n_factors, shots=9)
    assert (noisy == noisy.T).all() and (noisy.diagonal() == 1).all()
