"""The encoded rows that every step of the recipe reads."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.features import Features
from glassnet.encoding.prepare import Prepared, validation_slots
from glassnet.encoding.program import FeatureProgram
from glassnet.encoding.scaling import deskewed_features, standardized_features
from glassnet.encoding.targets import Targets, encode_targets
from glassnet.fitting.config import FitOptions
from glassnet.network.losses import checked_loss
from glassnet.vocabulary import real_number

_BLOCK_NUMBERS = 200_000


@dataclass(frozen=True)
class Dataset:
    slots: Floats
    targets: Targets
    rows: Ints  # those that count: not of weight 0, nor given apart for validation
    weights: Floats | None
    groups: Ints | None
    validation: Ints | float | None  # the caller's rows, or the share of rows to set aside
    standardized: Features
    deskewed: Features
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
    prepared: Prepared,
    options: FitOptions,
    weights: Floats | None = None,
    groups: Ints | None = None,
    validation: object = None,
) -> Dataset:
    """Scale the inputs and targets. Validation rows that come apart are put after the others."""
    schema, slots, targets = prepared.schema, prepared.inputs, prepared.targets
    rows = np.arange(len(slots)) if weights is None else np.flatnonzero(weights)
    counted = slots if len(rows) == len(slots) else slots[rows]
    standardized = standardized_features(schema.inputs, counted, options.scale)
    deskewed = deskewed_features(standardized, counted) if options.scale else standardized

    held: Ints | float | None = None
    if isinstance(validation, Real):
        held = real_number("validation", validation, positive=True, below=1)
    elif validation is not None:
        more_slots, more_targets = validation_slots(schema, validation)
        held = len(slots) + np.arange(len(more_slots))
        slots, targets = np.vstack([slots, more_slots]), np.vstack([targets, more_targets])
        weights = None if weights is None else np.concatenate([weights, np.ones(len(more_slots))])

    encoded = encode_targets(
        schema.targets, targets, rows, options.output, options.scale, robust=options.loss == "huber"
    )
    loss = options.loss or ("log_loss" if encoded.is_classification else "squared_error")
    loss = checked_loss(loss, encoded.output, encoded.values)
    return Dataset(slots, encoded, rows, weights, groups, held, standardized, deskewed, loss)
