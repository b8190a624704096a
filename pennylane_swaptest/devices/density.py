"""Measurements of a small density matrix, with gradients that exist at zero probabilities.

PennyLane takes the square root of a density matrix's diagonal, whose gradient is NaN wherever an
outcome is impossible, as half of them are after a SWAP test.
"""

from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math
from pennylane import measurements as kinds
from pennylane.wires import Wires

from ..ops.vectors import Tensor, is_complex, matched

MAX_WIRES = 10
_LINEAR = (kinds.ExpectationMP, kinds.VarianceMP, kinds.ProbabilityMP)
_OF_STATE = (kinds.DensityMatrixMP, kinds.PurityMP, kinds.VnEntropyMP, kinds.MutualInfoMP)


def can_measure(measurement: Any, sampled: bool) -> bool:
    obs = measurement.obs
    if not measurement.wires or measurement.mv is not None:
        return False
    if obs is None:
        others = (kinds.SampleMP, kinds.CountsMP) if sampled else _OF_STATE
        return isinstance(measurement, (kinds.ProbabilityMP, *others))
    if sampled:
        return qp.devices.default_qubit.accepted_sample_measurement(measurement) and isinstance(
            measurement, (*_LINEAR, kinds.SampleMP, kinds.CountsMP)
        )
    return isinstance(measurement, _LINEAR) and obs.has_matrix


def is_differentiable(measurement: Any) -> bool:
    return isinstance(measurement, _LINEAR)


def measure(measurement: Any, rho: Tensor, wires: Wires) -> Tensor:
    """The exact result, for ``rho`` of shape (2ⁿ, 2ⁿ) or (batch, 2ⁿ, 2ⁿ) on ``wires``."""
    if not isinstance(measurement, _LINEAR):
        return measurement.process_density_matrix(rho + 0j, wires)
    rho = _reduced(rho, wires, measurement.wires)
    if isinstance(measurement, kinds.ProbabilityMP):
        return _probabilities(measurement, rho)
    matrix = measurement.obs.matrix(wire_order=measurement.wires)
    mean = _trace(rho, matrix)
    if isinstance(measurement, kinds.VarianceMP):
        return _trace(rho, math.matmul(matrix, matrix)) - mean**2
    return mean


def sample(measurements: Any, rho: Tensor, wires: Wires, shots: int, rng: Any) -> list[Any]:
    """Each measurement's result from ``shots`` shots, which commuting measurements share."""
    rho = np.array(math.toarray(math.detach(rho)), complex)
    rho /= np.trace(rho, axis1=-2, axis2=-1)[..., None, None]
    first = measurements[0]
    simple = first.obs is None or isinstance(first.obs, qp.Z)
    if len(measurements) == 1 and simple and isinstance(first, _LINEAR):
        # Only the tallies matter, and they cost the same for any number of shots.
        chances = _probabilities(first, _reduced(rho, wires, first.wires)).clip(0)
        shares = rng.multinomial(shots, chances / chances.sum(-1, keepdims=True)) / shots
        if isinstance(first, kinds.ProbabilityMP):
            return [shares]
        mean = shares @ first.eigvals()
        return [1 - mean**2 if isinstance(first, kinds.VarianceMP) else mean]
    index = {wire: position for position, wire in enumerate(wires)}
    return list(
        qp.devices.qubit_mixed.measure_with_samples(
            [measurement.map_wires(index) for measurement in measurements],
            rho.reshape(*rho.shape[:-2], *(2, 2) * len(wires)),
            kinds.Shots(shots),
            is_state_batched=rho.ndim == 3,
            rng=rng,
        )
    )


def _reduced(rho: Tensor, wires: Wires, kept: Wires) -> Tensor:
    return rho if kept == wires else math.reduce_dm(rho + 0j, wires.indices(kept))


def _real(tensor: Tensor) -> Tensor:
    return math.real(tensor) if is_complex(tensor) else tensor


def _trace(rho: Tensor, matrix: Tensor) -> Tensor:
    rho, matrix = matched(rho, matrix)
    return _real(math.sum(rho * math.T(matrix), axis=(-2, -1)))


def _probabilities(measurement: Any, rho: Tensor) -> Tensor:
    if gates := measurement.diagonalizing_gates():
        turn = qp.matrix(qp.tape.QuantumScript(gates), wire_order=measurement.wires)
        rho, turn = matched(rho, turn)
        return _real(math.sum(math.matmul(turn, rho) * math.conj(turn), axis=-1))
    diagonal = np.arange(math.shape(rho)[-1])
    return _real(rho[..., diagonal, diagonal])
