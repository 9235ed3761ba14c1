"""`fit`: check what the caller gave, run the recipe, and wrap the result as a `Model`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from glassnet import limits as stated_limits
from glassnet.arrays import Floats
from glassnet.columns.measurements import (
    Measurements,
    checked_measurements,
    validation_slots,
    without_sigma,
)
from glassnet.columns.prepare import Prepared, prepare
from glassnet.columns.raw import align_rows
from glassnet.columns.row_roles import RowRoles, combined_weights, group_numbers, row_times
from glassnet.errors import InputError
from glassnet.fitting.assembly import TargetFit, fit_trace, model_state
from glassnet.fitting.base_model import BaseModel
from glassnet.fitting.compression import run_within_limits
from glassnet.fitting.config import CONFIGS, RecipeConfig
from glassnet.fitting.diagnostics import tolerance_note
from glassnet.fitting.equation import bound_equation
from glassnet.fitting.held_out_error import worst_error
from glassnet.fitting.known_parts import informed_dataset
from glassnet.fitting.options import FitOptions, checked_options, with_knowledge
from glassnet.fitting.prior_knowledge import checked_knowledge
from glassnet.fitting.recipe import run_recipe
from glassnet.fitting.time_inputs import with_useful_times
from glassnet.fitting.training import TrainingPool
from glassnet.model import Model
from glassnet.notes import log_warnings
from glassnet.parallel import one_blas_thread
from glassnet.program.formula import Formula
from glassnet.progress import Callback, Progress, reporting
from glassnet.vocabulary import real_number

Validation = tuple[Floats, Floats] | float | None


def fit(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    effort: str | None = None,
    networks: int | None = None,
    max_weights: int | None = None,
    max_error: float | None = None,
    formula: str | None = None,
    start: Mapping[str, float | tuple[float | None, float | None]] | None = None,
    base: Model | None = None,
    sigma: Any = None,
    slopes: Any = None,
    censored: Any = None,
    log: Sequence[str | int] | str | bool | None = None,
    monotonic: Mapping[Any, int] | None = None,
    limits: Mapping[Any, tuple[float | None, float | None]] | None = None,
    periods: Mapping[Any, float] | None = None,
    groups: Any = None,
    time: Any = None,
    scale: bool | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    missing: Sequence[str | float] = (),
    n_jobs: int | None = None,
    callback: Callback | None = None,
    progress: Progress = None,
    hidden: Sequence[int] | int | None = None,
    activation: str | None = None,
    output: str | None = None,
    init: str | None = None,
    loss: str | None = None,
    solver: str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    schedule: str | None = None,
    momentum: float | None = None,
    batch_size: int | None = None,
    shuffle: bool | None = None,
    alpha: float | None = None,
    validation: tuple[Any, Any] | float | None = None,
    patience: int | None = None,
    tol: float | None = None,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
) -> Model:
    """Fit a model to a table. Whatever you set is obeyed, and the rest is chosen from the data.

    Several kinds of network are compared by cross-validation, the best are blended, and the
    blend's error bars are calibrated on the held-out rows.

    Parameters
    ----------
    X : data frame, array, nested lists or dict of columns
        The inputs, a row for each case: numbers, text labels, dates and missing values. A date
        counts by its trend, season and hour, where those help on later rows.
    y : data frame, Series, array or list
        One target or several, a row for each row of X. Each is fitted alone, from the rows that
        have it. They share networks only if they are many and alike, as a curve's points are, or
        under `networks`, `hidden`, `output`, `max_weights` or `max_error`.
    task : {"regression", "classification"}, optional
        By default text, booleans and 0/1 are classes.
    effort : {"low", "normal", "high"}, default "normal"
        Low does about a third of the work on fewer candidates, and high three times as much.
    networks : int, optional
        The number of networks in the model. With a `formula`, 0 fits that alone.
    max_weights : int, optional
        The most weights in the whole model, for a microcontroller or a spreadsheet.
    max_error : float, optional
        Find the smallest model whose worst held-out error is within this, in the target's units.
        If there is none, the summary says so.
    formula : str, optional
        A law for the target, such as ``"A * exp(-E / (8.314 * T))"``. Each name that is not a
        column is a constant to fit, and networks learn what it leaves if that helps.
    start : dict, optional
        For a constant of the formula, a value to start from, or its bounds as (low, high).
    base : Model, optional
        A model of a cheaper or related source, on some or all of these inputs.
    sigma : array or column, optional
        The known standard deviation of each row's target.
    slopes : array or data frame, optional
        The target's slope along each input, shaped like X, with NaN where it is not known. For
        several targets, a dict of those by target.
    censored : array, optional
        -1 where the truth is below y, 1 where it is above, and 0 where y was measured. A cell
        such as ``"<0.8"`` needs no argument.
    log : list of columns or False, optional
        The inputs and targets to take logarithms of, or False for none. By default they are
        chosen from the data. A column is a name, or a position in X. An array y is named "y".
    monotonic : dict, optional
        For an input, 1 if every target never falls as it grows, or -1 if none ever rises.
    limits : dict, optional
        For a target, (low, high), which its predictions and intervals keep within. Either may be
        None.
    periods : dict, optional
        For an input or a target that wraps around, its period, such as 360 for degrees.
    groups : array or data frame, optional
        A label for each row. Rows with one label stay on one side of every split.
    time : column, array or bool, optional
        When each row was measured: a column of X, an array of numbers or dates, or True for the
        rows' order. The model is then chosen, scored and calibrated by predicting forward. The
        column stays an input only if that helps on later rows. By default, if the rows are found
        to drift, the stated error and the error bars are those for later rows. False says that
        the order means nothing.
    scale : bool, default True
        False gives the networks the numbers as they are.
    sample_weight : array, optional
        How much each row counts. A row of weight 0 plays no part.
    class_weight : "balanced" or dict, optional
        How much each class counts.
    missing : list, optional
        More values that mean missing, such as ``[-200]``. The model remembers them.
    n_jobs : int, optional
        The cores to use: all by default. The result does not depend on it.
    callback : callable, optional
        ``callback(epoch, loss)`` is called a few times a second. Returning True ends the fit.
    progress : bool or callable, optional
        True draws a bar. A function is called as ``progress(fraction, stage)``.
    hidden : int or sequence of int, optional
        The hidden layers' widths. ``()`` is a linear model.
    activation, output, init : str, optional
        The networks' design, as for `Network`.
    loss : {"squared_error", "huber", "log_loss", "poisson"}, optional
        Huber's loss discounts outliers, with its delta set from the residuals. The Poisson loss
        is for counts, and predicts the mean count. Unless a loss is named, a lone target very far
        from all the rest is not learnt from, though it counts in the stated error.
    solver : {"sgd", "adam", "rprop", "lbfgs", "lm", "bayes"}, optional
        How every network is trained.
    epochs, learning_rate, schedule, momentum, batch_size, shuffle : optional
        As for `train`. Only solvers that can use the settings given are tried.
    alpha, patience, tol, dtype : optional
        As for `train`: the L2 penalty, when to stop, and the precision.
    validation : (X, y) or float, optional
        Rows, or a share of the rows, that take the place of the folds and are not learnt from.
    seed : int, default 0
        The same call gives the same model on the same machine.

    Returns
    -------
    Model

    Examples
    --------
    >>> x = np.linspace(0, 6, 40)
    >>> round(float(fit(x, np.sin(x), effort="low").predict([1.0])[0]), 3)
    0.841
    """
    options = checked_options(**locals())
    config = CONFIGS[options.effort]
    task = task or ("regression" if options.loss == "poisson" else None)
    has_time = time is not None and time is not False
    law, (X, sigma) = None if formula is None else Formula(formula), without_sigma(X, sigma)
    prepared = prepare(
        X,
        y,
        task=task,
        missing=missing,
        partly_measured=True,
        censors=True,
        has_time=has_time,
        dates=True,
        named=(log, monotonic, periods),
        needed=[*(law.names if law else ()), *(base.inputs if isinstance(base, Model) else ())],
    ).with_blanks_as_labels()
    known = checked_measurements(prepared, X, y, sigma, slopes, censored)
    knowledge = checked_knowledge(prepared, log, monotonic, limits, periods)
    options = replace(
        options, equation=bound_equation(law, start, prepared.schema) if law else None
    )
    options = with_knowledge(options, knowledge, prepared.schema.task)
    sample_weight = align_rows(X, sample_weight, "sample_weight", prepared.notes.append)
    groups = align_rows(X, groups, "groups", prepared.notes.append)
    times, time_column = row_times(prepared, X, time)
    weights = combined_weights(prepared, sample_weight, class_weight)
    is_unordered = isinstance(time, bool | np.bool_) and not time
    roles = RowRoles(weights, group_numbers(prepared, groups), times, not is_unordered)
    _check_measured(prepared, weights)
    with reporting(progress) as report, one_blas_thread():
        pool = TrainingPool(options, config, callback, report)
        if law is None and base is None:  # which may need the time as an input
            prepared, roles = with_useful_times(prepared, time_column, roles, options)
        held = _checked_validation(prepared, validation)
        if base is not None:
            options = _with_base(options, BaseModel.of(base, prepared.schema))
        extended = options.base.added_to(prepared) if options.base else prepared
        fits = _fit_targets(extended, roles, known, held, options, pool)
        tolerance = options.max_error and tolerance_note(options.max_error, worst_error(*fits[0]))
        state = model_state(extended, fits, [tolerance] if tolerance else [], pool.stopped)
        report(1.0, "done")
    log_warnings([*state.summary.notes, *state.summary.remarks])
    return Model(state, fit_trace(prepared, fits))


def _with_base(options: FitOptions, base: BaseModel) -> FitOptions:
    """Its weights count towards the caller's cap."""
    if options.max_weights is None:
        return replace(options, base=base)
    if (weights := base.state.weight_count) >= options.max_weights:
        raise InputError(f"max_weights is {options.max_weights:,}, but base alone has {weights:,}")
    return replace(options, base=base, max_weights=options.max_weights - weights)


