"""What both kinds of estimator do around their training: read a table, and fit all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

_MAX_DENSE_VALUES = 2**28


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Put the estimator back as it was if its fit fails or is interrupted."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def validated(estimator: Any, X: Any, y: Any = "no_validation", **options: Any) -> Any:
    """scikit-learn's ``validate_data``, with an error that names a data frame's text columns."""
    try:
        return validate_data(estimator, X, y, accept_sparse="csr", **options)
    except (ValueError, TypeError) as error:
        columns = X.items() if hasattr(X, "columns") and hasattr(X, "items") else ()
        if names := [name for name, column in columns if not _is_numeric(column)]:
            raise ValueError(
                f"The columns {names} of X are not numbers. Drop them, or encode them first, as "
                "with OneHotEncoder."
            ) from error
        raise


def dense(X: Any) -> np.ndarray:
    """A validated table as an array."""
    if not sparse.issparse(X):
        return X
    if X.shape[0] * X.shape[1] > _MAX_DENSE_VALUES:
        raise ValueError(
            f"A sparse X is made dense for this, up to {_MAX_DENSE_VALUES:,} values; "
            f"got shape {X.shape}. Reduce the columns first, as with TruncatedSVD."
        )
    return X.toarray()


def _is_numeric(column: Any) -> bool:
    try:
        np.asarray(column.dropna(), float)
    except (ValueError, TypeError):
        return False
    return column.dtype.kind not in "mM"
