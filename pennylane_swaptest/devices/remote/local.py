"""Local backends: fresh seeds for every run, and noise models that cost only what is used."""

import copy
import hashlib
import json
import sys
import threading
from functools import cached_property
from itertools import groupby
from types import SimpleNamespace
from typing import Any

import numpy as np
from qiskit.circuit import QuantumCircuit
from qiskit.providers import BackendV2, Options
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError
from qiskit_aer.noise.device import basic_device_gate_errors, basic_device_readout_errors
from qiskit_ibm_runtime.fake_provider.fake_backend import FakeBackendV2

from .layout import Step, steps
from .narrowing import label, narrowed

_SHOTS_AT_ONCE = 2**20
_DENSITY_QUBITS = 10
_NO_ERROR = ReadoutError(np.eye(2))
_one_at_a_time = threading.Lock()  # Each local job has a thread, and Aer uses all cores for one.


class Simulation:
    """Runs circuits as a local backend would.

    A fake backend builds, and hands to Aer with each job, the noise of its whole chip. Here the
    same errors are built for the gates in use alone, and qubits that are finished with make room
    for others, which gives the same distribution.
    """

    def __init__(self, backend: BackendV2, noise_model: Any = None) -> None:
        self.backend, self._noise_model = backend, noise_model
        self._described: tuple[Any, Any] = None, None
        self._errors: dict[Step, Any] = {}

    @cached_property
    def target(self) -> Any:
        return self.backend.target

    @property
    def _noise(self) -> Any:
        return self._noise_model or getattr(self.backend.options, "noise_model", None)

    @property
    def given_errors(self) -> list[dict[str, Any]] | None:
        """The errors of the noise model that the options or the backend carry, if there is one."""
        if (noise := self._noise) is not self._described[0]:
            described = noise.to_dict(True) if isinstance(noise, NoiseModel) else noise
            self._described = noise, described and [e | {"id": 0} for e in described["errors"]]
        return self._described[1]

    def identity(self) -> str:
        """A digest that tells simulators of the same name apart."""
        options = {k: v for k, v in self.backend.options.items() if k != "noise_model"}
        gates = sorted((name, str(self.target[name])) for name in self.target.operation_names)
        # Aer lists the errors in an order that differs from one process to the next.
        errors = sorted(json.dumps(error, default=repr) for error in self.given_errors or [])
        text = json.dumps([errors, options, gates], sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).hexdigest()

    def run(
        self, circuits: list[QuantumCircuit], rng: np.random.Generator, **options: Any
    ) -> list[list[str]]:
        """Each circuit's shots. Aer derives a circuit's seed from the one that it is given."""
        memory: list[list[str]] = []
        size = max(1, _SHOTS_AT_ONCE // options["shots"])
        for start in range(0, len(circuits), size):
            for gates, alike in groupby(circuits[start : start + size], steps):
                options["seed_simulator"] = int(rng.integers(2**31))
                memory += self._shots(gates, list(alike), options)
        return memory

    def _shots(self, gates: list[Step], circuits: list[QuantumCircuit], options: Any) -> Any:
        if not isinstance(self.backend, FakeBackendV2):
            return _memory(self.backend.run(circuits, **options))
        if self._noise is not None:
            return _memory(AerSimulator(noise_model=self._noise).run(circuits, **options))
        if not self.backend.props_filename or any(name == "delay" for name, _ in gates):
            return _memory(copy.deepcopy(self.backend).run(circuits, **options))

        narrow, measured, binds = narrowed(circuits)
        noise, slots = self._noise_for(gates), [slot for _, slot in measured]
        misreadings = [self._readout_errors.get(qubit, _NO_ERROR) for qubit, _ in measured]
        if len({qubit for item in narrow.data for qubit in item.qubits}) > _DENSITY_QUBITS:
            narrow.measure(slots, narrow.clbits)
            for slot, error in zip(slots, misreadings, strict=True):
                noise.add_readout_error(error, [slot])
            simulator = AerSimulator(noise_model=noise)
            return _memory(simulator.run(narrow, parameter_binds=binds, **options))
        # Aer takes far longer to draw thousands of shots than to find their distribution.
        narrow.save_probabilities(slots)
        simulator = AerSimulator(noise_model=noise, method="density_matrix")
        results = _results(simulator.run(narrow, parameter_binds=binds, shots=1))
        chances = np.clip([result.data.probabilities for result in results], 0, None)
        for bit, error in enumerate(misreadings):
            chances = error.probabilities.T @ chances.reshape(len(results), -1, 2, 2**bit)
        names = np.array([hex(reading) for reading in range(2 ** len(slots))], object)
        rng = np.random.default_rng(options["seed_simulator"])
        return [
            rng.choice(names, options["shots"], p=p.ravel() / p.sum()).tolist() for p in chances
        ]

    @cached_property
    def _properties(self) -> Any:
        return self.backend.properties()

    @cached_property
    def _readout_errors(self) -> dict[int, Any]:
        return {qubit: error for (qubit,), error in basic_device_readout_errors(self._properties)}

    def _noise_for(self, gates: list[Step]) -> NoiseModel:
        """The gate errors of a narrowed circuit, by label."""
        if new := set(gates) - set(self._errors):
            part = copy.copy(self._properties)
            part.gates = [gate for gate in part.gates if (gate.gate, tuple(gate.qubits)) in new]
            found = {(name, tuple(on)): e for name, on, e in basic_device_gate_errors(part)}
            self._errors |= dict.fromkeys(new) | found
        noise = NoiseModel(
            basis_gates=sorted({"id", *(name for name, _ in gates)} - {"measure", "barrier"})
        )
        for gate in sorted(set(gates)):
            if self._errors[gate] is not None:
                noise.add_all_qubit_quantum_error(self._errors[gate], label(gate))
        return noise


def _results(job: Any) -> list[Any]:
    if not (result := job.result()).success:
        raise ValueError(result.status)
    return result.results


def _memory(job: Any) -> list[list[str]]:
    """Each shot is a string. Equal ones become one object, in an eighth of the memory."""
    return [list(map(sys.intern, result.data.memory)) for result in _results(job)]


class LocalBackend(BackendV2):
    """What the Sampler gets for one local job.

    The Sampler calls ``run`` once for each shot count, and would pass the same seed each time.
    """

    def __init__(self, simulation: Simulation, rng: np.random.Generator) -> None:
        super().__init__(name=simulation.backend.name)
        self._simulation, self._rng = simulation, rng

    def __deepcopy__(self, memo: Any) -> "LocalBackend":
        """The Sampler copies its backend for each job."""
        return self

    @property
    def target(self) -> Any:
        return self._simulation.target

    @property
    def max_circuits(self) -> int | None:
        return self._simulation.backend.max_circuits

    @classmethod
    def _default_options(cls) -> Options:
        return Options()

    def run(self, run_input: list[QuantumCircuit], **options: Any) -> Any:
        with _one_at_a_time:
            memory = self._simulation.run(run_input, self._rng, **options)
        results = [SimpleNamespace(data=SimpleNamespace(memory=shots)) for shots in memory]
        return SimpleNamespace(result=lambda: SimpleNamespace(results=results))
