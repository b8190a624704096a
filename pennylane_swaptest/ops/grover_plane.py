"""Grover search and phase estimation in closed form.

With k of N′ indices marked, the iteration G turns the plane of the uniform marked and the uniform
unmarked state by 2θ, where sin²θ = k/N′.
"""

from typing import Any

import numpy as np


def grover_angle(share: Any) -> Any:
    """θ, for this share of the probability on the marked indices."""
    return np.arctan2(np.sqrt(share), np.sqrt(1 - share))


def hit_probability(share: float, iterations: int) -> float:
    """The chance that Gʲ|s⟩ gives a marked index: sin²((2j + 1)θ)."""
    return float(np.sin((2 * iterations + 1) * grover_angle(share)) ** 2)


def zero_reading(half_phase: Any, size: int) -> Any:
    """The chance that phase estimation with ``size`` outcomes reads 0 for the eigenvalue e²ⁱˣ.

    It is E(x) = sin²(Tx) / (T² sin²x), which has period π and is 1 at x = 0.
    """
    turns = np.asarray(half_phase) / np.pi
    turns = turns - np.round(turns)
    return (np.sinc(size * turns) / np.sinc(turns)) ** 2


def counting_distribution(share: float, size: int) -> np.ndarray:
    """The probabilities of the ``size`` readings of quantum counting."""
    angle, offsets = grover_angle(share), np.pi * np.arange(size) / size
    return (zero_reading(angle - offsets, size) + zero_reading(angle + offsets, size)) / 2
