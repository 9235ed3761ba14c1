"""A model as `optimize` sees it: the outputs at some slots, and how far they can be trusted.

A search calls it hundreds of times, so where it can, it skips the reading of tables that
`predict` does.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from glassnet.arrays import Floats
from glassnet.design.answers import as_table
from glassnet.design.chance import chance_within
from glassnet.design.goal import Goal
from glassnet.design.outputs import OutputScale
from glassnet.model.model import Model, state_of
from glassnet.program.evaluation import Evaluator

_WIDER = 2.5  # an error bar this many times the widest among the rows marks extrapolation,
_WIDE = 0.3  # if it is also this share of the target's standard deviation
_LEAST_PROBABILITY_SPREAD = 0.1  # a rare class may hardly vary over a sample
_FLOOR = 0.1  # keeps the logarithm of a score smooth at the centre of a cluster
_CHANCES = (0.02, 1 - 1e-9)  # below these, the prediction is the better guide to a limit
_LEAST_DEVIATION = 1e-3  # in standard deviations of a target


class Response:
    """Given `limits`, it has one more output: the normal score of the chance of keeping them."""

    def __init__(self, model: Model, only_familiar: bool, limits: Goal | None) -> None:
        self._model, self._limits, state = model, limits, state_of(model)
        self._state, results = state, state.program.results
        ranges = state.domain.ranges
        self._low, self._high = np.array([seen or (-np.inf, np.inf) for seen in ranges]).T
        self.centers: Floats = np.array(state.domain.centers).reshape(-1, len(ranges))
        self._novelty = only_familiar and state.has("novelty") and Evaluator([results["novelty"]])
        self._results = Evaluator([results["outputs"]])
        self._most_deviation: Floats | None = None
        if self._novelty and state.has("deviation") and len(self.centers):
            self._results = Evaluator([results["outputs"], results["deviation"]])
            usual = self._results(self.centers)[1].max(axis=0)
            self._most_deviation = np.maximum(_WIDER * usual, _WIDE)

    def evaluate(self, slots: Floats) -> Floats:
        """For each row, its outputs and then its novelty, which is above 0 if it is unfamiliar."""
        outputs, ratios = self._results(slots), np.zeros(len(slots))
        if self._novelty:
            ratios = self._novelty(slots.clip(self._low, self._high))[0][:, 0] ** 2
        if self._most_deviation is not None:
            ratios = np.maximum(ratios, (outputs.pop() / self._most_deviation).max(axis=1) ** 2)
        novelties = np.log((ratios + _FLOOR) / (1 + _FLOOR))
        if self._limits:
            X = as_table(self._state.schema.inputs, slots)
            outputs.append(ndtri(chance_within(self._model, self._limits, X).clip(*_CHANCES)))
        return np.column_stack([*outputs, novelties])

    def scale(self, slots: Floats, outputs: Floats) -> OutputScale:
        """From a sample of points, and their outputs."""
        outputs = outputs[:, :-1] if self._limits else outputs
        logs = [transform.log for transform in self._state.decoder.transforms]
        scale = OutputScale.of(outputs, np.resize(logs, outputs.shape[1]))
        if self._limits:
            # A step in the chance's score then counts as the step in a target that would cause it.
            ends = self._model.interval(as_table(self._state.schema.inputs, slots), 0.68)
            low, high = (scale.encode(end.reshape(outputs.shape)) for end in ends)
            deviation = np.median(high - low, axis=0)[self._limits.windows].min() / 2
            spread = 1 / np.clip(deviation, _LEAST_DEVIATION, 1)
            return OutputScale(
                np.append(scale.logs, False),
                np.append(scale.centers, 0),
                np.append(scale.spreads, spread),
            )
        if self._state.schema.task == "regression":
            return scale
        return replace(scale, spreads=np.maximum(scale.spreads, _LEAST_PROBABILITY_SPREAD))
