"""The SWAP test as a kernel for scikit-learn."""

from typing import Any

import numpy as np
import pennylane as qp

from ..devices import one_thread_at_a_time, resolve
from ..devices.split import execute
from ..ops.closed_form import check_inputs
from ..ops.product_layer import ModuleOutputs, ProductLayer
from ..ops.vectors import as_tensor, check_constant, check_count, with_constant

_TILE = 1024, 256


def swap_test_kernel(
    X: Any,
    Y: Any = None,
    n_factors: int = 1,
    *,
    device: Any = "swaptest.qubit",
    shots: int | None = None,
    readout: str = "ancilla",
    constant: float | None = None,
) -> np.ndarray:
    """K[a, b] = |x̂_a · ŷ_b|^(2k), from SWAP tests of k copies: ``SVC(kernel=swap_test_kernel)``.

    The kernel of a set with itself is symmetric with ones on its diagonal, also with shots, and
    each pair is measured once. Shot noise can leave it slightly indefinite.

    Args:
        X: shape (n, d), real or complex.
        Y: shape (m, d); by default X.
        n_factors: k.
        device: a PennyLane device or its name.
        shots: for each circuit, or ``None`` for exact values.
        readout: ``"ancilla"``, ``"bell"`` or ``"inversion"``.
        constant: a feature to append to every row. Without one, the kernel is blind to a row's
            length and sign.
    """
    constant = check_constant(constant)
    names = [list(table.columns) for table in (X, Y) if hasattr(table, "columns")]
    if len(names) == 2 and names[0] != names[1]:
        raise ValueError(f"X and Y must have the same columns; got {names[0]} and {names[1]}.")
    X = _table(X, "X", constant)
    Y = X if Y is None else _table(Y, "Y", constant)
    if X.shape[1] != Y.shape[1]:
        widths = [table.shape[1] - (constant is not None) for table in (X, Y)]
        raise ValueError(f"X and Y must have the same number of features; got {widths}.")
    shape = (len(Y), check_count(n_factors, "n_factors"), Y.shape[1])
    target = resolve(device, ProductLayer.wires_needed(shape, constant=None, readout=readout))
    count = target.shots_for(None if shots is None else check_count(shots, "shots"))
    target = target.for_sampling() if count else target
    symmetric = np.array_equal(X, Y)
    # Without shots the k factors are equal, so one of them is enough to measure.
    power = n_factors if target.stock and not count else 1
    weights = np.broadcast_to(Y[:, None], shape)[:, ::power]

    def piece(rows: slice, columns: slice) -> qp.tape.QuantumScript:
        layer = ProductLayer(
            X[rows], weights[columns], target.wires, constant=None, readout=readout
        )
        return qp.tape.QuantumScript([layer], [ModuleOutputs()], shots=count)

    # A closed form takes tiles that fit the cache; circuits are built a column at a time anyway.
    height, width = _TILE if target.closed_form else (len(X), 1)
    if target.closed_form and len(X) < height:
        width = width * height // len(X)
    places = [
        (slice(top, top + height), slice(left, left + width))
        for left in range(0, len(Y), width)
        for top in range(left + 1 if symmetric else 0, len(X), height)
    ]
    kernel = np.empty((len(X), len(Y)))
    in_one_batch = not target.closed_form and not target.bits
    with one_thread_at_a_time, qp.QueuingManager.stop_recording():
        for batch in [places] if in_one_batch else [[place] for place in places]:
            results = execute([piece(*place) for place in batch], target)
            for (rows, columns), values in zip(batch, results, strict=True):
                kernel[rows, columns] = values = _raised(values, power)
                if symmetric:
                    kernel[columns, rows] = values.T
    if symmetric:
        for left in range(0, len(X), width):  # Tiles on the diagonal hold some pairs twice.
            block = kernel[left : left + width, left : left + width]
            above = np.triu(block, 1)
            block[:] = above + above.T + np.eye(len(block))
    return kernel


def _raised(values: np.ndarray, power: int) -> np.ndarray:
    """``values ** power`` by squaring: NumPy's power is slow for any exponent but 2."""
    if power == 1:
        return values
    even = _raised(values * values, power // 2)
    return even * values if power % 2 else even


def _table(values: Any, name: str, constant: float | None) -> np.ndarray:
    table = qp.math.toarray(qp.math.detach(as_tensor(values, name)))
    if table.ndim != 2 or not table.size:
        raise ValueError(f"{name} must have shape (rows, features), not empty; got {table.shape}.")
    check_inputs(table, constant, name=name)
    return with_constant(table.astype(np.result_type(table, float), copy=False), constant)
