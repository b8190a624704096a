"""The three ways to measure a module's output. All have the same mean."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pennylane as qp
from pennylane.wires import Wires

from .embedding import InverseEmbedding, VectorEmbedding
from .shot_noise import AncillaNoise, BellNoise, InversionNoise, ShotNoise, shot_noise
from .swap_test import GeneralizedSwapTest, register_pairs
from .vectors import Tensor


class Factor(NamedTuple):
    """One factor of a module: what its two registers hold."""

    prepare_input: Callable[[Wires], Any]
    weights: Tensor
    width: int


class Readout(ShotNoise):
    """A circuit with those statistics."""

    def wires_needed(self, widths: np.ndarray) -> int:
        """The qubits of the widest circuit, for registers of these widths, (k,) or (N, k)."""
        raise NotImplementedError

    def gates(self, factors: Sequence[Factor], wires: Wires) -> Wires:
        """Queue the circuit on the first of ``wires``, and return those to measure."""
        raise NotImplementedError

    def observable(self, measured: Wires) -> qp.operation.Operator:
        """What to measure for an exact gradient. Adjoint differentiation needs an observable."""
        raise NotImplementedError

    def values(self, n_measured: int) -> np.ndarray:
        """The observable's diagonal: what each outcome of a shot is worth."""
        raise NotImplementedError


class Ancilla(AncillaNoise, Readout):
    """The generalized SWAP test."""

    def wires_needed(self, widths: np.ndarray) -> int:
        return 1 + 2 * int(np.sum(widths, -1).max())

    def gates(self, factors: Sequence[Factor], wires: Wires) -> Wires:
        pairs = _load(factors, wires[1:])
        GeneralizedSwapTest(wires[0], *zip(*pairs, strict=True))
        return wires[:1]

    def observable(self, measured: Wires) -> qp.operation.Operator:
        return qp.Z(measured)

    def values(self, n_measured: int) -> np.ndarray:
        return np.array([1.0, -1.0])


class Bell(BellNoise, Readout):
    """The destructive SWAP test: −1 if an odd number of qubit pairs is found in the singlet."""

    def wires_needed(self, widths: np.ndarray) -> int:
        return 2 * int(np.max(widths))

    def gates(self, factors: Sequence[Factor], wires: Wires) -> Wires:
        ((left, right),) = _load(factors, wires)
        for one, other in zip(left, right, strict=True):
            qp.CNOT([one, other])
            qp.Hadamard(one)
        return left + right

    def observable(self, measured: Wires) -> qp.operation.Operator:
        half = len(measured) // 2
        pairs = zip(measured[:half], measured[half:], strict=True)
        return qp.prod(*[qp.Hermitian(np.diag([1.0, 1, 1, -1]), list(pair)) for pair in pairs])

    def values(self, n_measured: int) -> np.ndarray:
        readings = np.arange(2 ** (n_measured // 2))
        return (-1.0) ** np.bitwise_count(readings[:, None] & readings).ravel()


class Inversion(InversionNoise, Readout):
    """Prepare the input, undo the weights' preparation, and count the readings of all zeros."""

    def wires_needed(self, widths: np.ndarray) -> int:
        return int(np.max(widths))

    def gates(self, factors: Sequence[Factor], wires: Wires) -> Wires:
        (factor,) = factors
        register = wires[: factor.width]
        factor.prepare_input(register)
        InverseEmbedding(factor.weights, register)
        return register

    def observable(self, measured: Wires) -> qp.operation.Operator:
        return qp.prod(*[qp.Hermitian(np.diag([1.0, 0]), wire) for wire in measured])

    def values(self, n_measured: int) -> np.ndarray:
        return np.eye(1, 2**n_measured)[0]


def _load(factors: Sequence[Factor], wires: Wires) -> list[tuple[Wires, Wires]]:
    pairs = register_pairs(wires, [factor.width for factor in factors])
    for factor, (left, right) in zip(factors, pairs, strict=True):
        factor.prepare_input(left)
        VectorEmbedding(factor.weights, right)
    return pairs


READOUTS = {r.name: r for r in (Ancilla(), Bell(), Inversion())}


def readout_named(name: Any) -> Readout:
    return READOUTS[shot_noise(name).name]
