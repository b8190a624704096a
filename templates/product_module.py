"""A product module in your own QNode, trained by PennyLane. Edit the data and ``loss``."""

import numpy as np
import pennylane as qp

import pennylane_swaptest as st

N_FACTORS = 2  # the module is a polynomial of degree 2 * N_FACTORS
DEVICE = "swaptest.qubit"

rng = np.random.default_rng(0)
X = rng.normal(size=(50, 3))  # any number of columns, of about unit size
targets = (X[:, 0] * X[:, 1] / (1 + (X**2).sum(axis=1))) ** 2

wires = range(st.ProductModule.wires_needed(X.shape[1], N_FACTORS))


@st.split_modules  # batches and their gradients then work on every device
@qp.qnode(qp.device(DEVICE))
def module(x, weights):
    st.ProductModule(x, weights, wires)
    return qp.expval(qp.Z(wires[0]))  # Π_j (x̂ · ŵ_j)², for each row


def loss(weights):
    return qp.math.mean((module(X, weights) - targets) ** 2) / targets.var()


weights = qp.numpy.array(rng.normal(size=st.ProductModule.shape(X.shape[1], N_FACTORS)))
optimiser = qp.AdamOptimizer(0.1)
for step in range(101):
    weights, value = optimiser.step_and_cost(loss, weights)
    if step % 20 == 0:
        print(f"step {step:3}: loss {value:.5f}")
