"""A start for tasks of high order, such as parity: a product of linear forms.

From random weights such tasks give the network almost no gradient. The signs of a few linear
forms are far easier to fit, and since 4 (a·x)(b·x) = ((a + b)·x)² − ((a − b)·x)², the product of
2m forms is exactly a network of 2^m modules.
"""

from itertools import cycle, islice

import numpy as np
from tqdm.auto import tqdm

from ..kernel import Loss
from .adam import adam_step
from .problem import Problem

_MAX_FEATURES = 64
_BATCH = 2**14
_KEPT_VALUES = 2**23  # of a table whose batches are read once, and then used in turn
_MAX_STEPS, _CLIMBS, _ATTEMPTS = 400, 5, 3
_SOFT, _SHARP = 1.2, 100.0  # the slope of tanh, per standard deviation of a form
_GOOD = 0.9  # a correlation with the labels past which no other attempt is made


def n_pairs(problem: Problem) -> int:
    """How many pairs of forms the network can hold: 0 where this start does not apply."""
    free = problem.features is None and not problem.share_weights
    if not free or problem.loss != Loss.LOGISTIC or problem.X.shape[1] > _MAX_FEATURES:
        return 0
    return min(problem.n_factors, problem.n_modules.bit_length() - 1)


class _Batches:
    """Random batches of the usable rows: whitened inputs with a 1 appended, and signed weights."""

    def __init__(
        self, problem: Problem, usable: np.ndarray, rng: np.random.Generator, bar: tqdm
    ) -> None:
        self._problem, self._usable, self._rng, self._bar = problem, usable, rng, bar
        kept_rows = self._shares() if len(usable) * problem.X.shape[1] <= _KEPT_VALUES else []
        rows = kept_rows[0] if kept_rows else self._rows()
        inputs = problem.inputs(rows)
        centre = inputs.mean(0)
        _, spread, axes = np.linalg.svd((inputs - centre) / len(rows) ** 0.5, full_matrices=False)
        kept = spread > 1e-5 * spread[0]
        whiten = axes[kept] / spread[kept, None]
        self.rank = len(whiten)
        # From (x, 1) to the whitened (u, 1).
        self.transform = np.block([[whiten, -whiten @ centre[:, None]], [0 * centre, 1]])
        # Reading a batch takes far longer than a step on it.
        self._kept = cycle(map(self._read, kept_rows))
        self.size = len(rows)

    def _shares(self) -> list[np.ndarray]:
        """All the usable rows, dealt into batches."""
        rows, count = np.flatnonzero(self._usable), len(self._usable) // _BATCH
        return [rows] if count < 2 else np.array_split(self._rng.permutation(rows), count)

    def _rows(self) -> np.ndarray:
        rows = self._rng.integers(len(self._usable), size=_BATCH)
        return rows[self._usable[rows]]

    def _read(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = self.transform[:, :-1] @ self._problem.inputs(rows).T + self.transform[:, -1:]
        weight = self._problem.weights_of(rows)
        signed = (2 * self._problem.y[rows] - 1) * weight / (weight.sum() or 1)
        return inputs.astype(np.float32), signed.astype(np.float32)

    def __next__(self) -> tuple[np.ndarray, np.ndarray]:
        self._bar.update()
        return next(self._kept, None) or self._read(self._rows())


def _step(
    forms: np.ndarray, batches: _Batches, moments: np.ndarray, step: int, slope: float, rate: float
) -> float:
    """One step, in place, up the mean of y Π tanh(slope a·u) over the forms a. Returns the mean."""
    inputs, signed = next(batches)
    soft = np.tanh((slope * forms).astype(np.float32) @ inputs)
    terms = signed * soft.prod(0)
    soft[abs(soft) < 1e-12] = 1  # Those rows' terms are 0.
    gradient = (((soft - 1 / soft) * terms) @ inputs.T).astype(float)
    gradient -= forms * (gradient * forms).sum(1, keepdims=True)
    gradient /= np.linalg.norm(gradient) + 1e-300
    adam_step(forms.ravel(), gradient.ravel(), moments, step, rate, 1.0)
    return float(terms.sum())


def _climb(forms: np.ndarray, batches: _Batches, steps: int, enough: float = np.inf) -> float:
    """Improve soft forms in place, kept orthogonal lest they merge. Returns the correlation."""
    moments, fit = np.zeros((2, forms.size)), 0.0
    for step in range(1, steps + 1):
        fit += (_step(forms, batches, moments, step, _SOFT, 0.15) - fit) / 5
        left, _, right = np.linalg.svd(forms, full_matrices=False)
        forms[:] = left @ right
        if fit > enough:
            break
    return fit


def _seek(
    degree: int, batches: _Batches, steps: int, rng: np.random.Generator
) -> np.ndarray | None:
    """Rough forms that correlate with the labels, if any are found."""
    forms = np.zeros((degree, batches.rank + 1))
    forms[:, :-1] = np.linalg.qr(rng.standard_normal((batches.rank, degree)))[0].T
    # A soft sign keeps about 0.7 of a true form's correlation, and as much of the noise.
    clear = 0.7**degree * max(0.15, 5 / np.sqrt(batches.size))
    if _climb(forms, batches, steps, clear) <= clear:
        return None
    # Half of all climbs end on a lesser peak. Reversing the product's sign leaves the peak, and
    # the next climb starts near enough to a solution to be short.
    peaks = []
    for _ in range(_CLIMBS):
        peaks.append((_climb(forms, batches, min(steps, 40)), forms.copy()))
        forms[0] *= -1
    return max(peaks, key=lambda peak: peak[0])[1]


def _sharpen(forms: np.ndarray, batches: _Batches, steps: int) -> float:
    """Refine the forms in place while tanh hardens into the sign, and return the correlation."""
    moments, fit = np.zeros((2, forms.size)), 0.0
    for step, slope in enumerate(np.geomspace(_SOFT, _SHARP, steps), 1):
        fit += (_step(forms, batches, moments, step, slope, 0.1 / slope) - fit) / 5
        forms /= np.linalg.norm(forms, axis=1, keepdims=True)
    return fit


def fit_forms(
    problem: Problem, usable: np.ndarray, rng: np.random.Generator, bar: tqdm
) -> np.ndarray | None:
    """Forms on (x, 1) whose product has the labels' sign on the ``usable`` rows, or ``None``."""
    batches = _Batches(problem, usable, rng, bar)
    top = min(2 * n_pairs(problem), batches.rank)
    # A faint signal takes many steps to find, and only many rows can carry one.
    steps = int(np.clip(np.count_nonzero(usable) // 100, 25, _MAX_STEPS))
    degrees = [top, top - 1] * (1 + top // 8) + list(range(top, 1, -1)) if top > 2 else [2, 2]
    rough = (_seek(degree, batches, steps, rng) for degree in degrees if degree <= top)
    best, best_fit = None, 0.0
    for forms in islice((forms for forms in rough if forms is not None), _ATTEMPTS):
        fit = _sharpen(forms, batches, min(3 * steps, _MAX_STEPS))
        if fit > best_fit:
            best, best_fit = forms @ batches.transform, fit
        if fit > _GOOD:
            break
    return best


def expand_forms(problem: Problem, forms: np.ndarray) -> np.ndarray:
    """The parameters of a network that is a positive multiple of the product of the forms."""
    m = (len(forms) + 1) // 2
    padded = np.zeros((2 * problem.n_factors, forms.shape[1]))
    padded[:, -1] = 1  # The constant is positive, so it fills the spare places.
    padded[: len(forms)] = forms
    padded[:, -1] /= problem.constant
    padded /= np.linalg.norm(padded, axis=1, keepdims=True)
    # Modules past the first 2^m repeat them, with c = 0.
    signs = 1 - 2 * (np.arange(problem.n_modules)[:, None] % 2**m >> np.arange(m) & 1)
    signs = np.pad(signs, [(0, 0), (0, problem.n_factors - m)], constant_values=1)
    weights = padded[::2] + signs[..., None] * padded[1::2]
    squares = (weights**2).sum(-1)
    weights[squares == 0] = 1
    c = (signs * squares / 4).prod(1) * (np.arange(problem.n_modules) < 2**m)
    return problem.pack(weights, c, np.zeros(1))
