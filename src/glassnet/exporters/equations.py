"""The model as equations in plain text, with every digit, to be put in a report."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from glassnet import __version__
from glassnet.encoding.features import MISSING, IndicatorFeature, NumericFeature
from glassnet.exporters.listing import LINE, columns
from glassnet.exporters.plan import Plan
from glassnet.model.blend import Member
from glassnet.network.network import layers_of

# Those that a reader may not know.
_DEFINITIONS = {
    "logistic": ["logistic(z) = 1 / (1 + exp(-z))"],
    "relu": ["relu(z) = max(z, 0)"],
    "silu": ["silu(z) = z / (1 + exp(-z))"],
    "soften": [
        "clip(u, low, high) = min(max(u, low), high)",
        "soften(u, low, high, s) = clip(u, low, high) + s * asinh((u - clip(u, low, high)) / s)",
        "Between low and high, soften leaves u as it is. Beyond them it grows as a logarithm.",
    ],
}
_GLUE = "\0"  # a space at which a line must not break


def render(plan: Plan, path: Path) -> dict[Path, bytes]:
    members, targets = plan.blend.members, range(1, plan.blend.outputs + 1)
    lone = len(members) == 1
    used = [*plan.activations, *["soften"] * plan.has_knees]
    sections: dict[str, Iterable[str]] = {
        "Inputs": _inputs(plan),
        "Outputs": [columns([f"y{k}", out.about] for k, out in enumerate(plan.outputs, 1))],
        "Functions": [line for name in used for line in _DEFINITIONS.get(name, ())],
        "Features": _features(plan),
    }
    for count, member in enumerate(members, 1):
        shape = "-".join(map(str, member.network.sizes))
        title = f"Network ({shape})" if lone else f"Network {count} ({shape})"
        sections[title] = _network(member, "" if lone else f"{count}_")
    means = [f"n{k}" if lone else f"m{k}" for k in targets]
    if not lone:
        shares = [member.share for member in members]
        sections["The networks' weighted mean"] = [
            f"m{k} = {_sum(0, shares, [f'n{n}_{k}' for n in range(1, len(members) + 1)])}"
            for k in targets
        ]
    sections["Result"] = _result(plan, means)
    lines = [f"A model exported by glassnet {__version__}: {plan.size}."]
    for title, entries in sections.items():
        if body := [_laid_out(line) for entry in entries for line in entry.split("\n")]:
            lines += ["", title, *body]
    return {path: "\n".join([*lines, ""]).encode()}


def _laid_out(line: str) -> str:
    if _GLUE not in line:
        return f"  {line}"
    hanging = " " * (line.index("=") + 4)
    text = textwrap.fill(
        line, LINE, initial_indent="  ", subsequent_indent=hanging, break_on_hyphens=False
    )
    return text.replace(_GLUE, " ")


def _sum(constant: float, weights: Iterable[float], symbols: Sequence[str]) -> str:
    terms = [
        _GLUE.join(["-" if weight < 0 else "+", repr(abs(float(weight))), "*", symbol])
        for weight, symbol in zip(weights, symbols, strict=True)
    ]
    if constant:
        return " ".join([repr(float(constant)), *terms])
    return " ".join(terms).removeprefix(f"+{_GLUE}")


def _inputs(plan: Plan) -> Iterator[str]:
    yield columns([f"x{k}", given.about] for k, given in enumerate(plan.inputs, 1))
    if plan.markers:
        yield f"An empty value{plan.missing_in_words} is missing."


def _features(plan: Plan) -> Iterator[str]:
    steps = plan.blend.features
    formulas = [*map(_number, steps.numbers), *(_flag(flag, plan) for flag in steps.flags)]
    formulas += [
        f"sin({_sum(wave.phase, [wave.frequency], [f'u{wave.number + 1}'])})"
        for wave in steps.waves
    ]
    formulas += [f"u{one.first + 1} * u{one.second + 1}" for one in steps.products]
    return (f"u{k} = {formula}" for k, formula in enumerate(formulas, 1))


def _number(number: NumericFeature) -> str:
    x = formula = f"x{number.slot + 1}"
    if number.center:
        formula = f"({x} {'+' if number.center < 0 else '-'} {abs(number.center)})"
    if number.scale != 1:
        formula += f" / {number.scale}"
    if number.knees:
        low, high = number.knees
        formula = f"soften({formula},\n            {low}, {high}, {number.softness})"
    return f"{formula},\n     where a missing {x} counts as {number.fill}"


def _flag(flag: IndicatorFeature, plan: Plan) -> str:
    x = f"x{flag.slot + 1}"
    if flag.category == MISSING:
        return f"{flag.fill} if {x} is missing, else 0"
    label = repr(plan.inputs[flag.slot].categories[flag.category].label)
    return f"{flag.fill} if {x} is missing, else 1 if {x} is {label}, else 0"


def _network(member: Member, tag: str) -> Iterator[str]:
    """Hidden neurons are h, and the network's answers n. In a blend, `tag` tells networks apart."""
    symbols, count = [f"u{k + 1}" for k in member.inputs], 0
    layers = layers_of(member.network)
    for layer in layers:
        sums = [_sum(b, w, symbols) for b, w in zip(layer.biases, layer.weights.T, strict=True)]
        letter, first = ("n", 1) if layer is layers[-1] else ("h", count + 1)
        symbols = [f"{letter}{tag}{k}" for k in range(first, first + len(sums))]
        count += len(sums)
        if layer.activation == "softmax":
            scores = [f"z{symbol[1:]}" for symbol in symbols]
            yield from (f"{z} = {total}" for z, total in zip(scores, sums, strict=True))
            yield from _shares_of_one(symbols, [f"exp({z})" for z in scores], f"t{tag}0")
        else:
            around = "{}" if layer.activation == "identity" else layer.activation + "({})"
            yield from (f"{s} = {around.format(z)}" for s, z in zip(symbols, sums, strict=True))


def _shares_of_one(symbols: Sequence[str], terms: Sequence[str], total: str) -> Iterator[str]:
    yield f"{total} = " + f" +{_GLUE}".join(terms)
    yield from (f"{s} = {term} / {total}" for s, term in zip(symbols, terms, strict=True))


def _result(plan: Plan, means: list[str]) -> Iterator[str]:
    blend = plan.blend
    for k, (center, scale) in enumerate(zip(blend.centers, blend.scales, strict=True)):
        unscaled = (center, scale) == (0, 1)
        yield f"y{k + 1} = {means[k] if unscaled else _sum(center, [scale], [means[k]])}"
    for count, (_, start, size, first) in enumerate(plan.classes, 1):
        if size == 1:
            yield f"y{first + 2} = min(max({means[start]}, 0), 1)"
            yield f"y{first + 1} = 1 - y{first + 2}"
        else:
            terms = [f"max({mean},{_GLUE}1e-300)" for mean in means[start : start + size]]
            yield from _shares_of_one(
                [f"y{first + k + 1}" for k in range(size)], terms, f"t{count}"
            )
