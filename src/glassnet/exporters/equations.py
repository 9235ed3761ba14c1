"""The model as equations in plain text, with every digit, to be put in a report."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from glassnet import __version__
from glassnet.encoding.infix import InfixPrinter, simplified
from glassnet.encoding.operations import (
    MISSING,
    Elementwise,
    Gather,
    Leaf,
    MatrixProduct,
    Parameter,
    ReadCategory,
    ReadNumber,
    walk,
)
from glassnet.encoding.program import Stage
from glassnet.exporters.functions import FUNCTION_SYNTAX
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import LINE_WIDTH, columns
from glassnet.model.blend import Member
from glassnet.network.network import layers_of

_NO_BREAK_SPACE = "\0"  # a space at which a line must not break


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    members, targets = spec.blend.members, range(1, spec.blend.outputs + 1)
    lone = len(members) == 1
    definitions = (FUNCTION_SYNTAX[name].definition for name in spec.functions)
    sections: dict[str, Iterable[str]] = {
        "Inputs": _inputs(spec),
        "Outputs": [columns([f"y{k}", out.description] for k, out in enumerate(spec.outputs, 1))],
        "Functions": filter(None, definitions),
        "Features": _features(spec),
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
    sections["Result"] = _result(spec, means)
    lines = [f"A model exported by glassnet {__version__}: {spec.size}."]
    for title, entries in sections.items():
        if body := [_wrapped_line(line) for entry in entries for line in entry.split("\n")]:
            lines += ["", title, *body]
    return {path: "\n".join([*lines, ""]).encode()}


def _wrapped_line(line: str) -> str:
    if _NO_BREAK_SPACE not in line:
        return f"  {line}"
    hanging = " " * (line.find("=") + 4)
    text = textwrap.fill(
        line, LINE_WIDTH, initial_indent="  ", subsequent_indent=hanging, break_on_hyphens=False
    )
    return text.replace(_NO_BREAK_SPACE, " ")


def _sum(constant: float, weights: Iterable[float], symbols: Sequence[str]) -> str:
    terms = [
        _NO_BREAK_SPACE.join(["-" if weight < 0 else "+", repr(abs(float(weight))), "*", symbol])
        for weight, symbol in zip(weights, symbols, strict=True)
    ]
    if constant:
        return " ".join([repr(float(constant)), *terms])
    return " ".join(terms).removeprefix(f"+{_NO_BREAK_SPACE}")


def _inputs(spec: ExportSpec) -> Iterator[str]:
    yield columns([f"x{k}", given.description] for k, given in enumerate(spec.inputs, 1))
    if spec.markers:
        yield f"An empty value{spec.markers_text} is missing."


def _features(spec: ExportSpec) -> Iterator[str]:
    for stage, positions in spec.blend.features.layout:
        for row in range(stage.count):
            yield f"u{positions.start + row + 1} = {_FeaturePrinter(spec, stage, row).equation()}"


class _FeaturePrinter(InfixPrinter):
    """Prints one feature's formula, with its constants written in."""

    def __init__(self, spec: ExportSpec, stage: Stage, row: int) -> None:
        self._spec, self._stage = spec, stage
        self._formula = simplified(stage.formula, stage, row)
        self._cells = {name: column[row].tolist() for name, column in stage.table.items()}

    def equation(self) -> str:
        cells, text = self._cells, self.format(self._formula)
        fills = dict.fromkeys(
            f",\n     where a missing x{cells[node.slot] + 1} counts as {cells[node.fill]}"
            for node in walk(self._formula)
            if isinstance(node, ReadNumber)
        )
        return text + "".join(fills)

    def call(self, node: Elementwise) -> str:
        first, *rest = map(self.format, node.arguments)
        if len(rest) < 2:
            return super().call(node)
        return f"{node.function}({first},\n            {', '.join(rest)})"

    def leaf(self, node: Leaf) -> str:
        cells = self._cells
        match node:
            case Parameter(column):
                return repr(cells[column])
            case ReadNumber(slot):
                return f"x{cells[slot] + 1}"
            case Gather(source):
                return f"u{cells[source] + 1}"
            case ReadCategory(slot, category, fill):
                x, otherwise = f"x{cells[slot] + 1}", "0"
                if cells[category] != MISSING:
                    label = self._spec.inputs[cells[slot]].categories[cells[category]].label
                    otherwise = f"1 if {x} is {label!r}, else 0"
                text = f"{cells[fill]} if {x} is missing, else {otherwise}"
            case MatrixProduct(weights):
                text = _sum(0, cells[weights], [f"u{k + 1}" for k in self._stage.sources(node)])
        return text if node is self._formula else f"({text})"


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
            yield from _normalised(symbols, [f"exp({z})" for z in scores], f"t{tag}0")
        else:
            around = "{}" if layer.activation == "identity" else layer.activation + "({})"
            yield from (f"{s} = {around.format(z)}" for s, z in zip(symbols, sums, strict=True))


def _normalised(symbols: Sequence[str], terms: Sequence[str], total: str) -> Iterator[str]:
    yield f"{total} = " + f" +{_NO_BREAK_SPACE}".join(terms)
    yield from (f"{s} = {term} / {total}" for s, term in zip(symbols, terms, strict=True))


def _result(spec: ExportSpec, means: list[str]) -> Iterator[str]:
    blend = spec.blend
    for k, (center, scale) in enumerate(zip(blend.centers, blend.scales, strict=True)):
        unscaled = (center, scale) == (0, 1)
        yield f"y{k + 1} = {means[k] if unscaled else _sum(center, [scale], [means[k]])}"
    for count, (_, start, size, first) in enumerate(spec.classes, 1):
        if size == 1:
            yield f"y{first + 2} = min(max({means[start]}, 0), 1)"
            yield f"y{first + 1} = 1 - y{first + 2}"
        else:
            terms = [f"max({mean},{_NO_BREAK_SPACE}1e-300)" for mean in means[start : start + size]]
            yield from _normalised([f"y{first + k + 1}" for k in range(size)], terms, f"t{count}")
