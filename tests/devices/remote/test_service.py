"""Jobs on a real ``IBMBackend``, whose HTTP client is replaced by a stand-in for IBM's service.

Run as a script, this file is a program that is killed part of the way through its call.
"""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pennylane as qp
import pytest
from qiskit.primitives import StatevectorSampler
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError
from qiskit_ibm_runtime import (
    IBMBackend,
    QiskitRuntimeService,
    RuntimeDecoder,
    RuntimeEncoder,
    SamplerV2,
)
from qiskit_ibm_runtime.api.exceptions import RequestsApiError
from qiskit_ibm_runtime.fake_provider import FakeBelemV2, FakeManilaV2

import pennylane_swaptest as st
from pennylane_swaptest.devices import one_thread_at_a_time
from pennylane_swaptest.devices.remote import jobs, journal

ANGLES = np.array([0, np.pi, np.pi / 2, np.pi, np.pi / 2, 0])
SMALL_JOBS = 200  # executions: a call of ANGLES then takes three jobs


class StandIn:
    """What ``RuntimeClient`` offers, with each job as a file, so that it outlives a process."""

    _instance = "instance"

    def __init__(self, folder, model=FakeManilaV2):
        self.folder, self.model = Path(folder), model()
        self.folder.mkdir(exist_ok=True)
        self.events, self.failing, self.before = [], set(), lambda event: None
        self.properties = self.model._load_json(self.model.props_filename)

    @property
    def n_jobs(self):
        return len(list(self.folder.iterdir()))

    def backend(self):
        service = object.__new__(QiskitRuntimeService)
        service._active_api_client, service._api_clients = self, {}
        service._channel = "ibm_quantum_platform"
        service._backend_configs = {self.model.name: self.model.configuration()}
        return IBMBackend(self.model.configuration(), service, self, self._instance)

    def cloud_usage(self):
        return {}

    def backend_status(self, name):
        return self.model.status().to_dict()

    def backend_properties(self, name, **options):
        return json.loads(json.dumps(self.properties))

    def program_run(self, backend_name, params, job_tags, session_id, **options):
        self._note("submit")
        assert session_id is None
        pubs = json.loads(json.dumps(params, cls=RuntimeEncoder), cls=RuntimeDecoder)["pubs"]
        results = StatevectorSampler().run([tuple(pub) for pub in pubs]).result()
        assert (
            sum(result.data.size * result.data.c.num_shots for result in results)
            <= jobs.MAX_EXECUTIONS
        )
        job = {"id": f"job-{self.n_jobs}", "backend": backend_name, "tags": job_tags}
        job |= {"program": {"id": "sampler"}, "result": json.dumps(results, cls=RuntimeEncoder)}
        (self.folder / job["id"]).write_text(json.dumps(job))
        self._note("accepted")
        return job

    def job_get(self, job_id, exclude_params=True):
        self._note("status")
        if not (self.folder / job_id).exists():
            raise RequestsApiError("not found", status_code=404)
        status = "Failed" if job_id in self.failing else "Completed"
        # Every job is seen in the queue once.
        state = {"status": status if job_id in self.events else "Queued"}
        self.events.append(job_id)
        return json.loads((self.folder / job_id).read_text()) | {"state": state}

    def jobs_get(self, job_tags, **filters):
        known = [json.loads(path.read_text()) for path in self.folder.iterdir()]
        found = [job for job in known if set(job_tags) <= set(job["tags"])]
        return {"jobs": found, "count": len(found)}

    def job_results(self, job_id):
        self._note("result")
        return "a fault in the fridge" if job_id in self.failing else self.job_get(job_id)["result"]

    def _note(self, event):
        self.before(event)
        self.events.append(event)


def device(backend, **options):
    return qp.device("swaptest.remote", backend=backend, **{"progress": False, "pack": 2} | options)


def call(device, angles=ANGLES, shots=200, rotation=qp.RX):
    tape = qp.tape.QuantumScript([rotation(angles, "q")], [qp.sample(wires="q")], shots)
    samples = qp.execute([tape], device)[0][..., 0]
    np.testing.assert_allclose(samples.mean(1), np.sin(angles / 2) ** 2, atol=0.2)
    return samples


