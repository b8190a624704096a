"""``swaptest.qubit`` against ``lightning.qubit`` and against plain PyTorch.

python benchmarks/circuits.py
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pennylane as qp
import torch
from timing import medians, plain_modules, unit_rows

import pennylane_swaptest as st


def with_gradient(function: Callable[..., torch.Tensor], *args: torch.Tensor) -> None:
    function(*args).sum().backward()


def compare(name: str, ours: Callable[[], object], other: Callable[[], object]) -> None:
    a, b = medians(ours, other)
    print(f"| {name} | {1e3 * a:.3g} | {1e3 * b:.4g} | {b / a:.4g} |")


def module(x: torch.Tensor, weights: torch.Tensor) -> qp.measurements.ExpectationMP:
    st.ProductModule(x, weights, range(61))
    return qp.expval(qp.Z(0))


def entangled_registers(angles: torch.Tensor) -> qp.measurements.ExpectationMP:
    registers = np.arange(1, 43).reshape(6, 7).tolist()
    for weights, wires in zip(angles, registers, strict=True):
        qp.StronglyEntanglingLayers(weights, wires)
    st.GeneralizedSwapTest(0, registers[:3], registers[3:])
    return qp.expval(qp.Z(0))


def main() -> None:
    torch.manual_seed(0)
    ours = qp.QNode(module, qp.device("swaptest.qubit"))
    lightning = qp.QNode(module, qp.device("lightning.qubit", wires=17))
    x, w = torch.randn(64, 15).double(), torch.randn(2, 16).double()
    print("| Task | swaptest.qubit, ms | Other, ms | Ratio |\n" + "|---" * 4 + "|")
    name = "17 qubits, 64 rows, against `lightning.qubit`"
    compare(f"{name}: value", partial(ours, x, w), partial(lightning, x, w))
    w.requires_grad_()
    compare(f"{name}: with gradient", *(partial(with_gradient, f, x, w) for f in (ours, lightning)))

    for d, k in ((10, 1), (10, 3), (784, 2)):
        layer, x = st.SwapTestLayer(d, 100, k), torch.randn(10_000, d)
        functions = layer, lambda x, layer=layer: plain_modules(unit_rows(x), layer.weights)
        name = f"Layer, 10,000 rows, N=100, d={d}, k={k}, against PyTorch"
        with torch.no_grad():
            compare(f"{name}: value", *(partial(f, x) for f in functions))
        compare(f"{name}: with gradient", *(partial(with_gradient, f, x) for f in functions))

    wide = partial(ours, torch.randn(784)), torch.randn(3, 785, requires_grad=True)
    deep = qp.QNode(entangled_registers, ours.device), torch.randn(6, 4, 7, 3, requires_grad=True)
    for name, task in (("61 qubits, d=784, k=3", wide), ("43 qubits, 4 entangling layers", deep)):
        (time,) = medians(partial(with_gradient, *task))
        print(f"| {name}: with gradient | {1e3 * time:.3g} | | |")


if __name__ == "__main__":
    main()
