"""Section IV of Nagies et al., on the noise model of its chip. Nothing is sent to IBM."""

import pennylane as qp

from ..datasets import make_parity
from .recipes import fit_parity
from .study import Grid, Row, Study
from .summary import table

_SHOTS = 8192


def trial(*, recipe: str, readout: str, backend: str, test_rows: int) -> Row:
    from qiskit_ibm_runtime import fake_provider

    ours = recipe == "ours"
    train = make_parity(3, 1000, random_state=0)
    X, y = make_parity(3, test_rows // 8, random_state=1)
    model = fit_parity(*train, recipe, 4, 2, shots=_SHOTS if ours else None, readout=readout)
    chip = qp.device(
        "swaptest.remote", backend=getattr(fake_provider, backend)(), seed=0, progress=False
    )
    noisy = model.on(chip, _SHOTS, share_shots=ours, mitigate=ours)
    cost = noisy.cost(X)
    return {
        "accuracy_exact": float(model.score(X, y)),
        "accuracy_shots": float(model.on(shots=_SHOTS, share_shots=ours, seed=0).score(X, y)),
        "accuracy_noise_model": float(noisy.score(X, y)),
        "two_qubit_gates": int(cost.two_qubit_gates),
        "depth": int(cost.depth),
    }


def summarise(rows: list[Row]) -> str:
    shown = {
        "recipe": "recipe",
        "readout": "readout",
        "backend": "backend",
        "exact": "accuracy_exact",
        "shots": "accuracy_shots",
        "noise model": "accuracy_noise_model",
        "CZ": "two_qubit_gates",
        "depth": "depth",
    }
    caption = f"Accuracy on {rows[0]['test_rows']:,} rows at {_SHOTS:,} shots, and a module's size"
    return table(caption, list(shown), ([row[name] for name in shown.values()] for row in rows))


def _grids(readouts: list[str], test_rows: int) -> list[Grid]:
    return [
        {"recipe": [recipe], "readout": each, "backend": ["FakeTorino"], "test_rows": [test_rows]}
        for recipe, each in (("ours", readouts), ("paper", ["ancilla"]))
    ]


HARDWARE = Study(
    "Nagies et al., section IV, on a noise model",
    trial,
    small=_grids(["ancilla", "inversion"], 160),
    full=_grids(["ancilla", "bell", "inversion"], 1600),
    summarise=summarise,
    published="1.00 exact, 0.95 with shots, 0.84 on the real ibm_torino; 56 CZ, depth 144.",
    libraries=("pennylane-qiskit", "qiskit", "qiskit-aer", "qiskit-ibm-runtime"),
)
