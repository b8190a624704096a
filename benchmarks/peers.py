"""A whole fit, against sQUlearn's ``QNNClassifier`` and Qiskit Machine Learning's ``VQC``.

They pin other versions of Qiskit, so each runs in an environment of its own:

python -m venv ~/squlearn && ~/squlearn/bin/pip install squlearn
python -m venv ~/vqc && ~/vqc/bin/pip install qiskit-machine-learning
python benchmarks/peers.py --squlearn ~/squlearn/bin/python --vqc ~/vqc/bin/python
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

SEEDS = 3


def tasks() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    X, y = load_iris(return_X_y=True)
    yield "Iris, setosa and versicolor", X[y < 2], y[y < 2]
    yield "Iris, versicolor and virginica", X[y > 0], y[y > 0] - 1
    X, y = load_wine(return_X_y=True)
    yield "Wine, two classes and four columns", X[y < 2, :4], y[y < 2]


def ours(d: int, seed: int) -> Any:
    import pennylane_swaptest as st

    return st.SwapTestClassifier(random_state=seed, verbose=False)


def squlearn(d: int, seed: int) -> Any:
    """A Chebyshev circuit of two layers, with 100 steps of Adam."""
    from squlearn import Executor
    from squlearn.encoding_circuit import ChebyshevPQC
    from squlearn.observables import SummedPaulis
    from squlearn.optimizers import Adam
    from squlearn.qnn import QNNClassifier, SquaredLoss

    classifier = QNNClassifier(
        ChebyshevPQC(num_qubits=d, num_layers=2),
        SummedPaulis(d),
        Executor("qulacs"),
        SquaredLoss(),
        Adam({"lr": 0.1}),
        parameter_seed=seed,
        callback=None,
    )
    return classifier


def vqc(d: int, seed: int) -> Any:
    """The Z feature map and a real-amplitude ansatz, with 100 steps of COBYLA."""
    from qiskit.circuit.library import real_amplitudes, z_feature_map
    from qiskit_machine_learning.algorithms import VQC
    from qiskit_machine_learning.optimizers import COBYLA
    from qiskit_machine_learning.utils import algorithm_globals

    algorithm_globals.random_seed = seed
    classifier = VQC(
        feature_map=z_feature_map(d, reps=1), ansatz=real_amplitudes(d), optimizer=COBYLA(100)
    )
    return classifier


MODELS = {"ours": ours, "squlearn": squlearn, "vqc": vqc}
RANGES = {"squlearn": (-0.9, 0.9), "vqc": (0, 1)}


def measure(name: str) -> list[tuple[float, float]]:
    """For each task, the median seconds of a fit and the mean accuracy on 30% held out."""
    results = []
    for _, X, y in tasks():
        seconds, scores = [], []
        for seed in range(SEEDS):
            X_train, X_test, y_train, y_test = train_test_split(
                X, y, test_size=0.3, stratify=y, random_state=seed
            )
            if name != "ours":  # Their features are angles.
                scaler = MinMaxScaler(RANGES[name], clip=True).fit(X_train)
                X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
            model = MODELS[name](X.shape[1], seed)
            start = time.perf_counter()
            model.fit(X_train, y_train)
            seconds.append(time.perf_counter() - start)
            scores.append(np.mean(np.ravel(model.predict(X_test)) == y_test))
        results.append((float(np.median(seconds)), float(np.mean(scores))))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--squlearn", metavar="PYTHON")
    parser.add_argument("--vqc", metavar="PYTHON")
    parser.add_argument("--measure", choices=MODELS, help=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    if name := options.pop("measure"):
        print(json.dumps(measure(name)))
        return
    found = {}
    for name, python in {"ours": sys.executable, **options}.items():
        if python:
            output = subprocess.check_output([python, __file__, "--measure", name], text=True)
            found[name] = json.loads(output.splitlines()[-1])
    print("| Task | " + " | ".join(found) + " |\n" + "|---" * (len(found) + 1) + "|")
    for i, (task, _, _) in enumerate(tasks()):
        own = found["ours"][i][0]
        cells = [f"{r[i][0]:.3g} s ({r[i][0] / own:.0f}×), {r[i][1]:.3f}" for r in found.values()]
        print(f"| {task} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
