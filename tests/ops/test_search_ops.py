"""The search operations against matrices and formulas written out here."""

import numpy as np
import pennylane as qp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as hs

from pennylane_swaptest.ops.arithmetic_oracle import ArithmeticMistakeOracle
from pennylane_swaptest.ops.candidate_search import CandidateSearch
from pennylane_swaptest.ops.grover_search import GroverSearch
from pennylane_swaptest.ops.mistake_oracle import MistakeOracle
from pennylane_swaptest.ops.phase_oracle import PhaseOracle
from pennylane_swaptest.ops.pi_third_amplification import PiThirdAmplification
from pennylane_swaptest.ops.quantum_counting import QuantumCounting
from pennylane_swaptest.ops.selective_phase import SelectivePhase
from pennylane_swaptest.ops.szegedy_walk import SzegedyWalk

MASK = [True, False, False, True, False]
CHAIN = np.array([[0.7, 0.2, 0.1], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]])
ROWS = [[1, 0], [-1, 1], [1, -1]]
OPERATIONS = {
    "sign": lambda: PhaseOracle(MASK, range(3)),
    "phase": lambda: PhaseOracle([1, 1, 1, 1, 1, 0, 1, 1], range(3), 0.4),
    "diagonal": lambda: PhaseOracle([1, 0, 0, 1, 0, 1, 1, 0], range(3)),
    "search": lambda: GroverSearch(MASK, 2, range(3)),
    "search-one-wire": lambda: GroverSearch([True], 1, [0]),
    "counting": lambda: QuantumCounting(MASK[:3], 2, range(4)),
    "mistakes": lambda: MistakeOracle(ROWS, [1, 0.5], range(2)),
    "arithmetic": lambda: ArithmeticMistakeOracle(ROWS, [1, 1], 2, range(9)),
    "candidates": lambda: CandidateSearch([[0, 0], [0, 1]], 1, 1, 1, range(3)),
    "walk": lambda: SzegedyWalk(CHAIN, range(4)),
    "selective": lambda: SelectivePhase([[0.7, 0.3], [0.3, 0.7]], 1, 2, range(4)),
    "amplify": lambda: PiThirdAmplification([[0.7, 0.3], [0.3, 0.7]], [1, 0], 1, 1, 1, range(3)),
}
quick = settings(derandomize=True, deadline=None, max_examples=25)


def probabilities(make, device, n_wires):
    @qp.qnode(qp.device(device, wires=n_wires), diff_method=None)
    def circuit():
        for wire in range(n_wires):
            qp.RY(0.3 + wire, wire)
        make()
        qp.RX(0.7, 0)
        return qp.probs()

    return circuit


def signs_of(make, n_index, n_wires):
    """The factor of each index, with any further wires back in |0⟩."""

    @qp.qnode(qp.device("default.qubit", wires=n_wires))
    def circuit():
        for wire in range(n_index):
            qp.H(wire)
        make()
        return qp.state()

    return circuit().reshape(2**n_index, -1)[:, 0] * 2 ** (n_index / 2)


@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.parametrize("name", OPERATIONS)
def test_valid(name, graph):
    with qp.decomposition.toggle_graph_ctx(graph):
        qp.ops.functions.assert_valid(OPERATIONS[name]())


@pytest.mark.parametrize("name", OPERATIONS)
def test_same_on_lightning_and_with_the_graph(name):
    make = OPERATIONS[name]
    n_wires = len(make().wires)
    expected = probabilities(make, "default.qubit", n_wires)()
    assert np.allclose(probabilities(make, "lightning.qubit", n_wires)(), expected)
    with qp.decomposition.toggle_graph_ctx(True):
        assert np.allclose(probabilities(make, "default.qubit", n_wires)(), expected)


@pytest.mark.parametrize("name", OPERATIONS)
def test_adjoint_undoes(name):
    op = OPERATIONS[name]()

    def both():
        qp.apply(op)
        qp.adjoint(op, lazy=False)

    circuits = (probabilities(f, "default.qubit", len(op.wires)) for f in (both, lambda: None))
    assert np.allclose(*(circuit() for circuit in circuits))


@quick
@given(hs.lists(hs.booleans(), min_size=1, max_size=16), hs.sampled_from([np.pi, np.pi / 3, -1.0]))
def test_phase_oracle_is_its_table(marked, angle):
    expected = np.exp(1j * angle * np.pad(marked, (0, 16 - len(marked))))
    assert np.allclose(signs_of(lambda: PhaseOracle(marked, range(4), angle), 4, 4), expected)


@pytest.mark.parametrize("share", [0, 0.005, 0.995, 1])
def test_wide_phase_oracle_takes_a_gate_for_each_exception(share):
    marked = np.random.default_rng(0).random(2**11) < share
    gates = [gate.name for gate in PhaseOracle(marked, range(11)).decomposition()]
    assert gates.count("MultiControlledX") <= min(marked.sum(), (~marked).sum())
    assert np.allclose(signs_of(lambda: PhaseOracle(marked, range(11)), 11, 11), 1 - 2 * marked)


def test_long_masks_that_differ_in_the_middle_are_not_confused_by_the_cache():
    masks = np.eye(2048, dtype=bool)[[1000, 1001]]
    tapes = [qp.tape.QuantumScript([GroverSearch(m, 1, range(11))], [qp.probs()]) for m in masks]
    results = qp.execute(tapes, qp.device("swaptest.qubit"), cache=True)
    assert [result.argmax() for result in results] == [1000, 1001]


def test_changing_the_mask_afterwards_leaves_the_operation_alone():
    marked = np.array(MASK)
    op = GroverSearch(marked, 1, range(3))
    marked[:] = False
    assert op == GroverSearch(MASK, 1, range(3))


