"""The papers' data: generators, fetchers, and masks that cut images into patches."""

from .synthetic import make_parity, make_separable, make_spirals

__all__ = ["make_parity", "make_separable", "make_spirals"]
