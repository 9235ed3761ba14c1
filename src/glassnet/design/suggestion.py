"""`suggest`: the next experiments, by Bayesian optimisation or active learning."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet import limits
from glassnet.arrays import Flags
from glassnet.columns.prepare import STATED_INPUTS
from glassnet.design.answers import answer_table, blank_predictions, keep_possible
from glassnet.design.arguments import Range, as_list, given_name, input_slot
from glassnet.design.campaign import POOL, Campaign
from glassnet.design.goal import Goal, checked_goal
from glassnet.design.other_columns import SheetRoles
from glassnet.design.outputs import output_names
from glassnet.design.restrictions import (
    Restrictions,
    Rules,
    checked_restrictions,
    search_space,
)
from glassnet.design.runs import Runs, read_runs
from glassnet.design.space import Space
from glassnet.design.success import Success
from glassnet.design.surrogate import Surrogate, features
from glassnet.errors import InputError, suggestion
from glassnet.fitting.domain import find_domain, value_ranges
from glassnet.fitting.fit import fit
from glassnet.model.model import Model, state_of, without_notes
from glassnet.model.state import Domain
from glassnet.notes import counted
from glassnet.parallel import one_blas_thread
from glassnet.progress import Progress, ProgressCallback, reporting
from glassnet.tables.names import listed
from glassnet.vocabulary import whole_number

_LEAST_ROWS = 3  # measured, to learn from
_LEAST_TO_JUDGE = 5  # results, and two more for each input
_MOST_ROWS_ALONE = 300  # for the Gaussian process, without networks
_LOG_RATIO = 1_000  # of a target's greatest value to its least, from which its logarithm is used
_FOR_ANY_MODEL = {"log", "missing", "n_jobs", "seed", "task", "callback"}
_LOGGER = logging.getLogger("glassnet")


def suggest(
    X: Any = None,
    y: Any = None,
    goal: Any = None,
    *,
    count: int = 4,
    candidates: Any = None,
    fixed: Mapping[Any, Any] | None = None,
    bounds: Mapping[Any, Any] | None = None,
    constraints: Sequence[str] | str | None = None,
    integers: Sequence[str | int] | bool | None = None,
    levels: Mapping[Any, Sequence[Any]] | None = None,
    steps: Mapping[Any, Any] | None = None,
    at_most: Sequence[Any] | None = None,
    same: Sequence[str | int] | str | None = None,
    failed: Any = None,
    progress: Progress = None,
    **settings: Any,
) -> pd.DataFrame:
    """Choose the next experiments: a diverse batch, which repeats no run.

    Until three runs have been measured, they fill the space evenly. After that they are chosen by
    a Gaussian process. For classes, more than 300 rows, or a setting that shapes the networks,
    `fit` is called too, and gives the predictions.

    Parameters
    ----------
    X, y : as for `fit`, optional
        The runs so far. A row whose targets are blank is a run under way, and one whose target is
        "failed" gave no result. Columns that number the runs, or follow from others, are not
        varied unless an argument names them.
    goal : str, number, tuple, dict or None
        As for `optimize`. None asks for the runs that would teach the model most.
    count : int, default 4
        The number of runs to choose.
    candidates : data frame or array, optional
        The runs that could be made. Without them, the search is within `bounds`.
    fixed, bounds, constraints, integers, levels, steps, at_most : optional
        As for `optimize`, but bounds may go beyond the data. They also filter `candidates`.
    same : list of inputs, optional
        Those that have one value in the whole batch, such as an oven's temperature.
    failed : number, str or list, optional
        Another mark of a failed run. Unless one is named, a value such as 9999 that is far from
        every other result is taken as one.
    progress : bool or callable, optional
        True draws a bar. A function is called as ``progress(fraction, stage)``.
    **settings
        Those of `fit`, such as `seed`, `missing`, `log` and `monotonic`.

    Returns
    -------
    pandas.DataFrame
        A row for each run, the most useful first, with the columns that `optimize` gives. Rows
        taken from `candidates` keep their index. Once a run has failed, the last column is the
        ``chance_of_failure``.

    Examples
    --------
    >>> x = np.array([0.0, 0.5, 1.0, 2.0, 2.5, 3.0])
    >>> round(float(suggest({"angle": x}, np.sin(x), "maximize")["angle"][0]))
    2
    """
    rules = Rules(fixed, bounds, constraints, integers, levels, steps, at_most, same)
    return next_round(X, y, goal, count, candidates, rules, failed, progress, settings).table


class Round(NamedTuple):
    """What `suggest` returns, with what it found on the way."""

    table: pd.DataFrame
    runs: Runs
    space: Space
    goal: Goal | None  # in the targets' own units
    chance_of_gain: float  # that some setting is truly better than every run; NaN if unknown


def next_round(
    X: Any,
    y: Any,
    goal: Any,
    count: int,
    candidates: Any,
    rules: Rules,
    failed: Any,
    progress: Progress,
    settings: dict[str, Any],
    sheet: SheetRoles | None = None,
) -> Round:
    count = whole_number("count", count, most=limits.ANSWERS)
    settings = _checked_settings(settings)
    random = np.random.default_rng(whole_number("seed", settings.get("seed", 0), 0))
    task = settings.get("task") or ("regression" if settings.get("loss") == "poisson" else None)
    with one_blas_thread():
        missing = settings.get("missing", ())
        runs = read_runs(X, y, goal, candidates, rules, task, missing, failed, sheet)
    targets = runs.schema.targets
    has_one_class = any(len(target.categories or ()) == 1 for target in targets)
    measured = value_ranges(targets, runs.outputs[:, : len(targets)], np.arange(len(runs.outputs)))
    # The goal may be a class that is yet to be seen.
    is_early = has_one_class or (runs.failed.any() and not runs.measured.any())
    wanted = None if goal is None or is_early else checked_goal(goal, targets, measured)
    every = np.vstack([runs.slots, runs.candidate_slots])
    ranges = value_ranges(runs.schema.inputs, every, np.arange(len(every)))
    *shared, same = vars(rules).values()
    restrictions = checked_restrictions(runs.schema, ranges, *shared)
    same = [input_slot(runs.schema, "same", key) for key in as_list(same)]
    logged_inputs, logs = _logarithms(runs, settings.get("log"))
    space, extent = _spaces(runs, ranges, restrictions, logged_inputs)

    with reporting(progress) as report, one_blas_thread():
        campaign = Campaign(runs, restrictions, space, extent, _success(runs, extent), random)
        surrogate, encoded, start = None, None, 0.0
        if _can_learn(runs):
            model = _fitted_networks(runs, settings, report)
            surrogate = Surrogate(runs, extent, logs, model, random)
            transforms, start = (state_of(model).decoder.transforms, 0.9) if model else ((), 0.0)
            if goal is not None:
                encoded = checked_goal(goal, targets, measured, transforms).encoded(surrogate.scale)
        inputs, slots, chance_of_gain = campaign.next_runs(
            surrogate,
            encoded,
            count,
            same,
            lambda done: report(start + (1 - start) * done, "choosing"),
        )
        predictions = (
            surrogate.predictions(slots) if surrogate else blank_predictions(targets, len(slots))
        )
        if surrogate and runs.schema.task == "regression":
            names = output_names(targets)
            exempt = {given_name("limits", key, names) for key in settings.get("limits", ())}
            exempt |= {name for name, how in zip(names, transforms, strict=False) if how.period}
            for target, seen in zip(targets, measured, strict=True):
                if seen and target.name not in exempt:
                    keep_possible(predictions, target, seen)
        if campaign.success:
            predictions["chance_of_failure"] = (1 - campaign.chances(slots)).round(2)
        report(1.0, "done")
    if len(inputs) < count:
        _LOGGER.warning(f"only {counted(len(inputs), 'new run')} could be found")
    # A process that has seen so few results is too sure of itself to call a campaign finished.
    if runs.measured.sum() < _LEAST_TO_JUDGE + 2 * np.sum(space.low < space.high):
        chance_of_gain = np.nan
    table = answer_table(runs.others.completed(inputs, slots), predictions)
    return Round(table, runs, space, wanted, chance_of_gain)


def _success(runs: Runs, extent: Space) -> Success | None:
    if not runs.failed.any():
        return None
    done = ~runs.under_way
    _LOGGER.warning(
        f"{runs.failed.sum():,} of {counted(int(done.sum()), 'run')} failed, so the new runs keep "
        "away from where failure is likely"
    )
    return Success(features(extent, runs.slots[done]), runs.failed[done])


def _checked_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Those that were really given."""
    known = list(inspect.signature(fit).parameters)
    for name in settings:
        if name not in known:
            options = [*known, *inspect.signature(suggest).parameters]
            raise InputError(f"suggest has no setting {name!r}{suggestion(name, options)}")
    return {
        name: value
        for name, value in settings.items()
        if value is not None and not (isinstance(value, Mapping) and not value)
    }


