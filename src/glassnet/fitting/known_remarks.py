"""What the rows say of what the caller knew: the formula, the stated errors and the limits."""

from collections.abc import Iterator

import numpy as np

from glassnet.columns.prepare import Prepared
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.recipe import RecipeResult
from glassnet.fitting.splits import held_out_rows
from glassnet.fitting.trend import Trend
from glassnet.model.state import FittedConstant, FittedFormula
from glassnet.notes import Note, counted, warning
from glassnet.tables.names import listed

_LEVEL = 0.95
_CHECKED_ROWS = 4_000
_LACK_OF_FIT = 4.0  # standard errors of the mean residual, in one part of an input's range
_PARTS = 5


def fitted_formula(trend: Trend) -> FittedFormula:
    from scipy.special import stdtrit

    estimate, (lows, highs), constants = trend.estimate, trend.equation.bounds, []
    halves = estimate.standard_errors * stdtrit(estimate.freedom, (1 + _LEVEL) / 2)
    ends = np.maximum(estimate.values - halves, lows), np.minimum(estimate.values + halves, highs)
    rows = np.column_stack([estimate.values, estimate.standard_errors, *ends]).tolist()
    for name, (value, *doubts) in zip(trend.equation.constants, rows, strict=True):
        constants.append(
            FittedConstant(name, value, *doubts[: 3 * bool(np.isfinite(doubts).all())])
        )
    return FittedFormula(trend.equation.formula.text, tuple(constants))


def known_remarks(prepared: Prepared, data: Dataset, result: RecipeResult) -> Iterator[Note]:
    if data.trend:
        yield from _formula_remarks(prepared, data, data.trend, result)
    if result.is_formula_alone and (data.base or data.slopes):
        part = "base" if data.base else "slopes"
        yield warning(f"The model is the formula alone, so the {part} played no part in it.")
    if data.doubts is not None:
        count = int(np.sum(np.isnan(data.targets.slots) & ~np.isnan(data.targets.values)))
        yield Note(
            f"{counted(count, 'result')} beyond a limit counted as that, and not as the limit "
            "itself. The stated error is for the measured ones."
        )
    if data.sigmas is not None and result.cross_validation:
        rows = held_out_rows(result.cross_validation.search.folds)
        means = result.cross_validation.selection.predictions
        errors = data.targets.in_units(result.decoder, means, rows) - data.targets.slots[rows]
        if len(sizes := (sizes := np.abs(errors / data.sigmas[rows]))[np.isfinite(sizes)]):
            ratio = float(np.sqrt(np.mean(sizes**2)))
            told = f"The held-out rows scatter {ratio:.3g} times as much as their stated errors"
            if abs(np.log(ratio + 1e-9)) < 0.15 + 2 / np.sqrt(len(sizes)):
                yield Note(f"{told}, so the two agree.")
            elif ratio > 1:
                yield warning(f"{told}, so those are too small, or the model misses something.")
            else:
                yield Note(f"{told}, so those are too large.")


def _formula_remarks(
    prepared: Prepared, data: Dataset, trend: Trend, result: RecipeResult
) -> Iterator[Note]:
    names, estimate = np.array(trend.equation.constants), trend.estimate
    if len(loose := names[~estimate.is_determined]):
        fault = "cannot tell apart" if len(loose) > 1 else "say nothing of"
        yield warning(
            f"The rows {fault} {listed(loose.tolist())}: other values fit as well, so no error is "
            "given. Write a number in place of one, or merge them."
        )
    margins = np.abs(estimate.values - trend.equation.bounds).min(axis=0, initial=np.inf)
    if len(held := names[margins <= 1e-4 * np.nan_to_num(estimate.standard_errors)]):
        yield warning(
            f"The best {listed(held.tolist())} is at a bound, so its error is only rough."
        )

    rows = data.rows[:: 1 + len(data.rows) // _CHECKED_ROWS]
    actual, alone = (
        data.targets.slots[rows, 0],
        data.targets.in_units(data.targets.decoder, np.zeros((len(rows), 1)), rows)[:, 0],
    )
    share = 1 - np.nanmean((actual - alone) ** 2) / (np.nanvar(actual) + 1e-300)
    told = f"The formula explains {max(share, 0):.2%} of the variance"
    if not result.is_formula_alone:
        assert result.cross_validation
        held_rows = held_out_rows(result.cross_validation.search.folds)
        means, truth = result.cross_validation.selection.predictions, data.targets.slots[held_rows]
        errors = data.targets.in_units(result.decoder, means, held_rows) - truth
        more = 1 - np.nanmean(errors**2) / (np.nanvar(truth) + 1e-300) - max(share, 0)
        kind = "a factor" if trend.equation.is_logged else "a term"
        reach = "does not depend on its inputs" if trend.hides_inputs else "fades beyond the rows"
        yield Note(f"{told}. The networks explain {max(more, 0):.2%} more, as {kind} that {reach}.")
    else:
        yield Note(f"{told}{'' if trend.is_alone else ', and networks added nothing to it'}.")
    if place := _worst_place(prepared, data, rows, actual - alone):
        advice = " The errors of its constants do not allow for that." * result.is_formula_alone
        yield Note(f"The formula is {place}.{advice}", is_warning=result.is_formula_alone)


def _worst_place(prepared: Prepared, data: Dataset, rows: np.ndarray, misses: np.ndarray) -> str:
    """The part of one input's range where the formula most clearly misses, if it does anywhere."""
    rows, misses = rows[~np.isnan(misses)], misses[~np.isnan(misses)]
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    sizes, clearest, told = data.targets.values[rows, 0] * np.sqrt(weights), _LACK_OF_FIT, ""
    if np.abs(misses).max() < 1e-9 * np.nanmax(np.abs(data.targets.slots[rows])):
        return ""
    columns = prepared.schema.inputs[: data.given_inputs]
    for column, values in zip(columns, data.slots[rows].T, strict=False):
        if np.isnan(values).all():
            continue
        edges = np.nanquantile(values, np.arange(1, _PARTS) / _PARTS)
        parts = values if column.categories else np.searchsorted(edges, values) + 0 * values
        for inside in (parts == part for part in np.unique(parts)):
            if inside.sum() < 4:
                continue
            noise = np.sqrt((sizes[inside].var(ddof=1) + sizes.var() / 2) / 1.5) + 1e-100
            if (clarity := abs(sizes[inside].mean()) * np.sqrt(inside.sum()) / noise) > clearest:
                some, miss = values[inside], float(misses[inside].mean())
                where = (
                    repr(column.categories[int(some[0])])
                    if column.categories
                    else f"from {some.min():.4g} to {some.max():.4g}"
                )
                way, clearest = "low" if miss > 0 else "high", clarity
                told = f"too {way}, by about {abs(miss):.3g}, where {column.name} is {where}"
    return told
