from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy.optimize import rosen, rosen_der
from scipy.stats import norm, ortho_group
from sklearn.datasets import load_iris
from sklearn.metrics import f1_score

import pennylane_swaptest as st
from pennylane_swaptest import datasets
from pennylane_swaptest.networks.kernel import Loss
from pennylane_swaptest.networks.training import torch_objective
from pennylane_swaptest.networks.training.forms import expand_forms
from pennylane_swaptest.networks.training.holdout import deal_rows, validation_score
from pennylane_swaptest.networks.training.lbfgs import descend
from pennylane_swaptest.networks.training.problem import Problem
from pennylane_swaptest.networks.training.scaling import measure_columns
from pennylane_swaptest.ops.closed_form import module_outputs


def problem_of(X, y, n_modules=4, n_factors=2, loss=Loss.LOGISTIC, n_outputs=1, **options):
    d, y = X.shape[1], np.float32(y)
    return Problem(X, y, loss, n_modules, n_factors, n_outputs, np.zeros(d), np.ones(d), **options)


def test_adam_follows_torch_on_the_papers_formula():
    X, y = datasets.make_parity(3, 20, 0)
    model = st.SwapTestClassifier(4, 2, solver="adam", scale=False, early_stopping=False)
    model.set_params(max_iter=12, random_state=np.random.default_rng(5)).fit(X, y)
    theta = torch.tensor(np.random.default_rng(5).standard_normal(37), requires_grad=True)
    optimiser, losses = torch.optim.Adam([theta], lr=1), []
    for _ in range(12):
        optimiser.zero_grad()
        f = module_outputs(torch.tensor(X), theta[:32].reshape(4, 2, 4)) @ theta[32:36] + theta[36]
        loss = torch.nn.functional.softplus(-f * torch.tensor(y)).mean()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert model.n_iter_ == 12 and model.constant_ == 1
    np.testing.assert_allclose(model.loss_curve_, losses, rtol=1e-3)
    np.testing.assert_allclose(model.weights_.ravel(), theta.detach()[:32], atol=0.02)


def test_early_stopping_keeps_the_best_weights():
    X, y = datasets.make_parity(2, 100, 0)
    model = st.SwapTestClassifier(solver="adam", scale=False, n_iter_no_change=50, random_state=0)
    kept, epochs = model.fit(X, y).weights_, model.n_iter_
    assert 50 < epochs < 1000 and model.score(X, y) > 0.93
    np.testing.assert_array_equal(model.set_params(max_iter=epochs - 50).fit(X, y).weights_, kept)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_validation_score_is_f1(n_classes):
    rng = np.random.default_rng(0)
    y, weight, rows = rng.integers(n_classes, size=200), rng.random(200), np.arange(50, 200)
    scores = rng.normal(size=(150, 1 if n_classes == 2 else n_classes))
    problem = problem_of(np.ones((200, 1)), y, n_outputs=scores.shape[1], sample_weight=weight)
    found, average = (scores[:, 0] > 0, "binary") if n_classes == 2 else (scores.argmax(1), "macro")
    expected = f1_score(y[rows], found, average=average, sample_weight=weight[rows])
    assert validation_score(problem.but(rows=rows), scores) == pytest.approx(expected)


def test_held_out_rows_are_stratified():
    y = np.arange(1000) % 25 == 0
    held = deal_rows(problem_of(np.ones((1000, 1)), y), np.random.default_rng(0)) < 64
    assert abs(held[y].sum() - 10) <= 2 and abs(held[~y].sum() - 240) <= 3


def test_lbfgs_solves_rosenbrock():
    start, units = np.full(10, 0.3), np.linspace(1, 2, 10)
    steps = list(islice(descend(lambda x: (rosen(x), rosen_der(x)), start, units, 0 * start), 200))
    assert (np.diff([value for _, value in steps]) < 0).all()
    np.testing.assert_allclose(steps[-1][0], 1, atol=1e-5)


def test_lbfgs_finds_the_ridge_solution_and_then_stops():
    rng = np.random.default_rng(0)
    A, b, ridge = rng.normal(size=(9, 5)), rng.normal(size=9), np.arange(5.0)

    def squares(x):
        return ((A @ x - b) ** 2).sum() / 2, A.T @ (A @ x - b)

    *_, (x, value) = descend(squares, np.ones(5), np.linspace(1, 3, 5), ridge)
    np.testing.assert_allclose(x, np.linalg.solve(A.T @ A + np.diag(ridge), A.T @ b), atol=1e-6)
    assert value == pytest.approx(squares(x)[0] + ridge @ x**2 / 2)


def test_column_statistics_across_chunks():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(1e6, 2, (50_000, 3)), rng.integers(3, size=50_000)
    X[:, 2] = 0.1
    columns, repeated = measure_columns(X, weight), X.repeat(weight, 0)
    np.testing.assert_allclose(columns.mean, repeated.mean(0))
    np.testing.assert_allclose(columns.deviation, [*repeated.std(0)[:2], 0])
    np.testing.assert_allclose(columns.range, np.ptp(repeated, axis=0))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    degree=some.integers(1, 6), more_modules=some.integers(0, 3), more_factors=some.integers(0, 2)
)
def test_expansion_has_the_sign_of_the_product(degree, more_modules, more_factors):
    rng, m = np.random.default_rng(degree), (degree + 1) // 2
    X, forms = rng.normal(size=(50, 3)), rng.normal(size=(degree, 4))
    problem = problem_of(X, X[:, 0], 2**m + more_modules, m + more_factors, constant=1.7)
    weights, c, _ = problem.unpack(expand_forms(problem, forms))
    product = (X @ forms[:, :3].T + forms[:, 3]).prod(1)
    f = module_outputs(X, weights, 1.7) @ c[0]
    ratio = f * ((X**2).sum(1) + 1.7**2) ** problem.n_factors / product
    assert ratio[0] > 0
    np.testing.assert_allclose(ratio, ratio[0], rtol=1e-5)


