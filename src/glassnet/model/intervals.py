"""From the deviations of the scaled outputs to a program's `std` and intervals."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from glassnet.model.targets import TargetDecoder
from glassnet.program.graph import Affine, Constant, Parameter, Value, apply, clip

ERROR_BARS = "Error bars"  # the title of their section in an export
# The shares of observations at which an interval's width is calibrated.
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)


def normal_width(level: float) -> float:
    """Half the width, in standard deviations, that holds this share of a normal distribution."""
    return -NormalDist().inv_cdf((1 - level) / 2)


NORMAL_WIDTHS = np.array([normal_width(level) for level in LEVELS])


def interval_results(
    decoder: TargetDecoder,
    mean: Value,
    observation: Value,
    widths: ArrayLike,
    curve: Value | None = None,
    mean_decoder: TargetDecoder | None = None,
) -> dict[str, Value]:
    """The bounds read the parameter `normal_width`, which stands for the level.

    `observation` is the deviation of a new measurement, and `curve` that of the prediction about
    the true mean. `widths` has a row for each output: its half-widths at `LEVELS`, in deviations.
    Under a logarithm, `decoder` gives the median, and `mean_decoder` the prediction.
    """
    wanted, mean_decoder = Parameter("normal_width"), mean_decoder or decoder
    half = (observation * _calibrated(wanted, np.asarray(widths))).named("half_widths", ERROR_BARS)
    results = {"deviation": observation, "std": mean_decoder.deviations(mean, observation)}
    results["low"], results["high"] = decoder.bounds(mean, half)
    if curve:
        results["curve_std"] = mean_decoder.deviations(mean, curve)
        half = apply("min", half, curve * wanted)
        results["curve_low"], results["curve_high"] = mean_decoder.bounds(mean, half)
    return results


def _calibrated(wanted: Value, widths: np.ndarray) -> Value:
    """The ratio to the normal width is straight between the levels, and constant beyond them."""
    ratios, starts = widths / NORMAL_WIDTHS, Constant(NORMAL_WIDTHS[:-1], "start")
    slopes = np.diff(ratios) / np.diff(NORMAL_WIDTHS)
    along = clip(wanted, starts, Constant(NORMAL_WIDTHS[1:], "end")) - starts
    return (Affine(along, slopes.T, ratios[:, 0]) * wanted).named("widths", ERROR_BARS)
