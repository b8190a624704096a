"""One operation for a whole layer of modules, and its measurement."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operation

from .closed_form import check_weights
from .embedding import VectorEmbedding
from .encoding import Encoding
from .features import as_mask, own_columns, register_widths
from .product_module import checked_vectors, first_wires
from .readouts import Factor, Readout, readout_named
from .vectors import Tensor, as_tensor, check_finite, register_width, with_constant


class ProductLayer(Operation):
    r"""N product modules on the same input, measured with ``ModuleOutputs``.

    It stands for many circuits that take turns on the same wires, so it is a QNode's only
    operation. ``swaptest.qubit`` evaluates it as matrix products; for any other device,
    ``split_modules`` turns it into those circuits.

    Args:
        inputs: shape (d,) or (batch, d).
        weights: shape (N, k, d + 1), or (N, k, d) without a constant; (N, k, 2ⁿ) with an encoding.
        wires: at least ``wires_needed``; by default 0, 1, ….
        constant: the feature appended to the input, or ``None`` for none.
        features: a Boolean mask that broadcasts to (N, k, d).
        readout: ``"ancilla"``, ``"bell"`` or ``"inversion"``.
        encoding: ``encoding(inputs, wires=...)``, a circuit on n wires that prepares the input in
            place of amplitude embedding. It gets the inputs without a constant.
    """

    num_params = 2
    ndim_params = (1, 3)
    grad_method = None

    def __init__(
        self,
        inputs: Any,
        weights: Any,
        wires: Any = None,
        *,
        constant: float | None = 1.0,
        features: Any = None,
        readout: str = "ancilla",
        encoding: Callable[..., Any] | None = None,
    ) -> None:
        if encoding is None:
            inputs, weights, constant, features = checked_vectors(
                inputs, weights, constant, features, 3
            )
        else:
            encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)
            inputs, weights = _checked_for(encoding, inputs, weights, features)
            constant = None
        self._hyperparameters = {
            "constant": constant,
            "features": features,
            "readout": readout,
            "encoding": encoding,
        }
        needed = self.wires_needed(
            weights.shape, constant=constant, features=features, readout=readout
        )
        wires = first_wires(range(needed) if wires is None else wires, needed, self)
        super().__init__(inputs, weights, wires=wires)

    @staticmethod
    def wires_needed(
        weights_shape: tuple[int, ...],
        *,
        constant: float | None = 1.0,
        features: Any = None,
        readout: str = "ancilla",
    ) -> int:
        """The qubits of the layer's widest circuit. With an encoding, ``constant`` is ``None``."""
        shape = (*weights_shape[:-1], int(weights_shape[-1]) - (constant is not None))
        widths = register_widths(shape, constant, as_mask(features, shape))
        return readout_named(readout).wires_needed(widths)

    @property
    def readout(self) -> Readout:
        return readout_named(self.hyperparameters["readout"])

    def circuits(self) -> list[list[Factor]]:
        """The factors of each circuit, module after module."""
        constant, features, encoding = map(
            self.hyperparameters.get, ("constant", "features", "encoding")
        )
        inputs, weights = with_constant(self.data[0], constant), self.data[1]
        n_modules, n_factors, _ = math.shape(weights)
        factors = []
        for i, j in np.ndindex(n_modules, n_factors):
            own = partial(own_columns, features=features, constant=constant, factor=(i, j))
            vector = own(weights[i, j])
            prepare = partial(encoding or VectorEmbedding, own(inputs))
            factors.append(Factor(prepare, vector, register_width(math.shape(vector)[0])))
        size = 1 if self.readout.per_factor else n_factors
        return [factors[start : start + size] for start in range(0, len(factors), size)]

    def decomposition(self) -> list[Any]:
        raise ValueError(
            "A ProductLayer stands for many circuits. On any device but swaptest.qubit, "
            "decorate the QNode with split_modules."
        )

    def label(self, decimals: Any = None, base_label: Any = None, cache: Any = None) -> str:
        return base_label or self.name


class ModuleOutputs(MeasurementProcess):
    """The outputs m_i of a ``ProductLayer``, of shape (N,) or (batch, N).

    Each of the layer's circuits takes the QNode's shots.

    Args:
        per_circuit: add a last axis with the mean of each of a module's circuits, whose product is
            m_i. That is one circuit for the ancilla readout, and k for the others.
    """

    _shortname = "modules"

    def __init__(self, per_circuit: bool = False, wires: Any = None) -> None:
        self.per_circuit = per_circuit
        super().__init__(wires=wires)

    def _flatten(self) -> Any:
        return (None, None), (("per_circuit", self.per_circuit), ("wires", self.raw_wires))

    @property
    def hash(self) -> int:
        return hash((super().hash, self.per_circuit))


def layer_of(tape: qp.tape.QuantumScript) -> ProductLayer | None:
    """The layer that a circuit consists of, if it has one."""
    layers = [op for op in tape.operations if isinstance(op, ProductLayer)]
    outputs = [mp for mp in tape.measurements if isinstance(mp, ModuleOutputs)]
    if not layers and not outputs:
        return None
    if not layers or not outputs or len(tape) != 2:
        raise ValueError(
            "A ProductLayer must be a circuit's only operation, and ModuleOutputs its only "
            f"measurement; got {[op.name for op in tape.operations]} and {tape.measurements}."
        )
    return layers[0]


def _checked_for(
    encoding: Encoding, inputs: Any, weights: Any, features: Any
) -> tuple[Tensor, Tensor]:
    if features is not None:
        raise ValueError("features must be None with an encoding, which chooses its own columns.")
    inputs, weights = as_tensor(inputs, "inputs"), as_tensor(weights, "weights")
    shape = tuple(math.shape(weights))
    if len(shape) != 3 or not all(shape) or shape[-1] != 2 ** register_width(shape[-1]):
        raise ValueError(
            f"With an encoding, weights must have shape (N, k, 2ⁿ); got shape {shape}."
        )
    check_finite(inputs, "inputs")
    check_weights(weights, None)
    if math.ndim(inputs) == 2:
        encoding.check_broadcasts(inputs, qp.wires.Wires(range(register_width(shape[-1]))))
    return inputs, weights
