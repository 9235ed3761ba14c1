"""The chance that a new measurement keeps a goal's limits, from a model's error bars."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from glassnet.arrays import Floats
from glassnet.design.goal import Goal
from glassnet.errors import InputError
from glassnet.model.model import Model
from glassnet.vocabulary import real_number

# The ends of the intervals at these levels trace the distribution, whatever its skew and tails.
_LEVELS = np.array([0.5, 0.8, 0.95, 0.99])
_SCORES = ndtri(np.concatenate([1 - _LEVELS[::-1], 1 + _LEVELS]) / 2)


def checked_confidence(confidence: object) -> float:
    try:
        if (level := real_number("confidence", confidence, below=1)) >= 0.5:
            return level
    except InputError:
        pass
    raise InputError(f"confidence must be at least 0.5 and below 1, not {confidence!r}")


def chance_within(model: Model, goal: Goal, X: pd.DataFrame) -> Floats:
    """For each row, the chance of keeping every limit. The targets' errors count as independent."""
    lows, highs = zip(*(model.interval(X, level) for level in _LEVELS), strict=True)
    quantiles = np.stack([*lows[::-1], *highs], axis=-1).reshape(len(X), len(goal.names), -1)
    chances = np.ones(len(X))
    for output in goal.windows:
        values, low, high = quantiles[:, output], goal.lows[output], goal.highs[output]
        if (period := goal.periods[output]) and np.isfinite(high - low):
            offsets = values.mean(axis=1, keepdims=True) - (low + high) / 2
            values = values - period * np.round(offsets / period)
        chances *= np.maximum(
            _share_below(values, high) + _share_below(-values[:, ::-1], -low) - 1, 0
        )
    return chances


def _share_below(quantiles: Floats, limit: float) -> Floats:
    """Of the measurements, those at or below the limit. Normal scores are interpolated."""
    upper = (quantiles <= limit).sum(axis=1).clip(1, len(_SCORES) - 1)
    before, after = (quantiles[np.arange(len(upper)), place] for place in (upper - 1, upper))
    # Quantiles are equal where a target is held at a limit of its own, such as 100%.
    steps = np.where(limit >= after, np.inf, -np.inf)
    np.divide(limit - before, after - before, out=steps, where=after > before)
    return np.asarray(ndtr(_SCORES[upper - 1] + steps * np.diff(_SCORES)[upper - 1]))
