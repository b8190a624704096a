"""Run each notebook in a kernel, and check there what its text claims."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import nbformat
import pytest
from nbclient import NotebookClient

DEMOS = Path(__file__).parents[1] / "demos"
NOTEBOOKS = sorted(DEMOS.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

CLAIMS = {
    "1_swap_test_to_perceptron": """
        assert np.allclose(swap_test(angles), overlap)
        assert np.mean(abs(sampled - overlap) <= band + 1e-9) > 0.8
        assert np.isclose(perceptron(x, np.array([1.0, 2.0, 0.5])), formula)
        assert accuracy > 0.95 and losses[-1] < losses[0] / 3
    """,
    "2_parity_needs_products": """
        assert xor_accuracy > 0.93
        assert plain < 1e-12 and products > 0.1
        for (_, k), model in models.items():
            assert (model.predict(corners) == parity).all() == (k == 2)
            assert model.score(*test) > 0.93 if k == 2 else model.score(*test) < 0.8
        enough = 2 * np.array(factors)[:, None] >= dimensions
        assert accuracy[enough].min() > 0.9 and accuracy[~enough].max() < 0.8, accuracy
    """,
    "3_real_data_with_scikit_learn": """
        assert np.median(overlaps["raw"]) > 0.95 and np.median(overlaps["standardised"]) < 0.3
        assert accuracy["SWAP-test network"] > 0.92, accuracy
        assert accuracy["SWAP-test network"] < accuracy["logistic regression"] + 0.015
        assert np.allclose(by_hand, model.decision_function(X_test))
        assert np.allclose(by_hand, run.decision_function(X_test))
        assert (loaded.predict(X_test) == model.predict(X_test)).all()
    """,
    "4_hybrid_torch_on_split_images": """
        assert quarters.sum(axis=0).tolist() == [1] * 64
        assert (features[:, 0] == quarters.repeat(8, axis=0)).all()
        assert curves["quarters"][-1] > max(0.92, curves["whole image"][-1] - 0.04), curves
        assert not torch.allclose(model[1].weight, hybrid(features)[1].weight, atol=0.01)
        assert (by_digit > by_digit.max(axis=0) / 2).sum(axis=0).mean() >= 2
        assert qubits == {"whole image": 13, "quarters": 9} and gap < 1e-3
        assert sampled["inversion"][0] > sampled["ancilla"][0]
        assert sampled["inversion"][-1] > curves["quarters"][-1] - 0.02
    """,
    "5_one_model_many_devices": """
        assert model.score(X, y) > 0.95
        for readout in runs:
            gates = model.on("default.qubit", None, readout, seed=0)
            values, errors = gates.decision_function(X[:4], return_std=True)
            assert (abs(values - exact[:4]) <= 5 * errors + 1e-6).all()
        assert noise["inversion"] < noise["ancilla"] / 1.5
        assert np.mean(sampled["inversion"]) > np.mean(sampled["ancilla"])
        for readout in noise:
            assert np.mean(sampled[f"{readout}, adaptive"]) > np.mean(sampled[readout]), sampled
        ancilla, bell, inversion = (cost.two_qubit_gates for cost in costs.values())
        assert ancilla > bell > inversion
        assert rms["inversion"] < min(rms["ancilla"], 0.25), rms
    """,
    "6_spin_chain_phases": """
        # The free fermions' energies, whose gap closes at h = 1 + g and at g = 1 + h.
        z = np.exp(1j * np.pi * (2 * np.arange(n) + 1) / n)
        for (h, g), state in zip(couplings, states.numpy()):
            assert np.isclose(state @ (ZZ + h * X + g * ZXZ) @ state, abs(h + z - g * z**2).sum())
        assert np.allclose(fidelities[1], grid_states.numpy().sum(axis=1) ** 2 / 2**n)
        assert (grid_phases[fidelities.argmax(axis=1)] == torch.arange(3)).all()
        assert fidelities.max(axis=1).min() > 0.9 and fidelities[:, -1].max() < 0.6
        assert accuracy > max(0.9, by_hand)
        assert sampled["inversion"][0] > sampled["ancilla"][0]
        assert min(scores[-1] for scores in sampled.values()) > accuracy - 0.04
    """,
    "7_grover_perceptrons": """
        assert np.allclose(found, np.sin((2 * np.arange(13) + 1) * theta) ** 2)
        assert result.index is None
        means = {name: counts.mean(axis=1) for name, counts in queries.items()}
        slopes = {name: np.polyfit(np.log(sizes), np.log(m), 1)[0] for name, m in means.items()}
        assert 0.35 < slopes["grover"] < 0.6 and min(slopes["sample"], slopes["scan"]) > 0.75
        assert means["scan"][0] < means["grover"][0]
        assert all(learner.converged_ for learner in learners.values())
        online, ellipsoid, cutting = (np.array(counts) for counts in updates.values())
        assert (online <= 1 / margins**2).all()
        assert online[-1] > 10 * max(ellipsoid[-1], cutting[-1])
        online_scan, online_grover, scan, grover = totals.values()
        assert grover < min(online_grover / 2, scan / 10) and scan > online_scan / 3, totals
    """,
}


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_every_notebook_has_claims_and_is_in_the_index():
    assert [path.stem for path in NOTEBOOKS] == list(CLAIMS)
    index = (DEMOS / "README.md").read_text("utf-8")
    assert re.findall(r"\((\w+)\.ipynb\)", index) == list(CLAIMS)


@each_notebook
def test_runs_and_its_claims_hold(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # other tests run beside it
    notebook = nbformat.read(path, as_version=4)
    stored = sum("image/png" in output.get("data", {}) for output in outputs(notebook))
    notebook.cells.append(nbformat.v4.new_code_cell(dedent(CLAIMS[path.stem])))
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    assert sum("image/png" in output.get("data", {}) for output in outputs(notebook)) == stored
    printed = "".join(output.get("text", "") for output in outputs(notebook))
    # tqdm.auto warns in any kernel that lacks ipywidgets.
    assert not re.findall(r".*Warning: (?!IProgress not found).*", printed)
    assert not list(tmp_path.iterdir())


@each_notebook
def test_is_stored_run_and_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any(cell.metadata for cell in code)
    assert sum("image/png" in output.get("data", {}) for output in outputs(notebook)) >= 3
    for output in outputs(notebook):
        assert output.output_type != "error" and output.get("name") != "stderr"
        output.get("data", {}).pop("image/png", None)
        assert not re.search(r"site-packages|/tmp/|/home/| at 0x", json.dumps(output))
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for link in re.findall(r"\]\(([\w./]+)\)", text):
        assert (DEMOS / link).exists(), link
    for block in re.findall(r"^```python.*?\n(.*?)^```", text, re.M | re.S):
        compile(block, path.name, "exec")


def test_refresh_stores_results_but_no_warnings_or_times(tmp_path):
    cell = nbformat.v4.new_code_cell("import warnings; warnings.warn('look'); print(6 * 7)")
    path = tmp_path / "small.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), path)
    script = shutil.copy(DEMOS / "refresh.py", tmp_path)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    (cell,) = nbformat.read(path, as_version=4).cells
    assert [output.text for output in cell.outputs] == ["42\n"] and not cell.metadata
    assert "UserWarning: look" in done.stderr
