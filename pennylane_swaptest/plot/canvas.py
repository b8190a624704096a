"""Matplotlib, which is an extra, is loaded when something is drawn."""

from typing import Any


def pyplot() -> Any:
    try:
        import matplotlib.pyplot as plt
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            'Plots need matplotlib: run pip install ".[plot]" in a clone of pennylane-swaptest.',
            name="matplotlib",
        ) from None
    return plt


def axes(ax: Any) -> Any:
    """``ax``, or the axes of a new figure."""
    return pyplot().subplots(layout="constrained")[1] if ax is None else ax
