"""The ``swaptest.qubit`` device."""

from dataclasses import replace
from typing import Any

import pennylane as qp
from pennylane.devices import DefaultQubit, Device, ExecutionConfig
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.tape import QuantumScript

from . import closed_forms


@qp.transform
def _preprocess(tape: QuantumScript, device: Any, stock: Any) -> Any:
    (checked,), first = qp.devices.preprocess.validate_device_wires(tape, device.wires, device.name)
    if closed_forms.match(checked):
        return (checked,), first
    tapes, finish = stock((tape,))
    return tapes, lambda results: finish(results)[0]


@simulator_tracking
@single_tape_support
class SwapTestQubit(Device):
    def __init__(self, wires: Any = None, shots: Any = None, seed: Any = "global") -> None:
        super().__init__(wires=wires, shots=shots)
        self._stock = DefaultQubit(wires=wires, seed=seed)

    @property
    def name(self) -> str:
        return "swaptest.qubit"

    def setup_execution_config(self, config: Any = None, circuit: Any = None) -> ExecutionConfig:
        return replace(self._stock.setup_execution_config(config, circuit))

    def preprocess_transforms(self, execution_config: Any = None) -> Any:
        stock = self._stock.preprocess_transforms(execution_config)
        return qp.CompilePipeline(_preprocess(device=self, stock=stock))

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        return tuple(
            evaluate(self._stock._rng)
            if (evaluate := closed_forms.match(tape))
            else self._stock.execute(tape, execution_config)
            for tape in circuits
        )
