"""One step of Szegedy's quantum walk."""

from functools import lru_cache
from typing import Any

import numpy as np
import pennylane as qp
from pennylane.wires import Wires

from .phase_oracle import PhaseOracle
from .table import Table, as_real
from .table_template import TableTemplate
from .vectors import register_width

MAX_STATES = 64  # U is one dense gate on both registers


class SzegedyWalk(TableTemplate):
    """W = (U†SUR)², the quantum walk of a Markov chain P (Szegedy, quant-ph/0401053).

    U|x⟩|0⟩ = |x⟩ Σ_y √P(x, y)|y⟩ by a Householder reflection for each x, S swaps the registers, and
    R reflects the second about |0⟩. If P is symmetric, its eigenvector of eigenvalue λ, beside |0⟩,
    splits into the eigenphases ±2 arccos λ. States past the end of P stay put.

    Args:
        chain: P, whose rows sum to 1, of up to 64 states.
        wires: two registers of ⌈log₂ len(P)⌉ wires each, after the control if there is one.
        controlled: whether ``wires[0]`` controls the step. Only R needs that control, so this takes
            far fewer gates than ``qp.ctrl``.
    """

    def __init__(self, chain: Any, wires: Any, controlled: bool = False) -> None:
        chain = walk_chain(chain, wires, extra_wires=bool(controlled))
        super().__init__(wires, chain=chain, controlled=bool(controlled))

    @staticmethod
    def gates(wires: Any, chain: Table, controlled: bool) -> None:
        width = register_width(len(chain))
        control, registers = wires[: int(controlled)], wires[int(controlled) :]
        first, second = registers[:width], registers[width:]
        not_zero = np.arange(2 ** (controlled + width)) > controlled * 2**width
        for _ in range(2):
            PhaseOracle(not_zero, [*control, *second])
            qp.QubitUnitary(_householders(chain), registers)
            for pair in zip(first, second, strict=True):
                qp.SWAP(pair)
            qp.QubitUnitary(_householders(chain), registers)  # its own inverse


def as_chain(chain: Any) -> Table:
    matrix = as_real(chain, "chain", 2)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"chain must be a square matrix; got shape {matrix.shape}.")
    if matrix.min() < 0 or not np.allclose(matrix.sum(axis=1), 1, rtol=0, atol=1e-6):
        raise ValueError("chain must hold probabilities, with rows that sum to 1.")
    return chain if isinstance(chain, Table) else Table(matrix)


def walk_chain(chain: Any, wires: Any, extra_wires: int) -> Table:
    """A chain that is small enough for gates, and that has its two registers among ``wires``."""
    table = as_chain(chain)
    if len(table) > MAX_STATES:
        raise ValueError(f"A walk's circuit takes at most {MAX_STATES} states; got {len(table)}.")
    needed, given = 2 * register_width(len(table)) + extra_wires, len(Wires(wires))
    if given != needed:
        raise ValueError(
            f"With {len(table)} states this circuit needs {needed} wires; got {given}."
        )
    return table


@lru_cache(maxsize=1)
def _householders(chain: Table) -> np.ndarray:
    size = 2 ** register_width(len(chain))
    rows = np.eye(size)
    rows[: len(chain), : len(chain)] = np.sqrt(chain.values / chain.values.sum(1, keepdims=True))
    blocks = np.zeros((size,) * 4)
    for x, normal in enumerate(rows - np.eye(1, size)):
        blocks[x, :, x] = np.eye(size) - 2 * np.outer(normal, normal) / (normal @ normal or 1)
    return blocks.reshape(size**2, size**2)
