"""A Qiskit backend with the options to use it: compiling for it, and sending it jobs."""

import json
import warnings
from functools import cached_property
from typing import Any

import numpy as np
from qiskit_ibm_runtime import IBMBackend, SamplerV2
from qiskit_ibm_runtime.options import SamplerOptions

from .layout import Compiled, compile_shape
from .local import LocalBackend, Simulation
from .shapes import Shape

_LOCAL_QUBITS = 4  # Copies that fit in so few qubits make a simulation no slower.
_ESTIMATOR_OPTIONS = ("resilience_level", "resilience", "default_precision", "seed_estimator")


class Chip:
    """A backend, real or local.

    Args:
        pack: the most copies of a circuit to run side by side; ``True`` for as many as pays.
        sampler_options: keywords for ``SamplerOptions.update``.
        transpile_options: keywords for ``qiskit.transpile``.

    Attributes:
        service: IBM's service for a real backend, and otherwise ``None``.
        seed: a simulator's seed from the options, if they have one.
    """

    def __init__(
        self,
        backend: Any,
        compile_backend: Any,
        pack: bool | int,
        sampler_options: dict[str, Any],
        transpile_options: dict[str, Any],
    ) -> None:
        self.backend, self._compile_backend, self._pack = backend, compile_backend, pack
        self.service = backend.service if isinstance(backend, IBMBackend) else None
        self._transpile_options = transpile_options
        self._compiled: dict[Shape, Compiled] = {}
        if ignored := [name for name in _ESTIMATOR_OPTIONS if name in sampler_options]:
            warnings.warn(
                f"swaptest.remote uses the Sampler, which has no {ignored}.", stacklevel=2
            )
        skipped = {*ignored, "default_shots"}
        self._settings = {k: v for k, v in sampler_options.items() if k not in skipped}
        options = self._options()
        if options.execution.meas_type not in (SamplerOptions().execution.meas_type, "classified"):
            raise ValueError(f'meas_type must be "classified"; got {options.execution.meas_type}.')
        seeds = options.simulator.seed_simulator, getattr(backend.options, "seed_simulator", None)
        self.seed = next((seed for seed in seeds if isinstance(seed, int)), None)
        self._simulation = Simulation(backend, options.simulator.noise_model or None)

    @cached_property
    def _target(self) -> Any:
        return self._compile_backend.target

    @property
    def identity(self) -> str:
        """All that decides a result beside the circuits, and that outlasts a recalibration."""
        settings = {k: v for k, v in self._settings.items() if k != "max_execution_time"}
        local = None if self.service else self._simulation.identity()
        parts = [self.backend.name, local, self._pack, settings, self._transpile_options]
        return json.dumps(parts, sort_keys=True, default=lambda value: type(value).__name__)

    @property
    def flips(self) -> np.ndarray:
        """Each qubit's chances of misreading a 0 and a 1, of shape (qubits, 2)."""
        if self.service or (errors := self._simulation.given_errors) is None:
            return self._reported_flips
        flips = np.zeros((self.backend.num_qubits, 2))
        # An error on given qubits overrides one on all.
        for error in sorted(errors, key=lambda error: "gate_qubits" in error):
            if error["type"] == "roerror" and len(error["probabilities"]) == 2:
                (_, zero), (one, _) = error["probabilities"]
                flips[error.get("gate_qubits", slice(None)),] = zero, one
        return flips

    @cached_property
    def _reported_flips(self) -> np.ndarray:
        flips = np.zeros((self.backend.num_qubits, 2))
        for qubits, measure in self.backend.target["measure"].items():
            flips[qubits or slice(None),] = getattr(measure, "error", None) or 0.0
        if properties := getattr(self.backend, "properties", lambda: None)():
            for qubit, entries in enumerate(properties.qubits):
                values = {entry.name: entry.value for entry in entries}
                for side, name in enumerate(("prob_meas1_prep0", "prob_meas0_prep1")):
                    flips[qubit, side] = values.get(name, flips[qubit, side])
        return flips

    def compile(self, shape: Shape) -> Compiled:
        if shape not in self._compiled:
            room = self.backend.num_qubits if self.service else _LOCAL_QUBITS
            copies = max(1, room // shape.n_qubits if self._pack is True else self._pack)
            options = self._transpile_options
            self._compiled[shape] = compile_shape(shape, self._target, options, copies)
        return self._compiled[shape]

    def submit(self, pubs: list[Any], tag: str, rng: np.random.Generator, session: Any) -> Any:
        options = self._options()
        options.environment.job_tags = [*(options.environment.job_tags or []), tag]
        if self.service:
            return SamplerV2(session or self.backend, options).run(pubs)
        return SamplerV2(LocalBackend(self._simulation, rng), options).run(pubs)

    def find(self, job_id: str | None, tag: str) -> Any:
        """A job sent earlier, or ``None`` if it never arrived or was local and is gone."""
        if not self.service:
            return None
        if job_id:
            return self.service.job(job_id)
        return next(iter(self.service.jobs(limit=1, job_tags=[tag])), None)

    def _options(self) -> SamplerOptions:
        options = SamplerOptions()
        options.update(**self._settings)
        return options
