"""The plugin's devices, and the choice between them and any other."""

from .sharing import SharesDevice
from .target import Target, resolve

__all__ = ["SharesDevice", "Target", "resolve"]
