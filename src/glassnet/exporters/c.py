"""C99: a source file of constant tables and a few loops, and its header."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassnet.exporters.identifiers import c_prefix
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.source_code import CodePrinter
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import folded, render_template
from glassnet.program.graph import Affine, Concatenation, Program, Reduction, Value

_NUMBER_TYPES = {"float64": ("double", 8), "float32": ("float", 4), "fixed": ("int32_t", 4)}


class CPrinter(CodePrinter):
    """Each section is a block, so that a compiler can use the same stack for the next."""

    language, infinity, nan = "c", "INFINITY", "NAN"
    frame_bytes = 170  # of the stack, beside the arrays

    def __init__(self, program: Program, precision: str) -> None:
        super().__init__(Schedule(program))
        self.real, self.real_bytes = _NUMBER_TYPES[precision]
        self.float_suffix = "f" * (precision == "float32")
        self._loops = self._stack_numbers = 0
        self.bodies = {
            name: "\n".join(self._body(results, returned=name == "unfamiliar"))
            for name, results in self.schedule.entry_points.items()
        }

    @property
    def needs(self) -> set[str]:
        return self.schedule.needs

    def name(self, value: Value) -> str:
        """An activation overwrites its sums."""
        return super().name(self.schedule.activation_of(value) or value)

    def type_of(self, table: NDArray[Any]) -> str:
        return self.real if table.dtype.kind == "f" else f"int{8 * self._bytes_each(table)}_t"

    def memory_bytes(self) -> tuple[int, int]:
        """Flash and stack, about as gcc -Os makes them for a Cortex-M4."""
        tables = sum(table.size * self._bytes_each(table) for table in self.tables.values())
        return tables + self.code_bytes(), self.real_bytes * self._stack_numbers + self.frame_bytes

    def code_bytes(self) -> int:
        helpers = 150 + 150 * ("soft_clip" in self.needs)
        return (helpers + 30 * self._loops) * (3 if self.real == "double" else 2) // 2

    def memory_text(self) -> list[str]:
        flash, ram = map(_size_text, self.memory_bytes())
        return [
            f"It needs about {flash} of flash, and {ram} of RAM on the stack.",
            f"That counts this file's tables and code, on a 32-bit processor. {self.uncounted()}",
        ]

    def uncounted(self) -> str:
        extra = "4 to 21" if self.real == "double" else "2 to 14"
        return (
            f"The maths library and software floating point are extra: on a Cortex-M0, {extra} kB."
        )

    def affine(self, layer: Affine) -> str:
        weights = self.table(layer, "weights", layer.weights)
        biases = self.table(layer, "biases", layer.biases)
        source, sums = self.name(layer.source), self.name(layer)
        return f"affine({source}, {layer.source.size}, {weights}, {biases}, {sums}, {layer.size});"

    def _bytes_each(self, table: NDArray[Any]) -> int:
        if table.dtype.kind == "f":
            return self.real_bytes
        if table.dtype != np.int64:
            return table.itemsize
        return next(size for size in (1, 2, 4) if np.abs(table).max() < 2 ** (8 * size - 1))

    def _body(self, results: list[Value], returned: bool) -> Iterator[str]:
        """The results are the function's parameters, unless they are `returned`."""
        schedule, inputs = self.schedule, self.schedule.program.inputs
        sections = schedule.sections(schedule.steps(results))
        shared = {inputs, *results}
        for _, steps in sections:
            shared |= {read for step in steps for read in schedule.reads(step)} - set(steps)
        unshared = [[step for step in steps if step not in shared] for _, steps in sections]
        outer = [v for v in schedule.values if v in shared and (returned or v not in results)]
        deepest = sum(self._arrays(outer).values()) + max(
            sum(self._arrays(s).values()) for s in unshared
        )
        self._stack_numbers = max(self._stack_numbers, deepest)
        yield from self._declaration(outer, 4)
        yield f"\n    for (int i = 0; i < {inputs.size}; i++)\n        x[i] = known(inputs, i);"
        for (title, steps), arrays in zip(sections, unshared, strict=True):
            yield f"\n    {{ /* {title} */"
            yield from self._declaration(arrays, 8)
            for step in steps:
                if step.label and step.label.remark:
                    yield f"        /* {step.label.remark} */"
                yield from self._statements(step)
            yield "    }"

    def _arrays(self, values: list[Value]) -> dict[str, int]:
        return {self.name(v): v.size for v in values if not self.schedule.activation_of(v)}

    def _declaration(self, values: list[Value], indent: int) -> Iterator[str]:
        if arrays := [f"{name}[{size}]" for name, size in self._arrays(values).items()]:
            yield folded(f"{self.real} {', '.join(arrays)};", indent)

    def _statements(self, step: Value) -> Iterator[str]:
        target = self.name(step)
        match step:
            case Affine():
                self._loops += 1
                yield folded(self.affine(step), 8)
            case Reduction():
                yield from self._reduction(step, target)
            case Concatenation():
                for start, part in step.layout:
                    yield from self._loop(target, start, part.size, self.read(part, "i"))
            case _:
                yield from self._loop(target, 0, step.size, self.compute(step, "i"))

    def _loop(self, target: str, start: int, size: int, formula: str) -> Iterator[str]:
        self._loops += 1
        if size == 1:
            yield folded(f"{target}[{start}] = {formula};", 8)
        else:
            yield f"        for (int i = 0; i < {size}; i++)"
            yield folded(f"{target}[{f'{start} + i' if start else 'i'}] = {formula};", 12)

    def _reduction(self, step: Reduction, target: str) -> Iterator[str]:
        source, run, function = self.name(step.source), step.run, step.function
        several = step.size > 1
        first = f"{source}[{f'{run} * i' if several else 0}]"
        yield from self._loop(target, 0, step.size, first if function in ("min", "max") else "0")
        total, term = f"{target}[{f'i / {run}' if several else 0}]", f"{source}[i]"
        formula = (
            f"{total} + {term}" if function == "add" else self.call_text(function, total, term)
        )
        yield f"        for (int i = 0; i < {step.source.size}; i++)"
        yield folded(f"{total} = {formula};", 12)


def render(spec: ExportSpec, path: Path, code: CPrinter) -> dict[Path, bytes]:
    header = path.with_suffix(".h")
    values = {"spec": spec, "code": code, "prefix": c_prefix(path.stem), "header": header.name}
    return {
        path: render_template("model.c.jinja", **values),
        header: render_template("model.h.jinja", **values),
    }


def _size_text(size: int) -> str:
    return f"{ceil(size / 10) * 10} bytes" if size < 1000 else f"{ceil(size / 100) / 10:,.1f} kB"
