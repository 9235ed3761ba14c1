"""`fit`: check what the caller gave, run the recipe, and wrap the result as a `Model`."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from glassnet.arrays import Floats
from glassnet.encoding.prepare import Prepared, prepare, validation_slots
from glassnet.encoding.scaling import deskewed_features, standardized_features
from glassnet.encoding.schema import Schema
from glassnet.encoding.targets import encode_targets
from glassnet.fitting.crew import Crew, ProgressCallback
from glassnet.fitting.effort import EFFORTS
from glassnet.fitting.folds import Fold, Plan, plan_folds, plan_split
from glassnet.fitting.problem import Problem
from glassnet.fitting.recipe import cook
from glassnet.fitting.rows import groups_of, weights_of
from glassnet.fitting.verdict import summarise
from glassnet.fitting.wishes import Wishes, checked_wishes
from glassnet.model import Model
from glassnet.model.state import FitTrace, ModelState
from glassnet.network.losses import checked_loss
from glassnet.parallel import one_blas_thread
from glassnet.solvers.settings import TRAINING
from glassnet.solvers.training import Callback
from glassnet.vocabulary import real_number


def fit(
    X: Any,
    y: Any,
    *,
    task: str | None = None,
    effort: str | None = None,
    networks: int | None = None,
    max_weights: int | None = None,
    groups: Any = None,
    scale: bool | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | Mapping[Any, float] | None = None,
    missing: Sequence[str | float] = (),
    n_jobs: int | None = None,
    callback: Callback | None = None,
    progress: ProgressCallback | None = None,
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
    """Fit a model to arrays or data frames. Whatever is left out is chosen from the data.

    docs/fitting.md describes every argument, and the method.

    >>> x = np.linspace(0, 6, 40)
    >>> round(float(fit(x, np.sin(x), effort="low").predict([1.0])[0]), 3)
    0.841
    """
    given = dict(locals())
    wishes = checked_wishes(given, {name: given[name] for name in (*TRAINING, "seed")})
    prepared = prepare(X, y, task=task, missing=missing)
    crew = Crew(wishes.n_jobs, wishes.seed, callback, progress)
    with one_blas_thread():
        weights = weights_of(prepared, sample_weight, class_weight)
        problem, plan = _set_out(prepared, weights, groups, validation, wishes, crew.random)
        outcome = cook(problem, plan, wishes, crew)
        summary = summarise(problem, plan, outcome, prepared.notes, crew.stopped)
    if progress:
        progress(1.0, "done")

    ranges = _ranges(prepared.schema, prepared.inputs, weights)
    parts = ModelState(prepared.schema, outcome.blend, ranges, outcome.uncertainty, summary)
    held = np.empty(0, np.intp)
    outputs: Floats = np.empty((0, problem.outputs))
    if outcome.evidence and outcome.evidence.rows.max() < len(prepared.inputs):
        held = np.flatnonzero(prepared.kept)[outcome.evidence.rows]
        outputs = problem.targets.in_units(outcome.evidence.model)
    losses = {
        str(team.pick.entry.candidate): team.trials[0].progress.log[:, 0] for team in outcome.teams
    }
    return Model(parts, FitTrace(held, outputs, losses))


def _set_out(
    prepared: Prepared,
    weights: Floats | None,
    groups: Any,
    validation: object,
    wishes: Wishes,
    random: np.random.Generator,
) -> tuple[Problem, Plan]:
    """Scale the data, and decide which rows are held out. Rows of no weight play no part."""
    schema, slots, targets = prepared.schema, prepared.inputs, prepared.targets
    rows = np.arange(len(slots)) if weights is None else np.flatnonzero(weights)
    counted = slice(None) if len(rows) == len(slots) else rows  # a slice makes no copy
    learnt, owners = slots[counted], groups_of(prepared, groups)
    plain = standardized_features(schema.inputs, learnt, wishes.scale)
    evened = deskewed_features(plain, learnt) if wishes.scale else plain
    if validation is None:
        is_classification, effort = schema.task == "classification", EFFORTS[wishes.effort]
        plan = plan_folds(rows, slots, targets[:, 0], owners, is_classification, effort, random)
    elif isinstance(validation, Real):
        share = real_number("validation", validation, positive=True, below=1)
        plan = plan_split(rows, share, owners, random)
    else:
        more_slots, more_targets = validation_slots(schema, validation)
        plan = Plan(rows, [Fold(rows, len(slots) + np.arange(len(more_slots)))], validating=True)
        slots, targets = np.vstack([slots, more_slots]), np.vstack([targets, more_targets])
        weights = None if weights is None else np.concatenate([weights, np.ones(len(more_slots))])
    encoded = encode_targets(
        schema.targets, targets, rows, wishes.output, wishes.scale, robust=wishes.loss == "huber"
    )
    loss = wishes.loss or ("log_loss" if encoded.is_classification else "squared_error")
    loss = checked_loss(loss, encoded.output, encoded.values)
    return Problem(slots, encoded, loss, weights, plain, evened), plan


def _ranges(
    schema: Schema, slots: Floats, weights: Floats | None
) -> tuple[tuple[float, float] | None, ...]:
    counted = np.True_ if weights is None else (weights > 0)[:, None]
    lows = np.fmin.reduce(slots, axis=0, where=counted, initial=np.inf).tolist()
    highs = np.fmax.reduce(slots, axis=0, where=counted, initial=-np.inf).tolist()
    return tuple(
        (low, high) if column.categories is None and low <= high else None
        for column, low, high in zip(schema.inputs, lows, highs, strict=True)
    )
