"""A base for operations whose decomposition is written once."""

from typing import Any

import pennylane as qp
from pennylane.operation import Operation, Operator


class Template(Operation):
    """An operation defined by its gates, for both of PennyLane's decomposition systems.

    A subclass defines the static methods ``gates(*params, wires, **hyperparameters)``, which
    queues them, and ``gate_counts(**resource_params)``, with ``resource_keys`` and
    ``resource_params``. It sets ``exact_counts`` to false if the counts are an upper bound.
    """

    grad_method = None  # Differentiate the gates. The default breaks batched parameter-shift.
    exact_counts = True
    gates: Any
    gate_counts: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if hasattr(cls, "gates"):
            rule = qp.register_resources(cls.gate_counts, cls.gates, exact=cls.exact_counts)
            qp.add_decomps(cls, rule)

    @classmethod
    def compute_decomposition(cls, *params: Any, wires: Any, **options: Any) -> list[Operator]:
        with qp.queuing.AnnotatedQueue() as recorded:
            cls.gates(*params, wires=qp.wires.Wires(wires), **options)
        if qp.QueuingManager.recording():
            for gate in recorded.queue:
                gate.queue()
        return recorded.queue
