"""Compiled circuits on the Heron models, and their division into jobs."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pennylane as qp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from qiskit import QuantumCircuit
from qiskit_ibm_runtime.fake_provider import FakeFez, FakeMarrakesh, FakeTorino
from qiskit_ibm_runtime.utils import validate_isa_circuits

import pennylane_swaptest as st
from pennylane_swaptest.devices.remote import jobs
from pennylane_swaptest.devices.remote.layout import Compiled, steps


@pytest.mark.parametrize("chip", [FakeFez, FakeMarrakesh, FakeTorino])
def test_the_papers_experiment(chip):
    X, y = st.datasets.make_parity(3, 20, random_state=0)
    model = st.SwapTestClassifier(4, 2, solver="adam", max_iter=5, random_state=0).fit(X, y)
    backend = chip()
    device = qp.device("swaptest.remote", backend=backend, pack=100)
    for readout, qubits, gates in [("ancilla", 9, 42), ("bell", 4, 14), ("inversion", 2, 4)]:
        cost = model.on(device, shots=8192, readout=readout).cost(X)
        assert cost.qubits == qubits and cost.two_qubit_gates <= gates and cost.jobs <= 3
        assert cost.unpacked_qpu_seconds == pytest.approx(0.35e-3 * cost.shots, rel=0.01)
        assert cost.copies >= 3 and cost.qpu_seconds < cost.unpacked_qpu_seconds / 3

    errors = {pair: gate.error for pair, gate in backend.target["cz"].items()}
    for compiled in device._chip._compiled.values():
        validate_isa_circuits([compiled.circuit], backend.target)
        gates = steps(compiled.circuit)
        assert len({q for _, on in gates for q in on}) == compiled.copies * compiled.qubits
        used = [errors[on] for name, on in gates if name == "cz"]
        assert len(used) == compiled.copies * compiled.two_qubit_gates
        assert max(used) < 0.03
        assert np.mean(used[: compiled.two_qubit_gates]) < np.median(list(errors.values()))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    some.lists(some.tuples(some.integers(1, 30), some.integers(1, 30_000_000)), max_size=4),
    some.integers(1, 40),
    some.integers(0, 100_000),
    some.sampled_from([0, 0.01]),
)
def test_jobs_cover_the_work_within_ibms_limits(sizes, copies, gates, seconds):
    circuit = Compiled(QuantumCircuit(), [], np.zeros((copies, 1)), 2, gates, 1, 10, seconds)
    work = [jobs.Piece(i, 0, rows, shots) for i, (rows, shots) in enumerate(sizes)]
    done = Counter()
    for job in jobs.plan(work, compiled := dict.fromkeys(range(4), circuit)):
        rows = np.array([piece.stop - piece.start for piece in job])
        assert rows @ [piece.executions(circuit) for piece in job] <= 10_000_000
        assert rows.sum() * gates * copies <= 5_000_000
        assert jobs.qpu_seconds([job], compiled) < 3 * 3600
        for request, start, stop, shots in job:
            done.update({(request, row): shots for row in range(start, stop)})
    assert done == {(p.request, row): p.shots for p in work for row in range(p.stop)}


def test_jobs_are_filled_and_an_endless_circuit_is_refused():
    circuit = Compiled(QuantumCircuit(), [], np.zeros((1, 1)), 2, 2, 1, 10, 0)
    work = [jobs.Piece(0, 0, 1280, 8192)]
    assert [job[0].stop for job in jobs.plan(work, {0: circuit})] == [1220, 1280]
    with pytest.raises(ValueError, match="too long"):
        jobs.plan(work, {0: replace(circuit, two_qubit_gates=6_000_000)})
