"""A user's own circuit for the input state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.wires import Wires

from .embedding import with_vector_embeddings
from .vectors import Tensor


@dataclass(frozen=True)
class Encoding:
    """``circuit(inputs, wires=...)``, which prepares a register from a row or a batch of rows."""

    circuit: Callable[..., Any]

    def __deepcopy__(self, memo: Any) -> "Encoding":
        # PennyLane copies hyperparameters; a copy would cut the gradient to the circuit's own.
        return self

    def __call__(self, inputs: Tensor, wires: Wires) -> list[qp.operation.Operator]:
        """The gates. They are also queued."""
        tape = self._record(inputs, wires)
        if tape.measurements or not wires.contains_wires(tape.wires):
            raise ValueError(
                f"encoding must only apply gates, to the {len(wires)} wires that it is given, "
                f"{wires.tolist()}; got wires {tape.wires.tolist()} and {tape.measurements}."
            )
        return [gate.queue() for gate in with_vector_embeddings(tape.operations)]

    def check_broadcasts(self, inputs: Tensor, wires: Wires) -> None:
        """Refuse a circuit that reads ``inputs[i]`` as a feature: given a batch, that is a row."""
        size = 3 if math.shape(inputs)[-1] == 2 else 2  # anything but the number of features
        try:
            broadcasts = self._record(inputs[np.zeros(size, int)], wires).batch_size == size
        except (ValueError, RuntimeError, TypeError, IndexError):
            self._record(inputs[0], wires)  # A circuit that fails on one row says why itself.
            broadcasts = False
        if not broadcasts:
            raise ValueError(
                "encoding must take a batch of rows, as PennyLane's embeddings do: "
                "read feature i as inputs[..., i]."
            )

    def _record(self, inputs: Tensor, wires: Wires) -> qp.tape.QuantumScript:
        return qp.tape.make_qscript(self.circuit)(inputs, wires=wires)
