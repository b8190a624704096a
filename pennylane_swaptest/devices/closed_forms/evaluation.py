"""What a closed form gives the device."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from pennylane import math
from pennylane.tape import QuantumScript

from ...ops.vectors import Tensor, constant_like
from ..results import packed

# Computes a circuit's result, shaped as default.qubit would, drawing any shots from the generator.
Evaluation: TypeAlias = Callable[[np.random.Generator], Any]


def with_gradient_of(sampled: Any, exact: Tensor) -> Tensor:
    """The sampled values, with the exact gradient: the mean of the parameter-shift estimate."""
    return (exact - math.detach(exact)) + constant_like(sampled, exact)


def for_each_shot_count(tape: QuantumScript, result: Callable[[int], Any]) -> Any:
    return packed(map(result, tape.shots))
