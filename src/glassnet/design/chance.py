"""The distribution of a new measurement, from a model's error bars, and its chance of passing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from glassnet.arrays import Floats
from glassnet.design.goal import Goal
from glassnet.errors import InputError
from glassnet.model.intervals import normal_width
from glassnet.model.scores import nearest_turn
from glassnet.model.state import ModelState
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import Constant, Parameter, Value, concatenate, needed_for
from glassnet.vocabulary import real_number

# The ends of the intervals at these levels trace the distribution, whatever its skew and tails.
_LEVELS = (0.5, 0.8, 0.95, 0.99)
# A search is drawn to where the model errs in its favour, so its doubt counts this many times.
_DOUBT_FACTOR = 1.7


class Forecast(NamedTuple):
    """Of a new measurement. The arrays are (rows, outputs), and the quantiles have a third axis."""

    mean: Floats
    std: Floats
    curve_std: Floats  # the part of `std` that is the model's doubt, and not noise
    quantiles: Floats
    scores: Floats  # the normal score of each quantile

    def share_below(self, output: int, limit: Floats | float) -> Floats:
        """The chance of being at or below the limit, whose last axis is the rows."""
        return _share_below(self.quantiles[:, output], self.scores, limit)

    def share_within(self, output: int, low: Floats | float, high: Floats | float) -> Floats:
        above = _share_below(-self.quantiles[:, output, ::-1], self.scores, -low)
        return np.maximum(self.share_below(output, high) + above - 1, 0)

    def near(self, references: Floats, periods: Floats) -> "Forecast":
        """With each angle moved by whole periods, to be nearest to its output's reference."""
        turns = np.zeros_like(self.mean)
        for output in np.flatnonzero((periods > 0) & np.isfinite(references)):
            angles = self.mean[:, output]
            turns[:, output] = nearest_turn(angles, references[output], periods[output]) - angles
        return self._replace(mean=self.mean + turns, quantiles=self.quantiles + turns[..., None])

    def chance_within(self, goal: Goal) -> Floats:
        """For each row that a search has found, the chance of keeping every limit.

        The errors of different targets count as independent.
        """
        near = self.near(goal.middles, goal.periods)
        shares = np.array([near.share_within(k, goal.lows[k], goal.highs[k]) for k in goal.windows])
        doubts = (self.curve_std / np.maximum(self.std, 1e-300)).T[list(goal.windows)]
        widened = ndtr(ndtri(shares.clip(0, 1)) / np.sqrt(1 + (_DOUBT_FACTOR**2 - 1) * doubts**2))
        return np.asarray(np.minimum(shares, widened).prod(axis=0))


class Forecaster:
    """From slots to a `Forecast`, in one pass. A model with no error bars is taken at its word."""

    def __init__(self, state: ModelState, levels: Sequence[float] = _LEVELS) -> None:
        results, widths = state.program.results, [normal_width(level) for level in levels]
        mean = results["outputs"]
        std = results.get("std") or mean * 0
        ends = [_at_width([results.get(end, mean) for end in ("low", "high")], w) for w in widths]
        quantiles = concatenate([low for low, _ in ends[::-1]] + [high for _, high in ends])
        self._evaluator = Evaluator([mean, std, results.get("curve_std") or std * 0, quantiles])
        self._scores = np.concatenate([-np.flip(widths), widths])

    def __call__(self, slots: Floats) -> Forecast:
        mean, std, curve_std, quantiles = self._evaluator(slots)
        quantiles = quantiles.reshape(len(slots), len(self._scores), mean.shape[1]).swapaxes(1, 2)
        return Forecast(mean, std, curve_std, quantiles, self._scores)


def checked_confidence(confidence: object) -> float:
    try:
        if (level := real_number("confidence", confidence, below=1)) >= 0.5:
            return level
    except InputError:
        pass
    raise InputError(f"confidence must be at least 0.5 and below 1, not {confidence!r}")


def normal_score(chances: Floats) -> Floats:
    """Held within limits, below which the prediction is the better guide for a search."""
    return np.asarray(ndtri(chances.clip(0.02, 1 - 1e-9)))


def _at_width(bounds: list[Value], width: float) -> list[Value]:
    """Only the steps that read the width are copied, so every level shares the networks."""
    copies: dict[Value, Value] = {}
    for value in needed_for(bounds):
        if isinstance(value, Parameter):
            copies[value] = Constant(width)
        elif not copies.keys().isdisjoint(value.arguments):
            copies[value] = value.with_arguments(*(copies.get(v, v) for v in value.arguments))
    return [copies.get(bound, bound) for bound in bounds]


def _share_below(quantiles: Floats, scores: Floats, limit: Floats | float) -> Floats:
    """Normal scores are interpolated between the quantiles, and extended beyond them."""
    limits = np.asarray(limit)
    upper = (quantiles <= limits[..., None]).sum(axis=-1).clip(1, len(scores) - 1)
    before, after = (quantiles[np.arange(len(quantiles)), place] for place in (upper - 1, upper))
    # Quantiles are equal where a target is held at a limit of its own, such as 100%.
    steps = np.where(limits >= after, np.inf, -np.inf)
    np.divide(limits - before, after - before, out=steps, where=after > before)
    return np.asarray(ndtr(scores[upper - 1] + steps * np.diff(scores)[upper - 1]))
