"""Copying and pickling the objects that hold a device."""

import copy
from typing import Any, Self

import pennylane as qp


class SharesDevice:
    """A mixin for classes with a ``device`` attribute; list it before the other bases.

    Copies and scikit-learn clones share a device object. It may be a connection to hardware, and
    copies of a seeded simulator would all draw the same shots. A pickle holds a simulator from
    PennyLane's ``default`` family or ours whole, and any other device by name alone: Lightning's
    state does not pickle, and a remote backend holds credentials.
    """

    device: Any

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
        memo[id(self.device)] = self.device
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())  # type: ignore[call-overload]
        if isinstance(self.device, qp.devices.Device):
            name = self.device.name
            if not name.startswith(("default.", "swaptest.qubit")):
                state = {
                    key: name if value is self.device else value for key, value in state.items()
                }
        return state
