"""The circuits that ``swaptest.qubit`` evaluates without their state vector.

Each module has a ``match(tape)``: a quick look at the circuit as the user wrote it, which returns
an ``Evaluation``, or ``None`` for a circuit that it does not know.
"""

from pennylane.tape import QuantumScript

from . import layer, search, swap_tests
from .evaluation import Evaluation


def match(tape: QuantumScript) -> Evaluation | None:
    return layer.match(tape) or swap_tests.match(tape) or search.match(tape)
