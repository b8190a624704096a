"""Sharing shots between modules, and the variance that results."""

import numpy as np

from ..ops.shot_noise import ShotNoise

_LEAST_SHARE = 0.1  # of the mean: on a noisy device no module is as quiet as its formula says
_LEVELS_AN_OCTAVE = 2


def shares(output_weights: np.ndarray, means: np.ndarray, readout: ShotNoise) -> np.ndarray:
    """Each module's shots as a multiple of the mean: |c_i| σ_i, which minimises f's variance.

    Similar shares are made equal, so that modules go to the device in a few groups.

    Args:
        output_weights: (n_outputs, N).
        means: typical means of the modules' circuits, (rows, N, circuits a module).
    """
    single = readout.variance(np.clip(means, 0, 1))
    variance = sum(
        single[..., j] * np.prod(np.delete(means, j, axis=-1) ** 2, axis=-1)
        for j in range(means.shape[-1])
    )
    wanted = np.linalg.norm(output_weights, axis=0) * np.sqrt(np.mean(variance, axis=0))
    if not wanted.any():
        return np.ones(len(wanted))
    wanted = np.maximum(wanted / wanted.mean(), _LEAST_SHARE)
    _, level = np.unique(np.round(_LEVELS_AN_OCTAVE * np.log2(wanted)), return_inverse=True)
    wanted = np.sqrt(np.bincount(level, wanted**2) / np.bincount(level))[level]
    return wanted / wanted.mean()


def allocate(shares: np.ndarray, shots: int) -> np.ndarray:
    """Whole numbers of shots whose mean is ``shots``, and at least one for each module."""
    exact = 1 + shares * (shots - 1)
    counts = np.floor(exact).astype(int)
    left_over = shots * len(shares) - counts.sum()
    counts[np.argsort(counts - exact, kind="stable")[:left_over]] += 1
    return counts


def module_variance(
    means: np.ndarray, shots: np.ndarray, readout: ShotNoise, readout_error: float = 0.0
) -> np.ndarray:
    """The variance of each module's estimate, (rows, N), from what was measured.

    Args:
        means: each circuit's measured mean, (rows, N, circuits a module).
        shots: the shots of each of a module's circuits, (rows, N).
        readout_error: the chance of a misread shot, where that has been corrected for.
    """
    shots, low = shots[..., None], readout.floor
    # One more shot of either outcome, or a circuit whose shots all agreed would count as exact.
    smoothed = (shots * np.clip(means, low, 1) + 1 + low) / (shots + 2)
    noise = (readout.variance(smoothed) + readout_error * (1 - low) ** 2) / shots
    squares = np.maximum(smoothed**2 - noise, 0)
    return np.prod(squares + noise, axis=-1) - np.prod(squares, axis=-1)
