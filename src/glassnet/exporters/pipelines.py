"""Find the `Model` in a fitted estimator, and fold a Pipeline's affine scalers into it.

They are known by their attributes, so that exporting does not load scikit-learn.
"""

from dataclasses import replace as replace_field
from typing import Any

import numpy as np
from msgspec.structs import replace

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.model.model import state_of
from glassnet.model.state import Domain, ModelState
from glassnet.program.graph import Constant, Elementwise, Gather, Value, apply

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
    schema, domain = state.schema, state.domain
    used = [schema.given.index(column.name) for column in schema.inputs]
    centers, scales = centers[used], scales[used]

    def reading_raw_inputs(value: Value) -> Value:
        if not (isinstance(value, Elementwise) and value.function == "if_missing"):
            return value
        given, fill = value.arguments
        slots = given.indices if isinstance(given, Gather) else slice(None)
        center, scale = Constant(centers[slots], "center"), Constant(scales[slots], "scale")
        assert isinstance(fill, Constant)
        raw_fill = Constant(center.values + scale.values * fill.values, fill.name)
        scaled = (apply("if_missing", given, raw_fill) - center) / scale
        return scaled.named(*value.label) if value.label else scaled

    def unscaled(known: tuple[float, float], center: float, scale: float) -> tuple[float, float]:
        # The least and greatest training values must stay inside, whatever the rounding.
        low, high = (center + scale * end for end in known)
        slack = 1e-15 * (abs(center) + max(abs(low), abs(high)))
        return low - slack, high + slack

    ranges = zip(domain.ranges, centers.tolist(), scales.tolist(), strict=True)
    inputs = (
        replace_field(column, name=names[k]) for column, k in zip(schema.inputs, used, strict=True)
    )
    # Whole numbers, decades and mixtures were sought in the scaled values, so say nothing here.
    domain = Domain(
        tuple(known and unscaled(known, center, scale) for known, center, scale in ranges),
        domain.complete,
        centers=tuple(tuple((centers + scales * row).tolist()) for row in domain.centers),
        target_ranges=domain.target_ranges,
    )
    program = state.program.rewritten(reading_raw_inputs)
    program.results["unfamiliar"] = domain.unfamiliar(
        program.inputs, program.results.get("novelty")
    )
    schema = replace_field(schema, inputs=tuple(inputs), given=names)
    return replace(state, schema=schema, program=program, domain=domain)
