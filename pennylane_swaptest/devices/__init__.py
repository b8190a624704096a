"""The plugin's devices, and the choice between them and any other."""

from .sharing import SharesDevice, one_thread_at_a_time
from .target import Target, resolve

__all__ = ["SharesDevice", "Target", "one_thread_at_a_time", "resolve"]
