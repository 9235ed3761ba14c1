"""The model as equations in plain text, with every digit, to be put in a report."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from glassnet.exporters.expressions import ExpressionPrinter
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import LINE_WIDTH, columns
from glassnet.model.summary import formula_lines
from glassnet.program.functions import FUNCTIONS, PRECEDENCE
from glassnet.program.graph import (
    IDENTITY_ELEMENTS,
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Reduction,
    Value,
)

_BREAKS = re.compile(r" (?=[-+] )|(?<=,) ")


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    schedule = Schedule(spec.program)
    printer = _EquationPrinter(spec, schedule)
    used = (function.syntax for name, function in FUNCTIONS.items() if name in schedule.needs)
    sections: list[tuple[str, Iterable[str]]] = [
        ("As it was given", formula_lines(spec.state)),
        ("Inputs", _inputs(spec)),
        ("Outputs", _outputs(spec)),
        ("Functions", [syntax.definition for syntax in used if syntax.definition]),
    ]
    for title, steps in schedule.sections(schedule.steps(spec.program.results.values())):
        sections.append((title, [line for step in steps for line in printer.equations(step)]))
    lines = [spec.title, *spec.evidence]
    for title, entries in sections:
        if body := [f"  {line}" for entry in entries for line in entry.split("\n")]:
            lines += ["", title, *body]
    return {path: "\n".join([*lines, ""]).encode()}


def _inputs(spec: ExportSpec) -> Iterator[str]:
    yield columns([f"x{k}", given.description] for k, given in enumerate(spec.inputs, 1))
    if spec.markers:
        yield f"An empty value{spec.markers_text} is missing."


def _outputs(spec: ExportSpec) -> Iterator[str]:
    yield columns([f"y{k}", output.description] for k, output in enumerate(spec.outputs, 1))
    if spec.level:
        yield f"{spec.level_text} of new observations of y1 lie from low1 to high1, and so on."
    if "unfamiliar" in spec.program.results:
        yield "unfamiliar1 is 1 for inputs unlike those trained on, and otherwise 0."


class _EquationPrinter(ExpressionPrinter[int]):
    """Gives each number a symbol, and writes the constants in."""

    def __init__(self, spec: ExportSpec, schedule: Schedule) -> None:
        super().__init__(schedule)
        self._spec, self._counts = spec, Counter[str]()
        self._symbols: dict[Value, list[str]] = {
            spec.program.inputs: [f"x{k + 1}" for k in range(len(spec.inputs))]
        }
        self._fills: dict[str, str] = {}  # in the equation being printed
        self._has_label = False  # which must not be broken over lines

    def equations(self, step: Value) -> Iterator[str]:
        if self.schedule.activation_of(step):
            return
        is_result = step in self._spec.program.results.values()
        letter, symbols = step.label.symbol if step.label else "t", []
        for index in range(step.size):
            self._fills, self._has_label = {}, False
            text = self.compute(step, index)
            is_copy = isinstance(step, Gather | Concatenation) and text.isidentifier()
            if is_copy and not (is_result or self._fills):
                symbols.append(text)  # a copy needs no symbol of its own
                continue
            self._counts[letter] += 1
            symbols.append(f"{letter}{self._counts[letter]}")
            line = f"{symbols[-1]} = {text}"
            yield (line if self._has_label else _wrapped(line)) + "".join(
                f",\n     where a missing {x} counts as {fill}" for x, fill in self._fills.items()
            )
        self._symbols[step] = symbols

    def read(self, value: Value, index: int, least_precedence: int = 0) -> str:
        index = index if value.size > 1 else 0
        if value in self._symbols:
            return self.stored(value, index)
        return self.compute(value, index, least_precedence)

    def compute(self, value: Value, index: int, least_precedence: int = 0) -> str:
        match value:
            case Affine():
                sources, weights = self._symbols[value.source], value.weights[:, index].tolist()
                text = _sum(float(value.biases[index]), weights, sources)
            case Reduction():
                run = self._symbols[value.source][index * value.run :][: value.run]
                if value.function == "hypot" or (value.function != "add" and value.run > 1):
                    return f"{value.function}({', '.join(run)})"
                text = " + ".join(run)
            case Concatenation():
                start, part = next(pair for pair in reversed(value.layout) if pair[0] <= index)
                return self.read(part, index - start, least_precedence)
            case Elementwise(function="indicator"):
                text = self._indicator(value, index)
            case Elementwise() if self._does_nothing(value, index):
                return self.read(value.arguments[0], index, least_precedence)
            case _:
                return super().compute(value, index, least_precedence)
        return f"({text})" if least_precedence else text

    def stored(self, value: Value, index: int) -> str:
        return self._symbols[value][index]

    def constant(self, value: Constant, index: int) -> str:
        return repr(float(value.values[index])).removesuffix(".0")

    def gathered(self, value: Gather, index: int) -> str:
        return self.stored(value.source, value.indices[index])

    def call(self, value: Elementwise, index: int) -> str:
        arguments = self.arguments(value, index)
        if value.function != "if_missing":
            return f"{value.function}({', '.join(arguments)})"
        x, fill = arguments
        if self._fills.setdefault(x, fill) == fill:
            return x
        return f"({fill} if {x} is missing, else {x})"

    def _indicator(self, value: Elementwise, index: int) -> str:
        (x, category, fill), otherwise = self.arguments(value, index), "0"
        if int(category) >= 0:
            label = self._spec.inputs[int(x[1:]) - 1].categories[int(category)].label
            otherwise, self._has_label = f"1 if {x} is {label!r}, else 0", True
        return f"{fill} if {x} is missing, else {otherwise}"

    def _does_nothing(self, value: Elementwise, index: int) -> bool:
        last = value.arguments[-1]
        if value.function not in PRECEDENCE or not isinstance(last, Constant):
            return False
        return bool(last.values[index % last.size] == IDENTITY_ELEMENTS[value.function])


def _sum(constant: float, weights: list[float], symbols: list[str]) -> str:
    terms = [
        f"{'-' if weight < 0 else '+'} {abs(weight)!r} * {symbol}"
        for weight, symbol in zip(weights, symbols, strict=True)
    ]
    return " ".join([repr(constant), *terms] if constant else terms).removeprefix("+ ")


def _wrapped(equation: str) -> str:
    """Broken before a sign or after a comma."""
    first, *rest = _BREAKS.split(equation)
    lines, hanging = [first], " " * (equation.index("=") + 2)
    for part in rest:
        if len(lines[-1]) + len(part) + 3 <= LINE_WIDTH:
            lines[-1] += f" {part}"
        else:
            lines.append(hanging + part)
    return "\n".join(lines)
