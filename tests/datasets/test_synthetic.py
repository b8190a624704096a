import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy.optimize import nnls
from scipy.stats import ks_2samp, kstest

from pennylane_swaptest import datasets


def test_parity_fills_each_orthant_uniformly():
    X, y = datasets.make_parity(4, 100, random_state=0)
    np.testing.assert_array_equal(y, np.sign(X.prod(1)))
    assert np.unique(X > 0, axis=0, return_counts=True)[1].tolist() == [100] * 16
    assert kstest(abs(X).ravel(), "uniform").pvalue > 0.01
    np.testing.assert_array_equal(X, datasets.make_parity(4, 100, random_state=0)[0])


def test_spirals_follow_the_papers_equation():
    X, y = datasets.make_spirals(2, 100, 0, noise=0)
    angle = 10 * X[:, 2]
    np.testing.assert_allclose(np.sort(angle[y > 0]), 4 * np.pi * np.arange(1, 101) / 100)
    np.testing.assert_allclose(X[:, :2].T, y * X[:, 2] * [np.sin(angle), np.cos(angle)], atol=1e-9)
    noisy = datasets.make_spirals(2, 100, 0, norm_feature=False)[0]
    assert (noisy - X[:, :2]).std() == pytest.approx(0.025, rel=0.1)


def widest_normal(X, y):
    """The direction of the nearest point of the convex hull of the y x."""
    signed = X * y[:, None]
    mix = nnls(np.vstack([signed.T, np.ones(len(X))]), np.append(np.zeros(X.shape[1]), 1))[0]
    return mix @ signed / np.linalg.norm(mix @ signed)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(d=some.integers(2, 30), margin=some.floats(0.01, 0.95), hard=some.booleans())
def test_separable_has_its_margin(d, margin, hard):
    X, y = datasets.make_separable(101, d, margin, hard=hard, random_state=0)
    np.testing.assert_allclose(np.linalg.norm(X, axis=1), 1)
    found = (y * (X @ widest_normal(X, y))).min()
    assert found == pytest.approx(margin) if hard else found >= margin - 1e-9


def test_easy_data_is_uniform_outside_the_margin():
    X, y = datasets.make_separable(3000, 5, 0.2, random_state=0)
    sphere = np.random.default_rng(1).normal(size=(9000, 5))
    heights = abs(sphere[:, 0]) / np.linalg.norm(sphere, axis=1)
    assert ks_2samp(abs(X @ widest_normal(X, y)), heights[heights > 0.2]).pvalue > 0.01


def test_patches_tile_the_image():
    mask = datasets.image_patches((28, 28), 3, 2)
    assert mask.shape == (18, 1, 784) and (mask.sum(0) == 2).all()
    image = np.arange(48).reshape(4, 6, 2)
    mask = datasets.image_patches(image.shape, (2, 3))
    np.testing.assert_array_equal(image.ravel()[mask[5, 0]], image[2:, 4:].ravel())


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("make_parity", (0, 5), "n_features"),
        ("make_parity", (500, 1), "may hold"),
        ("make_spirals", (0,), "order"),
        ("make_separable", (10, 3, 1.0), "margin"),
        ("image_patches", ((4, 4), 5), "finer"),
        ("image_patches", (784, 2), "height, width"),
    ],
)
def test_bad_arguments_are_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(datasets, name)(*arguments)
