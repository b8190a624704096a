"""The reduced simulations against their circuits, and the learners that train in them."""

from itertools import permutations

import numpy as np
import pennylane as qp
import pytest
from sklearn.exceptions import ConvergenceWarning

import pennylane_swaptest as st
from pennylane_swaptest.ops.candidate_search import CandidateSearch
from pennylane_swaptest.ops.pi_third_amplification import PiThirdAmplification
from pennylane_swaptest.ops.selective_phase import SelectivePhase
from pennylane_swaptest.ops.szegedy_walk import SzegedyWalk
from pennylane_swaptest.perceptrons import (
    Queries,
    Spectrum,
    WalkRule,
    ball_grid,
    bounds,
    line_chain,
)
from pennylane_swaptest.perceptrons.reduced_counting import ReducedCandidateSearch
from pennylane_swaptest.perceptrons.reduced_walk import ReducedStage

GRID = ball_grid(2, 2)
BODY, TARGET = GRID @ [1, 0.3] > -0.2, GRID @ [0.2, 1] > 0.1


def stage_and_chain(precision, repeats):
    chain = np.eye(len(GRID))
    chain[np.ix_(BODY, BODY)] = line_chain(GRID[BODY])
    spectrum = Spectrum.of(line_chain(GRID[BODY]))
    return ReducedStage(spectrum, BODY, TARGET, precision, repeats), chain


def with_zero_ancillas(op, state, wires):
    @qp.qnode(qp.device("default.qubit", wires=wires))
    def circuit():
        qp.StatePrep(np.pad(state, (0, 4)) / np.linalg.norm(state), range(4))
        qp.apply(op)
        return qp.state()

    return circuit().reshape(16, -1)[:12, 0] * np.linalg.norm(state)


def test_grid_sizes():
    assert [len(ball_grid(*size)) for size in ((2, 2), (2, 5), (3, 4))] == [12, 812, 2176]


@pytest.mark.parametrize("points", [GRID, GRID[BODY], ball_grid(3, 2)[::3], ball_grid(1, 2)])
def test_the_chain_is_the_mixture_of_its_lines(points):
    expected = np.zeros((len(points),) * 2)
    for a, b in permutations(points, 2):
        steps = points[:, None] - points
        on_line = (steps @ (a - b)) ** 2 == (steps**2).sum(-1) * ((a - b) @ (a - b))
        expected += on_line / on_line.sum(axis=1, keepdims=True)
    assert np.allclose(line_chain(points), expected / (len(points) * (len(points) - 1)))


def test_the_walks_phase_gap_is_at_least_twice_the_root_of_the_gap():
    chain = line_chain(GRID[BODY])
    spectrum = Spectrum.of(chain)
    phases = np.abs(np.angle(np.linalg.eigvals(qp.matrix(SzegedyWalk(chain, range(6))))))
    assert phases[phases > 1e-6].min() == pytest.approx(spectrum.phase_gap)
    assert spectrum.phase_gap >= 2 * np.sqrt(spectrum.gap) > 0.9


def test_selective_phase_equals_its_circuit():
    stage, chain = stage_and_chain(2, 2)
    state = np.random.default_rng(0).normal(size=(12, 2)) @ [1, 1j]
    circuit = with_zero_ancillas(SelectivePhase(chain, 2, 2, range(12)), state, 12)
    assert np.abs(circuit - stage.selective_phase(state, np.pi / 3)).max() < 1e-12


def test_amplification_equals_its_circuit_with_measured_ancillas():
    stage, chain = stage_and_chain(2, 1)
    state, steps = BODY / np.sqrt(BODY.sum()) + 0j, 0
    expected = stage.amplify(state, 2)
    for phase in PiThirdAmplification(chain, TARGET, 2, 2, 1, range(10)).decomposition():
        state = with_zero_ancillas(phase, state, 10)
        steps += sum("SzegedyWalk" in gate.name for gate in phase.decomposition())
    assert np.abs(state - expected).max() < 1e-12
    assert steps == stage.walk_steps(2)


def test_the_state_stays_close_to_uniform_through_the_cuts():
    queries = Queries()
    rule = WalkRule(2, 5, queries, np.random.default_rng(0))
    for angle in (0, 2, 4, 1, 3):
        rule.update(np.array([np.cos(angle), np.sin(angle)]))
        assert abs(rule.state[rule.body].sum()) ** 2 / rule.body.sum() > 0.998
    assert queries.total == 0 < queries.walk_steps


def test_the_grid_for_a_margin_holds_a_separator_and_a_coarser_one_is_reported():
    for seed in range(5):
        X, y = st.datasets.make_separable(20, 2, 0.1, hard=True, random_state=seed)
        learner = st.QuantumWalkPerceptron(margin=0.1, fit_intercept=False, random_state=0)
        assert learner.fit(X, y).converged_
        assert learner.score(X, y) == 1
    X, y = st.datasets.make_separable(20, 2, 0.001, hard=True, random_state=0)
    with pytest.warns(ConvergenceWarning, match="2 bits are too coarse"):
        learner.set_params(margin=None, grid_bits=2).fit(X, y)


@pytest.mark.parametrize("iterations", [0, 1, 2])
def test_candidate_search_equals_its_circuit(iterations):
    examples = np.array([[1, 0.2], [0.2, 1], [1, -0.5]])
    candidates = np.array([[1, 1], [1, -1], [-1, 0.3]])
    reduced = ReducedCandidateSearch(examples, Queries(), candidates, 2, 2)

    @qp.qnode(qp.device("default.qubit"))
    def circuit():
        CandidateSearch(candidates @ examples.T <= 0, iterations, 2, 2, range(10))
        return qp.probs(range(6))

    assert np.allclose(circuit().reshape(4, 16)[:3, 0], reduced.probabilities(iterations))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("method", ["search", "hybrid", "counting"])
def test_version_space_methods_fail_no_more_than_allowed(method):
    X, y = st.datasets.make_separable(64, 3, 0.4, hard=True, random_state=0)
    learner = st.VersionSpacePerceptron(
        0.4, method=method, failure_probability=0.2, fit_intercept=False
    )
    solved, most = 0, bounds.version_space_queries(64, 0.4, 3, 0.2, method)
    for seed in range(50):
        if learner.set_params(random_state=seed).fit(X, y).converged_:
            solved += learner.score(X, y) == 1
            assert learner.queries_.total <= most
    assert solved >= 40
