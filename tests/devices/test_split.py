"""The transform and ``resolve``."""

import subprocess
import sys

import numpy as np
import pennylane as qp
import pytest

import pennylane_swaptest as st
from pennylane_swaptest.devices import resolve, target

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(7, 1)), RNG.normal(size=(3, 2, 2))
ROWS = np.c_[X, np.ones(7)]
FACTORS = np.einsum("bd,nkd->bnk", ROWS, W) ** 2 / (ROWS**2).sum(1)[:, None, None] / (W**2).sum(2)


def layer_qnode(device, readout="ancilla", per_circuit=False, **options):
    @st.split_modules
    @qp.qnode(device, **options)
    def circuit(x):
        st.ProductLayer(x, W, device.wires, readout=readout)
        return st.ModuleOutputs(per_circuit)

    return circuit


@pytest.mark.parametrize("readout", ["ancilla", "bell", "inversion"])
@pytest.mark.parametrize("name", ["swaptest.qubit", "default.qubit"])
def test_shot_vectors_and_each_circuits_mean(name, readout):
    device = qp.device(name, wires=list("edcba"), seed=0)
    expected = FACTORS.prod(2, keepdims=True) if readout == "ancilla" else FACTORS
    np.testing.assert_allclose(layer_qnode(device, readout, True)(X), expected, atol=1e-12)
    few, many = layer_qnode(device, readout, shots=(1, 20_000))(X[0])
    assert set(few) <= {-1, 0, 1}
    np.testing.assert_allclose(many, FACTORS[0].prod(1), atol=0.03)


@pytest.mark.parametrize("readout", ["ancilla", "bell", "inversion"])
def test_closed_form_has_the_circuits_shot_noise(readout):
    rows = np.repeat(X[:1], 2000, axis=0)
    ours, gates = (
        layer_qnode(qp.device(name, seed=0), readout, shots=20)(rows)
        for name in ("swaptest.qubit", "default.qubit")
    )
    np.testing.assert_allclose(ours.std(0), gates.std(0), rtol=0.15, atol=2e-3)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("name", ["default.qubit", "swaptest.qubit"])
def test_large_batches_run_in_chunks(monkeypatch, name, size):
    monkeypatch.setattr(target, "_CHUNK_CIRCUITS", size)
    device = qp.device(name)

    @st.split_modules
    @qp.qnode(device)
    def circuit():
        st.ProductModule(X, W[0], range(5))
        return qp.expval(qp.Z(0)), qp.probs(1)

    with qp.Tracker(device) as tracker:
        values, probabilities = circuit()
    assert max(tracker.history["executions"]) <= 2 * size
    np.testing.assert_allclose(values, FACTORS[:, 0].prod(1))
    assert probabilities.shape == (7, 2)


@pytest.mark.parametrize(
    ("name", "d", "qubits"), [("default.qubit", 784, 61), ("default.mixed", 15, 25)]
)
def test_an_oversized_circuit_is_refused(name, d, qubits):
    @st.split_modules
    @qp.qnode(qp.device(name))
    def circuit():
        st.ProductModule(np.ones(d), np.ones((3, d + 1)), range(qubits))
        return qp.expval(qp.Z(0))

    with pytest.raises(ValueError, match=f"{qubits} qubits.*swaptest.qubit"):
        circuit()


def test_a_layer_stands_alone():
    @qp.qnode(qp.device("swaptest.qubit"))
    def circuit():
        st.ProductLayer(X, W)
        return qp.probs(0)

    with pytest.raises(ValueError, match="only operation"):
        circuit()


def test_a_stock_device_asks_for_the_transform():
    tape = qp.tape.QuantumScript([st.ProductLayer(X, W)], [st.ModuleOutputs()])
    with pytest.raises(ValueError, match="split_modules"):
        qp.execute([tape], qp.device("default.qubit"))


def test_resolve_refusals():
    with pytest.raises(ValueError, match=r"need 5 wires.*has 3"):
        resolve(qp.device("default.qubit", wires=3), 5)
    with pytest.raises(ValueError, match=r"no\.such"):
        resolve("no.such", 5)
    with pytest.raises(ValueError, match="needs a backend"):
        resolve("qiskit.remote", 5)
    with pytest.raises(TypeError, match="device must be"):
        resolve(3, 5)


def test_circuits_need_no_heavy_imports():
    script = (
        "import sys, pennylane as qp, pennylane_swaptest as st\n"
        "st.ProductModule, st.split_modules, qp.device('swaptest.qubit')\n"
        "print({'torch', 'numba', 'qiskit', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
