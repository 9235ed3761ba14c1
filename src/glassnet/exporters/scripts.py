"""Python, JavaScript and MATLAB: one file that needs nothing but the language's own maths."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from glassnet.exporters.schedule import Schedule
from glassnet.exporters.source_code import CodePrinter
from glassnet.exporters.specification import ExportSpec, export_spec
from glassnet.exporters.templating import LINE_WIDTH, folded, render_template
from glassnet.model import Model
from glassnet.model.model import state_of
from glassnet.program.graph import Affine, Concatenation, Gather, Reduction, Value


class ScriptPrinter(CodePrinter):
    """Each step is one assignment of a whole vector."""

    comment: ClassVar[str]
    assignment: ClassVar[str]
    loop: ClassVar[str]  # the vector of {size} elements, each a {formula} of i
    single: ClassVar[str] = "[{formula}]"
    part: ClassVar[str]  # of a concatenation
    affine: ClassVar[str]
    reduction: ClassVar[str]
    folds: ClassVar[Mapping[str, str]]

    def body(self, steps: Iterable[Value]) -> str:
        paragraphs = []
        for title, run in self.schedule.sections(steps):
            lines = [f"    {self.comment} {title}"]
            for step in run:
                if step.label and step.label.remark:
                    lines.append(f"    {self.comment} {step.label.remark}")
                lines.append(
                    self.statement(self.assignment.format(self.name(step), self.vector(step)))
                )
            paragraphs.append("\n".join(lines))
        return "\n\n".join(paragraphs)

    def statement(self, code: str) -> str:
        return folded(code, 4)

    def vector(self, value: Value) -> str:
        match value:
            case Affine():
                weights = self.table(value, "weights", value.weights.T)
                biases = self.table(value, "biases", value.biases)
                return self.affine.format(self.name(value.source), weights, biases)
            case Reduction():
                fold = self.folds[value.function]
                return self.reduction.format(fold, self.name(value.source), value.run)
            case Concatenation():
                names = self.schedule.names
                parts = (names.get(part) or self.vector(part) for part in value.arguments)
                return f"[{', '.join(map(self.part.format, parts))}]"
            case _:
                form = self.loop if value.size > 1 else self.single
                return form.format(formula=self.compute(value, "i"), size=value.size)


class PythonPrinter(ScriptPrinter):
    language, infinity, nan, comment = "python", "math.inf", "math.nan", "#"
    assignment, loop, part = "{} = {}", "[{formula} for i in range({size})]", "*{}"
    affine, reduction = "_affine({}, {}, {})", "[{} for run in _runs({}, {})]"
    folds = MappingProxyType(
        {"add": "sum(run)", "min": "min(run)", "max": "max(run)", "hypot": "math.hypot(*run)"}
    )

    def table_identifier(self, name: str) -> str:
        return f"_{name.upper()}"

    @staticmethod
    def text(value: object) -> str:
        return repr(value)


class JavaScriptPrinter(ScriptPrinter):
    language, infinity, nan, comment = "javascript", "Infinity", "NaN", "//"
    assignment, loop, part = "const {} = {};", "vector({size}, (i) => {formula})", "...{}"
    affine, reduction = "affine({}, {}, {})", "runs({1}, {2}).map((run) => {0})"
    folds = MappingProxyType(
        {
            "add": "run.reduce((a, b) => a + b)",
            "min": "Math.min(...run)",
            "max": "Math.max(...run)",
            "hypot": "Math.hypot(...run)",
        }
    )

    @staticmethod
    def text(value: object) -> str:
        """With no `<`, so that the module can be pasted into a page's script element."""
        return json.dumps(value, ensure_ascii=not str(value).isprintable()).replace("<", "\\u003c")


class MatlabPrinter(ScriptPrinter):
    """A value is a matrix with a row a case, so no step needs a loop."""

    language, infinity, nan, comment = "matlab", "Inf", "NaN", "%"
    assignment, loop, single, part = "{} = {};", "{formula}", "{formula}", "{}"
    affine, reduction = "{} * {}.' + {}", "each_run(@(run) {}, {}, {})"
    operators = MappingProxyType(
        {"add": " + ", "subtract": " - ", "multiply": " .* ", "divide": " ./ "}
    )
    folds = MappingProxyType(
        {
            "add": "sum(run, 2)",
            "min": "min(run, [], 2)",
            "max": "max(run, [], 2)",
            "hypot": "sqrt(sum(run .^ 2, 2))",
        }
    )

    def statement(self, code: str) -> str:
        return folded(code, 8).replace("\n", " ...\n")[4:]

    def table_identifier(self, name: str) -> str:
        return f"t.{name}"

    def element(self, array: str, index: str) -> str:
        return array

    def gathered(self, value: Gather, index: str) -> str:
        columns = value.indices + 1
        if (np.diff(columns) == 1).all():
            chosen = f"{columns[0]}:{columns[-1]}" if value.size > 1 else str(columns[0])
        else:
            chosen = self.table(value, "sources", columns)
        return f"{self.name(value.source)}(:, {chosen})"

    def matrix(self, numbers: Any, indent: int) -> str:
        """The rows of a literal. A line break ends a row, unless it comes after three dots."""
        across = (LINE_WIDTH - indent) // 24
        rows = (self.literals(row) for row in np.atleast_2d(numbers))
        lines = (
            [", ".join(row[k : k + across]) for k in range(0, len(row), across)] for row in rows
        )
        margin = " " * indent
        return "\n".join(margin + f", ...\n{margin}  ".join(parts) for parts in lines)


def render_python(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    return {path: _render_module("model.py.jinja", spec, PythonPrinter)}


def render_javascript(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    return {path: _render_module("model.js.jinja", spec, JavaScriptPrinter)}


def javascript_source(model: Model, level: float | None = None) -> str:
    """The text of an ES module, which may stand in a page's `<script type="module">`.

    It exports `predict`, `unfamiliar`, `INPUTS` and `OUTPUTS`. Given a `level`, it exports
    `interval` and `deviations` too if the model has error bars.
    """
    level = level if state_of(model).has("std") else None
    spec = export_spec(model, level=level, flag=True, deviations=level is not None)
    return _render_module("model.js.jinja", spec, JavaScriptPrinter).decode()


def render_matlab(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    code = MatlabPrinter(schedule := Schedule(spec.program))
    first = schedule.steps([spec.program.results["outputs"]])
    rest = [step for step in schedule.steps(spec.program.results.values()) if step not in first]
    bodies = {"predict": code.body(first), "rest": code.body(rest)}
    values = {"spec": spec, "code": code, "bodies": bodies, "needs": schedule.needs}
    return {path: render_template("model.m.jinja", name=path.stem, **values)}


def _render_module(template: str, spec: ExportSpec, printer: type[ScriptPrinter]) -> bytes:
    code = printer(schedule := Schedule(spec.program))
    entries = schedule.entry_points.items()
    bodies = {name: code.body(schedule.steps(results)) for name, results in entries}
    return render_template(template, spec=spec, code=code, bodies=bodies, needs=schedule.needs)
