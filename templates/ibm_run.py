"""Train classically, then predict on an IBM backend. Needs the ``ibm`` extra.

As it stands, the backend is a local noise model of a Heron chip, and nothing is sent to IBM.
"""

import pennylane as qp
from qiskit_ibm_runtime.fake_provider import FakeFez

import pennylane_swaptest as st

SHOTS, READOUT = 2048, "inversion"  # "ancilla" is the paper's circuit: deeper, and noisier

backend = FakeFez()
# For real hardware, with an account saved by QiskitRuntimeService.save_account:
#   from qiskit_ibm_runtime import QiskitRuntimeService
#   backend = QiskitRuntimeService().least_busy(operational=True, simulator=False)

X_train, y_train = st.datasets.make_parity(3, samples_per_orthant=100, random_state=0)
X_test, y_test = st.datasets.make_parity(3, samples_per_orthant=3, random_state=1)
model = st.SwapTestClassifier(4, 2, shots=SHOTS, readout=READOUT, random_state=0)
model.fit(X_train, y_train)

# On real hardware, a call estimated above max_qpu_seconds is refused, and an interrupted one
# resumes when the script is run again. Add journal="a-folder" to keep finished results too.
device = qp.device("swaptest.remote", backend=backend, max_qpu_seconds=120)
run = model.on(device)
print(run.cost(X_test))  # sends nothing

predictions, errors = run.predict(X_test, return_std=True)  # every call is a new run
accuracy = (predictions == y_test).mean()
print(f"accuracy {accuracy:.3f} on {backend.name}, {model.score(X_test, y_test):.3f} without noise")
print(f"mean standard error of f: {errors.mean():.3f}")
