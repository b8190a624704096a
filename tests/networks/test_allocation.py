import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as some

from pennylane_swaptest.networks import adaptive, allocation
from pennylane_swaptest.ops.readouts import READOUTS

quick = settings(max_examples=50, derandomize=True, deadline=None)


@quick
@given(some.integers(0, 2**32), some.integers(1, 300), some.integers(1, 10**6))
def test_the_budget_is_spent_exactly_in_few_groups(seed, n_modules, shots):
    rng = np.random.default_rng(seed)
    weights, means = rng.standard_cauchy((2, n_modules)), rng.random((5, n_modules, 2))
    counts = allocation.allocate(allocation.shares(weights, means, READOUTS["bell"]), shots)
    assert counts.sum() == n_modules * shots and counts.min() >= 1 and len(set(counts)) <= 25


def test_shares_come_close_to_neymans_optimum():
    rng = np.random.default_rng(0)
    c, m = rng.normal(size=50), rng.random(50)
    shares = allocation.shares(c[None], m[None, :, None], READOUTS["inversion"])
    spread = abs(c) * np.sqrt(m * (1 - m))
    assert np.mean(spread**2 / shares) < 1.03 * np.mean(spread) ** 2


@quick
@given(some.integers(1, 10**5), some.integers(1, 10**5))
def test_rounds_keep_to_the_budget(n_rows, shots):
    rounds = adaptive.rounds(n_rows, shots)
    assert rounds[0].rows == n_rows and min(r.shots for r in rounds) >= 1
    assert 0.9 * n_rows * shots < sum(r.rows * r.shots for r in rounds) <= n_rows * shots


def test_sureness_allows_for_noise_that_two_classes_share():
    weights = np.array([[10.0, 1], [10, 0], [0, 0]])
    sureness = adaptive.sureness(np.array([[3.0, 2.9, 0]]), np.array([[1, 1e-4]]), weights)
    np.testing.assert_allclose(sureness, [0.3], rtol=1e-4)  # The third class, not the second.
