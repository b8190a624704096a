"""The studies themselves: their grids against the papers' text, and a few trials of each."""

import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_validate

import pennylane_swaptest as st
from pennylane_swaptest.studies import STUDIES, recipes, run


def values(name, setting):
    return {each[setting] for each in STUDIES[name].settings(full=True)}


def test_the_full_grids_are_the_papers():
    assert len(STUDIES["uci"].settings(full=True)) == 21 * 4 * 3 * 10
    assert values("uci", "n_modules") == {1, 3, 5, 10} and values("uci", "n_factors") == {1, 2, 3}
    assert values("ijcnn1", "n_samples") == {61_615}
    assert values("parity", "n_features") == set(range(1, 11))
    assert max(values("parity", "n_modules")) == 1000 and max(values("parity", "n_factors")) == 5
    assert len(values("mnist", "pair")) == 45 and values("mnist", "patches") == {1, 4, 9}
    assert values("spirals", "order") == {1, 2, 3}


@pytest.mark.parametrize("name", STUDIES)
@pytest.mark.parametrize("full", [False, True])
def test_the_papers_recipe_runs_only_when_asked_for(name, full):
    ours, both = STUDIES[name].settings(full), STUDIES[name].settings(full, paper_recipe=True)
    assert ours == [each for each in both if each["recipe"] == "ours"] != both
    assert len({tuple(each.items()) for each in both}) == len(both)


@pytest.mark.parametrize(
    ("recipe", "options"), [("ours", {}), ("paper", {"solver": "adam", "scale": False})]
)
def test_folds_agree_with_scikit_learn(recipe, options):
    X, y = st.datasets.make_spirals(1, 40, random_state=0, noise=0.2)
    model = st.SwapTestClassifier(2, 1, random_state=0, **options)
    folds = KFold(2, shuffle=True, random_state=123)
    expected = cross_validate(model, X, y, cv=folds, scoring=["accuracy", "f1"])
    found = recipes.fold_trial(X, y, recipe=recipe, n_modules=2, n_factors=1, folds=2, fold=1)
    assert found == {name: expected[f"test_{name}"][1] for name in ("accuracy", "f1")}


def test_parity_needs_a_second_factor_in_three_dimensions(tmp_path, capsys):
    only = {"n_features": 3, "n_modules": 4, "n_factors": [1, 2]}
    one, two = (row["accuracy"] for row in run("parity", only=only, out=tmp_path))
    assert one < 0.7 and two > 0.95
    assert f"{two:.3f}" in capsys.readouterr().out


def test_spirals_need_more_factors_at_the_second_order(tmp_path):
    only = {"order": 2, "n_modules": 10, "n_factors": [1, 3], "fold": 0}
    one, three = (row["accuracy"] for row in run("spirals", only=only, out=tmp_path))
    assert one < 0.7 and three > 0.95


def test_mnist_reads_its_folder_and_gives_each_patch_its_modules(tmp_path, capsys):
    """The digits 4 and 9 differ in the last patch alone, and the others are blank."""
    digits = np.resize([4, 9, 1], 90)
    images = np.zeros((90, 28, 28))
    images[:, 20:, 20:] = np.random.default_rng(0).integers(0, 20, (90, 8, 8))
    images[digits == 9, 20:24, 20:] += 200
    table = np.column_stack([images.reshape(90, -1), digits])
    np.savetxt(tmp_path / "mnist_5k.csv.gz", table, "%d", ",")
    only = {"pair": "4v9", "patches": [1, 9], "n_factors": 1, "fold": 0}
    rows = run("mnist", only=only, data=tmp_path, out=tmp_path)
    assert [row["accuracy"] for row in rows] == [1, 1]
    assert "1.000 / 1.000 (4v9)" in capsys.readouterr().out


def test_perceptrons_meet_the_bounds(tmp_path, capsys):
    rows = run("perceptrons", only={"seed": 0, "margin": 0.1}, paper_recipe=True, out=tmp_path)
    fits = [row for row in rows if "updates" in row]
    assert all(row["separated"] and row["updates"] <= row["update_bound"] for row in fits)
    queries = {row["search"]: row["queries"] for row in fits if row["n_samples"] == 2**14}
    assert queries["grover"] < 2**14 / 4 and queries["sample"] > queries["scan"] >= 2**14
    chances = {row["n_features"]: row["probability"] for row in rows if "probability" in row}
    assert chances[2] == pytest.approx(np.arcsin(0.1) / np.pi, rel=0.05)
    assert chances[3] == pytest.approx((1 - np.sqrt(0.99)) / 2, rel=0.2)
    assert f"{len(fits)} of {len(fits)} fits" in capsys.readouterr().out


def test_hardware_on_the_noise_model():
    study = STUDIES["hardware"]
    settings = study.settings(only={"readout": "inversion"})[0] | {"test_rows": 16}
    row = study.trial(**settings)
    assert min(row[f"accuracy_{kind}"] for kind in ("exact", "shots", "noise_model")) > 0.84
    assert row["two_qubit_gates"] < 56 and row["depth"] < 144
    assert "inversion  FakeTorino" in study.summarise([settings | row])
