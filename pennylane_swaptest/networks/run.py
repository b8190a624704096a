"""A fitted network as circuits on a device: what ``estimator.on(device)`` returns."""

import copy
import functools
import operator
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pennylane as qp
from pennylane.tape import QuantumScript
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_consistent_length, gen_batches
from sklearn.utils.metaestimators import available_if

from ..devices import SharesDevice, Target, one_thread_at_a_time, resolve, split
from ..devices.cost import Cost
from ..ops.closed_form import factor_overlaps, product
from ..ops.product_layer import ModuleOutputs, ProductLayer
from ..ops.shot_noise import moderated, shot_noise
from ..ops.vectors import check_count
from . import adaptive as adaptive_shots
from . import allocation
from .adaptive import Round

_PLANNING_ROWS = 256  # whose exact module outputs decide how the shots are shared


def _classifies(run: "DeviceRun") -> bool:
    return is_classifier(run._model)


class DeviceRun(SharesDevice):
    """A fitted network whose modules are evaluated by a PennyLane device.

    It keeps a copy of the estimator. Every call with shots is a new sample.

    Args:
        estimator: a fitted ``SwapTestClassifier`` or ``SwapTestRegressor``.
        device: a PennyLane device or its name.
        shots: the mean number for each module and row. ``None`` means the estimator's, or else
            the device's own; if neither has any, results are exact where the device can be.
        readout: ``"ancilla"``, ``"bell"`` or ``"inversion"``; ``None`` means the estimator's.
        adaptive: spend the shots in a few rounds, on the rows whose class is still unsure.
        share_shots: give each module shots in proportion to its coefficient and its noise.
            ``False`` gives all the same number, as the paper does.
        mitigate: correct for the readout errors that an IBM backend reports.
        seed: for the shots of a simulator that is given by name.
    """

    def __init__(
        self,
        estimator: Any,
        device: Any = "swaptest.qubit",
        shots: int | None = None,
        readout: str | None = None,
        adaptive: bool = False,
        *,
        share_shots: bool = True,
        mitigate: bool = True,
        seed: int | None = None,
    ) -> None:
        self._model = model = copy.deepcopy(estimator)
        self._readout = shot_noise(model.readout if readout is None else readout)
        self._n_wires = ProductLayer.wires_needed(
            model.weights_.shape,
            constant=model.constant_,
            features=model.features_,
            readout=self.readout,
        )
        target = resolve(device, self._n_wires, seed)
        self.device = target.device
        shots = target.shots_for(model.shots if shots is None else shots)
        self._shots = None if shots is None else check_count(shots, "shots")
        self._adaptive, self._share_shots, self._mitigate = adaptive, share_shots, mitigate
        if adaptive and not _classifies(self):
            raise ValueError("adaptive=True decides on classes, so it needs a classifier.")
        if adaptive and shots is None:
            raise ValueError("adaptive=True shares out a budget of shots, so it needs shots=.")

    @functools.cached_property
    def _target(self) -> Target:
        target = resolve(self.device, self._n_wires)
        return target.for_sampling(self._mitigate) if self.shots else target

    def __deepcopy__(self, memo: Any) -> Self:
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_target"}

    @property
    def shots(self) -> int | None:
        return self._shots

    @property
    def readout(self) -> str:
        return self._readout.name

    @property
    def classes_(self) -> np.ndarray:
        return self._model.classes_

    def __sklearn_tags__(self) -> Any:
        """So that scikit-learn's scorers and displays take a run as they take its estimator."""
        return self._model.__sklearn_tags__()

    def __repr__(self) -> str:
        name = getattr(self.device, "name", self.device)
        return (
            f"{self._model!r}.on({name!r}, shots={self.shots}, "
            f"readout={self.readout!r}, adaptive={self._adaptive})"
        )

    def decision_function(self, X: Any, return_std: bool = False) -> Any:
        """The network's output f, and with ``return_std`` its standard error from shots."""
        scores, errors = map(self._model._shape_scores, self._scores(X, return_std))
        return (scores, errors) if return_std else scores

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Classes or values, and with ``return_std`` the standard error of the f behind them."""
        scores, errors = self._scores(X, return_std)
        predictions = self._model._predict_from(scores)
        return (predictions, self._model._shape_scores(errors)) if return_std else predictions

    @available_if(_classifies)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probabilities of ``classes_``, less sure by as much as the shots leave f unsure."""
        scores, errors = self._scores(X, with_errors=True)
        # One variance for all of a row's outputs, so that the likeliest class stays the same.
        return self._model._proba_from(moderated(scores, (errors**2).mean(1, keepdims=True)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """A classifier's accuracy, or a regressor's R²."""
        check_consistent_length(X, y, sample_weight)
        metric = accuracy_score if _classifies(self) else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def cost(self, X: Any) -> Cost:
        """What one call on these rows takes; with ``adaptive``, at most. Nothing is run."""
        inputs = self._inputs(X)
        with one_thread_at_a_time:
            return self._cost(inputs, self._shares(inputs))

    def draw(self, x: Any, module: int = 0, gates: bool = False) -> str:
        """One module's circuits for one row, as text; with ``gates``, in elementary gates."""
        if not 0 <= module < len(self._model.weights_):
            raise ValueError(f"module must be below {len(self._model.weights_)}; got {module}.")
        if np.ndim(x) == 1:
            x = x.to_frame().T if hasattr(x, "to_frame") else [x]
        with one_thread_at_a_time:
            tape = self._tape(self._inputs(x)[0], np.array([module]), self.shots)
            circuits, _ = split.split_modules(tape, diff_method=None)
            if gates:
                circuits, _ = qp.devices.preprocess.decompose(circuits, lambda op: op.has_matrix)
        order = self._target.wires
        drawn = (c.draw(wire_order=order, decimals=2 if gates else None) for c in circuits)
        return "\n\n".join(drawn)

    def _inputs(self, X: Any) -> np.ndarray:
        return self._model._standardised(self._model._rows(X))

    def _scores(self, X: Any, with_errors: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """f and, if asked for, its standard error, both of shape (rows, n_outputs)."""
        model, inputs = self._model, self._inputs(X)
        shares = self._shares(inputs)
        scores, errors = np.zeros((2, len(inputs), len(model.intercept_)))
        width = model.weights_[..., 0].size + inputs.shape[1]
        with one_thread_at_a_time, self._target.one_call(lambda: self._cost(inputs, shares)):
            misread = 0.0
            if self.shots and self._mitigate and with_errors:
                misread = self._target.readout_error(lambda: self._circuits(inputs, shares, 1))
            for rows in gen_batches(len(inputs), self._target.rows_held(width) or len(inputs)):
                means, shots = self._measure(inputs[rows], shares)
                scores[rows] = self._network(means)
                if self.shots and with_errors:
                    variance = allocation.module_variance(means, shots, self._readout, misread)
                    errors[rows] = np.sqrt(variance @ model.output_weights_.T**2)
        return scores, errors

    def _network(self, means: np.ndarray) -> np.ndarray:
        outputs = product(list(np.moveaxis(means, -1, 0)))
        return outputs @ self._model.output_weights_.T + self._model.intercept_

    def _measure(self, inputs: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each circuit's mean, (rows, N, circuits a module), and its shots, (rows, N)."""
        first, *later = self._rounds(len(inputs))
        counts = self._counts(shares, first.shots)
        means = self._execute(inputs, counts)
        shots = np.broadcast_to(counts, means.shape[:2])
        for most, more in later:
            # The choice depends on the results alone, so a resumed call makes the same one.
            variance = allocation.module_variance(means, shots, self._readout)
            sureness = adaptive_shots.sureness(
                self._network(means), variance, self._model.output_weights_
            )
            rows = adaptive_shots.next_rows(sureness, shots.sum(axis=1), most)
            if not len(rows):
                break
            counts, shots = self._counts(shares, more), shots.copy()
            shots[rows] += counts
            step = (counts / shots[rows])[..., None]
            means[rows] += step * (self._execute(inputs[rows], counts) - means[rows])
        return means, shots

    def _execute(self, inputs: np.ndarray, counts: np.ndarray) -> np.ndarray:
        n_modules, n_factors, _ = self._model.weights_.shape
        means = np.empty((len(inputs), n_modules, n_factors if self._readout.per_factor else 1))
        size = self._target.rows_sent(means[0].size) or len(inputs)
        for rows in gen_batches(len(inputs), size):
            groups, tapes = zip(*self._tapes(inputs[rows], counts), strict=True)
            for modules, result in zip(groups, split.execute(tapes, self._target), strict=True):
                means[rows, modules] = result
        return means

    def _rounds(self, n_rows: int) -> list[Round]:
        shots = self.shots or 0
        return adaptive_shots.rounds(n_rows, shots) if self._adaptive else [Round(n_rows, shots)]

    def _shares(self, inputs: np.ndarray) -> np.ndarray:
        model = self._model
        if not (self.shots and self._share_shots):
            return np.ones(len(model.weights_))
        typical = inputs[:: -(-len(inputs) // _PLANNING_ROWS)]
        overlaps = factor_overlaps(typical, model.weights_, model.constant_, model.features_)
        means = np.stack(overlaps if self._readout.per_factor else [product(overlaps)], -1) ** 2
        return allocation.shares(model.output_weights_, means, self._readout)

    @staticmethod
    def _counts(shares: np.ndarray, shots: int) -> np.ndarray:
        """Each module's shots; 0 stands for an exact result."""
        return allocation.allocate(shares, shots) if shots else np.zeros(len(shares), int)

    def _tape(self, inputs: np.ndarray, modules: np.ndarray, shots: int | None) -> QuantumScript:
        model = self._model
        with qp.QueuingManager.stop_recording():
            layer = ProductLayer(
                inputs,
                model.weights_[modules],
                self._target.wires,
                constant=model.constant_,
                features=None if model.features_ is None else model.features_[modules],
                readout=self.readout,
            )
            return QuantumScript([layer], [ModuleOutputs(per_circuit=True)], shots, [])

    def _tapes(
        self, inputs: np.ndarray, counts: np.ndarray
    ) -> Iterator[tuple[np.ndarray, QuantumScript]]:
        """The modules that share each shot count, and their circuit."""
        for count in np.unique(counts):
            modules = np.flatnonzero(counts == count)
            yield modules, self._tape(inputs, modules, int(count) or None)

    def _circuits(self, inputs: np.ndarray, shares: np.ndarray, shots: int) -> Any:
        """The first row's circuits, a module's next to each other."""
        tapes = [tape for _, tape in self._tapes(inputs[0], self._counts(shares, shots))]
        return split.split_modules(tapes, diff_method=None)[0]

    def _cost(self, inputs: np.ndarray, shares: np.ndarray) -> Cost:
        costs = (
            self._target.cost(self._circuits(inputs, shares, shots), len(shares), rows)
            for rows, shots in self._rounds(len(inputs))
        )
        return functools.reduce(operator.add, costs)
