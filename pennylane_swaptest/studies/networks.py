"""Figures 3 to 7 of Nagies et al."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from .. import datasets
from .recipes import fold_trial, mnist_trial, parity_trial, spirals_trial
from .study import RECIPES, Grid, Row, Study, Table
from .summary import groups, mean, pivot

_SIZES = {"n_modules": [1, 3, 5, 10], "n_factors": [1, 2, 3]}
_PAIRS = [f"{a}v{b}" for a, b in combinations(range(10), 2)]
_MNIST_IMAGES = 7000  # a tenth


def _validated(folds: int, **settings: Any) -> list[Grid]:
    return [{"recipe": RECIPES, **settings, "folds": [folds], "fold": range(folds)}]


def _subset(table: Table, size: int) -> Table:
    rows = np.random.default_rng(0).permutation(len(table[0]))[:size]
    return table[0][rows], table[1][rows]


def _uci_tables(folder: Any, tasks: list[str]) -> Iterator[Table]:
    return (datasets.fetch_uci(task, data_home=folder) for task in tasks)


def _ijcnn1_tables(folder: Any, sizes: list[int]) -> Iterator[Table]:
    X, y = datasets.fetch_ijcnn1("all", data_home=folder)
    return (_subset((X.astype(np.float32), y), size) for size in sizes)


def _mnist_tables(folder: Any, pairs: list[str]) -> Iterator[Table]:
    X, y = _subset(datasets.fetch_mnist(data_home=folder), _MNIST_IMAGES)
    for pair in pairs:
        rows = np.isin(y, [int(digit) for digit in pair.split("v")])
        yield X[rows].astype(np.uint8), y[rows]


def _by_size(caption: str, rows: list[Row], down: list[str], *measures: str) -> str:
    def cell(some: list[Row]) -> str:
        return " / ".join(f"{mean(some, measure):.3f}" for measure in measures)

    return pivot(caption, rows, ["recipe", *down, "n_modules"], "n_factors", cell)


def _mnist_summary(rows: list[Row]) -> str:
    def cell(some: list[Row]) -> str:
        worst = min(
            (mean(same, "accuracy"), pair) for (pair,), same in groups(some, "pair").items()
        )
        return f"{mean(some, 'accuracy'):.3f} / {worst[0]:.3f} ({worst[1]})"

    caption = "Accuracy: mean / worst pair, with N modules a patch"
    return pivot(caption, rows, ["recipe", "patches", "n_modules"], "n_factors", cell)


def _parity_summary(rows: list[Row]) -> str:
    down = ["recipe", "n_modules", "n_factors"]
    text = pivot("Accuracy", rows, down, "n_features", lambda some: mean(some, "accuracy"))
    enough = [row for row in rows if row["n_factors"] == (row["n_features"] + 1) // 2]
    for (recipe, n_modules), some in groups(enough, "recipe", "n_modules").items():
        lowest = min(row["accuracy"] for row in some)
        text += f"\nLowest accuracy with k = ceil(d/2), {recipe}, N={n_modules}: {lowest:.3f}"
    return text


def _parity(dimensions: int, n_modules: list[int], samples: int) -> list[Grid]:
    return [
        {
            "recipe": RECIPES,
            "n_features": range(1, dimensions + 1),
            "samples_per_orthant": [samples],
            "n_modules": n_modules,
            "n_factors": range(1, (dimensions + 3) // 2),
        }
    ]


UCI = Study(
    "Nagies et al., Fig. 3",
    fold_trial,
    small=_validated(3, task=datasets.UCI_TASKS, n_modules=[1, 10], n_factors=[1, 2]),
    full=_validated(10, task=datasets.UCI_TASKS, **_SIZES),
    summarise=lambda rows: _by_size("Mean accuracy / F1", rows, [], "accuracy", "f1"),
    published="more modules help a little, more factors do not. "
    "At N=10, k=2 the authors' program scores 0.851 / 0.828 on the full grid's folds.",
    load=_uci_tables,
    data_by="task",
    files="all 21 CSV files from that address in uci/",
)

IJCNN1 = Study(
    "Nagies et al., Fig. 4",
    fold_trial,
    small=_validated(3, n_samples=[6000], n_modules=[1, 10], n_factors=[1, 3]),
    full=_validated(10, n_samples=[61_615], **_SIZES),
    summarise=lambda rows: _by_size("Mean F1", rows, [], "f1"),
    published="F1 rises with N and k, and passes 0.9 only with k > 1, on 61,615 rows.",
    load=_ijcnn1_tables,
    data_by="n_samples",
    files="ijcnn1/ijcnn1.trn.bz2 and ijcnn1/ijcnn1.tst.bz2",
)

PARITY = Study(
    "Nagies et al., Fig. 5",
    parity_trial,
    small=_parity(6, [4, 8], 250),
    full=_parity(10, [4, 32, 1000], 1000),
    summarise=_parity_summary,
    published="high accuracy up to d=10 once k is at least d/2, with N up to 1000.",
)

MNIST = Study(
    "Nagies et al., Fig. 6",
    mnist_trial,
    small=_validated(
        2, pair=["0v1", "4v9", "7v9"], patches=[1, 4, 9], n_modules=[1], n_factors=[1, 2]
    ),
    full=_validated(10, pair=_PAIRS, patches=[1, 4, 9], **_SIZES),
    summarise=_mnist_summary,
    published="every pair is above 0.92, the worst being 7v9 and 4v9; patches cost little.",
    load=_mnist_tables,
    data_by="pair",
    files="mnist_5k.csv.gz",
)

SPIRALS = Study(
    "Nagies et al., Fig. 7",
    spirals_trial,
    small=_validated(3, order=[1, 2, 3], n_modules=[1, 3, 10], n_factors=[1, 2, 3]),
    full=_validated(10, order=[1, 2, 3], n_modules=[1, 2, 3, 5, 10], n_factors=[1, 2, 3]),
    summarise=lambda rows: _by_size("Mean accuracy", rows, ["order"], "accuracy"),
    published="order 1 needs N=2, k=1; order 2 needs N=3, k=2; order 3 needs N=10, k=3.",
)
