import numpy as np
from sklearn.datasets import make_friedman1, make_regression
from sklearn.metrics import r2_score

import pennylane_swaptest as st


def test_fits_a_nonlinear_function_in_any_units():
    X, y = make_friedman1(1500, noise=0.5, random_state=0)
    y = 1e9 + 1e-3 * y
    model = st.SwapTestRegressor(random_state=0).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.95


def test_fits_a_linear_function_from_few_rows():
    X, y = make_regression(400, 20, noise=5, random_state=0)
    assert st.SwapTestRegressor(random_state=0).fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.97


def test_several_targets_and_warm_start():
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = np.column_stack([100 * X[:, 0] + 7, X[:, 1] * X[:, 2], np.full(300, 4.0)])
    model = st.SwapTestRegressor(random_state=0, warm_start=True).fit(X, y)
    assert (r2_score(y, model.predict(X), multioutput="raw_values") > 0.95).all()
    np.testing.assert_allclose(model.to_torch()(X).detach(), model.predict(X), atol=1e-7)
    last = model.loss_curve_[-1]
    np.testing.assert_allclose(model.fit(X, y).loss_curve_[0], last, rtol=0.01)


def test_training_for_shots_lowers_the_error_under_shots():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    plain, robust = (st.SwapTestRegressor(shots=s, random_state=0).fit(X, y) for s in (None, 200))
    assert robust.on(shots=200).score(X, y) > max(0.6, plain.on(shots=200).score(X, y))
