"""The ``swaptest.remote`` device. This package is the only place that imports Qiskit."""

try:
    import pennylane_qiskit  # noqa: F401
    import qiskit_ibm_runtime  # noqa: F401
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'swaptest.remote needs the ibm extra: run pip install ".[ibm]" in a clone of '
        "pennylane-swaptest."
    ) from None

from .device import SwapTestRemote

__all__ = ["SwapTestRemote"]
