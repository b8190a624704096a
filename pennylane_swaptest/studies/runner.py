"""Running a study: its missing trials, then its CSV, figure and summary."""

import csv
import itertools
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError
from numbers import Integral
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from ..plot.studies import save_study
from . import store
from .catalogue import STUDIES
from .store import Result, Store
from .study import Row, Study, Table
from .workers import pool


def run(
    name: str,
    *,
    full: bool = False,
    paper_recipe: bool = False,
    only: Mapping[str, Any] | None = None,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] = "results",
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Row]:
    """Run a study, write its CSV and PNG, print its summary, and return the CSV's rows.

    Args:
        name: a key of ``STUDIES``.
        full: whether to run the paper's grid, not the small one.
        paper_recipe: whether to run the paper's recipe beside ours.
        only: runs part of the grid, as in ``{"n_modules": [3, 10], "n_factors": 2}``.
        data: the folder of the real data sets, by default that of ``datasets``.
        out: the folder for the results. Trials already there are reused if their settings, data
            and code are the same.
        jobs: the number of processes, or -1 for one on each core.
        scheduler: in place of ``jobs``, the address of a Dask scheduler.
    """
    if name not in STUDIES:
        raise ValueError(f"name must be one of {', '.join(STUDIES)}; got {name!r}.")
    if not isinstance(jobs, Integral):
        raise TypeError(f"jobs must be an integer; got {jobs!r}.")
    if jobs < 1 and jobs != -1:
        raise ValueError(f"jobs must be at least 1, or -1 for every core; got {jobs}.")
    if scheduler is not None and jobs != 1:
        raise ValueError("Give jobs or scheduler, not both.")
    study = STUDIES[name]
    grid = study.settings(full, paper_recipe, only)
    software = _software(study)
    tables = _tables(study, grid, data)
    digests = {value: joblib.hash(table, "sha1") for value, table in tables.items()}
    trials = {
        store.digest([name, settings, digests.get(settings.get(study.data_by)), software]): settings
        for settings in grid
    }

    out = Path(out).expanduser()
    out.mkdir(parents=True, exist_ok=True)
    done = Store(out / f"{name}.trials.jsonl")
    calls = [
        joblib.delayed(_attempt)(study, key, each, tables.get(each.get(study.data_by)), software)
        for key, each in trials.items()
        if key not in done.results
    ]
    reused = len(trials) - len(calls)
    print(f"{name}: {study.title}. {len(trials):,} trials, {reused:,} reused.", flush=True)
    if calls:
        with (
            pool(min(jobs, len(calls)), scheduler) as parallel,
            tqdm(desc=name, total=len(trials), initial=reused, unit=" trials") as bar,
        ):
            for key, result in parallel(calls):
                done.add(key, result)
                bar.update()

    rows, seconds = [], defaultdict[str, float](float)
    for key, settings in trials.items():
        rows.append(settings | done.results[key].measured)
        seconds[settings["recipe"]] += done.results[key].seconds
    path = out / f"{name}{'-full' if full else ''}.csv"
    _write_csv(rows, path)
    print(f"\n{study.summarise(rows)}\n\nPublished: {study.published}")
    print("Seconds in trials: " + ", ".join(f"{key} {total:.0f}" for key, total in seconds.items()))
    print(f"Wrote {path}")
    _write_png(name, rows, path.with_suffix(".png"))
    return rows


def _software(study: Study) -> dict[str, str]:
    try:
        return store.software(study.libraries)
    except PackageNotFoundError as error:
        raise ModuleNotFoundError(
            f'This study needs {error.name}, from the ibm extra: run pip install ".[ibm]" in a '
            "clone of pennylane-swaptest."
        ) from None


def _tables(study: Study, grid: list[Row], folder: Any) -> dict[Any, Table]:
    if study.load is None:
        return {}
    values = list(dict.fromkeys(settings[study.data_by] for settings in grid))
    try:
        return dict(zip(values, study.load(folder, values), strict=True))
    except OSError as error:
        raise OSError(f"{error} Offline, the --data folder must hold {study.files}.") from error


def _attempt(
    study: Study, key: str, settings: Row, table: Table | None, software: dict[str, str]
) -> tuple[str, Result]:
    """One trial, on any worker."""
    for name, found in _software(study).items():
        if found != software[name]:
            raise ValueError(
                f"A worker has {name} {found}, but the study began with {software[name]}. "
                "Install the same everywhere, restart the workers and run it again."
            )
    start = time.perf_counter()
    with threadpool_limits(1, "blas"):  # whose rounding depends on its number of threads
        measured = study.trial(*table or (), **settings)
    return key, Result(measured, time.perf_counter() - start)


def _write_csv(rows: list[Row], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(itertools.chain(*rows))))
        writer.writeheader()
        writer.writerows(rows)


def _write_png(name: str, rows: list[Row], path: Path) -> None:
    try:
        save_study(name, rows, path)
    except ImportError:
        path.unlink(missing_ok=True)  # an older figure would not show this CSV
        print('For the PNG, run pip install ".[plot]" in a clone, then this command again.')
    else:
        print(f"Wrote {path}")
