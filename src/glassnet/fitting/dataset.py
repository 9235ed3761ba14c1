"""The encoded rows that every step of the recipe reads."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.measurements import Measurements
from glassnet.columns.prepare import Prepared
from glassnet.columns.row_roles import RowRoles
from glassnet.columns.schema import Column
from glassnet.fitting.base_model import BaseModel
from glassnet.fitting.components import count_components
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.equation import Equation
from glassnet.fitting.features import Features, select_features
from glassnet.fitting.logarithms import check_logs, choose_logs, target_transforms
from glassnet.fitting.options import FitOptions
from glassnet.fitting.outliers import FarRows, find_far_rows
from glassnet.fitting.prior_knowledge import PriorKnowledge
from glassnet.fitting.repeats import first_copies
from glassnet.fitting.scaling import deskewed_features, standardized_features, unclipped_features
from glassnet.fitting.slopes import Slopes
from glassnet.fitting.targets import Targets, encode_targets
from glassnet.fitting.trend import Trend
from glassnet.network.losses import checked_loss
from glassnet.program.graph import Value

_BLOCK_NUMBERS = 200_000


@dataclass(frozen=True)
class Dataset:
    columns: tuple[Column, ...]  # of the slots
    slots: Floats
    targets: Targets
    rows: Ints  # to learn from: not of weight 0, far from the rest, a copy, or given for validation
    copies: Ints  # for each row, how many of the table's rows it stands for
    twins: Ints  # for each row, the first that is the same, if copies were left as they are
    far_rows: FarRows
    weights: Floats | None
    groups: Ints | None
    times: Floats | None
    may_be_in_time_order: bool  # unless the caller has said that the order means nothing
    validation: Ints | float | None  # the caller's rows, or the share of rows to set aside
    standardized: Features
    deskewed: Features
    linear_features: Features  # which a line can follow however far it goes
    loss: str
    knowledge: PriorKnowledge  # the caller's, with the logarithms that were chosen
    directions: Floats  # for each slot: 1 or −1 if the targets are monotonic in it, and else 0
    target_components: int  # that stand for many correlated targets, or 0
    bound: float | None  # on the size of a hidden-layer network's answers, in scaled units
    huber_delta: float = 1.0  # in scaled units
    teachers: tuple[tuple[Ints, Value], ...] = ()  # for distillation, each with the rows it knows
    # What the caller knows, as known_parts.py builds it in:
    base: BaseModel | None = None  # whose outputs are the last slots
    trend: Trend | None = None
    slopes: Slopes | None = None
    sigmas: Floats | None = None  # (rows, targets), in the user's units
    precisions: Floats | None = None  # the factor in each row's weight that is due to its error
    doubts: Floats | None = None  # (rows, outputs): the deviation of an imputed target

    @property
    def outputs(self) -> int:
        return int(self.targets.values.shape[1])

    @property
    def is_classification(self) -> bool:
        return self.targets.is_classification

    @property
    def are_rows_exchangeable(self) -> bool:
        """Whether any row may be learnt from, in order to predict any other."""
        return self.groups is None and self.times is None and self.validation is None

    @property
    def given_inputs(self) -> int:
        return int(self.slots.shape[1] - (self.base.outputs if self.base else 0))

    def formula_slots(self, equation: Equation) -> list[int]:
        """Those that it reads, and a base's outputs if they follow from any of those."""
        slots = list(equation.slots.values())
        if self.base and not set(slots).isdisjoint(self.base.slots):
            slots += range(self.given_inputs, self.slots.shape[1])
        return slots

    def network_features(self, features: Features) -> Features:
        """Those that a network may take."""
        if not (self.trend and self.trend.hides_inputs):
            return features
        is_read = np.isin(features.slots, self.formula_slots(self.trend.equation))
        return (
            features
            if is_read.all()
            else select_features(features, np.flatnonzero(~is_read).tolist())
        )

    def is_repeated(self, rows: Ints) -> Flags:
        return np.asarray(np.bincount(self.twins)[self.twins[rows]] > 1)

    def bounded(self, answers: Floats) -> Floats:
        return answers if self.bound is None else answers.clip(-self.bound, self.bound)

    def teacher_of(self, rows: Ints) -> Value | None:
        return next((mean for known, mean in self.teachers if np.array_equal(known, rows)), None)

    def extremes(self, rows: Ints) -> Floats:
        """The least slots among these rows, and the greatest."""
        counted = np.isin(np.arange(len(self.slots)), rows)[:, None]
        return np.array(
            [end.reduce(self.slots, where=counted, initial=np.nan) for end in (np.fmin, np.fmax)]
        )

    def weights_at(self, rows: Ints) -> Floats | None:
        """With a mean of 1."""
        return None if self.weights is None else self.weights[rows] / self.weights[rows].mean()

    def values(self, features: Features, rows: Ints, dtype: str = "float64") -> Floats:
        """Made when needed, and in blocks, since they can be many times the size of the data."""
        values = np.empty((len(rows), features.count), dtype)
        step = 1 + _BLOCK_NUMBERS // max(features.count, self.slots.shape[1])
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            values[block] = features.values(self.slots[rows[block]], dtype)
        return values


