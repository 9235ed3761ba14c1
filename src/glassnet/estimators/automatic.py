"""The estimators' automatic mode: adapt `glassnet.fit` to a matrix of targets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from glassnet.arrays import Flags, Floats
from glassnet.columns.schema import Column
from glassnet.errors import InputError
from glassnet.estimators.updating import LastLayerUpdate
from glassnet.fitting import fit
from glassnet.model import Model
from glassnet.model.model import state_of, trace_of


@dataclass
class FittedEnsemble:
    """A model from `glassnet.fit`, with an output for each number, class or yes-or-no label.

    A class that no row has, or a label that never varies, is left out of the model, and its output
    is a constant.
    """

    model: Model
    learnt: Flags  # which columns the model gives
    constants: Floats  # what the others always were
    losses: list[float]  # by epoch, of the longest run in the blend
    _update: LastLayerUpdate

    def outputs(self, X: Any) -> Floats:
        """Return (rows, outputs), with the constant columns put back."""
        model = self.model
        if model.task == "regression":
            return model.predict(X).reshape(-1, len(self.learnt))
        shares = model.predict_proba(X)
        if isinstance(shares, list):
            shares = np.column_stack([label[:, 1] for label in shares])
        outputs = np.tile(self.constants, (len(shares), 1))
        outputs[:, self.learnt] = shares[:, -np.count_nonzero(self.learnt) :]
        return outputs

    def fine_tune(self, X: Any, y: Floats, weights: Floats | None) -> float:
        """Learn from these rows too, and return the mean loss that they had before."""
        self.model, loss = self._update.apply(self.model, X, y[:, self.learnt], weights)
        return loss


def fit_automatically(
    X: Any, y: Floats, weights: Floats | None, targets: tuple[Column, ...], **settings: Any
) -> FittedEnsemble:
    """Call `glassnet.fit` on the columns of y that it can learn.

    `targets` names the columns of y or, if it is a single column of classes, its labels.
    """
    counted = y if weights is None else y[weights > 0]
    classification = targets[0].categories is not None
    learnt = (
        counted.min(axis=0) < counted.max(axis=0) if classification else np.ones(y.shape[1], bool)
    )
    if not learnt.any():
        raise InputError("y has only one class: a classifier needs rows of at least two")
    if classification and len(targets) == 1:
        labels = zip(targets[0].categories or (), learnt, strict=True)
        targets = (Column(targets[0].name, tuple(label for label, seen in labels if seen)),)
        # As numbers, since `fit` would read the labels "a" and "A" as one, and "NA" as none.
        values = y[:, learnt].argmax(axis=1)[:, None]
    else:
        targets = tuple(target for target, seen in zip(targets, learnt, strict=True) if seen)
        values = y[:, learnt]
    # With the index of X, since the rows are already paired.
    index = X.index if isinstance(X, pd.DataFrame) else None
    named = pd.DataFrame(values, index, columns=[target.name for target in targets])
    task = "classification" if classification else "regression"
    model = fit(X, named, task=task, sample_weight=weights, **settings)
    state, losses = state_of(model), _longest_curve(model, X, named)
    schema = replace(state.schema, targets=targets, flat_target=len(targets) == 1)
    model = Model(structs.replace(state, schema=schema), trace_of(model))
    update = LastLayerUpdate.for_rows(model, X)
    return FittedEnsemble(model, learnt, counted[0].astype(np.float64), losses, update)


def _longest_curve(model: Model, X: Any, y: pd.DataFrame) -> list[float]:
    """The loss by epoch of the blend's longest run, for `loss_curve_`."""
    curves = trace.losses.values() if (trace := trace_of(model)) else ()
    if len(curve := max(curves, key=len, default=np.empty(0))):
        return list(curve.tolist())
    # A constant and a Gaussian process have no epochs. On a scaled target the loss is 1 − R².
    scores = model.score(X, y)
    return [scores.get("log_loss", 0.0 if scores.get("r2") is None else 1 - scores["r2"])]
