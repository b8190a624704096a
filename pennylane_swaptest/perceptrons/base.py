"""What the five learners share as scikit-learn classifiers."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import astuple, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from ..devices import SharesDevice
from ..fitting import all_or_nothing, dense, validated
from ..ops.vectors import check_count
from .bounds import round_failure_probability
from .checks import as_generator, check_choice, check_fraction
from .circuits import Runner
from .examples import Examples, signed_units, standardisation
from .fallback import best_effort
from .finders import FINDERS
from .loop import STOPS, History, Outcome, Rule, learn
from .oracle import Queries


class Learner(SharesDevice, ClassifierMixin, BaseEstimator, ABC):
    """A linear binary classifier that learns of its mistakes only through counted queries.

    Args:
        search: how to find a mistake: ``"grover"``, or the classical ``"sample"`` or ``"scan"``.
        device: the PennyLane device, or its name, that runs the Grover searches.
        failure_probability: the most that the chance may be of stopping with a mistake left.
        fit_intercept: whether to append a constant feature.
        scale: whether to divide each column by its spread, about its median if there is an
            intercept. ``"auto"`` does so only then. ``coef_`` is always in the units of ``X``.
        max_updates: the updates after which to give up.
        random_state: seeds the learner, and the shots of PennyLane's and this package's simulators.

    Attributes:
        coef_, intercept_: the model, of shapes (1, n_features) and (1,).
        converged_: whether the last search found no mistake. If not, the model is the best of a
            few on a sample of rows, and ``fit`` gives a ``ConvergenceWarning``.
        stop_reason_: ``"converged"``, ``"inseparable"``, ``"max_updates"`` or ``"stalled"``.
        n_updates_, history_: the number of updates, and their ``History``.
        queries_: the ``Queries`` of the whole fit.
        offset_, scale_: the offset and the unit of each column.
    """

    search: str
    device: Any
    failure_probability: float
    fit_intercept: bool
    scale: bool | str
    max_updates: int | None
    random_state: Any

    @abstractmethod
    def _learn(self, examples: Examples, rng: np.random.Generator) -> Outcome: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a plane that separates the two classes of ``y``. A failed fit changes nothing."""
        with all_or_nothing(self):
            outcome = self._fit(X, y)
        if not self.converged_:
            warnings.warn(
                f"{type(self).__name__} did not converge: {outcome.detail}. "
                "It keeps the model that made the fewest mistakes on a sample of the rows.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _fit(self, X: Any, y: Any) -> Outcome:
        check_choice(self.search, "search", FINDERS)
        check_fraction(self.failure_probability, "failure_probability")
        intercept = bool(check_choice(self.fit_intercept, "fit_intercept", (True, False)))
        scaled = check_choice(self.scale, "scale", ("auto", True, False))
        if self.max_updates is not None:
            check_count(self.max_updates, "max_updates", 0)
        X, y = validated(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        X = dense(X)
        classes = np.unique(y)
        if len(classes) != 2:
            raise ValueError(
                "Only binary classification is supported. y must have two classes; got "
                + ("1 class." if len(classes) == 1 else f"{len(classes)}: see OneVsRestClassifier.")
            )
        offset, scale = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if intercept if scaled == "auto" else scaled:
            offset, scale = standardisation(X, centre=intercept)
        vectors = signed_units(X, np.where(y == classes[1], 1.0, -1.0), offset, scale, intercept)
        weights, outcome, self.queries_ = self._train(vectors)

        self.classes_, self.offset_, self.scale_ = classes, offset, scale
        self.history_, self.stop_reason_ = outcome.history, outcome.stop
        # A column that never varied gets no say, whatever weight a random walk left on it.
        coef = (weights * vectors.any(axis=0))[: X.shape[1]] / scale
        self.intercept_ = np.array([weights[-1] - coef @ offset if intercept else 0.0])
        self.coef_ = coef[None]
        return outcome

    def _train(self, vectors: np.ndarray) -> tuple[np.ndarray, Outcome, Queries]:
        rng, basis = as_generator(self.random_state), None
        if vectors.shape[1] > len(vectors):  # only the span of the rows matters, margin and all
            basis, coordinates = np.linalg.qr(vectors.T)
            vectors = coordinates.T
        examples = Examples(vectors, Runner(self.device, rng, self.random_state is not None))
        outcome = self._learn(examples, rng)
        weights = outcome.weights
        if outcome.stop != "converged":
            weights = best_effort(examples, outcome, rng)
        if basis is not None:
            history = replace(outcome.history, weights=outcome.history.weights @ basis.T)
            weights, outcome = basis @ weights, replace(outcome, history=history)
        return weights, outcome, examples.queries

    def _online(
        self, examples: Examples, rule: Rule, budget: int, rng: np.random.Generator
    ) -> Outcome:
        """Run the online loop, for ``budget`` updates unless ``max_updates`` is set."""
        allowance = partial(round_failure_probability, self.failure_probability)
        cap = budget if self.max_updates is None else self.max_updates
        return learn(examples, FINDERS[self.search], rule, allowance, cap, rng)

    @property
    def converged_(self) -> bool:
        return self.stop_reason_ == "converged"

    @property
    def n_updates_(self) -> int:
        return len(self.history_)

    def decision_function(self, X: Any) -> np.ndarray:
        """``X @ coef_ + intercept_``, which is positive for ``classes_[1]``."""
        check_is_fitted(self)
        X = validated(self, X, dtype=np.float64, reset=False)
        return X @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def examples(self, X: Any, y: Any) -> np.ndarray:
        """The unit vectors aᵢ = yᵢxᵢ/‖xᵢ‖ as training sees them, for an oracle of one's own."""
        check_is_fitted(self)
        X, y = validated(self, X, y, dtype=np.float64, reset=False)
        if len(unknown := np.setdiff1d(y, self.classes_)):
            raise ValueError(f"y must hold the classes {self.classes_}; got {unknown}.")
        signs = np.where(y == self.classes_[1], 1.0, -1.0)
        constant = self.history_.weights.shape[1] > X.shape[1]
        return signed_units(dense(X), signs, self.offset_, self.scale_, constant)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags

    def _stored_state(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("coef_", "intercept_", "offset_", "scale_")},
            **{f"history_{name}": array for name, array in vars(self.history_).items()},
            "queries": [int(count) for count in astuple(self.queries_)],
            "stop_reason": self.stop_reason_,
        }

    def _restore_state(self, state: dict[str, Any]) -> None:
        def array(name: str, kind: str, *shapes: tuple[int, ...]) -> np.ndarray:
            value = np.asarray(state.get(name))
            if (
                value.dtype.kind != kind
                or value.shape not in shapes
                or not np.isfinite(value).all()
            ):
                raise ValueError(f"The stored {name} is not a finite array of shape {shapes[0]}.")
            return value

        if len(self.classes_) != 2:
            raise ValueError(f"A perceptron has two classes; got {len(self.classes_)}.")
        d, r = self.n_features_in_, np.asarray(state.get("history_indices")).size
        self.history_ = History(
            array("history_indices", "i", (r,)),
            array("history_weights", "f", (r, d + 1), (r, d)),
            array("history_quantum", "i", (r,)),
            array("history_classical", "i", (r,)),
        )
        self.queries_ = Queries(*array("queries", "i", (len(fields(Queries)),)).tolist())
        self.stop_reason_ = check_choice(state.get("stop_reason"), "The stored stop_reason", STOPS)
        self.offset_, self.scale_ = array("offset_", "f", (d,)), array("scale_", "f", (d,))
        self.intercept_, self.coef_ = array("intercept_", "f", (1,)), array("coef_", "f", (1, d))
