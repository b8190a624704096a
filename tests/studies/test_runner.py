"""The runner's bookkeeping, on a study whose trials only add numbers."""

import csv
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

import pennylane_swaptest as st
from pennylane_swaptest.studies import STUDIES, Study, run, store


@pytest.fixture
def sums(monkeypatch, tmp_path):
    """Stands in for ijcnn1, whose figure suits its rows."""

    class Sums:
        tables = {10: (np.ones((2, 2)), np.arange(2)), 20: (np.zeros((2, 2)), np.arange(2))}
        calls, stop_at = [], None

        def trial(self, X, y, *, n_modules, **_):
            if len(self.calls) == self.stop_at:
                raise KeyboardInterrupt
            self.calls.append(n_modules)
            return {"f1": float(X.sum() + y.sum() + n_modules) / 7}

        def run(self, **options):
            self.calls.clear()
            return run("ijcnn1", **{"out": tmp_path} | options)

    fake = Sums()
    grid = {"recipe": ["ours", "paper"], "n_samples": [10, 20], "n_factors": [1]}
    study = Study(
        "sums",
        fake.trial,
        [grid | {"n_modules": [1, 2]}],
        [grid | {"n_modules": [1, 2, 3]}],
        lambda rows: f"{len(rows)} rows",
        "nothing",
        lambda _, sizes: [fake.tables[size] for size in sizes],
        "n_samples",
    )
    monkeypatch.setitem(STUDIES, "ijcnn1", study)
    return fake


@pytest.fixture
def no_plots(monkeypatch):
    for name in ("matplotlib", "matplotlib.figure", "matplotlib.pyplot"):
        monkeypatch.setitem(sys.modules, name, None)


def test_writes_csv_and_png_and_shows_progress(sums, tmp_path, capsys):
    rows = sums.run()
    assert [row["f1"] for row in rows] == [6 / 7, 1, 2 / 7, 3 / 7]
    with open(tmp_path / "ijcnn1.csv") as file:
        assert list(csv.DictReader(file)) == [{k: str(v) for k, v in r.items()} for r in rows]
    assert (tmp_path / "ijcnn1.png").read_bytes().startswith(b"\x89PNG")
    out, err = capsys.readouterr()
    assert "4 rows" in out and "4/4" in err


def test_without_matplotlib_the_csv_is_written(sums, no_plots, tmp_path, capsys):
    (tmp_path / "ijcnn1.png").write_bytes(b"of other results")
    sums.run()
    assert (tmp_path / "ijcnn1.csv").exists() and not (tmp_path / "ijcnn1.png").exists()
    assert capsys.readouterr().out.count('pip install ".[plot]"') == 1


@pytest.mark.usefixtures("no_plots")
class TestResuming:
    def test_an_interrupted_study_goes_on(self, sums, tmp_path):
        sums.stop_at = 3
        with pytest.raises(KeyboardInterrupt):
            sums.run()
        sums.stop_at = None
        resumed = sums.run()
        assert len(sums.calls) == 1
        assert resumed == sums.run(out=tmp_path / "fresh")

    def test_only_new_settings_are_run(self, sums, tmp_path):
        sums.run(only={"n_modules": 2})
        assert sums.calls == [2, 2]
        assert len(sums.run(full=True)) == 6 and sums.calls == [1, 3, 1, 3]
        assert len(sums.run(full=True, paper_recipe=True)) == 12 and len(sums.calls) == 6
        assert {path.name for path in tmp_path.glob("*.csv")} == {"ijcnn1.csv", "ijcnn1-full.csv"}

    @pytest.mark.parametrize("part", [0, 1])
    def test_other_data_is_not_reused(self, sums, part):
        before = sums.run()
        sums.tables[20][part].flat[0] += 7
        after = sums.run()
        assert len(sums.calls) == 2
        assert after[:2] == before[:2] and after[2]["f1"] == 9 / 7

    @pytest.mark.parametrize(("name", "value"), [("_SOURCE", "edited"), ("version", str.upper)])
    def test_other_software_is_not_reused(self, sums, monkeypatch, name, value):
        sums.run()
        monkeypatch.setattr(store, name, value)
        sums.run()
        assert len(sums.calls) == 4

    def test_a_line_cut_short_loses_only_its_trial(self, sums, tmp_path):
        rows, log = sums.run(), tmp_path / "ijcnn1.trials.jsonl"
        log.write_bytes(b"\xff\x00\n7\n[1, 2, 3]\n" + log.read_bytes()[:-5])
        assert sums.run() == rows and len(sums.calls) == 1
        assert sums.run() == rows and not sums.calls


def test_the_source_digest_follows_the_code_and_not_its_place(tmp_path):
    package, copy = Path(st.__file__).parent, tmp_path / "copy"
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__"))
    assert store.source_digest(copy) == store.source_digest(package)
    with open(copy / "networks" / "kernel" / "losses.py", "a") as file:
        file.write("x = 1\n")
    assert store.source_digest(copy) != store.source_digest(package)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(some.dictionaries(some.text('a\n"γ'), some.floats(allow_nan=False) | some.integers()))
def test_a_stored_result_comes_back_exactly(tmp_path_factory, measured):
    path = tmp_path_factory.mktemp("store") / "trials"
    store.Store(path).add("key", store.Result(measured, 0.1))
    assert store.Store(path).results == {"key": (measured, 0.1)}


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"jobs": 0}, ValueError, "jobs must be at least 1"),
        ({"jobs": 1.5}, TypeError, "integer"),
        ({"jobs": 2, "scheduler": "unused"}, ValueError, "not both"),
        ({"only": {"depth": 1}}, ValueError, "settings are recipe, n_samples"),
        ({"only": {"n_modules": [1, 3]}}, ValueError, r"one of 1, 2; got \['3'\]"),
        ({"only": {"n_modules": []}}, ValueError, "one of 1, 2"),
    ],
)
def test_refusals(sums, options, error, cause):
    with pytest.raises(error, match=cause):
        sums.run(**options)
    assert not sums.calls
