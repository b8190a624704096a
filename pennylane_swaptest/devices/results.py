"""The shape of a circuit's results."""

from collections.abc import Iterable
from typing import Any


def packed(results: Iterable[Any]) -> Any:
    """As PennyLane returns those of several measurements or shot counts: a tuple, unless one."""
    each = tuple(results)
    return each[0] if len(each) == 1 else each
