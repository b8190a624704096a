"""Saving and loading fitted estimators: one safetensors file, with no pickle in it.

Numeric arrays are the file's tensors. Everything else is one JSON document in its metadata.
"""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from sklearn.utils.validation import check_is_fitted

import pennylane_swaptest

from .files import write_atomically

FORMAT_VERSION = 1
_FORMAT = "pennylane-swaptest"
_ESTIMATORS = (
    "SwapTestClassifier",
    "SwapTestRegressor",
    "OnlinePerceptron",
    "EllipsoidPerceptron",
    "CuttingPlanePerceptron",
    "QuantumWalkPerceptron",
    "VersionSpacePerceptron",
)
_COMMON = ("classes_", "n_features_in_", "feature_names_in_")


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator. If that fails, a file already at ``path`` is left as it was.

    A device is stored by its name alone, and a random generator as ``None``.
    """
    name = type(estimator).__name__
    if name not in _ESTIMATORS or type(estimator) is not getattr(pennylane_swaptest, name):
        raise TypeError(f"estimator must be one of {', '.join(_ESTIMATORS)}; got {name}.")
    check_is_fitted(estimator)
    sections = {
        "params": estimator.get_params(deep=False),
        "common": {key: getattr(estimator, key) for key in _COMMON if hasattr(estimator, key)},
        "state": estimator._stored_state(),
    }
    tensors: dict[str, np.ndarray] = {}
    model = {
        section: {key: _encode(value, f"{section}.{key}", tensors) for key, value in items.items()}
        for section, items in sections.items()
    }
    metadata = {
        "format": _FORMAT,
        "format_version": str(FORMAT_VERSION),
        "estimator": name,
        "model": json.dumps(model),
    }
    write_atomically(Path(path), safetensors.numpy.save(tensors, metadata))


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that ``save`` wrote. Any other file raises a ``ValueError``."""
    Path(path).open("rb").close()  # The usual errors for a missing or unreadable file.
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return _read(file)
    except KeyError as error:
        raise ValueError(f"Cannot load {path}: it lacks the entry {error}.") from error
    except safetensors.SafetensorError as error:
        raise ValueError(
            f"Cannot load {path}: it is damaged or no model file ({error})."
        ) from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"Cannot load {path}: {error}") from error


def _read(file: Any) -> Any:
    metadata = file.metadata() or {}
    if metadata.get("format") != _FORMAT:
        raise ValueError(f"it is not a {_FORMAT} model file.")
    if metadata["format_version"] != str(FORMAT_VERSION):
        raise ValueError(
            f"it has format version {metadata['format_version']}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade {_FORMAT}."
        )
    if metadata["estimator"] not in _ESTIMATORS:
        raise ValueError(f"it holds an unknown estimator, {metadata['estimator']!r}.")
    model = json.loads(metadata["model"])
    params, common, state = (
        {key: _decode(value, file) for key, value in model[section].items()}
        for section in ("params", "common", "state")
    )
    estimator = getattr(pennylane_swaptest, metadata["estimator"])(**params)
    for key in _COMMON:
        if key in common:
            setattr(estimator, key, common[key])
    n_features = common["n_features_in_"]
    if "feature_names_in_" in common and common["feature_names_in_"].shape != (n_features,):
        raise ValueError(f"its feature names are not {n_features} in number.")
    if "classes_" in common and (common["classes_"].ndim != 1 or len(common["classes_"]) < 2):
        raise ValueError("it must list two or more classes.")
    estimator._restore_state(state)
    return estimator


def _encode(value: Any, name: str, tensors: dict[str, np.ndarray]) -> Any:
    """``value`` for JSON. An object there has one key, which says what it stands for."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if name == "params.device":
        return value.name
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(value, dict):
        return {"dict": _encode([list(item) for item in value.items()], name, tensors)}
    if isinstance(value, list | tuple):
        items = [_encode(item, f"{name}.{i}", tensors) for i, item in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            tensors[name] = np.array(array, order="C")
            return {"tensor": name}
        if array.dtype.kind in "UO":
            kind = "strings" if array.dtype.kind == "U" else "objects"
            return {kind: _encode(array.tolist(), name, tensors)}
    raise TypeError(f"Cannot store {name}, of type {getattr(value, 'dtype', type(value))}.")


def _decode(value: Any, file: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item, file) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "tensor":
        return file.get_tensor(content)
    if kind in ("strings", "objects"):
        return np.array(content, str if kind == "strings" else object)
    if kind not in ("dict", "tuple"):
        raise ValueError(f"it holds a value of the unknown kind {kind!r}.")
    return (dict if kind == "dict" else tuple)(_decode(content, file))
