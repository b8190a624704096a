"""What a study is made of."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Row = dict[str, Any]
Grid = Mapping[str, Sequence[Any]]
Table = tuple[np.ndarray, np.ndarray]

RECIPES = ("ours", "paper")


@dataclass(frozen=True)
class Study:
    """An experiment: one trial for each combination of settings in its grids.

    Attributes:
        title: what it reproduces.
        trial: takes the settings by name, after ``X`` and ``y`` if there is a ``load``, and returns
            its measurements. The same arguments give the same result.
        small, full: the grids. Each has a ``recipe``, which is ``"ours"`` or ``"paper"``.
        summarise: the main figures of some result rows, as text.
        published: what the paper reports.
        load: takes the data folder and the values of the setting ``data_by``, and gives a table for
            each.
        files: what ``load`` needs in that folder.
        libraries: the distributions of the ``ibm`` extra that its results depend on.
    """

    title: str
    trial: Callable[..., Row]
    small: Sequence[Grid]
    full: Sequence[Grid]
    summarise: Callable[[list[Row]], str]
    published: str
    load: Callable[[Any, list[Any]], Iterable[Table]] | None = None
    data_by: str = ""
    files: str = ""
    libraries: tuple[str, ...] = ()

    def settings(
        self, full: bool = False, paper_recipe: bool = False, only: Mapping[str, Any] | None = None
    ) -> list[Row]:
        """Each trial's settings. ``only`` keeps those with a given value for each name."""
        chosen = [
            dict(zip(grid, values, strict=True))
            for grid in (self.full if full else self.small)
            for values in itertools.product(*grid.values())
        ]
        chosen = [each for each in chosen if paper_recipe or each["recipe"] == "ours"]
        names = list(dict.fromkeys(itertools.chain(*chosen)))
        for name, values in (only or {}).items():
            if name not in names:
                raise ValueError(f"The study's settings are {', '.join(names)}; got {name!r}.")
            known = dict.fromkeys(str(each[name]) for each in chosen if name in each)
            wanted = {str(value) for value in np.array(values, object).flat}
            if not wanted or not wanted <= known.keys():
                raise ValueError(
                    f"In this grid {name} is one of {', '.join(known) or 'no values'}; "
                    f"got {sorted(wanted - known.keys())}."
                )
            chosen = [each for each in chosen if name in each and str(each[name]) in wanted]
        return chosen
