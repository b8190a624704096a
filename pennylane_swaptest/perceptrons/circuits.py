"""Running the search and counting circuits on the user's device."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pennylane as qp
from pennylane.operation import Operator
from pennylane.wires import Wires

from .. import devices
from ..devices.split import execute
from ..ops.grover_search import GroverSearch
from ..ops.quantum_counting import QuantumCounting
from ..ops.table import Table
from ..ops.vectors import register_width


def _grover(wires: Wires, marked: Table, iterations: int) -> tuple[Operator, Wires]:
    return GroverSearch(marked, iterations, wires), wires


def _counting(wires: Wires, marked: Table, precision: int) -> tuple[Operator, Wires]:
    return QuantumCounting(marked, precision, wires), wires[:precision]


class Runner:
    """Runs circuits on a device. ``rng`` seeds a named one, and with ``reseed`` a given one too."""

    def __init__(self, device: Any, rng: np.random.Generator, reseed: bool) -> None:
        self._device, self._rng, self._reseed = device, rng, reseed
        self._targets: dict[int, devices.Target] = {}

    def grover(self, marked: Table, iterations: int) -> int:
        """The index that one shot of Grover search gives."""
        return self._run(_grover, register_width(len(marked)), 1, marked, iterations)[0]

    def counting(self, marked: Table, precision: int, shots: int) -> list[int]:
        """The readings of quantum counting."""
        n_wires = register_width(len(marked)) + precision
        return self._run(_counting, n_wires, shots, marked, precision)

    def _run(self, circuit: Any, n_wires: int, shots: int, *settings: Any) -> list[int]:
        if n_wires not in self._targets:
            seed = int(self._rng.integers(1, 2**31))
            target = devices.resolve(self._device, n_wires, seed=seed)
            self._targets[n_wires] = target.for_sampling()
            if self._reseed:
                self._targets[n_wires].reseed(seed)
        target = self._targets[n_wires]
        with devices.one_thread_at_a_time, qp.QueuingManager.stop_recording():
            operation, measured = circuit(target.wires, *settings)
            tape = qp.tape.QuantumScript([operation], [qp.sample(wires=measured)], shots)
            bits = np.asarray(execute([tape], target)[0], np.int64).reshape(shots, -1)
        return (bits @ (1 << np.arange(bits.shape[1])[::-1])).tolist()


class PooledRunner(Runner):
    """For searches that repeat a few circuits often: fetches their shots in growing batches."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner._device, runner._rng, runner._reseed)
        self._pool = lru_cache(maxsize=4096)(self._shots)

    def grover(self, marked: Table, iterations: int) -> int:
        if not iterations:  # no oracle is called, so the marks make no difference
            marked = _unmarked(len(marked))
        return next(self._pool(marked, iterations))

    def _shots(self, marked: Table, iterations: int) -> Iterator[int]:
        shots = 16
        while True:
            yield from self._run(_grover, register_width(len(marked)), shots, marked, iterations)
            shots = min(4 * shots, 4096)


@lru_cache(maxsize=1)
def _unmarked(length: int) -> Table:
    return Table(np.zeros(length, bool))
