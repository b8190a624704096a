import errno
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pennylane as qp
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as some
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

import pennylane_swaptest as st

X, Y = load_iris(return_X_y=True)
FRAME = pd.DataFrame(X, columns=list("abcd"))
FORMAT_1 = Path(__file__).parent / "data" / "format-1.safetensors"


@pytest.fixture(scope="module")
def model():
    return st.SwapTestClassifier(3, 2, random_state=0).fit(X, Y)


@pytest.fixture
def path(tmp_path, model):
    st.save(model, tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (st.SwapTestClassifier(class_weight={0: 2, 2: 0.5}, shots=np.int64(100)), Y),
        (st.SwapTestClassifier(features=[True, False, True, True]), Y > 0),
        (st.SwapTestClassifier(features=np.eye(4, dtype=bool)[2:]), np.array(["é", '"', ""])[Y]),
        (st.SwapTestClassifier(solver="adam", max_iter=5), pd.Series(Y).map("class {}".format)),
        (st.SwapTestRegressor(share_weights=True, random_state=3), X[:, :2]),
        (st.OnlinePerceptron(random_state=0), Y > 0),
    ],
)
def test_round_trip(tmp_path, estimator, y):
    st.save(estimator.fit(FRAME, y), tmp_path / "model")
    loaded = st.load(str(tmp_path / "model"))
    assert type(loaded) is type(estimator)
    np.testing.assert_equal(loaded.get_params(), estimator.get_params())
    np.testing.assert_array_equal(loaded.predict(FRAME), estimator.predict(FRAME), strict=True)
    with pytest.raises(ValueError, match="same order"):
        loaded.predict(FRAME[list("dcba")])
    clone(loaded).fit(FRAME, y)


def test_device_is_stored_by_name(tmp_path):
    learner = st.OnlinePerceptron(device=qp.device("swaptest.qubit"), random_state=0).fit(X, Y > 0)
    st.save(learner, tmp_path / "model")
    assert st.load(tmp_path / "model").device == "swaptest.qubit"


def test_only_fitted_estimators_are_saved(tmp_path):
    with pytest.raises(NotFittedError):
        st.save(st.SwapTestClassifier(), tmp_path / "model")
    with pytest.raises(TypeError, match="must be one of"):
        st.save([], tmp_path / "model")
    with pytest.raises(FileNotFoundError):
        st.load(tmp_path / "model")


def test_full_disk_leaves_the_old_file(path, model, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        st.save(model, path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"old"


def test_foreign_and_truncated_files(path, model):
    whole = path.read_bytes()
    foreign = pickle.dumps(model), safetensors.numpy.save({"weight": np.ones(3)})
    lying = (2**40).to_bytes(8, "little") + whole[8:], whole.replace(b"[3,2,5]", b"[9,9,9]")
    for content in *foreign, *lying, b"", whole[:100], whole[:-1]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="Cannot load"):
            st.load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": "2"}, "format version 2"),
        ({"estimator": "save"}, "unknown estimator"),
        ({"model": json.dumps({"params": {}})}, "lacks"),
        ({"state.mean_": np.zeros(1)}, "mean_ must have shape"),
        ({"state.scale_": np.zeros(4)}, "must not be zero"),
        ({"state.intercept_": np.full(3, np.nan)}, "finite"),
        ({"state.weights_": np.zeros((3, 2, 5))}, "zero vector"),
        ({"common.classes_": np.arange(2)}, "must have shape"),
    ],
)
def test_inconsistent_files(path, changes, message):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    tensors = safetensors.numpy.load(path.read_bytes())
    for key, value in changes.items():
        (metadata if isinstance(value, str) else tensors)[key] = value
    path.write_bytes(safetensors.numpy.save(tensors, metadata))
    with pytest.raises(ValueError, match=message):
        st.load(path)


def test_format_1_still_loads():
    model = st.load(FORMAT_1)
    assert model.feature_names_in_.tolist() == list("abcd")
    assert model.class_weight == {"setosa": 2}
    assert model.score(FRAME, load_iris().target_names[Y]) > 0.95
    scores = [[37.0958879, 10.4932811, -47.5930937]]
    np.testing.assert_allclose(model.decision_function(FRAME[:1]), scores, atol=1e-6)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(place=some.integers(0, 1400), byte=some.sampled_from(b'09a"[{-, '))
def test_damaged_header_loads_or_raises_value_error(tmp_path_factory, place, byte):
    content, path = bytearray(FORMAT_1.read_bytes()), tmp_path_factory.getbasetemp() / "damaged"
    content[place] = byte
    path.write_bytes(content)
    try:
        model = st.load(path)
    except ValueError as error:
        assert "Cannot load" in str(error)
    else:
        assert model.weights_.shape == (3, 2, 5)
