"""From the bits that the chip read to PennyLane's results, with readout-error mitigation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pennylane.measurements import CountsMP, ExpectationMP, ProbabilityMP, VarianceMP
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ..results import packed
from .jobs import Piece
from .shapes import measured_wires

MITIGATED = (ProbabilityMP, ExpectationMP, VarianceMP)
MOST_MITIGATED_WIRES = 20


class Block(NamedTuple):
    """A piece's result, as in a journal's record."""

    piece: Piece
    flips: np.ndarray
    bits: np.ndarray


class Readings(NamedTuple):
    """One row's shots: ``bits`` (shots, wires), each read on a patch with ``flips[patch]``."""

    bits: np.ndarray
    patch: np.ndarray
    flips: np.ndarray


def results_of(tape: QuantumScript, blocks: Sequence[Block], first: int, mitigate: bool) -> Any:
    """The result of a circuit whose rows start at ``first``: by shot count, measurement and row."""
    wires, bins = measured_wires(tape), list(tape.shots.bins())
    table: list[list[list[Any]]] = [[[] for _ in tape.measurements] for _ in bins]
    for row in range(first, first + (tape.batch_size or 1)):
        bits, patch, flips = _readings(blocks, row)
        for (start, stop), columns in zip(bins, table, strict=True):
            part = Readings(bits[start:stop], patch[start:stop], flips)
            for mp, column in zip(tape.measurements, columns, strict=True):
                column.append(_measure(mp, part, wires, mitigate and bool(flips.any())))

    def batched(mp: Any, rows: list[Any]) -> Any:
        if tape.batch_size is None:
            return rows[0]
        return rows if isinstance(mp, CountsMP) else np.stack(rows)

    return packed(packed(map(batched, tape.measurements, columns)) for columns in table)


def _readings(blocks: Sequence[Block], row: int) -> Readings:
    parts, n_patches = [], 0
    for piece, flips, raw in blocks:
        if piece.start <= row < piece.stop:
            copies, width, _ = flips.shape
            # Qiskit's first bit is the last byte's lowest.
            bits = np.unpackbits(raw[row - piece.start, :, ::-1], axis=-1, bitorder="little")
            shots = bits[:, : copies * width].reshape(-1, width)[: piece.shots]
            parts.append((shots, n_patches + np.arange(piece.shots) % copies, flips))
            n_patches += copies
    return Readings(*map(np.concatenate, zip(*parts, strict=True)))


def _measure(mp: Any, readings: Readings, wires: Wires, mitigate: bool) -> Any:
    if not mitigate or not isinstance(mp, MITIGATED) or mp.mv is not None:
        return mp.process_samples(readings.bits.astype(np.int64), wires)
    columns = wires.indices(mp.wires or wires)
    probs = _mitigated(readings.bits[:, columns], readings.patch, readings.flips[:, columns])
    if isinstance(mp, ProbabilityMP):
        return probs
    values = np.real(mp.eigvals())
    mean = probs @ values
    return mean if isinstance(mp, ExpectationMP) else probs @ values**2 - mean**2


def _mitigated(bits: np.ndarray, patch: np.ndarray, flips: np.ndarray) -> np.ndarray:
    """Unbiased probabilities: each patch's counts, through its qubits' inverse confusion."""
    n_patches, width, _ = flips.shape
    outcomes = bits @ (1 << np.arange(width)[::-1])
    counts = np.bincount((patch << width) + outcomes, minlength=n_patches << width)
    zero, one = np.moveaxis(flips, -1, 0)
    # A qubit that is read no better than by chance cannot be corrected.
    zero, one = np.where(zero + one < 0.9, [zero, one], 0)
    inverse = np.moveaxis([[1 - one, -one], [-zero, 1 - zero]] / (1 - zero - one), (0, 1), (2, 3))
    for wire in range(width):
        counts = inverse[:, wire, None] @ counts.reshape(n_patches, 2**wire, 2, -1)
    return counts.reshape(n_patches, -1).sum(0) / len(bits)
