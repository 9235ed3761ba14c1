"""Lower a whole model to the one program that every format prints."""

from collections.abc import Sequence

import numpy as np

from glassnet.encoding.targets import class_outputs
from glassnet.exporters.lowering import (
    lower_bounds,
    lower_features,
    lower_members,
    lower_probabilities,
    lower_targets,
)
from glassnet.exporters.lowering_uncertainty import (
    TOTAL,
    UNFAMILIAR,
    lower_deviations,
    lower_spread,
    lower_unfamiliar,
)
from glassnet.exporters.program import Constant, Elementwise, Inputs, Label, Program, as_result
from glassnet.model.state import ModelState
from glassnet.model.uncertainty import half_widths

_LEAST_FLOAT32 = 1e-37


def lower_model(
    state: ModelState, names: Sequence[str], level: float | None, flag: bool, precision: str
) -> Program:
    """`names` are the outputs'. A `level` adds "low" and "high", and `flag` adds "unfamiliar"."""
    schema, blend = state.schema, state.blend
    inputs, feature_names = Inputs(len(schema.inputs)), blend.features.names(schema.inputs)
    features = lower_features(blend.features, inputs, "features", "Features", "u", feature_names)
    answers, mean = lower_members(blend, features)
    if schema.task == "regression":
        outputs = lower_targets(blend.decoder, mean)
    else:
        outputs = lower_probabilities(mean, class_outputs(schema.targets, blend.outputs))
    results = {"outputs": as_result(outputs, Label("outputs", "Result", "y", names))}
    if level is not None and (uncertainty := state.uncertainty):
        spread = lower_spread(blend, answers, mean)
        deviations = lower_deviations(uncertainty, inputs, features, mean, spread)
        half = deviations * Constant(half_widths(uncertainty.widths, level), "widths")
        bounds = lower_bounds(blend.decoder, mean, half.named("half_widths", TOTAL))
        for end, bound in zip(("low", "high"), bounds, strict=True):
            results[end] = as_result(bound, Label(end, TOTAL, end, [f"{y}_{end}" for y in names]))
    if flag:
        label = Label("is_unfamiliar", UNFAMILIAR, "unfamiliar", ["unfamiliar"])
        results["unfamiliar"] = as_result(lower_unfamiliar(state, inputs), label)
    program = Program(inputs, results)
    if precision == "float32":
        _keep_floors_positive(program)
    return program


def _keep_floors_positive(program: Program) -> None:
    """A floor such as 1e-300 guards a logarithm or a division, and would round to 0."""
    for value in program.values:
        if isinstance(value, Elementwise) and value.function == "max":
            for floor in (one for one in value.arguments if isinstance(one, Constant)):
                raised = np.maximum(floor.values, _LEAST_FLOAT32)
                floor.values = np.where(floor.values > 0, raised, floor.values)
