"""The ``swaptest.remote`` device."""

import copy
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qp
import platformdirs
from pennylane.devices import ExecutionConfig, preprocess
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.measurements import SampleMeasurement
from pennylane.tape import QuantumScript
from pennylane_qiskit.qiskit_device import analytic_warning
from pennylane_qiskit.remote import RemoteDevice
from qiskit.providers import BackendV2

from ...ops.vectors import check_count
from ..cost import Usage
from . import jobs, readings, shapes
from .chip import Chip
from .dispatch import Call
from .jobs import Piece
from .journal import Entry, Journal

# The journal entries of calls that finish together, such as the rounds of an adaptive run.
_open_entries: ContextVar[ExitStack | None] = ContextVar("open_entries", default=None)


@simulator_tracking
@single_tape_support
class SwapTestRemote(RemoteDevice):
    """A ``qiskit.remote`` that batches its circuits into few jobs, and resumes them.

    Each circuit shape is compiled once, for the chip's best qubits, and the rows of a batch go to
    IBM's Sampler as its parameters. All of a call's jobs are sent before any is waited for.

    Args:
        wires: a number of wires or their labels; by default, any.
        backend: a backend of IBM's, a fake one, or a simulator such as ``AerSimulator()``.
        journal: a directory that records jobs and results, so that the same program run again
            fetches or reuses them. ``None`` gives a real backend one in the user's data directory,
            which resumes unfinished calls only, and ``False`` keeps none.
        max_qpu_seconds: on a real backend, a call estimated to take longer is refused. ``None``
            for no limit.
        pack: run copies of a circuit side by side on good patches of the chip, which share its
            shots. An integer is the most copies; ``True`` fills a real chip, and on a local
            backend packs only what is simulated as quickly.
        mitigate: correct probabilities, expectation values and variances for the readout errors
            that the backend reports. A corrected probability can lie slightly outside [0, 1].
        progress: show a progress bar once a call has waited for two seconds.
        seed: the seed of a local backend's shots.
        **kwargs: as for ``qiskit.remote``: ``session``, ``compile_backend``, and options of
            Qiskit's ``transpile`` or of the Sampler.

    >>> from qiskit_ibm_runtime.fake_provider import FakeFez
    >>> @qp.qnode(qp.device("swaptest.remote", backend=FakeFez()), shots=1000)
    ... def circuit(angles):
    ...     qp.RY(angles, "a")
    ...     return qp.expval(qp.Z("a"))
    >>> circuit(np.array([0, np.pi])).round()  # one job
    array([ 1., -1.])
    """

    short_name = "swaptest.remote"

    def __init__(
        self,
        wires: Any = None,
        backend: Any = None,
        shots: Any = None,
        *,
        journal: str | os.PathLike[str] | bool | None = None,
        max_qpu_seconds: float | None = 600,
        pack: bool | int = True,
        mitigate: bool = False,
        progress: bool = True,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(backend, BackendV2):
            raise TypeError(
                f"backend must be a Qiskit backend, such as FakeFez(); got {backend!r}."
            )
        if max_qpu_seconds is not None and not isinstance(max_qpu_seconds, Real):
            raise TypeError(f"max_qpu_seconds must be a number or None; got {max_qpu_seconds!r}.")
        if max_qpu_seconds is not None and not max_qpu_seconds >= 0:
            raise ValueError(f"max_qpu_seconds must be at least 0; got {max_qpu_seconds}.")
        if not isinstance(pack, bool):
            pack = check_count(pack, "pack")
        super().__init__(1 if wires is None else wires, backend, shots, **kwargs)
        if wires is None:
            self._wires = None
        self.max_qpu_seconds, self.mitigate, self.progress = max_qpu_seconds, mitigate, progress
        self._chip = Chip(backend, self.compile_backend, pack, self._kwargs, self._transpile_args)
        self._seed = self._chip.seed if seed is None else seed
        self._seeds = np.random.SeedSequence(self._seed)
        self._origin: Any = None
        self._journal = None
        if isinstance(journal, str | os.PathLike):
            self._journal = Journal(Path(journal).expanduser().resolve(), replay=True)
        elif journal not in (None, False):
            raise TypeError(f"journal must be a directory, None or False; got {journal!r}.")
        elif journal is None and self._chip.service:
            folder = platformdirs.user_data_path("pennylane-swaptest") / "journal"
            self._journal = Journal(folder, replay=False)

    @classmethod
    def from_stock(cls, device: RemoteDevice) -> "SwapTestRemote":
        """The device for a stock ``qiskit.remote``'s backend, wires, shots and options.

        It follows that device's session, and reports to its tracker.
        """
        options = device._kwargs | device._transpile_args
        del options["default_shots"]
        new = cls(device.wires, device.backend, compile_backend=device.compile_backend, **options)
        new._shots, new._origin = device.shots, device
        return new

    @classmethod
    def from_aer(cls, device: Any) -> "SwapTestRemote":
        """The device for a ``qiskit.aer``'s simulator and options. It reports to its tracker."""
        backend = copy.deepcopy(device.backend)
        backend.set_options(**{k: v for k, v in device.run_args.items() if k in backend.options})
        options = {"compile_backend": device.compile_backend} | device.transpile_args
        new = cls(device.wires, backend, progress=False, **options)
        new._origin = device
        return new

    def with_mitigation(self, mitigate: bool) -> "SwapTestRemote":
        """This device with ``mitigate`` set, sharing everything else."""
        new = copy.copy(self)
        new.mitigate, new._origin = mitigate, self
        return new

    @property
    def name(self) -> str:
        return self.short_name

    @property
    def num_wires(self) -> int:
        return len(self.wires) if self.wires else self.backend.num_qubits

    @property
    def session(self) -> Any:
        return getattr(self._origin, "session", self._session)

    @property
    def tracker(self) -> qp.Tracker:
        return self._origin.tracker if self._origin else self._tracker

    @tracker.setter
    def tracker(self, tracker: qp.Tracker) -> None:
        self._tracker, origin = tracker, getattr(self, "_origin", None)
        if origin:
            origin.tracker = tracker

    @property
    def journal(self) -> Path | None:
        """The journal's directory, if there is one."""
        return self._journal.directory if self._journal else None

    def stopping_condition(self, op: qp.operation.Operator) -> bool:
        return op.name in shapes.GATES

    def preprocess(
        self, execution_config: ExecutionConfig | None = None
    ) -> tuple[qp.CompilePipeline, ExecutionConfig]:
        steps = qp.CompilePipeline()
        steps.add_transform(analytic_warning)
        steps.add_transform(_with_shots, self._kwargs["default_shots"])
        steps.add_transform(preprocess.validate_device_wires, self.wires, name=self.name)
        steps.add_transform(_on_all_wires)
        steps.add_transform(qp.defer_measurements, allow_postselect=False)
        steps.add_transform(
            preprocess.validate_measurements,
            sample_measurements=lambda mp: isinstance(mp, SampleMeasurement),
            name=self.name,
        )
        steps.add_transform(
            preprocess.validate_observables, self.observable_stopping_condition, name=self.name
        )
        steps.add_transform(shapes.expand_awkward_batches)
        steps.add_transform(qp.transforms.split_non_commuting)
        steps.add_transform(shapes.rotate_to_z)
        steps.add_transform(shapes.shorten_swap_tests)
        steps.add_transform(
            preprocess.decompose,
            self.stopping_condition,
            target_gates=shapes.GATES,
            skip_initial_state_prep=False,
            name=self.name,
        )
        return steps, replace(execution_config or ExecutionConfig(), use_device_gradient=False)

    def execute(self, circuits: Any, execution_config: ExecutionConfig | None = None) -> Any:
        for mp in (mp for tape in circuits for mp in tape.measurements if self.mitigate):
            if isinstance(mp, readings.MITIGATED) and len(mp.wires) > readings.MOST_MITIGATED_WIRES:
                raise ValueError(
                    f"Readout mitigation handles {readings.MOST_MITIGATED_WIRES} wires in a "
                    f"measurement; got {len(mp.wires)}. Pass mitigate=False."
                )
        requests, places = shapes.merged(list(map(shapes.request_for, circuits)))
        with self.one_call() as entries:
            entry = Entry()
            if self._journal and requests:
                entry = entries.enter_context(self._journal.entry(self._key(requests)))
            call = Call(requests, self._chip, entry)
            self.check_affordable(jobs.qpu_seconds(call.unsent, call.compiled))
            call.send(self._seeds.spawn(1)[0], self.session)
            if self.tracker.active:
                self.tracker.update(jobs=len(call.unsent))
            call.wait(self.progress)
            blocks: list[list[readings.Block]] = [[] for _ in requests]
            for record in sorted(call.records, key=lambda record: record.tag):
                for block in map(readings.Block, record.pieces, record.flips, record.bits or []):
                    blocks[block.piece.request].append(block)
            return tuple(
                readings.results_of(tape, blocks[request], start, self.mitigate)
                for tape, (request, start) in zip(circuits, places, strict=True)
            )

    @contextmanager
    def one_call(self) -> Iterator[ExitStack]:
        """Executions in this context finish together, and are resumed together if it is left early.

        The default journal then reuses the results of those that had already returned.
        """
        if (entries := _open_entries.get()) is not None:
            yield entries
            return
        with ExitStack() as entries:
            entries.callback(_open_entries.reset, _open_entries.set(entries))
            yield entries

    def check_affordable(self, qpu_seconds: float) -> None:
        """Refuse work on a real backend that is estimated to take more than the limit."""
        limit = getattr(self._origin, "max_qpu_seconds", self.max_qpu_seconds)
        if self._chip.service and limit is not None and qpu_seconds > limit:
            raise ValueError(
                f"This call would use about {qpu_seconds:,.0f} s of QPU time on "
                f"{self.backend.name}, and the limit is {limit:g} s. Nothing was sent. Use fewer "
                'rows or shots, or raise the limit: qp.device("swaptest.remote", backend=backend, '
                f"max_qpu_seconds={np.ceil(qpu_seconds):.0f})."
            )

    def usage(self, tapes: Sequence[QuantumScript], rows: int = 1) -> Usage:
        """What it takes to execute ``rows`` times as many rows as these circuits have."""
        each = list(map(shapes.request_for, self.preprocess()[0](tuple(tapes))[0]))
        requests, _ = shapes.merged(each)
        compiled = {i: self._chip.compile(request.shape) for i, request in enumerate(requests)}
        pieces = [Piece(i, 0, rows * len(r.angles), r.shots) for i, r in enumerate(requests)]
        alone = {i: replace(c, measured=c.measured[:1]) for i, c in compiled.items()}
        planned = jobs.plan(pieces, compiled)
        circuits = [self._chip.compile(request.shape) for request in each]
        return Usage(
            sizes=np.array([(c.qubits, c.two_qubit_gates, c.depth) for c in circuits]),
            jobs=len(planned),
            qpu_seconds=jobs.qpu_seconds(planned, compiled),
            unpacked_qpu_seconds=jobs.qpu_seconds(jobs.plan(pieces, alone), alone),
            copies=min(c.copies for c in circuits),
            readout_error=max(self._chip.flips[c.measured].sum(1).mean() for c in circuits),
        )

    def _key(self, requests: Sequence[shapes.Request]) -> str:
        """The name of a call's content. The last digits of an angle depend on the machine."""
        digest = hashlib.sha256(f"{self._chip.identity} {self._seed}".encode())
        for shape, angles, shots in requests:
            digest.update(repr((shape, angles.shape, shots)).encode())
            digest.update((angles.round(9) + 0.0).tobytes())
        return digest.hexdigest()[:32]


@qp.transform
def _with_shots(tape: QuantumScript, default: int) -> Any:
    return (tape if tape.shots else tape.copy(shots=default),), preprocess.null_postprocessing


@qp.transform
def _on_all_wires(tape: QuantumScript) -> Any:
    """Name the wires of a measurement that has none, in the order of ``default.qubit``."""
    in_order = qp.wires.Wires(range(len(tape.wires)))
    wires = in_order if set(in_order) == set(tape.wires) else tape.wires
    return preprocess.validate_device_wires(tape, wires)
