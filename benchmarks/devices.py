"""``.on`` for each device and readout, against the same circuits written by hand for that device.

python benchmarks/devices.py

The hand-written QNodes take all rows as one batch, and merge their amplitude embeddings.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pennylane as qp
from sklearn.datasets import make_classification
from timing import cell, medians, print_table

import pennylane_swaptest as st

READOUTS = "ancilla", "bell", "inversion"
# Rows, features, N and k, and the devices that can simulate so much in seconds
CASES = {
    (4, 3, 4, 2): ["default.mixed", "qiskit.aer"],
    (20, 3, 4, 2): ["swaptest.qubit", "default.qubit", "lightning.qubit"],
    (100, 7, 10, 2): ["swaptest.qubit", "default.qubit", "lightning.qubit"],
    (20, 100, 4, 1): ["swaptest.qubit", "default.qubit", "lightning.qubit"],
}


def ancilla(x: np.ndarray, weights: np.ndarray, width: int) -> Any:
    pairs = np.arange(1, 1 + 2 * len(weights) * width).reshape(-1, 2, width).tolist()
    for vector, (left, right) in zip(weights, pairs, strict=True):
        qp.AmplitudeEmbedding(x, left)
        qp.AmplitudeEmbedding(vector, right)
    qp.H(0)
    for left, right in pairs:
        for one, other in zip(left, right, strict=True):
            qp.CSWAP([0, one, other])
    qp.H(0)
    return qp.expval(qp.Z(0))


def bell(x: np.ndarray, vector: np.ndarray, width: int) -> Any:
    qp.AmplitudeEmbedding(x, range(width))
    qp.AmplitudeEmbedding(vector, range(width, 2 * width))
    for wire in range(width):
        qp.CNOT([wire, width + wire])
        qp.H(wire)
    return qp.probs()


def inversion(x: np.ndarray, vector: np.ndarray, width: int) -> Any:
    qp.AmplitudeEmbedding(x, range(width))
    qp.adjoint(qp.MottonenStatePreparation(vector, range(width)))
    return qp.probs()


def by_hand(model: Any, X: np.ndarray, device: str, readout: str, shots: int | None) -> np.ndarray:
    n_modules, n_factors, length = model.weights_.shape
    width = (length - 1).bit_length()

    def states(vectors: np.ndarray) -> np.ndarray:
        padded = np.pad(vectors, [(0, 0), (0, 2**width - length)])
        return padded / np.linalg.norm(padded, axis=1, keepdims=True)

    x = states(np.c_[(X - model.mean_) / model.scale_, np.full(len(X), model.constant_)])
    weights = states(model.weights_.reshape(-1, length))
    circuit, wires = {
        "ancilla": (ancilla, 1 + 2 * n_factors * width),
        "bell": (bell, 2 * width),
        "inversion": (inversion, width),
    }[readout]
    qnode = qp.QNode(circuit, qp.device(device, wires=wires), shots=shots, diff_method=None)
    qnode = qp.transforms.merge_amplitude_embedding(qnode)
    if readout == "ancilla":
        outputs = np.array([qnode(x, w, width) for w in weights.reshape(n_modules, n_factors, -1)])
    else:
        bits = np.arange(2**width)
        signs = (-1.0) ** np.bitwise_count(bits[:, None] & bits).ravel()
        values = signs if readout == "bell" else bits == 0
        factors = np.array([qnode(x, w, width) @ values for w in weights])
        outputs = factors.reshape(n_modules, n_factors, -1).prod(1)
    return (model.output_weights_ @ outputs)[0] + model.intercept_


def lines() -> Iterator[list[str]]:
    for (n, d, n_modules, n_factors), devices in CASES.items():
        X, y = make_classification(200, d, n_redundant=0, random_state=0)
        model, X = st.SwapTestClassifier(n_modules, n_factors, random_state=0).fit(X, y), X[:n]
        for readout in READOUTS:
            found = by_hand(model, X[:2], "default.qubit", readout, None)
            assert np.allclose(found, model.decision_function(X[:2]))
        for device in devices:
            rival = "lightning.qubit" if device == "swaptest.qubit" else device
            for shots in [1000] if device == "qiskit.aer" else [None, 1000]:
                cells = []
                for readout in READOUTS:
                    ours = partial(model.on(device, shots, readout).decision_function, X)
                    other = partial(by_hand, model, X, rival, readout, shots)
                    cells.append(cell(*medians(ours, other, seconds=0)))
                yield [
                    f"{n}, {d}, {n_modules}, {n_factors}",
                    f"`{device}`",
                    str(shots or ""),
                    *cells,
                ]


if __name__ == "__main__":
    print_table(["Rows, d, N, k", "Device", "Shots", "Ancilla", "Bell", "Inversion"], lines())
