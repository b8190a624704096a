"""Running one call's requests: resume what the journal has, send the rest, then wait."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from qiskit_ibm_runtime.exceptions import RuntimeJobNotFound
from tqdm.auto import tqdm

from ..sharing import one_thread_at_a_time
from . import jobs
from .chip import Chip
from .jobs import Piece
from .journal import Entry, Record
from .shapes import Request

_LONGEST_PAUSE = 10.0  # seconds between two questions to the service about a job
_others_may_run = threading.Condition(one_thread_at_a_time)  # Waiting on it gives up the lock.


class Call:
    """The jobs of one batch of requests.

    Attributes:
        records: the jobs that were sent, in this process or an earlier one, and have not failed.
        unsent: the jobs that are still needed.
    """

    def __init__(self, requests: Sequence[Request], chip: Chip, entry: Entry) -> None:
        self.requests, self.chip, self.entry = requests, chip, entry
        self._running: list[tuple[Record, Any]] = []
        self.records = [r for r in entry.records() if r.bits is not None or self._resume(r)]
        missing = list(self._missing())
        # Work that is already paid for needs no circuit, whatever has become of the chip since.
        self.compiled = {p.request: chip.compile(requests[p.request].shape) for p in missing}
        self.unsent = jobs.plan(missing, self.compiled)

    def send(self, seeds: np.random.SeedSequence, session: Any) -> None:
        for pieces in self.unsent:
            circuits = [self.compiled[piece.request] for piece in pieces]
            record = Record(pieces, [self.chip.flips[circuit.measured] for circuit in circuits])
            pubs = [
                (c.circuit, self._angles(piece)[:, c.columns], piece.executions(c))
                for piece, c in zip(pieces, circuits, strict=True)
            ]
            self.entry.save(record)
            # A simulator's seed depends on the job's content, and so is not reused on resuming.
            seed = np.random.default_rng([*seeds.generate_state(4), *np.ravel(pieces)])
            job = self.chip.submit(pubs, record.tag, seed, session)
            record.job_id = job.job_id()
            self.entry.save(record)
            self.records.append(record)
            self._running.append((record, job))

    def wait(self, progress: bool) -> None:
        """Keep each result as it arrives. Failures are raised once all other jobs have ended."""
        failures, pause = [], 0.002
        bar = tqdm(
            total=len(self._running),
            desc=self.chip.backend.name,
            unit="job",
            disable=not progress,
            delay=2,
            miniters=0,
            mininterval=1,
            smoothing=0,
        )
        with bar:
            while self._running:
                waiting = []
                for record, job in self._running:
                    if not job.in_final_state():
                        waiting.append((record, job))
                    elif _status(job) == "DONE":
                        record.bits = [pub.join_data().array for pub in job.result()]
                        self.entry.save_result(record)
                    else:
                        self.entry.set_aside(record)
                        failures.append(_failure(record, job))
                bar.update(len(self._running) - len(waiting))
                self._running = waiting
                with _others_may_run:
                    _others_may_run.wait(pause * bool(waiting))
                pause = min(1.2 * pause, _LONGEST_PAUSE if self.chip.service else 0.05)
        if failures:
            advice = " Repeat the call to send only that work again; the other results are kept."
            raise RuntimeError(" ".join(failures) + advice * bool(self.entry.folder))

    def _angles(self, piece: Piece) -> np.ndarray:
        return self.requests[piece.request].angles[piece.start : piece.stop]

    def _resume(self, record: Record) -> bool:
        """Find the job of a record that has no result. False if its work must be sent again."""
        try:
            job = self.chip.find(record.job_id, record.tag)
        except RuntimeJobNotFound:
            self.entry.set_aside(record)
            raise RuntimeError(
                f"The journal lists job {record.job_id}, which this IBM account does not have. "
                "Repeat the call to send that work again."
            ) from None
        if job is not None:
            record.job_id = job.job_id()
            if _status(job) not in ("ERROR", "CANCELLED"):
                self.entry.save(record)
                self._running.append((record, job))
                return True
            warnings.warn(f"{_failure(record, job)} Sending it again.", stacklevel=1)
        self.entry.set_aside(record)
        return False

    def _missing(self) -> Iterator[Piece]:
        needed = [np.full(len(request.angles), request.shots) for request in self.requests]
        for record in self.records:
            for piece in record.pieces:
                needed[piece.request][piece.start : piece.stop] -= piece.shots
        for index, shots in enumerate(needed):
            edges = [0, *(np.flatnonzero(np.diff(shots)) + 1).tolist(), len(shots)]
            for start, stop in pairwise(edges):
                if shots[start] > 0:
                    yield Piece(index, start, stop, int(shots[start]))


def _status(job: Any) -> str:
    """IBM's jobs give a string, and local ones a member of an enumeration."""
    status = job.status()
    return getattr(status, "name", status)


def _failure(record: Record, job: Any) -> str:
    try:
        job.result()
    except Exception as error:
        return f"Job {record.job_id} failed: {str(error).rstrip('.')}."
    return f"Job {record.job_id} failed."
