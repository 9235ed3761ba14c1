"""What the runs so far say of every output: a Gaussian process for each, on a common scale.

If networks were fitted too, they give the means, and the processes only the covariances.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassnet.arrays import Flags, Floats, Ints
from glassnet.design.answers import (
    LEVEL,
    as_table,
    model_predictions,
    predictions_with_intervals,
)
from glassnet.design.outputs import OutputScale, model_outputs
from glassnet.design.posterior import Covariance, FittedPosterior
from glassnet.design.runs import Runs
from glassnet.design.space import Space
from glassnet.fitting.kernel import Kernel
from glassnet.fitting.kernel_machine import Posterior
from glassnet.model.model import Model, state_of

MOST_ROWS = 1_000  # that a process is conditioned on


class Surrogate:
    def __init__(
        self,
        runs: Runs,
        space: Space,
        logs: Flags,
        model: Model | None,
        random: np.random.Generator,
    ) -> None:
        self._space, self._model, self._targets = space, model, runs.schema.targets
        self.scale = OutputScale.of(runs.outputs, logs)
        if runs.schema.task == "regression":
            transforms = state_of(model).decoder.transforms if model else ()
            wraps = [bool(transform.period) for transform in transforms] or [False] * len(logs)
            powers = self.scale.normalizing_powers(runs.outputs)
            self.scale = replace(self.scale, powers=np.where(wraps, 1, powers))
        self._posteriors = []
        for values in self.scale.encode(runs.outputs).T:
            rows = random.permutation(np.flatnonzero(~np.isnan(values)))[:MOST_ROWS]
            self._posteriors.append(
                FittedPosterior(features(space, runs.slots[rows]), values[rows])
            )

    def means_and_deviations(self, slots: Floats, outputs: Ints) -> Floats:
        """Encoded, as (rows, the outputs' means and then their deviations)."""
        points, posteriors = features(self._space, slots), [self._posteriors[k] for k in outputs]
        moments = [posterior.means_and_variances(points) for posterior in posteriors]
        means, variances = np.transpose(moments, (1, 2, 0))
        if self._model:
            means = self.scale.encode(self.model_outputs(slots))[:, outputs]
        return np.hstack([means, np.sqrt(variances.clip(0))])

    def covariances(self, slots: Floats, outputs: Ints) -> list[Covariance]:
        points, posteriors = features(self._space, slots), [self._posteriors[k] for k in outputs]
        return [
            Covariance(posterior.kernel, points, posterior.basis(points))
            for posterior in posteriors
        ]

    def model_outputs(self, slots: Floats) -> Floats:
        assert self._model is not None
        return model_outputs(self._model, as_table(self._space.columns, slots))

    def predictions(self, slots: Floats) -> pd.DataFrame:
        if self._model:
            return model_predictions(self._model, as_table(self._space.columns, slots))
        intervals = [
            posterior.interval(features(self._space, slots), LEVEL)
            for posterior in self._posteriors
        ]
        decoded = map(self.scale.decode, np.transpose(intervals, (1, 2, 0)))
        return predictions_with_intervals([target.name for target in self._targets], *decoded)


def features(space: Space, slots: Floats) -> Floats:
    """Of about unit variance. A category counts as one input, however many indicators it has."""
    points = space.points(slots)
    points[:, : space.numeric.sum()] = (points[:, : space.numeric.sum()] - 0.5) * np.sqrt(12)
    return np.asarray(points * np.sqrt(points.shape[1] / len(space.columns)))


def prior_covariance(space: Space, slots: Floats, earlier: Floats, runs: int) -> Covariance:
    """For when the `earlier` runs taught nothing. Its length is about the spacing of `runs`."""
    points, free = features(space, slots), max(1, int(np.sum(space.low < space.high)))
    length = 2 * np.sqrt(points.shape[1] * free / len(space.columns)) * runs ** (-1 / free)
    ones = np.ones(points.shape[1])
    kernel = Kernel(ones, ones / (2 * length**2), np.array([1, 0.1, 0]), 0 * ones, (0, 0, 0), 1e-3)
    if not len(earlier):
        return Covariance(kernel, points, np.empty((0, len(points))))
    posterior = Posterior(kernel, features(space, earlier), np.zeros(len(earlier)))
    return Covariance(kernel, points, posterior.basis(points))
