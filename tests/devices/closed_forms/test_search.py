"""The closed forms of search and counting against their gates."""

import numpy as np
import pennylane as qp
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as hs

from pennylane_swaptest.devices.closed_forms import search
from pennylane_swaptest.ops.grover_search import GroverSearch
from pennylane_swaptest.ops.quantum_counting import QuantumCounting

MASK = [False, True, False, False, True]
quick = settings(derandomize=True, deadline=None, max_examples=40)
masks = hs.lists(hs.booleans(), min_size=1, max_size=20)


def width(marked):
    return max(1, (len(marked) - 1).bit_length())


def both(op, measurements, shots=None, wires=None, closed=True):
    tape = qp.tape.QuantumScript([op], measurements, shots=shots)
    assert (search.match(tape) is not None) == closed
    devices = (qp.device(name, wires=wires, seed=1) for name in ("swaptest.qubit", "default.qubit"))
    return [qp.execute([tape], device)[0] for device in devices]


def structure(result):
    if isinstance(result, tuple):
        return tuple(map(structure, result))
    if isinstance(result, dict):
        return sorted(result), sum(result.values())
    return np.shape(result), np.asarray(result).dtype


@quick
@given(masks, hs.integers(0, 6), hs.integers(0, 1))
@example([True], 1, 0)
@example([False], 3, 0)
@example([True] * 4, 3, 0)
def test_search_has_the_state_of_its_gates(marked, iterations, spare):
    wires = range(width(marked) + spare)
    measurements = [qp.state(), qp.probs(wires), qp.probs(wires[::-2]), qp.expval(qp.Z(0))]
    for ours, gates in zip(
        *both(GroverSearch(marked, iterations, wires), measurements), strict=True
    ):
        assert structure(ours) == structure(gates)
        assert np.allclose(ours, gates)


@quick
@given(masks, hs.integers(1, 4))
@example([True], 2)
@example([False], 2)
@example([True] * 4, 3)
def test_counting_has_the_distribution_of_its_gates(marked, precision):
    op = QuantumCounting(marked, precision, range(precision + width(marked)))
    for ours, gates in zip(*both(op, [qp.probs(range(precision)), qp.probs([0])]), strict=True):
        assert np.allclose(ours, gates)


@pytest.mark.parametrize("shots", [1, 7, (3, 1, 3)])
@pytest.mark.parametrize(
    "op", [GroverSearch(MASK, 1, list("abc")), QuantumCounting(MASK, 3, list("abcdef"))]
)
def test_shots_are_shaped_as_on_default_qubit(op, shots):
    measurements = [
        qp.sample(wires=["c", "a"]),
        qp.sample(wires="b"),
        qp.probs(["a", "b"]),
        qp.counts(wires=["a", "b"], all_outcomes=True),
        qp.expval(qp.Z("b")),
    ]
    for chosen in (measurements, measurements[:1]):
        ours, gates = both(op, chosen, shots)
        assert structure(ours) == structure(gates)


@pytest.mark.parametrize(
    ("op", "n_read"),
    [
        (GroverSearch(MASK, 2, range(3)), 3),
        (GroverSearch([True], 1, [0]), 1),
        (GroverSearch([True, True], 5, [0]), 1),
        (QuantumCounting(MASK, 3, range(6)), 3),
    ],
)
def test_shots_follow_the_distribution(op, n_read):
    exact = both(op, [qp.probs(range(n_read))])[1]
    for sampled in both(op, [qp.probs(range(n_read))], shots=(20_000, 20_000))[0]:
        assert np.abs(sampled - exact).max() < 0.015


def test_single_shots_of_a_long_table_follow_the_distribution():
    """These are drawn by rejection. A third of the table is marked, and the rest is padding."""
    marked = np.arange(3000) % 3 == 0
    tape = qp.tape.QuantumScript([GroverSearch(marked, 2, range(12))], [qp.sample()], shots=1)
    rng, evaluate = np.random.default_rng(0), search.match(tape)
    indices = np.concatenate([evaluate(rng) for _ in range(4000)]) @ 2 ** np.arange(12)[::-1]
    hit = np.sin(5 * np.arcsin(np.sqrt(1000 / 4096))) ** 2
    assert np.mean((indices < 3000) & (indices % 3 == 0)) == pytest.approx(hit, abs=0.025)
    assert np.mean(indices >= 3000) == pytest.approx((1 - hit) * 1096 / 3096, abs=0.025)


def test_shots_need_no_state_vector():
    op = GroverSearch(MASK, round(np.pi / 4 * 2**19.5), range(40))
    tape = qp.tape.QuantumScript([op], [qp.sample(wires=range(40))], shots=50)
    (bits,) = qp.execute([tape], qp.device("swaptest.qubit", seed=0))
    assert set(bits @ 2 ** np.arange(40)[::-1]) == {1, 4}


@pytest.mark.parametrize(
    ("op", "measurement", "wires", "closed"),
    [
        (GroverSearch(MASK, 1, [2, 0, 1]), qp.probs(), None, False),
        (GroverSearch(MASK, 1, [2, 0, 1]), qp.state(), 3, False),
        (GroverSearch(MASK, 1, range(3)), qp.probs(), 4, True),
        (GroverSearch(MASK, 1, range(3)), qp.state(), [2, 0, 1], True),
        (GroverSearch(MASK, 1, range(3)), qp.state(), 4, True),
        (GroverSearch(MASK, 1, range(3)), qp.probs([0, 3]), None, False),
        (GroverSearch(MASK, 1, range(3)), qp.expval(qp.X(0)), None, False),
        (GroverSearch(MASK, 1, range(3)), qp.probs(op=qp.X(0)), None, False),
        (QuantumCounting(MASK, 2, range(5)), qp.probs([0, 2]), None, False),
        (QuantumCounting(MASK, 2, range(5)), qp.state(), None, False),
    ],
)
def test_other_wires_and_measurements_agree_too(op, measurement, wires, closed):
    assert np.allclose(*both(op, [measurement], wires=wires, closed=closed))
