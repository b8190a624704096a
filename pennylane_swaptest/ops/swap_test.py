"""The SWAP test between any number of pairs of registers."""

from itertools import accumulate
from typing import Any

import pennylane as qp
from pennylane.wires import Wires

from .template import Template


class GeneralizedSwapTest(Template):
    r"""SWAP tests of k pairs of registers that share one ancilla (Nagies et al., Fig. 1 and 2).

    With the ancilla in |0⟩ and the registers in independent states,

        ⟨Z⟩ of the ancilla = 2 P(0) − 1 = Π_j Tr(ρ_left[j] ρ_right[j]),

    which is Π_j |⟨left_j|right_j⟩|² for pure states. It takes two Hadamards, and a CSWAP for each
    pair of qubits.

    Args:
        ancilla: the wire to measure.
        left, right: k registers each, such as ``[[1, 2], [5, 6]]``. The two registers of a pair
            have the same width; pairs may differ.

    >>> print(qp.draw(GeneralizedSwapTest(0, [[1], [3]], [[2], [4]]).decomposition)())
    0: ──H─╭●────╭●─────H─┤
    1: ────├SWAP─│────────┤
    2: ────╰SWAP─│────────┤
    3: ──────────├SWAP────┤
    4: ──────────╰SWAP────┤
    """

    num_params = 0
    resource_keys = {"widths"}

    def __init__(self, ancilla: Any, left: Any, right: Any) -> None:
        ancilla, left, right = _labels(ancilla, left, right)
        if len(left) != len(right) or not left:
            raise ValueError(
                "left and right must have the same number of registers, at least one; "
                f"got {len(left)} and {len(right)}."
            )
        wires = [ancilla]
        for one, other in zip(left, right, strict=True):
            if len(one) != len(other) or not one:
                raise ValueError(
                    "The registers of a pair must have the same width, at least one; "
                    f"got {list(one)} and {list(other)}."
                )
            wires += one + other
        if len(set(wires)) < len(wires):
            raise ValueError(f"The ancilla and the registers must not share wires; got {wires}.")
        # Only the widths are kept: map_wires would not see wires among the hyperparameters.
        self._hyperparameters = {"widths": tuple(map(len, left))}
        super().__init__(wires=wires)

    @property
    def pairs(self) -> list[tuple[Wires, Wires]]:
        """Each pair's left and right register. The ancilla is ``wires[0]``."""
        return register_pairs(self.wires[1:], self.hyperparameters["widths"])

    @property
    def resource_params(self) -> dict[str, Any]:
        return dict(self.hyperparameters)

    def adjoint(self) -> "GeneralizedSwapTest":
        return self._unflatten(*self._flatten())

    def label(self, decimals: Any = None, base_label: Any = None, cache: Any = None) -> str:
        return base_label or "SwapTest"

    def _flatten(self) -> tuple[tuple[()], Any]:
        return (), (self.wires[0], *zip(*self.pairs, strict=True))

    @classmethod
    def _unflatten(cls, data: Any, metadata: Any) -> "GeneralizedSwapTest":
        return cls(*metadata)

    @classmethod
    def _primitive_bind_call(cls, ancilla: Any, left: Any, right: Any) -> Any:
        ancilla, left, right = _labels(ancilla, left, right)
        return cls._primitive.bind(ancilla=ancilla, left=left, right=right)

    @staticmethod
    def gate_counts(widths: tuple[int, ...]) -> dict[Any, int]:
        return {qp.Hadamard: 2, qp.CSWAP: sum(widths)}

    @staticmethod
    def gates(wires: Any, widths: tuple[int, ...]) -> None:
        qp.Hadamard(wires[0])
        for left, right in register_pairs(wires[1:], widths):
            for one, other in zip(left, right, strict=True):
                qp.CSWAP([wires[0], one, other])
        qp.Hadamard(wires[0])


def register_pairs(wires: Any, widths: Any) -> list[tuple[Wires, Wires]]:
    """Cut wires into pairs of registers of these widths: left, right, left, right and so on."""
    starts = accumulate((2 * width for width in widths), initial=0)
    return [
        (Wires(wires[start : start + width]), Wires(wires[start + width : start + 2 * width]))
        for start, width in zip(starts, widths, strict=False)
    ]


def _labels(ancilla: Any, left: Any, right: Any) -> tuple[Any, Any, Any]:
    if len(Wires(ancilla)) != 1:
        raise ValueError(f"ancilla must be one wire; got {ancilla!r}.")
    return Wires(ancilla)[0], _registers(left, "left"), _registers(right, "right")


def _registers(side: Any, name: str) -> tuple[tuple[Any, ...], ...]:
    def is_sequence(value: Any) -> bool:
        return hasattr(value, "__iter__") and not isinstance(value, str)

    registers = list(side) if is_sequence(side) else [side]
    # A flat [1, 2] could be one register of two wires or two of one, with different results.
    if len(registers) > 1 and not all(map(is_sequence, registers)):
        raise ValueError(
            f"{name} must be a list of registers, such as [[1, 2]] for one register of two wires "
            f"or [[1], [2]] for two of one; got {side!r}."
        )
    return tuple(Wires(register).labels for register in registers)