def make_dataset(
    prepared: Prepared,
    options: FitOptions,
    config: RecipeConfig,
    roles: RowRoles,
    validation: tuple[Floats, Floats] | float | None = None,
    known: Measurements | None = None,
) -> Dataset:
    """Set far rows aside, merge each row's copies into its weight, and scale what is left.

    Validation rows that come apart from the table are put after its rows.
    """
    schema, slots, targets = prepared.schema, prepared.inputs, prepared.targets
    given = np.ones(len(slots)) if roles.weights is None else roles.weights
    given = np.where(np.isnan(targets).all(axis=1), 0.0, given)
    rows = np.flatnonzero(given)
    check_logs(schema, _rows_of(slots, rows), targets[rows], options.knowledge)
    known = known or Measurements()
    # A formula or a stated error may well account for a far row.
    is_informed = options.equation is not None or known.sigmas is not None
    far = FarRows(rows[:0], rows[:0]) if is_informed else _far_rows(prepared, rows, options)
    rows = np.setdiff1d(rows, np.concatenate(far), assume_unique=True)
    may_merge = roles.times is None and known.sides is None and known.sigmas is None
    first = first_copies(schema, slots, targets, rows) if may_merge else rows
    twins = np.arange(len(slots))
    if 0 < np.mean(np.bincount(first)[first] > 1) <= config.repeated_share:
        # New rows will repeat old ones too, so the search should see what that is worth.
        twins[rows], first = first, rows
    copies = np.bincount(first, minlength=len(slots))
    weights = np.bincount(first, given[rows], len(slots)).astype(np.float64)
    weights[np.concatenate(far)] = given[np.concatenate(far)]
    rows = np.flatnonzero(copies)
    counted = _rows_of(slots, rows)

    held: Ints | float | None = None
    scored, groups = rows, roles.groups
    if isinstance(validation, float):
        held = validation
    elif validation is not None:
        more_slots, more_targets = validation
        check_logs(schema, more_slots[:0], more_targets, options.knowledge)
        held = len(slots) + np.arange(len(more_slots))
        slots, targets = np.vstack([slots, more_slots]), np.vstack([targets, more_targets])
        twins = np.append(twins, held)
        weights, scored = np.append(weights, np.ones(len(held))), np.append(rows, held)
        groups = None if groups is None else np.append(groups, groups.max() + 1 + held)

    if not len(far.on_trend):  # which says that the line is straight as it stands
        measured = targets.copy()
        if known.sides is not None:
            measured[: len(known.sides)][known.sides != 0] = np.nan
        # A limit of 0 has no logarithm, whatever the measured rows say.
        keeps_targets = is_informed or bool((targets[np.isnan(measured)] <= 0).any())
        sample = _rows_of(slots, scored), measured[scored]
        chosen = choose_logs(schema, *sample, options, config, keeps_targets)
        options = replace(options, knowledge=chosen)
    knowledge = options.knowledge
    standardized = standardized_features(
        schema.inputs,
        counted,
        options.scale,
        knowledge.log_inputs,
        knowledge.input_periods,
        config.most_indicators,
    )
    deskewed = deskewed_features(standardized, counted) if options.scale else standardized
    linear_features = unclipped_features(standardized, even_outliers=bool(len(far.on_trend)))
    if any(column.name in knowledge.log_targets for column in schema.targets):
        # Or the prediction would grow exponentially along a long tail.
        standardized = linear_features = deskewed
    encoded = _encoded_targets(prepared, targets, rows, options, config)
    loss = options.loss or ("log_loss" if encoded.is_classification else "squared_error")
    is_curve = encoded.output == "identity" and targets.shape[1] >= config.min_curve_targets
    is_curve = is_curve and options.may_transform and not (knowledge.monotonic or options.loss)
    bound = config.answer_bound * max(1.0, float(np.nanmax(np.abs(encoded.values[rows]))))
    some_targets = encoded.values[rows[: config.component_rows]]
    return Dataset(
        columns=schema.inputs,
        slots=slots,
        targets=encoded,
        rows=rows,
        base=options.base,
        copies=copies,
        twins=twins,
        far_rows=far,
        weights=weights if np.ptp(weights[weights > 0]) else None,
        groups=groups,
        times=roles.times,
        may_be_in_time_order=roles.may_be_in_time_order,
        validation=held,
        standardized=standardized,
        deskewed=deskewed,
        linear_features=linear_features,
        loss=checked_loss(loss, encoded.output, np.nan_to_num(encoded.values[scored])),
        knowledge=knowledge,
        directions=np.array(
            [knowledge.monotonic.get(column.name, 0) for column in schema.inputs], float
        ),
        target_components=count_components(some_targets) if is_curve else 0,
        bound=bound if options.leaves_design_free and not encoded.is_classification else None,
    )


def _rows_of(slots: Floats, rows: Ints) -> Floats:
    return slots if len(rows) == len(slots) else slots[rows]  # a wide table is not copied


def _far_rows(prepared: Prepared, rows: Ints, options: FitOptions) -> FarRows:
    """None if the caller has named a loss, or a logarithm or period, under which far is near."""
    knowledge = options.knowledge
    names = {column.name for column in prepared.schema.targets}
    is_transformed = names & {*knowledge.log_targets, *knowledge.target_periods}
    if prepared.schema.task != "regression" or options.loss or is_transformed:
        return FarRows(rows[:0], rows[:0])
    far = find_far_rows(prepared.inputs, prepared.targets, rows)
    return (
        far._replace(on_trend=rows[:0]) if knowledge.log_inputs or knowledge.input_periods else far
    )


def _encoded_targets(
    prepared: Prepared, targets: Floats, rows: Ints, options: FitOptions, config: RecipeConfig
) -> Targets:
    columns, is_regression = prepared.schema.targets, prepared.schema.task == "regression"
    return encode_targets(
        columns,
        targets,
        rows,
        options.output or ("exp" if options.loss == "poisson" else None),
        options.scale,
        robust=options.loss == "huber",
        transforms=target_transforms(columns, targets[rows], options, config)
        if is_regression
        else (),
    )
