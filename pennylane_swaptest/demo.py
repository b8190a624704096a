"""``swaptest demo``: both halves of the package, on real data that ships with scikit-learn."""

from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.model_selection import train_test_split

from .networks.classifier import SwapTestClassifier
from .perceptrons import EllipsoidPerceptron

_SHOTS = 8192
_THREE_COLUMNS = [0, 1, 7]  # mean radius, texture and concave points


def run() -> None:
    X, y = load_breast_cancer(return_X_y=True)
    train, test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)
    print(f"Wisconsin breast cancer: {len(train)} rows to train on, {len(test)} held out.\n")

    model = SwapTestClassifier(random_state=0).fit(train, y_train)
    print(f"1. A network of {model.n_modules} modules, 2 factors each, on all 30 features")
    print(f"   Held-out accuracy: {model.score(test, y_test):.3f}")
    _on_devices(model, test, y_test, "inversion", ["default.qubit"])

    train, test = train[:, _THREE_COLUMNS], test[:, _THREE_COLUMNS]
    small = SwapTestClassifier(4, 2, random_state=0).fit(train, y_train)
    print("\n2. The paper's circuit at the size of its hardware run: 4 modules on 3 features")
    print(f"   Accuracy on the held-out rows: {small.score(test, y_test):.3f}")
    _on_devices(small, test, y_test, "ancilla", ["default.qubit", "lightning.qubit"])
    print(f"\n   Its first module, for the first row:\n\n{small.on().draw(test[0], gates=True)}")

    X, y = load_iris(return_X_y=True)
    print("\n3. Perceptrons that tell Iris setosa from the other irises, by their oracle queries")
    for search in ("grover", "sample", "scan"):
        learner = EllipsoidPerceptron(search=search, random_state=0).fit(X, y == 0)
        print(
            f"   search={search!r:9} {learner.n_updates_} updates, {learner.queries_.total:5} "
            f"queries, training accuracy {learner.score(X, y == 0):.3f}"
        )


def _on_devices(model: Any, X: np.ndarray, y: np.ndarray, readout: str, names: list[str]) -> None:
    exact = model.decision_function(X)
    print(f"   As circuits, with the {readout} readout:")
    for name in names:
        for shots in (None, _SHOTS):
            scores = model.on(name, shots, readout, seed=0).decision_function(X)
            print(
                f"     {name:16} {f'{shots} shots' if shots else 'exact':11}"
                f" accuracy {np.mean((scores > 0) == y):.3f},"
                f" largest change in f {np.abs(scores - exact).max():.1e}"
            )
