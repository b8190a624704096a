"""Run a copy of each starter script, as it stands and on the device that it suggests."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

TEMPLATES = Path(__file__).parents[1] / "templates"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, *edits):
        source = (TEMPLATES / f"{name}.py").read_text("utf-8")
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        script = tmp_path / "mine.py"
        script.write_text(source, "utf-8")
        monkeypatch.chdir(tmp_path)
        variables = runpy.run_path(str(script), run_name="__main__")
        assert capsys.readouterr().out and list(tmp_path.iterdir()) == [script]
        return variables

    return run


def on(device):
    return 'DEVICE = "swaptest.qubit"', f'DEVICE = "{device}"'


def test_every_script_is_listed_and_tested():
    names = {path.stem for path in TEMPLATES.glob("*.py")}
    assert set(re.findall(r"\((\w+)\.py\)", (TEMPLATES / "README.md").read_text("utf-8"))) == names
    assert {f"test_{name}" for name in names} <= set(globals())


@pytest.mark.parametrize("device", ["swaptest.qubit", "lightning.qubit"])
def test_swap_test(run, device):
    script = run("swap_test", on(device))
    assert np.isclose(script["exact"], (np.cos(0.25) ** 4 + np.sin(0.25) ** 4) ** 2 / 2)
    assert abs(script["estimate"] - script["exact"]) < 6 * script["error"]


def test_product_module(run):
    assert run("product_module")["value"] < 0.02


def test_product_module_takes_the_same_first_steps_as_gates(run):
    short = ("range(101)", "range(2)"), ("(50, 3)", "(4, 3)")
    gates, closed = (run("product_module", *short, *e) for e in ([on("lightning.qubit")], []))
    assert np.allclose(gates["weights"], closed["weights"], atol=1e-5)


def test_torch_model(run):
    script = run("torch_model")
    assert script["layer"].device.name == "default.qubit" and script["accuracy"]() > 0.9


def test_classifier(run):
    assert run("classifier")["accuracy"] > 0.85


def test_ibm_run(run):
    script = run("ibm_run")
    assert script["backend"].name == "fake_fez"
    assert script["accuracy"] > 0.8 and (script["errors"] > 0).all()


def test_grover_learner(run):
    script = run("grover_learner")
    grover, sample, scan = script["learners"].values()
    assert all(each.score(script["X"], script["y"]) == 1 for each in (grover, sample, scan))
    assert 3 * grover.queries_.total < scan.queries_.total < sample.queries_.total


def test_grover_learner_as_gates(run):
    grover = run("grover_learner", on("default.qubit"), ("20_000", "30"))["learners"]["grover"]
    assert grover.converged_ and grover.queries_.quantum > 0
