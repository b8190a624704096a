"""The grid of models that the quantum walk lives on, and the Markov chain on a part of it."""

import math
from typing import Any

import numpy as np
from scipy.special import gammaln

from ..ops.table import as_real
from ..ops.vectors import check_count
from .checks import check_margin

MAX_POINTS = 4096  # the chain is a dense matrix, which is diagonalised in each round
_COMFORTABLE = 2200


def bits_for_margin(margin: float, dimension: int) -> int:
    """The least b with a spacing 2^(1−b) ≤ γ/√D, which puts a grid point among the separators."""
    return max(1, math.ceil(1 + math.log2(dimension) / 2 - math.log2(check_margin(margin))))


def default_bits(dimension: int) -> int:
    """The finest grid, up to 5 bits, that is quick to simulate."""
    quick = (b for b in (5, 4, 3) if _log_points(dimension, b) <= math.log(_COMFORTABLE))
    return next(quick, 2)


def _log_points(dimension: int, bits: int) -> float:
    """About ln |Ω₀|: the ball's volume in cells, but no less than one point to an orthant."""
    ball = dimension / 2 * math.log(math.pi) - gammaln(dimension / 2 + 1)
    return max(ball + dimension * (bits - 1) * math.log(2), dimension * math.log(2))


def ball_grid(dimension: int, bits: int, max_points: int = MAX_POINTS) -> np.ndarray:
    """The points inside the unit ball, of a grid with 2ᵇ an axis at −1 + (i + ½) 2^(1−b)."""

    def refuse(count: str) -> ValueError:
        return ValueError(
            f"A grid of {bits} bits in {dimension} dimensions has {count} points in the unit ball, "
            f"and max_points is {max_points}. Use a coarser grid, a larger margin or fewer "
            "features, or CuttingPlanePerceptron, which needs no grid."
        )

    log_count = _log_points(check_count(dimension, "dimension"), check_count(bits, "grid_bits"))
    if log_count > math.log(2 * check_count(max_points, "max_points")):
        digits = log_count / math.log(10)
        raise refuse(f"about {10**digits:.0f}" if digits < 15 else f"about 1e{digits:.0f}")
    axis = (np.arange(2**bits) + 0.5) * 2.0 ** (1 - bits) - 1
    points = np.empty((1, 0))
    for left in reversed(range(dimension)):
        points = np.column_stack([points.repeat(len(axis), axis=0), np.tile(axis, len(points))])
        points = points[(points**2).sum(axis=1) + left * 4.0**-bits < 1]
    if len(points) > max_points:
        raise refuse(str(len(points)))
    if not len(points):
        raise ValueError(f"A grid of {bits} bits has no point in the {dimension}-dimensional ball.")
    return points


def line_chain(points: Any) -> np.ndarray:
    """The transition matrix of hit-and-run on distinct points of a grid with a spacing 2⁻ᵏ.

    A step takes the direction between two random points, and moves to a uniform point on the line
    in that direction. The matrix is symmetric and connected, with eigenvalues in [0, 1].
    """
    coordinates = _integers(as_real(points, "points", 2))
    n = len(coordinates)
    if n == 1:
        return np.ones((1, 1))
    # A linear code tells differences apart, so dividing by their gcd names their direction.
    spans = [2 * int(top) + 1 for top in coordinates.max(axis=0)]
    if math.prod(spans) >= 2**62:
        raise ValueError(f"points span a grid of {math.prod(spans)} differences, more than 2⁶².")
    codes = coordinates @ np.cumprod([1, *spans[:-1]])
    divisors = np.zeros((n, n), np.min_scalar_type(-max(spans)))
    for column in coordinates.T.astype(divisors.dtype):
        np.gcd(divisors, column[:, None] - column, out=divisors)
    if np.count_nonzero(divisors) != n * (n - 1):
        raise ValueError("points must be distinct.")
    directions = np.abs(codes[:, None] - codes) // np.maximum(divisors, 1)
    names, pairs = np.unique(directions, return_counts=True)
    chain = np.empty((n, n))
    for x, row in enumerate(directions):
        seen, which, others = np.unique(row, return_inverse=True, return_counts=True)
        chain[x] = (pairs[names.searchsorted(seen)] / (n * (n - 1) * (others + 1)))[which]
    np.fill_diagonal(chain, 0)
    np.fill_diagonal(chain, 1 - chain.sum(axis=1))
    return chain


def _integers(points: np.ndarray) -> np.ndarray:
    points = points - points.min(axis=0)
    for _ in range(31):
        if (points == points.round()).all() and points.max() < 2**31:
            return points.astype(np.int64)
        points = 2 * points
    raise ValueError("points must lie on a grid whose spacing is a power of two.")
