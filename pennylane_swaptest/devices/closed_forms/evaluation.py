"""What a closed form gives the device."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

# Computes a circuit's result, shaped as default.qubit would, drawing any shots from the generator.
Evaluation: TypeAlias = Callable[[np.random.Generator], Any]
