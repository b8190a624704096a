"""The model to return when no separator was found. Every look at the data is a counted query."""

import numpy as np

from .examples import Examples
from .loop import Outcome

_STREAM = 8192  # the rows that the averaged perceptron sees
_JUDGES = 512  # the rows on which models are compared
_ITERATES = 16  # the iterates that compete, and as many of their running means


def best_effort(examples: Examples, outcome: Outcome, rng: np.random.Generator) -> np.ndarray:
    """The model with the fewest mistakes on a sample.

    On inseparable data the last iterate is arbitrary, so earlier ones and their means compete. An
    averaged perceptron joins them, unless the user's own ``max_updates`` ended the fit.
    """
    models = [outcome.weights[None]]
    if len(iterates := outcome.history.weights):
        chosen = np.unique(np.linspace(0, len(iterates) - 1, _ITERATES).astype(int))[::-1]
        models += [iterates[chosen], iterates.cumsum(axis=0)[chosen] / (chosen[:, None] + 1)]
    if outcome.stop != "max_updates":
        models.append(_averaged_perceptron(examples, rng)[None])
    rows = rng.choice(len(examples), min(len(examples), _JUDGES), replace=False)
    stacked = np.concatenate(models)
    return stacked[examples.count_mistakes(stacked, rows).argmin()]


def _averaged_perceptron(examples: Examples, rng: np.random.Generator) -> np.ndarray:
    """The mean of the perceptron's weights over a stream of random rows (Freund and Schapire)."""
    length = min(_STREAM, 32 * len(examples))
    weights, mean = np.zeros((2, examples.dimension))
    for step, index in enumerate(rng.integers(len(examples), size=length).tolist()):
        if examples.is_mistake(weights, index):
            weights += examples[index]
            mean += (1 - step / length) * examples[index]
    return mean
