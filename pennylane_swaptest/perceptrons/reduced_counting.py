"""``CandidateSearch`` without its ancillas."""

import numpy as np

from ..ops.grover_plane import grover_angle, hit_probability, zero_reading
from ..ops.vectors import register_width
from .examples import mistake_counts
from .oracle import Queries


class ReducedCandidateSearch:
    """Shots of the amplified countings. The state stays in a plane, so their distribution is exact.

    All countings of candidate j read zero with probability ηⱼ, which is 1 for a separator.
    """

    def __init__(
        self,
        vectors: np.ndarray,
        queries: Queries,
        candidates: np.ndarray,
        precision: int,
        repeats: int,
    ) -> None:
        self._queries, self._price = queries, repeats * (2**precision - 1)
        shares = mistake_counts(vectors, candidates) / 2 ** register_width(len(vectors))
        self._eta = zero_reading(grover_angle(shares), 2**precision) ** repeats
        self._share = min(self._eta.sum() / 2 ** register_width(len(candidates)), 1.0)

    def probabilities(self, iterations: int) -> np.ndarray:
        """For each candidate, the chance of measuring it together with the all-zero reading."""
        return hit_probability(self._share, iterations) * self._eta / (self._eta.sum() or 1.0)

    def measure(self, iterations: int, rng: np.random.Generator) -> int | None:
        """One shot: the candidate, if all countings read zero."""
        self._queries.quantum += (2 * iterations + 1) * self._price
        if rng.random() >= hit_probability(self._share, iterations):
            return None
        return int(rng.choice(len(self._eta), p=self._eta / self._eta.sum()))
