"""swaptest.qubit against default.qubit, and past its size."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pennylane as qp
import pytest
import torch
from hypothesis import event, given, settings
from hypothesis import strategies as hs
from pennylane.tape import QuantumScript

import pennylane_swaptest as st
from pennylane_swaptest.devices import closed_forms

WIRES = ["a", 3, "b", 0, 7, "c", 1, 2, 9]


def run(device, ops, measurements, shots=None, **options):
    return qp.execute([QuantumScript(ops, measurements, shots)], qp.device(device, **options))[0]


def random_circuit(rng, angles, with_tests, stray):
    """Gates that keep to a test's parts, but for a ``stray`` share that may join any wires."""
    ancilla, other, left, right, left2, right2, outside, idle, spare = rng.permutation(
        np.array(WIRES, object)
    )
    parts = [[ancilla, other], [left, left2, outside], [right, right2], [idle]]
    pending = iter(angles)

    def gates(count, parts):
        for _ in range(count):
            part = WIRES if rng.random() < stray else parts[rng.integers(len(parts))]
            wires = list(rng.permutation(np.array(part, object))[:2])
            kinds = (qp.RX, qp.RY, qp.CRY, qp.IsingXX) if len(wires) == 2 else (qp.RX, qp.RY)
            kind = kinds[rng.integers(len(kinds))]
            yield kind(next(pending), wires[: kind.num_wires])

    ops = list(gates(9, parts))
    if with_tests:
        ops.append(st.GeneralizedSwapTest(ancilla, [[left, left2]], [[right, right2]]))
        if rng.random() < 0.5:
            ops.append(
                st.GeneralizedSwapTest([ancilla, other][rng.integers(2)], [[idle]], [[spare]])
            )
    ops += gates(rng.integers(3), parts[:1])
    choices = [
        qp.expval(qp.Z(ancilla)),
        qp.probs([other, ancilla]),
        qp.var(qp.Y(ancilla) @ qp.X(other)),
        qp.expval(0.5 * qp.X(ancilla) - qp.Z(other) @ qp.Y(ancilla)),
        qp.probs(op=qp.Y(other) @ qp.Z(ancilla)),
        qp.density_matrix([ancilla]),
        qp.purity([other, ancilla]),
        qp.expval(qp.Z(spare if rng.random() < stray else other)),
    ]
    return ops, [choices[i] for i in rng.permutation(len(choices))[: rng.integers(1, 4)]]


def listed(result):
    return list(result) if isinstance(result, tuple) else [result]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    hs.integers(0, 10**6),
    hs.sampled_from([True, True, False]),
    hs.sampled_from([0, 0.1]),
    hs.sampled_from([None, 2, 4]),
)
def test_equals_default_qubit_on_random_circuits(seed, with_tests, stray, batch):
    rng = np.random.default_rng(seed)
    angles = [rng.normal(size=batch if rng.random() < 0.3 else None) * 2 for _ in range(12)]
    ops, measurements = random_circuit(rng, angles, with_tests, stray)
    known = closed_forms.match(QuantumScript(ops, measurements)) is not None
    event(f"closed form: {known}")
    assert known == with_tests or stray
    ours, stock = (listed(run(d, ops, measurements)) for d in ("swaptest.qubit", "default.qubit"))
    for a, b in zip(ours, stock, strict=True):
        assert np.shape(a) == np.shape(b)
        np.testing.assert_allclose(a, b, atol=1e-10)


@pytest.mark.parametrize("framework", ["torch", "autograd"])
@pytest.mark.parametrize("seed", range(6))
def test_gradients_equal_default_qubits(seed, framework):
    def cost(angles, device):
        ops, measurements = random_circuit(np.random.default_rng(seed), angles, True, 0)
        tape = QuantumScript(ops, measurements)
        results = listed(qp.execute([tape], qp.device(device), diff_method="best")[0])
        return sum(qp.math.sum(qp.math.real(r + 0j) ** 2) for r in results)

    def gradient(device):
        angles = np.random.default_rng(seed).normal(size=12)
        if framework == "autograd":
            return qp.grad(cost)(qp.numpy.array(angles), device=device)
        return torch.func.grad(cost)(torch.tensor(angles), device)

    np.testing.assert_allclose(gradient("swaptest.qubit"), gradient("default.qubit"), atol=1e-10)


