"""Version 2 stored the parts of a model, and its reader knew their formulas. These are they."""

from functools import partial, reduce
from string import Template
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from glassnet.columns.schema import Schema
from glassnet.model.blend import Blend, Member, dense_layers
from glassnet.model.intervals import ERROR_BARS, interval_results
from glassnet.model.state import UNFAMILIAR, Domain, ModelState, Summary
from glassnet.model.targets import LARGEST_LOG, TargetDecoder
from glassnet.network import Network
from glassnet.program.graph import (
    MISSING,
    Affine,
    Constant,
    Inputs,
    Reduction,
    Value,
    apply,
    clip,
    concatenate,
    distances,
    is_missing,
)

Stored = dict[str, Any]

_NOISE, _DISTANCE = "Error bars: the noise", "Error bars: the distance from the training rows"
_QUOTED_CHARACTERS = 200  # of one feature's name, within another's
_hypot = partial(apply, "hypot")


def state_of_version_2(model: Stored) -> ModelState:
    schema, stored = msgspec.convert(model["schema"], Schema), model["blend"]
    inputs = Inputs(len(schema.inputs))
    read = partial(_features, schema, inputs)
    features = read(stored["features"], "features", "Features", "u")
    members = [
        Member(
            _network(m["network"]),
            features[_indices(m["inputs"])],
            m.get("share", 1.0),
            m.get("bound"),
        )
        for m in stored["members"]
    ]
    if abs(sum(member.share for member in members) - 1) > 1e-9:
        raise ValueError("its shares do not fit the rest")
    blend = Blend(members)
    decoder = _decoder(stored, schema, blend.mean.size)
    results = {"outputs": decoder.values(blend.mean)}
    if bars := model["uncertainty"]:
        if bars["kind"] == "version 1":
            observation, curve = _version_1_deviations(bars, features, blend), None
        else:
            has_features = bars["features"]["stages"]
            features = read(bars["features"], "covariates", _NOISE) if has_features else features
            observation, curve = _deviations(bars, inputs, features, blend)
        observation = observation[np.arange(blend.mean.size)]
        results |= interval_results(decoder, blend.mean, observation, bars["widths"], curve)
    support = model.get("support")
    known = {"ranges": model["ranges"], "complete": support["complete"] if support else []}
    domain = msgspec.convert(known | model.get("domain", {}), Domain)
    if support:
        coordinates = read(support["features"], "coordinates", UNFAMILIAR)
        results["novelty"] = _novelty(support, coordinates)
    results["unfamiliar"] = domain.unfamiliar(inputs, results.get("novelty"))
    if not support:
        domain = replace(domain, complete=_never_missing(stored["features"], inputs.size))
    return ModelState.of(
        schema, inputs, blend, decoder, domain, _summary(model["summary"]), results
    )


def _network(stored: Stored) -> Network:
    network = Network(stored["sizes"], stored["activation"], stored["output"], init="zeros")
    network.parameters = stored["parameters"]
    return network


def _indices(stored: object) -> list[int]:
    return msgspec.convert(stored, list[int])


def _decoder(blend: Stored, schema: Schema, outputs: int) -> TargetDecoder:
    if schema.task == "classification":
        decoder = TargetDecoder.of_classes(schema.targets, outputs)
    else:
        transforms = blend.get("transforms") or [{}] * len(schema.targets)
        parts = {"transforms": transforms, "centers": blend["centers"], "scales": blend["scales"]}
        decoder = msgspec.convert(parts, TargetDecoder)
    if decoder.layout[-1][1].stop != outputs:
        raise ValueError("its networks do not fit its targets")
    return decoder


def _summary(stored: Stored) -> Summary:
    notes = {key: [{"text": text} for text in stored.get(key, [])] for key in ("remarks", "notes")}
    if held_out := dict(stored.get("held_out") or {}):
        others = {key: held_out.pop(key, None) for key in ("grouped", "later")}
        held_out["others"] = {key: other for key, other in others.items() if other}
    return msgspec.convert(stored | notes | {"held_out": held_out or None}, Summary)


