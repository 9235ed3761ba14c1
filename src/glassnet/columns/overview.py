"""Describe a table's columns as `fit` will see them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassnet.columns.column_types import EXCLUSIONS, profile_column
from glassnet.columns.prepare import reading_notes
from glassnet.columns.raw import as_raw_table
from glassnet.columns.values import MissingMarkers, as_numbers
from glassnet.errors import InputError

_EXAMPLES = 3


def overview(frame: pd.DataFrame, missing: Sequence[str]) -> tuple[list[dict[str, Any]], list[str]]:
    """One JSON-ready record a column, and notes on what would stop or spoil a fit."""
    given, markers = as_raw_table("the table", frame), MissingMarkers(missing)
    records, profiles, faults = [], [], []
    for position, name in enumerate(frame.columns):
        cells = given.column(position, name)
        try:
            described = profile_column(cells, markers)
        except InputError as error:
            records.append(
                {"name": name, "kind": "mixed", "missing": int(frame[name].isna().sum())}
            )
            faults.append(str(error))
            continue
        record: dict[str, Any] = {"name": name, "kind": "empty", "missing": described.missing}
        if described.categories:
            kind = (
                described.exclusion if described.exclusion in ("date", "id", "text") else "category"
            )
            examples = list(described.categories[:_EXAMPLES])
            record |= {"kind": kind, "distinct": len(described.categories), "examples": examples}
        elif described.exclusion != "empty":
            numbers = as_numbers(cells, markers)
            least, most = float(np.nanmin(numbers)), float(np.nanmax(numbers))
            record |= {"kind": "number", "min": least, "max": most}
        records.append(
            record | ({"left_out": EXCLUSIONS[described.exclusion]} if described.exclusion else {})
        )
        profiles.append(described)
    return records, faults + list(map(str, reading_notes([p for p in profiles if not p.exclusion])))
