"""The tuned kernel against autograd on the network's definition."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as some

import pennylane_swaptest
from pennylane_swaptest.networks.kernel import Loss, Objective
from pennylane_swaptest.networks.kernel.sweep import sweep
from pennylane_swaptest.ops.closed_form import module_outputs


def make(
    seed, n, d, N, k, loss, *, mask=False, rows=False, weights=False, noise=None, constant=0.7
):
    rng = np.random.default_rng(seed)
    outputs = 1 if loss == Loss.LOGISTIC else 3
    y = rng.normal(size=(n, 3)) if loss == Loss.SQUARED else rng.integers(max(2, outputs), size=n)
    features = rng.random((N, k, d)) < 0.5
    features[..., 0] = True
    arguments = {
        "X": rng.normal(2, 3, (n, d)),
        "y": y,
        "n_modules": N,
        "n_factors": k,
        "n_outputs": outputs,
        "loss": loss,
        "mean": rng.normal(size=d),
        "scale": rng.uniform(1, 3, d),
        "constant": constant,
        "sample_weight": rng.uniform(0, 2, n) if weights else None,
        "rows": rng.integers(n, size=n // 2 + 1) if rows else None,
        "features": features if mask else None,
        "noise": noise,
    }
    theta = rng.normal(size=N * k * (d + (constant is not None)) + outputs * (N + 1))
    theta[-outputs * (N + 1) : -outputs] *= 5
    return arguments, theta


def by_autograd(a, theta):
    rows = slice(None) if a["rows"] is None else a["rows"]
    flat, N, outputs = torch.tensor(theta, requires_grad=True), a["n_modules"], a["n_outputs"]
    weights, c, b = flat.tensor_split([-outputs * (N + 1), -outputs])
    inputs, y = torch.tensor((a["X"][rows] - a["mean"]) / a["scale"]), torch.tensor(a["y"][rows])
    weights, c = weights.reshape(N, a["n_factors"], -1), c.reshape(outputs, N)
    m = module_outputs(inputs, weights, a["constant"], a["features"])
    a0, a1, a2 = a["noise"] or (0, 0, 0)
    scores, variance = m @ c.T + b, (a0 + a1 * m + a2 * m**2) @ (c**2).T
    moderated = scores / torch.sqrt(1 + np.pi / 8 * variance)
    if a["loss"] == Loss.SQUARED:
        losses = ((scores - y) ** 2 + variance).sum(1) / 2
    elif a["loss"] == Loss.LOGISTIC:
        losses = torch.log1p(torch.exp((1 - 2 * y) * moderated[:, 0]))
    else:
        losses = moderated.logsumexp(1) - moderated[range(len(y)), y]
    if a["sample_weight"] is not None:
        losses = losses * torch.tensor(a["sample_weight"][rows])
    losses.sum().backward()
    return losses.sum().item(), flat.grad.numpy(), scores.detach().numpy()


def check(arguments, theta):
    objective = Objective(**arguments)
    loss, gradient, scores = by_autograd(arguments, theta)
    for _ in range(2):  # The buffers are used again.
        found, slope = objective(theta)
        assert found == pytest.approx(loss, rel=1e-4, abs=1e-5)
        np.testing.assert_allclose(slope, gradient, atol=2e-4 * max(1, abs(gradient).max()))
        np.testing.assert_allclose(objective.scores(theta), scores, atol=1e-4)


@pytest.mark.parametrize("loss", Loss)
@pytest.mark.parametrize("d", [5, 70], ids=["narrow", "wide"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mask": True},
        {"rows": True, "weights": True},
        {"noise": (0.1, 0, -0.1)},
        {"noise": (0, 0.3, -0.3), "mask": True, "rows": True, "weights": True},
        {"constant": None, "mask": True},
    ],
    ids=" ".join,
)
def test_each_option(loss, d, options):
    check(*make(0, 300, d, 5, 2, loss, **options))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    shape=some.tuples(*(some.integers(1, top) for top in (400, 80, 9, 4))),
    loss=some.sampled_from(Loss),
    mask=some.booleans(),
    rows=some.booleans(),
    noise=some.sampled_from([None, (0.05, 0, -0.05)]),
)
def test_any_shape(shape, loss, mask, rows, noise):
    check(*make(1, *shape, loss, mask=mask, rows=rows, weights=rows, noise=noise))


LAYOUTS = {
    "columns first": np.asfortranarray,
    "single precision": np.float32,
    "every other value": lambda X: np.repeat(np.repeat(X, 2, 0), 2, 1)[::2, ::2],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "one row repeated": lambda X: np.broadcast_to(X[0], X.shape),
    "records": lambda X: np.array([(0, r) for r in X], f"i1, {X.shape[1]}f8")["f1"],
}


@pytest.mark.parametrize("d", [5, 70], ids=["narrow", "wide"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_compiled_kernel_reads_any_layout(layout, d):
    arguments, theta = make(4, 150, d, 3, 2, Loss.LOGISTIC)
    X = LAYOUTS[layout](arguments["X"])
    check(arguments | {"X": np.array(X, float)}, theta)
    found, expected = (Objective(**arguments | {"X": x})(theta) for x in (X, np.array(X, float)))
    np.testing.assert_allclose(found[1], expected[1], atol=1e-5)
    assert len(sweep.signatures) == 1


def test_more_rows_than_are_kept_between_passes():
    check(*make(2, 70_000, 3, 4, 2, Loss.SOFTMAX, weights=True))


def test_gradient_where_an_overlap_is_zero():
    arguments, theta = make(3, 10, 2, 1, 2, Loss.LOGISTIC)
    arguments["X"][:, 0] = arguments["mean"][0]
    theta[:3] = 1, 0, 0
    check(arguments, theta)


PROGRAM = """
import hashlib, numpy as np
from pennylane_swaptest.networks import kernel
rng = np.random.default_rng(0)
objective = kernel.Objective(
    rng.normal(size=(50_000, 6)), rng.integers(2, size=50_000), n_modules=20, n_factors=2
)
loss, gradient = objective(rng.normal(size=20 * 2 * 7 + 21))
print(kernel.__file__, len(objective._work), loss.hex(), hashlib.sha256(gradient).hexdigest())
"""


def run(program, folder=None, **variables):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")} | variables
    command = [sys.executable, "-c", program]
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_results_do_not_depend_on_the_threads():
    one, two = (run(PROGRAM, NUMBA_NUM_THREADS=count) for count in "12")
    assert (one[-3], two[-3]) == ("1", "2")
    assert one[-2:] == two[-2:]


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_read_only_install(tmp_path, home_is_writable):
    package, home = tmp_path / "pennylane_swaptest", tmp_path / "home"
    source = Path(pennylane_swaptest.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in a folder's place stops every user from writing there, root included.
    (package / "networks" / "kernel" / "__pycache__").touch()
    home.mkdir() if home_is_writable else home.touch()
    found = run(PROGRAM, tmp_path, HOME=str(home), XDG_CACHE_HOME=str(home / "cache"))
    assert str(package) in " ".join(found)
    assert float.fromhex(found[-2]) > 0
    assert not list(package.rglob("*.nbi"))
    assert bool(list(tmp_path.rglob("*.nbi"))) == home_is_writable
