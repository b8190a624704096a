"""``resolve``: the one place that looks at which device it was given."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pennylane as qp
import psutil
from pennylane.devices import Device
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from .cost import Cost, simulated_usage

# PennyLane's own simulators and ours, with their classes' names
_STOCK = {
    "swaptest.qubit": "SwapTestQubit",
    "default.qubit": "DefaultQubit",
    "default.mixed": "DefaultMixed",
    "lightning.qubit": "LightningQubit",
}
_STATE_VECTOR = {
    *("default.qubit", "default.mixed", "reference.qubit", "lightning.qubit", "lightning.kokkos"),
    *("qiskit.aer", "qiskit.basicsim"),
}
_WORKING_STATES = 4  # copies of the state that a simulator holds while it applies a gate
_CHUNK_BYTES = 2**28
_CHUNK_CIRCUITS = 2048  # Most simulators make a Python object of every gate of every row.
_CHUNK_VALUES = 2**20
_FEWEST_ROWS = 32  # in a chunk: below this, building its circuits takes longer than running them
_DEFAULT_SHOTS = 1024  # as on Qiskit's devices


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

    @property
    def stock(self) -> bool:
        """Whether it is a known simulator as it comes, so that only a circuit's result matters.

        A subclass, such as ``qp.add_noise`` makes of a device, may act on each gate that it gets.
        """
        return _STOCK.get(self.device.name) == type(self.device).__name__

    @property
    def prefers_matrices(self) -> bool:
        """Whether one matrix on many wires is quicker for it than a gate on each of them."""
        return self.device.name == "default.qubit"

    @property
    def measures_matrices(self) -> bool:
        """Whether it is known to get a ``Hermitian`` right, which ``reference.qubit`` does not."""
        adjoint = qp.devices.ExecutionConfig(gradient_method="adjoint")
        return self.stock or self.device.supports_derivatives(adjoint)

    def evaluates(self, tape: QuantumScript) -> bool:
        """Whether ``device.execute`` takes a circuit on these wires as it is, gradients and all.

        PennyLane's workflow around that call takes longer than most closed forms do.
        """
        device: Any = self.device
        return self.closed_form and self.stock and device.has_closed_form(tape)

    def holds_states(self, n_qubits: int, count: int) -> bool:
        """Whether this many state vectors may be made at once, ahead of their simulation."""
        return count <= max(_WORKING_STATES, _CHUNK_BYTES // (16 << n_qubits))

    def check_fits(self, n_qubits: int) -> None:
        """Refuse a circuit whose state is too large for this machine."""
        check_fits(n_qubits, self.device.name, self.bits)

    def batch_size(self, n_qubits: int, kept_states: int = 0) -> int | None:
        """How many rows to simulate at once, with ``kept_states`` stored for backpropagation.

        ``None`` if the device holds no state in memory: hardware gets everything in one batch.
        """
        return batch_size(n_qubits, self.bits, kept_states) if self.bits else None

    def reseed(self, seed: int) -> None:
        """Restart a simulator's shots from ``seed``. PennyLane has no public way to."""
        if self.device.name in _STOCK:
            self.device._rng.bit_generator.state = np.random.PCG64(seed).state

    def backpropagates(self, diff_method: Any, shots: Any) -> bool:
        """Whether a QNode with these settings is differentiated by backpropagation."""
        config = qp.devices.ExecutionConfig(gradient_method="backprop")
        tape = qp.tape.QuantumScript(shots=shots)
        return diff_method in ("best", "backprop") and self.device.supports_derivatives(
            config, tape
        )

    def rows_held(self, values: int) -> int | None:
        """How many rows of this many results to work on at once; ``None`` for all of them."""
        return max(1, _CHUNK_VALUES // values) if self.bits or self.closed_form else None

    def rows_sent(self, circuits: int) -> int | None:
        """How many rows of this many circuits to execute at once; ``None`` for all of them."""
        simulated = self.bits or (self._remote and not self._remote.service)
        return max(_FEWEST_ROWS, 8 * _CHUNK_CIRCUITS // circuits) if simulated else None

    def shots_for(self, shots: int | None) -> int | None:
        """``shots``, or else the device's own, or a default where it cannot do without."""
        shots = self.device.shots.total_shots if shots is None else shots
        if shots is None and (self._remote or not getattr(self.device, "_is_state_backend", True)):
            warnings.warn(
                f"{self.device.name} has no exact results, so it takes {_DEFAULT_SHOTS} shots. "
                "Pass shots= to choose.",
                stacklevel=4,
            )
            return _DEFAULT_SHOTS
        return shots

    def for_sampling(self, mitigate: bool | None = None) -> "Target":
        """The target for many circuits with shots. ``mitigate=None`` leaves that to the device.

        ``qiskit.aer`` would run a job for each circuit, and reuse a seed in all of them, so its
        simulator is handed to ``swaptest.remote``.
        """
        remote = self._remote
        if self.device.name == "qiskit.aer" and not self.device._is_unitary_backend:
            from .remote import SwapTestRemote

            remote = SwapTestRemote.from_aer(self.device)
        if remote and mitigate is not None:
            remote = remote.with_mitigation(mitigate)
        return replace(self, device=remote) if remote else self

    def one_call(self, cost: Callable[[], Cost]) -> AbstractContextManager[Any]:
        """A context whose executions resume as a whole, and are refused at once if too costly."""
        if self._remote and self._remote.service:
            self._remote.check_affordable(cost().qpu_seconds)
        return self._remote.one_call() if self._remote else nullcontext()

    def readout_error(self, circuits: Callable[[], Sequence[QuantumScript]]) -> float:
        """The largest chance of a misread shot that the device reports for these circuits."""
        return self._remote.usage(circuits()).readout_error if self._remote else 0.0

    def cost(self, circuits: Sequence[QuantumScript], n_modules: int, rows: int) -> Cost:
        """The cost of ``rows`` rows, from one row's circuits, module after module."""
        has_jobs = self._remote and not self.bits
        if has_jobs and rows > (size := self.rows_sent(len(circuits)) or rows):
            n_full, rest = divmod(rows - 1, size)
            full, last = (self.cost(circuits, n_modules, n) for n in (size, rest + 1))
            return sum([full] * n_full, last)
        usage = self._remote.usage(circuits, rows) if has_jobs else simulated_usage(circuits)
        qubits, gates, depth = usage.sizes.T
        return Cost(
            qubits=int(qubits.max()),
            two_qubit_gates=int(gates.reshape(n_modules, -1).sum(1).max()),
            depth=int(depth.max()),
            circuits=rows * len(circuits),
            shots=rows * sum(circuit.shots.total_shots or 0 for circuit in circuits),
            jobs=usage.jobs,
            qpu_seconds=usage.qpu_seconds,
            copies=usage.copies,
            unpacked_qpu_seconds=usage.unpacked_qpu_seconds,
        )

    @property
    def _remote(self) -> Any:
        return self.device if self.device.name == "swaptest.remote" else None


def resolve(device: Any, n_wires: int | None = None, seed: int | None = None) -> Target:
    """A device, or the name of one, made ready for circuits of up to ``n_wires`` wires.

    A stock ``qiskit.remote`` becomes a ``swaptest.remote``. ``seed`` goes to a named simulator
    that draws independent samples from one; Aer would reuse it for every circuit.
    """
    if isinstance(device, str):
        device = _create(device, n_wires, seed)
    elif isinstance(device, qp.devices.LegacyDevice) and not isinstance(device, Device):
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
    options = {"seed": seed} if seed is not None and name in _STOCK else {}
    try:
        return qp.device(name, wires=n_wires, **options)
    except qp.exceptions.DeviceError as error:
        extra = ' Qiskit\'s devices come with pip install ".[ibm]".' * name.startswith("qiskit.")
        raise ValueError(f"{error}{extra}") from error


def _is_stock_remote(device: Device) -> bool:
    """By the class's module, which spares everyone else the import of Qiskit."""
    modules = [kind.__module__.partition(".")[0] for kind in type(device).__mro__]
    return "pennylane_qiskit" in modules and "pennylane_swaptest" not in modules
