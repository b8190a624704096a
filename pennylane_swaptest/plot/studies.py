"""The figures of ``swaptest study``, drawn from its result rows."""

import csv
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import stats

from .canvas import pyplot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Rows = list[dict[str, Any]]

_RECIPES = {"ours": "our recipe", "paper": "the paper's recipe"}
_MEASURES = {"accuracy": "accuracy", "f1": "F1"}
_PANEL_INCHES = 4.6, 3.6


class _Panel(NamedTuple):
    title: str
    draw: Callable[["Axes"], None]


def study(name: str, results: Any, ax: Any = None) -> "Axes":
    """A study's figure.

    Args:
        name: as in ``swaptest study NAME``.
        results: the rows that ``studies.run`` returns, the path of its CSV, or a DataFrame of it.
        ax: axes, or a sequence of them, for as many of the first panels. By default, a new figure
            has them all. Pass fewer rows to leave out a panel.

    Returns:
        The axes of the first panel.
    """
    return _draw(name, results, ax, lambda **options: pyplot().figure(**options))


def save_study(name: str, results: Any, path: str | os.PathLike[str]) -> None:
    """Write a study's figure to a file, without a window or any state in pyplot."""
    from matplotlib.figure import Figure

    _draw(name, results, None, Figure).figure.savefig(path, dpi=130)


def _draw(name: str, results: Any, ax: Any, new_figure: Callable[..., Any]) -> Any:
    if name not in _FIGURES:
        raise ValueError(f"name must be one of {', '.join(_FIGURES)}; got {name!r}.")
    try:
        lines = _FIGURES[name](_rows(results))
        axes = _new_axes(lines, new_figure) if ax is None else np.ravel(ax)
        for panel, each in zip((panel for line in lines for panel in line), axes, strict=False):
            panel.draw(each)
            each.set_title(panel.title, fontsize="medium")
            each.grid(axis="y", alpha=0.3)
            each.set_axisbelow(True)
        if ax is None and name not in ("hardware", "perceptrons"):
            for each in axes[1:]:
                each.sharey(axes[0])
            axes[0].autoscale(axis="y")
    except KeyError as error:
        raise ValueError(f"These are not results of {name}: they lack {error}.") from None
    return axes[0]


def _new_axes(lines: list[list[_Panel]], new_figure: Callable[..., Any]) -> list[Any]:
    shape = len(lines), max(map(len, lines))
    figure = new_figure(figsize=np.multiply(_PANEL_INCHES, shape[::-1]), layout="constrained")
    grid = figure.add_gridspec(*shape)
    return [
        figure.add_subplot(grid[i, j]) for i, line in enumerate(lines) for j in range(len(line))
    ]


def _rows(results: Any) -> _Rows:
    if isinstance(results, str | os.PathLike):
        with open(results, encoding="utf-8-sig", newline="") as file:
            results = list(csv.DictReader(file))
    elif hasattr(results, "to_dict"):
        results = results.to_dict("records")
    rows = [{key: _number(value) for key, value in row.items()} for row in results]
    if not rows:
        raise ValueError("results must hold at least one row.")
    return rows


def _number(value: Any) -> Any:
    with suppress(ValueError, TypeError):
        value = float(value)
        return int(value) if value.is_integer() else value
    return value


def _by(rows: _Rows, name: str) -> dict[Any, _Rows]:
    """The rows for each value of a column: numbers in ascending order, names as they come."""
    found = defaultdict(list)
    for row in rows:
        found[row[name]].append(row)
    return dict(found if isinstance(rows[0][name], str) else sorted(found.items()))


