"""Generated tasks. Each returns shuffled rows ``X`` and labels ``y`` in ±1."""

from typing import Any

import numpy as np
from scipy.stats import beta

from ..ops.vectors import check_count

_MAX_VALUES = 2**29  # 4 GiB


def _check_size(n_rows: float, n_features: int) -> None:
    if n_rows * n_features > _MAX_VALUES:
        raise ValueError(
            f"A generated table may hold {_MAX_VALUES:,} values; "
            f"got at least {n_rows:,} rows of {n_features} features."
        )


def make_parity(
    n_features: int, samples_per_orthant: int, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Points uniform in each orthant of [-1, 1]^d, labelled by the product of their signs."""
    d = check_count(n_features, "n_features")
    n_rows = check_count(samples_per_orthant, "samples_per_orthant") * 2 ** min(d, 64)
    _check_size(n_rows, d)
    rng = np.random.default_rng(random_state)
    orthants = rng.permutation(n_rows)
    X, y = rng.random((n_rows, d)), np.ones(n_rows, int)
    for j in range(d):
        signs = 1 - 2 * (orthants >> j & 1)
        X[:, j] = (1 - X[:, j]) * signs
        y *= signs
    return X, y


def make_spirals(
    order: int = 3,
    samples_per_class: int = 1000,
    random_state: Any = None,
    *,
    noise: float = 0.025,
    norm_feature: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Two spirals ±0.1 θ (sin θ, cos θ) of ``order`` turns, plus Gaussian noise.

    Each point's length is a third column, as in Appendix C of Nagies et al., unless
    ``norm_feature=False``.
    """
    n = check_count(samples_per_class, "samples_per_class")
    _check_size(2 * n, 3)
    if not 0 <= noise < np.inf:
        raise ValueError(f"noise must be finite and not negative; got {noise}.")
    rng = np.random.default_rng(random_state)
    index = rng.permutation(2 * n)
    y = np.where(index < n, 1, -1)
    angle = 2 * np.pi * check_count(order, "order") * (index % n + 1) / n
    X = (0.1 * angle * y * [np.sin(angle), np.cos(angle)]).T + rng.normal(0, noise, (2 * n, 2))
    if norm_feature:
        X = np.column_stack([X, np.linalg.norm(X, axis=1)])
    return np.ascontiguousarray(X), y


def make_separable(
    n_samples: int, n_features: int, margin: float, *, hard: bool = False, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors that a random hyperplane through the origin separates by ``margin`` or more.

    They are uniform on the sphere outside the margin. With ``hard=True`` they lie on it, in pairs
    y x = margin u ± √(1 − margin²) v with v ⊥ u, so that no other normal u does better.
    """
    n, d = check_count(n_samples, "n_samples"), check_count(n_features, "n_features")
    _check_size(n, d)
    if d < 2:
        raise ValueError(f"n_features must be at least 2; got {d}.")
    if not 0 < margin < 1:
        raise ValueError(f"margin must be between 0 and 1; got {margin}.")
    rng = np.random.default_rng(random_state)
    normal = rng.standard_normal(d)
    normal /= np.linalg.norm(normal)
    across = rng.standard_normal((n, d))
    across -= np.outer(across @ normal, normal)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    if hard:
        across[1::2] = -across[: n - 1 : 2]
        squares = np.full(n, margin**2)
    else:
        # A coordinate's square has a beta distribution, whose tail is sampled directly.
        square = beta(0.5, (d - 1) / 2)
        tail = square.sf(margin**2) * (1 - rng.random(n))
        squares = np.where(tail > 0, np.maximum(square.isf(tail), margin**2), margin**2)
    signed = np.outer(np.sqrt(squares), normal) + np.sqrt(1 - squares)[:, None] * across
    y = rng.permutation(np.resize([1, -1], n))
    return rng.permutation(signed) * y[:, None], y
