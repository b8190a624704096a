"""Where a plane of two weights meets a learner's convex bodies, as polygons of shape (n, 2)."""

from typing import NamedTuple

import numpy as np

_ANGLES = np.linspace(0, 2 * np.pi, 360, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Plane(NamedTuple):
    """The points ``origin + basis @ z``, with a basis of shape (D, 2)."""

    origin: np.ndarray
    basis: np.ndarray

    def ellipsoid(self, centre: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """The slice of {centre + factor @ v : ‖v‖ ≤ 1}."""
        v = np.linalg.solve(factor, np.column_stack([self.basis, self.origin - centre]))
        # By QR, ‖v‖² = ‖r[:2, :2] z + r[:2, 2]‖² + ‖r[2:, 2]‖².
        r = np.linalg.qr(v).R
        room = 1 - r[2:, 2] @ r[2:, 2]
        if room <= 0:
            return _CIRCLE[:0]
        return np.linalg.solve(r[:2, :2], (np.sqrt(room) * _CIRCLE - r[:2, 2]).T).T

    def ball(self) -> np.ndarray:
        return self.ellipsoid(np.zeros_like(self.origin), np.eye(len(self.origin)))

    def cut(self, polygon: np.ndarray, normals: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The part of a convex polygon whose points w have ``normals @ w ≥ offsets``."""
        normals, offsets = normals @ self.basis, offsets - normals @ self.origin
        for normal, offset in zip(normals, offsets, strict=True):
            slack = polygon @ normal - offset
            if (inside := slack >= 0).all():
                continue
            crosses = inside != np.roll(inside, -1)
            part = slack / np.where(crosses, slack - np.roll(slack, -1), np.inf)
            crossings = polygon + part[:, None] * (np.roll(polygon, -1, axis=0) - polygon)
            polygon = np.stack([polygon, crossings], 1)[np.column_stack([inside, crosses])]
        return polygon
