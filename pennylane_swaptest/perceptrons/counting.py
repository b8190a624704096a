"""Estimating the number of marked items by quantum counting."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..ops.table import as_marks
from ..ops.vectors import check_count, register_width
from .bounds import counting_error
from .checks import as_generator
from .circuits import Runner
from .oracle import Queries

MAX_PRECISION = 24


@dataclass(frozen=True)
class CountResult:
    estimate: float
    error: float
    readings: tuple[int, ...]
    queries: Queries


def count(
    marked: Any,
    precision: int | None = None,
    *,
    shots: int = 1,
    device: Any = "swaptest.qubit",
    random_state: Any = None,
) -> CountResult:
    """Estimate how many indices a Boolean mask marks (Brassard, Høyer, Mosca and Tapp).

    Args:
        marked: the mask, of any length N, which is padded to a power of two N′.
        precision: the estimation qubits t, at most 24. A shot costs 2ᵗ − 1 queries. By default
            2ᵗ is about 8√N′, which gives an error of at most about 0.8 √k.
        shots: the repetitions, whose estimates N′ sin²(πy/2ᵗ) are joined by their median.
        device: a PennyLane device or its name.
        random_state: seeds the shots of PennyLane's and this package's simulators.

    Returns:
        ``.estimate``; ``.error``, which is ``bounds.counting_error`` at the estimate; the
        ``.readings`` y; and ``.queries``.
    """
    marks, shots = as_marks(marked), check_count(shots, "shots")
    width = register_width(len(marks))
    precision = (width + 7) // 2 if precision is None else check_count(precision, "precision")
    if precision > MAX_PRECISION:
        raise ValueError(f"precision must be at most {MAX_PRECISION}; got {precision}.")
    runner = Runner(device, as_generator(random_state), random_state is not None)
    readings = runner.counting(marks, precision, shots)
    estimates = 2**width * np.sin(np.pi * np.array(readings) / 2**precision) ** 2
    estimate = min(float(np.median(estimates)), float(len(marks)))
    error = counting_error(len(marks), estimate, precision)
    return CountResult(estimate, error, tuple(readings), Queries(shots * (2**precision - 1)))