def test_61_qubits_with_gradient():
    rng = np.random.default_rng(0)
    x, w = torch.tensor(rng.random(784)), torch.tensor(rng.random((3, 785)), requires_grad=True)

    @qp.qnode(qp.device("swaptest.qubit", wires=61))
    def circuit():
        st.ProductModule(x, w, range(61))
        return qp.expval(qp.Z(0))

    expected = torch.cosine_similarity(torch.cat([x, torch.ones(1)]), w).prod() ** 2
    torch.testing.assert_close(circuit(), expected)
    torch.testing.assert_close(torch.autograd.grad(circuit(), w), torch.autograd.grad(expected, w))


def test_six_registers_of_seven_qubits():
    angles = torch.tensor(
        np.random.default_rng(0).normal(size=(6, 2, 7, 3)) / 5, requires_grad=True
    )
    registers = np.arange(1, 43).reshape(6, 7).tolist()

    @qp.qnode(qp.device("swaptest.qubit"))
    def circuit():
        for weights, wires in zip(angles, registers, strict=True):
            qp.StronglyEntanglingLayers(weights, wires)
        st.GeneralizedSwapTest(0, registers[:3], registers[3:])
        return qp.expval(qp.Z(0))

    @qp.qnode(qp.device("default.qubit", wires=7))
    def state(weights):
        qp.StronglyEntanglingLayers(weights, range(7))
        return qp.state()

    overlaps = [torch.vdot(state(angles[j]), state(angles[j + 3])) for j in range(3)]
    found, expected = circuit(), torch.stack(overlaps).abs().prod() ** 2
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(v, angles) for v in (found, expected)))


def test_many_modules_side_by_side():
    ops = [st.SwapTestPerceptron([i], [1, 0], range(3 * i, 3 * i + 3)) for i in range(30)]
    found = run("swaptest.qubit", ops, [qp.expval(qp.Z(3 * i)) for i in range(30)])
    np.testing.assert_allclose(found, [i**2 / (i**2 + 1) for i in range(30)], atol=1e-12)
    joint = run("swaptest.qubit", ops, [qp.probs([6, 3])])
    np.testing.assert_allclose(joint, np.kron([0.9, 0.1], [0.75, 0.25]))


@pytest.mark.parametrize(
    "ops",
    [
        [qp.X(1), st.SwapTestPerceptron([2], [1, 3], range(3))],
        [qp.H(1), qp.CNOT([1, 2]), qp.Y(1), st.GeneralizedSwapTest(0, [[1]], [[2]])],
        [qp.H(1), st.GeneralizedSwapTest(0, [[1]], [[2]]), qp.CNOT([1, 0])],
        [qp.H(1), qp.CNOT([1, 3]), st.GeneralizedSwapTest(0, [[1]], [[2]]), qp.CNOT([3, 0])],
        [
            qp.H(1),
            qp.H(3),
            st.GeneralizedSwapTest(0, [[1]], [[2]]),
            st.GeneralizedSwapTest(0, [[1]], [[3]]),
        ],
        [qp.H(1), st.GeneralizedSwapTest(3, [[1]], [[2]]), st.GeneralizedSwapTest(0, [[3]], [[4]])],
    ],
)
def test_dependent_registers_fall_back(ops):
    assert closed_forms.match(QuantumScript(ops, [qp.probs(0)])) is None
    np.testing.assert_allclose(
        *(run(d, ops, [qp.probs(0)]) for d in ("swaptest.qubit", "default.qubit"))
    )


def test_one_embedding_may_span_the_registers():
    angles = np.linspace(0, 1, 40)
    ops = [
        qp.AngleEmbedding(angles, range(1, 41)),
        st.GeneralizedSwapTest(0, [range(1, 21)], [range(21, 41)]),
    ]
    expected = np.cos((angles[:20] - angles[20:]) / 2).prod() ** 2
    assert run("swaptest.qubit", ops, [qp.expval(qp.Z(0))]) == pytest.approx(expected)


