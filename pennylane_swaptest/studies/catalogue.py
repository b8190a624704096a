"""The studies by name."""

from .hardware import HARDWARE
from .networks import IJCNN1, MNIST, PARITY, SPIRALS, UCI
from .perceptrons import PERCEPTRONS

STUDIES = {
    "uci": UCI,
    "ijcnn1": IJCNN1,
    "parity": PARITY,
    "mnist": MNIST,
    "spirals": SPIRALS,
    "hardware": HARDWARE,
    "perceptrons": PERCEPTRONS,
}