def new_process():
    journal._returned.clear()


def at(count, action, event=None):
    """A hook that acts the ``count``-th time that it is called, or called for ``event``."""
    seen = []

    def hook(*happened):
        seen.extend([None] * (event is None or happened == (event,)))
        if len(seen) == count:
            seen.append(None)
            action()

    return hook


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture
def ibm(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data")
    monkeypatch.setattr(jobs, "MAX_EXECUTIONS", SMALL_JOBS)
    return StandIn(tmp_path / "service")


@pytest.fixture
def kept(ibm, tmp_path):
    """Makes devices that share a journal."""
    return lambda **options: device(ibm.backend(), journal=tmp_path / "journal", **options)


def test_all_jobs_are_sent_before_any_is_waited_for(ibm):
    call(device(ibm.backend()))
    assert ibm.events[:7] == ["submit", "accepted"] * 3 + ["status"] and ibm.n_jobs == 3


def test_a_row_with_more_shots_than_a_job_holds(ibm):
    assert call(device(ibm.backend(), pack=False), ANGLES[1:3], shots=500).shape == (2, 500)
    assert ibm.n_jobs == 5


def test_the_same_program_reuses_its_results_call_by_call(ibm, kept):
    first, second = call(kept()), call(kept())
    assert ibm.n_jobs == 6 and not np.array_equal(first, second)
    new_process()
    ibm.events.clear()
    again = kept()
    assert np.array_equal(call(again), first) and np.array_equal(call(again), second)
    assert ibm.events == []


def test_other_work_is_never_given_a_result(ibm, kept, tmp_path):
    call(kept())
    for other in (
        lambda: call(kept(), shots=199),
        lambda: call(kept(), ANGLES + 1e-6),
        lambda: call(kept(), rotation=qp.RY),
        lambda: call(kept(twirling={"enable_measure": True})),
        lambda: call(
            device(StandIn(ibm.folder, FakeBelemV2).backend(), journal=tmp_path / "journal")
        ),
    ):
        new_process()
        before = ibm.n_jobs
        other()
        assert ibm.n_jobs > before


def test_local_backends_are_told_apart_by_their_noise(tmp_path, mocker):
    run = mocker.spy(SamplerV2, "run")
    for error, n_jobs in [(0.01, 1), (0.02, 2), (0.01, 2)]:
        new_process()
        noise = NoiseModel()
        noise.add_all_qubit_readout_error(ReadoutError([[1 - error, error], [0, 1]]))
        call(device(AerSimulator(noise_model=noise), journal=tmp_path))
        assert run.call_count == n_jobs


def test_threads_get_samples_of_their_own(tmp_path):
    shared = device(AerSimulator(), journal=tmp_path)

    def in_turn(_):
        with one_thread_at_a_time:  # Given up while a job is waited for, so the calls overlap.
            return call(shared)

    with ThreadPoolExecutor(2) as pool:
        samples = list(pool.map(in_turn, range(4)))
    assert len({rows.tobytes() for rows in samples}) == 4


def test_the_default_journal_resumes_but_does_not_replay(ibm):
    ibm.before = at(2, interrupt, "result")
    with pytest.raises(KeyboardInterrupt):
        call(device(ibm.backend()))
    for n_jobs in (3, 6):
        new_process()
        call(device(ibm.backend()))
        assert ibm.n_jobs == n_jobs


@pytest.mark.parametrize("count", range(1, 10))
def test_an_interrupt_at_any_write_sends_nothing_twice(ibm, kept, monkeypatch, count):
    monkeypatch.setattr(os, "fsync", at(count, interrupt))
    with pytest.raises(KeyboardInterrupt):
        call(kept())
    call(kept())
    assert ibm.n_jobs == 3


@pytest.mark.parametrize("when", ["waiting", "writing"])
def test_a_killed_process_is_resumed(ibm, kept, tmp_path, when):
    killed = subprocess.run([sys.executable, __file__, tmp_path, when], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr.decode()
    assert ibm.n_jobs == {"waiting": 3, "writing": 2}[when]
    call(kept())
    assert ibm.n_jobs == 3


def test_a_recalibration_does_not_lose_work(ibm, kept):
    ibm.before = at(2, interrupt, "accepted")
    with pytest.raises(KeyboardInterrupt):
        call(kept())
    for qubit in ibm.properties["qubits"][1:]:
        next(entry for entry in qubit if entry["name"] == "readout_error")["value"] = 0.4
    ibm.events.clear()
    call(kept())
    assert {"job-0", "job-1"} <= set(ibm.events) and ibm.n_jobs == 4  # two rows on fewer patches


def test_only_a_failed_job_is_sent_again(ibm, kept):
    ibm.failing = {"job-1"}
    with pytest.raises(RuntimeError, match=r"Job job-1 failed.*fridge"):
        call(kept())
    ibm.events.clear()
    call(kept())
    assert ibm.n_jobs == 4 and ibm.events.count("result") == 1


def test_a_job_that_failed_in_the_meantime(ibm, kept):
    ibm.before = at(1, interrupt, "result")
    with pytest.raises(KeyboardInterrupt):
        call(kept())
    ibm.failing = {"job-2"}
    with pytest.warns(UserWarning, match="job-2 failed"):
        call(kept())
    assert ibm.n_jobs == 4


def test_a_job_that_the_account_lacks(ibm, kept):
    ibm.before = at(1, interrupt, "status")
    with pytest.raises(KeyboardInterrupt):
        call(kept())
    (ibm.folder / "job-2").unlink()
    with pytest.raises(RuntimeError, match="job-2, which this IBM account does not have"):
        call(kept())
    call(kept())


def test_damaged_files(ibm, kept, tmp_path):
    first = call(kept())
    for path, length in zip(tmp_path.glob("journal/*/*.npz"), (0, 30, 200), strict=True):
        path.write_bytes(path.read_bytes()[:length])
    new_process()
    assert np.array_equal(call(kept()), first) and ibm.n_jobs == 3
    new_process()
    next(tmp_path.glob("journal/*/*.json")).write_text('{"job_id": ')
    with pytest.raises(ValueError, match="damaged"):
        call(kept())


def test_a_costly_call_is_refused_unsent(ibm, monkeypatch):
    with pytest.raises(ValueError, match=r"about 6 s.*limit is 5 s.*max_qpu_seconds=7"):
        call(device(ibm.backend(), max_qpu_seconds=5))
    monkeypatch.setattr(jobs, "MAX_EXECUTIONS", 10_000_000)
    X, y = st.datasets.make_parity(2, 40, random_state=0)
    model = st.SwapTestClassifier(4, 2, random_state=0).fit(X, y)
    stock = qp.device("qiskit.remote", wires=5, backend=ibm.backend())
    for adaptive in (False, True):  # The first adaptive round alone would be within the limit.
        with pytest.raises(ValueError, match="limit is 600 s"):
            model.on(stock, shots=8192, readout="inversion", adaptive=adaptive).predict(X)
    assert ibm.events == []


def test_an_adaptive_call_resumes_as_a_whole(ibm, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_EXECUTIONS", 10_000_000)
    X, y = st.datasets.make_parity(2, 3, random_state=0)
    model = st.SwapTestClassifier(2, 1, random_state=0).fit(X, y)
    model.output_weights_[:], model.intercept_[:] = [1, -1], 0
    model.weights_[1] = model.weights_[0]  # No number of shots makes these rows sure.

    def run():
        return model.on(device(ibm.backend()), shots=300, readout="inversion", adaptive=True)

    cost = run().cost(X)
    assert ibm.events == []
    ibm.before = at(3, interrupt, "result")
    with pytest.raises(KeyboardInterrupt):
        run().predict(X)
    new_process()
    run().predict(X)
    assert ibm.n_jobs == cost.jobs == 6


if __name__ == "__main__":
    folder, when = Path(sys.argv[1]), sys.argv[2]
    service, jobs.MAX_EXECUTIONS = StandIn(folder / "service"), SMALL_JOBS

    def kill():
        os.kill(os.getpid(), signal.SIGKILL)

    if when == "waiting":
        service.before = at(2, kill, "result")
    else:
        os.fsync = at(4, kill)  # as the second job's id is being written
    call(device(service.backend(), journal=folder / "journal"))