def test_postselection_steers_a_register():
    @qp.qnode(qp.device("swaptest.qubit"))
    def circuit():
        qp.H(1)
        qp.CNOT([1, 3])
        st.GeneralizedSwapTest(0, [[1]], [[2]])
        qp.measure(3, postselect=1)
        return qp.expval(qp.Z(0))

    assert circuit() == pytest.approx(0)


MEASUREMENTS = [
    qp.expval(qp.Z(0)),
    qp.var(qp.Z(0)),
    qp.probs(0),
    qp.sample(wires=0),
    qp.sample(qp.Z(0)),
    qp.expval(qp.X(0) + qp.Z(0)),
]


@pytest.mark.parametrize("measurements", [[m] for m in MEASUREMENTS] + [MEASUREMENTS])
@pytest.mark.parametrize("shots", [4000, (3000, 5000)])
@pytest.mark.parametrize("x", [[2.0], [[2.0], [0.1]]])
def test_shots_match_default_qubit(measurements, shots, x):
    ops = [st.SwapTestPerceptron(np.float32(x), [1, 3], range(3))]
    ours, stock = (
        qp.pytrees.flatten(run(d, ops, measurements, shots, seed=1))
        for d in ("swaptest.qubit", "default.qubit")
    )
    assert ours[1] == stock[1]
    for a, b in zip(ours[0], stock[0], strict=True):
        assert np.shape(a) == np.shape(b)
        assert np.mean(a) == pytest.approx(np.mean(b), abs=0.1)


def test_shot_noise_is_binomial_and_seeded():
    ops, z = [st.SwapTestPerceptron(np.ones((4000, 1)), [1, 0], range(3))], [qp.expval(qp.Z(0))]
    values = run("swaptest.qubit", ops, z, 100, seed=3)
    assert (values.mean(), values.var()) == pytest.approx((0.5, 0.75 / 100), rel=0.06)
    assert (values == run("swaptest.qubit", ops, z, 100, seed=3)).all()
    assert (values != run("swaptest.qubit", ops, z, 100, seed=4)).any()


def test_measurements_share_their_shots():
    ops = [st.SwapTestPerceptron([1], [1, 0], range(3))]
    counts, mean = run("swaptest.qubit", ops, [qp.counts(qp.Z(0)), qp.expval(qp.Z(0))], 500, seed=0)
    assert (counts[1] - counts[-1]) / 500 == pytest.approx(mean)


def test_training_with_shots_is_one_tracked_execution():
    device = qp.device("swaptest.qubit")
    w = torch.ones(3, 785, requires_grad=True)

    @qp.qnode(device, shots=10)
    def circuit():
        st.ProductModule(np.arange(784), w, range(61))
        return qp.probs(0)

    with qp.Tracker(device) as tracker:
        circuit()[0].backward()
    assert (tracker.totals["executions"], tracker.totals["shots"]) == (1, 10)
    assert w.grad.abs().max() > 0


def test_a_batch_may_mix_both_kinds():
    known = QuantumScript([st.SwapTestPerceptron([1], [1, 0], range(3))], [qp.expval(qp.Z(0))])
    other = QuantumScript([qp.X(0)], [qp.expval(qp.Z(0))])
    assert qp.execute([other, known, other], qp.device("swaptest.qubit")) == pytest.approx(
        (-1, 0.5, -1)
    )


def test_refusals():
    module = st.ProductModule(np.ones(784), np.ones((3, 785)), range(61))
    with pytest.raises(ValueError, match=r"61 qubits.*independently"):
        run("swaptest.qubit", [module], [qp.probs(1)])
    with pytest.raises(qp.exceptions.WireError, match="not found on the device"):
        run("swaptest.qubit", [module], [qp.probs(0)], wires=5)


def test_pennylanes_device_suite(tmp_path):
    tool = Path(sys.executable).with_name("pl-device-test")
    arguments = ["--device", "swaptest.qubit", "--shots", "None", "--skip-ops"]
    env = os.environ | {
        "PATH": f"{tool.parent}{os.pathsep}{os.environ['PATH']}"
    }  # It calls pytest.
    done = subprocess.run([tool, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-3000:]
