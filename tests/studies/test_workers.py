"""Scaling out, on real processes and on a real Dask cluster on loopback."""

import dataclasses
import os
import signal
import sys

import dask
import joblib
import pytest
from distributed import Client, LocalCluster, get_worker
from sklearn.model_selection import GridSearchCV

import pennylane_swaptest as st
from pennylane_swaptest.cli import main
from pennylane_swaptest.studies import STUDIES, run, store, workers
from pennylane_swaptest.studies.workers import pool

ONLY = {"n_samples": 6000, "n_modules": 1}


def local_cluster(**options):
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        silence_logs=50,
        **options,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(n_workers=2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def serial(monkeypatch, tmp_path):
    """The CSV of a serial run of ijcnn1, on a generated table that must travel to the workers."""
    table = st.datasets.make_spirals(1, 150, random_state=0)
    study = dataclasses.replace(STUDIES["ijcnn1"], load=lambda *_: [table])
    monkeypatch.setitem(STUDIES, "ijcnn1", study)
    run("ijcnn1", only=ONLY, out=tmp_path / "serial")
    return (tmp_path / "serial" / "ijcnn1.csv").read_text()


def from_the_command(out, *options):
    main(["study", "ijcnn1", "--only", "n_modules=1", "--out", str(out), *options])
    return (out / "ijcnn1.csv").read_text()


def fatal_once(function, flag):
    """The function, but its first caller's process is killed."""

    def wrapper(*args, **kwargs):
        try:
            flag.touch(exist_ok=False)
        except FileExistsError:
            return function(*args, **kwargs)
        os.kill(os.getpid(), signal.SIGKILL)

    return wrapper


def test_processes_give_the_serial_results(serial, tmp_path):
    assert serial.count("\n") == 7
    assert from_the_command(tmp_path, "--jobs", "2") == serial


def test_a_cluster_gives_the_serial_results(client, serial, tmp_path):
    assert from_the_command(tmp_path, "--scheduler", client.scheduler.address) == serial


def test_a_worker_with_other_code_is_refused(client, serial, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_SOURCE", "edited")
    with pytest.raises(ValueError, match="A worker has pennylane-swaptest"):
        run("ijcnn1", only=ONLY, out=tmp_path, scheduler=client.scheduler.address)
    assert not (tmp_path / "ijcnn1.trials.jsonl").read_text()


def test_a_study_outlives_a_killed_worker(client, serial, tmp_path, monkeypatch):
    study, flag = STUDIES["ijcnn1"], tmp_path / "killed"
    fatal = dataclasses.replace(study, trial=fatal_once(study.trial, flag))
    monkeypatch.setitem(STUDIES, "ijcnn1", fatal)
    assert from_the_command(tmp_path, "--scheduler", client.scheduler.address) == serial
    assert flag.exists()


def grid_scores(**options):
    X, y = st.datasets.make_spirals(1, 150, random_state=0)
    grid = {"n_modules": [1, 2], "n_factors": [1, 2]}
    search = GridSearchCV(st.SwapTestClassifier(random_state=0), grid, cv=2, **options).fit(X, y)
    return [search.cv_results_[f"split{i}_test_score"].tolist() for i in range(2)]


def test_grid_search_on_joblibs_own_backend(client):
    serial = grid_scores()
    client.wait_for_workers(2)
    with joblib.parallel_config("dask", client=client):
        assert grid_scores(n_jobs=-1) == serial


def test_grid_search_outlives_a_killed_worker(client, tmp_path):
    serial, flag = grid_scores(), tmp_path / "killed"
    with joblib.parallel_config(st.studies.DaskBackend(client)):
        assert grid_scores(scoring=fatal_once(st.SwapTestClassifier.score, flag)) == serial
    assert flag.exists()


def test_a_lone_worker_is_used_and_a_lost_scheduler_ends_the_run(monkeypatch):
    monkeypatch.setattr(workers, "_TIMEOUT", 2)
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, local_cluster(n_workers=1, processes=False) as cluster:
        with pool(1, cluster.scheduler_address) as parallel:
            where = joblib.delayed(lambda: get_worker().address)
            assert list(parallel([where()])) == list(cluster.scheduler.workers)

        with pytest.raises(ConnectionError), pool(1, cluster.scheduler_address) as parallel:
            results = parallel(joblib.delayed(int)() for _ in range(10_000))
            next(results)
            cluster.loop.add_callback(cluster.scheduler.close)
            list(results)


def test_a_cluster_without_workers_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "_TIMEOUT", 1)
    with local_cluster(n_workers=0) as cluster, pytest.raises(TimeoutError, match="workers"):
        run("spirals", out=tmp_path, scheduler=cluster.scheduler_address)


def test_without_dask(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[dask\]"'):
        run("spirals", out=tmp_path, scheduler="unused")
