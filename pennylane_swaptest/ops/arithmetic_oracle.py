"""The perceptron's mistake oracle, as a circuit that computes the inner product."""

from typing import Any

import numpy as np
import pennylane as qp
from pennylane.wires import Wires

from .mistake_oracle import checked_problem, mistakes
from .phase_oracle import PhaseOracle
from .table import Table
from .table_template import TableTemplate, hadamards
from .vectors import check_count, register_width

_MAX_BITS = 24  # inner products stay exact in an int64


class ArithmeticMistakeOracle(TableTemplate):
    """|i⟩|0⟩ → −|i⟩|0⟩ if ``examples[i] @ weights ≤ 0`` after rounding both to B bits.

    QROM loads example i as D signed integers. An accumulator in the Fourier basis sums w·aᵢ − 1, so
    that its sign bit is set for a mistake or a tie. That bit gets a Z, and all is uncomputed.
    Indices past the last example keep their sign.

    A vector of integers within ±(2^(B−1) − 1) is kept; any other is scaled to fill that range, and
    rounded. That can change a sign, so verify what a search finds against ``marked``.

    Args:
        examples: (N, D), each row already multiplied by its label ±1.
        weights: (D,).
        bits: B, from 2 to 24.
        wires: ⌈log₂ N⌉ for the index, then D B for the example and the rest for the accumulator,
            which start and end in |0⟩. ``wires_needed`` are enough for any weights.
    """

    def __init__(self, examples: Any, weights: Any, bits: int, wires: Any) -> None:
        if (bits := check_count(bits, "bits", 2)) > _MAX_BITS:
            raise ValueError(f"bits must be at most {_MAX_BITS}; got {bits}.")
        examples, weights = (_rounded(part, bits) for part in checked_problem(examples, weights))
        needed = _width(len(examples), len(weights), bits, int(np.abs(weights).sum()))
        if len(Wires(wires)) < needed:
            raise ValueError(f"This oracle needs at least {needed} wires; got {len(Wires(wires))}.")
        super().__init__(wires, examples=Table(examples), weights=Table(weights), bits=bits)

    @staticmethod
    def wires_needed(n_examples: int, n_features: int, bits: int) -> int:
        return _width(n_examples, n_features, bits, n_features * (2 ** (bits - 1) - 1))

    @property
    def index_wires(self) -> Wires:
        return self.wires[: register_width(len(self.hyperparameters["examples"]))]

    @property
    def marked(self) -> np.ndarray:
        """The mistakes after rounding."""
        return mistakes(self.hyperparameters["examples"], self.hyperparameters["weights"])

    def adjoint(self) -> "ArithmeticMistakeOracle":
        return self._unflatten(*self._flatten())

    @staticmethod
    def gates(wires: Any, examples: Table, weights: Table, bits: int) -> None:
        start = register_width(len(examples))
        stop = start + len(weights) * bits
        index, data, total = wires[:start], wires[start:stop], wires[stop:]
        places = np.arange(bits)[::-1]
        rows = (examples.values[:, :, None] >> places & 1).reshape(len(examples), -1)
        values = np.where(places == bits - 1, -1, 1) * 2**places  # two's complement
        terms = [
            (wire, term)
            for wire, term in zip(
                data, np.outer(weights.values, values).ravel().tolist(), strict=True
            )
            if term
        ]

        def add(sign: int) -> None:
            qp.PhaseAdder(-sign % 2 ** len(total), total)
            for wire, term in terms:
                qp.ctrl(qp.PhaseAdder(sign * term % 2 ** len(total), total), wire)

        qp.QROM(rows, index, data, work_wires=None)
        hadamards(total)  # the Fourier transform of |0⟩
        add(+1)
        qp.adjoint(qp.QFT(total))
        qp.Z(total[0])
        qp.QFT(total)
        add(-1)
        hadamards(total)
        qp.QROM(rows, index, data, work_wires=None)
        if len(examples) < 2**start:  # padding loads zeros, which tie: take their sign back
            PhaseOracle(np.arange(2**start) >= len(examples), index)


def _width(n_examples: int, n_features: int, bits: int, weight_sum: int) -> int:
    largest = weight_sum * (2 ** (bits - 1) - 1) + 1
    return register_width(n_examples) + n_features * bits + int(largest).bit_length() + 1


def _rounded(vectors: np.ndarray, bits: int) -> np.ndarray:
    top, largest = 2 ** (bits - 1) - 1, np.abs(vectors).max(axis=-1, keepdims=True)
    fits = (largest <= top) & (vectors == vectors.round()).all(axis=-1, keepdims=True)
    scaled = vectors / np.where(fits, 1, largest) * np.where(fits, 1, top)
    return scaled.round().astype(np.int64)
