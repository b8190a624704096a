"""``pennylane.math``, imported on first use.

Importing PennyLane takes seconds. Fitting and predicting work on plain NumPy arrays, and so do
without it, also in each worker of a parallel search.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return globals().setdefault(name, getattr(import_module("pennylane.math"), name))
