"""Losses on a block of scores, shaped (outputs, rows).

Each returns the weighted sum over the rows, and writes its derivative by the scores to ``slope``.
"""

from enum import IntEnum

import numpy as np
from numpy import float32

from .simd import inner, power_of_two

# Probabilities below exp(-40) count as zero, which keeps slow subnormal numbers out of the sums.
_FLOOR = float32(-40)
_ZERO, _ONE, _TWO = float32(0), float32(1), float32(2)
_EXP_SERIES = tuple(float32(1 / n) for n in (5040, 720, 120, 24, 6, 2, 1, 1))
_ATANH_SERIES = tuple(float32(2 / n) for n in (13, 11, 9, 7, 5, 3, 1))


class Loss(IntEnum):
    """What the targets are: 0 or 1, a class index, or the value of each output."""

    LOGISTIC = 0
    SOFTMAX = 1
    SQUARED = 2


@inner
def _exp(x: float32) -> float32:
    """exp(x) for x <= 0, without the library call that would stop a loop from vectorising."""
    bounded = max(x, _FLOOR)
    whole = np.int32(bounded * float32(np.log2(np.e)) - float32(0.5))
    rest = bounded - float32(whole) * float32(np.log(2))
    series = _ZERO
    for coefficient in _EXP_SERIES:
        series = series * rest + coefficient
    return series * power_of_two(whole) if x > _FLOOR else _ZERO


@inner
def _log1p(x: float32) -> float32:
    """log(1 + x) for 0 <= x <= 1, as 2 atanh(x / (2 + x))."""
    ratio = x / (_TWO + x)
    series = _ZERO
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return series * ratio


@inner
def logistic(scores: np.ndarray, y: np.ndarray, weight: np.ndarray, slope: np.ndarray) -> float:
    loss = 0.0
    for r in range(scores.shape[1]):
        sign = _ONE - _TWO * y[0, r]
        error = sign * scores[0, r]
        odds = _exp(-abs(error))
        loss += weight[r] * (max(error, _ZERO) + _log1p(odds))
        slope[0, r] = weight[r] * sign * (_ONE if error > 0 else odds) / (_ONE + odds)
    return loss


@inner
def softmax(
    scores: np.ndarray, y: np.ndarray, weight: np.ndarray, slope: np.ndarray, spare: np.ndarray
) -> float:
    n_outputs, n_rows = scores.shape
    top, norm = spare[0], spare[1]
    for r in range(n_rows):
        top[r], norm[r] = scores[0, r], 0
    for o in range(n_outputs):
        for r in range(n_rows):
            top[r] = max(top[r], scores[o, r])
    for o in range(n_outputs):
        for r in range(n_rows):
            slope[o, r] = _exp(scores[o, r] - top[r])
            norm[r] += slope[o, r]
    for o in range(n_outputs):
        for r in range(n_rows):
            slope[o, r] *= weight[r] / norm[r]
    loss = 0.0
    for r in range(n_rows):
        label = int(y[0, r])
        slope[label, r] -= weight[r]
        loss += weight[r] * (np.log(norm[r]) + (top[r] - scores[label, r]))
    return loss


@inner
def squared(scores: np.ndarray, y: np.ndarray, weight: np.ndarray, slope: np.ndarray) -> float:
    loss = 0.0
    for o in range(scores.shape[0]):
        for r in range(scores.shape[1]):
            error = scores[o, r] - y[o, r]
            slope[o, r] = weight[r] * error
            loss += slope[o, r] * error
    return loss / 2
