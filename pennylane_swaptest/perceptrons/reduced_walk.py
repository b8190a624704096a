"""The Szegedy walk's selective phase and π/3 amplification, without their ancillas."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh, issymmetric

from ..ops.grover_plane import zero_reading
from ..ops.pi_third_amplification import pi_third_phases
from ..ops.szegedy_walk import as_chain


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The rising eigenvalues of a chain P, and its eigenvectors as columns."""

    values: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, chain: Any) -> "Spectrum":
        """Of a symmetric, lazy chain: one with no negative eigenvalue."""
        matrix = as_chain(chain).values
        if not issymmetric(matrix, atol=1e-12):
            raise ValueError("chain must be symmetric.")
        values, vectors = eigh(matrix, driver="evd")
        if values[0] < -1e-9:
            raise ValueError(f"chain must be lazy, as (P + I)/2 is; got eigenvalue {values[0]}.")
        return cls(values.clip(0, 1), vectors)

    @property
    def gap(self) -> float:
        """g = 1 − λ₂."""
        return float(1 - self.values[:-1].max(initial=0))

    @property
    def phase_gap(self) -> float:
        """Δ = 2 arccos λ₂ ≥ 2√g, the least phase of the walk's other eigenvectors."""
        return 2 * math.acos(1 - self.gap)

    @property
    def precision(self) -> int:
        """The least τ with 2^τ ≥ 2π/Δ."""
        if self.gap < 1e-12:
            raise ValueError("The chain is not connected, so its walk has no phase gap.")
        return max(1, math.ceil(math.log2(2 * math.pi / self.phase_gap)))


@dataclass(frozen=True, eq=False)
class ReducedStage:
    """``PiThirdAmplification`` on the first register, given that its ancillas always read zero.

    The chain of ``spectrum`` moves the points in the mask ``body``, and the others stay put. The
    norm that a state loses is the chance that an ancilla reads one, which restarts the preparation.
    """

    spectrum: Spectrum
    body: np.ndarray
    target: np.ndarray
    precision: int
    repeats: int

    def selective_phase(self, state: np.ndarray, angle: float) -> np.ndarray:
        omega = np.exp(1j * angle)
        zero = zero_reading(np.arccos(self.spectrum.values), 2**self.precision) ** self.repeats
        vectors, inside = self.spectrum.vectors, state[self.body]
        real, imaginary = (np.stack([inside.real, inside.imag]) @ vectors * zero) @ vectors.T
        result = omega * state
        result[self.body] = inside + (omega - 1) * (real + 1j * imaginary)
        return result

    def amplify(self, state: np.ndarray, depth: int) -> np.ndarray:
        for on_target, angle in pi_third_phases(depth):
            if on_target:
                state = np.where(self.target, np.exp(1j * angle) * state, state)
            else:
                state = self.selective_phase(state, angle)
        return state

    def walk_steps(self, depth: int) -> int:
        """Vₘ has (3ᵐ − 1)/2 selective phases, of 2c (T − 1) steps each."""
        return (3**depth - 1) * self.repeats * (2**self.precision - 1)
