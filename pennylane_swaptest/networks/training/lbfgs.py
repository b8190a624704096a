"""L-BFGS with a backtracking line search.

On a small table, a step of SciPy's L-BFGS-B costs several times the kernel's evaluation.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..kernel.simd import compiled, inner

_MEMORY = 20
_MAX_BACKTRACKS = 12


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


@compiled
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


@compiled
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


def descend(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]], x: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the start and then each iterate, with their values, until no step lowers the value."""
    pairs, numbers = np.zeros((_MEMORY, 2, x.size)), np.zeros((_MEMORY, 2))
    step, count, reach = np.zeros(x.size), 0, 1.0
    value, gradient = function(x)
    yield x, value
    while (slope := _direction(gradient, pairs, numbers, count, step)) < 0:
        if reach > 1:
            step *= reach
            slope *= reach
        for _ in range(_MAX_BACKTRACKS):
            trial = x + step
            new_value, new_gradient = function(trial)
            if new_value < value + 1e-4 * slope:
                break
            # The minimum of the parabola through what is known, within bounds; NaN gives 0.1.
            shrink = min(0.5, max(0.1, slope / (2 * (slope + value - new_value) - 1e-300)))
            step *= shrink
            slope *= shrink
        else:
            if not count:
                return
            count, reach = 0, 1.0
            continue
        slot = count % _MEMORY
        curved = _remember(step, gradient, new_gradient, pairs[slot], numbers[slot])
        count += curved
        reach = 1.0 if curved else 2 * reach
        x, value, gradient = trial, new_value, new_gradient
        yield x, value
