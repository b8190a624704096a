"""SwapTestLayer against plain torch on the paper's formula."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pennylane as qp
import pytest
import torch

import pennylane_swaptest as st
from pennylane_swaptest.devices import target

READOUTS = ["ancilla", "bell", "inversion"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def formula(x, weights, mask=None):
    x = torch.cat([x, torch.ones_like(x[..., :1])], -1)[..., None, None, :]
    if mask is not None:
        mask = torch.tensor(np.pad(mask, ((0, 0), (0, 0), (0, 1)), constant_values=True))
        x, weights = x * mask, weights * mask
    return ((x * weights).sum(-1) ** 2 / (x**2).sum(-1) / (weights**2).sum(-1)).prod(-1)


def assert_same(found, expected, parameters, tolerance):
    mix = torch.linspace(-1, 0.5, found.numel()).reshape(found.shape)
    results = [
        (v, *torch.autograd.grad((v * mix).sum(), parameters, retain_graph=True))
        for v in (found, expected)
    ]
    torch.testing.assert_close(*results, atol=tolerance, rtol=0)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(
    ("device", "method", "shots"),
    [
        ("swaptest.qubit", "best", None),
        ("swaptest.qubit", "best", 20_000),
        ("swaptest.qubit", "parameter-shift", 20_000),
        ("default.qubit", "backprop", None),
        ("default.qubit", "adjoint", None),
        ("default.qubit", "best", 20_000),
        ("lightning.qubit", "best", None),
        ("lightning.qubit", "parameter-shift", None),
        ("default.mixed", "best", None),
    ],
)
def test_values_and_gradients_at_singular_points(device, method, shots, readout):
    """Padding, a basis state, sibling zeros and unit norm, behind a Linear."""
    mask = np.array([[[True, True], [True, device != "default.mixed"]]])
    layer = st.SwapTestLayer(
        2,
        1,
        2,
        device=device,
        shots=shots,
        readout=readout,
        diff_method=method,
        features=mask if device == "default.mixed" else None,
    ).double()
    layer.weights.data = torch.tensor([[[0, 0, 1.0], [0.6, 0, -0.8]]]).double()
    front = torch.nn.Linear(2, 2, bias=False).double()
    x = front(torch.tensor([[0, 0], [1.0, -2]]).double())
    tolerance = 0.05 if shots else 1e-6
    assert_same(layer(x), formula(x, layer.weights, mask), (front.weight, layer.weights), tolerance)


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("device", ["swaptest.qubit", "default.qubit", "lightning.qubit"])
def test_split_inputs_in_pieces(monkeypatch, device, readout):
    monkeypatch.setattr(target, "_CHUNK_CIRCUITS", 3)
    mask = np.array([[[1, 0, 0], [1, 1, 1]], [[0, 1, 1], [0, 0, 1]]], bool)
    layer = st.SwapTestLayer(3, 2, 2, device=device, readout=readout, features=mask).double()
    x = torch.randn(4, 3, dtype=torch.float64, requires_grad=True)
    assert_same(layer(x), formula(x, layer.weights, mask), (x, layer.weights), 1e-6)


def test_backpropagation_keeps_no_states_between_pieces(monkeypatch):
    monkeypatch.setattr(target, "_CHUNK_CIRCUITS", 4)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda t: kept.append(t.numel()) or t, lambda t: t
    ):
        st.SwapTestLayer(3, 2, 2, device="default.qubit")(torch.randn(8, 3))
    assert max(kept) < 2**9


def test_on_aer():
    layer = st.SwapTestLayer(1, 1, 2, device="qiskit.aer", shots=4000, readout="inversion")
    layer.weights.data = torch.tensor([[[0, 1.0], [0.6, 0.8]]])
    x = torch.tensor([[0.5]], requires_grad=True)
    assert_same(layer(x), formula(x, layer.weights), (x, layer.weights), 0.1)


def entangling(x, wires):
    qp.AngleEmbedding(x, wires)
    qp.IsingZZ(x[..., 0] * x[..., 1], wires)


@pytest.mark.parametrize("encoding", [entangling, qp.IQPEmbedding])
@pytest.mark.parametrize(
    ("device", "readout", "method"),
    [
        ("swaptest.qubit", "ancilla", "best"),
        ("default.qubit", "ancilla", "best"),
        ("lightning.qubit", "bell", "best"),
        ("default.qubit", "inversion", "parameter-shift"),
    ],
)
def test_encodings(encoding, device, readout, method):
    layer = st.SwapTestLayer(
        2, 1, 2, encoding=encoding, device=device, readout=readout, diff_method=method
    ).double()
    assert layer.weights.dtype == torch.complex128
    x = torch.randn(2, 2, dtype=torch.float64, requires_grad=True)
    states = qp.QNode(
        lambda: (encoding(x, wires=[0, 1]), qp.state())[1], qp.device("default.qubit")
    )()
    weights = layer.weights / layer.weights.norm(dim=-1, keepdim=True)
    expected = (torch.einsum("bd,nkd->bnk", states, weights.conj()).abs() ** 2).prod(-1)
    assert_same(layer(x), expected, (x, layer.weights), 1e-6)


@pytest.mark.parametrize("device", ["swaptest.qubit", "default.mixed"])
def test_quantum_data(device):
    layer = st.SwapTestLayer(2, 1, 2, encoding=qp.StatePrep, device=device)
    layer.weights.data = torch.tensor([[[1, 1j], [1, 0]]])
    found = layer(np.array([[1, 1j], [1, -1j]]) / 2**0.5)
    torch.testing.assert_close(found, torch.tensor([[0.5], [0]]))


def test_adam_trains_complex_weights():
    layer, x = st.SwapTestLayer(2, 1, encoding=qp.StatePrep).double(), [0.6, 0.8j]
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.1)
    for _ in range(80):
        optimiser.zero_grad()
        (-layer(x)).backward()
        optimiser.step()
    assert layer(x) > 0.99


def test_an_encodings_own_parameters_train():
    class Scaled(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = torch.nn.Parameter(torch.ones(2))

        def forward(self, x, wires):
            qp.AngleEmbedding(x * self.gain, wires)

    layer, x = st.SwapTestLayer(2, 2, encoding=Scaled()), torch.randn(3, 2)
    expected = layer(x)
    layer.device = "lightning.qubit"
    assert_same(layer(x), expected, list(layer.parameters()), 1e-5)
    assert set(layer.state_dict()) == {"weights", "encoding.gain"}


def test_an_encoding_that_would_read_rows_as_features_is_refused():
    layer = st.SwapTestLayer(
        2, 1, encoding=lambda x, wires: [qp.RY(x[i], w) for i, w in enumerate(wires)]
    )
    with pytest.raises(ValueError, match=r"inputs\[\.\.\., i\]"):
        layer(torch.randn(2, 2))


@pytest.mark.parametrize("device", ["swaptest.qubit", "default.qubit"])
@pytest.mark.parametrize("leading", [(), (1,), (4,), (2, 3), (0,), (2, 0)])
def test_leading_dimensions(device, leading):
    layer, x = st.SwapTestLayer(3, 2, device=device), torch.randn(*leading, 3)
    assert_same(layer(x), formula(x, layer.weights), layer.weights, 1e-5)


@pytest.mark.parametrize("convert", [list, np.array, pd.DataFrame, torch.tensor])
def test_integer_inputs(convert):
    layer, x = st.SwapTestLayer(2, 3), [[1, 2], [0, 0]]
    torch.testing.assert_close(layer(convert(x)), formula(torch.tensor(x).float(), layer.weights))


@pytest.mark.parametrize("device", ["swaptest.qubit", "default.qubit"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
@pytest.mark.parametrize("shots", [None, 10_000])
def test_dtypes(device, dtype, shots):
    layer, x = (
        st.SwapTestLayer(2, 3, device=device, shots=shots).to(dtype),
        torch.randn(4, 2).to(dtype),
    )
    torch.testing.assert_close(layer(x), formula(x, layer.weights), atol=0.05, rtol=0)


def test_new_weights_are_the_ones_used():
    layer, x, new = st.SwapTestLayer(2, 3), torch.randn(4, 2), torch.randn(3, 3, 1, 3)
    torch.testing.assert_close(
        torch.func.functional_call(layer, {"weights": new[0]}, x), formula(x, new[0])
    )
    layer.load_state_dict({"weights": new[1]}, assign=True)
    torch.testing.assert_close(layer(x), formula(x, new[1]))
    layer.weights = torch.nn.Parameter(new[2])
    torch.testing.assert_close(layer(x), formula(x, new[2]))


def test_per_sample_gradients():
    layer, x = st.SwapTestLayer(2, 3), torch.randn(4, 2)

    def each(function):
        return torch.vmap(torch.func.grad(lambda w, row: function(w, row).sum()), (None, 0))(
            layer.weights, x
        )

    found = each(lambda w, row: torch.func.functional_call(layer, {"weights": w}, row))
    torch.testing.assert_close(found, each(lambda w, row: formula(row, w)))


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize(
    "name", ["swaptest.qubit", "default.qubit", "lightning.qubit", "default.mixed", "qiskit.aer"]
)
def test_copies_after_use(name, by_name):
    device = name if by_name else qp.device(name, wires=3)
    shots = 4000 if name == "qiskit.aer" else None
    layer, x = st.SwapTestLayer(1, 1, device=device, shots=shots), torch.randn(2, 1)
    expected = layer(x)
    for twin in (copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))):
        assert twin.weights is not layer.weights and twin.device.name == name
        torch.testing.assert_close(twin(x), expected, atol=0.1 if shots else 1e-6, rtol=0)


@pytest.mark.parametrize(
    "name", ["swaptest.qubit", "default.qubit", "lightning.qubit", "default.mixed"]
)
def test_settings_change_after_use_and_torch_seeds_the_shots(name):
    layer, x = st.SwapTestLayer(1, 2), torch.randn(20, 1)
    layer(x)
    layer.device, layer.shots, layer.readout = name, 4, "inversion"
    draws = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        draws.append(layer(x).detach())
    assert layer.device.name == name
    assert set(draws[0].flatten().tolist()) <= {0, 0.25, 0.5, 0.75, 1}
    assert draws[0].equal(draws[1]) and not draws[0].equal(draws[2])


def test_threads_share_a_layer():
    layer, x = st.SwapTestLayer(1, 2, device="lightning.qubit"), torch.randn(6, 10, 1)
    with ThreadPoolExecutor(3) as pool:
        torch.testing.assert_close(torch.stack(list(pool.map(layer, x))), formula(x, layer.weights))


def test_is_a_torch_layer_that_draws():
    layer = st.SwapTestLayer(1, 1, device="default.qubit")
    assert isinstance(layer, qp.qnn.TorchLayer)
    assert "SWAP" in qp.draw(layer, level="device")(torch.ones(1))
    assert qp.specs(layer, level="device")(torch.ones(1)).resources.gate_types["CSWAP"] == 1
    assert "default.qubit" in repr(layer)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: st.SwapTestLayer(2, 1)(torch.ones(4, 3)), r"shape \(\.\.\., 2\)"),
        (lambda: st.SwapTestLayer(2, 1)([1, np.nan]), "NaN"),
        (lambda: st.SwapTestLayer(2, 1, constant=None)([0, 0]), "zero vector"),
        (lambda: st.SwapTestLayer(2, 0), "n_modules"),
        (lambda: st.SwapTestLayer(2, 1, shots=0), "shots"),
        (lambda: st.SwapTestLayer(2, 1, readout="x"), "readout must be one of"),
        (
            lambda: st.SwapTestLayer(2, 1, device=qp.device("default.qubit", wires=4)),
            "need 5 wires",
        ),
        (lambda: st.SwapTestLayer(784, 1, 3, device="lightning.qubit"), "61 qubits.*inversion"),
        (lambda: st.SwapTestLayer(784, 1, encoding=entangling), "n_qubits"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("rows", [1, 2, 4], ids=["one", "a register's wires", "its amplitudes"])
@pytest.mark.parametrize(
    "device", ["swaptest.qubit", "default.qubit", "default.mixed", "lightning.qubit", "qiskit.aer"]
)
def test_float32_with_shots_in_batches_that_look_like_other_axes(device, rows, readout):
    layer = st.SwapTestLayer(3, 2, device=device, shots=10_000, readout=readout)
    x = torch.randn(rows, 3)
    torch.testing.assert_close(layer(x), formula(x, layer.weights), atol=0.05, rtol=0)
    layer.shots = 1
    with torch.no_grad():
        assert layer(x).shape == (rows, 2) and set(layer(x).flatten().tolist()) <= {-1, 0, 1}


def test_a_seeded_aer_gives_each_circuit_its_own_shots():
    device = qp.device("qiskit.aer", wires=3, seed_simulator=1)
    outputs = st.SwapTestLayer(1, 1, device=device, shots=10)(torch.ones(40, 1))
    assert len(outputs.unique()) > 1


@pytest.mark.parametrize("n_modules", [2, 10, 40])
@pytest.mark.parametrize("size", [1e-25, 1, 1e25])
def test_inputs_whose_squares_leave_float32(n_modules, size):
    layer, x = st.SwapTestLayer(3, n_modules, 2), (size * torch.randn(5, 3)).requires_grad_()
    assert layer(x).is_contiguous()
    expected = formula(x.double(), layer.weights.double()).float()
    assert_same(layer(x), expected, (x, layer.weights), 1e-5)
