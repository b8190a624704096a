"""The transform that turns a layer, or a large batch, into circuits that a device can run."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.devices.preprocess import null_postprocessing
from pennylane.measurements import ExpectationMP, ProbabilityMP
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ..ops.closed_form import product
from ..ops.embedding import with_vector_embeddings
from ..ops.product_layer import layer_of
from ..ops.vectors import constant_like
from . import density
from .fusion import fused
from .results import packed
from .target import Target, resolve

Split = tuple[Sequence[QuantumScript], Callable[[Any], Any]]
BY_DEVICE = ("best", "backprop", "adjoint", "device")  # differentiation without more circuits
_LISTED_WIRES = 10  # the most of which a circuit returns every outcome's probability


@qp.transform
def split_modules(
    tape: QuantumScript, target: Target | None = None, diff_method: Any = "best"
) -> Split:
    """Make a QNode of SWAP tests run, with right gradients, on its device.

    - A ``ProductLayer`` becomes the circuits of its readout.
    - ``StatePrep`` and ``AmplitudeEmbedding`` become ``VectorEmbedding``, if trainable or several.
    - On a simulator, a large batch runs in chunks, and a circuit that cannot fit is refused.
    - PennyLane's own simulators get the prepared registers as one state, not as gates.
    - A batch of trainable inputs is taken apart where the gradient method needs that.
    - ``default.mixed`` is measured in a way that it can backpropagate through.
    - A stock ``qiskit.remote`` is replaced by ``swaptest.remote``, which batches its jobs.

    Apply it last, once the QNode has its device and ``diff_method``; it reads both from there.

    >>> @split_modules
    ... @qp.qnode(qp.device("lightning.qubit"))
    ... def outputs(x, weights):
    ...     ProductLayer(x, weights, readout="inversion")
    ...     return ModuleOutputs()
    >>> outputs([1, 0], np.ones((2, 1, 3))).round(3)
    array([0.667, 0.667])
    """
    if target and target.closed_form and diff_method in (None, *BY_DEVICE):
        return _unchanged(tape)
    backprop = bool(target and target.backpropagates(diff_method, tape.shots))
    tapes, finish = apply(_steps(target, diff_method, backprop), tape)
    if target and target.stock and not target.closed_form:
        n_states = sum(each.batch_size or 1 for each in tapes)
        if target.holds_states(max(len(each.wires) for each in tapes), n_states):
            tapes = [_marked(fused(each, target, backprop)) for each in tapes]
    return tapes, finish


def _steps(target: Target | None, diff_method: Any, backprop: bool) -> qp.CompilePipeline:
    steps = qp.CompilePipeline(into_circuits(target=target, method=diff_method), _safe_preparations)
    if diff_method is not None and not backprop:
        steps.add_transform(_trainable_rows_apart)
    if target and target.bits:
        steps.add_transform(_in_chunks_for, target)
    if target and target.bits == 2 and backprop:
        steps.add_transform(_through_density_matrix)
    return steps


@split_modules.custom_qnode_transform
def _for_qnode(self: Any, qnode: qp.QNode, args: Any, kwargs: Any) -> qp.QNode:
    target = kwargs.get("target") or resolve(qnode.device)
    if target.device is not qnode.device:
        qnode = qnode.update(device=target.device)
    return self.default_qnode_transform(
        qnode, (), {"target": target, "diff_method": qnode.diff_method}
    )


def execute(tapes: Sequence[QuantumScript], target: Target) -> Sequence[Any]:
    """Run circuits on the target's wires, without gradients.

    A stock simulator gets one chunk of states at a time, and any other device gets one batch.
    """
    device = target.device
    if all(map(target.evaluates, tapes)):
        return device.execute(tapes)
    if target.closed_form:
        return qp.execute(tapes, device)
    circuits, finish = _steps(target, None, False)(tuple(tapes))
    if not target.stock:
        return finish(qp.execute(circuits, device))
    return finish([qp.execute([fused(circuit, target)], device)[0] for circuit in circuits])


def apply(steps: qp.CompilePipeline, tape: QuantumScript) -> Split:
    """A pipeline's work on one circuit, in the form that a transform returns."""
    tapes, finish = steps((tape,))
    return tapes, lambda results: finish(results)[0]


def _unchanged(tape: QuantumScript) -> Split:
    return (tape,), null_postprocessing


def _for_each_shot_count(tape: QuantumScript, finish: Callable[[Any], Any]) -> Callable[[Any], Any]:
    if tape.shots.has_partitioned_shots:
        return lambda results: tuple(map(finish, zip(*results, strict=True)))
    return finish


def _marked(tape: QuantumScript) -> QuantumScript:
    tape.trainable_params = math.get_trainable_indices(tape.get_parameters(trainable_only=False))
    return tape


