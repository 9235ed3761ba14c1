"""A model as `optimize` sees it: the outputs at some slots, and how far they can be trusted.

A search calls it hundreds of times, so it skips the reading of tables that `predict` does.
"""

from dataclasses import replace

import numpy as np

from glassnet.arrays import Flags, Floats
from glassnet.design.chance import Forecast, Forecaster, normal_score
from glassnet.design.goal import Goal
from glassnet.design.outputs import OutputScale
from glassnet.design.scatter import Scatter, output_periods, scattered_forecast
from glassnet.model.scores import nearest_turn
from glassnet.program.evaluation import Evaluator

_WIDER = 2.5  # an error bar this many times the widest among the rows marks extrapolation,
_WIDE = 0.3  # if it is also this share of the target's standard deviation
_LEAST_PROBABILITY_SPREAD = 0.1  # a rare class may hardly vary over a sample
_FLOOR = 0.1  # keeps the logarithm of a score smooth at the centre of a cluster
_LEAST_DEVIATION = 1e-3  # in standard deviations of a target
_SCATTER_SAMPLES = 512
_VOID_NOVELTY = 100.0  # keeps the search from where a formula has no value


class Response:
    """Given `limits`, it has one more output: the normal score of the chance of keeping them.

    Where inputs scatter, `evaluate` averages over a few points, and `exactly` over many.
    """

    def __init__(
        self,
        scatter: Scatter,
        only_familiar: bool,
        limits: Goal | None,
        random: np.random.Generator,
    ) -> None:
        self._limits, self._state = limits, (state := scatter.state)
        results, ranges = state.program.results, state.domain.ranges
        self._low, self._high = np.array([seen or (-np.inf, np.inf) for seen in ranges]).T
        self.centers: Floats = np.array(state.domain.centers).reshape(-1, len(ranges))
        self.deviations = scatter.sample(_SCATTER_SAMPLES, random)
        self._cubature = scatter.cubature(random) if scatter.slots else None
        self._novelty = only_familiar and state.has("novelty") and Evaluator([results["novelty"]])
        self._outputs = self._results = Evaluator([results["outputs"]])
        self._forecaster = Forecaster(state)
        self._most_deviation: Floats | None = None
        if self._novelty and state.has("deviation") and len(self.centers):
            self._results = Evaluator([results["outputs"], results["deviation"]])
            usual = self._results(self.centers)[1].max(axis=0)
            self._most_deviation = np.maximum(_WIDER * usual, _WIDE)

    @property
    def is_approximate(self) -> bool:
        return self._cubature is not None

    def evaluate(self, slots: Floats) -> Floats:
        """For each row, its outputs and then its novelty, which is above 0 if it is unfamiliar."""
        slots, is_void = self._with_values(slots)
        outputs, novelties = self._at_setting(slots)
        novelties[is_void] = _VOID_NOVELTY
        means, spreads = self._moments(slots, outputs)
        if not self._limits:
            return np.column_stack([means, novelties])
        # The scatter counts as normal, and widens the error bars at the setting.
        forecast = self._forecaster(slots)
        widths = np.hypot(
            forecast.quantiles - outputs[..., None], spreads[..., None] * forecast.scores
        )
        if self.is_approximate:
            quantiles = means[..., None] + np.sign(forecast.scores) * widths
            forecast = forecast._replace(mean=means, quantiles=quantiles)
        chances = forecast.chance_within(self._limits)
        return np.column_stack([means, normal_score(chances), novelties])

    def exactly(self, slots: Floats) -> Floats:
        """As `evaluate`."""
        slots, is_void = self._with_values(slots)
        forecasts, novelties = self.forecasts(slots), self._at_setting(slots)[1]
        columns = [np.array([forecast.mean.mean(axis=0) for forecast in forecasts])]
        if self._limits:
            chances = [forecast.chance_within(self._limits).mean() for forecast in forecasts]
            columns.append(normal_score(np.array(chances)))
        return np.column_stack([*columns, np.where(is_void, _VOID_NOVELTY, novelties)])

    def forecasts(self, slots: Floats) -> list[Forecast]:
        """For each setting, over its scatter."""
        state, deviations = self._state, self.deviations
        return [scattered_forecast(state, self._forecaster, row, deviations) for row in slots]

    def scale(self, slots: Floats, outputs: Floats) -> OutputScale:
        """From a sample of points, and their outputs."""
        outputs, slots = outputs[:, :-1] if self._limits else outputs, self._with_values(slots)[0]
        logs = [transform.log for transform in self._state.decoder.transforms]
        scale = OutputScale.of(outputs, np.resize(logs, outputs.shape[1]))
        if self._limits:
            # A step in the chance's score then counts as the step in a target that would cause it.
            ends = Forecaster(self._state, [0.68])(slots).quantiles
            widths = scale.encode(ends[..., 1]) - scale.encode(ends[..., 0])
            some = slots[:: 1 + len(slots) // 32]
            means, spreads = self._moments(some, self._outputs(some)[0])
            scattered = np.median(scale.encode(means + spreads) - scale.encode(means), axis=0)
            deviations = np.hypot(np.median(widths, axis=0) / 2, scattered)
            spread = 1 / np.clip(deviations[self._limits.windows].min(), _LEAST_DEVIATION, 1)
            return OutputScale(
                np.append(scale.logs, False),
                np.append(scale.centers, 0),
                np.append(scale.spreads, spread),
            )
        if self._state.schema.task == "regression":
            return scale
        return replace(scale, spreads=np.maximum(scale.spreads, _LEAST_PROBABILITY_SPREAD))

    def _with_values(self, slots: Floats) -> tuple[Floats, Flags]:
        """With a typical row for each at which a formula has no value, and which those are."""
        if not self._state.summary.formula:
            return slots, np.zeros(len(slots), bool)
        is_void = ~np.isfinite(self._outputs(slots)[0].sum(axis=1))
        return np.where(is_void[:, None], self.centers[0], slots), is_void

    def _at_setting(self, slots: Floats) -> tuple[Floats, Floats]:
        """The outputs and the novelty."""
        results, ratios = self._results(slots), np.zeros(len(slots))
        if self._novelty:
            ratios = self._novelty(slots.clip(self._low, self._high))[0][:, 0] ** 2
        if self._most_deviation is not None:
            ratios = np.maximum(ratios, (results[1] / self._most_deviation).max(axis=1) ** 2)
        return results[0], np.log((ratios + _FLOOR) / (1 + _FLOOR))

    def _moments(self, slots: Floats, outputs: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation, under the scatter, of these settings' outputs."""
        if self._cubature is None:
            return outputs, np.zeros_like(outputs)
        points = (slots + self._cubature[:, None]).reshape(-1, slots.shape[1])
        around = self._outputs(points)[0].reshape(len(self._cubature), *outputs.shape)
        for output, period in enumerate(output_periods(self._state)):
            around[..., output] = nearest_turn(around[..., output], outputs[:, output], period)
        return around.mean(axis=0), around.std(axis=0)
