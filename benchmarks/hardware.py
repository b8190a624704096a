"""The hardware experiment of Nagies et al. (section IV) on noise models of IBM's Heron chips.

    python benchmarks/hardware.py [gates accuracy adaptive jobs coverage] [--backends fez ...]

The task is 3-dimensional parity with N=4, k=2 and 8,192 shots. Nothing is sent to IBM.
"""

import argparse
import functools
import time

import numpy as np
import pennylane as qp
from qiskit_ibm_runtime.fake_provider import FakeFez, FakeMarrakesh, FakeTorino

import pennylane_swaptest as st

BACKENDS = {"fez": FakeFez, "marrakesh": FakeMarrakesh, "torino": FakeTorino}
READOUTS = ("ancilla", "bell", "inversion")
SHOTS = 8192
TRAIN = st.datasets.make_parity(3, 1000, random_state=0)
TEST = st.datasets.make_parity(3, 100, random_state=1)
PAPER_ROWS = st.datasets.make_parity(3, 20, random_state=2)[0]


@functools.cache
def trained(readout: str) -> st.SwapTestClassifier:
    return st.SwapTestClassifier(4, 2, shots=SHOTS, readout=readout, random_state=0).fit(*TRAIN)


@functools.cache
def by_the_papers_recipe() -> st.SwapTestClassifier:
    """The best of five starts, on the training rows."""
    fits = (
        st.SwapTestClassifier(4, 2, solver="adam", scale=False, random_state=seed).fit(*TRAIN)
        for seed in range(5)
    )
    return max(fits, key=lambda model: model.score(*TRAIN))


def device(name: str, **options: object) -> qp.devices.Device:
    return qp.device("swaptest.remote", backend=BACKENDS[name](), seed=0, progress=False, **options)


def plain_circuits(model: st.SwapTestClassifier, X: np.ndarray) -> list[qp.tape.QuantumScript]:
    """The paper's modules, with whole Fredkin gates and the same shots for each."""
    modules = [st.ProductModule(X, weights, range(9)) for weights in model.weights_]
    tapes = [qp.tape.QuantumScript([m], [qp.expval(qp.Z(0))], SHOTS) for m in modules]
    keep = {"VectorEmbedding", "Hadamard", "CSWAP"}
    return qp.devices.preprocess.decompose(tapes, lambda op: op.name in keep)[0]


def gates(name: str) -> None:
    """Each readout's compiled module, and the QPU time of 160 rows with the chip filled."""
    for readout in READOUTS:
        cost = trained(readout).on(device(name, pack=156)).cost(PAPER_ROWS)
        print(
            f"  {readout}: {cost.two_qubit_gates} CZ, depth {cost.depth}, {cost.copies} copies, "
            f"{cost.qpu_seconds:.0f} s of QPU time against {cost.unpacked_qpu_seconds:.0f} s"
        )
    plain = plain_circuits(trained("ancilla"), PAPER_ROWS[0])
    _, cz, depth = device(name, seed_transpiler=0).usage(plain).sizes[0]
    print(f"  the paper's circuit: {cz} CZ, depth {depth}")


def accuracy(name: str) -> None:
    for readout in ("inversion", "ancilla"):
        print(f"  {readout}: {trained(readout).on(device(name)).score(*TEST):.3f}")
    model, (X, y) = by_the_papers_recipe(), TEST
    outputs = np.stack(
        qp.execute(plain_circuits(model, X), device(name, seed_transpiler=0)), axis=1
    )
    scores = outputs @ model.output_weights_[0] + model.intercept_
    noisy = np.mean(model.classes_[(scores > 0).astype(int)] == y)
    ideal = model.on(shots=SHOTS, share_shots=False, seed=0).score(X, y)
    print(f"  the paper's circuit and recipe: {noisy:.3f} ({ideal:.3f} with shot noise alone)")


def adaptive(name: str) -> None:
    """Accuracy on a quarter of the shots."""
    for readout in ("inversion", "ancilla"):
        run = trained(readout).on(device(name), shots=SHOTS // 4, adaptive=True)
        with qp.Tracker(run.device) as tracker:
            score = run.score(*TEST)
        part = tracker.totals["shots"] / trained(readout).on().cost(TEST[0]).shots
        print(f"  {readout}: {score:.3f} on {part:.0%} of the shots")


def jobs(name: str) -> None:
    for readout in READOUTS:
        model, start = trained(readout), time.perf_counter()
        run = model.on(device(name))
        with qp.Tracker(run.device) as tracker:
            run.predict(PAPER_ROWS)
        seconds = time.perf_counter() - start
        print(f"  {readout}: {tracker.totals['jobs']} jobs for 160 rows, {seconds:.0f} s")


def coverage() -> None:
    """Without device noise, over 50 repeats: 95% intervals, and accuracy by use of the shots."""
    X, y = TEST
    for readout in READOUTS:
        model = trained(readout)
        exact, run = model.decision_function(X), model.on(seed=0)
        samples = [run.decision_function(X, return_std=True) for _ in range(50)]
        covered = np.mean([abs(scores - exact) <= 1.96 * std for scores, std in samples])
        quarter = functools.partial(model.on, shots=SHOTS // 4, seed=0)
        full, plain, adapted = (
            np.mean([each.score(X, y) for _ in range(50)])
            for each in (run, quarter(), quarter(adaptive=True))
        )
        print(
            f"  {readout}: {covered:.1%} covered; accuracy {full:.3f}, and on a quarter of the "
            f"shots {plain:.3f}, or {adapted:.3f} with adaptive=True"
        )


def main() -> None:
    on_chips = {figure.__name__: figure for figure in (gates, accuracy, adaptive, jobs)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("figures", nargs="*", default=[*on_chips, "coverage"])
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=list(BACKENDS))
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - {*on_chips, "coverage"}:
        parser.error(f"unknown figures: {sorted(unknown)}")
    for figure in arguments.figures:
        if figure == "coverage":
            print("coverage, on swaptest.qubit")
            coverage()
            continue
        for name in arguments.backends:
            print(f"{figure}, on {BACKENDS[name].__name__}")
            on_chips[figure](name)


if __name__ == "__main__":
    main()
