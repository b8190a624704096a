"""Training candidate networks on part of the rows, and judging them on the rest."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.special import expit, softmax
from tqdm.auto import tqdm

from ...ops.closed_form import module_outputs
from ...ops.shot_noise import moderated
from ..kernel import Loss
from .holdout import deal_rows, select_rows
from .penalised import minimise
from .problem import Differentiable, Problem, row_chunks

_MAX_TRAINING_ROWS, _MAX_HELD_ROWS = 2**16, 2**14
_ENOUGH_HELD_ROWS = 250  # smaller tables are held out in turns, up to all four quarters
_ROUND = 20  # the fewest steps between looks at the held-out rows


@dataclass(frozen=True, eq=False)
class Trial:
    """A network for each fold, and their errors on the held-out rows, weighted."""

    problem: Problem
    thetas: list[np.ndarray]
    penalty: float
    errors: np.ndarray
    history: tuple[float, ...] = ()
    gap: float = 0.0  # how much lower the error is on the training rows

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    def beats(self, other: "Trial", handicap: float = 0.0) -> bool:
        """Whether it errs less than ``other``, by a standard error and the handicap."""
        gains = other.errors - self.errors
        return bool(gains.mean() - handicap > gains.std() / np.sqrt(gains.size))

    def earns(self, other: "Trial") -> bool:
        """Whether it beats ``other`` after a charge for any overfitting that a weaker penalty adds.

        Held-out rows are more like the training rows than later data will be, so they flatter a
        network that overfits. The charge is capped, so that a clear gain always counts.
        """
        charge = 2 * (self.gap - other.gap) * (self.penalty < other.penalty)
        return self.beats(other, float(np.clip(charge, 0, other.error / 4)))


class Folds:
    """Fixed splits of a problem's rows, of bounded size, on which trials are comparable."""

    def __init__(self, problem: Problem, rng: np.random.Generator, bar: tqdm, max_steps: int):
        self._bar, self._max_steps = bar, max_steps
        tickets, every, n = deal_rows(problem, rng), np.arange(256), len(problem.y)
        n_held = int(np.clip(256 * _MAX_HELD_ROWS // n, 1, 64))
        n_training = max(1, 256 * _MAX_TRAINING_ROWS // n)
        self.splits = []
        for fold in range(int(np.clip(round(4 * _ENOUGH_HELD_ROWS / n), 1, 4))):
            place = (every - 64 * fold) % 256
            wanted = (n_held <= place) & (place < n_held + n_training), place < n_held
            rows = [select_rows(tickets, side) for side in wanted]
            self.splits.append([side[problem.weights_of(side) > 0] for side in rows])
        self.not_held = tickets >= n_held  # in the first fold
        self.rows = np.concatenate(self.splits[0])
        self.usable = all(side.size for split in self.splits for side in split)
        if problem.loss != Loss.SQUARED:  # A side with one class can neither teach nor judge.
            training, held = zip(*self.splits, strict=True)
            sides = [*training, np.concatenate(held)]
            self.usable = self.usable and all(np.ptp(problem.y[side]) for side in sides)
        if not self.usable:
            self.rows = np.flatnonzero(problem.weights_of(slice(None)))
        self._made: tuple[Problem, list[tuple[Problem, Differentiable, Differentiable]]] | None
        self._made = None

    def each(self, theta: np.ndarray) -> list[np.ndarray]:
        """The same network for every fold."""
        return [theta] * len(self.splits)

    def judge(
        self,
        problem: Problem,
        thetas: list[np.ndarray],
        penalty: float,
        history: tuple[float, ...] = (),
    ) -> Trial:
        errors = [
            _errors(problem, theta, held, check.scores(theta))
            for theta, (_, held), (*_, check) in zip(
                thetas, self.splits, self._objectives(problem), strict=True
            )
        ]
        return Trial(problem, thetas, penalty, np.concatenate(errors), history)

    def train(
        self,
        problem: Problem,
        thetas: list[np.ndarray],
        penalty: float,
        history: tuple[float, ...] = (),
        patience: int = 1,
        least: int = 0,
    ) -> Trial:
        """Train in growing rounds, until ``patience`` in a row gain little; return the best.

        The first ``least`` steps are taken whatever they gain.
        """
        runs = [
            minimise(part, objective, theta, penalty)
            for theta, (part, objective, _) in zip(thetas, self._objectives(problem), strict=True)
        ]
        best, thetas, done, stale = None, list(thetas), 0, 0
        while (stale < patience or done < least) and done < self._max_steps:
            steps = min(max(_ROUND, done // 2), self._max_steps - done)
            for fold, run in enumerate(runs):
                values = []
                for thetas[fold], value in islice(run, steps):
                    values.append(value)
                    self._bar.update()
                history += tuple(values) if fold == 0 else ()
            done += steps
            trial = self.judge(problem, list(thetas), penalty, history)
            stale = 0 if best is None or trial.error < 0.99 * best.error - 1e-5 else stale + 1
            best = trial if best is None or trial.error < best.error else best
        assert best is not None
        seen = [
            _errors(problem, theta, rows, objective.scores(theta)).mean()
            for theta, (rows, _), (_, objective, _) in zip(
                best.thetas, self.splits, self._objectives(problem), strict=True
            )
        ]
        return replace(best, gap=best.error - float(np.mean(seen)))

    def _objectives(self, problem: Problem) -> list[tuple[Problem, Differentiable, Differentiable]]:
        if self._made is None or self._made[0] is not problem:
            self._made = problem, []
            for training, held in self.splits:
                part = problem.but(rows=training)
                self._made[1].append((part, part.objective(), problem.but(rows=held).objective()))
        return self._made[1]


def _errors(
    problem: Problem, theta: np.ndarray, rows: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Squared errors of the targets or the class probabilities, with shot noise allowed for.

    Unlike the cross-entropy, they are not ruled by a few confident mistakes.
    """
    y, variance = problem.y[rows], _variance(problem, theta, rows)
    if problem.loss == Loss.SQUARED:
        errors = (scores - y) ** 2 + variance
    elif problem.loss == Loss.LOGISTIC:
        errors = (expit(moderated(scores, variance)) - y[:, None]) ** 2
    else:
        chances = softmax(moderated(scores, variance), axis=1)
        errors = (chances - (y[:, None] == np.arange(problem.n_outputs))) ** 2
    return errors.sum(1) * problem.weights_of(rows)


def _variance(problem: Problem, theta: np.ndarray, rows: np.ndarray) -> np.ndarray | float:
    if problem.noise is None:
        return 0.0
    weights, c, _ = problem.unpack(theta)
    weights = problem.per_factor(weights)
    variance = np.empty((len(rows), problem.n_outputs))
    for chunk in row_chunks(len(rows), problem.n_modules + problem.X.shape[1]):
        m = module_outputs(problem.inputs(rows[chunk]), weights, problem.constant, problem.features)
        variance[chunk] = np.maximum(np.polyval(problem.noise[::-1], m), 0) @ (c * c).T
    return variance
