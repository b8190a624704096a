import subprocess
import sys

import matplotlib.pyplot as plt

import pennylane_swaptest as st


def test_without_axes_each_call_has_a_figure_of_its_own():
    first, second = (st.plot.query_scaling([1, 2], {"a": [1, 2]}) for _ in range(2))
    assert first.figure is not second.figure and len(second.lines) == 1
    plt.close("all")


def test_without_matplotlib_the_module_imports_and_a_call_names_the_extra():
    code = (
        "import sys; sys.modules['matplotlib'] = None; import pennylane_swaptest as st;"
        "plot = st.plot.shot_errors; print('imported'); plot([1], [1])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "imported\n" and done.stderr.count("Traceback") == 1
    assert 'pip install ".[plot]" in a clone' in done.stderr.splitlines()[-1]
