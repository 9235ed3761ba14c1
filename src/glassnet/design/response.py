"""A model as `optimize` sees it: the outputs at some slots, and how far they can be trusted.

A search calls it hundreds of times, so it skips the reading of tables that `predict` does.
"""

from dataclasses import replace

import numpy as np

from glassnet.arrays import Floats
from glassnet.design.outputs import OutputScale
from glassnet.model.state import ModelState

_WIDER = 2.5  # an error bar this many times the widest among the rows marks extrapolation,
_WIDE = 0.3  # if it is also this share of the target's standard deviation
_LEAST_PROBABILITY_SPREAD = 0.1  # a rare class may hardly vary over a sample
_FLOOR = 0.1  # keeps the logarithm of a score smooth at the centre of a cluster


class Response:
    def __init__(self, state: ModelState, only_familiar: bool) -> None:
        self._state, self._support = state, state.support if only_familiar else None
        self._low, self._high = np.array([seen or (-np.inf, np.inf) for seen in state.ranges]).T
        self.centers = np.reshape(state.domain.centers, (-1, len(state.ranges)))
        self._most_variance: Floats | None = None
        if self._support and state.uncertainty and len(self.centers):
            usual = self._means_and_variances(self.centers)[1].max(axis=0)
            self._most_variance = np.maximum(_WIDER**2 * usual, _WIDE**2)

    def evaluate(self, slots: Floats) -> Floats:
        """For each row, its outputs and then its novelty, which is above 0 if it is unfamiliar."""
        ratios: Floats = np.zeros(len(slots))
        if self._support:
            within = slots.clip(self._low, self._high)
            ratios = self._support.scores(within) / self._support.threshold
        if self._most_variance is None:
            means = self._state.blend.mean(slots)
        else:
            means, variances = self._means_and_variances(slots)
            ratios = np.maximum(ratios, (variances / self._most_variance).max(axis=1))
        novelties = np.log((ratios + _FLOOR) / (1 + _FLOOR))
        return np.column_stack([self._state.outputs(means), novelties])

    def scale(self, outputs: Floats) -> OutputScale:
        logs = [transform.log for transform in self._state.blend.transforms] or [
            False
        ] * outputs.shape[1]
        scale = OutputScale.of(outputs, np.array(logs))
        if self._state.schema.task == "regression":
            return scale
        return replace(scale, spreads=np.maximum(scale.spreads, _LEAST_PROBABILITY_SPREAD))

    def _means_and_variances(self, slots: Floats) -> tuple[Floats, Floats]:
        blend, uncertainty = self._state.blend, self._state.uncertainty
        assert uncertainty is not None
        features = blend.features.values(slots)
        means, spread = blend.mean_and_variance(features)
        return means, uncertainty.variances(slots, features, means, spread).observation
