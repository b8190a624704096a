"""A SWAP test of your own two states. Edit ``first`` and ``second``."""

import numpy as np
import pennylane as qp

import pennylane_swaptest as st

N_QUBITS = 4  # of each state
DEVICE = "swaptest.qubit"  # or any other PennyLane device
SHOTS = 10_000


def first(wires):
    """A GHZ state."""
    qp.Hadamard(wires[0])
    for wire in wires[1:]:
        qp.CNOT([wires[0], wire])


def second(wires):
    """A product state. For a vector of amplitudes, use ``qp.StatePrep(vector, wires)``."""
    for wire in wires:
        qp.RY(0.5, wire)


@qp.qnode(qp.device(DEVICE))
def overlap():
    left, right = ([f"{side}{i}" for i in range(N_QUBITS)] for side in "ab")
    first(left)
    second(right)
    st.GeneralizedSwapTest("ancilla", left=[left], right=[right])
    return qp.expval(qp.Z("ancilla"))  # |⟨a|b⟩|², or Tr(ρσ) for mixed states


exact, estimate = overlap(), qp.set_shots(overlap, SHOTS)()
error = np.sqrt((1 - estimate**2) / SHOTS)
print(f"squared overlap {exact:.4f}; from {SHOTS} shots {estimate:.4f} ± {error:.4f}")
