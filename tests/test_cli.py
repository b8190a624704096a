import subprocess
import sys
from importlib.metadata import PackageNotFoundError
from urllib.error import URLError

import pytest

from pennylane_swaptest import cli, studies
from pennylane_swaptest.datasets import fetch
from pennylane_swaptest.studies import store


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        cli.main(["study", *map(str, arguments)])
    assert stop.value.code
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_help_imports_nothing_heavy():
    code = "from pennylane_swaptest.cli import main; main(['study', '--help'])"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code], capture_output=True, text=True, check=True
    )
    assert "--scheduler" in done.stdout and "numpy" not in done.stderr


def test_every_study_is_offered():
    assert tuple(studies.STUDIES) == cli.STUDY_NAMES


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("iris", "invalid choice"),
        ("parity --jobs 0", "jobs must be at least 1"),
        ("parity --jobs 2 --scheduler unused", "not allowed with"),
        ("parity --only n_modules", "SETTING=VALUE"),
        ("parity --only n_modules=5", "one of 4, 8"),
    ],
)
def test_bad_arguments_get_one_line(capsys, tmp_path, arguments, cause):
    assert cause in refusal(capsys, *arguments.split(), "--out", tmp_path)


def test_an_output_folder_that_is_a_file(capsys, tmp_path):
    (tmp_path / "taken").touch()
    assert "taken" in refusal(capsys, "parity", "--out", tmp_path / "taken")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("uci", "uci/01_iris_setosa_versicolor.csv"),
        ("ijcnn1", "ijcnn1/ijcnn1.trn.bz2"),
        ("mnist", "mnist_5k.csv.gz"),
    ],
)
def test_without_data_or_network(capsys, monkeypatch, tmp_path, name, file):
    def offline(*_, **__):
        raise URLError("no network")

    monkeypatch.setattr(fetch, "fetch_file", offline)
    monkeypatch.setattr(fetch, "fetch_openml", offline)
    line = refusal(capsys, name, "--data", tmp_path, "--out", tmp_path / "out")
    assert str(tmp_path / file) in line and "--data" in line
    assert not (tmp_path / "out").exists()


def test_without_the_ibm_extra(capsys, monkeypatch, tmp_path):
    def version(name):
        if "qiskit" in name:
            raise PackageNotFoundError(name)
        return "1"

    monkeypatch.setattr(store, "version", version)
    assert 'pip install ".[ibm]"' in refusal(capsys, "hardware", "--out", tmp_path)


def test_an_interrupt_says_how_to_go_on(capsys, monkeypatch):
    def interrupted(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr(studies, "run", interrupted)
    assert "same command" in refusal(capsys, "parity")
