"""`partial_fit` after an automatic fit: move each network's last layer towards the new rows.

The layers before it may rest on large weights that cancel, which a step of gradient descent would
ruin. The last layer is linear, so its step is solved for: it fits the new rows, and is penalised
for changing the answers on the rows of the first fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from msgspec import structs
from scipy.linalg import cho_factor, cho_solve

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.model.blend import with_wider_bounds
from glassnet.model.model import state_of
from glassnet.model.state import network_name
from glassnet.network.activations import activate
from glassnet.network.losses import row_losses
from glassnet.notes import warning
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import Affine

# What the model already knows counts as this many rows, at most. A classifier's are rows of the
# greatest curvature, each of which is worth about ten of the rows that it is sure of.
_MEMORY_ROWS = {"regression": 200, "classification": 20}
_OFFSET = 0.1  # moving every answer alike costs this much less, so a shift is not taken for a shape
_SAMPLE_ROWS = 2_000  # enough to measure the last layers' inputs
_RIDGE = 1e-2  # of a unit's mean variance: it damps what the first rows left undetermined
# The greatest curvature of each output's loss. Newton's steps with it never overshoot (Böhning).
_CURVATURES = {"identity": 1.0, "logistic": 0.25, "softmax": 0.5}
_CLASSIFIER_STEPS = 20  # for squared errors one step is exact
_REMARK = warning(
    "Trained further by partial_fit, so its error is not known and it has no error bars."
)


@dataclass(frozen=True)
class LastLayerUpdate:
    """For each network, the penalty P under which a step Δ of its last layer costs ΔᵀPΔ."""

    penalties: tuple[Floats, ...]

    @classmethod
    def for_rows(cls, model: Model, X: Any) -> Self:
        """X holds the rows that the model was fitted to."""
        memory, penalties = min(len(X), _MEMORY_ROWS[model.task]), []
        for units in _last_layer_inputs(model, X[:: 1 + len(X) // _SAMPLE_ROWS]):
            means, covariance = units.mean(axis=0), np.atleast_2d(np.cov(units.T, bias=True))
            ridge = _RIDGE * (np.trace(covariance) / len(means) or 1.0)
            ridges = np.diag([ridge] * (len(means) - 1) + [0.0])  # none on the biases
            penalties.append(memory * (covariance + ridges + _OFFSET * np.outer(means, means)))
        return cls(tuple(penalties))

    def apply(self, model: Model, X: Any, y: Floats, weights: Floats | None) -> tuple[Model, float]:
        """Return the updated model, and the mean loss that the rows had before the update."""
        state = state_of(model)
        decoder, loss = state.decoder, 0.0
        targets = y[:, -decoder.layout[-1][1].stop :]
        if decoder.scales:
            for transform, column in zip(decoder.transforms, targets.T, strict=False):
                if transform.log and column.min() <= 0:
                    raise InputError(
                        f"y goes down to {column.min():g}, but the model works with its logarithm: "
                        "fit again with these rows, or with log=False"
                    )
            targets = decoder.encode(targets)
        weights = np.ones(len(y)) if weights is None else weights / weights[weights > 0].mean()
        # The bound on a network's answers must leave room for the new targets.
        program, labels = with_wider_bounds(
            state.program, state.members, 2 * float(np.abs(targets).max())
        )
        names = list(map(network_name, range(len(labels))))
        each = zip(names, labels, _last_layer_inputs(model, X), self.penalties, strict=True)
        for name, label, units, penalty in each:
            layer = label.layers_before(program.results[name])[-1]
            wanted = targets[:, label.first_output :][:, : layer.size]
            loss += label.share * _step(layer, label.output, units, wanted, weights, penalty)
        program = program.select("outputs", "novelty", "unfamiliar", *names)
        summary = structs.replace(state.summary, held_out=None, remarks=(_REMARK,))
        return Model(structs.replace(state, program=program, members=labels, summary=summary)), loss


def _last_layer_inputs(model: Model, X: Any) -> Iterator[Floats]:
    """For each network, with a last column of ones for the biases."""
    state = state_of(model)
    layers = (state.program.results[network_name(index)] for index in range(len(state.members)))
    for units in Evaluator(layer.source for layer in layers)(state.schema.input_slots(X)[0]):
        yield np.column_stack([units, np.ones(len(units))])


def _step(
    layer: Affine, output: str, units: Floats, targets: Floats, weights: Floats, penalty: Floats
) -> float:
    """Change a network's last layer, and return its mean loss before that."""
    sums = units @ np.vstack([layer.weights, layer.biases])
    weighted = units.T * weights
    factor = cho_factor(penalty + weighted @ units)
    step = np.zeros((len(penalty), targets.shape[1]))
    for _ in range(1 if output == "identity" else _CLASSIFIER_STEPS):
        residuals = targets - activate(output, sums + units @ step)
        step += cho_solve(factor, weighted @ residuals / _CURVATURES[output] - penalty @ step)
    layer.weights, layer.biases = layer.weights + step[:-1], layer.biases + step[-1]
    loss = "squared_error" if output == "identity" else "log_loss"
    return float(np.average(row_losses(loss, output, sums, targets), weights=weights))
