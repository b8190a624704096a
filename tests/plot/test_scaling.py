import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import pennylane_swaptest as st


def draw(sizes, queries):
    return st.plot.query_scaling(sizes, queries, ax=Figure().subplots())


@pytest.mark.parametrize("table", [dict, pd.DataFrame])
def test_slopes_are_the_exponents(table):
    sizes = np.array([100, 4, 10_000])
    ax = draw(sizes, table({"root": 3 * sizes**0.5, "line": sizes}))
    assert [t.get_text() for t in ax.get_legend().texts] == ["root, slope 0.50", "line, slope 1.00"]
    assert ax.lines[0].get_xydata().tolist() == [[4, 6], [100, 30], [10_000, 300]]
    assert ax.get_xscale() == ax.get_yscale() == "log"


def test_repeats_give_a_mean_and_a_band():
    ax = draw([1, 10], {"a": [[1, 2, 6], [10, 20, 60]]})
    assert ax.lines[0].get_ydata().tolist() == [3, 30]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {1, 6, 10, 60}


@pytest.mark.parametrize(
    ("sizes", "queries", "error", "message"),
    [
        ([4, 4], {"a": [1, 2]}, ValueError, "different"),
        ([1, 2], {"a": [0, 2]}, ValueError, "positive"),
        ([1, 2], {"a": [1, 2, 3]}, ValueError, "each of the 2 sizes"),
        ([1, 2], {}, ValueError, "at least one"),
        ([1, 2], [1, 2], TypeError, "map names"),
    ],
)
def test_bad_input(sizes, queries, error, message):
    with pytest.raises(error, match=message):
        draw(sizes, queries)
