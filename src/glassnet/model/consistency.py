"""Check that the parts read from a file fit together, so that no later step can trip on them."""

from collections.abc import Sequence

from glassnet import limits
from glassnet.encoding.features import MISSING, Features
from glassnet.encoding.schema import Schema
from glassnet.encoding.targets import class_outputs
from glassnet.model.blend import Blend
from glassnet.model.state import HeldOut, ModelState
from glassnet.model.uncertainty import LEVELS, Uncertainty


def check_state(state: ModelState) -> None:
    """Raise ValueError, naming the part at fault."""
    schema, blend = state.schema, state.blend
    _check_schema(schema)
    _need(len(state.ranges) == len(schema.inputs), "ranges")
    _check_features(blend.features, schema)
    _check_blend(blend, schema)
    if state.uncertainty is not None:
        _check_uncertainty(state.uncertainty, blend)
    if state.summary.held_out is not None:
        _check_held_out(state.summary.held_out, schema)


def _need(condition: object, part: str) -> None:
    if not condition:
        raise ValueError(f"its {part} do not fit the rest")


def _distinct_within(indices: Sequence[int], count: int) -> bool:
    return len(set(indices)) == len(indices) and all(0 <= index < count for index in indices)


def _check_schema(schema: Schema) -> None:
    for columns in (schema.inputs, schema.targets):
        _need(0 < len(columns) == len({column.name for column in columns}), "column names")
        _need(all(column.categories != () for column in columns), "categories")
    _need({column.name for column in schema.inputs} <= set(schema.given), "column names")
    _need(len({target.categories is None for target in schema.targets}) == 1, "targets")


def _check_features(features: Features, schema: Schema) -> None:
    slots = range(len(schema.inputs))
    for number in features.numbers:
        _need(number.slot in slots and number.scale > 0 and number.softness > 0, "numbers")
        _need(number.knees is None or number.knees[0] <= number.knees[1], "numbers")
    for flag in features.flags:
        _need(flag.slot in slots, "flags")
        _need(MISSING <= flag.category < len(schema.inputs[flag.slot].categories or ()), "flags")
    _need(all(0 <= wave.number < len(features.numbers) for wave in features.waves), "waves")
    factors = (factor for one in features.products for factor in (one.first, one.second))
    _need(all(0 <= factor < len(features.numbers) for factor in factors), "products")


def _check_blend(blend: Blend, schema: Schema) -> None:
    _need(0 < len(blend.members) <= limits.NETWORKS, "networks")
    for member in blend.members:
        sizes = member.network.sizes
        _need((sizes[0], sizes[-1]) == (len(member.inputs), blend.outputs), "networks")
        _need(_distinct_within(member.inputs, blend.features.count), "networks")
        _need(member.share >= 0, "shares")
    _need(abs(sum(member.share for member in blend.members) - 1) < 1e-9, "shares")
    if schema.task == "regression":
        _need(len(schema.targets) == len(blend.centers) == len(blend.scales), "scales")
        _need(len(schema.targets) == blend.outputs and min(blend.scales) > 0, "scales")
    else:
        _need(class_outputs(schema.targets, blend.outputs)[-1].stop == blend.outputs, "classes")


def _check_uncertainty(uncertainty: Uncertainty, blend: Blend) -> None:
    targets, sizes = len(blend.scales), uncertainty.noise.sizes
    _need((sizes[0], sizes[-1]) == (len(uncertainty.inputs) + targets, targets), "error bars")
    _need(_distinct_within(uncertainty.inputs, blend.features.count), "error bars")
    _need(len(uncertainty.disagreement) == len(uncertainty.widths) == targets, "error bars")
    _need(min(uncertainty.disagreement) >= 0, "error bars")
    _need(all(len(row) == len(LEVELS) and min(row) > 0 for row in uncertainty.widths), "error bars")
    if territory := uncertainty.territory:
        lengths = {len(territory.stretches), *map(len, territory.anchors)}
        _need(territory.anchors and lengths == {len(territory.inputs)}, "anchors")
        _need(_distinct_within(territory.inputs, blend.features.count), "anchors")
        _need(territory.reach > 0, "anchors")


def _check_held_out(held_out: HeldOut, schema: Schema) -> None:
    measures = {"rmse", "r2"} if schema.task == "regression" else {"accuracy", "log_loss"}
    for figures in (held_out.model, held_out.linear, held_out.constant):
        _need(set(figures) == {target.name for target in schema.targets}, "scores")
        for found in figures.values():
            _need(set(found) == measures, "scores")
            _need(all(found[measure] is not None for measure in measures - {"r2"}), "scores")
