"""The record on disk of the jobs sent for a call, and of their results.

    DIRECTORY/KEY-N/        the Nth call with this content
        TAG.json            a job: what it covers, written before it is sent, and then its id
        TAG.npz             its result
        TAG.failed          the .json of a job that failed
        finished            the call has returned its results

Each file appears whole or not at all.
"""

import io
import json
import uuid
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ...files import write_atomically
from .jobs import Piece

# The calls that have returned in this process, through any device.
_returned: defaultdict[tuple[Path, str], set[int]] = defaultdict(set)


@dataclass
class Record:
    """One job.

    Attributes:
        flips: for each piece, the chances of misreading a 0 and a 1, of shape (copies, bits, 2).
        tag: a unique name, by which the service finds the job if its id was never written down.
        bits: for each piece, the packed readings, of shape (rows, executions, bytes).
    """

    pieces: list[Piece]
    flips: list[np.ndarray]
    tag: str = field(default_factory=lambda: uuid.uuid4().hex[:24])
    job_id: str | None = None
    bits: list[np.ndarray] | None = None


@dataclass(frozen=True)
class Entry:
    """The journal's folder for one call. Without a folder, nothing is kept."""

    folder: Path | None = None

    def records(self) -> list[Record]:
        return [_read(path) for path in sorted(self.folder.glob("*.json"))] if self.folder else []

    def save(self, record: Record) -> None:
        flips = [part.tolist() for part in record.flips]
        text = json.dumps({"job_id": record.job_id, "pieces": record.pieces, "flips": flips})
        self._write(f"{record.tag}.json", text.encode())

    def save_result(self, record: Record) -> None:
        if self.folder and record.bits:
            np.savez_compressed(buffer := io.BytesIO(), *record.bits)
            self._write(f"{record.tag}.npz", buffer.getvalue())

    def set_aside(self, record: Record) -> None:
        if self.folder:
            (path := self.folder / f"{record.tag}.json").replace(path.with_suffix(".failed"))

    def _write(self, name: str, content: bytes) -> None:
        if self.folder:
            write_atomically(self.folder / name, content)


@dataclass(frozen=True)
class Journal:
    """A directory of calls. With ``replay``, those that finished in another process are reused."""

    directory: Path
    replay: bool

    @contextmanager
    def entry(self, key: str) -> Iterator[Entry]:
        """Hold the first free entry for ``key``. It is finished if nothing is raised.

        An entry that another thread or process is working on is not free.
        """
        self.directory.mkdir(parents=True, exist_ok=True)
        returned = _returned[self.directory, key]
        for number in (n for n in count() if n not in returned):
            folder = self.directory / f"{key}-{number}"
            folder.mkdir(exist_ok=True)
            try:
                lock = FileLock(folder / "lock").acquire(blocking=False)
            except Timeout:
                continue
            with lock:
                if number not in returned and (self.replay or not (folder / "finished").exists()):
                    yield Entry(folder)
                    (folder / "finished").touch()
                    returned.add(number)
                    return
                returned.add(number)


def _read(path: Path) -> Record:
    try:
        saved = json.loads(path.read_bytes())
        pieces = [Piece(*piece) for piece in saved["pieces"]]
        record = Record(pieces, list(map(np.array, saved["flips"])), path.stem, saved["job_id"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"The journal file {path} is damaged ({error}). Delete it to send its job again."
        ) from None
    try:
        with open(path.with_suffix(".npz"), "rb") as file, np.load(file) as arrays:
            record.bits = [arrays[f"arr_{i}"] for i in range(len(pieces))]
    except (FileNotFoundError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        pass  # The result is fetched, or fetched again.
    return record
