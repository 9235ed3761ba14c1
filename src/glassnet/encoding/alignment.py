"""Pair the rows of two pandas objects by their index labels, as pandas itself does."""

import logging
from collections.abc import Callable
from typing import Any

import pandas as pd

from glassnet.errors import InputError


def is_reordered(X: Any, other: Any) -> bool:
    """Whether both are pandas objects, and their indexes hold the same labels in another order."""
    if not all(isinstance(data, pd.Series | pd.DataFrame) for data in (X, other)):
        return False
    wanted, given = X.index, other.index
    if len(wanted) != len(given) or wanted.nlevels != given.nlevels or wanted.equals(given):
        return False
    return bool(given.isin(wanted).all() and wanted.isin(given).all())


def align_rows(X: Any, other: Any, role: str, note: Callable[[str], None] | None = None) -> Any:
    """Return `other` in the order of X, if their indexes hold the same labels in another order.

    Anything else, such as an array or an index with other labels, is returned as it is, and is
    paired by position. `role` names `other` in the note, which goes to the logger by default.
    """
    if not is_reordered(X, other):
        return other
    situation = f"the index of {role} has the labels of X in another order"
    by_position = f"to pair the rows by position, pass {role}.to_numpy()"
    if not X.index.is_unique:
        raise InputError(f"{situation}, and some repeat: put both in one order or, {by_position}")
    note = note or logging.getLogger("glassnet").warning
    note(f"{situation}, so the rows were paired by label; {by_position}")
    return other.iloc[other.index.get_indexer(X.index)]
