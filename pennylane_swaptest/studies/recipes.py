"""The two ways to train a network, and the trials that score one."""

from itertools import islice
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import KFold

from ..datasets import image_patches, make_parity, make_spirals
from ..networks.classifier import SwapTestClassifier
from .study import Row

_PARITY_RATES = (0.01, 0.1, 1, 10)


def classifier(recipe: str, n_modules: int, n_factors: int, **options: Any) -> SwapTestClassifier:
    """The estimator with its defaults, or as in section III.1 of Nagies et al."""
    if recipe == "paper":
        options |= {"solver": "adam", "scale": False}
    return SwapTestClassifier(n_modules, n_factors, verbose=False, random_state=0, **options)


def fit_parity(
    X: np.ndarray, y: np.ndarray, recipe: str, n_modules: int, n_factors: int, **options: Any
) -> SwapTestClassifier:
    """The paper runs all epochs at each of four rates; the best on the training rows is kept."""
    if recipe == "ours":
        return classifier(recipe, n_modules, n_factors, **options).fit(X, y)
    models = (
        classifier(
            recipe, n_modules, n_factors, learning_rate=rate, early_stopping=False, **options
        ).fit(X, y)
        for rate in _PARITY_RATES
    )
    return max(models, key=lambda model: model.score(X, y))


def fold_trial(
    X: np.ndarray,
    y: np.ndarray,
    *,
    recipe: str,
    n_modules: int,
    n_factors: int,
    folds: int,
    fold: int,
    features: np.ndarray | None = None,
    **_data_settings: Any,
) -> Row:
    """Accuracy and F1 on one fold of a cross-validation."""
    train, test = next(islice(KFold(folds, shuffle=True, random_state=123).split(X), fold, None))
    model = classifier(recipe, n_modules, n_factors, features=features).fit(X[train], y[train])
    predicted = model.predict(X[test])
    return {
        "accuracy": float(accuracy_score(y[test], predicted)),
        "f1": float(f1_score(y[test], predicted, pos_label=y.max(), zero_division=1)),
    }


def mnist_trial(
    X: np.ndarray, y: np.ndarray, *, patches: int, n_modules: int, **settings: Any
) -> Row:
    """Each patch has ``n_modules`` modules of its own."""
    features = None
    if patches > 1:
        features = image_patches((28, 28), round(patches**0.5), n_modules)
    return fold_trial(X / 255, y, n_modules=patches * n_modules, features=features, **settings)


def spirals_trial(*, order: int, **settings: Any) -> Row:
    return fold_trial(*make_spirals(order, random_state=0), **settings)


def parity_trial(*, n_features: int, samples_per_orthant: int, **network: Any) -> Row:
    """Accuracy on a fifth as many new rows."""
    model = fit_parity(*make_parity(n_features, samples_per_orthant, random_state=0), **network)
    test = make_parity(n_features, samples_per_orthant // 5, random_state=1)
    return {"accuracy": float(model.score(*test))}
