"""Result rows as short tables of text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from .study import Row

_HEADINGS = {"n_modules": "N", "n_factors": "k", "n_features": "d"}


def groups(rows: Iterable[Row], *names: str) -> dict[tuple[Any, ...], list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[tuple(row[name] for name in names)].append(row)
    return found


def mean(rows: Iterable[Row], measure: str) -> float:
    return fmean(row[measure] for row in rows)


def table(caption: str, headings: Sequence[str], lines: Iterable[Sequence[Any]]) -> str:
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line]
        for line in [[_HEADINGS.get(name, name) for name in headings], *lines]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join([caption, *("  " + "  ".join(map(str.rjust, line, widths)) for line in cells)])


def pivot(
    caption: str,
    rows: list[Row],
    down: Sequence[str],
    across: str,
    cell: Callable[[list[Row]], Any],
) -> str:
    """A line for each combination of the settings ``down``, and a column for each of ``across``."""
    columns, cells = groups(rows, across), groups(rows, *down, across)
    headings = [*down, *(f"{_HEADINGS.get(across, across)}={value}" for (value,) in columns)]
    lines = (
        [*line, *(cell(cells[line + each]) if line + each in cells else "" for each in columns)]
        for line in groups(rows, *down)
    )
    return table(caption, headings, lines)
