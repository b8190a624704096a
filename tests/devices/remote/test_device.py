"""``swaptest.remote`` on local backends, against ``default.qubit`` and Qiskit's own simulation."""

import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pennylane as qp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from numpy.testing import assert_allclose
from pennylane import numpy as pnp
from qiskit.quantum_info import Statevector
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError
from qiskit_ibm_runtime import SamplerV2
from qiskit_ibm_runtime.fake_provider import FakeGuadalupeV2, FakeManilaV2
from scipy.stats import chi2_contingency, unitary_group

import pennylane_swaptest as st
from pennylane_swaptest.devices.remote import SwapTestRemote, layout, local, shapes

SHOTS = 10_000
EXACT = qp.device("default.qubit")


def remote(backend=None, **options):
    options = {"seed": 0, "progress": False} | options
    return qp.device("swaptest.remote", backend=backend or AerSimulator(), **options)


def flat(result):
    return np.concatenate([np.ravel(part) for part in qp.pytrees.flatten(result)[0]])


def test_wire_labels_and_their_order():
    @qp.qnode(remote(wires=[1, "a", 0]), shots=10)
    def circuit():
        qp.X(1)
        return qp.probs(), qp.probs([0, 1]), qp.sample(wires=["a", 1]), qp.counts()

    everything, pair, samples, counts = circuit()
    assert everything.argmax() == 0b100 and pair.argmax() == 0b01
    assert samples.tolist() == [[0, 1]] * 10 and counts == {"100": 10}


@pytest.mark.parametrize("mitigate", [False, True])
@pytest.mark.parametrize("angle", [0.7, np.array([0.3]), np.array([0.3, 1.1, 2.5])])
def test_measurements_agree_with_default_qubit(angle, mitigate):
    def circuit():
        qp.RX(angle, "b")
        qp.QubitUnitary(unitary_group.rvs(4, random_state=0), ["b", 3])
        qp.IsingZZ(-2.0, [3, 0])
        qp.Rot(0.1, angle, 0.4, 0)
        return (
            qp.expval(qp.X("b") @ qp.Y(3)),
            qp.expval(qp.X("b")),
            qp.var(qp.Y(0) @ qp.Z("b")),
            qp.expval(0.5 * qp.X(0) - qp.Z(0) @ qp.Z(3) + 2 * qp.I(0)),
            qp.expval(qp.Hermitian(np.array([[1, 0.5j], [-0.5j, 0]]), 3)),
            qp.expval(qp.Projector([1, 0], [0, "b"])),
            qp.expval(qp.I(3)),
            qp.probs([0, "b"]),
            qp.probs(op=qp.X(3)),
        )

    noise = NoiseModel()
    if mitigate:
        noise.add_all_qubit_readout_error(ReadoutError([[0.97, 0.03], [0.1, 0.9]]))
        noise.add_readout_error(ReadoutError([[0.9, 0.1], [0.02, 0.98]]), [1], warnings=False)
    device = remote(AerSimulator(noise_model=noise), mitigate=mitigate)
    got, expected = qp.QNode(circuit, device, shots=SHOTS)(), qp.QNode(circuit, EXACT)()
    assert list(map(np.shape, got)) == list(map(np.shape, expected))
    assert_allclose(flat(got), flat(expected), atol=0.045)


def test_shot_vectors_have_the_shapes_of_default_qubit():
    def circuit():
        qp.RX(np.array([0, np.pi]), 0)
        return qp.expval(qp.Z(0)), qp.sample(qp.Z(0)), qp.sample(wires=0), qp.counts(wires=0)

    got, expected = (qp.QNode(circuit, d, shots=[1, 3, 3])() for d in (remote(), EXACT))
    np.testing.assert_equal(got, expected)


def test_batched_states_and_mid_circuit_measurements():
    def circuit():
        qp.StatePrep(np.array([[1, 0, 0, 0], [0, 0.6, 0.8j, 0]]), [0, 1])
        qp.cond(qp.measure(0), qp.X)(2)
        return qp.probs([1, 2])

    got = qp.QNode(circuit, remote(), shots=SHOTS)()
    assert_allclose(got, [[1, 0, 0, 0], [0, 0.64, 0.36, 0]], atol=0.02)


