"""A phase on the stationary state of a quantum walk."""

from typing import Any

import numpy as np
import pennylane as qp

from .phase_oracle import phase_on_state
from .szegedy_walk import SzegedyWalk, walk_chain
from .table import Table, as_real
from .table_template import TableTemplate, hadamards
from .vectors import check_count, register_width


class SelectivePhase(TableTemplate):
    """Multiplies a chain's stationary state |π⟩ by exp(i·angle), in 2c (2^τ − 1) walk steps.

    It runs c phase estimations of the ``SzegedyWalk``, applies the phase if all read zero, and
    uncomputes (Wocjan and Abeyesinghe, arXiv 0804.4259). If 2^τ ≥ 2π/Δ, for the walk's phase gap Δ,
    it fixes the states orthogonal to |π⟩ with an error of at most 2⁻ᶜ.

    Args:
        chain: the transition matrix.
        precision: τ, the wires of one phase estimation.
        repeats: c.
        wires: the state's register, the walk's second register and c τ ancillas. All but the first
            register start in |0⟩.
        angle: the phase.
    """

    def __init__(
        self, chain: Any, precision: int, repeats: int, wires: Any, angle: float = np.pi / 3
    ) -> None:
        settings = estimation_settings(chain, precision, repeats, wires)
        super().__init__(wires, **settings, angle=float(as_real(angle, "angle", 0)))

    @staticmethod
    def wires_needed(n_states: int, precision: int, repeats: int) -> int:
        return 2 * register_width(n_states) + precision * repeats

    def adjoint(self) -> "SelectivePhase":
        settings = self.hyperparameters | {"angle": -self.hyperparameters["angle"]}
        return SelectivePhase(wires=self.wires, **settings)

    @staticmethod
    def gates(wires: Any, chain: Table, precision: int, repeats: int, angle: float) -> None:
        walk, ancillas = wires[: -precision * repeats], wires[-precision * repeats :]

        def estimate() -> None:
            hadamards(ancillas)
            for place, control in enumerate(ancillas):
                for _ in range(2 ** (place % precision)):
                    SzegedyWalk(chain, [control, *walk], controlled=True)
            hadamards(ancillas)  # they give the same zero reading as an inverse Fourier transform

        estimate()
        phase_on_state([0] * len(ancillas), ancillas, angle)
        qp.adjoint(estimate, lazy=False)()


def estimation_settings(chain: Any, precision: int, repeats: int, wires: Any) -> dict[str, Any]:
    precision = check_count(precision, "precision", 1)
    repeats = check_count(repeats, "repeats", 1)
    chain = walk_chain(chain, wires, extra_wires=precision * repeats)
    return {"chain": chain, "precision": precision, "repeats": repeats}
