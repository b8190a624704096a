"""Threads of our own, with BLAS kept to one meanwhile: its idle threads spin, and starve them."""

import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numba
from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)  # slow to set up
_lock, _limit = threading.Lock(), ExitStack()
_fits = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of overlapping fits the last to end lifts it."""
    global _fits
    with _lock:
        if not _fits:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _limit.close()


def on_threads(work: Callable[[slice], None], chunks: Iterable[slice]) -> None:
    """Do the work for each chunk, on as many threads as training uses."""
    chunks = list(chunks)
    if len(chunks) == 1:
        return work(chunks[0])
    with one_blas_thread(), ThreadPoolExecutor(numba.get_num_threads()) as pool:
        list(pool.map(work, chunks))
