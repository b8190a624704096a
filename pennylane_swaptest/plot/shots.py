"""Shot error bars against the decision threshold."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri
from sklearn.utils import check_array, check_consistent_length, column_or_1d

from ..perceptrons.checks import check_fraction
from .canvas import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def shot_errors(
    scores: Any,
    errors: Any,
    y: Any = None,
    *,
    exact: Any = None,
    confidence: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    """A classifier's outputs in order, with their intervals. A hollow one holds the threshold.

    It takes results, not a model, so that drawing never runs a circuit. With three or more classes
    it shows the lead of each row's best class over the next, and adds their two errors, which is
    an upper bound.

    Args:
        scores, errors: what ``run.decision_function(X, return_std=True)`` returns.
        y: the rows' labels, for their colours.
        exact: the outputs without noise, ``model.decision_function(X)``, which then set the order.
        confidence: the level of the intervals.
    """
    z = ndtri((1 + check_fraction(confidence, "confidence")) / 2)
    given = {"scores": scores, "errors": errors, "exact": scores if exact is None else exact}
    arrays = [check_array(a, ensure_2d=False, dtype=float, input_name=n) for n, a in given.items()]
    for name, array in zip(given, arrays, strict=True):
        if array.shape != arrays[0].shape:
            raise ValueError(f"{name} must have shape {arrays[0].shape}; got {array.shape}.")
    scores, errors, reference = (array.reshape(len(array), -1) for array in arrays)
    if (errors < 0).any():
        raise ValueError("errors must not be negative; the arguments are scores, then errors.")
    labels = np.zeros(len(scores)) if y is None else column_or_1d(y)
    check_consistent_length(scores, labels)

    binary = scores.shape[1] == 1
    pair = np.argsort(-scores, axis=1)[:, :2]
    signs = np.array([1.0] if binary else [1.0, -1.0])
    scores, reference = (np.take_along_axis(a, pair, 1) @ signs for a in (scores, reference))
    bars = z * np.take_along_axis(errors, pair, 1).sum(axis=1)
    rank, unsure = np.argsort(np.argsort(reference, kind="stable")), np.abs(scores) < bars

    ax = axes(ax)
    ax.axhline(0, color="black", linewidth=1, linestyle="--")
    for index, label in enumerate(np.unique(labels)):
        rows, colour = labels == label, f"C{index}"
        name = "measured" if y is None else f"class {label}".replace("$", r"\$")
        style = {"color": colour, "markersize": 4, "elinewidth": 1}
        ax.errorbar(rank[rows], scores[rows], bars[rows], fmt="o", label=name, **style)
        hollow = rows & unsure
        ax.plot(rank[hollow], scores[hollow], "o", color=colour, ms=5, mfc="white", zorder=3)
    if exact is not None:
        ax.plot(np.sort(reference), color="0.3", linewidth=1, label="exact")
    ax.margins(y=0.15)  # room for the legend
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="rows, in order", ylabel="f(x)" if binary else "lead of the best class")
    title = f"{unsure.sum()} of {len(unsure)} unsure at {100 * confidence:g}%"
    ax.legend(title=title, loc="upper left", ncols=3, fontsize="small", columnspacing=0.8)
    return ax
