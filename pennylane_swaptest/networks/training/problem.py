"""What a solver is given, and what it hands back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...ops.features import register_mask
from ...ops.vectors import Tensor
from ..kernel import Loss, Objective


def row_chunks(n_rows: int, width: int = 1, values: int = 2**16) -> Iterator[slice]:
    """Slices over the rows, each of about ``values`` numbers; the default fits the cache."""
    step = max(32, values // width)
    return (slice(start, start + step) for start in range(0, n_rows, step))


class Differentiable(Protocol):
    """A summed loss and the network's outputs, as functions of flat parameters."""

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]: ...

    def scores(self, theta: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Problem:
    """A table, how to read it, and the network to fit. The fields are those of ``Objective``."""

    X: np.ndarray
    y: np.ndarray
    loss: Loss
    n_modules: int
    n_factors: int
    n_outputs: int
    mean: np.ndarray
    scale: np.ndarray
    constant: float = 1.0
    sample_weight: np.ndarray | None = None
    rows: np.ndarray | None = None
    features: np.ndarray | None = None
    noise: tuple[float, float, float] | None = None
    share_weights: bool = False
    accelerator: str = "cpu"

    @property
    def n_rows(self) -> int:
        return len(self.X if self.rows is None else self.rows)

    @property
    def total_weight(self) -> float:
        if self.sample_weight is None:
            return float(self.n_rows)
        return self.sample_weight[slice(None) if self.rows is None else self.rows].sum()

    @property
    def n_parameters(self) -> int:
        return math.prod(self.shape) + self.n_outputs * (self.n_modules + 1)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of the free weights: a module has one vector if its factors share it."""
        return self.n_modules, 1 if self.share_weights else self.n_factors, self.X.shape[1] + 1

    @property
    def free(self) -> np.ndarray:
        """Which of those weights some factor reads."""
        if self.features is None:
            return np.ones(self.shape, bool)
        mask = register_mask(self.features, self.constant)
        return np.asarray(mask.any(1, keepdims=True)) if self.share_weights else mask

    def per_factor(self, weights: np.ndarray) -> np.ndarray:
        """The free weights with shape (N, k, d + 1)."""
        return np.repeat(weights, self.n_factors // weights.shape[1], axis=1)

    def but(self, **changes: Any) -> "Problem":
        return replace(self, **changes)

    def inputs(self, rows: np.ndarray | slice) -> np.ndarray:
        return (self.X[rows] - self.mean) / self.scale

    def weights_of(self, rows: np.ndarray | slice) -> np.ndarray:
        if self.sample_weight is None:
            return np.ones(len(self.y[rows]))
        return self.sample_weight[rows]

    def pack(self, weights: np.ndarray, c: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.concatenate([weights[:, : self.shape[1]].ravel(), c.ravel(), b], dtype=float)

    def unpack(self, theta: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Views of the free weights, c and b."""
        first_b = len(theta) - self.n_outputs
        first_c = first_b - self.n_outputs * self.n_modules
        c = theta[first_c:first_b].reshape(self.n_outputs, -1)
        return theta[:first_c].reshape(self.shape), c, theta[first_b:]

    def objective(self) -> Differentiable:
        arguments = dict(vars(self))
        del arguments["share_weights"], arguments["accelerator"]
        objective: Differentiable
        if self.accelerator == "cpu":
            objective = Objective(**arguments)
        else:
            from .torch_objective import TorchObjective

            objective = TorchObjective(self)
        return _Shared(objective, self) if self.share_weights else objective


class _Shared:
    """An objective whose modules repeat one weight vector in all their factors."""

    def __init__(self, objective: Differentiable, problem: Problem) -> None:
        weights, c, b = problem.unpack(np.arange(problem.n_parameters))
        self._source = np.concatenate([problem.per_factor(weights).ravel(), c.ravel(), b])
        self._objective = objective

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = self._objective(theta[self._source])
        return loss, np.bincount(self._source, gradient)

    def scores(self, theta: np.ndarray) -> np.ndarray:
        return self._objective.scores(theta[self._source])


class Fit(NamedTuple):
    """A trained network. Its problem holds the scaling and the constant that were chosen."""

    problem: Problem
    theta: np.ndarray
    penalty: float = 0.0
    history: tuple[float, ...] = ()  # the mean training loss at each step
