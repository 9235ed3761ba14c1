"""Find the `Model` in a fitted estimator, and fold a Pipeline's affine scalers into it.

They are known by their attributes, so that exporting does not load scikit-learn.
"""

from dataclasses import replace as replace_field
from typing import Any

import numpy as np
from msgspec.structs import replace

from glassnet.arrays import Floats
from glassnet.encoding.operations import Elementwise, Expression, Parameter, ReadNumber
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.model.domain import Domain
from glassnet.model.model import state_of
from glassnet.model.state import ModelState
from glassnet.model.uncertainty import Uncertainty

_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def model_of(given: Any) -> Model:
    """A model that takes the inputs of a `Model`, a glassnet estimator or a Pipeline."""
    if not hasattr(given, "named_steps"):
        return _fitted_model(given)
    *scalers, (name, last) = _steps(given) or [("", None)]
    if not hasattr(type(last), "model_"):
        raise InputError(
            f"the Pipeline ends in {name!r}, a {type(last).__name__}: only one that ends in "
            "glassnet's MLPRegressor or MLPClassifier can be exported"
        )
    scalings = [_scaling(name, scaler) for name, scaler in scalers]
    state = state_of(_fitted_model(last))
    if not scalings:
        return Model(state)
    centers, scales = np.zeros(len(state.schema.given)), np.ones(len(state.schema.given))
    for center, scale in scalings:
        centers, scales = centers + scales * center, scales * scale
    names = getattr(scalers[0][1], "feature_names_in_", state.schema.given)
    return Model(_with_scaling(state, centers, scales, tuple(map(str, names))))


def _fitted_model(given: Any) -> Model:
    if not hasattr(type(given), "model_"):
        if hasattr(given, "best_estimator_"):
            raise InputError(f"export the best_estimator_ of this {type(given).__name__}")
        return Model(state_of(given))
    if not hasattr(given, "model_"):
        raise InputError(f"this {type(given).__name__} is not fitted: call its fit first")
    return Model(state_of(given.model_))


def _steps(pipeline: Any) -> list[tuple[str, Any]]:
    """With any inner Pipeline's in its place, and without those that are switched off."""
    steps = []
    for name, step in pipeline.steps:
        if hasattr(step, "named_steps"):
            steps += _steps(step)
        elif step not in (None, "passthrough"):
            steps.append((name, step))
    return steps


def _scaling(name: str, step: Any) -> tuple[Floats | float, Floats | float]:
    """The center and scale with which a step gives (x − center) / scale."""
    kind = type(step).__name__
    described = f"the Pipeline's step {name!r}, a {kind},"
    if kind not in _SCALERS or not type(step).__module__.startswith("sklearn."):
        raise InputError(f"{described} cannot be exported: only {', '.join(_SCALERS)} can")
    if getattr(step, "clip", False):
        raise InputError(f"{described} clips, so it cannot be exported: fit it with clip=False")
    if not hasattr(step, "scale_"):
        raise InputError(f"{described} is not fitted: call the Pipeline's fit first")
    if kind == "MinMaxScaler":
        return -step.min_ / step.scale_, 1 / step.scale_
    center = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return 0.0 if center is None else center, 1.0 if step.scale_ is None else step.scale_


def _with_scaling(
    state: ModelState, centers: Floats, scales: Floats, names: tuple[str, ...]
) -> ModelState:
    """The scalers have a column for each that the model was given, used or not."""
    schema, uncertainty, support = state.schema, state.uncertainty, state.support
    used = [schema.given.index(column.name) for column in schema.inputs]
    centers, scales = centers[used], scales[used]

    def scaled(program: FeatureProgram) -> FeatureProgram:
        return FeatureProgram(
            tuple(_scaled_stage(stage, centers, scales) for stage in program.stages)
        )

    def unscaled(known: tuple[float, float], center: float, scale: float) -> tuple[float, float]:
        # The least and greatest training values must stay inside, whatever the rounding.
        low, high = (center + scale * end for end in known)
        slack = 1e-15 * (abs(center) + max(abs(low), abs(high)))
        return low - slack, high + slack

    ranges = zip(state.ranges, centers.tolist(), scales.tolist(), strict=True)
    inputs = (
        replace_field(column, name=names[k]) for column, k in zip(schema.inputs, used, strict=True)
    )
    if isinstance(uncertainty, Uncertainty):
        uncertainty = replace(uncertainty, features=scaled(uncertainty.features))
    return replace(
        state,
        schema=replace_field(schema, inputs=tuple(inputs), given=names),
        blend=replace(state.blend, features=scaled(state.blend.features)),
        ranges=tuple(known and unscaled(known, center, scale) for known, center, scale in ranges),
        uncertainty=uncertainty,
        support=support and replace(support, features=scaled(support.features)),
        # Whole numbers, decades and mixtures were sought in the scaled values, so say nothing here.
        domain=Domain(
            centers=tuple(tuple((centers + scales * row).tolist()) for row in state.domain.centers)
        ),
    )


def _scaled_stage(stage: Stage, centers: Floats, scales: Floats) -> Stage:
    table = dict(stage.table)

    def rewritten(node: Expression) -> Expression:
        if isinstance(node, Elementwise):
            return Elementwise(node.function, tuple(map(rewritten, node.arguments)))
        if not isinstance(node, ReadNumber):
            return node
        center, scale, fill = (f"{node.slot}_{part}" for part in ("center", "scale", node.fill))
        table[center], table[scale] = centers[table[node.slot]], scales[table[node.slot]]
        table[fill] = table[center] + table[scale] * table[node.fill]
        return (ReadNumber(node.slot, fill) - Parameter(center)) / Parameter(scale)

    return Stage(stage.name, stage.description, stage.label, rewritten(stage.formula), table)
