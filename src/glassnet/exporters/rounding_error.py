"""Measure what float32 or fixed point costs, by running the program in it on made-up rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.exporters.fixed_arithmetic import from_integers, to_integers
from glassnet.exporters.sampling import rows_in_range
from glassnet.exporters.specification import ExportSpec
from glassnet.model.scores import nearest_turn
from glassnet.program.evaluation import Array, run
from glassnet.program.functions import TINY

ROWS = 4_000
# A difference matters above this share of the target's spread, or of the model's own error.
_OF_SPREAD, _OF_ERROR = 1e-3, 0.1
_USELESS_IN_FIXED_POINT = 2e-3  # of the spread


class Precision(NamedTuple):
    """A way of computing that is coarser than double precision."""

    name: str
    run: Callable[[Floats], dict[str, Floats]]  # from inputs to results, in the user's units
    rounded_inputs: Callable[[Floats], Floats]
    rounded_outputs: Callable[[Floats], Floats]
    useless_above: float = np.inf  # as a share of the target's spread


def coarse_precision(spec: ExportSpec) -> Precision | None:
    """None for double precision."""
    if fixed := spec.fixed:

        def rounding(bits: Array) -> Callable[[Floats], Floats]:
            return lambda numbers: from_integers(to_integers(numbers, bits), bits)

        ends = rounding(fixed.input_bits), rounding(fixed.output_bits)
        return Precision("fixed point", fixed.run, *ends, _USELESS_IN_FIXED_POINT)
    if spec.precision == "float64":
        return None

    def rounded(numbers: Floats) -> Floats:
        return numbers.astype(np.float32)

    return Precision("float32", lambda slots: run(spec.program, rounded(slots)), rounded, rounded)


def spreads(spec: ExportSpec, slots: Floats) -> Floats:
    """What counts as a large change in each output at each row. For a probability that is 1.

    Under a logarithm it is in proportion to the prediction, except for the least tenth of them.
    """
    if spec.model.classes is not None:
        return np.ones((len(slots), len(spec.outputs)))
    outputs, columns = spec.state.evaluate("outputs", slots), []
    for (transform, place), values in zip(spec.state.decoder.layout, outputs.T, strict=True):
        scale = spec.state.decoder.scales[place.start]
        if transform.period:
            values, scale = nearest_turn(values, values[0], transform.period), transform.period
        warped = np.log(np.maximum(values, TINY)) if transform.log else values
        spread = warped.std() if warped.std() > 1e-12 * np.abs(warped).max() else scale
        levels = np.maximum(values, np.quantile(values, 0.1))
        columns.append(spread * (levels if transform.log else np.ones(len(slots))))
    return np.column_stack(columns)


def differences(spec: ExportSpec, rounded: Floats, exact: Floats) -> Floats:
    """An angle that is out by a whole turn is not out at all."""
    nearest = spec.state.decoder.nearest(rounded.astype(np.float64), exact)
    return np.asarray(np.abs(nearest - exact))


@np.errstate(all="ignore")
def measure_rounding_error(spec: ExportSpec, coarse: Precision) -> tuple[list[str], list[str]]:
    """Return the findings in words, and a warning for each output that suffers."""
    slots = rows_in_range(spec, ROWS, seed=1)
    exact, rounded = run(spec.program, slots), coarse.run(slots)
    if not all(np.isfinite(result).all() for result in rounded.values()):
        raise InputError(
            f"this model's numbers are beyond {coarse.name}'s range: leave out --precision"
        )
    gaps, spread = differences(spec, rounded["outputs"], exact["outputs"]), spreads(spec, slots)
    where = f"on {ROWS:,} rows spread over the inputs' ranges"
    facts, warnings = [], []
    for name, columns, held_out_error in _groups(spec):
        worst, share = gaps[:, columns].max(), (gaps / spread)[:, columns].max()
        facts.append(f"In {coarse.name} the worst difference in {name} is {worst:.2g}, {where}.")
        if share > _OF_SPREAD or worst > _OF_ERROR * held_out_error:
            cause = _cause(spec, coarse, slots, exact["outputs"], spread, columns, share)
            warnings.append(
                f"{coarse.name} is too coarse for {name}, which is off by up to {worst:.2g}: "
                f"{cause}, or leave out --precision"
            )
            if share > coarse.useless_above:
                raise InputError(warnings[-1])
    if spec.level:
        ends = np.maximum(*(differences(spec, rounded[end], exact[end]) for end in ("low", "high")))
        widths = exact["high"] - exact["low"]
        for name, columns, _ in _groups(spec):
            worst = ends[:, columns].max()
            facts.append(f"That in the bounds of {name} is {worst:.2g}.")
            if (ends > _OF_SPREAD * spread + _OF_ERROR * widths)[:, columns].any():
                warnings.append(
                    f"{coarse.name} is too coarse for the bounds of {name}, which are off by up to "
                    f"{worst:.2g}: leave out --interval or --precision"
                )
    if "unfamiliar" in exact:
        wrong = np.count_nonzero((rounded["unfamiliar"] > 0) != (exact["unfamiliar"] > 0))
        facts.append(f"The unfamiliar flag differs on {wrong:,} of those rows.")
    return facts, warnings


def _groups(spec: ExportSpec) -> Iterator[tuple[str, slice, float]]:
    """What is reported on, with its place among the outputs and its RMSE on held-out rows."""
    if spec.model.classes is not None:
        yield "a probability", slice(None), np.inf
        return
    held_out = spec.state.summary.held_out
    for k, name in enumerate(spec.model.targets):
        error = held_out and held_out.model.get(name, {}).get("rmse")
        yield repr(name), slice(k, k + 1), error or np.inf


def _cause(
    spec: ExportSpec,
    coarse: Precision,
    slots: Floats,
    exact: Floats,
    spread: Floats,
    columns: slice,
    share: float,
) -> str:
    """Blame a column if rounding it alone explains much of the difference."""

    def explains(outputs: Floats) -> bool:
        return bool((differences(spec, outputs, exact) / spread)[:, columns].max() > share / 4)

    rounded = coarse.rounded_inputs(slots)
    coarseness = np.abs(rounded - slots) / np.minimum(np.abs(slots), np.ptp(slots, axis=0))
    for slot in np.argsort(-np.nan_to_num(coarseness).max(axis=0))[:3]:
        if remedy := _remedy(spec.inputs[slot].name, slots[:, slot]):
            one_rounded = np.where(np.arange(slots.shape[1]) == slot, rounded, slots)
            if explains(run(spec.program, one_rounded)["outputs"]):
                return remedy
    remedy = _remedy(spec.outputs[columns][0].name, exact[:, columns])
    if remedy and spec.model.classes is None and explains(coarse.rounded_outputs(exact)):
        return remedy
    return (
        "large weights cancel or magnify the rounding, so fit with a penalty (--alpha) "
        "or fewer weights (--max-weights)"
    )


def _remedy(name: str, column: Floats) -> str:
    if np.abs(column).min() > 10 * np.ptp(column):
        return f"{name!r} has a large offset, so subtract it before fitting"
    if 0 < 1e3 * column.min() < column.max():
        return f"{name!r} spans too many decades, so fit its logarithm in its place"
    return ""
