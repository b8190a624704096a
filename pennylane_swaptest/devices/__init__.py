"""The plugin's devices, and the choice between them and any other."""

from .target import Target, resolve

__all__ = ["Target", "resolve"]
