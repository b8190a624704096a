"""The two small matrix products of a block, each on a tile of sums held in registers.

BLAS would repack these operands on every call and bring threads of its own. Operands are
C-contiguous float32, padded by the caller; both functions add to ``out``.
"""

import numpy as np

from .simd import add_totals, fill8, fill16, inner, load8, load16, prefetch, store


@inner
def add_product(
    a: np.ndarray, b: np.ndarray, out: np.ndarray, ahead: tuple[int, int], fresh: bool
) -> None:
    """``out += a @ b``, where ``out`` has a multiple of 4 rows and of 16 columns.

    With ``fresh``, ``out`` counts as zero. ``ahead`` is the address and size of memory to bring
    into the cache meanwhile.
    """
    address, size = ahead
    step = min(64, 1 + 64 * size // (out.size * b.shape[0]))
    for i in range(0, out.shape[0], 4):
        for j in range(0, out.shape[1], 16):
            s0 = s1 = s2 = s3 = fill16(0)
            if not fresh:
                s0, s1 = load16(out, i, j), load16(out, i + 1, j)
                s2, s3 = load16(out, i + 2, j), load16(out, i + 3, j)
            for p in range(b.shape[0]):
                prefetch(address)
                address += step
                v = load16(b, p, j)
                s0 = s0 + v * a[i, p]
                s1 = s1 + v * a[i + 1, p]
                s2 = s2 + v * a[i + 2, p]
                s3 = s3 + v * a[i + 3, p]
            store(out, i, j, s0)
            store(out, i + 1, j, s1)
            store(out, i + 2, j, s2)
            store(out, i + 3, j, s3)


@inner
def add_dots(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """``out += a @ b.T``, where ``a`` is a multiple of (4, 8) in shape and ``b`` has even rows."""
    for i in range(0, out.shape[0], 4):
        for j in range(0, out.shape[1], 2):
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = fill8(0)
            for p in range(0, a.shape[1], 8):
                u, v = load8(b, j, p), load8(b, j + 1, p)
                a0, a1 = load8(a, i, p), load8(a, i + 1, p)
                a2, a3 = load8(a, i + 2, p), load8(a, i + 3, p)
                s0, s1, s2, s3 = s0 + a0 * u, s1 + a1 * u, s2 + a2 * u, s3 + a3 * u
                t0, t1, t2, t3 = t0 + a0 * v, t1 + a1 * v, t2 + a2 * v, t3 + a3 * v
            add_totals(out, i, j, (s0, t0, s1, t1, s2, t2, s3, t3))
