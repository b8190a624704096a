"""A base for operations that are set by tables and counts, with nothing to train."""

from collections import Counter
from typing import Any

import pennylane as qp

from .template import Template


class TableTemplate(Template):
    """The constructor takes the hyperparameters by their names, and ``wires``."""

    num_params = 0
    resource_keys = {"num_wires", "settings"}

    def __init__(self, wires: Any, **settings: Any) -> None:
        self._hyperparameters = settings
        super().__init__(wires=wires)

    @property
    def resource_params(self) -> dict[str, Any]:
        return {"num_wires": len(self.wires), "settings": tuple(self.hyperparameters.items())}

    @classmethod
    def gate_counts(cls, num_wires: int, settings: Any) -> dict[Any, int]:
        with qp.QueuingManager.stop_recording():
            gates = cls.compute_decomposition(wires=range(num_wires), **dict(settings))
        return Counter(qp.resource_rep(type(gate), **gate.resource_params) for gate in gates)

    @classmethod
    def _primitive_bind_call(cls, *args: Any, **kwargs: Any) -> Any:
        with qp.capture.pause(), qp.QueuingManager.stop_recording():
            op = cls(*args, **kwargs)
        return super()._primitive_bind_call(wires=op.wires, **op.hyperparameters)


def hadamards(wires: Any) -> None:
    for wire in wires:
        qp.Hadamard(wire)
