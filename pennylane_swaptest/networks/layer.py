"""A layer of product modules, as a torch module."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
import pennylane as qp
import torch
from torch.utils.checkpoint import checkpoint

from ..devices import SharesDevice, Target, one_thread_at_a_time, resolve
from ..devices.split import BY_DEVICE, execute, split_modules
from ..ops.features import as_mask
from ..ops.product_layer import ModuleOutputs, ProductLayer
from ..ops.vectors import as_tensor, check_constant, check_count, in_double, register_width

_MAX_ENCODED_QUBITS = 24
_OF_QNODE = {
    "compile_pipeline",
    "execute_kwargs",
    "func",
    "gradient_kwargs",
    "interface",
    "_get_shots",
}


class SwapTestLayer(SharesDevice, qp.qnn.TorchLayer):
    """N product modules of k factors each: (..., d) → (..., N), with m_i = Π_j |x̂ · ŵ_ij|².

    Follow it with ``torch.nn.Linear`` for the network of Nagies et al. ``device``, ``shots``,
    ``readout`` and ``diff_method`` can be assigned at any time.

    Args:
        n_features: d, the length of an input.
        n_modules: N.
        n_factors: k.
        device: a PennyLane device or its name. ``torch.manual_seed`` seeds the shots
            of a named simulator.
        shots: for each circuit, or ``None`` for exact values.
        readout: ``"ancilla"``, ``"bell"`` or ``"inversion"``.
        constant: the feature appended to the input, or ``None`` for none.
        features: a Boolean mask that broadcasts to (N, k, d) and gives each factor its columns.
        encoding: ``encoding(inputs, wires=...)``, a circuit that prepares the input state in place
            of amplitude embedding, such as ``qp.IQPEmbedding``. It gets no constant.
        n_qubits: the wires of the encoding. By default one for each feature, or ⌈log₂ d⌉ for
            ``qp.StatePrep`` and ``qp.AmplitudeEmbedding``.
        complex_weights: by default, true with an encoding and false without.
        diff_method: as for a QNode.

    Attributes:
        weights: the Parameter, (N, k, d + 1), or (N, k, 2ⁿ) with an encoding. Standard normal at
            the start; only each vector's direction matters.
    """

    weights: torch.nn.Parameter

    def __init__(
        self,
        n_features: int,
        n_modules: int,
        n_factors: int = 1,
        *,
        device: Any = "swaptest.qubit",
        shots: int | None = None,
        readout: str = "ancilla",
        constant: float | None = 1.0,
        features: Any = None,
        encoding: Callable[..., Any] | None = None,
        n_qubits: int | None = None,
        complex_weights: bool | None = None,
        diff_method: Any = "best",
    ) -> None:
        # TorchLayer's own set-up keeps a second dictionary of weights, which goes stale, and a
        # QNode, which does not pickle. Here both are properties, made from the current settings.
        torch.nn.Module.__init__(self)
        self.n_features = check_count(n_features, "n_features")
        self.n_modules = check_count(n_modules, "n_modules")
        self.n_factors = check_count(n_factors, "n_factors")
        self.constant = check_constant(constant) if encoding is None else None
        self.features = as_mask(features, (self.n_modules, self.n_factors, self.n_features))
        self.encoding = encoding
        self._device, self.shots, self.readout = device, shots, readout
        self.diff_method = diff_method
        if complex_weights is None:
            complex_weights = encoding is not None
        dtype = torch.get_default_dtype()
        shape = (self.n_modules, self.n_factors, self._weight_length(n_qubits))
        self.weights = torch.nn.Parameter(
            torch.empty(shape, dtype=dtype.to_complex() if complex_weights else dtype)
        )
        self.reset_parameters()
        self._resolved = _Resolved()
        self.qnode  # noqa: B018  (checks the settings now)

    def _weight_length(self, n_qubits: int | None) -> int:
        if self.encoding is None:
            if n_qubits is not None:
                raise ValueError("n_qubits is the width of an encoding; got no encoding.")
            return self.n_features + (self.constant is not None)
        if not callable(self.encoding):
            raise TypeError(f"encoding must be a quantum function; got {self.encoding!r}.")
        if self.features is not None:
            raise ValueError(
                "features must be None with an encoding, which chooses its own columns."
            )
        if n_qubits is None:
            amplitudes = self.encoding in (qp.StatePrep, qp.AmplitudeEmbedding)
            n_qubits = register_width(self.n_features) if amplitudes else self.n_features
        if check_count(n_qubits, "n_qubits") > _MAX_ENCODED_QUBITS:
            raise ValueError(
                f"A weight state holds 2^n_qubits numbers, so n_qubits must be at most "
                f"{_MAX_ENCODED_QUBITS}; got {n_qubits}. Give the encoding's width as n_qubits."
            )
        return 2**n_qubits

    def reset_parameters(self) -> None:
        torch.nn.init.normal_(self.weights)

    def forward(self, inputs: Any) -> torch.Tensor:
        inputs, weights = self._as_inputs(inputs), self.weights
        rows = inputs.reshape(-1, self.n_features)
        if len(rows):
            with one_thread_at_a_time:
                outputs = self._evaluate(rows, weights)
        else:  # still part of the graph, so that backward gives zeros
            outputs = (rows.sum(1, keepdim=True) * weights.sum((1, 2))).real
        dtype = torch.promote_types(rows.real.dtype, weights.real.dtype)
        outputs = outputs.contiguous().view(*inputs.shape[:-1], self.n_modules)
        return outputs.to(weights.device, dtype)

    def _as_inputs(self, inputs: Any) -> torch.Tensor:
        weights = self.weights
        if not isinstance(inputs, torch.Tensor):
            inputs = as_tensor(inputs, "inputs")
            inputs = inputs if isinstance(inputs, torch.Tensor) else torch.tensor(np.array(inputs))
            dtype = weights.real.dtype
            inputs = inputs.to(weights.device, dtype.to_complex() if inputs.is_complex() else dtype)
        elif not (inputs.is_floating_point() or inputs.is_complex()):
            inputs = inputs.to(weights.real.dtype)
        if inputs.shape[-1:] != (self.n_features,):
            raise ValueError(
                f"inputs must have shape (..., {self.n_features}); got shape {tuple(inputs.shape)}."
            )
        return inputs

    def _evaluate(self, rows: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """Run the QNode, on a simulator in pieces of bounded memory."""
        target, qnode = self._target(), self.qnode
        if qnode.shots and isinstance(self._device, str):
            target.reseed(int(torch.randint(2**62, (), device="cpu")))
        if target.closed_form and qnode.diff_method in BY_DEVICE:
            tape = qp.tape.make_qscript(self._circuit, qnode.shots)(rows, weights)
            if target.evaluates(tape):
                return target.device.execute([tape])[0]
        if target.closed_form:
            return qnode(rows, weights)
        rows, weights = rows.cpu(), weights.cpu()
        stores = torch.is_grad_enabled() and target.backpropagates(qnode.diff_method, qnode.shots)
        as_states = target.stock and self.encoding is None  # See devices.fusion.
        n_gates = 16 * self.n_factors * weights.shape[-1]
        if as_states and self.readout != "inversion":
            n_gates = len(target.wires)
        size = target.batch_size(len(target.wires), n_gates if stores else 0)
        run: Any = self._in_numpy if as_states and not torch.is_grad_enabled() else qnode
        if size is None or len(rows) * self.n_modules <= size:
            return run(rows, weights)
        if stores:  # Backpropagation would keep every state of every piece; recompute them instead.
            run = partial(checkpoint, qnode, use_reentrant=False)
        n_rows = min(len(rows), size)
        columns = []
        for start in range(0, self.n_modules, size // n_rows):
            modules = slice(start, start + size // n_rows)
            pieces = [run(chunk, weights, modules) for chunk in rows.split(n_rows)]
            columns.append(torch.cat(pieces))
        return torch.cat(columns, dim=1)

    def _in_numpy(self, rows: Any, weights: Any, modules: slice | None = None) -> torch.Tensor:
        """The values alone, which the simulators find sooner without torch."""
        arrays = (in_double(tensor).numpy(force=True) for tensor in (rows, weights))
        tape = qp.tape.make_qscript(self._circuit, self.qnode.shots)(*arrays, modules)
        return torch.as_tensor(execute([tape], self._target())[0])

    def _circuit(
        self, inputs: Any, weights: Any = None, modules: slice | None = None
    ) -> ModuleOutputs:
        weights = self.weights if weights is None else weights
        features: Any = self.features
        if modules is not None:
            weights, features = weights[modules], features and features.array[modules]
        ProductLayer(
            inputs,
            weights,
            self._target().wires,
            constant=self.constant,
            features=features,
            readout=self.readout,
            encoding=self.encoding,
        )
        return ModuleOutputs()

    def _target(self) -> Target:
        """The device, resolved again only when a setting that it depends on has changed."""
        known = self._resolved
        if (
            known.target is None
            or known.device is not self._device
            or known.readout != self.readout
        ):
            n_wires = ProductLayer.wires_needed(
                self.weights.shape,
                constant=self.constant,
                features=self.features,
                readout=self.readout,
            )
            known.target = resolve(self._device, n_wires)
            known.device, known.readout, known.settings = self._device, self.readout, None
        return known.target

    @property
    def device(self) -> Any:
        """The PennyLane device in use. Assign a device or a name to change it."""
        return self._target().device

    @device.setter
    def device(self, device: Any) -> None:
        self._device = device

    @property
    def qnode(self) -> qp.QNode:
        """``qnode(inputs, weights=None)``, for the current settings."""
        target, known = self._target(), self._resolved
        shots = "unset" if self.shots is None else check_count(self.shots, "shots")
        settings = (id(self), shots, self.diff_method)
        if known.settings != settings:
            if self.shots or target.device.shots:
                target = target.for_sampling()
            qnode = qp.QNode(
                self._circuit, target.device, diff_method=self.diff_method, shots=shots
            )
            known.qnode, known.settings = split_modules(qnode, target=target), settings
        return known.qnode

    def construct(self, args: Any, kwargs: Any) -> qp.tape.QuantumScript:
        return self.qnode.construct(args, kwargs)

    def __getattr__(self, name: str) -> Any:
        """What ``qp.draw`` and ``qp.specs`` ask of a QNode comes from the layer's."""
        if name in _OF_QNODE:
            return getattr(self.qnode, name)
        return torch.nn.Module.__getattr__(self, name)

    @property
    def qnode_weights(self) -> dict[str, torch.Tensor]:
        return {"weights": self.weights}

    def _apply(self, fn: Callable[[torch.Tensor], torch.Tensor], recurse: bool = True) -> Self:
        """``.to``, ``.double`` and the like, which would skip complex weights or make them real."""

        def convert(tensor: torch.Tensor) -> torch.Tensor:
            if not tensor.is_complex():
                return fn(tensor)
            return torch.complex(fn(tensor.real).real, fn(tensor.imag).real)

        return super()._apply(convert, recurse)

    def extra_repr(self) -> str:
        return (
            f"{self.n_features}, {self.n_modules}, {self.n_factors}, shots={self.shots}, "
            f"device={getattr(self._device, 'name', self._device)!r}, readout={self.readout!r}"
        )

    __repr__ = __str__ = torch.nn.Module.__repr__


class _Resolved:
    """A cache of the device and the QNode in use, which copies and pickles start without."""

    target: Target | None = None
    device: Any = None
    readout: str | None = None
    qnode: Any = None
    settings: Any = None

    def __reduce__(self) -> Any:
        return type(self), ()
