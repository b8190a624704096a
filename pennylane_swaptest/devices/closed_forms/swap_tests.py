"""SWAP tests of independently prepared registers.

Once such registers are discarded, all that the test has done is flip its ancilla with probability
(1 − m) / 2, where m = Π_j Tr(ρ_j σ_j). So each register is simulated by itself, and the measured
wires as a mixture over those flips.
"""

import itertools
from functools import partial, reduce
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.operation import Operator
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ...ops.closed_form import product
from ...ops.product_module import ProductModule
from ...ops.vectors import Tensor, abs_square, constant_like, in_double, matched
from .. import density
from ..results import packed
from .evaluation import Evaluation, for_each_shot_count, with_gradient_of
from .independence import TESTS, Parts, independent_parts
from .states import amplitudes


def match(tape: QuantumScript) -> Evaluation | None:
    parts = independent_parts(tape)
    return None if parts is None else partial(_evaluate, tape, parts)


def _evaluate(tape: QuantumScript, parts: Parts, rng: np.random.Generator) -> Any:
    groups = []
    for positions, blocks in parts.measured:
        wires = Wires.all_wires(blocks)
        rho = reduce(_kron, [_state(parts, block) for block in blocks])
        if tape.batch_size and math.ndim(rho) == 2:
            rho = rho * constant_like(np.ones((tape.batch_size, 1, 1)), rho)
        groups.append((positions, [tape.measurements[i] for i in positions], rho, wires))

    def results(shots: int | None) -> Any:
        found: dict[int, Any] = {}
        for positions, measurements, rho, wires in groups:
            found.update(
                zip(positions, _measure(measurements, rho, wires, shots, rng), strict=True)
            )
        return packed(found[i] for i in sorted(found))

    return for_each_shot_count(tape, results) if tape.shots else results(None)


def _measure(
    measurements: Any, rho: Tensor, wires: Wires, shots: int | None, rng: Any
) -> list[Any]:
    if shots is None:
        return [density.measure(mp, rho, wires) for mp in measurements]
    results = density.sample(measurements, rho, wires, shots, rng)
    for i, mp in enumerate(measurements):
        trainable = any(map(math.requires_grad, (rho, *getattr(mp.obs, "data", ()))))
        if trainable and density.is_differentiable(mp):
            exact = density.measure(mp, rho, wires)
            drawn = np.reshape(math.toarray(math.detach(results[i])), math.shape(exact))
            results[i] = with_gradient_of(drawn, exact)
    return results


def _state(parts: Parts, wires: Wires) -> Tensor:
    """The density matrix of the measured wires of one part."""
    ops = parts.acting_on(wires[0])
    outputs = [
        in_double(_output(parts, op))[..., None, None] for op in ops if isinstance(op, TESTS)
    ]
    outputs = matched(*outputs)
    if ops and len(outputs) == len(ops):  # an ancilla, and nothing else
        z = product(outputs)
        return constant_like(np.eye(2) / 2, z) + z * constant_like(np.diag([0.5, -0.5]), z)
    terms = []
    for flips in itertools.product((False, True), repeat=len(outputs)):
        pending = iter(flips)
        with qp.QueuingManager.stop_recording():
            gates = [
                (qp.X if next(pending) else qp.I)(op.wires[0]) if isinstance(op, TESTS) else op
                for op in ops
            ]
        state = amplitudes(gates, wires)
        chances = [(1 - m if flip else 1 + m) / 2 for m, flip in zip(outputs, flips, strict=True)]
        terms.append(product(matched(math.matmul(state, _dagger(state)), *chances)))
    return sum(terms[1:], terms[0])


def _output(parts: Parts, test: Operator) -> Tensor:
    if isinstance(test, ProductModule):
        return test.expectation()
    overlaps = []
    for pair in test.pairs:
        left, right = matched(*(amplitudes(parts.acting_on(wires[0]), wires) for wires in pair))
        overlaps.append(math.sum(abs_square(math.matmul(_dagger(left), right)), axis=(-2, -1)))
    return product(matched(*overlaps))


def _dagger(matrices: Tensor) -> Tensor:
    return math.conj(math.swapaxes(matrices, -1, -2))


def _kron(a: Tensor, b: Tensor) -> Tensor:
    a, b = matched(a, b)
    joint = a[..., :, None, :, None] * b[..., None, :, None, :]
    size = math.shape(a)[-1] * math.shape(b)[-1]
    return math.reshape(joint, (*math.shape(joint)[:-4], size, size))
