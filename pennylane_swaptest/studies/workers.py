"""Where trials run: in this process, in local ones, or on a Dask cluster, all through joblib."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any

import numba
from joblib import Parallel, ParallelBackendBase

_TIMEOUT = 15  # seconds to wait for the scheduler, and for its first worker


class DaskBackend(ParallelBackendBase):
    """A joblib backend for a ``distributed.Client``, whose calls outlive a worker that dies.

    Each call travels with its data, so Dask can run it again elsewhere. joblib's own ``"dask"``
    backend keeps each argument above 1 kB on one worker, and fails if that worker is lost.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # With 1, joblib would run the calls in this process.
        return max(2, sum(self._client.nthreads().values()))

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        future = self._client.submit(partial(_on_one_thread, func), pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()


def _on_one_thread(func: Callable[[], Any]) -> Any:
    numba.set_num_threads(1)  # for the calling thread only; Dask fills the other cores
    return func()


@contextmanager
def pool(jobs: int, scheduler: str | None) -> Iterator[Parallel]:
    """A ``Parallel`` that yields each result as soon as it is there."""
    options = {"return_as": "generator_unordered", "batch_size": 1}
    if scheduler is None:
        yield Parallel(jobs, **options)
        return
    try:
        import distributed
    except ImportError:
        raise ModuleNotFoundError(
            'A scheduler needs the dask extra: run pip install ".[dask]" in a clone of '
            "pennylane-swaptest."
        ) from None
    with distributed.Client(scheduler, timeout=_TIMEOUT, set_as_default=False) as client:
        client.wait_for_workers(1, _TIMEOUT)
        for worker, found in client.run(find_spec, "pennylane_swaptest").items():
            if found is None:
                raise ValueError(f"Every worker needs pennylane-swaptest; {worker} lacks it.")
        try:
            yield Parallel(-1, backend=DaskBackend(client), **options)
        except (
            distributed.KilledWorker,
            distributed.comm.CommClosedError,
            CancelledError,
        ) as error:
            raise ConnectionError(
                f"The cluster at {scheduler} failed; finished trials are kept. {error}"
            ) from error
