"""Sharing a device: between copies, between processes and between threads."""

import copy
import threading
from typing import Any, Self

import pennylane as qp

# PennyLane records operations in one global queue, and a Lightning device has one state vector.
# Hold this lock from creating a circuit's operations until its results are in.
one_thread_at_a_time = threading.RLock()


class SharesDevice:
    """A mixin for classes that keep a device in an attribute; list it before the other bases.

    Copies and scikit-learn clones share a device object. It may be a connection to hardware, and
    copies of a seeded simulator would all draw the same shots.
    """

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        params = self.get_params(deep=False)  # type: ignore[attr-defined]
        return type(self)(
            **{k: v if k == "device" else clone(v, safe=False) for k, v in params.items()}
        )

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        memo.update({id(value): value for value in vars(self).values() if _is_device(value)})
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {
            key: _picklable(value) if _is_device(value) else value for key, value in state.items()
        }


def _is_device(value: Any) -> bool:
    return isinstance(value, qp.devices.Device)


def _picklable(device: Any) -> Any:
    """The device, or its name where its state does not pickle or may hold credentials."""
    if isinstance(device, qp.devices.LegacyDeviceFacade):
        idle = copy.copy(device.target_device)
        idle.reset()  # Qiskit's simulators keep their last job.
        return _Rebuilt(idle)
    if hasattr(device, "backend"):
        return "swaptest.remote"
    return device.name if device.name.startswith("lightning.") else device


class _Rebuilt:
    """Unpickles as the facade around a legacy device, which cannot unpickle itself."""

    def __init__(self, legacy: Any) -> None:
        self.legacy = legacy

    def __reduce__(self) -> Any:
        return qp.devices.LegacyDeviceFacade, (self.legacy,)
