"""An Adam epoch through ``fit``, against PyTorch autograd on the same formula and threads.

    python benchmarks/epoch.py [--threads N]

Both sides time a whole run, set-up included. The baseline is float32 and normalises its rows once.
"""

import argparse
import tracemalloc
from functools import partial

import numba
import numpy as np
import torch
from timing import medians, plain_modules, unit_rows

import pennylane_swaptest as st

# rows, d, N, k, epochs
SHAPES = [
    (256, 8, 10, 2, 500),
    (1_000, 13, 5, 1, 500),
    (8_000, 3, 10, 2, 200),
    (44_000, 22, 10, 3, 100),
    (300_000, 5, 4, 1, 100),
    (20_000, 60, 10, 2, 100),
    (64_000, 6, 100, 3, 20),
    (32_000, 10, 100, 5, 20),
    (5_000, 30, 150, 2, 40),
    (1_000, 784, 10, 2, 200),
    (5_000, 300, 10, 2, 100),
    (20_000, 784, 10, 2, 50),
    (2_000, 784, 100, 3, 40),
]


def table(n_rows: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    X = np.random.default_rng(0).normal(size=(n_rows, d))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def ours(X: np.ndarray, y: np.ndarray, n_modules: int, n_factors: int, epochs: int) -> None:
    options = {"solver": "adam", "scale": False, "early_stopping": False, "verbose": False}
    st.SwapTestClassifier(n_modules, n_factors, max_iter=epochs, random_state=0, **options).fit(
        X, y
    )


def baseline(X: np.ndarray, y: np.ndarray, n_modules: int, n_factors: int, epochs: int) -> None:
    torch.manual_seed(0)
    units, labels = unit_rows(torch.tensor(X, dtype=torch.float32)), torch.tensor(y).float()
    shapes = [(n_modules, n_factors, X.shape[1] + 1), (n_modules,), (1,)]
    weights, c, b = parameters = [torch.randn(shape, requires_grad=True) for shape in shapes]
    optimiser = torch.optim.Adam(parameters, lr=1)
    for _ in range(epochs):
        optimiser.zero_grad()
        scores = plain_modules(units, weights) @ c + b
        torch.nn.functional.binary_cross_entropy_with_logits(scores, labels).backward()
        optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=numba.get_num_threads())
    threads = parser.parse_args().threads
    numba.set_num_threads(threads)
    torch.set_num_threads(threads)
    print("| Rows | d | N | k | Ours, ms | PyTorch, ms | Ratio |\n" + "|---" * 7 + "|")
    for n_rows, d, *size, epochs in SHAPES:
        runs = (partial(run, *table(n_rows, d), *size, epochs) for run in (ours, baseline))
        a, b = (1e3 * time / epochs for time in medians(*runs))
        print(f"| {n_rows:,} | {d} | {size[0]} | {size[1]} | {a:.3g} | {b:.3g} | {b / a:.1f} |")

    print("\n| Rows | Table, MB | Peak beyond it, MB |\n" + "|---" * 3 + "|")
    for n_rows in (50_000, 500_000, 5_000_000):
        X, y = table(n_rows, 20)
        tracemalloc.start()
        ours(X, y, 100, 3, 2)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {n_rows:,} | {(X.nbytes + y.nbytes) / 1e6:.0f} | {peak / 1e6:.1f} |")


if __name__ == "__main__":
    main()