def test_a_batch_is_one_job_and_a_shape_is_compiled_once(mocker):
    run, compiled = mocker.spy(SamplerV2, "run"), mocker.spy(layout, "transpile")
    tapes = [
        qp.tape.QuantumScript([qp.RX(np.pi * np.arange(4), wire)], [qp.sample(wires=wire)], shots)
        for wire, shots in [("a", 5), ("b", 7), (0, 5)]
    ]
    device = remote()
    for _ in range(2):
        results = qp.execute(tapes, device)
    assert (run.call_count, compiled.call_count) == (2, 1)
    assert [result.sum(axis=(1, 2)).tolist() for result in results] == [
        [0, n, 0, n] for n in (5, 7, 5)
    ]


@pytest.mark.parametrize("backend", [AerSimulator, FakeManilaV2])
def test_seeded_shots_are_repeatable_and_independent(backend):
    ops = [qp.RX(np.full(3, np.pi / 2), 0)]
    tapes = [qp.tape.QuantumScript(ops, [qp.sample(wires=0)], shots) for shots in (2000, 2004)]

    def rows(device):
        results = [*qp.execute(tapes, device), *qp.execute(tapes, device)]
        return np.concatenate([result[:, :2000, 0] for result in results])

    samples = rows(remote(backend()))
    assert np.array_equal(samples, rows(remote(backend())))
    assert abs(np.corrcoef(samples) - np.eye(12)).max() < 0.09


@settings(max_examples=10, derandomize=True, deadline=None)
@given(some.integers(0, 2**32), some.lists(some.integers(1, 2), min_size=1, max_size=2))
def test_the_short_swap_test_is_exact_for_any_state(seed, widths):
    """Also with the ancilla entangled, and another wire measured beside it."""
    rng, n = np.random.default_rng(seed), 2 + 2 * sum(widths)
    wires = iter(range(2, n))
    left, right = ([[next(wires) for _ in range(width)] for width in widths] for _ in range(2))
    angles = rng.uniform(0, 6, (2, n, 3))
    ops = [qp.StronglyEntanglingLayers(angles, range(n)), st.GeneralizedSwapTest(0, left, right)]
    tape = qp.tape.QuantumScript(ops, [qp.probs([0, 1])])
    (short,), _ = remote().preprocess()[0]([tape.copy(shots=1)])
    shape, values, _ = shapes.request_for(short)
    circuit = shape.circuit().assign_parameters(values[0]).remove_final_measurements(False)
    assert "cswap" not in circuit.count_ops()
    assert_allclose(
        Statevector(circuit).probabilities(shape.measured[::-1]), qp.execute([tape], EXACT)[0]
    )


@pytest.mark.parametrize("measured", [partial(qp.probs, [0, 1, 2]), lambda: qp.expval(qp.X(0))])
def test_a_swap_test_stays_whole_when_more_than_its_ancilla_is_read(measured):
    def circuit():
        qp.RY(0.9, 0), qp.RY(0.4, 1), qp.RY(2.1, 2)
        st.GeneralizedSwapTest(0, [[1]], [[2]])
        return measured()

    assert_allclose(
        qp.QNode(circuit, remote(), shots=SHOTS)(), qp.QNode(circuit, EXACT)(), atol=0.03
    )


@pytest.mark.parametrize("readout", ["ancilla", "bell", "inversion"])
def test_the_layers_gradient_takes_two_jobs(readout, mocker):
    run = mocker.spy(SamplerV2, "run")
    x = pnp.array([[0.4], [-1.0]], requires_grad=False)
    weights = pnp.array([[[1.0, 0.4], [0.0, 1.0]]])

    def outputs(weights):
        st.ProductLayer(x, weights, readout=readout)
        return st.ModuleOutputs()

    stock = qp.device("qiskit.remote", wires=5, backend=AerSimulator(seed_simulator=1))
    sampled = st.split_modules(qp.QNode(outputs, stock, shots=SHOTS))
    exact = qp.QNode(outputs, qp.device("swaptest.qubit"))
    assert_allclose(qp.jacobian(sampled)(weights), qp.jacobian(exact)(weights), atol=0.05)
    assert run.call_count == 2


