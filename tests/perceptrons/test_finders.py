"""Search and counting, against their exact statistics and on other devices."""

import numpy as np
import pennylane as qp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs

from pennylane_swaptest.perceptrons import bounds, count, search


@settings(derandomize=True, deadline=None, max_examples=60)
@given(hs.lists(hs.booleans(), min_size=1, max_size=40), hs.sampled_from(bounds.SEARCHES))
def test_finds_a_marked_index_if_there_is_one(marked, method):
    index = search(marked, method=method, failure_probability=1e-5, random_state=0).index
    assert marked[index] if any(marked) else index is None


@pytest.mark.parametrize("method", bounds.SEARCHES)
def test_misses_and_queries_are_the_exact_ones(method):
    marked, rng, runs = np.arange(1024) == 700, np.random.default_rng(0), 1000
    results = [
        search(marked, method=method, failure_probability=0.1, random_state=rng)
        for _ in range(runs)
    ]
    assert {result.index for result in results} <= {700, None}
    miss = bounds.miss_probability(1024, 1, 0.1, method)
    measured = np.mean([result.index is None for result in results])
    assert abs(measured - miss) <= 3 * np.sqrt(miss * (1 - miss) / runs)
    queries = np.array([result.queries.total for result in results])
    expected = bounds.expected_queries(1024, 1, 0.1, method)
    assert abs(queries.mean() - expected) < 3 * queries.std() / np.sqrt(runs)


def test_classical_searches_pay_in_full_for_nothing():
    assert search(np.zeros(999, bool), method="scan").queries.classical == 999
    assert search(np.zeros(999, bool), method="sample").queries.classical == 4601


@pytest.mark.parametrize(
    "device",
    ["default.qubit", "lightning.qubit", "default.mixed", "qiskit.aer", "labelled", "wide"],
)
def test_stock_devices(device):
    objects = {"labelled": list("zyxwvut"), "wide": 9}
    if device in objects:
        device = qp.device("default.qubit", wires=objects[device], seed=0)
    options = {"device": device, "random_state": 0}
    assert search(np.arange(11) == 9, failure_probability=1e-9, **options).index == 9
    assert search([True], failure_probability=1e-9, **options).index == 0
    assert count([1, 1, 0, 1, 1], 2, shots=3, **options).estimate == pytest.approx(4)


@pytest.mark.parametrize("k", [0, 1, 37, 900, 1000])
def test_counting_is_within_its_error_bound(k):
    result = count(np.arange(1000) < k, 7, shots=1000, random_state=0)
    estimates = 1024 * np.sin(np.pi * np.array(result.readings) / 128) ** 2
    within = np.mean(np.abs(estimates - k) <= bounds.counting_error(1000, k, 7))
    assert within >= 8 / np.pi**2 - 0.04  # three standard errors
    assert abs(result.estimate - k) <= result.error
    assert result.queries.quantum == result.queries.total == 127_000


def test_counting_by_default_resolves_a_few_marks_among_a_million():
    estimate = count(np.arange(10**6) < 3, shots=9, random_state=0).estimate
    assert estimate == pytest.approx(3, abs=0.8 * np.sqrt(3))


def test_a_seed_reproduces_on_a_device_object_and_without_one_the_devices_own_does():
    def readings(device_seed, random_state):
        device = qp.device("default.qubit", seed=device_seed)
        return count([1, 0, 0], 2, shots=30, device=device, random_state=random_state).readings

    assert readings(1, 0) == readings(2, 0) != readings(1, 1)
    assert readings(1, None) == readings(1, None) != readings(2, None)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: search([True], method="guess"), "method"),
        (lambda: search([True], failure_probability=0), "failure_probability"),
        (lambda: search([True], device="no.such"), "no.such"),
        (lambda: search([True] * 9, device=qp.device("default.qubit", wires=2)), "4 wires"),
        (lambda: count([True], 40), "precision"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
