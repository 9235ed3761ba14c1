"""C99: a source file of constant tables and a few loops, and its header."""

from itertools import groupby
from math import ceil
from pathlib import Path

from glassnet.encoding.program import Stage
from glassnet.errors import InputError
from glassnet.exporters.identifiers import c_prefix
from glassnet.exporters.source_code import Language
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import render_template

# As gcc -Os makes them for a Cortex-M4, rounded up.
_CODE_BYTES, _FRAME_BYTES, _INT_BYTES = 1_200, 160, 4


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    header = path.with_suffix(".h")
    if not header.name.isprintable() or any(mark in header.name for mark in ('"', "\\", "??")):
        raise InputError(f"C cannot include a file named {header.name!r}: choose a plainer name")
    single = spec.precision == "float32"
    suffix = "f" * single
    language = Language(
        function=lambda syntax: syntax.c,
        cell="p->{}",
        read_number="number(inputs, {}, {})",
        read_category="indicator(inputs, {}, {}, {})",
        matrix_product="dot({}, &features[{start}], {count})",
        infinity="INFINITY",
        float_suffix=suffix,
    )
    values = {
        "real": "float" if single else "double",
        "f": suffix,
        "prefix": c_prefix(path.stem),
        "header": header.name,
        "memory": memory_text(spec),
        "selections": _selections(spec),
        "fields": _struct_fields,
        "depth": _depth(spec),
        "widest": _widest(spec),
    }
    return {
        path: render_template("model.c.jinja", spec, language, **values),
        header: render_template("model.h.jinja", spec, language, **values),
    }


def memory_text(spec: ExportSpec) -> str:
    flash, ram = memory_bytes(spec)
    return (
        f"It needs about {_size_text(flash)} of flash, and {_size_text(ram)} of RAM on the stack."
    )


def memory_bytes(spec: ExportSpec) -> tuple[int, int]:
    """Flash and stack on a 32-bit processor, without the maths library's own."""
    blend, features = spec.blend, spec.blend.features
    real = 4 if spec.precision == "float32" else 8
    reals = spec.weights + len(blend.members) + 2 * len(blend.scales)
    ints = sum(map(len, _selections(spec))) + (5 + _depth(spec)) * len(blend.members)
    ints += len(spec.inputs)
    columns = [column for stage in features.stages for column in stage.table.values()]
    ints += sum(column.size for column in columns if column.dtype.kind == "i")
    reals += sum(column.size for column in columns if column.dtype.kind == "f")
    stack = real * (features.count + blend.outputs + 2 * _widest(spec))
    return real * reals + _INT_BYTES * ints + _CODE_BYTES, stack + _FRAME_BYTES


def _size_text(size: int) -> str:
    return f"{ceil(size / 10) * 10} bytes" if size < 1000 else f"{ceil(size / 100) / 10:,.1f} kB"


def _struct_fields(stage: Stage) -> list[tuple[tuple[str, str], list[str]]]:
    """A table's columns, in runs that share a declaration: a kind of number and an array size."""

    def declaration(name: str) -> tuple[str, str]:
        column = stage.table[name]
        return column.dtype.kind, "".join(f"[{size}]" for size in column.shape[1:])

    return [(shared, list(names)) for shared, names in groupby(stage.table, declaration)]


def _selections(spec: ExportSpec) -> list[tuple[int, ...]]:
    """The different lists of features that the networks take."""
    return list(dict.fromkeys(member.inputs for member in spec.blend.members))


def _depth(spec: ExportSpec) -> int:
    return max(len(member.network.sizes) for member in spec.blend.members)


def _widest(spec: ExportSpec) -> int:
    return max(max(member.network.sizes) for member in spec.blend.members)
