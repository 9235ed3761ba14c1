"""The data as the recipe sees it."""

from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.encoding.features import Features
from glassnet.encoding.targets import Targets

_BLOCK_NUMBERS = 200_000


@dataclass(frozen=True)
class Problem:
    slots: Floats
    targets: Targets
    loss: str
    weights: Floats | None
    plain: Features
    evened: Features
    bend: float = 1.0  # of Huber's loss, in scaled units

    @property
    def outputs(self) -> int:
        return int(self.targets.values.shape[1])

    def weights_at(self, rows: Ints) -> Floats | None:
        """With a mean of 1."""
        return None if self.weights is None else self.weights[rows] / self.weights[rows].mean()

    def values(self, features: Features, rows: Ints, dtype: str = "float64") -> Floats:
        """Made when needed, and in blocks, since they can be many times the size of the data."""
        values = np.empty((len(rows), features.count), dtype)
        step = 1 + _BLOCK_NUMBERS // max(features.count, self.slots.shape[1])
        for start in range(0, len(rows), step):
            features.values(self.slots[rows[start : start + step]], values[start : start + step])
        return values
