"""Grover's π/3 amplification, from a walk's stationary state to a part of it."""

from typing import Any

import numpy as np

from .phase_oracle import PhaseOracle
from .selective_phase import SelectivePhase, estimation_settings
from .table import Table, as_marks
from .table_template import TableTemplate
from .vectors import check_count, register_width


class PiThirdAmplification(TableTemplate):
    """Takes a chain's stationary state |π⟩ towards its part on ``target``, with 3ᵐ − 1 phases.

    V₀ = I and Vₘ₊₁ = Vₘ R Vₘ† Q Vₘ (Grover, quant-ph/0503205). R is the ``SelectivePhase`` of |π⟩,
    and Q gives the target states the same phase, π/3. If those have probability o in |π⟩, then
    Vₘ|π⟩ has fidelity 1 − (1 − o)^(3ᵐ) with that part, up to the error of R. It never overshoots.

    Args:
        chain: the transition matrix.
        target: a Boolean mask over its states.
        depth: m.
        precision, repeats, wires: as for ``SelectivePhase``. The first register starts in |π⟩.
    """

    wires_needed = staticmethod(SelectivePhase.wires_needed)

    def __init__(
        self, chain: Any, target: Any, depth: int, precision: int, repeats: int, wires: Any
    ) -> None:
        settings = estimation_settings(chain, precision, repeats, wires)
        target, n_states = as_marks(target, "target"), len(settings["chain"])
        if len(target) != n_states:
            raise ValueError(
                f"target must have an entry for each of {n_states} states; got {len(target)}."
            )
        super().__init__(wires, target=target, depth=check_count(depth, "depth", 0), **settings)

    @staticmethod
    def gates(
        wires: Any, target: Table, depth: int, chain: Table, precision: int, repeats: int
    ) -> None:
        for on_target, angle in pi_third_phases(depth):
            if on_target:
                PhaseOracle(target, wires[: register_width(len(chain))], angle)
            else:
                SelectivePhase(chain, precision, repeats, wires, angle)


def pi_third_phases(depth: int) -> list[tuple[bool, float]]:
    """The phases of Vₘ in the order of time: whether each is on the target, and its angle."""
    phases: list[tuple[bool, float]] = []
    for _ in range(depth):
        inverse = [(on_target, -angle) for on_target, angle in reversed(phases)]
        phases = [*phases, (True, np.pi / 3), *inverse, (False, np.pi / 3), *phases]
    return phases
