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
from glassnet.model.state import HeldOut, ModelState
from glassnet.model.uncertainty import LEVELS, Uncertainty


def check_state(state: ModelState) -> None:
    """Raise ValueError, naming the part at fault."""
    schema, blend = state.schema, state.blend
    _check_schema(schema)
    _require(len(state.ranges) == len(schema.inputs), "ranges")
    _check_features(blend.features, schema)
    _check_blend(blend, schema)
    if state.uncertainty is not None:
        _check_uncertainty(state.uncertainty, blend)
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
        _require(len(schema.targets) == len(blend.centers) == len(blend.scales), "scales")
        _require(len(schema.targets) == blend.outputs and min(blend.scales) > 0, "scales")
    else:
        _require(class_outputs(schema.targets, blend.outputs)[-1].stop == blend.outputs, "classes")


def _check_uncertainty(uncertainty: Uncertainty, blend: Blend) -> None:
    targets, sizes = len(blend.scales), uncertainty.noise.sizes
    _require((sizes[0], sizes[-1]) == (len(uncertainty.inputs) + targets, targets), "error bars")
    _require(_distinct_within(uncertainty.inputs, blend.features.count), "error bars")
    _require(len(uncertainty.disagreement) == len(uncertainty.widths) == targets, "error bars")
    _require(min(uncertainty.disagreement) >= 0, "error bars")
    _require(
        all(len(row) == len(LEVELS) and min(row) > 0 for row in uncertainty.widths), "error bars"
    )
    if territory := uncertainty.territory:
        lengths = {len(territory.stretches), *map(len, territory.anchors)}
        _require(territory.anchors and lengths == {len(territory.inputs)}, "anchors")
        _require(_distinct_within(territory.inputs, blend.features.count), "anchors")
        _require(territory.reach > 0, "anchors")


def _check_held_out(held_out: HeldOut, schema: Schema) -> None:
    measures = {"rmse", "r2"} if schema.task == "regression" else {"accuracy", "log_loss"}
    for figures in (held_out.model, held_out.linear, held_out.constant):
        _require(set(figures) == {target.name for target in schema.targets}, "scores")
        for found in figures.values():
            _require(set(found) == measures, "scores")
            _require(all(found[measure] is not None for measure in measures - {"r2"}), "scores")
