"""`fit`: check what the caller gave, run the recipe, and wrap the result as a `Model`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike, DTypeLike

from glassnet.arrays import Floats
from glassnet.encoding.alignment import align_rows
from glassnet.encoding.prepare import Prepared, prepare
from glassnet.encoding.prior_knowledge import checked_knowledge
from glassnet.encoding.row_roles import RowRoles, combined_weights, group_numbers, row_times
from glassnet.encoding.scaling import input_ranges
from glassnet.fitting.compression import run_within_limits, worst_error
from glassnet.fitting.config import CONFIGS, RecipeConfig
from glassnet.fitting.dataset import Dataset, make_dataset
from glassnet.fitting.diagnostics import diagnose, held_out_error
from glassnet.fitting.options import FitOptions, checked_options, with_knowledge
from glassnet.fitting.recipe import CrossValidation, RecipeResult, run_recipe
from glassnet.fitting.splits import held_out_rows
from glassnet.fitting.training import TrainingPool
from glassnet.model import Model
from glassnet.model.domain import find_domain
from glassnet.model.findings import Finding, Tolerance
from glassnet.model.state import FitTrace, ModelState, Summary
from glassnet.model.support import Support, fit_support
from glassnet.parallel import one_blas_thread
from glassnet.progress import Progress, reporting
from glassnet.solvers.training import Callback

# Naming a loss keeps every row, so that two fits are scored on the same ones.
_ANY_LOSS = {"regression": "squared_error", "classification": "log_loss"}


def fit(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    effort: str | None = None,
    networks: int | None = None,
    max_weights: int | None = None,
    max_error: float | None = None,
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
        The inputs, a row for each case: numbers, text labels and missing values.
    y : data frame, Series, array or list
        One target or several, a row for each row of X. Each of several numeric targets is learnt
        from the rows that have it.
    task : {"regression", "classification"}, optional
        By default text, booleans and 0/1 are classes.
    effort : {"low", "normal", "high"}, default "normal"
        Low does about a third of the work on fewer candidates, and high three times as much.
    networks : int, optional
        The number of networks in the model.
    max_weights : int, optional
        The most weights in the whole model, for a microcontroller or a spreadsheet.
    max_error : float, optional
        Find the smallest model whose worst held-out error is within this, in the target's units.
        If there is none, the summary says so.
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
    time : column, array or True, optional
        When each row was measured: a column of X, an array of numbers or dates, or True for the
        rows' order. The model is then chosen, scored and calibrated by predicting forward. The
        column stays an input only if that helps on later rows.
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
        from all the rest is left out, and the summary says so.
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
    prepared = prepare(X, y, task=task, missing=missing, partly_measured=True, has_time=has_time)
    knowledge = checked_knowledge(prepared, log, monotonic, limits, periods)
    options = with_knowledge(options, knowledge, prepared.schema.task)
    sample_weight = align_rows(X, sample_weight, "sample_weight", prepared.notes.append)
    groups = align_rows(X, groups, "groups", prepared.notes.append)
    times, time_column = row_times(prepared, X, time)
    weights = combined_weights(prepared, sample_weight, class_weight)
    roles = RowRoles(weights, group_numbers(prepared, groups), times)
    with reporting(progress) as report, one_blas_thread():
        pool = TrainingPool(options, config, callback, report)
        prepared = _without_useless_time(prepared, time_column, roles, options)
        data = make_dataset(prepared, options, config, roles, validation)
        result = run_within_limits(data, options, config, pool)
        findings = diagnose(prepared, data, result, config, pool.stopped)
        if options.max_error:
            findings.insert(0, Tolerance(options.max_error, worst_error(data, result)))
        state = _model_state(prepared, data, result, findings, config)
        report(1.0, "done")
    return Model(state, _trace(prepared, data, result))


def _without_useless_time(
    prepared: Prepared, name: str | None, roles: RowRoles, options: FitOptions
) -> Prepared:
    """Keep the time as an input only if a quick fit predicts later rows clearly better with it."""
    names = [column.name for column in prepared.schema.inputs]
    if name not in names or len(names) == 1:
        return prepared
    without, quick = prepared.without_input(names.index(name)), CONFIGS["low"]
    loss = options.loss or _ANY_LOSS[prepared.schema.task]
    knowledge = replace(options.knowledge, logs_given=True)  # so that both have the same scale
    options = checked_options(loss=loss, seed=options.seed, n_jobs=options.n_jobs)
    options = replace(options, knowledge=knowledge)

    def tested(table: Prepared) -> CrossValidation | None:
        data = make_dataset(table, options, quick, roles)
        return run_recipe(data, options, quick, TrainingPool(options, quick)).cross_validation

    if (before := tested(without)) and (after := tested(prepared)):
        scorer = after.search.scorer
        gains = before.search.scorer.losses(before.selection.predictions)
        gains -= scorer.losses(after.selection.predictions)
        if gains.mean() > scorer.standard_error(gains):
            return prepared
    note = f"left out {name!r}, which orders the rows: as an input it did not help on later ones"
    return replace(without, notes=[*prepared.notes, note])


def _model_state(
    prepared: Prepared,
    data: Dataset,
    result: RecipeResult,
    findings: list[Finding],
    config: RecipeConfig,
) -> ModelState:
    rows, notes = result.plan.rows, prepared.notes[:]
    if all(ensemble.candidate.is_linear for ensemble in result.ensembles):
        rows = np.append(rows, data.far_rows.on_trend)
    if copies := int(data.copies.sum()) - len(data.rows):
        notes.append(
            f"{copies:,} of the rows are exact copies of others, and were held out with them"
        )
    ensembles = sorted(result.ensembles, key=lambda ensemble: -ensemble.weight)
    summary = Summary(
        int(np.maximum(data.copies[rows], 1).sum()),
        tuple(f"{one.weight:4.0%}  {len(one.networks)} × {one.candidate}" for one in ensembles),
        held_out_error(data, result.cross_validation) if result.cross_validation else None,
        tuple(map(str, findings)),
        tuple(notes),
    )
    ranges = input_ranges(prepared.schema.inputs, prepared.inputs, np.append(rows, data.rows))
    sample = data.slots[np.random.default_rng(0).permutation(data.rows)[: config.support_rows]]
    support, domain = _support(data, sample), find_domain(prepared.schema.inputs, sample)
    measured = input_ranges(prepared.schema.targets, data.targets.slots, data.rows)
    domain = structs.replace(domain, target_ranges=measured)
    return ModelState(
        prepared.schema, result.blend, ranges, result.uncertainty, summary, support, domain
    )


def _support(data: Dataset, sample: Floats) -> Support:
    complete = np.flatnonzero(~np.isnan(data.slots).any(axis=0))
    return fit_support(data.deskewed.lower(), sample, tuple(complete.tolist()))


def _trace(prepared: Prepared, data: Dataset, result: RecipeResult) -> FitTrace:
    trained = (one for one in result.ensembles if not one.candidate.is_gaussian_process)
    losses = {str(one.candidate): np.array(one.networks[0].losses) for one in trained}
    if not (tested := result.cross_validation) or isinstance(data.validation, np.ndarray):
        return FitTrace(np.empty(0, np.intp), np.empty((0, data.outputs)), losses)
    rows = held_out_rows(tested.search.folds)
    predictions = data.targets.in_units(tested.selection.predictions, rows)
    return FitTrace(np.flatnonzero(prepared.kept)[rows], predictions, losses)
