"""The papers' data: generators, fetchers, and masks that cut images into patches."""

from .fetch import UCI_TASKS, fetch_ijcnn1, fetch_mnist, fetch_uci
from .patches import image_patches
from .synthetic import make_parity, make_separable, make_spirals

__all__ = [
    "UCI_TASKS",
    "fetch_ijcnn1",
    "fetch_mnist",
    "fetch_uci",
    "image_patches",
    "make_parity",
    "make_separable",
    "make_spirals",
]
