"""The default solver: it tries candidates on held-out rows, and refits the best on all rows.

A smooth, well penalised network suits most real tables, so that comes first, and a rival must beat
it by more than chance would. The costlier rivals are tried only where they can pay.
"""

from collections.abc import Callable
from itertools import islice

import numpy as np
from tqdm.auto import tqdm

from .forms import expand_forms, fit_forms, n_pairs
from .penalised import minimise
from .problem import Fit, Problem
from .starts import best_intercept, leaning_start, narrowing, reweighed, typical_norm
from .trials import Folds, Trial

_MAX_STEPS = 2000
_UNCHECKED_STEPS = 200  # where no held-out rows say when to stop
_MIN_ROWS, _SOME_ROWS, _MANY_ROWS, _PLENTY = 24, 100, 500, 5000
_LARGE_ROWS, _LARGE_COLUMNS = 2500, 100
_WEAKEST, _STRONGEST = 1e-5, 1e3  # penalties
_SOLVED = 2e-3  # of the error of a constant output


def train_auto(
    problem: Problem,
    start: Fit | None,
    rng: np.random.Generator,
    bar: tqdm,
    max_steps: int | None,
    rescale: bool,
) -> Fit:
    """Fit from scratch, or go on from ``start``. With ``rescale``, the scales may be changed."""
    max_steps = max_steps or _MAX_STEPS
    steps = _UNCHECKED_STEPS
    if start is None:
        folds = Folds(problem, rng, bar, max_steps)
        problem = problem.but(rows=folds.rows)
        problem = problem.but(constant=typical_norm(problem, rng) * narrowing(problem))
        # A module sees a share of about 1/d of a row's variance, so c must grow with d.
        penalty = 1 / problem.X.shape[1]
        if problem.n_rows < _MIN_ROWS or not folds.usable:
            start = Fit(problem, leaning_start(problem, rng, 1), penalty / 100)
        else:
            best = _Search(problem, folds, rng, bar, penalty).run(rescale)
            start = Fit(best.problem, best.thetas[0], best.penalty, best.history)
            steps = max(40, len(best.history) // 2) if best.history else 0
    return _refit(start, min(steps, max_steps), bar)


def _refit(fit: Fit, steps: int, bar: tqdm) -> Fit:
    problem, history = fit.problem.but(rows=None), list(fit.history)
    run = minimise(problem, problem.objective(), fit.theta, fit.penalty)
    for theta, value in islice(run, steps + 1):  # noqa: B007
        history.append(value)
        bar.update()
    return Fit(problem, theta, fit.penalty, tuple(history))


class _Search:
    """The candidates, in the order in which they are tried."""

    def __init__(
        self, problem: Problem, folds: Folds, rng: np.random.Generator, bar: tqdm, penalty: float
    ) -> None:
        self.problem, self.folds, self.rng, self.bar = problem, folds, rng, bar
        theta = leaning_start(problem, rng, 1)
        problem.unpack(theta)[2][:] = best_intercept(problem)
        self.blank = folds.judge(problem, folds.each(theta), 0)
        self.usual = self.fresh(problem, penalty)

    def run(self, rescale: bool) -> Trial:
        n, d = self.problem.n_rows, self.problem.X.shape[1]
        if n >= _LARGE_ROWS and d >= _LARGE_COLUMNS and rescale:
            self.consider_one_unit()
        best = smooth = self.smooth()
        if self.solved(best) or n < _SOME_ROWS:
            return best
        free = self.fresh(self.problem, _WEAKEST)
        best = self.better(smooth, free)
        # Signs of a task of high order: penalties only harm, or a smooth network finds little.
        hard = free.error < 0.9 * smooth.error or smooth.error > 0.95 * self.blank.error
        clean = best.penalty < self.usual.penalty / 20
        if (hard or clean or n >= _PLENTY) and n_pairs(self.problem) and not self.solved(best):
            product = self.product()
            # A product has few parameters and no gap; where errors are rare, any gain counts.
            if product is not None and product.error < best.error:
                return product
        if n >= _MANY_ROWS and n >= 10 * d and rescale:
            # Where a smooth network finds little, it can't tell which columns matter either.
            lost = hard and smooth.error > self.blank.error / 2
            rival = self.walk(free if lost else best, self.with_used_columns)
            best = self.better(best, rival)
        if n >= _MANY_ROWS or self.problem.noise:
            rival = self.walk(best, lambda trial: self.with_constant(trial, 0.6))
            if rival is not best:
                return rival
        if n >= _PLENTY:
            return best
        return self.walk(best, lambda trial: self.with_constant(trial, 3))

    def consider_one_unit(self) -> None:
        """Many columns often share a unit, as pixels do, and their own scales then amplify noise.

        Much of such a row's length is signal, so the constant is shorter and the penalty stronger.
        """
        problem = self.problem
        length = typical_norm(problem.but(scale=np.ones_like(problem.scale)), self.rng)
        scale = np.full_like(problem.scale, length * narrowing(problem) / problem.constant)
        problem = problem.but(scale=scale, constant=0.4 * problem.constant)
        rival = self.fresh(problem, 10 * self.usual.penalty)
        if rival.error < self.usual.error:
            self.problem, self.usual = problem, rival

    def solved(self, trial: Trial) -> bool:
        return trial.error <= _SOLVED * self.blank.error

    def better(self, best: Trial, rival: Trial) -> Trial:
        """Where the usual penalty has proved far too strong, the incumbent has no privilege."""
        plain = rival.error < min(best.error, self.usual.error / 4)
        return rival if plain or rival.earns(best) else best

    def walk(self, best: Trial, move: Callable[[Trial], Trial]) -> Trial:
        """Repeat a move, four times at most, while it wins."""
        for _ in range(4):
            if self.solved(best) or not (rival := move(best)).beats(best):
                break
            best = rival
        return best

    def fresh(self, problem: Problem, penalty: float) -> Trial:
        """Train from a new start. Without a penalty, it is bolder and gets longer to find a way."""
        bold = penalty <= _WEAKEST
        start = self.folds.each(leaning_start(problem, self.rng, 3 if bold else 1))
        least = bold * min(problem.n_rows // 10, 200)
        return self.folds.train(problem, start, penalty, patience=1 + bold, least=least)

    def smooth(self) -> Trial:
        """The usual penalty, then weaker ones while they help, or else stronger ones."""
        best = last = self.usual
        for factor in 10**-0.5, 10:
            while _WEAKEST <= last.penalty * factor <= _STRONGEST and not self.solved(last):
                trial = self.folds.train(
                    last.problem, last.thetas, last.penalty * factor, last.history
                )
                best = self.better(best, trial)
                if trial.error > 0.99 * last.error:
                    break
                last = trial
            if last is not self.usual:
                break
        return best

    def with_used_columns(self, trial: Trial) -> Trial:
        return self.fresh(reweighed(trial.problem, trial.thetas[0], self.rng), trial.penalty)

    def with_constant(self, trial: Trial, factor: float) -> Trial:
        """A larger constant makes the network nearer linear. Either change needs a larger c."""
        problem = trial.problem.but(constant=trial.problem.constant * factor)
        return self.fresh(problem, trial.penalty * min(factor, 1 / factor) ** 2)

    def product(self) -> Trial | None:
        """The product of linear forms. Its sign is right for any constant, but its noise varies."""
        folds, trials = self.folds, []
        forms = fit_forms(self.problem, folds.not_held, self.rng, self.bar)
        if forms is None:
            return None
        for factor in [1] if self.problem.noise is None else np.geomspace(0.8, 0.2, 6):
            problem = self.problem.but(constant=self.problem.constant * factor)
            theta = expand_forms(problem, forms)
            c = problem.unpack(theta)[1]
            c /= np.median(abs(problem.objective().scores(theta))) or 1
            for _ in range(9):
                trials.append(folds.judge(problem, folds.each(theta.copy()), 0))
                c *= 3
        return min(trials, key=lambda trial: trial.error)
