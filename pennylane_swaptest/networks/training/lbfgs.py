"""L-BFGS with a backtracking line search, for a function plus a ridge penalty.

On a small table, a step of SciPy's L-BFGS-B costs several times the kernel's evaluation. Here all
that happens between two evaluations is one compiled call.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..kernel.simd import compiled, inner

_MEMORY = 20
_MAX_BACKTRACKS = 12
_MOVED, _RETRY, _LAST, _STUCK = range(4)
# The rows of ``vectors``. All but the last two are in units of the parameters' scales.
_POINT, _GRADIENT, _STEP, _NEW, _UNITS, _RIDGE = range(6)
# The entries of ``state``
_VALUE, _SLOPE, _REACH, _PAIRS, _TRIES = range(5)


def descend(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]],
    theta: np.ndarray,
    units: np.ndarray,
    ridge: np.ndarray,
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the start and then each iterate, with their values, until no step lowers the value.

    The value is ``function`` plus ½ Σ ridge θ². ``units`` are the parameters' scales.
    """
    vectors, state = np.zeros((6, theta.size)), np.array([np.inf, 0, 1, 0, -1])
    vectors[_POINT], vectors[_UNITS], vectors[_RIDGE] = theta / units, units, ridge
    pairs, numbers = np.zeros((_MEMORY, 2, theta.size)), np.zeros((_MEMORY, 2))
    trial, outcome = vectors[_POINT] * units, _MOVED
    while outcome < _LAST:
        theta, trial = trial, np.empty(trial.size)
        value, gradient = function(theta)
        outcome = _advance(value, gradient, vectors, state, pairs, numbers, trial)
        if outcome in (_MOVED, _LAST):
            yield theta, state.item(_VALUE)


@compiled
def _advance(
    value: float,
    gradient: np.ndarray,
    vectors: np.ndarray,
    state: np.ndarray,
    pairs: np.ndarray,
    numbers: np.ndarray,
    trial: np.ndarray,
) -> int:
    """Judge the step that was just evaluated, and write the next point to try into ``trial``."""
    point, old, step, new = vectors[_POINT], vectors[_GRADIENT], vectors[_STEP], vectors[_NEW]
    units, slope, count = vectors[_UNITS], state[_SLOPE], int(state[_PAIRS])
    penalty = 0.0
    for i in range(point.size):
        theta = (point[i] + step[i]) * units[i]
        pull = vectors[_RIDGE, i] * theta
        penalty += pull * theta
        new[i] = (gradient[i] + pull) * units[i]
    value += penalty / 2
    moved = state[_TRIES] < 0 or value < state[_VALUE] + 1e-4 * slope
    if moved:
        if state[_TRIES] >= 0:
            curved = _remember(step, old, new, pairs[count % _MEMORY], numbers[count % _MEMORY])
            count += curved
            state[_REACH] = 1.0 if curved else 2 * state[_REACH]
        for i in range(point.size):
            point[i], old[i] = point[i] + step[i], new[i]
        state[_VALUE] = value
    if not moved and state[_TRIES] < _MAX_BACKTRACKS - 1:
        # The minimum of the parabola through what is known, within bounds; NaN gives 0.1.
        best = slope / (2 * (slope + state[_VALUE] - value) - 1e-300)
        factor = 0.5 if best > 0.5 else best if best > 0.1 else 0.1
        state[_TRIES] += 1
    else:
        if not moved and not count:
            return _STUCK
        if not moved:
            count, state[_REACH] = 0, 1.0
        slope, factor = _direction(old, pairs, numbers, count, step), state[_REACH]
        state[_PAIRS], state[_TRIES] = count, 0
        if not slope < 0:
            return _LAST if moved else _STUCK
    state[_SLOPE] = slope * factor
    for i in range(point.size):
        step[i] *= factor
        trial[i] = (point[i] + step[i]) * units[i]
    return _MOVED if moved else _RETRY


@inner
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@inner
def _add(a: np.ndarray, factor: float, b: np.ndarray) -> None:
    for i in range(a.size):
        a[i] += factor * b[i]


@inner
def _direction(
    gradient: np.ndarray, pairs: np.ndarray, numbers: np.ndarray, count: int, out: np.ndarray
) -> float:
    """The two-loop recursion over the last of ``count`` pairs. Returns the slope along ``out``."""
    size = len(pairs)
    for i in range(out.size):
        out[i] = -gradient[i]
    for age in range(min(count, size)):
        slot = (count - 1 - age) % size
        numbers[slot, 1] = _dot(pairs[slot, 0], out) / numbers[slot, 0]
        _add(out, -numbers[slot, 1], pairs[slot, 1])
    if count:
        slot = (count - 1) % size
        stretch = numbers[slot, 0] / _dot(pairs[slot, 1], pairs[slot, 1])
    else:
        stretch = 0.1 / np.sqrt(_dot(gradient, gradient) + 1e-300)
    for i in range(out.size):
        out[i] *= stretch
    for age in range(min(count, size) - 1, -1, -1):
        slot = (count - 1 - age) % size
        _add(out, numbers[slot, 1] - _dot(pairs[slot, 1], out) / numbers[slot, 0], pairs[slot, 0])
    return _dot(gradient, out)


@inner
def _remember(
    step: np.ndarray, old: np.ndarray, new: np.ndarray, pair: np.ndarray, numbers: np.ndarray
) -> bool:
    """Store a step and its change of gradient, unless the curvature along it is not positive."""
    before = _dot(step, old)
    curvature = _dot(step, new) - before
    if not curvature > -1e-4 * before:
        return False
    for i in range(step.size):
        pair[0, i], pair[1, i] = step[i], new[i] - old[i]
    numbers[0] = curvature
    return True