def _values(rows: _Rows, name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def _curve(
    rows: _Rows, x: str, y: str, average: Callable[..., Any] = np.mean
) -> tuple[list[Any], list[Any]]:
    points = _by(rows, x)
    return list(points), [average(_values(same, y)) for same in points.values()]


def _label(ax: "Axes", **properties: Any) -> None:
    ax.set(**properties)
    ax.legend(fontsize="small", framealpha=0.6)


def _ticks(ax: "Axes", rows: _Rows, name: str) -> None:
    values = list(_by(rows, name))
    ax.set_xticks(values, map(str, values))
    ax.set_xticks([], minor=True)


def _boxes(ax: "Axes", rows: _Rows, measure: str, point: str, xlabel: str = "modules N") -> None:
    """For each N and k, a box of the means for each value of ``point``. Triangles are means."""
    sizes, factors = list(_by(rows, "n_modules")), _by(rows, "n_factors")
    width = 0.8 / len(factors)
    for i, (k, some) in enumerate(factors.items()):
        cells, colour = _by(some, "n_modules"), f"C{k - 1}"
        boxes = ax.boxplot(
            [_curve(cell, point, measure)[1] for cell in cells.values()],
            positions=[sizes.index(n) - 0.4 + (i + 0.5) * width for n in cells],
            widths=0.85 * width,
            patch_artist=True,
            showmeans=True,
            manage_ticks=False,
            boxprops={"facecolor": colour, "edgecolor": colour, "alpha": 0.6},
            medianprops={"color": "black"},
            meanprops={"markerfacecolor": colour, "markeredgecolor": "black"},
            flierprops={"markersize": 3, "markeredgecolor": colour},
            whiskerprops={"color": colour},
            capprops={"color": colour},
        )
        boxes["boxes"][0].set_label(f"k = {k}")
    ax.set_xticks(range(len(sizes)), map(str, sizes))
    ax.set_xticks(np.arange(len(sizes) - 1) + 0.5, minor=True)
    ax.grid(axis="x", which="minor", alpha=0.3)
    _label(ax, xlabel=xlabel, ylabel=_MEASURES[measure], xlim=(-0.5, len(sizes) - 0.5))


def _f1_curves(ax: "Axes", rows: _Rows) -> None:
    def interval(scores: np.ndarray) -> float:
        return stats.sem(scores) * stats.t.ppf(0.975, len(scores) - 1) if len(scores) > 1 else 0

    for k, some in _by(rows, "n_factors").items():
        errors = _curve(some, "n_modules", "f1", interval)[1]
        sizes, means = _curve(some, "n_modules", "f1")
        ax.errorbar(sizes, means, errors, fmt="o-", capsize=3, color=f"C{k - 1}", label=f"k = {k}")
    _ticks(ax, rows, "n_modules")
    _label(ax, xlabel="modules N", ylabel="F1, with 95% interval over folds")


def _parity_curves(ax: "Axes", rows: _Rows) -> None:
    for k, some in _by(rows, "n_factors").items():
        # Curves often coincide at 1, so each has smaller markers than the one beneath it.
        size, curve = max(3, 11 - 1.7 * k), _curve(some, "n_features", "accuracy")
        ax.plot(*curve, "o-", markersize=size, color=f"C{k - 1}", label=f"k = {k}")
    _ticks(ax, rows, "n_features")
    _label(ax, xlabel="dimension d", ylabel="accuracy")


def _networks(
    rows: _Rows, split: str | None, panels: Callable[[_Rows, Any], Iterator[_Panel]]
) -> list[list[_Panel]]:
    """A line of panels for each recipe."""
    return [
        [
            _Panel(f"{title}: {_RECIPES[recipe]}", draw)
            for value, part in (_by(some, split) if split else {None: some}).items()
            for title, draw in panels(part, value)
        ]
        for recipe, some in _by(rows, "recipe").items()
    ]


def _uci(rows: _Rows, _: None) -> Iterator[_Panel]:
    for measure in _MEASURES:
        title = f"UCI, {len(_by(rows, 'task'))} tasks"
        yield _Panel(title, partial(_boxes, rows=rows, measure=measure, point="task"))


def _ijcnn1(rows: _Rows, n_samples: int) -> Iterator[_Panel]:
    yield _Panel(f"IJCNN1, {n_samples:,} rows", partial(_f1_curves, rows=rows))


def _parity(rows: _Rows, n_modules: int) -> Iterator[_Panel]:
    yield _Panel(f"Parity, N = {n_modules}", partial(_parity_curves, rows=rows))


def _mnist(rows: _Rows, patches: int) -> Iterator[_Panel]:
    draw = partial(_boxes, rows=rows, measure="accuracy", point="pair", xlabel="modules a patch")
    yield _Panel(f"MNIST pairs, {f'{patches} patches' if patches > 1 else 'whole'}", draw)


def _spirals(rows: _Rows, order: int) -> Iterator[_Panel]:
    draw = partial(_boxes, rows=rows, measure="accuracy", point="fold")
    yield _Panel(f"Spirals of order {order}", draw)


def _accuracy_bars(ax: "Axes", rows: _Rows) -> None:
    kinds = {"exact": "exact", "shots": "shots", "noise_model": "noise model"}
    for i, (kind, label) in enumerate(kinds.items()):
        places = np.arange(len(rows)) + 0.28 * (i - 1)
        bars = ax.bar(places, _values(rows, f"accuracy_{kind}"), 0.28, label=label)
        ax.bar_label(bars, fmt="%.3f", fontsize="x-small", rotation=90, padding=2)
    ax.axhline(0.84, color="black", linestyle=":", label="published, on the real ibm_torino")
    names = ["{readout}, {recipe}\n{two_qubit_gates} CZ".format_map(row) for row in rows]
    ax.set_xticks(range(len(rows)), names, fontsize="small")
    ax.set(ylabel="accuracy", ylim=(0.4, 1.25), yticks=np.arange(0.4, 1.01, 0.1))
    ax.legend(fontsize="small", ncols=2, loc="upper center")


def _hardware(rows: _Rows) -> list[list[_Panel]]:
    chips = _by(rows, "backend").items()
    return [[_Panel(f"Parity on {chip}", partial(_accuracy_bars, rows=on)) for chip, on in chips]]


def _learners(rows: _Rows) -> Iterator[tuple[str, str, _Rows]]:
    """Each learner's name, colour and rows."""
    colours = {"online": "C0", "ellipsoid": "C1", "cutting-plane": "C2", "quantum-walk": "C3"}
    for recipe, some in _by(rows, "recipe").items():
        for learner, same in _by(some, "learner").items():
            if recipe == "paper":
                yield f"{learner}, central cuts", "C4", same
            else:
                yield learner, colours[learner], same


def _queries(ax: "Axes", rows: _Rows) -> None:
    styles = {"grover": "-", "sample": ":", "scan": "--"}
    for name, colour, some in _learners(rows):
        ax.plot([], [], "o", color=colour, label=name)
        for search, same in _by(some, "search").items():
            curve = _curve(same, "n_samples", "queries")
            ax.loglog(*curve, "o" + styles[search], color=colour, markersize=3)
    for search in _by(rows, "search"):
        ax.plot([], [], styles[search], color="black", label=search)
    _label(ax, xlabel="examples N", ylabel="mean oracle queries")


def _against_bound(ax: "Axes", rows: _Rows, y: str, bound: str, **style: Any) -> None:
    average = np.median if y == "updates" else np.mean
    ax.loglog(*_curve(rows, "margin", y, average), "o-", markersize=4, **style)
    ax.loglog(*_curve(rows, "margin", bound), "_:", color=style["color"])


def _updates(ax: "Axes", rows: _Rows) -> None:
    for name, colour, some in _learners(rows):
        _against_bound(ax, some, "updates", "update_bound", color=colour, label=name)
    ax.plot([], [], ":", color="black", label="published upper bound")
    _ticks(ax, rows, "margin")
    _label(ax, xlabel="margin γ", ylabel="median updates")


def _sampling(ax: "Axes", rows: _Rows) -> None:
    for i, (d, some) in enumerate(_by(rows, "n_features").items()):
        _against_bound(
            ax, some, "probability", "probability_bound", color=f"C{i}", label=f"D = {d}"
        )
    ax.plot([], [], ":", color="black", label="published lower bound")
    _ticks(ax, rows, "margin")
    _label(ax, xlabel="margin γ", ylabel="probability")


def _perceptrons(rows: _Rows) -> list[list[_Panel]]:
    panels = []
    for experiment, some in _by(rows, "experiment").items():
        if experiment == "sampling":
            title = "A Gaussian vector separates the data"
            panels.append(_Panel(title, partial(_sampling, rows=some)))
            continue
        title, draw = ("Queries", _queries) if experiment == "queries" else ("Updates", _updates)
        for d, same in _by(some, "n_features").items():
            panels.append(_Panel(f"{title}, D = {d}", partial(draw, rows=same)))
    width = 2 if len(panels) == 4 else 3
    return [panels[i : i + width] for i in range(0, len(panels), width)]


_FIGURES: dict[str, Callable[[_Rows], list[list[_Panel]]]] = {
    "uci": partial(_networks, split=None, panels=_uci),
    "ijcnn1": partial(_networks, split="n_samples", panels=_ijcnn1),
    "parity": partial(_networks, split="n_modules", panels=_parity),
    "mnist": partial(_networks, split="patches", panels=_mnist),
    "spirals": partial(_networks, split="order", panels=_spirals),
    "hardware": _hardware,
    "perceptrons": _perceptrons,
}
