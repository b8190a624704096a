"""The tuned CPU kernel: the network's loss and gradient in one pass over blocks of rows."""

from .losses import Loss
from .objective import Objective

__all__ = ["Loss", "Objective"]
