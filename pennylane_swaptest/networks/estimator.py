"""What the classifier and the regressor share: parameters, fitting, outputs and conversions."""

import re
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from ..fitting import all_or_nothing, dense, validated
from ..ops.closed_form import check_weights, module_outputs
from ..ops.features import as_mask
from ..ops.shot_noise import shot_noise
from ..ops.vectors import check_finite
from .kernel import Loss
from .training.adam import EPOCHS, train_adam
from .training.auto import train_auto
from .training.problem import Fit, Problem, row_chunks
from .training.progress import progress_bar
from .training.scaling import measure_columns
from .training.threads import on_threads, one_blas_thread

if TYPE_CHECKING:
    import torch

    from .run import DeviceRun

_MAX_WEIGHTS = 2**24
_FLOATS = [np.float64, np.float32]
_CHUNK_VALUES = 2**18  # in prediction
# Standardising would blow up columns that are nearly always the same, such as an image's border.
_WIDEST = 12  # the most scale units that a column may span
_COUNT = Interval(Integral, 1, None, closed="left")
_ARRAYS = ("weights_", "output_weights_", "intercept_", "mean_", "scale_", "loss_curve_")
_NUMBERS = ("constant_", "penalty_")


class Targets(NamedTuple):
    """The targets as the kernel reads them. The user's values are ``y * scale + mean``."""

    y: np.ndarray
    weight: np.ndarray | None
    loss: Loss
    n_outputs: int
    mean: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0


