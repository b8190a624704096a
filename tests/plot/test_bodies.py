import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as s
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import pennylane_swaptest as st
from pennylane_swaptest.plot.slices import Plane

LEARNERS = [st.EllipsoidPerceptron, st.CuttingPlanePerceptron]
X, y = st.datasets.make_separable(200, 2, 0.02, random_state=1)


def draw(learner, X, y, **options):
    """The bodies' polygons, and the version space's or None."""
    ax = st.plot.shrinking_body(learner, X, y, ax=Figure().subplots(), **options)
    space = [p for p in ax.patches if p.get_label() == "version space"]
    return [p for p in ax.patches if p.get_gid()], space[0] if space else None


def area(patch):
    a, b = patch.get_xy().T
    return abs(a[:-1] @ b[1:] - a[1:] @ b[:-1]) / 2


def test_central_cuts_shrink_the_ellipse_by_the_known_factor():
    learner = st.EllipsoidPerceptron("scan", cut="central", fit_intercept=False, random_state=0)
    bodies, _ = draw(learner.fit(X, y), X, y)
    assert learner.n_updates_ > 2
    expected = np.pi * (4 / 27**0.5) ** np.arange(learner.n_updates_ + 1)
    assert np.allclose([area(body) for body in bodies], expected, rtol=1e-3)


@pytest.mark.parametrize("kind", LEARNERS)
def test_bodies_shrink_and_keep_the_version_space(kind):
    learner = kind("scan", fit_intercept=False, random_state=0).fit(X, y)
    bodies, space = draw(learner, X, y)
    assert len(bodies) == learner.n_updates_ + 1 and (np.diff([area(b) for b in bodies]) < 0).all()
    points = np.random.default_rng(0).uniform(-0.7, 0.7, (5000, 2))
    separates = (points @ (X.T * y) > 0).all(axis=1)
    assert separates.any() and np.array_equal(space.get_path().contains_points(points), separates)
    assert all(body.get_path().contains_points(points[separates]).all() for body in bodies)


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_slice_of_real_data_holds_the_last_model(kind):
    X, y = load_iris(return_X_y=True, as_frame=True)
    y = np.where(y == 0, "setosa", "other")
    learner = kind("scan", random_state=0).fit(X, y)
    bodies, _ = draw(learner, X, y, coordinates=(4, 2))
    assert bodies[-1].get_path().contains_point(learner.history_.weights[-1, [4, 2]])


@pytest.mark.parametrize("kind", LEARNERS)
def test_inseparable_data_has_no_version_space(kind):
    X, y = st.datasets.make_parity(2, 10, random_state=0)
    with pytest.warns(ConvergenceWarning):
        learner = kind("scan", random_state=0).fit(X, y)
    bodies, space = draw(learner, X, y)
    assert bodies and (space is None or area(space) < 1e-12)


@given(s.integers(2, 6), s.integers(0, 1000))
@settings(derandomize=True, deadline=None, max_examples=30)
def test_a_slice_lies_on_the_ellipsoid(dimension, seed):
    rng = np.random.default_rng(seed)
    centre, factor = rng.normal(size=dimension), rng.normal(size=(dimension, dimension))
    inside = centre + factor @ rng.uniform(-0.4, 0.4, dimension)
    plane = Plane(inside, np.eye(dimension)[:, :2])
    points = inside + plane.ellipsoid(centre, factor) @ plane.basis.T
    lengths = np.linalg.norm(np.linalg.solve(factor, (points - centre).T), axis=0)
    assert len(points) and np.allclose(lengths, 1)


@pytest.mark.parametrize("kind", LEARNERS)
def test_bad_input(kind):
    learner = kind("scan", fit_intercept=False, random_state=0)
    with pytest.raises(NotFittedError):
        draw(learner, X, y)
    learner.fit(X, y)
    for other in [(X[::-1], y[::-1]), (X[:3], y[:3])]:
        with pytest.raises(ValueError, match="fitted on"):
            draw(learner, *other)
    for coordinates in [(0, 0), (0, 2), (0,), (0, 1, 1)]:
        with pytest.raises(ValueError, match="coordinates"):
            draw(learner, X, y, coordinates=coordinates)
    with pytest.raises(TypeError, match="OnlinePerceptron"):
        draw(st.OnlinePerceptron(), X, y)
