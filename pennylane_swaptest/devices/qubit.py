"""The ``swaptest.qubit`` device."""

from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane.devices import DefaultQubit, Device, ExecutionConfig
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.devices.preprocess import null_postprocessing
from pennylane.tape import QuantumScript

from ..ops.product_layer import layer_of
from . import closed_forms
from .closed_forms import Evaluation
from .split import (
    BY_DEVICE,
    Split,
    apply,
    has_trainable_batch,
    in_chunks,
    into_circuits,
    split_modules,
)
from .target import batch_size, check_fits


class SwapTestQubit(DefaultQubit):
    """``default.qubit``, with closed forms for this package's templates.

    A layer, SWAP tests of independently prepared registers, Grover search and quantum counting are
    evaluated without their state vector, exactly or with shots. Any other circuit runs on
    ``default.qubit``, which gives the same answers.

    A closed form is differentiated by backpropagation, also with shots: the values are then
    sampled, and their gradient is exact. Ask for ``diff_method="parameter-shift"`` to have the
    gradient's shot noise too.

    Args:
        wires: a number of wires, their labels, or ``None`` for whichever a circuit uses.
        seed: for the shots; anything that ``default.qubit`` takes.
    """

    @property
    def name(self) -> str:
        return "swaptest.qubit"

    def supports_derivatives(self, execution_config: Any = None, circuit: Any = None) -> bool:
        own = self._gradient_method(execution_config, circuit)
        return own is not None or super().supports_derivatives(execution_config, circuit)

    def setup_execution_config(self, config: Any = None, circuit: Any = None) -> ExecutionConfig:
        own = self._gradient_method(config, circuit)
        if own and own != config.gradient_method:
            config = replace(
                config,
                gradient_method=own,
                use_device_jacobian_product=False,
                grad_on_execution=False,
            )
        return super().setup_execution_config(config, circuit)

    def preprocess_transforms(self, execution_config: Any = None) -> qp.CompilePipeline:
        if qp.capture.enabled():
            return super().preprocess_transforms(execution_config)
        return qp.CompilePipeline(_preprocess(device=self, config=execution_config))

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        if isinstance(circuits, QuantumScript):
            return self.execute((circuits,), execution_config)[0]
        known = [self._closed_form(tape, execution_config) for tape in circuits]
        if not any(known):
            return super().execute(circuits, execution_config)
        own = [tape for tape, form in zip(circuits, known, strict=True) if form]
        rest = [tape for tape, form in zip(circuits, known, strict=True) if not form]
        forms = _ClosedForms(list(filter(None, known)), self._rng, self.tracker)
        evaluated = iter(forms.execute(own, execution_config))
        simulated = iter(super().execute(rest, execution_config) if rest else ())
        return tuple(next(evaluated if form else simulated) for form in known)

    def has_closed_form(self, tape: QuantumScript, config: Any = None) -> bool:
        """Whether the circuit is evaluated without its state vector."""
        return self._closed_form(tape, config) is not None

    def _closed_form(self, tape: QuantumScript, config: Any) -> Evaluation | None:
        if getattr(config, "gradient_method", None) == "adjoint" and config.use_device_gradient:
            return None  # The batch's first circuit had none, and the adjoint method needs gates.
        # Shots are drawn with NumPy, which neither takes JAX's keys nor runs under its jit.
        if tape.shots and (self._prng_key is not None or _is_traced(tape)):
            return None
        return closed_forms.match(tape)

    def _gradient_method(self, config: Any, tape: QuantumScript | None) -> Any:
        """What stands in for the method asked for, where ``default.qubit``'s falls short."""
        if config is None or tape is None:
            return None
        method = config.gradient_method
        if method in BY_DEVICE and self.has_closed_form(tape):
            return "backprop"
        shifts = method == "parameter-shift" or (method == "best" and tape.shots)
        return (
            _parameter_shift if shifts and (layer_of(tape) or has_trainable_batch(tape)) else None
        )


def _is_traced(tape: QuantumScript) -> bool:
    return any(math.is_abstract(value) for op in tape.operations for value in op.data)


@qp.transform
def _preprocess(tape: QuantumScript, device: SwapTestQubit, config: Any) -> Split:
    if device.has_closed_form(tape, config):
        checked = tape
        named = layer_of(tape) or all(mp.wires for mp in tape.measurements)
        if device.wires and not (named and set(tape.wires) <= set(device.wires)):
            (checked,), _ = qp.devices.preprocess.validate_device_wires(
                tape, device.wires, device.name
            )
        # Measurements of "all wires" have just been given the device's, which may be more.
        if checked is tape or device.has_closed_form(checked, config):
            return (checked,), null_postprocessing
    check_fits(len(tape.wires), device.name)
    steps = qp.CompilePipeline(into_circuits, in_chunks(size=batch_size(len(tape.wires))))
    return apply(steps + DefaultQubit.preprocess_transforms(device, config), tape)


def _split_then_expand(tape: QuantumScript, **options: Any) -> Split:
    expand = qp.transform(qp.gradients.param_shift.expand_transform)
    steps = qp.CompilePipeline(split_modules)
    steps.add_transform(expand, **options)
    return apply(steps, tape)


def _shift(tape: QuantumScript, **options: Any) -> Split:
    return qp.gradients.param_shift(tape, **options)


_parameter_shift = qp.transform(_shift, expand_transform=_split_then_expand, final_transform=True)


@simulator_tracking
@single_tape_support
class _ClosedForms(Device):
    """A device of its own, so that PennyLane tracks the circuits that these forms stand for."""

    def __init__(self, forms: list[Evaluation], rng: np.random.Generator, tracker: Any) -> None:
        super().__init__()
        self.forms, self.rng, self.tracker = forms, rng, tracker

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        results = tuple(form(self.rng) for form in self.forms)
        if execution_config is None or execution_config.gradient_method != "backprop":
            return results
        # Under backpropagation PennyLane leaves it to the device to answer in the user's framework.
        return _converted(results, execution_config.interface.get_like())


def _converted(result: Any, framework: str | None) -> Any:
    if isinstance(result, tuple):
        return tuple(_converted(item, framework) for item in result)
    if framework in ("torch", "jax") and isinstance(result, np.ndarray | np.generic):
        return math.asarray(result, like=framework)
    return result
