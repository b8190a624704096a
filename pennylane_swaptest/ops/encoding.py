"""A user's own circuit for the input state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pennylane as qp
from pennylane import math
from pennylane.wires import Wires

from .embedding import VectorEmbedding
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
        # Several StatePreps fail on default.mixed, become resets on Qiskit and have NaN gradients.
        with qp.QueuingManager.stop_recording():
            gates = [
                VectorEmbedding(op.data[0], op.wires) if isinstance(op, qp.StatePrep) else op
                for op in tape.operations
            ]
        return [gate.queue() for gate in gates]

    def check_broadcasts(self, inputs: Tensor, wires: Wires) -> None:
        """Refuse a circuit that reads ``inputs[i]`` as a feature: given a batch, that is a row."""
        # Batches of two lengths, since either might happen to be the number of features.
        for size in (max(math.shape(inputs)[-1], len(wires)) + extra for extra in (1, 2)):
            batch = inputs[[row % len(inputs) for row in range(size)]]
            try:
                broadcasts = self._record(batch, wires).batch_size == size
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
