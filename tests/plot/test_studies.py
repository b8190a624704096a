import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from pennylane_swaptest.plot.studies import study
from pennylane_swaptest.studies import STUDIES

MEASURES = [
    *("accuracy", "f1", "accuracy_exact", "accuracy_shots", "accuracy_noise_model"),
    *("two_qubit_gates", "depth", "separated", "updates", "update_bound", "queries"),
    *("probability", "probability_bound"),
]


def made_up(name, **options):
    rng = np.random.default_rng(0)
    grid = STUDIES[name].settings(paper_recipe=True, **options)
    return [each | {key: rng.uniform(0.5, 1) for key in MEASURES} for each in grid]


@pytest.mark.parametrize(("name", "panels"), list(zip(STUDIES, [4, 2, 4, 6, 6, 1, 4], strict=True)))
def test_each_figure_has_all_its_panels(name, panels):
    rows = made_up(name)
    figure = study(name, rows).figure
    plt.close(figure)
    assert len(figure.axes) == panels
    assert all(ax.has_data() and ax.get_ylabel() and ax.get_legend() for ax in figure.axes)
    assert "paper" in STUDIES[name].summarise(rows)


@pytest.mark.parametrize("name", STUDIES)
def test_draws_on_the_given_axes_alone(name):
    before, (left, right) = plt.get_fignums(), Figure().subplots(1, 2)
    assert study(name, made_up(name), ax=left) is left
    assert left.has_data() and not right.has_data() and plt.get_fignums() == before


def test_rows_a_csv_and_a_frame_give_the_means_and_intervals(tmp_path):
    rows = made_up("ijcnn1", full=True, only={"n_factors": 2})
    frame = pd.DataFrame(rows)
    frame.to_csv(tmp_path / "rows.csv")
    scores = frame[frame.recipe == "paper"].groupby("n_modules").f1
    for results in (rows, frame, tmp_path / "rows.csv"):
        axes = Figure().subplots(2)
        study("ijcnn1", results, axes)
        line, _, (bars,) = axes[1].containers[0]
        np.testing.assert_allclose(line.get_ydata().astype(float), scores.mean())
        heights = np.ptp(np.array(bars.get_segments())[..., 1], axis=1)
        np.testing.assert_allclose(heights, 2 * 2.262 * scores.sem(), rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "results", "cause"),
    [("iris", [], "one of uci"), ("uci", [], "at least one row"), ("uci", [{"a": 1}], "lack")],
)
def test_refusals(name, results, cause):
    with pytest.raises(ValueError, match=cause):
        study(name, results)
