"""Finished trials, filed under a digest of everything that their results depend on."""

import hashlib
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from .study import Row

_LIBRARIES = ("numba", "numpy", "pennylane", "scikit-learn", "scipy")


class Result(NamedTuple):
    measured: Row
    seconds: float


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def source_digest(package: Path) -> str:
    files = package.rglob("*.py")
    return digest({f.relative_to(package).as_posix(): f.read_text("utf-8") for f in files})


# Read on import, so that it describes the code in memory even if the files are edited later.
_SOURCE = source_digest(Path(__file__).parents[1])


def software(libraries: tuple[str, ...] = ()) -> dict[str, str]:
    """This package's source, as a digest, and the versions of the libraries that compute."""
    versions = {name: version(name) for name in _LIBRARIES + libraries}
    return {"pennylane-swaptest": _SOURCE[:16]} | versions


class Store:
    """An append-only file with a line of JSON for each result. Damaged lines are passed over."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.results: dict[str, Result] = {}
        with path.open("a+b") as file:
            file.seek(0)
            for line in file:
                with suppress(ValueError, TypeError):
                    key, measured, seconds = json.loads(line)
                    self.results[key] = Result(dict(measured), float(seconds))

    def add(self, key: str, result: Result) -> None:
        # The line break comes first, to end a line that a crash has cut short.
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([key, *result]))
        self.results[key] = result