def test_mistake_oracle_marks_ties_and_no_padding():
    signs = signs_of(lambda: MistakeOracle(ROWS, [1, 1], range(2)), 2, 2)
    assert np.allclose(signs, [1, -1, -1, 1])


@pytest.mark.parametrize(("n_rows", "bits", "seed"), [(1, 2, 0), (4, 2, 1), (5, 2, 2), (7, 3, 3)])
def test_arithmetic_oracle_computes_the_sign(n_rows, bits, seed):
    rng, top = np.random.default_rng(seed), 2 ** (bits - 1) - 1
    rows = rng.integers(-top, top + 1, (n_rows, 2))
    rows[0] = top  # with these weights, the ends of the accumulator's range
    n_index = max(1, (n_rows - 1).bit_length())
    n_wires = ArithmeticMistakeOracle.wires_needed(n_rows, 2, bits)
    for weights in ([top, top], [-top, -top], [1, -top], [0, 0]):
        op = ArithmeticMistakeOracle(rows, weights, bits, range(n_wires))
        expected = np.pad(rows @ weights <= 0, (0, 2**n_index - n_rows))
        assert np.allclose(signs_of(lambda op=op: qp.apply(op), n_index, n_wires), 1 - 2 * expected)


def test_arithmetic_oracle_widths_and_rounding():
    widths = [ArithmeticMistakeOracle.wires_needed(n, 2, b) for b in (2, 3, 4) for n in (4, 8)]
    assert widths == [9, 10, 14, 15, 18, 19]
    rows, weights = [[1.0, 0.1], [0.2, -0.9]], [-0.05, 1.0]
    assert MistakeOracle(rows, weights, [0]).marked.tolist() == [False, True]
    assert ArithmeticMistakeOracle(rows, weights, 2, range(8)).marked.tolist() == [True, True]
    assert ArithmeticMistakeOracle(rows, weights, 8, range(40)).marked.tolist() == [False, True]


def test_counting_is_pennylanes_phase_estimation():
    iteration = (2 / 8 - np.eye(8)) @ np.diag(1 - 2.0 * np.pad(MASK, (0, 3)))

    def reference():
        for wire in (3, 4, 5):
            qp.H(wire)
        qp.QuantumPhaseEstimation(iteration, [3, 4, 5], [0, 1, 2])

    ours = qp.matrix(QuantumCounting(MASK, 3, range(6)), wire_order=range(6))
    assert np.allclose(ours, qp.matrix(reference, wire_order=range(6))())


def test_walk_has_the_eigenphases_of_its_chain():
    walk = qp.matrix(SzegedyWalk(CHAIN, range(4)))
    for value, vector in zip(*(part.T for part in np.linalg.eigh(CHAIN)), strict=True):
        state = np.kron(np.pad(vector, (0, 1)), [1, 0, 0, 0])
        cosine = np.cos(2 * np.arccos(min(value, 1)))
        assert np.allclose((walk + walk.conj().T) @ state / 2, cosine * state)
    controlled = qp.matrix(SzegedyWalk(CHAIN, range(5), controlled=True), wire_order=range(5))
    assert np.allclose(controlled, np.block([[np.eye(16), 0 * walk], [0 * walk, walk]]))


@pytest.mark.parametrize("depth", [0, 1, 2, 3])
def test_amplification_has_grovers_fidelity(depth):
    chain = np.full((4, 4), 0.25)  # one estimation wire tells its eigenvalues apart exactly

    @qp.qnode(qp.device("default.qubit"))
    def circuit():
        qp.H(0), qp.H(1)
        PiThirdAmplification(chain, [0, 0, 1, 0], depth, 1, 1, range(5))
        return qp.probs(wires=range(5))

    assert circuit().reshape(4, 8)[2, 0] == pytest.approx(1 - 0.75**3**depth)


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: GroverSearch([3, 5], 1, range(3)), ValueError, "not a list of indices"),
        (lambda: GroverSearch([], 1, range(3)), ValueError, "non-empty"),
        (lambda: GroverSearch([[True]], 1, range(3)), ValueError, "1-D"),
        (lambda: GroverSearch(MASK, 1, range(2)), ValueError, "at least 3 wires; got 2"),
        (lambda: GroverSearch(MASK, -1, range(3)), ValueError, "iterations"),
        (lambda: GroverSearch(MASK, 1.5, range(3)), TypeError, "iterations"),
        (lambda: QuantumCounting(MASK, 2, range(4)), ValueError, "after the 2 estimation"),
        (lambda: PhaseOracle(MASK, range(3), np.nan), ValueError, "finite"),
        (lambda: MistakeOracle(ROWS, [1], range(2)), ValueError, "2 columns"),
        (lambda: MistakeOracle(ROWS, [1, np.nan], range(2)), ValueError, "finite"),
        (lambda: ArithmeticMistakeOracle(ROWS, [1, 1], 2, range(8)), ValueError, "9 wires"),
        (lambda: ArithmeticMistakeOracle(ROWS, [1, 1], 1, range(9)), ValueError, "bits"),
        (lambda: CandidateSearch([[0, 1]], 1, 1, 1, range(4)), ValueError, "3 wires"),
        (lambda: SzegedyWalk(2 * CHAIN, range(4)), ValueError, "sum to 1"),
        (lambda: SzegedyWalk(np.eye(65), range(14)), ValueError, "at most 64"),
        (lambda: SelectivePhase(CHAIN, 2, 2, range(7)), ValueError, "8 wires"),
        (lambda: PiThirdAmplification(CHAIN, [1, 0], 1, 1, 1, range(5)), ValueError, "3 states"),
    ],
)
def test_refusals(make, error, cause):
    with pytest.raises(error, match=cause):
        make()