def _never_missing(features: Stored, width: int) -> tuple[int, ...]:
    """An input that had blanks in training has a feature that marks them."""
    tables = (stage["indices"] for stage in features["stages"] if stage["name"] == "indicator")
    marks = (zip(table["input"], table["category"], strict=True) for table in tables)
    had_blanks = {slot for pairs in marks for slot, category in pairs if category == MISSING}
    return tuple(slot for slot in range(width) if slot not in had_blanks)


def _features(
    schema: Schema, inputs: Inputs, program: Stored, name: str, section: str, symbol: str = "t"
) -> Value:
    """Each stage is a formula, and a table whose rows each give one feature."""
    stages: list[Value] = []
    names: list[str] = []

    def build(node: Any, table: Stored, words: dict[str, list[str]]) -> Value:
        def column(title: str) -> Value:
            return Constant(np.array(table[title], np.float64), title)

        def earlier(sources: list[int]) -> Value:
            needed = 1 + np.searchsorted(np.cumsum([s.size for s in stages]), max(sources), "right")
            return concatenate(stages[:needed])[sources]

        match node:
            case str(title):
                return column(title)
            case ["number" | "category" as kind, slot, *rest]:
                read = inputs[slots := _indices(table[slot])]
                words[slot] = [schema.inputs[position].name for position in slots]
                if kind == "category":
                    labels = [[*(schema.inputs[at].categories or ()), "missing"] for at in slots]
                    pairs = zip(labels, _indices(table[rest[0]]), strict=True)
                    words[rest[0]] = [str(known[index]) for known, index in pairs]
                return apply(
                    "if_missing" if kind == "number" else "indicator", read, *map(column, rest)
                )
            case ["gather", source]:
                sources = _indices(table[source])
                words[source] = [names[position][:_QUOTED_CHARACTERS] for position in sources]
                return earlier(sources)
            case ["matrix_product", weights, int(start)]:
                matrix = np.array(table[weights], np.float64).T
                return Affine(earlier(list(range(start, start + len(matrix)))), matrix)
            case [str(function), *arguments]:
                return apply(function, *(build(part, table, words) for part in arguments))
        raise ValueError("a feature's formula cannot be read")

    for stage in program["stages"]:
        table = stage.get("indices", {}) | stage.get("constants", {}) | stage.get("matrices", {})
        words: dict[str, list[str]] = {}
        value = build(stage["formula"], table, words)
        if {len(cells) for cells in table.values()} != {value.size}:
            raise ValueError("its features do not fit the rest")
        names += [
            Template(stage["label"][:100]).safe_substitute(
                {key: texts[row] for key, texts in words.items()}, row=row + 1
            )
            for row in range(value.size)
        ]
        title, remark = f"{stage['name']}_{name}", stage["description"]
        stages.append(value.named(title, section, symbol, names[-value.size :], remark))
    return concatenate(stages).named(name, section, symbol, names)


def _root(variances: ArrayLike, name: str) -> Value:
    return Constant(np.sqrt(variances), name)


def _saturated(deviation: Value, ceiling: Value) -> Value:
    return deviation * (ceiling / _hypot(deviation, ceiling))


def _log_noise(bars: Stored, taken: list[int], features: Value, mean: Value) -> Value:
    covariates = concatenate([features[_indices(taken)], mean]) if taken else mean
    return dense_layers(_network(bars["noise"]), covariates, "log_noise", _NOISE)[1]


def _version_1_deviations(bars: Stored, features: Value, blend: Blend) -> Value:
    logs = _log_noise(bars, bars["inputs"], features, blend.mean)
    parts = [apply("exp", logs * 0.5).named("noise", _NOISE)]
    if spread := blend.spread():
        parts.append(spread * _root(bars["disagreement"], "disagreement"))
    if known := bars.get("territory"):
        point = features[_indices(known["inputs"])] * Constant(known["stretches"], "stretches")
        nearest = Reduction("min", distances(point.named("point", _DISTANCE), known["anchors"]))
        beyond = apply("max", nearest - known["reach"], 0).named("beyond", _DISTANCE)
        parts.append(beyond * (beyond / (beyond + known["reach"])))
    return reduce(_hypot, parts)


