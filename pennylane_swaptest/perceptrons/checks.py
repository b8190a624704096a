"""Checks of the settings that the searches and the learners share."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


def check_fraction(value: Any, name: str, *, allow_one: bool = False) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a real number; got {value!r}.")
    if not (0 < float(value) < 1 or (allow_one and value == 1)):
        upper = "at most 1" if allow_one else "below 1"
        raise ValueError(f"{name} must be above 0 and {upper}; got {value}.")
    return float(value)


def check_margin(margin: Any) -> float:
    return check_fraction(margin, "margin", allow_one=True)


def check_choice(value: Any, name: str, choices: Collection[Any]) -> Any:
    if not any(np.ndim(value) == 0 and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def as_generator(random_state: Any) -> np.random.Generator:
    """A generator from a generator, or from any ``random_state`` that scikit-learn takes."""
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(check_random_state(random_state).randint(2**31, size=4))
