"""What the caller says about rows: how much each counts, and which belong together."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints, row_weights
from glassnet.columns.prepare import Prepared
from glassnet.columns.raw import align_rows, as_raw_table
from glassnet.columns.times import time_values
from glassnet.errors import InputError
from glassnet.tables.names import listed, positions
from glassnet.vocabulary import real_number


class RowRoles(NamedTuple):
    """Each has an item for every row that has a target."""

    weights: Floats | None = None
    groups: Ints | None = None
    times: Floats | None = None
    may_be_in_time_order: bool = True


def combined_weights(prepared: Prepared, sample_weight: Any, class_weight: Any) -> Floats | None:
    """One weight for each row that has a target, or None if they all weigh the same."""
    weights: Floats = np.ones(len(prepared.targets))
    if sample_weight is not None:
        weights = row_weights(sample_weight, len(prepared.kept))[prepared.kept]
    if class_weight is not None:
        if prepared.schema.task == "regression":
            raise InputError("class_weight is for classification: use sample_weight instead")
        given = weights
        for target, slots in zip(prepared.schema.targets, prepared.targets.T, strict=True):
            classes, labels = slots.astype(np.intp), target.categories or ()
            totals = np.bincount(classes, given, len(labels)).astype(np.float64)
            weights = weights * _class_weights(class_weight, labels, totals)[classes]
    if weights.max() == 0:
        raise InputError("every row that has a target has a weight of zero")
    return None if weights.min() == weights.max() else weights / weights[weights > 0].mean()


def _class_weights(class_weight: Any, labels: tuple[Any, ...], totals: Floats) -> Floats:
    if isinstance(class_weight, str) and class_weight.casefold() == "balanced":
        return 1 / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise InputError(
            f"class_weight must be 'balanced' or a weight for each label, not {class_weight!r}"
        )
    if unknown := [label for label in class_weight if label not in labels]:
        raise InputError(
            f"class_weight names {listed(unknown, 5)}, but the classes are {listed(labels)}"
        )
    return np.array([real_number("a class_weight", class_weight.get(name, 1)) for name in labels])


def group_numbers(prepared: Prepared, groups: Any) -> Ints | None:
    """Number the groups. A row whose group is missing is a group of its own."""
    if groups is None:
        return None
    keys = pd.DataFrame(as_raw_table("groups", groups).data).reset_index(drop=True)
    if len(keys) != len(prepared.kept):
        raise InputError(f"groups has {len(keys):,} rows, but X has {len(prepared.kept):,}")
    codes = np.column_stack([pd.factorize(keys.iloc[:, k])[0] for k in range(keys.shape[1])])
    unknown = (codes < 0).all(axis=1)
    codes[unknown, 0] = -2 - np.arange(unknown.sum())
    return np.unique(codes[prepared.kept], axis=0, return_inverse=True)[1].ravel()


def row_times(prepared: Prepared, X: Any, time: Any) -> tuple[Floats | None, str | None]:
    """The rows' times, and the name of the column of X that holds them, if one does."""
    if time is None or isinstance(time, bool | np.bool_):
        return (np.flatnonzero(prepared.kept).astype(np.float64) if time else None), None
    name, names = None, prepared.schema.given
    if isinstance(time, str | Integral):
        if not isinstance(time, str) and not -len(names) <= int(time) < len(names):
            raise InputError(f"time is column {time}, but X has {len(names)}, counted from 0")
        position = positions([time.strip()], names)[0] if isinstance(time, str) else int(time)
        name = names[position]
        time = pd.DataFrame(as_raw_table("X", X).data).iloc[:, position].rename(name)
    times = time_values(align_rows(X, time, "time"))
    if len(times) != len(prepared.kept):
        raise InputError(f"time has {len(times):,} rows, but X has {len(prepared.kept):,}")
    if blank := int(np.isnan(times[prepared.kept]).sum()):
        raise InputError(f"the time is missing in {blank:,} of the rows: fill it in, or drop them")
    return times[prepared.kept], name
