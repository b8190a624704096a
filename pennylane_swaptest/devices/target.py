"""``resolve``: the one place that looks at which device it was given.

What a circuit costs on a device belongs here too, as ``Target.cost``.
"""

from dataclasses import dataclass
from typing import Any

import pennylane as qp
import psutil
from pennylane.devices import Device
from pennylane.wires import Wires

_SEEDED = {"swaptest.qubit", "default.qubit", "default.mixed", "lightning.qubit"}
_STATE_VECTOR = {
    *("default.qubit", "default.mixed", "reference.qubit", "lightning.qubit", "lightning.kokkos"),
    *("qiskit.aer", "qiskit.basicsim"),
}
_WORKING_STATES = 4  # copies of the state that a simulator holds while it applies a gate
_CHUNK_BYTES = 2**28
_CHUNK_CIRCUITS = 2048  # Most simulators make a Python object of every gate of every row.


@dataclass(frozen=True)
class Target:
    """A device, and what its callers need to know about it.

    Attributes:
        wires: the labels to build circuits on.
        closed_form: it evaluates a whole layer without circuits.
        bits: its state on n qubits has 2^(bits · n) entries; 0 if it holds no state in memory.
    """

    device: Device
    wires: Wires
    closed_form: bool
    bits: int

    def check_fits(self, n_qubits: int) -> None:
        """Refuse a circuit whose state is too large for this machine."""
        check_fits(n_qubits, self.device.name, self.bits)

    def batch_size(self, n_qubits: int, kept_states: int = 0) -> int | None:
        """How many rows to simulate at once, with ``kept_states`` stored for backpropagation.

        ``None`` if the device holds no state in memory: hardware gets everything in one batch.
        """
        return batch_size(n_qubits, self.bits, kept_states) if self.bits else None

    def backpropagates(self, diff_method: Any, shots: Any) -> bool:
        """Whether a QNode with these settings is differentiated by backpropagation."""
        config = qp.devices.ExecutionConfig(gradient_method="backprop")
        tape = qp.tape.QuantumScript(shots=shots)
        return diff_method in ("best", "backprop") and self.device.supports_derivatives(
            config, tape
        )


def resolve(device: Any, n_wires: int | None = None, seed: int | None = None) -> Target:
    """A device, or the name of one, made ready for circuits of up to ``n_wires`` wires.

    A stock ``qiskit.remote`` becomes a ``swaptest.remote``. ``seed`` goes to a named simulator
    that draws independent samples from one; Aer would reuse it for every circuit.
    """
    if isinstance(device, str):
        device = _create(device, n_wires, seed)
    elif isinstance(device, qp.devices.LegacyDevice):
        device = qp.devices.LegacyDeviceFacade(device)
    elif not isinstance(device, Device):
        raise TypeError(f"device must be a PennyLane device or its name; got {device!r}.")
    if _is_stock_remote(device):
        from .remote import SwapTestRemote

        device = SwapTestRemote.from_stock(device)
    wires = device.wires or Wires(range(n_wires or 0))
    if len(wires) < (n_wires or 0):
        raise ValueError(
            f"The circuits need {n_wires} wires, but the device {device.name} has {len(wires)}."
        )
    # Aer also has methods that hold no state vector, and then names them in its backend.
    dense = not any(w in getattr(device, "backend_name", "") for w in ("product", "stabilizer"))
    target = Target(
        device, wires[:n_wires], device.name == "swaptest.qubit", dense * _bits(device.name)
    )
    target.check_fits(n_wires or 0)
    return target


def check_fits(n_qubits: int, name: str, bits: int = 1) -> None:
    if bits * n_qubits <= 20:
        return
    memory = psutil.virtual_memory().total
    most = ((memory // (16 * _WORKING_STATES)).bit_length() - 1) // bits
    if n_qubits > most:
        raise ValueError(
            f"This circuit has {n_qubits} qubits, and {name} can hold {most} in this machine's "
            f"{memory / 2**30:.0f} GiB. swaptest.qubit needs no state vector for SWAP tests of "
            "independently prepared registers when those are not measured. Elsewhere, "
            'readout="inversion" or features= make a network\'s circuits narrower.'
        )


def batch_size(n_qubits: int, bits: int = 1, kept_states: int = 0) -> int:
    each = (16 << bits * n_qubits) * (_WORKING_STATES + kept_states)
    return max(1, min(_CHUNK_BYTES // each, _CHUNK_CIRCUITS))


def _bits(name: str) -> int:
    return (name in _STATE_VECTOR) + (name == "default.mixed")


def _create(name: str, n_wires: int | None, seed: int | None) -> Device:
    if name in ("qiskit.remote", "swaptest.remote"):
        raise ValueError(
            f"{name} needs a backend, so a name is not enough: "
            'pass qp.device("swaptest.remote", backend=...).'
        )
    check_fits(n_wires or 0, name, _bits(name))
    options = {"seed": seed} if seed is not None and name in _SEEDED else {}
    try:
        return qp.device(name, wires=n_wires, **options)
    except qp.exceptions.DeviceError as error:
        extra = ' Qiskit\'s devices come with pip install ".[ibm]".' * name.startswith("qiskit.")
        raise ValueError(f"{error}{extra}") from error


def _is_stock_remote(device: Device) -> bool:
    """By the class's module, which spares everyone else the import of Qiskit."""
    modules = [kind.__module__.partition(".")[0] for kind in type(device).__mro__]
    return "pennylane_qiskit" in modules and "pennylane_swaptest" not in modules
