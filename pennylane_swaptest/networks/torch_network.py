"""A fitted estimator as a torch module: what ``to_torch`` returns."""

from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..ops.vectors import as_tensor
from .layer import SwapTestLayer

if TYPE_CHECKING:
    from .estimator import SwapTestEstimator


class SwapTestNetwork(torch.nn.Module):
    """Standardisation, ``layer`` and ``output``, with the values of ``decision_function``.

    It is in float64 and exact, unless the layer's options say otherwise. The result has the
    parameters' dtype, and shape (...,) for one output or (..., n_outputs) for several.
    """

    mean: torch.Tensor
    scale: torch.Tensor
    columns: list[str] | None = None

    def __init__(self, estimator: "SwapTestEstimator", **layer_options: Any) -> None:
        super().__init__()
        n_modules, n_factors, width = estimator.weights_.shape
        self.register_buffer("mean", torch.tensor(estimator.mean_))
        self.register_buffer("scale", torch.tensor(estimator.scale_))
        if hasattr(estimator, "feature_names_in_"):
            self.columns = estimator.feature_names_in_.tolist()
        layer_options.setdefault("readout", estimator.readout)
        self.layer = SwapTestLayer(
            width - 1,
            n_modules,
            n_factors,
            constant=estimator.constant_,
            features=estimator.features_,
            **layer_options,
        )
        self.output = torch.nn.Linear(n_modules, len(estimator.intercept_))
        self.layer.weights.data = torch.tensor(estimator.weights_)
        self.output.weight.data = torch.tensor(estimator.output_weights_)
        self.output.bias.data = torch.tensor(estimator.intercept_)

    def forward(self, inputs: Any) -> torch.Tensor:
        given = list(getattr(inputs, "columns", ()))
        if given and self.columns and given != self.columns:
            raise ValueError(f"The columns must be {self.columns}, in the same order; got {given}.")
        if not isinstance(inputs, torch.Tensor):
            inputs = torch.tensor(np.array(as_tensor(inputs, "inputs")))
        inputs = inputs.to(self.mean)
        if inputs.shape[-1:] != self.mean.shape:
            raise ValueError(
                f"inputs must have shape (..., {len(self.mean)}); got shape {tuple(inputs.shape)}."
            )
        return self.output(self.layer((inputs - self.mean) / self.scale)).squeeze(-1)
