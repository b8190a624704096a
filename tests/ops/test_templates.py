"""The templates on stock devices, against the paper's formulas."""

import numpy as np
import pandas as pd
import pennylane as qp
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as hs

import pennylane_swaptest as st

RNG = np.random.default_rng(0)
X, W = RNG.normal(size=(3, 2)), RNG.normal(size=(2, 3))
MASK = np.array([[True, False, False], [True, True, True]])


def formula(x, weights, constant=1.0, mask=None):
    value = 1.0
    for j, w in enumerate(np.atleast_2d(weights)):
        keep = np.ones(len(x), bool) if mask is None else mask[j]
        v = x[keep] if constant is None else np.append(x[keep], constant)
        w = w[keep if constant is None else np.append(keep, True)]
        value *= abs(np.vdot(w, v)) ** 2 / (np.vdot(v, v) * np.vdot(w, w)).real
    return value


def measure(op, device="default.qubit"):
    tape = qp.tape.QuantumScript([op], [qp.expval(qp.Z(op.wires[0]))])
    return qp.execute([tape], qp.device(device))[0]


@pytest.fixture(params=[False, True], ids=["plain", "graph"])
def graph(request):
    (qp.decomposition.enable_graph if request.param else qp.decomposition.disable_graph)()
    yield
    qp.decomposition.disable_graph()


OPS = {
    "test": lambda: st.GeneralizedSwapTest(0, [[1, 2], [5]], [[3, 4], [6]]),
    "embedding": lambda: st.VectorEmbedding([1.0, 0, -2], [0, 1]),
    "complex embedding": lambda: st.VectorEmbedding([1.0, 2j], [0]),
    "perceptron": lambda: st.SwapTestPerceptron(X[0], W[0], range(5)),
    "module": lambda: st.ProductModule(X[0, :1], W[:, :2], range(5)),
    "masked": lambda: st.ProductModule(W[0, :2], W[:1], list("abc"), features=[True, False]),
}


@pytest.mark.parametrize("name", OPS)
def test_assert_valid(name, graph):
    qp.ops.functions.assert_valid(OPS[name]())


@pytest.mark.parametrize("name", OPS)
def test_decomposes_to_a_gate_set(name, graph):
    op = OPS[name]()
    gate_set = {"RY", "RZ", "PhaseShift", "CNOT", "Hadamard", "CSWAP"}
    (tape,), _ = qp.transforms.decompose(qp.tape.QuantumScript([op]), gate_set=gate_set)
    assert {gate.name for gate in tape} <= gate_set
    np.testing.assert_allclose(qp.matrix(tape, op.wires), qp.matrix(op), atol=1e-12)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    hs.integers(1, 7),
    hs.integers(1, 2),
    hs.sampled_from([None, 1.0, -0.3]),
    hs.booleans(),
    hs.booleans(),
    hs.integers(0, 99),
)
def test_module_is_the_formula(d, k, constant, imaginary, masked, seed):
    rng = np.random.default_rng(seed)

    def draw(*shape):
        return rng.normal(size=shape) + (1j * rng.normal(size=shape) if imaginary else 0)

    x, w = draw(2, d), draw(*st.ProductModule.shape(d, k, constant=constant))
    mask = (rng.random((k, d)) < 0.5) | (np.arange(d) == seed % d) if masked else None
    n = st.ProductModule.wires_needed(d, k, constant=constant, features=mask)
    op = st.ProductModule(
        x, w, [f"q{i}" for i in rng.permutation(n)], constant=constant, features=mask
    )
    expected = [formula(row, w, constant, mask) for row in x]
    for device in ("default.qubit", "swaptest.qubit"):
        np.testing.assert_allclose(measure(op, device), expected, atol=1e-12)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    hs.lists(hs.sampled_from([0, 0, 1, -2, 0.5j, 1 - 1j]), min_size=1, max_size=9).filter(any),
    hs.booleans(),
)
def test_embedding_prepares_the_vector_with_its_phase(vector, trainable):
    vector = np.array(vector) * 1.0
    op = st.VectorEmbedding(torch.tensor(vector, requires_grad=trainable), range(4))
    expected = np.pad(vector, (0, 16 - len(vector))) / np.linalg.norm(vector)
    matrix = qp.math.toarray(qp.math.detach(qp.matrix(op)))
    np.testing.assert_allclose(matrix[:, 0], expected, atol=1e-12)
    np.testing.assert_allclose(matrix, qp.matrix(st.VectorEmbedding(vector, range(4))), atol=1e-12)


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_embedding_cost(n):
    names = [op.name for op in st.VectorEmbedding(np.ones(2**n), range(n)).decomposition()]
    assert (names.count("RY"), names.count("CNOT")) == (2**n - 1, 2**n - n - 1)


def test_perceptron_probability_is_equation_5():
    @qp.qnode(qp.device("default.qubit"))
    def circuit():
        st.SwapTestPerceptron([3, 4], [1, 2, 2], range(9))
        return qp.probs(0)

    assert circuit()[0] == pytest.approx((1 + (3 + 8 + 2) ** 2 / (26 * 9)) / 2)


