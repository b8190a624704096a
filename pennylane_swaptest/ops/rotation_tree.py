"""A binary tree of rotations that prepares a vector, one level to a wire.

Level l turns wire l by an angle for each value of the wires before it. The gates depend only on
the number of wires, so a batch, or a compiled circuit, serves any vectors.
"""

from typing import Any

import numpy as np
import pennylane as qp
from pennylane import math

from .vectors import Tensor, abs_square, constant_like, is_complex


def prepare(state: Tensor, wires: Any, closed: bool = False) -> None:
    """Queue gates that take |0…0⟩ to the direction of a vector of length 2ⁿ.

    A level's last CNOT only permutes amplitudes, so it is folded into the angles unless
    ``closed``. The closed tree of the uniform vector is exactly RY(π/2) on each wire.
    """
    for level, angles in enumerate(_turns(state)):
        if not closed:
            sign = constant_like(_signs(level), angles)
            angles = sign * angles + (1 - sign) * (np.pi / 2)
        _multiplex(qp.RY, angles, wires[: level + 1], closed)
    if is_complex(state):
        phases = _phases(state)
        for level in range(len(wires) - 1, 0, -1):
            even, odd = phases[..., 0::2], phases[..., 1::2]
            _multiplex(qp.RZ, odd - even, wires[: level + 1], closed=True)
            phases = (even + odd) / 2
        # Two gates set both phases. A GlobalPhase would have no parameter-shift rule.
        qp.RZ(-2 * phases[..., 0], wires[0])
        qp.PhaseShift(phases[..., 0] + phases[..., 1], wires[0])


def undo(state: Tensor, vectors: Tensor) -> Tensor:
    """Apply the inverse of the unitary of ``prepare(state)`` to ``vectors``, classically."""
    shape = tuple(math.shape(vectors))
    if is_complex(state):
        vectors = vectors * math.exp(-1j * _phases(state))
    for level, angles in reversed(list(enumerate(_turns(state)))):
        cos, sin = math.cos(angles / 2)[..., None], math.sin(angles / 2)[..., None]
        sign = constant_like(_signs(level), angles)[:, None]
        halves = math.reshape(vectors, (*shape[:-1], 2**level, 2, -1))
        zero, one = halves[..., 0, :], halves[..., 1, :]
        turned = math.concatenate(
            [cos * zero + sin * one, sign * (cos * one - sin * zero)], axis=-1
        )
        vectors = math.reshape(turned, shape)
    return vectors


def hadamard_transform(vectors: Tensor) -> Tensor:
    """Entry i becomes Σ_j (−1)^(i · j) v_j, where i · j counts the bits that both have set."""
    for _ in range(int(math.shape(vectors)[-1]).bit_length() - 1):
        even, odd = vectors[..., 0::2], vectors[..., 1::2]
        vectors = math.concatenate([even + odd, even - odd], axis=-1)
    return vectors


def _phases(state: Tensor) -> Tensor:
    return math.arctan2(math.imag(state), math.real(state))


def _turns(state: Tensor) -> list[Tensor]:
    """Each level's RY angles, from the root. The leaves carry a real vector's signs."""
    nodes = math.sqrt(abs_square(state)) if is_complex(state) else state
    levels = []
    while math.shape(nodes)[-1] > 1:
        zero, one = nodes[..., 0::2], nodes[..., 1::2]
        levels.append(2 * math.arctan2(one, zero))
        nodes = math.sqrt(zero * zero + one * one)
    return levels[::-1]


def _signs(level: int) -> np.ndarray:
    """−1 for the branches that the missing CNOT, controlled by the first wire, leaves flipped."""
    return np.where(2 * np.arange(2**level) < 2**level, 1.0, -1.0)


def _multiplex(rotation: Any, angles: Tensor, wires: Any, closed: bool) -> None:
    """Turn the last wire by ``angles[c]`` where the others read c, walking a Gray code."""
    *controls, target = wires
    count = 2 ** len(controls)
    angles = hadamard_transform(angles) / count
    for step in range(1, count + 1):
        rotation(angles[..., (step - 1) ^ ((step - 1) >> 1)], target)
        if step < count:
            qp.CNOT([controls[-(step & -step).bit_length()], target])
        elif closed and controls:
            qp.CNOT([controls[0], target])
