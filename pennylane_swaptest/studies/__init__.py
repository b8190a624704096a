"""The papers' experiments, as grids of settings, and the runner behind ``swaptest study``."""

from .catalogue import STUDIES
from .runner import run
from .study import Study
from .workers import DaskBackend

__all__ = ["STUDIES", "DaskBackend", "Study", "run"]