def test_a_stock_device_lends_its_options_and_tracker():
    with pytest.warns(UserWarning, match="resilience_level"):
        stock = qp.device(
            "qiskit.remote", ["x", "y"], FakeManilaV2(), initial_layout=[3, 4], resilience_level=1
        )
        device = SwapTestRemote.from_stock(stock)
    tape = qp.tape.QuantumScript([qp.CNOT(["x", "y"])], [qp.probs()], 10)
    with qp.Tracker(stock) as tracker:
        qp.execute([tape, tape], device)
    assert (tracker.totals["jobs"], tracker.totals["shots"]) == (1, 20)
    (compiled,) = device._chip._compiled.values()
    assert compiled.measured.tolist() == [[3, 4]]


@pytest.mark.parametrize("density_qubits", [0, 10])
def test_a_fake_backend_is_simulated_as_by_its_own_noise_model(mocker, density_qubits):
    mocker.patch.object(local, "_DENSITY_QUBITS", density_qubits)
    run = mocker.spy(SamplerV2, "run")
    ops = [st.ProductModule([0.3], [[0.5, 1.0], [0.1, 1.0], [0.2, 0.9]], range(7)), qp.RY(2.5, 7)]
    tape = qp.tape.QuantumScript(ops, [qp.sample(wires=[7, 0])], 100_000)
    (samples,) = qp.execute([tape], remote(FakeGuadalupeV2()))
    ((circuit, values, shots),) = run.call_args.args[1]
    job = FakeGuadalupeV2().run(circuit.assign_parameters(values[0]), shots=shots, seed_simulator=1)
    counts = job.result().get_counts()
    assert (
        chi2_contingency(
            [np.bincount(samples @ [1, 2]), [counts[f"{i:02b}"] for i in range(4)]]
        ).pvalue
        > 0.01
    )
    noiseless = qp.execute([qp.tape.QuantumScript(ops, [qp.probs(0)])], EXACT)[0]
    assert samples[:, 1].mean() > noiseless[1] + 0.05


def test_mitigation_undoes_each_patchs_reported_errors():
    tape = qp.tape.QuantumScript([qp.X(0)], [qp.expval(qp.Z(0))], 100_000)
    plain, corrected = (
        qp.execute([tape], remote(FakeManilaV2(), mitigate=flag))[0] for flag in (False, True)
    )
    assert plain > -0.96 and corrected == pytest.approx(-1, abs=0.006)


def test_no_shots_warns_and_the_device_pickles():
    device = remote(FakeManilaV2())
    circuit = qp.QNode(lambda: qp.sample(wires=0), device)
    with pytest.warns(UserWarning, match="shots=None"):
        assert circuit().shape == (1024, 1)
    twin = pickle.loads(pickle.dumps(device))
    assert qp.QNode(circuit.func, twin, shots=3)().shape == (3, 1)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"backend": "ibm_fez"}, TypeError),
        ({"max_qpu_seconds": float("nan")}, ValueError),
        ({"max_qpu_seconds": "600"}, TypeError),
        ({"pack": 0}, ValueError),
        ({"journal": True}, TypeError),
    ],
)
def test_bad_options(options, error):
    with pytest.raises(error, match=next(iter(options))):
        remote(**options)


def test_bad_circuits():
    with pytest.raises(ValueError, match="finite"):
        qp.execute([qp.tape.QuantumScript([qp.RX(np.nan, 0)], [qp.probs(0)], 1)], remote())
    with pytest.raises(ValueError, match="6 qubits, and the backend has 5"):
        qp.execute([qp.tape.QuantumScript([], [qp.probs(range(6))], 1)], remote(FakeManilaV2()))


def test_without_the_extra():
    code = "import sys; sys.modules['pennylane_qiskit'] = None\n"
    code += "import pennylane_swaptest.devices.remote"
    stderr = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert 'pip install ".[ibm]"' in stderr.splitlines()[-1]