def _deviations(
    bars: Stored, inputs: Inputs, features: Value, blend: Blend
) -> tuple[Value, Value | None]:
    """Of an observation, and of the curve."""
    mean, spread, near = blend.mean, blend.spread(), np.array(bars["disagreement"])
    logs = _log_noise(bars, bars["noise_inputs"], features, mean)
    logs = clip(logs, *map(Constant, np.transpose(bars["noise_ranges"]), ("low", "high")))
    noise = apply("exp", logs * 0.5).named("noise", _NOISE)
    parts, far_away, most = [spread * _root(near, "disagreement")] if spread else [], None, None
    if far := bars["extrapolation"]:
        point = (features * Constant(far["stretches"], "stretches")).named("point", _DISTANCE)
        gaps = distances(point, far["centers"]) - Constant(far["radii"], "radii")
        beyond = apply("max", Reduction("min", gaps), 0).named("beyond", _DISTANCE)
        excess = point - clip(point, Constant(far["low"], "low"), Constant(far["high"], "high"))
        outside = Reduction("hypot", excess).named("outside", _DISTANCE)
        growth = _hypot(outside, 1).named("growth", _DISTANCE)
        away = beyond / _hypot(beyond, far["onset"])
        rising = _saturated(
            beyond * Constant(far["slopes"], "slopes"), growth * far["ceiling"] ** 0.5
        )
        parts = [rising.named("from_distance", ERROR_BARS)]
        if spread:
            extra = away * _root(np.maximum(far["disagreement"] - near, 0), "far")
            weighted = _hypot(extra, _root(near, "near")) * spread
            ceiling = growth * far["disagreement_ceiling"] ** 0.5
            parts.append(_saturated(weighted, ceiling).named("from_spread", ERROR_BARS))
        far_away = away * away * reduce(_hypot, parts)
        if far["log_ceilings"]:
            offsets, rates, floors = np.transpose(far["log_ceilings"])
            logs = Constant(offsets, "offset") - mean * Constant(rates, "rate")
            in_box = apply("exp", apply("min", logs, LARGEST_LOG) * 0.5)
            most = _hypot(apply("max", in_box, _root(floors, "floor")), outside)

    def finished(deviation: Value) -> Value:
        deviation = apply("min", deviation, most) if most else deviation
        if not bars["blank_variances"]:
            return deviation
        blanks = Affine(is_missing(inputs).named("blanks", ERROR_BARS), bars["blank_variances"])
        return _hypot(deviation, apply("sqrt", blanks.named("blank_variances", ERROR_BARS)))

    total, shares = reduce(_hypot, [noise, *parts]), np.array(bars["curve_shares"])
    if not shares.size:
        return finished(total), None
    curve = total * _root(shares, "share")
    return finished(total), finished(
        _hypot(curve, far_away * _root(1 - shares, "rest")) if far_away else curve
    )


def _novelty(support: Stored, features: Value) -> Value:
    point = centered = (features - Constant(support["mean"], "mean")).named("centered", UNFAMILIAR)
    if components := support["components"]:
        point = Affine(centered, components).named("components", UNFAMILIAR)
    gaussians = support["gaussians"]
    whitenings = np.hstack([gaussian["whitening"] for gaussian in gaussians])
    offsets = np.hstack(
        [-np.dot(gaussian["center"], gaussian["whitening"]) for gaussian in gaussians]
    )
    whitened = Affine(point, whitenings, offsets).named("whitened", UNFAMILIAR)
    score: Value = Reduction("min", Reduction("hypot", whitened, len(gaussians)))
    if components:
        residual = Reduction("hypot", centered - Affine(point, np.transpose(components)))
        score = _hypot(score, residual / support["residual_variance"] ** 0.5)
    return (score / float(support["threshold"] ** 0.5)).named("novelty", UNFAMILIAR)
