"""Measure what float32 costs, by running the model in it on rows spread over the trained ranges."""

from collections.abc import Iterator

import numpy as np

from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.exporters.specification import ExportSpec, InputSpec
from glassnet.network.activations import activate
from glassnet.network.network import layers_of

_ROWS = 1_000
# A difference matters above this share of the target's spread, or of the model's own error.
_OF_SPREAD, _OF_ERROR = 1e-3, 0.1


@np.errstate(all="ignore")
def measure_float32_error(spec: ExportSpec) -> tuple[list[str], list[str]]:
    """Return the findings in words, and a warning for each output that suffers."""
    random = np.random.default_rng(0)
    slots = np.column_stack([_sample(given, random) for given in spec.inputs])
    exact = spec.outputs_from_means(spec.blend.mean(slots))
    features = spec.blend.features.values(slots.astype(np.float32))
    worst = np.abs(spec.outputs_from_means(_float32_mean(spec, features)) - exact).max(axis=0)
    if not np.isfinite(worst).all():
        raise InputError("this model's numbers are beyond float32's range: leave out --precision")
    where = f"on {_ROWS:,} rows spread over the inputs' ranges"
    if spec.classes:
        names, allowed = ["a probability"], np.array([_OF_SPREAD])
        worst = worst.max(keepdims=True)
    else:
        names = [repr(output.name) for output in spec.outputs]
        allowed = _OF_SPREAD * np.where(exact.std(axis=0) > 0, exact.std(axis=0), np.inf)
        if spec.errors:
            allowed = np.minimum(allowed, _OF_ERROR * np.array(spec.errors))
    facts = [
        f"In float32 the worst difference in {name} is {gap:.2g}, {where}."
        for name, gap in zip(names, worst, strict=True)
    ]
    warnings = [
        f"float32 is too coarse for {names[k]}, which is off by up to {worst[k]:.2g}: "
        f"{_cause(spec, slots, exact, slice(None) if spec.classes else slice(k, k + 1), worst[k])}"
        ", or leave out --precision"
        for k in np.flatnonzero(worst > allowed).tolist()
    ]
    return facts, warnings


def _sample(given: InputSpec, random: np.random.Generator) -> Floats:
    if given.categories:
        return random.integers(len(given.categories), size=_ROWS).astype(np.float64)
    low, high = given.trained_range or (-1.0, 1.0)
    return random.uniform(low, high, _ROWS)


def _float32_mean(spec: ExportSpec, features: Floats) -> Floats:
    mean = np.zeros((len(features), spec.blend.outputs), np.float32)
    for member in spec.blend.members:
        values = features[:, member.inputs]
        for layer in layers_of(member.network, member.network.parameters.astype(np.float32)):
            values = activate(layer.activation, values @ layer.weights + layer.biases)
        mean += np.float32(member.share) * values
    return mean


def _cause(spec: ExportSpec, slots: Floats, exact: Floats, outputs: slice, worst: float) -> str:
    """Blame an offset if rounding that one column explains much of the difference."""
    for name, rounded in _with_one_column_rounded(spec, slots, exact, outputs):
        if np.abs(rounded - exact)[:, outputs].max() > worst / 4:
            return f"{name!r} has a large offset, so subtract it before fitting"
    return "large weights cancel or magnify the rounding, so fit with a penalty (--alpha)"


def _with_one_column_rounded(
    spec: ExportSpec, slots: Floats, exact: Floats, outputs: slice
) -> Iterator[tuple[str, Floats]]:
    def offsets(columns: Floats) -> Floats:
        spans = np.ptp(columns, axis=0)
        return np.where(spans > 0, np.abs(columns).min(axis=0) / spans, 0)

    for slot in np.argsort(-offsets(slots))[:3]:
        if offsets(slots)[slot] > 10:
            rounded = slots.copy()
            rounded[:, slot] = slots[:, slot].astype(np.float32)
            yield spec.inputs[slot].name, spec.outputs_from_means(spec.blend.mean(rounded))
    if not spec.classes and offsets(exact)[outputs][0] > 10:
        yield spec.outputs[outputs][0].name, exact.astype(np.float32)