def _logarithms(runs: Runs, log: Any) -> tuple[tuple[int, ...] | None, Flags]:
    """The inputs that the caller named, if any, and whether each output is to be taken so."""
    least = np.fmin.reduce(runs.outputs, axis=0, initial=np.inf)
    if log is None or log is True:
        most = np.fmax.reduce(runs.outputs, axis=0, initial=-np.inf)
        return None, (least > 0) & (most > _LOG_RATIO * least)
    outputs = output_names(runs.schema.targets)
    names = {given_name("log", key, [*runs.schema.given, *outputs]) for key in as_list(log)}
    logs = np.isin(outputs, list(names))
    for output in np.flatnonzero(logs & (least <= 0)):
        raise InputError(
            f"{outputs[output]!r} has no logarithm, since it is {least[output]:g} in a run"
        )
    return tuple(k for k, column in enumerate(runs.schema.inputs) if column.name in names), logs


def _spaces(
    runs: Runs,
    ranges: Sequence[Range | None],
    restrictions: Restrictions,
    logged: tuple[int, ...] | None,
) -> tuple[Space, Space]:
    """Where to search, and the extent of that and of the runs together."""
    columns, every = runs.schema.inputs, np.vstack([runs.slots, runs.candidate_slots])
    shown = runs.slots if runs.candidates is None else runs.candidate_slots
    shown = shown[:: 1 + len(shown) // POOL]
    domain = find_domain(columns, shown, rows := np.arange(len(shown)))
    # A control run at 0 says nothing of whether the others are spread over decades.
    spread = (
        find_domain(columns, np.where(shown == 0, np.nan, shown), rows)
        if (shown == 0).any()
        else domain
    )
    logarithmic = spread.logarithmic if logged is None else logged
    if runs.candidates is not None:
        restrictions, domain = Restrictions(columns, {}, {}, (), set()), Domain(tuple(ranges))
    space = search_space(restrictions, ranges, domain, within_ranges=False)
    low = np.fmin.reduce(np.vstack([every, space.low]))
    high = np.fmax.reduce(np.vstack([every, space.high]))
    for slot in logged or ():
        if not (low[slot] >= 0 and high[slot] > 0 and space.numeric[slot]):
            raise InputError(f"{columns[slot].name!r} has no logarithm, since it is not positive")
    positive = np.where(every > 0, every, np.nan)
    positive = np.vstack([positive, np.where(space.low > 0, space.low, np.nan)])
    smallest = np.fmin.reduce(positive)
    smallest = np.where(np.isnan(smallest), high / _LOG_RATIO, smallest).tolist()
    held = np.flatnonzero(space.numeric & (low == high))
    if names := [columns[slot].name for slot in held if slot not in restrictions.bounds]:
        _LOGGER.warning(
            f"{listed(names, 5)} has one value so far, and keeps it unless given bounds"
        )
    blanks = tuple(np.flatnonzero(space.numeric & np.isnan(every).any(axis=0)).tolist())
    extent = replace(space, low=low, high=high, with_blanks=blanks)
    return space.with_logarithms(logarithmic, smallest), extent.with_logarithms(
        logarithmic, smallest
    )


def _can_learn(runs: Runs) -> bool:
    distinct = [np.unique(values[~np.isnan(values)]).size for values in runs.outputs.T]
    varies = (min if runs.schema.task == "classification" else max)(distinct) > 1
    enough = (~np.isnan(runs.outputs)).sum(axis=0).min() >= _LEAST_ROWS
    if not (enough and varies) and not runs.under_way.all():
        why = "are all the same" if enough else f"number fewer than {_LEAST_ROWS} for a target"
        _LOGGER.warning(f"the results so far {why}, so these runs only fill the space evenly")
    return bool(enough and varies)


def _fitted_networks(
    runs: Runs, settings: dict[str, Any], report: ProgressCallback
) -> Model | None:
    """None where the Gaussian process alone serves."""
    shaping = (
        settings.keys()
        - _FOR_ANY_MODEL
        - ({"effort"} if settings.get("effort") == "low" else set())
    )
    is_small = np.sum(runs.measured) <= _MOST_ROWS_ALONE
    if is_small and not shaping and runs.schema.task == "regression":
        return None
    X = runs.X[[column.name for column in runs.schema.inputs]] if "time" not in settings else runs.X
    X.attrs = X.attrs | {STATED_INPUTS: [column.name for column in runs.schema.inputs]}
    model = fit(X, runs.y, progress=lambda done, stage: report(0.9 * done, stage), **settings)
    return without_notes(model)
