"""Check that the parts read from a file fit together, so that no later step can trip on them."""

from collections.abc import Sequence

import numpy as np

from glassnet import limits
from glassnet.encoding.operations import (
    FUNCTIONS,
    MISSING,
    Elementwise,
    Expression,
    Gather,
    MatrixProduct,
    Parameter,
    ReadCategory,
    ReadNumber,
    walk,
)
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.encoding.schema import Schema
from glassnet.encoding.targets import class_outputs
from glassnet.model.blend import Blend
from glassnet.model.domain import Domain
from glassnet.model.state import HeldOut, ModelState
from glassnet.model.support import Support
from glassnet.model.uncertainty import LEVELS, Matrix, Uncertainty, Version1Uncertainty


def check_state(state: ModelState) -> None:
    """Raise ValueError, naming the part at fault."""
    schema, blend = state.schema, state.blend
    _check_schema(schema)
    _require(len(state.ranges) == len(schema.inputs), "ranges")
    _check_features(blend.features, schema)
    _check_blend(blend, schema)
    if state.uncertainty is not None:
        _check_uncertainty(state.uncertainty, blend, schema)
    if state.support is not None:
        _check_support(state.support, schema)
    _check_domain(state.domain, schema)
    if state.summary.held_out is not None:
        _check_held_out(state.summary.held_out, schema)


def _require(condition: object, part: str) -> None:
    if not condition:
        raise ValueError(f"its {part} do not fit the rest")


def _distinct_within(indices: Sequence[int], count: int) -> bool:
    return len(set(indices)) == len(indices) and all(0 <= index < count for index in indices)


def _check_schema(schema: Schema) -> None:
    for columns in (schema.inputs, schema.targets):
        _require(0 < len(columns) == len({column.name for column in columns}), "column names")
        _require(all(column.categories != () for column in columns), "categories")
    _require({column.name for column in schema.inputs} <= set(schema.given), "column names")
    _require(len({target.categories is None for target in schema.targets}) == 1, "targets")


def _check_domain(domain: Domain, schema: Schema) -> None:
    numeric = {slot for slot, column in enumerate(schema.inputs) if column.categories is None}
    lists = [domain.whole, domain.logarithmic, *(mixture.inputs for mixture in domain.mixtures)]
    _require(all(set(slots) <= numeric for slots in lists), "kinds of input")
    _require(len(domain.target_ranges) in (0, len(schema.targets)), "ranges")
    for center in domain.centers:
        _require(len(center) == len(schema.inputs), "centres")
        for value, column in zip(center, schema.inputs, strict=True):
            _require(not column.categories or value in range(len(column.categories)), "centres")


def _check_features(program: FeatureProgram, schema: Schema) -> None:
    _require(0 < len(program.stages) == len({stage.name for stage in program.stages}), "features")
    earlier = 0
    for stage in program.stages:
        lengths = {len(column) for column in stage.table.values()}
        _require(len(lengths) == 1 and stage.count > 0, "features")
        nodes = list(walk(stage.formula))
        _require(not all(isinstance(node, Parameter | Elementwise) for node in nodes), "features")
        _require(all(_is_valid(node, stage, earlier, schema) for node in nodes), "features")
        earlier += stage.count
    with np.errstate(all="ignore"):  # this finds a scale of 0, for example
        all_missing = program.values(np.full((1, len(schema.inputs)), np.nan))
    _require(np.isfinite(all_missing).all(), "features")


def _is_valid(node: Expression, stage: Stage, earlier: int, schema: Schema) -> bool:
    """Whether an operation finds all that it reads, in a stage after `earlier` features."""

    def has(name: str, kind: str = "f", axes: int = 1) -> bool:
        column = stage.table.get(name)
        return column is not None and (column.dtype.kind, column.ndim) == (kind, axes)

    def within(name: str, start: int, stop: object) -> bool:
        return has(name, "i") and all((start <= stage.table[name]) & (stage.table[name] < stop))

    match node:
        case Parameter(column):
            return has(column)
        case ReadNumber(slot, fill):
            return within(slot, 0, len(schema.inputs)) and has(fill)
        case ReadCategory(slot, category, fill):
            counts = np.array([len(column.categories or ()) for column in schema.inputs])
            known = within(slot, 0, len(counts)) and has(fill)
            return known and within(category, MISSING, counts[stage.table[slot]])
        case Gather(source):
            return within(source, 0, earlier)
        case MatrixProduct(weights, start):
            return has(weights, axes=2) and 0 <= start < stage.sources(node).stop <= earlier
        case Elementwise(name, arguments):
            if (function := FUNCTIONS.get(name)) is None:
                return False
            varying = len(function.slopes)
            return (
                len(arguments) == varying + function.parameters
                and not all(isinstance(argument, Parameter) for argument in arguments)
                and all(isinstance(argument, Parameter) for argument in arguments[varying:])
            )


