"""All that a model holds. `file/records.py` declares how each field is stored."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats, Ints
from glassnet.encoding.schema import Schema
from glassnet.encoding.targets import class_outputs
from glassnet.model.blend import Blend, class_probabilities
from glassnet.model.domain import Domain
from glassnet.model.scores import Figures
from glassnet.model.support import Support
from glassnet.model.uncertainty import Uncertainty, Version1Uncertainty


class HoldoutError(Struct, frozen=True):
    """The model's error under another way of holding rows out."""

    rows: int
    method: str  # in words
    model: Figures


class HeldOut(Struct, frozen=True):
    """The error on rows that the scored networks never saw, beside that of two baselines."""

    rows: int
    method: str  # in words
    model: Figures
    linear: Figures
    constant: Figures
    grouped: HoldoutError | None = None  # on unseen specimens, where rows repeat one
    later: HoldoutError | None = None  # on later rows, under `time` or where the rows drift


class Summary(Struct, frozen=True):
    """What `fit` did. Prediction needs none of it."""

    rows: int = 0
    chosen: tuple[str, ...] = ()  # each kind of network in the blend, in words
    held_out: HeldOut | None = None
    remarks: tuple[str, ...] = ()  # on the result: how good it is, and why training ended
    notes: tuple[str, ...] = ()  # on the data: what was left out or filled in


class ModelState(Struct, frozen=True):
    schema: Schema
    blend: Blend
    # For each input, the least and the greatest value trained on; None if unknown or a category.
    ranges: tuple[tuple[float, float] | None, ...]
    uncertainty: Uncertainty | Version1Uncertainty | None = None
    summary: Summary = Summary()
    support: Support | None = None
    domain: Domain = Domain()

    def outputs(self, means: Floats) -> Floats:
        """From the blend's means, a regression's targets or the probability of every class."""
        if self.schema.task == "regression":
            return self.blend.decoder.values(means)
        places = class_outputs(self.schema.targets, means.shape[1])
        return np.hstack([class_probabilities(means[:, place]) for place in places])


@dataclass(frozen=True)
class FitTrace:
    """What a fresh fit knows beyond its file, for reports."""

    rows: Ints  # the positions, among the rows given to `fit`, of those that were held out
    outputs: Floats  # for those rows: the targets as predicted, or a classifier's mean outputs
    losses: dict[str, Floats]  # for each kind of network, one's training loss by epoch
