"""The bounds against worked figures, and against integrals done here."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

from pennylane_swaptest.perceptrons import bounds


@pytest.mark.parametrize(
    ("k", "delta", "queries", "exponent", "crossovers"),
    [
        (0, 0.1, (32, 99, 2829.5), 0.486, (7, 21)),
        (0, 0.01, (56, 171, 4885.5), 0.486, (6, 57)),
        (0, 1e-4, (104, 315, 8997.5), 0.487, (6, 175)),
        (1, 0.01, (10.0, 36.5, 1095.0), 0.491, (3, 10)),
    ],
)
def test_cost_of_one_search(k, delta, queries, exponent, crossovers):
    found = [bounds.expected_queries(2**n, k, delta) for n in (6, 10, 20)]
    assert found == pytest.approx(queries, abs=0.05)
    sizes = [2**n for n in range(10, 21)]
    for search, slope in {"grover": exponent, "sample": 1, "scan": 1}.items():
        costs = [bounds.expected_queries(n, k, delta, search) for n in sizes]
        assert np.polyfit(np.log(sizes), np.log(costs), 1)[0] == pytest.approx(slope, abs=1e-3)
    assert tuple(bounds.crossover(k, delta, o, up_to=600) for o in ("sample", "scan")) == crossovers


def test_a_search_misses_at_most_as_often_as_allowed():
    assert bounds.miss_probability(1024, 1, 0.1) == pytest.approx(0.026, abs=5e-4)
    for n in (1, 2, 3, 4, 7, 16, 33, 128):
        for search in bounds.SEARCHES:
            assert max(bounds.miss_probability(n, k, 0.05, search) for k in range(1, n + 1)) <= 0.05
            assert bounds.miss_probability(n, 0, 0.05, search) == 1


@pytest.mark.parametrize("d", [2, 3, 5, 10, 60])
@pytest.mark.parametrize("margin", [1e-4, 0.1, 0.5, 1.0])
def test_sampling_probability_is_the_area_of_a_cap(margin, d):
    cap, sphere = (
        quad(lambda t: math.sin(t) ** (d - 2), 0, end, epsabs=0)[0]
        for end in (math.asin(margin), math.pi)
    )
    p = bounds.sampling_probability(margin, d)
    assert p == pytest.approx(cap / sphere, rel=1e-7, abs=0)
    assert p >= bounds.sampling_probability_bound(margin, d)


@pytest.mark.parametrize("d", [1, 2, 5, 10, 2000])
def test_sampling_probability_has_order_d_minus_one(d):
    small, large = (bounds.log_sampling_probability(margin, d) for margin in (1e-6, 1e-5))
    assert (large - small) / math.log(10) == pytest.approx(d - 1)


def test_bounds_on_updates():
    assert [bounds.perceptron_updates(m) for m in (1, 0.3, 0.1, 0.01)] == [1, 11, 100, 10_000]
    assert bounds.ellipsoid_updates(0.1, 5) == math.ceil(-10 * math.log(1.881e-5))
    assert bounds.cutting_plane_updates(0.1, 5) == math.ceil(-math.log(1.881e-5, 1.5))
    assert bounds.ellipsoid_updates(1, 1, published=True) == 0 < bounds.ellipsoid_updates(1, 1)
    assert bounds.cutting_plane_updates(0.1, 5, published=True) == 49
    assert bounds.candidates_needed(0.1, 3, 0.1) == math.ceil(math.log(20) / 2.506e-3)
    assert bounds.counting_plan(256, 1196, 0.1)[:2] == (5, 7)
    assert bounds.counting_plan(512, 1024, 0.1)[:2] == (6, 6)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bounds.sampling_probability(0, 3), "margin"),
        (lambda: bounds.sampling_probability(math.nan, 3), "margin"),
        (lambda: bounds.sampling_probability_bound(0.1, 1), "dimension"),
        (lambda: bounds.expected_queries(4, 5), "n_marked"),
        (lambda: bounds.miss_probability(4, 1, 1.0), "failure_probability"),
        (lambda: bounds.candidates_needed(0.001, 500), r"1e\d{4} candidates"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