def _check_blend(blend: Blend, schema: Schema) -> None:
    _require(0 < len(blend.members) <= limits.NETWORKS, "networks")
    for member in blend.members:
        sizes = member.network.sizes
        _require((sizes[0], sizes[-1]) == (len(member.inputs), blend.outputs), "networks")
        _require(_distinct_within(member.inputs, blend.features.count), "networks")
        _require(member.share >= 0, "shares")
    _require(abs(sum(member.share for member in blend.members) - 1) < 1e-9, "shares")
    if schema.task == "regression":
        _require(blend.outputs == len(blend.centers) == len(blend.scales), "scales")
        _require(min(blend.scales) > 0, "scales")
        layout = blend.decoder.layout
        _require(
            (len(layout), layout[-1][1].stop) == (len(schema.targets), blend.outputs), "scales"
        )
    else:
        _require(not (blend.scales or blend.transforms), "classes")
        _require(class_outputs(schema.targets, blend.outputs)[-1].stop == blend.outputs, "classes")


def _has_shape(matrix: Matrix, rows: int, columns: int) -> bool:
    return len(matrix) == rows > 0 and all(len(row) == columns for row in matrix)


def _check_uncertainty(
    uncertainty: Uncertainty | Version1Uncertainty, blend: Blend, schema: Schema
) -> None:
    targets, sizes = len(blend.scales), uncertainty.noise.sizes
    if isinstance(uncertainty, Uncertainty):
        inputs, count = uncertainty.noise_inputs, uncertainty.features.count
        _check_calibration(uncertainty, targets, schema)
    else:
        inputs, count = uncertainty.inputs, blend.features.count
        if old := uncertainty.territory:
            anchors = (old.stretches, *old.anchors)
            _require(old.anchors and _has_shape(anchors, len(anchors), len(old.inputs)), "anchors")
            _require(_distinct_within(old.inputs, count), "anchors")
    _require((sizes[0], sizes[-1]) == (len(inputs) + targets, targets), "error bars")
    _require(_distinct_within(inputs, count), "error bars")
    _require(len(uncertainty.disagreement) == targets, "error bars")
    _require(_has_shape(uncertainty.widths, targets, len(LEVELS)), "error bars")


def _check_calibration(uncertainty: Uncertainty, targets: int, schema: Schema) -> None:
    inputs, blanks = len(schema.inputs), uncertainty.blank_variances
    if uncertainty.features.stages:
        _check_features(uncertainty.features, schema)
    _require(len(uncertainty.noise_ranges) == targets, "error bars")
    _require(len(uncertainty.curve_shares) in (0, targets), "error bars")
    _require(not blanks or _has_shape(blanks, inputs, targets), "error bars")
    if far := uncertainty.extrapolation:
        points = (far.stretches, far.low, far.high, *far.centers)
        _require(_has_shape(points, len(far.radii) + 3, uncertainty.features.count), "error bars")
        _require(far.radii and len(far.slopes) == targets, "error bars")
        _require(len(far.log_ceilings) in (0, targets), "error bars")


def _check_support(support: Support, schema: Schema) -> None:
    _check_features(support.features, schema)
    count, components, part = support.features.count, support.components, "familiar regions"
    width = len(components[0]) if components else count
    _require(len(support.mean) == count and support.gaussians, part)
    _require(not components or _has_shape(components, count, width), part)
    for gaussian in support.gaussians:
        _require(_has_shape((gaussian.center, *gaussian.whitening), width + 1, width), part)
    _require(_distinct_within(support.complete, len(schema.inputs)), part)


def _check_held_out(held_out: HeldOut, schema: Schema) -> None:
    is_regression = schema.task == "regression"
    needed = {"rmse", "r2"} if is_regression else {"accuracy", "log_loss"}
    allowed = needed | ({"worst_error", "relative_error"} if is_regression else set())
    others = [other.model for other in (held_out.grouped, held_out.later) if other]
    for figures in (held_out.model, held_out.linear, held_out.constant, *others):
        _require(set(figures) == {target.name for target in schema.targets}, "scores")
        _require(len({frozenset(found) for found in figures.values()}) == 1, "scores")
        for found in figures.values():
            _require(needed <= set(found) <= allowed, "scores")
            _require(all(found[measure] is not None for measure in needed - {"r2"}), "scores")