class SwapTestEstimator(BaseEstimator):
    """The network f(x) = Σ_i c_i Π_j (x̂ · ŵ_ij)² + b as a scikit-learn estimator.

    Args:
        n_modules: N, the number of product modules.
        n_factors: k, the number of SWAP tests in a module.
        solver: ``"auto"`` settles the penalty, the constant feature and the start on held-out
            training rows. ``"adam"``, with ``scale=False``, is the paper's recipe.
        scale: whether to centre and scale the columns.
        features: a Boolean mask that broadcasts to (N, k, d): the columns that each factor reads.
        share_weights: whether all factors of a module have the same weight vector.
        shots: the shots a module will get on a device, if training is to allow for their noise.
        readout: ``"ancilla"``, ``"bell"`` or ``"inversion"``: the circuit those shots will run.
        accelerator: ``"cpu"``, or a CUDA device such as ``"cuda"`` or ``"cuda:1"``.
        max_iter: the most epochs of Adam (50,000 by default), or the most steps that ``"auto"``
            spends on any one network (by default it depends on the table).
        learning_rate: Adam's step size.
        early_stopping: whether Adam holds out ``validation_fraction`` of the rows, stops after
            ``n_iter_no_change`` epochs without a better F1 (or squared error) on them, and keeps
            its best weights.
        warm_start: whether a further ``fit`` goes on from the fitted network, with its scaling,
            constant and penalty.
        verbose: ``True`` or ``False`` for a progress bar; ``"auto"`` shows one on long fits.
        random_state: the seed of the start and of the held-out rows.

    Attributes:
        weights_: (N, k, d + 1), the ŵ_ij up to their lengths.
        output_weights_: (n_outputs, N), the c_i.
        intercept_: (n_outputs,), b.
        mean_, scale_, constant_: x is ``(X - mean_) / scale_`` with ``constant_`` appended.
        features_: the mask with shape (N, k, d), or ``None``.
        penalty_: the factor on ½ Σ c_i² beside the summed loss.
        loss_curve_: the mean training loss, penalty included, at each of the ``n_iter_`` steps.
    """

    _parameter_constraints: dict[str, Any] = {
        "n_modules": [_COUNT],
        "n_factors": [_COUNT],
        "solver": [StrOptions({"auto", "adam"})],
        "scale": ["boolean"],
        "share_weights": ["boolean"],
        "shots": [_COUNT, None],
        "readout": [str],
        "accelerator": [str],
        "max_iter": [_COUNT, None],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "early_stopping": ["boolean"],
        "validation_fraction": [Interval(Real, 0, 1, closed="neither")],
        "n_iter_no_change": [_COUNT],
        "warm_start": ["boolean"],
        "verbose": ["verbose", StrOptions({"auto"})],
        "random_state": ["random_state", np.random.Generator],
    }

    weights_: np.ndarray
    output_weights_: np.ndarray
    intercept_: np.ndarray
    mean_: np.ndarray
    scale_: np.ndarray
    constant_: float
    features_: np.ndarray | None
    penalty_: float
    loss_curve_: np.ndarray

    def __init__(
        self,
        n_modules: int = 10,
        n_factors: int = 2,
        *,
        solver: str = "auto",
        scale: bool = True,
        features: Any = None,
        share_weights: bool = False,
        shots: int | None = None,
        readout: str = "ancilla",
        accelerator: str = "cpu",
        max_iter: int | None = None,
        learning_rate: float = 1.0,
        early_stopping: bool = True,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 5000,
        warm_start: bool = False,
        verbose: bool | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_modules = n_modules
        self.n_factors = n_factors
        self.solver = solver
        self.scale = scale
        self.features = features
        self.share_weights = share_weights
        self.shots = shots
        self.readout = readout
        self.accelerator = accelerator
        self.max_iter = max_iter
        self.learning_rate = learning_rate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the network classically. A fit that fails or is interrupted changes nothing."""
        with all_or_nothing(self), one_blas_thread():
            self._fit(X, y, sample_weight)
        return self

    def on(
        self,
        device: Any = "swaptest.qubit",
        shots: int | None = None,
        readout: str | None = None,
        adaptive: bool = False,
        **options: Any,
    ) -> "DeviceRun":
        """The fitted network as circuits on a PennyLane device. ``None`` means as trained."""
        from .run import DeviceRun

        check_is_fitted(self)
        return DeviceRun(self, device, shots=shots, readout=readout, adaptive=adaptive, **options)

    def to_torch(self, **layer_options: Any) -> "torch.nn.Module":
        """A trainable float64 copy of the network. The options go to its ``SwapTestLayer``."""
        from .torch_network import SwapTestNetwork

        check_is_fitted(self)
        return SwapTestNetwork(self, **layer_options)

    @property
    def n_iter_(self) -> int:
        return len(self.loss_curve_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._validate_params()
        warm = self.warm_start and hasattr(self, "weights_")
        multi_output = self.__sklearn_tags__().target_tags.multi_output
        X, y = validated(self, X, y, dtype=_FLOATS, reset=not warm, multi_output=multi_output)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
            if not sample_weight.any():
                raise ValueError("sample_weight must not be zero for every row.")
        targets = self._targets(y, sample_weight, warm)
        problem = self._problem(X, targets)
        rng = self.random_state
        if not isinstance(rng, np.random.Generator):
            rng = np.random.default_rng(check_random_state(rng).randint(2**31))
        start = self._as_start(problem, targets) if warm else None
        if start is not None:
            problem = start.problem
        elif self.scale:
            columns = measure_columns(problem.X, problem.sample_weight)
            problem = problem.but(mean=columns.mean, scale=columns.scale(_WIDEST))
        epochs = (self.max_iter or EPOCHS) if self.solver == "adam" else None
        with progress_bar(self.verbose, epochs) as bar:
            if epochs is None:
                fit = train_auto(problem, start, rng, bar, self.max_iter, rescale=self.scale)
            else:
                fit = train_adam(
                    problem,
                    None if start is None else start.theta,
                    rng,
                    bar,
                    epochs=epochs,
                    rate=float(self.learning_rate),
                    validation_fraction=self.validation_fraction if self.early_stopping else None,
                    patience=self.n_iter_no_change,
                )
        self._adopt(fit, targets)

    def _problem(self, X: Any, targets: Targets) -> Problem:
        d = X.shape[1]
        if self.n_modules * self.n_factors * (d + 1) > _MAX_WEIGHTS:
            raise ValueError(
                f"The network may have {_MAX_WEIGHTS:,} weights; got n_modules={self.n_modules}, "
                f"n_factors={self.n_factors} and {d} features."
            )
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.accelerator):
            raise ValueError(f"accelerator must be 'cpu' or 'cuda'; got {self.accelerator!r}.")
        mask = as_mask(self.features, (self.n_modules, self.n_factors, d))
        weight = targets.weight
        if weight is not None:
            weight = weight / (weight.sum(dtype=float) / np.count_nonzero(weight))
        a0, a1, a2 = shot_noise(self.readout).coefficients
        return Problem(
            dense(X),
            targets.y,
            targets.loss,
            int(self.n_modules),
            int(self.n_factors),
            targets.n_outputs,
            mean=np.zeros(d),
            scale=np.ones(d),
            sample_weight=weight,
            features=None if mask is None else mask.array,
            noise=(a0 / self.shots, a1 / self.shots, a2 / self.shots) if self.shots else None,
            share_weights=self.share_weights,
            accelerator=self.accelerator,
        )

    def _as_start(self, problem: Problem, targets: Targets) -> Fit:
        """The fitted network, in the solvers' terms."""
        fitted = (*self.weights_.shape[:2], len(self.intercept_))
        wanted = (problem.n_modules, problem.n_factors, problem.n_outputs)
        if fitted != wanted:
            raise ValueError(
                f"warm_start needs (modules, factors, outputs) to stay {fitted}; got {wanted}."
            )
        check_weights(self.weights_, self.constant_, problem.features)
        c = self.output_weights_ / np.reshape(targets.scale, (-1, 1))
        theta = problem.pack(self.weights_, c, (self.intercept_ - targets.mean) / targets.scale)
        problem = problem.but(mean=self.mean_, scale=self.scale_, constant=self.constant_)
        return Fit(problem, theta, self.penalty_)

    def _adopt(self, fit: Fit, targets: Targets) -> None:
        problem = fit.problem
        if not np.isfinite([fit.theta.sum(), fit.history[-1]]).all():
            raise ValueError(
                "Training overflowed: X is too large for float32. Rescale it, or pass scale=True."
            )
        weights, c, b = problem.unpack(fit.theta)
        self.weights_ = problem.per_factor(weights * problem.free)
        self.output_weights_ = c * np.reshape(targets.scale, (-1, 1))
        self.intercept_ = b * targets.scale + targets.mean
        self.mean_, self.scale_ = problem.mean, problem.scale
        self.constant_, self.features_ = float(problem.constant), problem.features
        self.penalty_, self.loss_curve_ = float(fit.penalty), np.array(fit.history)

    def _rows(self, X: Any) -> Any:
        """The rows to predict for. ``_standardised`` sees to it that they are finite."""
        if not hasattr(self, "weights_"):
            check_is_fitted(self)
        # For one row, scikit-learn's checks take longer than the network does.
        plain = type(X) is np.ndarray and X.dtype == float and X.shape[1:] == self.mean_.shape
        if plain and len(X) and not hasattr(self, "feature_names_in_"):
            return X
        return validated(self, X, dtype=_FLOATS, reset=False, ensure_all_finite=False)

    def _standardised(self, X: Any) -> np.ndarray:
        X = dense(X)
        with np.errstate(all="ignore"):
            inputs = X - self.mean_
            inputs /= self.scale_
            if not np.isfinite(inputs.sum()):
                assert_all_finite(X, input_name="X")
                check_finite(inputs, "(X - mean_) / scale_")
        return inputs

    def _scores(self, X: Any) -> np.ndarray:
        """f on each row, with shape (n, n_outputs)."""
        X = self._rows(X)
        n_modules, n_factors, width = self.weights_.shape
        scores = np.empty((X.shape[0], len(self.intercept_)))

        def fill(rows: slice) -> None:
            inputs = self._standardised(X[rows])
            outputs = module_outputs(inputs, self.weights_, self.constant_, self.features_)
            scores[rows] = (self.output_weights_ @ outputs.T).T + self.intercept_

        on_threads(fill, row_chunks(len(scores), n_modules * n_factors + width, _CHUNK_VALUES))
        return scores

    def _shape_scores(self, scores: Any) -> Any:
        return scores[..., 0] if scores.shape[-1] == 1 else scores

    def _stored_state(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in _ARRAYS + _NUMBERS}
        return state | {"features_": self.features_}

    def _restore_state(self, state: dict[str, Any]) -> None:
        for name in _ARRAYS + _NUMBERS:
            value = np.array(state[name], float)
            check_finite(value, name)
            setattr(self, name, value if name in _ARRAYS else float(value))
        if self.weights_.ndim != 3 or not self.weights_.size:
            raise ValueError(f"weights_ must have shape (N, k, d + 1); got {self.weights_.shape}.")
        (n_modules, n_factors, _), d = self.weights_.shape, self.n_features_in_
        n_outputs = self._n_outputs()
        shapes = {
            "weights_": (n_modules, n_factors, d + 1),
            "output_weights_": (n_outputs, n_modules),
            "intercept_": (n_outputs,),
            "mean_": (d,),
            "scale_": (d,),
            "loss_curve_": (self.loss_curve_.size,),
        }
        for name, shape in shapes.items():
            if getattr(self, name).shape != shape:
                raise ValueError(f"{name} must have shape {shape}; got {state[name].shape}.")
        if not (self.constant_ and self.scale_.all()):
            raise ValueError("constant_ and scale_ must not be zero.")
        mask = as_mask(state["features_"], (n_modules, n_factors, d))
        self.features_ = None if mask is None else mask.array
        check_weights(self.weights_, self.constant_, self.features_)

    def _n_outputs(self) -> int:
        raise NotImplementedError

    def _targets(self, y: np.ndarray, weight: np.ndarray | None, warm: bool) -> Targets:
        raise NotImplementedError
