"""Users' tables, as both kinds of estimator read them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


@contextmanager
def naming_text_columns(X: Any) -> Iterator[None]:
    """If reading a data frame fails, say which of its columns are not numbers."""
    try:
        yield
    except (ValueError, TypeError) as error:
        columns = X.items() if hasattr(X, "columns") and hasattr(X, "items") else ()
        if names := [name for name, column in columns if not _is_numeric(column)]:
            raise ValueError(
                f"The columns {names} of X are not numbers. Drop them, or encode them first, as "
                "with OneHotEncoder."
            ) from error
        raise


def _is_numeric(column: Any) -> bool:
    try:
        np.asarray(column.dropna(), float)
    except (ValueError, TypeError):
        return False
    return column.dtype.kind not in "mM"
