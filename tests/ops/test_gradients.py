"""Gradients of bare templates where PennyLane's own embedding gives NaN or a wrong number."""

import jax
import numpy as np
import pennylane as qp
import pytest
import torch

import pennylane_swaptest as st

jax.config.update("jax_enable_x64", True)

POINTS = {
    "padding": ([0.3, -1.2, 0.7], [0.5, 0.1, -0.9]),
    "sibling zeros": ([0.0, 0.0, 0.6, 0.8], [0.0, 0.0, 1.0, 2.0]),
    "basis state": ([1.0, 0.0, 0.0], [0.6, 0.0, -0.8]),
    "identical": ([0.0, -1.0], [0.0, -1.0]),
}


def exact(x, w):
    """The derivatives of (x·w)² / (x² w²)."""
    x, w = np.array(x), np.array(w)
    dot, norms = x @ w, (x @ x) * (w @ w)
    return [2 * dot / norms * (b - dot * a / (a @ a)) for a, b in ((x, w), (w, x))]


def qnode(device, method, shots=None):
    @qp.qnode(qp.device(device, wires=5, seed=1), diff_method=method, shots=shots)
    def circuit(x, w):
        st.SwapTestPerceptron(x, w, range(5), constant=None)
        return qp.expval(qp.Z(0))

    return circuit


def gradient(framework, circuit, *args):
    if framework == "autograd":
        return qp.grad(circuit)(*map(qp.numpy.array, args))
    if framework == "torch":
        tensors = [torch.tensor(np.array(a), requires_grad=True) for a in args]
        return torch.autograd.grad(circuit(*tensors), tensors)
    function = jax.grad(circuit, argnums=tuple(range(len(args))))
    return (jax.jit(function) if framework == "jit" else function)(*map(jax.numpy.array, args))


@pytest.mark.parametrize("point", POINTS)
@pytest.mark.parametrize("framework", ["autograd", "torch"])
@pytest.mark.parametrize(
    ("device", "method", "shots"),
    [
        ("default.qubit", "backprop", None),
        ("default.qubit", "adjoint", None),
        ("default.qubit", "parameter-shift", None),
        ("default.qubit", "best", 20_000),
        ("lightning.qubit", "adjoint", None),
        ("default.mixed", "parameter-shift", None),
        ("swaptest.qubit", "backprop", None),
        ("swaptest.qubit", "adjoint", None),
        ("swaptest.qubit", "parameter-shift", None),
        ("swaptest.qubit", "best", 100),
        ("swaptest.qubit", "parameter-shift", 20_000),
    ],
)
def test_every_method_at_every_point(point, framework, device, method, shots):
    found = gradient(framework, qnode(device, method, shots), *POINTS[point])
    np.testing.assert_allclose(found, exact(*POINTS[point]), atol=0.06 if shots else 1e-7)


@pytest.mark.parametrize(
    ("framework", "device", "method", "shots"),
    [
        ("jax", "default.qubit", "backprop", None),
        ("jax", "swaptest.qubit", "best", 100),
        ("jit", "default.qubit", "backprop", None),
        ("jit", "lightning.qubit", "adjoint", None),
        ("jit", "swaptest.qubit", "best", None),
        ("jit", "swaptest.qubit", "best", 20_000),
    ],
)
def test_jax(framework, device, method, shots):
    point = POINTS["basis state"]
    found = gradient(framework, qnode(device, method, shots), *point)
    np.testing.assert_allclose(found, exact(*point), atol=0.06 if shots else 1e-7)


@pytest.mark.parametrize("framework", ["autograd", "torch"])
@pytest.mark.parametrize(
    ("device", "method"),
    [
        ("default.qubit", "backprop"),
        ("default.qubit", "parameter-shift"),
        ("lightning.qubit", "adjoint"),
        ("swaptest.qubit", "best"),
    ],
)
def test_complex_weights(framework, device, method):
    x, parts = np.array([1j, 0.5, 0, -1]), np.array([[1.0, 0, 0, 0], [0.3, 0, 0, -2]])
    circuit = qnode(device, method)
    found = gradient(framework, lambda p: circuit(x, p[0] + 1j * p[1]), parts)
    reference = torch.tensor(parts, requires_grad=True)
    w = torch.complex(*reference)
    (torch.vdot(w, torch.tensor(x)).abs() ** 2 / (reference**2).sum() / 2.25).backward()
    np.testing.assert_allclose(
        qp.math.reshape(qp.math.stack(found), (2, 4)), reference.grad, atol=1e-7
    )


def test_second_derivatives_at_a_basis_state():
    x, w = (torch.tensor(v, dtype=torch.float64) for v in POINTS["basis state"])
    found = torch.autograd.functional.hessian(lambda v: qnode("default.qubit", "backprop")(v, w), x)
    expected = torch.autograd.functional.hessian(lambda v: (v @ w) ** 2 / (v @ v), x)
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize(
    ("device", "method", "shots", "transform"),
    [
        ("swaptest.qubit", "parameter-shift", None, False),
        ("swaptest.qubit", "best", 100, False),
        ("default.qubit", "best", 20_000, True),
        ("default.mixed", "backprop", None, True),
        ("lightning.qubit", "parameter-shift", None, True),
    ],
)
def test_a_batch_of_trainable_inputs(device, method, shots, transform):
    rows, w = [[1.0, 0, 0], [0.3, -1.2, 0.7]], [0.6, 0, -0.8]
    circuit = qnode(device, method, shots)
    circuit = st.split_modules(circuit) if transform else circuit
    by_rows, by_w = gradient("torch", lambda *args: circuit(*args).sum(), rows, w)
    expected = np.array([exact(row, w) for row in rows])
    np.testing.assert_allclose(by_rows, expected[:, 0], atol=0.06 if shots else 1e-7)
    np.testing.assert_allclose(by_w, expected[:, 1].sum(0), atol=0.06 if shots else 1e-7)


@pytest.mark.parametrize(
    "device", ["swaptest.qubit", "default.qubit", "default.mixed", "lightning.qubit"]
)
def test_pennylanes_own_embedding_is_made_safe(device):
    @st.split_modules
    @qp.qnode(qp.device(device, wires=5))
    def circuit(x, w):
        qp.AmplitudeEmbedding(x, [1, 2], pad_with=0, normalize=True)
        qp.AmplitudeEmbedding(w, [3, 4], pad_with=0, normalize=True)
        st.GeneralizedSwapTest(0, [[1, 2]], [[3, 4]])
        return qp.expval(qp.Z(0))

    point = POINTS["basis state"]
    np.testing.assert_allclose(gradient("torch", circuit, *point), exact(*point), atol=1e-7)