def test_swap_test_is_the_exact_unitary():
    swap = qp.matrix(qp.SWAP([1, 3]) @ qp.SWAP([2, 4]), wire_order=[1, 2, 3, 4])
    even, odd = (np.eye(16) + swap) / 2, (np.eye(16) - swap) / 2
    matrix = qp.matrix(st.GeneralizedSwapTest(0, [[1, 2]], [[3, 4]]), wire_order=range(5))
    np.testing.assert_allclose(matrix, np.block([[even, odd], [odd, even]]), atol=1e-12)


@pytest.mark.parametrize("device", ["default.qubit", "swaptest.qubit", "lightning.qubit"])
def test_adjoint_and_control(device, graph):
    @qp.qnode(qp.device(device, wires=6))
    def there_and_back():
        st.SwapTestPerceptron(X[0], W[0], range(5))
        qp.adjoint(st.SwapTestPerceptron)(X[0], W[0], range(5))
        return qp.probs()

    @qp.qnode(qp.device(device, wires=6))
    def controlled():
        qp.Hadamard(5)
        qp.ctrl(st.SwapTestPerceptron, 5)(X[0], W[0], range(5))
        return qp.expval(qp.Z(0))

    assert there_and_back()[0] == pytest.approx(1)
    assert controlled() == pytest.approx((1 + formula(X[0], W[0])) / 2)


def test_draw_and_specs():
    @qp.qnode(qp.device("default.qubit"))
    def circuit():
        st.ProductModule(X[0], W, range(9))
        return qp.expval(qp.Z(0))

    assert "ProductModule" in qp.draw(circuit)()
    assert qp.specs(circuit, level="device")().resources.gate_types == {
        "RY": 12,
        "CNOT": 4,
        "Hadamard": 2,
        "CSWAP": 4,
    }


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.array,
        np.int8,
        np.float32,
        pd.Series,
        torch.tensor,
        lambda x: [torch.tensor(v) for v in x],
    ],
)
@pytest.mark.parametrize("device", ["default.qubit", "swaptest.qubit"])
def test_inputs_as_users_have_them(convert, device):
    op = st.ProductModule(convert([100, -2]), W.tolist(), range(9))
    assert float(measure(op, device)) == pytest.approx(formula(np.array([100, -2]), W), rel=1e-5)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("device", ["default.qubit", "swaptest.qubit"])
def test_extreme_magnitudes(scale, device):
    op = st.SwapTestPerceptron(X[0] * scale, W[0, :2] / scale, range(3), constant=None)
    assert measure(op, device) == pytest.approx(formula(X[0], W[0, :2], None))


def test_wires_needed():
    assert st.ProductModule.wires_needed(784, 3) == 61
    assert st.ProductModule.wires_needed(4, 1, constant=None) == 5
    assert st.ProductModule.wires_needed(3, 2, features=MASK) == 1 + 2 + 4
    assert (st.SwapTestPerceptron.wires_needed(3), st.SwapTestPerceptron.shape(3)) == (5, (4,))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda: st.ProductModule([[1, 2, 3], [0, 0, 0]], W, range(9), constant=None),
            r"inputs\[1\] is a zero vector",
        ),
        (lambda: st.ProductModule([0, 0], W, range(9), constant=0), "zero vector.*constant"),
        (
            lambda: st.ProductModule([0, 1, 1], W, range(9), constant=None, features=MASK),
            "zero vector.*one factor",
        ),
        (lambda: st.ProductModule([1, 2], W * [[1], [0]], range(9)), r"weights\[1\] is a zero"),
        (lambda: st.ProductModule([1, np.nan], W, range(9)), r"NaN or infinity at inputs\[1\]"),
        (lambda: st.ProductModule(X, torch.tensor(W) * np.inf, range(9)), "weights must be finite"),
        (lambda: st.ProductModule([1, 2, 3], W, range(9)), r"shape \(k, 4\).*got shape \(2, 3\)"),
        (lambda: st.ProductModule(X[None], W, range(9)), "inputs must have shape"),
        (lambda: st.ProductModule([[1, 2], [3]], W, range(9)), "rectangular"),
        (lambda: st.SwapTestPerceptron(X, W, range(9)), r"shape \(3,\)"),
        (lambda: st.ProductModule(X, W, range(8)), "needs 9 wires; got 8"),
        (lambda: st.ProductModule(X, W, range(9), features=MASK), "must broadcast"),
        (lambda: st.ProductModule(X, W, range(9), features=[False, False]), "a column"),
        (lambda: st.VectorEmbedding([1, 2, 3], [0]), "need 2 wires"),
        (lambda: st.GeneralizedSwapTest(0, [[1]], [[2], [3]]), "same number"),
        (lambda: st.GeneralizedSwapTest(0, [[1]], [[2, 3]]), "same width"),
        (lambda: st.GeneralizedSwapTest(0, [[1]], [[0]]), "share wires"),
        (lambda: st.GeneralizedSwapTest(0, [1, 2], [3, 4]), "list of registers"),
    ],
)
def test_refusals_name_the_cause(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_wrong_types():
    with pytest.raises(TypeError, match="numbers"):
        st.ProductModule(["a", "b"], W, range(9))
    with pytest.raises(TypeError, match="Boolean"):
        st.ProductModule(X, W, range(9), features=[0, 1])
