"""The update rules against their geometry and their bounds."""

import numpy as np
import pennylane as qp
import pytest
from scipy.stats import kstest
from sklearn.exceptions import ConvergenceWarning

import pennylane_swaptest as st
from pennylane_swaptest.perceptrons import CentroidRule, EllipsoidRule, Queries, bounds, hit_and_run
from pennylane_swaptest.perceptrons.circuits import Runner


def hard(d, margin, seed=0, n=1024):
    return st.datasets.make_separable(n, d, margin, hard=True, random_state=seed)


@pytest.mark.parametrize(
    ("learner", "bound", "medians"),
    [
        (st.OnlinePerceptron(), lambda m, d: bounds.perceptron_updates(m), (48, 1965)),
        (st.EllipsoidPerceptron(cut="central"), bounds.ellipsoid_updates, (18, 60, 105)),
        (st.EllipsoidPerceptron(cut="deep"), bounds.ellipsoid_updates, (14, 37, 62)),
        (st.CuttingPlanePerceptron(), bounds.cutting_plane_updates, (11, 24, 38)),
    ],
)
def test_updates_against_the_margin(learner, bound, medians):
    learner.set_params(search="scan", fit_intercept=False, random_state=0)
    for margin, median in zip((0.1, 0.01, 0.001), medians, strict=False):
        updates = [learner.fit(*hard(5, margin, seed)).n_updates_ for seed in range(5)]
        assert max(updates) <= bound(margin, 5)
        assert np.median(updates) == pytest.approx(median, rel=0.25)


@pytest.mark.parametrize(
    "learner",
    [st.EllipsoidPerceptron(cut="central"), st.EllipsoidPerceptron(), st.CuttingPlanePerceptron()],
)
def test_a_margin_of_a_billionth(learner):
    learner.set_params(search="scan", fit_intercept=False, random_state=0)
    for seed in range(3):
        X, y = hard(5, 1e-9, seed, n=200)
        assert learner.fit(X, y).converged_
        assert learner.score(X, y) == 1


def test_central_cuts_are_the_papers():
    rule, centre, shape = EllipsoidRule(4, "central"), np.zeros(4), np.eye(4)
    for a in np.random.default_rng(0).normal(size=(10, 4)):
        a *= -np.sign(a @ centre) or 1
        b = shape @ a / np.sqrt(a @ shape @ a)
        centre, shape = centre + b / 5, 16 / 15 * (shape - 2 / 5 * np.outer(b, b))
        rule.update(a)
    assert np.allclose(rule.weights, centre)
    assert np.allclose(rule.factor @ rule.factor.T, shape)
    assert rule.log_volume == pytest.approx(np.linalg.slogdet(shape)[1] / 2)


def test_deep_cuts_keep_every_point_on_the_right_side():
    rng, rule = np.random.default_rng(0), EllipsoidRule(3)
    points = hit_and_run.uniform_in_ball(50_000, 3, rng)
    X, y = hard(3, 0.1)
    examples = X * y[:, None]
    while (scores := examples @ rule.weights).min() <= 0:
        rule.update(worst := examples[scores.argmin()])
        points = points[points @ worst > 0]
        radii = np.linalg.norm(np.linalg.solve(rule.factor, (points - rule.weights).T), axis=0)
        assert radii.max() <= 1


def test_the_ellipsoid_proves_a_margin_too_large():
    with pytest.warns(ConvergenceWarning, match="no separator has a margin of 0.5"):
        st.EllipsoidPerceptron(margin=0.5, fit_intercept=False).fit(*hard(4, 1e-4))


@pytest.mark.parametrize("cut", ["deep", "central"])
def test_one_dimension_needs_one_update(cut):
    fitted = st.EllipsoidPerceptron(cut=cut, margin=1, fit_intercept=False, random_state=0)
    assert fitted.fit([[2], [-3]], [0, 1]).n_updates_ == 1
    assert fitted.coef_ == -0.5


@pytest.mark.parametrize("membership", ["exact", "classical", "quantum"])
def test_a_step_is_uniform_on_its_chord(membership):
    rng, queries, body = np.random.default_rng(0), Queries(), hit_and_run.Body(2)
    for normal, offset in (([1, 0], -0.1), ([-1, 0], -0.9), ([0, 1], 0.0)):
        body.cut(np.array(normal), offset)
    chords = {
        "exact": hit_and_run.ExactChords(queries, rng),
        "classical": hit_and_run.ProbedChords(hit_and_run.ClassicalMembership(queries), rng),
        "quantum": hit_and_run.ProbedChords(
            hit_and_run.QuantumMembership(queries, Runner("swaptest.qubit", rng, True), 0.01, rng),
            rng,
        ),
    }[membership]
    moves = chords(body, np.tile([0, 0.6], (1000, 1)), np.tile([1.0, 0], (1000, 1)))
    assert -0.1 < moves.min() < moves.max() < 0.8
    assert kstest(moves, "uniform", (-0.1, 0.9)).pvalue > 0.01
    assert queries.total == 0 < queries.membership


def test_the_centroid_of_a_half_disc():
    rng = np.random.default_rng(0)
    rule = CentroidRule(2, hit_and_run.ExactChords(Queries(), rng), rng, n_points=5000)
    rule.update(np.array([0.0, 1.0]))
    assert np.allclose(rule.weights, [0, 4 / (3 * np.pi)], atol=0.02)


def test_quantum_membership_runs_on_the_device():
    device, (X, y) = qp.device("swaptest.qubit", seed=0), hard(2, 0.05, n=16)
    learner = st.CuttingPlanePerceptron(
        "scan", membership="quantum", device=device, fit_intercept=False, random_state=0
    )
    with qp.Tracker(device) as tracker:
        assert learner.fit(X, y).score(X, y) == 1
    assert tracker.totals["shots"] > learner.queries_.membership / 3 > 0
