"""The statistics of each readout's shots, which training needs without the circuits."""

from typing import Any

import numpy as np

from .vectors import Tensor


class ShotNoise:
    """A circuit whose shots give 1 or ``floor``, and whose mean is its factors' product.

    A module is one circuit or, if ``per_factor``, one for each factor with their means multiplied.
    """

    name: str
    floor: float
    per_factor: bool

    @property
    def coefficients(self) -> tuple[float, float, float]:
        """(a₀, a₁, a₂): a shot's variance is a₀ + a₁ m + a₂ m², or less if ``per_factor``."""
        return -self.floor, 1 + self.floor, -1.0

    def variance(self, mean: Tensor) -> Tensor:
        """The variance of one shot of one circuit with this mean."""
        return (1 - mean) * (mean - self.floor)

    def sample(self, mean: np.ndarray, shots: int, rng: np.random.Generator) -> np.ndarray:
        """The average of ``shots`` shots of circuits with these means."""
        chance = np.clip((np.asarray(mean, float) - self.floor) / (1 - self.floor), 0, 1)
        return self.floor + (1 - self.floor) * rng.binomial(shots, chance) / shots


class AncillaNoise(ShotNoise):
    name, floor, per_factor = "ancilla", -1.0, False


class BellNoise(ShotNoise):
    name, floor, per_factor = "bell", -1.0, True


class InversionNoise(ShotNoise):
    name, floor, per_factor = "inversion", 0.0, True


_NAMED = {noise.name: noise for noise in (AncillaNoise(), BellNoise(), InversionNoise())}


def shot_noise(readout: Any) -> ShotNoise:
    if not isinstance(readout, str) or readout not in _NAMED:
        raise ValueError(f"readout must be one of {list(_NAMED)}; got {readout!r}.")
    return _NAMED[readout]


def moderated(scores: Tensor, variance: Tensor) -> Tensor:
    """Exact class scores that predict as these do on average, under Gaussian noise."""
    return scores / (1 + np.pi / 8 * variance) ** 0.5
