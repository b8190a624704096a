"""``resolve``: the one place that looks at which device it was given."""

from dataclasses import dataclass
from typing import Any

import pennylane as qp


@dataclass(frozen=True)
class Target:
    device: Any


def resolve(device: Any, n_wires: int, seed: Any = None) -> Target:
    """A device, or the name of one, made ready for circuits of up to ``n_wires`` wires."""
    if isinstance(device, str):
        device = qp.device(device, wires=n_wires, **({} if seed is None else {"seed": seed}))
    return Target(device)
