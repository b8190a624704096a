"""What the speed benchmarks share."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

import torch


def medians(*functions: Callable[[], object], seconds: float = 2.0) -> list[float]:
    """Each function's median time, after a warm-up. They take turns, so drift hits all alike."""
    times: list[list[float]] = [[] for _ in functions]
    for function in functions:
        function()
    end = time.perf_counter() + seconds
    while len(times[0]) < 3 or time.perf_counter() < end:
        for function, record in zip(functions, times, strict=True):
            start = time.perf_counter()
            function()
            record.append(time.perf_counter() - start)
    return [statistics.median(record) for record in times]


def cell(seconds: float, other: float | None = None) -> str:
    """A time, and in brackets how many times longer the other way took."""
    text = f"{seconds:.2g} s" if seconds >= 0.9995 else f"{float(f'{1e3 * seconds:.2g}'):g} ms"
    return text if other is None else f"{text} ({float(f'{other / seconds:.2g}'):g})"


def print_table(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for line in lines:
        print("| " + " | ".join(line) + " |", flush=True)


def unit_rows(x: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.normalize(torch.cat([x, torch.ones(len(x), 1)], 1), dim=1)


def plain_modules(units: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The baseline: the paper's formula in plain PyTorch."""
    overlaps = units @ torch.nn.functional.normalize(weights.flatten(0, 1), dim=1).T
    return (overlaps.view(len(units), *weights.shape[:2]) ** 2).prod(-1)