@qp.transform
def into_circuits(tape: QuantumScript, target: Target | None = None, method: Any = "best") -> Split:
    """Turn a layer into the circuits of its readout, for a device and its ``diff_method``."""
    layer = layer_of(tape)
    if layer is None:
        return _unchanged(tape)
    readout, tapes, values = layer.readout, [], functools.cache(layer.readout.values)
    trainable = layer.hyperparameters["encoding"] or any(map(math.requires_grad, layer.data))
    derived = method is not None and (trainable or method == "adjoint")
    # The mean of the outcomes' values is quicker than an observable's, but few devices have it
    # without shots, and none with its adjoint derivative.
    by_values = tape.shots or (method is None and target and target.stock and target.bits == 1)
    by_observable = not by_values and (target is None or target.measures_matrices)
    for factors in layer.circuits():
        with qp.queuing.AnnotatedQueue() as queue:
            measured = readout.gates(factors, layer.wires)
            wide = len(measured) > _LISTED_WIRES
            if not readout.per_factor or (by_observable and (derived or wide)):
                qp.expval(readout.observable(measured))
            elif by_values and wide:
                ExpectationMP(eigvals=values(len(measured)), wires=measured)
            else:
                qp.probs(measured)
        tapes.append(_marked(QuantumScript.from_queue(queue, tape.shots)))
    batch, n_modules = tuple(math.shape(layer.data[0])[:-1]), math.shape(layer.data[1])[0]

    def finish(results: Any) -> Any:
        means = []
        for result, circuit in zip(results, tapes, strict=True):
            if isinstance(circuit.measurements[0], ProbabilityMP):
                result = result @ constant_like(values(len(circuit.measurements[0].wires)), result)
            means.append(math.reshape(result, batch))
        parts = math.reshape(math.stack(means, axis=-1), (*batch, n_modules, -1))
        if tape.measurements[0].per_circuit:
            return parts
        return product([parts[..., j] for j in range(len(tapes) // n_modules)])

    return tapes, _for_each_shot_count(tape, finish)


@qp.transform
def _safe_preparations(tape: QuantumScript) -> Split:
    preparations = [op for op in tape.operations if isinstance(op, qp.StatePrep)]
    if not preparations or (
        len(preparations) == 1 and not math.requires_grad(preparations[0].data[0])
    ):
        return _unchanged(tape)
    return _unchanged(_marked(tape.copy(operations=with_vector_embeddings(tape.operations))))


def _is_batched(op: qp.operation.Operator, position: int) -> bool:
    return bool(op.batch_size) and math.ndim(op.data[position]) > op.ndim_params[position]


def has_trainable_batch(tape: QuantumScript) -> bool:
    return any(
        _is_batched(op, position) and math.requires_grad(value)
        for op in tape.operations
        for position, value in enumerate(op.data)
    )


@qp.transform
def _trainable_rows_apart(tape: QuantumScript) -> Split:
    """PennyLane's gradient transforms refuse a batch of trainable parameters."""
    return qp.transforms.broadcast_expand(tape) if has_trainable_batch(tape) else _unchanged(tape)


@qp.transform
def _in_chunks_for(tape: QuantumScript, target: Target) -> Split:
    target.check_fits(len(tape.wires))
    return in_chunks(tape, target.batch_size(len(tape.wires)))


@qp.transform
def in_chunks(tape: QuantumScript, size: int) -> Split:
    """Cut a batch into circuits of about ``size`` rows."""
    n_rows = tape.batch_size
    if n_rows is None or n_rows <= size:
        return _unchanged(tape)
    if size < 3:  # Some measurements drop the axis of a batch of one, so none is left over.
        return qp.transforms.broadcast_expand(tape)
    tapes = []
    for start, stop in itertools.pairwise(
        np.linspace(0, n_rows, -(-n_rows // size) + 1, dtype=int)
    ):
        ops = [
            qp.ops.functions.bind_new_parameters(
                op, [p[start:stop] if _is_batched(op, i) else p for i, p in enumerate(op.data)]
            )
            if op.batch_size
            else op
            for op in tape.operations
        ]
        tapes.append(tape.copy(operations=ops, trainable_params=tape.trainable_params))
    return tapes, _joined


def _joined(results: Sequence[Any]) -> Any:
    if isinstance(results[0], tuple):
        return tuple(map(_joined, zip(*results, strict=True)))
    if isinstance(results[0], list):  # counts
        return [row for chunk in results for row in chunk]
    return math.concatenate(results)


@qp.transform
def _through_density_matrix(tape: QuantumScript) -> Split:
    wires = Wires.all_wires([mp.wires for mp in tape.measurements])
    known = all(density.can_measure(mp, sampled=False) for mp in tape.measurements)
    if not known or not any(math.requires_grad(p) for op in tape.operations for p in op.data):
        return _unchanged(tape)

    def finish(results: Any) -> Any:
        shape = (*filter(None, [tape.batch_size]), 2 ** len(wires), 2 ** len(wires))
        rho = math.reshape(results[0], shape)
        return packed(density.measure(mp, rho, wires) for mp in tape.measurements)

    with qp.QueuingManager.stop_recording():
        return (_marked(tape.copy(measurements=[qp.density_matrix(wires)])),), finish
