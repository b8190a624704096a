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
from qiskit_aer.noise import NoiseModel
from qiskit_aer.noise.device import basic_device_gate_errors, basic_device_readout_errors
from qiskit_ibm_runtime.fake_provider.fake_backend import FakeBackendV2

from .layout import Step, steps
from .narrowing import label, narrowed

_SHOTS_AT_ONCE = 2**20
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
        text = json.dumps([self.given_errors, options, gates], sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).hexdigest()

    def run(self, circuits: list[QuantumCircuit], rng: np.random.Generator, **options: Any) -> Any:
        """The circuits' results. Aer derives each circuit's seed from the one that it is given."""
        results = []
        size = max(1, _SHOTS_AT_ONCE // options["shots"])
        for start in range(0, len(circuits), size):
            for gates, alike in groupby(circuits[start : start + size], steps):
                options["seed_simulator"] = int(rng.integers(2**31))
                result = self._job(gates, list(alike), options).result()
                if not result.success:
                    raise ValueError(result.status)
                for experiment in result.results:  # Each shot is a string: let equal ones be one.
                    experiment.data.memory = list(map(sys.intern, experiment.data.memory))
                results += result.results
        return results

    def _job(self, gates: list[Step], circuits: list[QuantumCircuit], options: Any) -> Any:
        if not isinstance(self.backend, FakeBackendV2):
            return self.backend.run(circuits, **options)
        if self._noise is not None:
            return AerSimulator(noise_model=self._noise).run(circuits, **options)
        if not self.backend.props_filename or any(name == "delay" for name, _ in gates):
            return copy.deepcopy(self.backend).run(circuits, **options)
        narrow, slots, binds = narrowed(circuits)
        simulator = AerSimulator(noise_model=self._noise_for(gates, slots))
        return simulator.run(narrow, parameter_binds=binds, **options)

    @cached_property
    def _properties(self) -> Any:
        return self.backend.properties()

    @cached_property
    def _readout_errors(self) -> dict[int, Any]:
        return {qubit: error for (qubit,), error in basic_device_readout_errors(self._properties)}

    def _noise_for(self, gates: list[Step], slots: dict[int, int]) -> NoiseModel:
        """The noise of a narrowed circuit, whose measured qubits are in these slots."""
        if new := set(gates) - set(self._errors):
            part = copy.copy(self._properties)
            part.gates = [gate for gate in part.gates if (gate.gate, tuple(gate.qubits)) in new]
            found = {(name, tuple(on)): e for name, on, e in basic_device_gate_errors(part)}
            self._errors |= dict.fromkeys(new) | found
        noise = NoiseModel(basis_gates=sorted({name for name, _ in gates} - {"measure", "barrier"}))
        for gate in sorted(set(gates)):
            if self._errors[gate] is not None and gate[0] != "measure":
                noise.add_all_qubit_quantum_error(self._errors[gate], label(gate))
        for qubit, slot in slots.items():
            if (error := self._errors["measure", (qubit,)]) is not None:
                noise.add_quantum_error(error, "measure", [slot])
            if qubit in self._readout_errors:
                noise.add_readout_error(self._readout_errors[qubit], [slot])
        return noise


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
            results = self._simulation.run(run_input, self._rng, **options)
        return SimpleNamespace(result=lambda: SimpleNamespace(results=results))
