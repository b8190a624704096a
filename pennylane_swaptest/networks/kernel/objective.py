"""The kernel's Python face: it sizes the buffers once and runs the passes on threads."""

import math
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numba
import numpy as np

from .block import Network, Scratch
from .losses import Loss
from .sweep import AWAKE, CLOSE, OPEN, WORK, Shared, sweep
from .tiles import Table, memory_of

_WIDE = 56  # features from which a tile's rows are contiguous
# Tiles of the first rows are kept between passes, and the rest packed anew each time.
_KEPT_ROWS, _KEPT_BYTES = 2**16, 2**25
_MAX_PARTS = 64
_SUMS_BYTES = 2**26
_PART_WORK = 2**20  # multiply-adds that are worth waking a thread for


def _sweep(*arguments: Any) -> bool:
    """``sweep``, whose types never change. Telling them anew takes as long as a small pass."""
    global _sweep
    _sweep = sweep.compile(tuple(map(numba.typeof, arguments)))
    return _sweep(*arguments)


def _round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


def _aligned(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    raw = np.zeros(size + 16, np.float32)
    skip = -raw.ctypes.data % 64 // 4
    return raw[skip : skip + size].reshape(shape)


def _read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles apart for writable arrays; one variant is enough."""
    view = array.view()
    view.flags.writeable = False
    return view


class Objective:
    """A network's summed loss on a table, and its gradient, as a function of flat parameters.

    The parameters are float64: the weights (N, k, width), then c (outputs, N), then b (outputs,).
    The width is d + 1, or d without a constant. Arithmetic is in float32. Nothing is validated,
    and one object serves one thread at a time. ``numba.set_num_threads`` and ``NUMBA_NUM_THREADS``
    set how many threads a pass uses.

    Args:
        X: (n, d) float32 or float64, read in place as ``(X - mean) / scale``.
        y: (n,) targets, or (n, outputs) for the squared loss; read in place if float32.
        sample_weight: (n,) factors on the rows' losses.
        rows: indices of the rows to use, if not all.
        features: Boolean mask that broadcasts to (N, k, d).
        noise: (a₀, a₁, a₂), if a module is estimated with variance a₀ + a₁ m + a₂ m². The squared
            loss is then its expectation, and class scores are moderated by their variance.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        *,
        n_modules: int,
        n_factors: int,
        n_outputs: int = 1,
        loss: Loss = Loss.LOGISTIC,
        mean: np.ndarray | float = 0.0,
        scale: np.ndarray | float = 1.0,
        constant: float | None = 1.0,
        sample_weight: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        features: np.ndarray | None = None,
        noise: tuple[float, float, float] | None = None,
    ) -> None:
        d = X.shape[1]
        self.n_rows = len(X if rows is None else rows)
        self._table = Table(
            *memory_of(X),
            _read_only(np.ascontiguousarray(y, np.float32).reshape(len(X), -1)),
            _read_only(np.ascontiguousarray(() if sample_weight is None else sample_weight, float)),
            _read_only(np.ascontiguousarray(() if rows is None else rows, np.intp)),
            self.n_rows,
            np.full(d, mean, float),
            1 / np.full(d, scale, float),
            float(constant or 0),
        )

        wide = d >= _WIDE
        n_vectors = n_modules * n_factors
        columns = _round_up(d + 1, 16 if wide else 2)
        self._block = (32 if d > 512 else 64) if wide else min(128, _round_up(self.n_rows, 32))
        self._tile_shape = (self._block, columns) if wide else (columns, self._block)
        masks, mask_of = _aligned(0, columns), np.zeros(0, np.intp)
        if features is not None:
            each = np.broadcast_to(features, (n_modules, n_factors, d)).reshape(n_vectors, d)
            distinct, mask_of = np.unique(each, axis=0, return_inverse=True)
            masks = _aligned(_round_up(len(distinct), 4), columns)
            masks[: len(distinct), :d] = distinct
            masks[: len(distinct), d] = 1
        self._net = Network(
            _aligned(_round_up(n_vectors, 4), columns),
            _aligned(n_outputs, n_modules),
            _aligned(n_outputs),
            int(n_factors),
            d + (constant is not None),
            masks,
            mask_of.ravel(),
            np.array(noise or (), np.float32),
            int(loss),
            wide,
        )

        n_blocks = -(-self.n_rows // self._block)
        n_kept = min(
            n_blocks, _KEPT_ROWS // self._block, _KEPT_BYTES // (4 * columns * self._block)
        )
        units = self._net.units
        work = self.n_rows * (len(units) * (columns + 8) + 100)
        limits = (work // _PART_WORK, self.n_rows // 240, _SUMS_BYTES // units.nbytes, _MAX_PARTS)
        # A power of two shares out evenly among the usual thread counts.
        n_parts = 1 << (max(1, min(limits)).bit_length() - 1)
        self._shared = Shared(
            _aligned(n_kept, *self._tile_shape),
            np.zeros(n_kept + 1, bool),
            np.zeros(n_vectors),
            np.zeros(n_parts + 1),
            _aligned(n_parts, *units.shape),
            _aligned(n_parts, n_outputs, n_modules + 1),
        )
        n_threads = 1 if n_parts == 1 else min(n_parts, numba.get_num_threads())
        self._work = [self._scratch() for _ in range(n_threads)]
        # Numba's own pools abort the process after a fork, or when two threads fit at once.
        self._pool = ThreadPoolExecutor(2 * n_threads)
        self._counters = np.zeros(AWAKE + n_threads, np.int64)
        self._helpers: list[Future[bool]] = []
        self._no_scores = np.zeros((0, n_outputs), np.float32)

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss, summed over the rows, and its gradient."""
        gradient = np.zeros(theta.size)
        self._pass(theta, gradient, self._no_scores, self._counters)
        return self._shared.loss.item(-1), gradient

    def scores(self, theta: np.ndarray) -> np.ndarray:
        """The network's outputs (rows, outputs) in float32, for validation during training."""
        scores = np.empty((self.n_rows, len(self._net.b)), np.float32)
        self._pass(theta, np.zeros(0), scores, np.zeros_like(self._counters))
        return scores

    def _pass(
        self, theta: np.ndarray, gradient: np.ndarray, scores: np.ndarray, counters: np.ndarray
    ) -> None:
        fixed, work = (self._table, self._net, self._shared), self._work
        this = np.ascontiguousarray(theta, float), gradient, scores, counters
        if len(work) == 1:
            _sweep(*fixed, work[0], *this, 0, OPEN | WORK | CLOSE)
            return
        _sweep(*fixed, work[0], *this, 0, OPEN)
        for i in range(1, len(work)):
            if not counters[AWAKE + i]:
                counters[AWAKE + i] = 1
                helper = self._pool.submit(_sweep, *fixed, work[i], *this, i, WORK)
                self._helpers = [*(h for h in self._helpers if not h.done()), helper]
        if not _sweep(*fixed, work[0], *this, 0, WORK | CLOSE):
            wait(self._helpers)
            _sweep(*fixed, work[0], *this, 0, CLOSE)

    def _scratch(self) -> Scratch:
        net, size = self._net, self._block
        n_outputs, n_modules = net.c.shape
        return Scratch(
            overlaps=_aligned(len(net.units), size),
            products=_aligned(n_modules, size),
            prefixes=_aligned(net.n_factors, 32),
            stretch=_aligned(len(net.masks), size),
            scores=_aligned(n_outputs, size),
            slope=_aligned(n_outputs, size),
            variance=_aligned(n_outputs, size),
            y=_aligned(self._table.y.shape[1], size),
            weight=_aligned(size),
            tile=_aligned(*self._tile_shape),
            squares=_aligned(*self._tile_shape),
            norms=np.zeros(size),
            spare=_aligned(2, size),
        )