def disguised(X, rng, n_noise):
    X = X @ ortho_group.rvs(X.shape[1], random_state=rng)
    X = np.column_stack([X, rng.normal(size=(len(X), n_noise)), np.ones(len(X))])
    return X * 10 ** rng.uniform(-2, 2, X.shape[1]) + 30


@pytest.mark.parametrize(("d", "n_noise"), [(2, 0), (3, 2), (4, 0), (5, 1)])
def test_disguised_parity(d, n_noise):
    X, y = datasets.make_parity(d, 1200, d)
    X, k, n = disguised(X, np.random.default_rng(0), n_noise), (d + 1) // 2, 1000 * 2**d
    model = st.SwapTestClassifier(2**k, k, random_state=0, max_iter=200).fit(X[:n], y[:n])
    assert model.score(X[n:], y[n:]) > 0.99


@pytest.mark.parametrize(("size", "n_noise", "floor"), [((10, 3), 3, 0.97), ((32, 5), 0, 0.99)])
def test_disguised_spirals(size, n_noise, floor):
    X, y = datasets.make_spirals(3, 3000, 0)
    X = disguised(X, np.random.default_rng(0), n_noise)
    model = st.SwapTestClassifier(*size, random_state=0).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > floor


def test_noise_is_not_fitted():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 5)), rng.random(600) < 0.3
    chances = st.SwapTestClassifier(random_state=0).fit(X, y).predict_proba(X)[:, 1]
    assert abs(chances - 0.3).mean() < 0.08


@pytest.mark.parametrize(("readout", "floor"), [("ancilla", 0.94), ("inversion", 0.985)])
def test_training_for_a_shot_budget(readout, floor):
    model = st.SwapTestClassifier(4, 2, shots=8192, readout=readout, random_state=0)
    model.fit(*datasets.make_parity(3, 500, 0))
    X, y = datasets.make_parity(3, 1000, 1)
    m = module_outputs((X - model.mean_) / model.scale_, model.weights_, model.constant_)
    variance = (1 - m**2 if readout == "ancilla" else m - m**2) @ model.output_weights_[0] ** 2
    assert norm.cdf(y * model.decision_function(X) / np.sqrt(variance / 8192)).mean() > floor


@pytest.fixture
def cpu_as_gpu(monkeypatch):
    monkeypatch.setattr(torch_objective, "find_device", lambda _: torch.device("cpu"))
    monkeypatch.setattr(torch_objective, "_CHUNK_VALUES", 1000)


@pytest.mark.parametrize("loss", Loss)
@pytest.mark.parametrize("everything", [False, True])
def test_torch_objective_agrees_with_the_kernel(cpu_as_gpu, loss, everything):
    rng, outputs = np.random.default_rng(0), 1 if loss == Loss.LOGISTIC else 3
    y = rng.normal(size=(300, 3)) if loss == Loss.SQUARED else rng.integers(2, size=300)
    problem = problem_of(rng.normal(size=(300, 3)), y, loss=loss, n_outputs=outputs)
    if everything:
        problem = problem.but(
            rows=np.arange(0, 300, 2),
            sample_weight=rng.random(300),
            features=np.broadcast_to([[True, True, False], [False, True, True]], (4, 2, 3)),
            noise=(0.1, 0, -0.1),
            share_weights=True,
        )
    theta = rng.normal(size=problem.n_parameters)
    kernel, other = problem.objective(), problem.but(accelerator="cuda").objective()
    np.testing.assert_allclose(np.hstack(other(theta)), np.hstack(kernel(theta)), 1e-4, 1e-3)
    np.testing.assert_allclose(other.scores(theta), kernel.scores(theta), atol=1e-5)
    step = 1e-2 * rng.normal(size=theta.size)
    change = (kernel(theta + step)[0] - kernel(theta - step)[0]) / 2
    assert kernel(theta)[1] @ step == pytest.approx(change, rel=0.02, abs=1e-3)


@pytest.mark.parametrize("solver", ["auto", "adam"])
def test_fit_through_torch(cpu_as_gpu, solver):
    X, y = load_iris(return_X_y=True)
    model = st.SwapTestClassifier(solver=solver, accelerator="cuda", max_iter=40, random_state=0)
    assert model.fit(X[::2], y[::2]).score(X, y) > 0.85


def test_many_columns_in_one_unit_keep_it():
    """Five loud columns carry the class, and standardising would raise 115 faint ones to them."""
    X = np.random.default_rng(0).normal(size=(3500, 120)) * np.where(np.arange(120) < 5, 1, 0.02)
    y = (X[:, :5] ** 2).sum(1) > 4.35
    model = st.SwapTestClassifier(6, 1, random_state=0).fit(X[:2500], y[:2500])
    assert model.score(X[2500:], y[2500:]) > 0.95
