"""The kernel's loss and gradient on a GPU, by autograd on the network's definition."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

from ...ops.closed_form import module_outputs
from ...ops.shot_noise import moderated
from ..kernel import Loss
from .problem import Problem, row_chunks

_CHUNK_VALUES = 2**24


def find_device(accelerator: str) -> torch.device:
    device = torch.device(accelerator)
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        raise ValueError(
            f"accelerator={accelerator!r} is not available: torch finds {count} CUDA devices. "
            "Use accelerator='cpu'."
        )
    return device


class TorchObjective:
    """The counterpart of ``Objective``. The standardised table stays on the device, in float32."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem = problem.but(share_weights=False)
        self._device = find_device(problem.accelerator)
        n, d = problem.n_rows, problem.X.shape[1]
        self._inputs = torch.empty((n, d), dtype=torch.float32, device=self._device)
        for chunk in row_chunks(n, d):
            rows = chunk if problem.rows is None else problem.rows[chunk]
            self._inputs[chunk] = self._tensor(problem.inputs(rows))
        every = slice(None) if problem.rows is None else problem.rows
        self._y = self._tensor(problem.y[every]).reshape(n, -1)
        self._weight = self._tensor(problem.weights_of(every))

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        total = torch.zeros((), dtype=torch.float64, device=self._device)
        with torch.enable_grad():
            flat = self._tensor(theta).requires_grad_()
            for rows in self._chunks():
                losses = self._losses(*self._forward(flat, rows), self._y[rows])
                loss = losses.double() @ self._weight[rows].double()
                loss.backward()
                total += loss.detach()
        assert flat.grad is not None
        return total.item(), flat.grad.cpu().double().numpy()

    def scores(self, theta: np.ndarray) -> np.ndarray:
        flat = self._tensor(theta)
        return torch.cat([self._forward(flat, rows)[0] for rows in self._chunks()]).cpu().numpy()

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)

    def _chunks(self) -> Iterator[slice]:
        n_modules, n_factors, width = self._problem.shape
        return row_chunks(len(self._inputs), n_modules * n_factors + width, _CHUNK_VALUES)

    def _forward(self, flat: torch.Tensor, rows: slice) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores and their variance under shots."""
        problem = self._problem
        weights, c, b = problem.unpack(flat)
        m = module_outputs(self._inputs[rows], weights, problem.constant, problem.features)
        if problem.noise is None:
            return m @ c.T + b, m.new_zeros(())
        a0, a1, a2 = problem.noise
        return m @ c.T + b, (a0 + m * (a1 + m * a2)) @ (c * c).T

    def _losses(
        self, scores: torch.Tensor, variance: torch.Tensor, y: torch.Tensor
    ) -> torch.Tensor:
        if self._problem.loss == Loss.SQUARED:
            return ((scores - y) ** 2 + variance).sum(1) / 2
        scores = moderated(scores, variance.clamp(min=0))
        if self._problem.loss == Loss.LOGISTIC:
            return functional.binary_cross_entropy_with_logits(scores, y, reduction="none")[:, 0]
        return functional.cross_entropy(scores, y[:, 0].long(), reduction="none")
