import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pennylane_swaptest as st


def draw(*arguments, **options):
    ax = Figure().subplots()
    assert st.plot.shot_errors(*arguments, ax=ax, **options) is ax
    ax.figure.draw_without_rendering()
    return ax


def bars(ax):
    """(position, low, high) of each bar, from left to right."""
    ends = [s for container in ax.containers for s in container.lines[2][0].get_segments()]
    return np.array(sorted((low[0], low[1], high[1]) for low, high in ends))


def test_intervals_are_in_order_and_those_that_hold_zero_are_hollow():
    ax = draw([2, -3, 1], [1, 1, 1], pd.Series(["yes", "no", "yes"], index=[7, 8, 9]))
    z = 1.959964
    assert np.allclose(bars(ax), [[0, -3 - z, -3 + z], [1, 1 - z, 1 + z], [2, 2 - z, 2 + z]])
    hollow = [p for line in ax.lines if line.get_mfc() == "white" for p in line.get_xydata()]
    assert np.array_equal(hollow, [[1, 1]])
    assert ax.get_legend().get_title().get_text() == "1 of 3 unsure at 95%"
    assert [text.get_text() for text in ax.get_legend().texts] == ["class no", "class yes"]


def test_exact_values_set_the_order():
    ax = draw([2, 1], [1, 0], exact=[-1, 5], confidence=0.682689)
    assert np.allclose(bars(ax), [[0, 1, 3], [1, 1, 1]], atol=1e-5)


def test_many_classes_show_the_lead_with_both_errors():
    ax = draw([[0, 5, 4], [9, 1, 2]], [[9, 1, 2], [1, 9, 0]], confidence=0.682689)
    assert np.allclose(bars(ax), [[0, -2, 4], [1, 6, 8]], atol=1e-5)


def test_labels_stay_text():
    assert len(bars(draw([1, -1], [1, 1], ["$1_$2", r"$\nothing$"]))) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": [1]}, "errors must have shape"),
        ({"exact": [1]}, "exact must have shape"),
        ({"errors": [1, -1]}, "negative"),
        ({"scores": [1, np.nan]}, "scores contains NaN"),
        ({"y": [0]}, "inconsistent"),
        ({"confidence": 95}, "confidence"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        draw(**{"scores": [1, 2], "errors": [1, 1]} | options)
