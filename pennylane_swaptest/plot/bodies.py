"""The shrinking ellipsoid or polytope of a fitted perceptron."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..perceptrons import CuttingPlanePerceptron, EllipsoidPerceptron, EllipsoidRule
from ..perceptrons.loop import Stalled
from .canvas import axes, pyplot
from .slices import Plane

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OTHER_DATA = "X and y must be the rows that the learner was fitted on, in the same order."


def shrinking_body(
    learner: EllipsoidPerceptron | CuttingPlanePerceptron,
    X: Any,
    y: Any,
    *,
    coordinates: tuple[int, int] = (0, 1),
    ax: "Axes | None" = None,
) -> "Axes":
    """The body of models left after each update, the path of its centre, and the version space.

    The axes are weights as in ``learner.history_``: those of the scaled columns, and last the
    constant's. With more than two, the bodies are sliced through the last model, and the path is
    projected on that slice.

    Args:
        learner: a fitted ``EllipsoidPerceptron`` or ``CuttingPlanePerceptron``.
        X, y: the data that it was fitted on, from which its cuts are replayed.
        coordinates: the two weights to show.
    """
    if not isinstance(learner, EllipsoidPerceptron | CuttingPlanePerceptron):
        raise TypeError(
            "learner must be an EllipsoidPerceptron or a CuttingPlanePerceptron; "
            f"got {type(learner).__name__}."
        )
    examples, history = learner.examples(X, y), learner.history_
    n, dimension = examples.shape
    if dimension > n:
        raise ValueError(f"X must have a row for each of the {dimension} weights; got {n}.")
    shown = list(coordinates)
    if len(shown) != 2 or len(set(shown) & set(range(dimension))) != 2:
        raise ValueError(
            f"coordinates must be two different weights of the learner's {dimension}, counted "
            f"from 0; got {coordinates}."
        )
    if history.indices.max(initial=0) >= n:
        raise ValueError(_OTHER_DATA)
    cuts, path = examples[history.indices], np.vstack([np.zeros(dimension), history.weights])
    offsets = (cuts * path[:-1]).sum(axis=1)
    if (offsets > 1e-9).any():  # each cut was a mistake of the model before it
        raise ValueError(_OTHER_DATA)

    basis = np.eye(dimension)[:, shown]
    plane = Plane(path[-1] - basis @ path[-1, shown], basis)
    if isinstance(learner, EllipsoidPerceptron):
        bodies = [plane.ball(), *_ellipses(plane, cuts, path, learner.cut)]
    else:
        bodies = [plane.ball()]
        for cut, offset in zip(cuts, offsets, strict=True):
            bodies.append(plane.cut(bodies[-1], cut[None], offset[None]))

    ax, plt = axes(ax), pyplot()
    scale = plt.cm.ScalarMappable(plt.Normalize(0, max(len(history), 1)), "viridis_r")
    for update, body in enumerate(bodies):
        if len(body):
            colour = scale.to_rgba(update)
            ax.fill(*body.T, facecolor=(*colour[:3], 0.1), edgecolor=colour, gid=f"body {update}")
    if len(separators := plane.cut(bodies[0], examples, np.zeros(n))):
        ax.fill(*separators.T, color="C3", alpha=0.5, linewidth=0.5, label="version space")
    ax.plot(*path[:, shown].T, ".-", color="black", linewidth=0.8, label="models tried")
    ax.plot(*path[-1, shown], "*", color="white", mec="black", ms=11, label="last model")
    ax.set(xlabel=f"weight {shown[0]}", ylabel=f"weight {shown[1]}")
    ax.set_aspect("equal", adjustable="datalim")
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5}
    ax.legend(ncols=3, fontsize="small", columnspacing=1, frameon=False, **below)
    plt.colorbar(scale, ax=ax, label="update", ticks=plt.MaxNLocator(integer=True))
    return ax


def _ellipses(plane: Plane, cuts: np.ndarray, path: np.ndarray, cut: str) -> Iterator[np.ndarray]:
    rule = EllipsoidRule(path.shape[1], cut)
    for example, centre in zip(cuts, path[1:], strict=True):
        try:
            rule.update(example)
        except Stalled:
            raise ValueError(_OTHER_DATA) from None
        if not np.allclose(rule.weights, centre, atol=1e-6):
            raise ValueError(_OTHER_DATA)
        yield plane.ellipsoid(rule.weights, rule.factor)
