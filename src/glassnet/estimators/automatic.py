"""The estimators' automatic mode: adapt `glassnet.fit` to a matrix of targets."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from glassnet.arrays import Flags, Floats
from glassnet.encoding.schema import Column
from glassnet.errors import InputError
from glassnet.estimators.hyperparameters import Hyperparameters, solver_settings
from glassnet.fitting import fit
from glassnet.model import Model
from glassnet.model.blend import LOGISTIC_TAIL
from glassnet.model.model import state_of, trace_of
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.solvers.run import Checkpoint, Run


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
    _checkpoints: dict[int, Checkpoint] = field(default_factory=dict)

    def outputs(self, X: Any) -> Floats:
        """Return (rows, outputs), with the constant columns put back."""
        model = self.model
        if model.task == "regression":
            return model.predict(X).reshape(-1, len(self.learnt))
        found = model.predict_proba(X)
        if isinstance(found, list):
            found = np.column_stack([label[:, 1] for label in found])
        outputs = np.tile(self.constants, (len(found), 1))
        outputs[:, self.learnt] = found[:, -np.count_nonzero(self.learnt) :]
        return outputs

    def fine_tune(
        self, X: Any, y: Floats, weights: Floats | None, params: Hyperparameters
    ) -> float:
        """Give each network's last layer one epoch on these rows, and return their mean loss.

        The layers before it may rest on large weights that cancel, which one step would ruin.
        """
        state = deepcopy(state_of(self.model))
        blend, loss, checkpoints = state.blend, 0.0, {}
        features = blend.features.values(state.schema.input_slots(X)[0])
        targets = y[:, self.learnt][:, -blend.outputs :]
        if blend.scales:
            for transform, column in zip(blend.transforms, targets.T, strict=False):
                if transform.log and column.min() <= 0:
                    raise InputError(
                        f"y goes down to {column.min():g}, but the model works with its logarithm: "
                        "fit again with these rows, or with log=False"
                    )
            targets = blend.decoder.encode(targets)
        total_weight = len(y) if weights is None else float(weights.sum())
        one_epoch = replace(params, max_iter=1)
        for index, member in enumerate(blend.members):
            settings = solver_settings(one_epoch, len(y), total_weight, "float64", seed=index)
            network, gain = member.network, 1.0
            if member.is_radial_basis:  # its units' values are tiny, and its weights huge
                settings, gain = replace(settings, alpha=0.0), np.exp(LOGISTIC_TAIL)
            seen = gain * forward(layers_of(network), features[:, member.inputs])[-1].inputs
            last = Network(network.sizes[-2:], output=network.output, init="zeros")
            last.parameters = network.parameters[-last.parameters.size :]
            last.weights[0][:] /= gain
            run = Run(
                last, (seen, targets, weights), settings, earlier=self._checkpoints.get(index)
            )
            checkpoints[index] = replace(run.complete(), log=np.empty((0, 2)))
            last.weights[0][:] *= gain
            network.parameters[-last.parameters.size :] = last.parameters
            loss += member.share * run.loss
        remark = "Trained further by partial_fit, so its error is no longer known."
        summary = structs.replace(state.summary, held_out=None, remarks=(remark,))
        self.model, self._checkpoints = Model(structs.replace(state, summary=summary)), checkpoints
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
    return FittedEnsemble(model, learnt, counted[0].astype(np.float64), losses)


def _longest_curve(model: Model, X: Any, y: pd.DataFrame) -> list[float]:
    """The loss by epoch of the blend's longest run, for `loss_curve_`."""
    curves = trace.losses.values() if (trace := trace_of(model)) else ()
    if len(curve := max(curves, key=len, default=np.empty(0))):
        return list(curve.tolist())
    # A constant and a Gaussian process have no epochs. On a scaled target the loss is 1 − R².
    found = model.score(X, y)
    return [found.get("log_loss", 0.0 if found.get("r2") is None else 1 - found["r2"])]
