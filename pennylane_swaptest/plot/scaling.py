"""Oracle queries against the size of the problem."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_array

from .canvas import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def query_scaling(sizes: Any, queries: Mapping[Any, Any], *, ax: "Axes | None" = None) -> "Axes":
    """Mean queries on logarithmic axes, with each method's fitted exponent in the legend.

    Args:
        sizes: (S,), the numbers of examples.
        queries: a dict or a DataFrame, with each method's counts in shape (S,) or (S, repeats).
            Repeats get a band from the least to the most.
    """
    sizes = _positive(sizes, "sizes")
    if sizes.shape[1] != 1 or len(np.unique(sizes)) < 2:
        raise ValueError("sizes must be a list of two or more different numbers.")
    if not hasattr(queries, "items"):
        raise TypeError(f"queries must map names to counts; got {type(queries).__name__}.")
    tables = {name: _positive(counts, f"queries[{name!r}]") for name, counts in queries.items()}
    if not tables:
        raise ValueError("queries must hold at least one method.")
    for name, counts in tables.items():
        if len(counts) != len(sizes):
            raise ValueError(
                f"queries[{name!r}] must have a row for each of the {len(sizes)} sizes; "
                f"got {len(counts)}."
            )

    ax, order = axes(ax), np.argsort(sizes[:, 0])
    sizes = sizes[order, 0]
    for name, counts in tables.items():
        counts = counts[order]
        mean = counts.mean(axis=1)
        exponent = np.polyfit(np.log(sizes), np.log(mean), 1)[0]
        label = str(name).replace("$", r"\$") + f", slope {exponent:.2f}"
        (line,) = ax.loglog(sizes, mean, "o-", markersize=4, label=label)
        if counts.shape[1] > 1:
            band = counts.min(axis=1), counts.max(axis=1)
            ax.fill_between(sizes, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.set(xlabel="examples N", ylabel="oracle queries")
    ax.legend()
    return ax


def _positive(values: Any, name: str) -> np.ndarray:
    array = check_array(values, ensure_2d=False, dtype=float, input_name=name)
    if (array <= 0).any():
        raise ValueError(f"{name} must be positive, for logarithmic axes; got {array.min():g}.")
    return array.reshape(len(array), -1)
