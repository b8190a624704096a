"""The paper's recipe: full-batch Adam from a standard normal start (its section III.1)."""

import numpy as np
from tqdm.auto import tqdm

from ..kernel.simd import compiled
from .holdout import deal_rows, select_rows, validation_score
from .problem import Fit, Problem

EPOCHS = 50_000


@compiled
def adam_step(
    theta: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step: int, rate: float, n: float
) -> None:
    """Step number ``step``, from 1, down ``gradient / n``, with ``torch.optim.Adam``'s defaults."""
    first_bias, second_bias = 1 - 0.9**step, 1 - 0.999**step
    for i in range(theta.size):
        slope = gradient[i] / n
        moments[0, i] = 0.9 * moments[0, i] + 0.1 * slope
        moments[1, i] = 0.999 * moments[1, i] + 0.001 * slope * slope
        spread = np.sqrt(moments[1, i] / second_bias) + 1e-8
        theta[i] -= rate / first_bias * moments[0, i] / spread


def train_adam(
    problem: Problem,
    start: np.ndarray | None,
    rng: np.random.Generator,
    bar: tqdm,
    *,
    epochs: int,
    rate: float,
    validation_fraction: float | None,
    patience: int,
) -> Fit:
    """Run ``epochs`` epochs or, with a validation fraction, until its score stops improving."""
    theta = rng.standard_normal(problem.n_parameters) if start is None else start
    best, best_score, best_epoch = theta, -np.inf, 0
    training = problem
    if validation_fraction is not None:
        tickets, held = deal_rows(problem, rng), np.arange(256) < 256 * validation_fraction
        training = problem.but(rows=select_rows(tickets, ~held))
        validation = problem.but(rows=select_rows(tickets, held))
        if not (training.total_weight and validation.total_weight):
            raise ValueError(
                f"{problem.n_rows} samples are too few to hold out validation_fraction="
                f"{validation_fraction}. Pass early_stopping=False."
            )
        validate = validation.objective().scores
    objective, total = training.objective(), training.total_weight
    moments, history = np.zeros((2, theta.size)), []
    for epoch in range(1, epochs + 1):
        loss, gradient = objective(theta)
        adam_step(theta, gradient, moments, epoch, rate, total)
        history.append(loss / total)
        bar.update()
        if validation_fraction is not None:
            score = validation_score(validation, validate(theta))
            if score > best_score:
                best, best_score, best_epoch = theta.copy(), score, epoch
            elif epoch - best_epoch >= patience:
                break
    return Fit(problem, best, history=tuple(history))
