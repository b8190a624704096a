"""A whole layer, as one matrix product for each factor."""

from functools import partial
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.tape import QuantumScript

from ...ops.closed_form import factor_overlaps, product
from ...ops.product_layer import ProductLayer, layer_of
from ...ops.vectors import Tensor, abs_square, detached, in_double, register_width
from .evaluation import Evaluation, for_each_shot_count, with_gradient_of
from .states import amplitudes


def match(tape: QuantumScript) -> Evaluation | None:
    layer = layer_of(tape)
    return None if layer is None else partial(_evaluate, tape, layer)


def _evaluate(tape: QuantumScript, layer: ProductLayer, rng: np.random.Generator) -> Any:
    overlaps, readout = _overlaps(layer), layer.readout
    per_circuit = tape.measurements[0].per_circuit
    if not readout.per_factor or not (tape.shots or per_circuit):
        overlaps = [product(overlaps)]
    means = [abs_square(overlap) for overlap in overlaps]

    def combined(parts: list[Tensor]) -> Tensor:
        return math.stack(parts, axis=-1) if per_circuit else product(parts)

    exact = combined(means)
    if not tape.shots:
        return exact
    means = [math.toarray(in_double(detached(mean))) for mean in means]

    def sampled(shots: int) -> Tensor:
        return with_gradient_of(combined([readout.sample(m, shots, rng) for m in means]), exact)

    return for_each_shot_count(tape, sampled)


def _overlaps(layer: ProductLayer) -> list[Tensor]:
    (inputs, weights), options = layer.data, layer.hyperparameters
    if encoding := options["encoding"]:
        register = qp.wires.Wires(range(register_width(math.shape(weights)[-1])))
        with qp.QueuingManager.stop_recording():
            inputs = amplitudes(encoding(inputs, register), register)[..., 0]
    return factor_overlaps(inputs, weights, options["constant"], options["features"])
