"""The outputs that a goal speaks of: a regression's targets, or the classes' probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import boxcox1p, inv_boxcox1p

from glassnet.arrays import Flags, Floats
from glassnet.columns.schema import Column
from glassnet.model.model import Model

_POWERS = np.linspace(0, 2, 9)  # beyond these, the transform has no inverse on some values


def output_names(targets: Sequence[Column]) -> list[str]:
    """The targets' names, or those of the columns of probabilities."""
    if targets[0].categories is None:
        return [target.name for target in targets]
    prefixes = ["probability" + f"_{target.name}" * (len(targets) > 1) for target in targets]
    pairs = zip(prefixes, targets, strict=True)
    return [f"{prefix}_{label}" for prefix, target in pairs for label in target.categories or ()]


def model_outputs(model: Model, X: pd.DataFrame) -> Floats:
    """Return (rows, outputs): a regression's targets, or every class's probability."""
    if model.task == "regression":
        return model.predict(X).reshape(len(X), -1)
    probabilities = model.predict_proba(X)
    return (
        np.hstack(probabilities) if isinstance(probabilities, list) else np.asarray(probabilities)
    )


@dataclass(frozen=True)
class OutputScale:
    """Puts outputs on one scale, so that they can be weighed against each other.

    It is a logarithm where `logs` says so, standardisation, and a Yeo-Johnson (2000) transform.
    """

    logs: Flags
    centers: Floats
    spreads: Floats
    powers: Floats | float = 1.0  # 1 changes nothing

    @classmethod
    def of(cls, outputs: Floats, logs: Flags) -> "OutputScale":
        plain = cls(logs, np.zeros(len(logs)), np.ones(len(logs))).encode(outputs)
        centers, spreads = np.nanmean(plain, axis=0), np.nanstd(plain, axis=0)
        return cls(logs, centers, np.where(spreads > 1e-12 * np.abs(centers), spreads, 1.0))

    def encode(self, outputs: Floats) -> Floats:
        logs = np.log(np.maximum(outputs, np.finfo(float).tiny))
        warped = np.where(self.logs & np.isfinite(outputs), logs, outputs)
        return _on_each_side(boxcox1p, (warped - self.centers) / self.spreads, self.powers)

    def decode(self, encoded: Floats) -> Floats:
        warped = _on_each_side(inv_boxcox1p, encoded, self.powers) * self.spreads + self.centers
        return np.where(self.logs, np.exp(np.minimum(warped, 700)), warped)

    def normalizing_powers(self, outputs: Floats) -> Floats:
        """For each output, the power under which its values are likeliest to be normal."""
        plain, powers = self.encode(outputs), _POWERS[:, None, None]
        variances = np.nanvar(_on_each_side(boxcox1p, plain, powers), axis=1)
        log_slopes = np.nanmean((powers - 1) * np.sign(plain) * np.log1p(np.abs(plain)), axis=1)
        return np.asarray(_POWERS[(log_slopes - np.log(variances + 1e-300) / 2).argmax(axis=0)])


def _on_each_side(transform: np.ufunc, values: Floats, powers: Floats | float) -> Floats:
    power = np.where(values >= 0, powers, 2 - powers)
    return np.where(power == 1, values, np.sign(values) * transform(np.abs(values), power))
