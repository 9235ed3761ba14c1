"""Tolerances: how the inputs scatter about a setting, and what a model gives over that scatter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri
from scipy.stats import norm, qmc

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.design.arguments import Range, by_slot, read_number
from glassnet.design.chance import Forecast, Forecaster
from glassnet.errors import InputError
from glassnet.model.intervals import normal_width
from glassnet.model.state import ModelState
from glassnet.tables.names import listed

_LEAST_PAIRS = 6  # of cubature points
_STRAYING = 0.02  # the share of the scatter that may leave the data without a warning


@dataclass(frozen=True)
class Scatter:
    """The inputs deviate from their setting independently."""

    state: ModelState
    distributions: Mapping[int, Any]  # of the deviation, by slot

    @classmethod
    def of(cls, state: ModelState, tolerances: Any) -> "Scatter":
        given = by_slot(state.schema, "tolerances", tolerances)
        distributions = {
            slot: _distribution(state.schema.inputs[slot], state.domain.ranges[slot], given[slot])
            for slot in sorted(given)
        }
        return cls(state, {slot: spread for slot, spread in distributions.items() if spread})

    @property
    def slots(self) -> list[int]:
        return list(self.distributions)

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Return (count, inputs) deviations, from a Sobol sequence."""
        if not self.distributions:
            return self._deviations(np.empty((1, 0)))
        shares = qmc.Sobol(len(self.distributions), seed=random).random(count)
        return self._deviations((np.floor(shares * count) + 0.5) / count)

    def cubature(self, random: np.random.Generator) -> Floats:
        """A few deviations in opposite pairs, which average a cubic of normal inputs exactly."""
        width = len(self.distributions)
        pairs = max(_LEAST_PAIRS, width)
        sizes = np.tile(ndtri(0.5 + (np.arange(pairs) + 0.5) / (2 * pairs)), (width, 1))
        scores = random.permuted(sizes, axis=1).T * random.choice([-1, 1], (pairs, width))
        left, _, right = np.linalg.svd(scores, full_matrices=False)
        scores = np.sqrt(pairs) * left @ right  # uncorrelated, and of variance 1
        return self._deviations(ndtr(np.vstack([scores, -scores]).clip(-8, 8)))

    def straying_notes(self, slots: Floats) -> Iterator[str]:
        """A warning if many of these rows, which scatter about one setting, leave the data."""
        share = self.state.evaluate("unfamiliar", slots).mean()
        if share <= _STRAYING:
            return
        beyond = [
            self.state.schema.inputs[slot].name
            for slot, (low, high) in self.state.domain.ends().items()
            if np.mean((slots[:, slot] < low) | (slots[:, slot] > high)) > _STRAYING / 4
        ]
        where = f"outside the data's range of {listed(beyond, 5)}"
        yield (
            (f"{share:.0%} of the scatter" if len(slots) > 1 else "the setting")
            + f" lies {where if beyond else 'where the inputs are unlike the training rows'}, "
            "so the figures may be far off: measure there too"
        )

    def _deviations(self, shares: Floats) -> Floats:
        deviations = np.zeros((len(shares), len(self.state.schema.inputs)))
        for column, (slot, distribution) in zip(shares.T, self.distributions.items(), strict=True):
            deviations[:, slot] = distribution.ppf(column)
        return deviations


def scattered_forecast(
    state: ModelState, forecaster: Forecaster, setting: Floats, deviations: Floats
) -> Forecast:
    """For each deviation from the setting. Angles stay near the setting's, and so do not wrap."""
    forecast = forecaster(np.vstack([setting, setting + deviations]))
    if not np.isfinite(forecast.quantiles).all():
        raise InputError("these inputs and tolerances are too extreme for this model")
    forecast = forecast.near(forecast.mean[0], output_periods(state))
    mean, std, curve_std, quantiles, scores = forecast
    return Forecast(mean[1:], std[1:], curve_std[1:], quantiles[1:], scores)


def output_periods(state: ModelState) -> Floats:
    """0 for an output that does not wrap around."""
    periods = [transform.period or 0.0 for transform in state.decoder.transforms]
    return np.resize(periods, state.program.results["outputs"].size)


def pooled_interval(forecast: Forecast, output: int, level: float) -> tuple[float, float]:
    """The bounds that hold this share of the measurements at all the rows together."""
    widths = np.abs(forecast.scores) - normal_width(level)
    if len(forecast.mean) == 1 and (widths == 0).any():
        low, high = forecast.quantiles[0, output, widths == 0]
        return low, high
    least, most = forecast.quantiles[:, output].min(), forecast.quantiles[:, output].max()

    def quantile(share: float) -> float:
        def excess(limit: float) -> float:
            return float(forecast.share_below(output, limit).mean() - share)

        if excess(least) >= 0:
            return float(least)
        return float(brentq(excess, least, most, xtol=1e-9 * (most - least)))

    return quantile((1 - level) / 2), quantile((1 + level) / 2)


def _distribution(column: Column, seen: Range | None, tolerance: Any) -> Any:
    """None for a tolerance of 0."""
    if column.categories is not None:
        raise InputError(f"{column.name!r} is a category, so it cannot have a tolerance")
    if hasattr(tolerance, "ppf"):
        try:
            quartiles = np.asarray(tolerance.ppf([[0.25], [0.75]]), float)
        except TypeError:  # it was given no shape
            quartiles = np.array([])
        if quartiles.size == 2 and np.isfinite(quartiles).all():
            return tolerance
        raise InputError(
            f"the tolerance of {column.name!r} is not one distribution with valid parameters, "
            "such as scipy.stats.uniform(-1, 2)"
        )
    is_plain = np.ndim(tolerance) == 0 and not isinstance(tolerance, bool)
    deviation = read_number(column, seen, tolerance) if is_plain else np.nan
    if not 0 <= deviation < np.inf:
        raise InputError(
            f"the tolerance of {column.name!r} cannot be {tolerance!r}: give a standard deviation, "
            "which is never negative, or a frozen SciPy distribution of the deviation"
        )
    return norm(0, deviation) if deviation else None