def _check_measured(prepared: Prepared, weights: Floats | None) -> None:
    """One value would pass for a constant that is known exactly."""
    targets = prepared.targets if weights is None else prepared.targets[weights > 0]
    for column, count in zip(
        prepared.schema.targets, (~np.isnan(targets)).sum(axis=0), strict=True
    ):
        if count < min(2, len(targets)):
            raise InputError(
                f"{column.name!r} has a value in {count} of the rows that count, which is too few "
                "to learn from: leave it out of the targets"
            )


def _checked_validation(prepared: Prepared, validation: object) -> Validation:
    if isinstance(validation, Real):
        return real_number("validation", validation, positive=True, below=1)
    return None if validation is None else validation_slots(prepared.schema, validation, True)


def _fit_targets(
    prepared: Prepared,
    roles: RowRoles,
    known: Measurements,
    validation: Validation,
    options: FitOptions,
    pool: TrainingPool,
) -> list[TargetFit]:
    """Each target alone, so that none is the worse for the others, unless they must share."""
    config, count = CONFIGS[options.effort], len(prepared.schema.targets)
    if count == 1 or _share_networks(prepared.targets, options, config):
        data = informed_dataset(prepared, options, config, roles, known, validation)
        return [TargetFit(data, run_within_limits(data, options, config, pool))]
    # The whole model must still fit in a workbook.
    config = replace(config, weights=min(config.weights, stated_limits.DOCUMENT_WEIGHTS // count))
    fits = []
    for position in range(count):
        held = validation
        if isinstance(validation, tuple):
            has = ~np.isnan(validation[1][:, position])
            held = (validation[0][has], validation[1][has][:, [position]]) if has.any() else None
        pool.restart(1 / (count - position))
        data = informed_dataset(
            prepared.with_target(position), options, config, roles, known.of_target(position), held
        )
        fits.append(TargetFit(data, run_recipe(data, options, config, pool)))
    return fits


def _share_networks(targets: Floats, options: FitOptions, config: RecipeConfig) -> bool:
    """Whether the caller has shaped or capped the model, or the targets are a curve's points."""
    count = targets.shape[1]
    is_shaped = options.hidden is not None or options.networks or options.output
    if is_shaped or options.max_weights or options.max_error or count > config.max_separate_targets:
        return True
    if count < config.min_curve_targets:
        return False
    correlations = pd.DataFrame(targets[: config.component_rows]).corr("spearman").abs().fillna(0)
    likest = (correlations - np.eye(count)).max()
    return bool(likest.median() > config.curve_correlation)
