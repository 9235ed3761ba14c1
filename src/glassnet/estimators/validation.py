"""Validate X and y as scikit-learn does, with its own checks and messages."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from glassnet import limits
from glassnet.columns.raw import is_reordered
from glassnet.errors import InputError
from glassnet.tables.names import numbered

_BLOCK_CELLS = 1_000_000


def checked_inputs(estimator: Any, X: Any, first: bool, gaps: bool) -> Any:
    """A float array or CSR matrix. If `gaps`, NaN may stand for a missing value."""
    # scikit-learn checks only names that are text, and would take the columns 1, 0 for 0, 1.
    labels = list(X.columns) if isinstance(X, pd.DataFrame) else []
    labels = labels if all(isinstance(label, Integral) for label in labels) else []
    if first:
        estimator._integer_columns = labels
    elif labels and sorted(labels) == sorted(fitted := vars(estimator).get("_integer_columns", ())):
        X = X if labels == fitted else X[fitted]
    return validate_data(
        estimator,
        X,
        reset=first,
        accept_sparse="csr",
        dtype=(np.float64, np.float32),
        ensure_all_finite="allow-nan" if gaps else True,
    )


def checked_targets(estimator: Any, y: Any, rows: int, dtype: Any) -> NDArray[Any]:
    """A dense array, which is flat unless there are several targets."""
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None")
    y = dense(check_array(y, "csr", dtype=dtype, ensure_2d=False, input_name="y"))
    if len(y) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(y):,}: give one target a row")
    return np.asarray(column_or_1d(y, warn=True) if y.shape[1:] == (1,) else y)


def warn_if_reordered(X: Any, y: Any) -> None:
    """scikit-learn's splitters and scorers pair rows by position, so the estimators must too."""
    if is_reordered(X, y):
        warnings.warn(
            "the index of y has the labels of X in another order, but the rows are paired by "
            "position: to pair them by label, pass y.loc[X.index]",
            stacklevel=4,
        )


def by_position(values: Any) -> Any:
    """Without a pandas index, by whose labels `glassnet.fit` would pair the rows."""
    return values.to_numpy() if isinstance(values, pd.Series | pd.DataFrame) else values


def dense(matrix: Any) -> Any:
    """A sparse matrix as an array, within the limit on cells. Anything else is left as it is."""
    if not issparse(matrix):
        return matrix
    rows, columns = matrix.shape
    if rows * columns > limits.TABLE_CELLS:
        raise InputError(
            f"training makes a sparse matrix dense, and {rows:,} × {columns:,} is past the limit "
            f"of {limits.TABLE_CELLS:,} cells: keep fewer columns, or use partial_fit on parts"
        )
    return matrix.toarray()


def dense_blocks(X: Any) -> Iterator[Any]:
    """Runs of rows, so that predicting never makes a whole sparse matrix dense."""
    if not (issparse(X) or (isinstance(X, np.ndarray) and X.ndim == 2)):
        return iter([X])  # a table that the model reads for itself
    step = max(1, _BLOCK_CELLS // X.shape[1])
    return (dense(X[start : start + step]) for start in range(0, X.shape[0], step))


def column_names(given: Any, prefix: str, count: int) -> list[str]:
    """The names given, if they are text and tell the columns apart, or else numbered ones."""
    names = [name.strip() for name in given if isinstance(name, str)]
    if len(set(names)) == count:
        return names
    return ["y"] if (prefix, count) == ("y", 1) else numbered(prefix, count)


def target_names(y: Any, count: int) -> list[str]:
    """The names of a data frame's columns or of a Series, or else numbered ones."""
    return column_names(getattr(y, "columns", [getattr(y, "name", None)]), "y", count)
