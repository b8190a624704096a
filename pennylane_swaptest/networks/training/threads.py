"""Keeping BLAS to one thread during a fit: its idle threads spin, and starve the kernel's."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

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
