"""Fused circuits against their gates."""

import itertools

import jax
import numpy as np
import pennylane as qp
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some

import pennylane_swaptest as st
from pennylane_swaptest.devices import fusion, resolve, split, target

jax.config.update("jax_enable_x64", True)

READOUTS = ["ancilla", "bell", "inversion"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=some.integers(0, 999),
    readout=some.sampled_from(READOUTS),
    name=some.sampled_from(["default.qubit", "lightning.qubit"]),
    batch=some.sampled_from([(), (1,), (4,)]),
    is_complex=some.booleans(),
)
def test_any_layer_on_any_labels(seed, readout, name, batch, is_complex):
    rng = np.random.default_rng(seed)
    x, weights = (rng.normal(size=(*shape, 2)) @ [1, 1j] for shape in ((*batch, 3), (2, 2, 4)))
    x, weights = (x, weights) if is_complex else (x.real, weights.real)
    mask = (rng.random((2, 2, 3)) < 0.5) | np.eye(3, dtype=bool)[0]
    chosen = resolve(qp.device(name, wires=rng.permutation(10).tolist()), 9)
    layer = st.ProductLayer(x, weights, chosen.wires, features=mask, readout=readout)
    tape = qp.tape.QuantumScript([layer], [st.ModuleOutputs()])
    (found,), (expected,) = (
        split.execute([tape], chosen),
        qp.execute([tape], qp.device("swaptest.qubit")),
    )
    np.testing.assert_allclose(found, expected, atol=1e-12, strict=True)


@pytest.mark.parametrize("method", ["backprop", "adjoint", "parameter-shift"])
def test_a_users_own_circuit_keeps_its_state_and_gradient(method):
    @qp.qnode(qp.device("default.qubit"), diff_method=method)
    def circuit(weights):
        st.ProductModule([0.3, -1], weights, list("abcde"))
        qp.CRY(0.4, ["a", "c"])
        return qp.expval(qp.X("c") @ qp.Z("e"))

    weights = torch.tensor([[0.0, 0.5, -2]], dtype=torch.float64, requires_grad=True)
    found, expected = (
        (value, *torch.autograd.grad(value, weights))
        for value in (st.split_modules(circuit)(weights), circuit(weights))
    )
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("snapshot", [False, True])
def test_only_hadamards_that_nothing_follows_are_moved(snapshot):
    @qp.qnode(qp.device("default.qubit"))
    def circuit():
        st.VectorEmbedding(np.arange(16.0), list("abcd"))
        for wire in "dcab":
            qp.H(wire)
        if snapshot:
            qp.Snapshot()
        qp.RY(0.3, "a")
        return qp.probs(list("abcd"))

    found, expected = (qp.snapshots(each)() for each in (st.split_modules(circuit), circuit))
    for key in expected:
        np.testing.assert_allclose(found[key], expected[key], atol=1e-12)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("framework", ["autograd", "jax", "jit"])
@pytest.mark.parametrize(
    ("name", "method"),
    [("default.qubit", "best"), ("default.qubit", "parameter-shift"), ("lightning.qubit", "best")],
)
def test_gradients_in_other_frameworks(name, method, framework, readout):
    x, weights = np.array([[0.3, -1], [0, 0]]), np.array([[[0, 0, 1.0]], [[0.5, -2, 1]]])

    def total_on(device, **options):
        def circuit(weights):
            st.ProductLayer(x, weights, readout=readout)
            return st.ModuleOutputs()

        qnode = st.split_modules(qp.QNode(circuit, qp.device(device, wires=5), **options))
        return lambda weights: qnode(weights).sum()

    expected = qp.grad(total_on("swaptest.qubit"))(qp.numpy.array(weights))
    total = total_on(name, diff_method=method)
    if framework == "autograd":
        found = qp.grad(total)(qp.numpy.array(weights))
    else:
        found = (jax.jit(jax.grad(total)) if framework == "jit" else jax.grad(total))(weights)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("listed", [0, 10])
@pytest.mark.parametrize(
    ("name", "method"),
    [
        *itertools.product(["default.qubit", "lightning.qubit"], ["best", "adjoint"]),
        *itertools.product(["default.mixed", "reference.qubit"], ["best"]),
    ],
)
def test_a_layer_with_and_without_anything_to_train(monkeypatch, name, method, listed, readout):
    monkeypatch.setattr(split, "_LISTED_WIRES", listed)
    layer, x = st.SwapTestLayer(1, 2, readout=readout, diff_method=method), torch.randn(3, 1)
    expected, layer.device = layer(x).detach(), name
    torch.testing.assert_close(layer(x), expected)
    with torch.no_grad():
        torch.testing.assert_close(layer(x), expected)
    torch.testing.assert_close(layer.requires_grad_(False)(x), expected)


def test_a_device_with_noise_on_its_gates_still_gets_them():
    noise = {qp.noise.op_eq(qp.RY): qp.noise.partial_wires(qp.DepolarizingChannel, 0.75)}
    noisy = qp.add_noise(qp.device("default.mixed"), qp.NoiseModel(noise))
    kernel = st.swap_test_kernel([[1, 0]], [[1, 0], [0, 1]], 2, device=noisy)
    np.testing.assert_allclose(kernel, 0.5**2)  # Each register is fully mixed.


def test_more_states_than_fit_stay_gates(monkeypatch):
    @st.split_modules
    @qp.qnode(qp.device("default.qubit"))
    def circuit(x):
        st.ProductModule(x, np.ones((1, 2)), range(3))
        return qp.expval(qp.Z(0))

    def first_operation(rows):
        return qp.workflow.construct_batch(circuit, level="user")(np.ones((rows, 1)))[0][0][0].name

    monkeypatch.setattr(target, "_CHUNK_BYTES", 2**12)
    assert (first_operation(20), first_operation(40)) == ("StatePrep", "ProductModule")


@pytest.mark.parametrize("readout", ["bell", "inversion"])
@pytest.mark.parametrize(
    "name", ["default.qubit", "lightning.qubit", "default.mixed", "reference.qubit", "qiskit.aer"]
)
def test_wide_registers(monkeypatch, name, readout):
    monkeypatch.setattr(split, "_LISTED_WIRES", 1)
    monkeypatch.setattr(fusion, "_MATRIX_WIRES", 1)
    X = np.random.default_rng(0).normal(size=(3, 4))
    for shots, tolerance in [(20_000, 0.03)] + [(None, 1e-12)] * (name != "qiskit.aer"):
        found = st.swap_test_kernel(X, device=name, shots=shots, readout=readout)
        np.testing.assert_allclose(found, st.swap_test_kernel(X), atol=tolerance)
