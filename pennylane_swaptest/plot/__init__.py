"""Figures. Each function draws on ``ax``, or on a new figure, and returns the axes."""

from .bodies import shrinking_body
from .scaling import query_scaling
from .shots import shot_errors
from .studies import study

__all__ = ["query_scaling", "shot_errors", "shrinking_body", "study"]
