"""The encoded rows that every step of the recipe reads."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.features import Features
from glassnet.encoding.outliers import FarRows, find_far_rows
from glassnet.encoding.prepare import Prepared, validation_slots
from glassnet.encoding.program import FeatureProgram
from glassnet.encoding.repeats import first_copies
from glassnet.encoding.row_roles import RowRoles
from glassnet.encoding.scaling import deskewed_features, standardized_features, unclipped_features
from glassnet.encoding.targets import Targets, encode_targets
from glassnet.fitting.config import FitOptions
from glassnet.network.losses import checked_loss
from glassnet.vocabulary import real_number

_BLOCK_NUMBERS = 200_000


@dataclass(frozen=True)
class Dataset:
    slots: Floats
    targets: Targets
    rows: Ints  # to learn from: not of weight 0, far from the rest, a copy, or given for validation
    copies: Ints  # for each row, how many of the table's rows it stands for
    far_rows: FarRows
    weights: Floats | None
    groups: Ints | None
    times: Floats | None
    validation: Ints | float | None  # the caller's rows, or the share of rows to set aside
    standardized: Features
    deskewed: Features
    linear_features: Features  # unclipped if far rows follow a straight line, else standardized
    loss: str
    huber_delta: float = 1.0  # in scaled units

    @property
    def outputs(self) -> int:
        return int(self.targets.values.shape[1])

    @property
    def is_classification(self) -> bool:
        return self.targets.is_classification

    def weights_at(self, rows: Ints) -> Floats | None:
        """With a mean of 1."""
        return None if self.weights is None else self.weights[rows] / self.weights[rows].mean()

    def values(
        self, features: Features | FeatureProgram, rows: Ints, dtype: str = "float64"
    ) -> Floats:
        """Made when needed, and in blocks, since they can be many times the size of the data."""
        values = np.empty((len(rows), features.count), dtype)
        step = 1 + _BLOCK_NUMBERS // max(features.count, self.slots.shape[1])
        for start in range(0, len(rows), step):
            features.values(self.slots[rows[start : start + step]], values[start : start + step])
        return values


def make_dataset(
    prepared: Prepared, options: FitOptions, roles: RowRoles, validation: object = None
) -> Dataset:
    """Set far rows aside, merge each row's copies into its weight, and scale what is left.

    Validation rows that come apart from the table are put after its rows.
    """
    schema, slots, targets = prepared.schema, prepared.inputs, prepared.targets
    given = np.ones(len(slots)) if roles.weights is None else roles.weights
    rows = np.flatnonzero(given)
    far = FarRows(rows[:0], rows[:0])
    if schema.task == "regression" and options.loss is None:
        far = find_far_rows(slots, targets, rows)
        rows = np.setdiff1d(rows, np.concatenate(far), assume_unique=True)
    first = first_copies(prepared, rows) if roles.times is None else rows
    copies = np.bincount(first, minlength=len(slots))
    weights = np.bincount(first, given[rows], len(slots)).astype(np.float64)
    weights[far.on_trend] = given[far.on_trend]
    rows = np.flatnonzero(copies)

    counted = slots if len(rows) == len(slots) else slots[rows]
    standardized = standardized_features(schema.inputs, counted, options.scale)
    held: Ints | float | None = None
    if isinstance(validation, Real):
        held = real_number("validation", validation, positive=True, below=1)
    elif validation is not None:
        more_slots, more_targets = validation_slots(schema, validation)
        held = len(slots) + np.arange(len(more_slots))
        slots, targets = np.vstack([slots, more_slots]), np.vstack([targets, more_targets])
        weights = np.append(weights, np.ones(len(held)))

    encoded = encode_targets(
        schema.targets, targets, rows, options.output, options.scale, robust=options.loss == "huber"
    )
    loss = options.loss or ("log_loss" if encoded.is_classification else "squared_error")
    return Dataset(
        slots,
        encoded,
        rows,
        copies,
        far,
        weights if np.ptp(weights[weights > 0]) else None,
        roles.groups,
        roles.times,
        held,
        standardized,
        deskewed_features(standardized, counted) if options.scale else standardized,
        unclipped_features(standardized) if len(far.on_trend) else standardized,
        checked_loss(loss, encoded.output, encoded.values),
    )
