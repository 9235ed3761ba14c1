"""Fill the templates of source code, with numbers that lose no digit and ignore the locale."""

from collections.abc import Iterable, Sequence
from math import isinf
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from glassnet import __version__
from glassnet.encoding.program import Stage
from glassnet.exporters.functions import FUNCTION_SYNTAX
from glassnet.exporters.identifiers import escape_comment
from glassnet.exporters.source_code import Language
from glassnet.exporters.specification import ExportSpec
from glassnet.network.network import layers_of

LINE_WIDTH = 100


def render_template(template: str, spec: ExportSpec, language: Language, **values: Any) -> bytes:
    def literal(value: float) -> str:
        if spec.precision == "float32":
            with np.errstate(over="ignore"):
                single = np.float32(value)
            value, text = float(single), f"{single!s}f"
        else:
            text = repr(float(value))
        return f"{'-' * (value < 0)}{language.infinity}" if isinf(value) else text

    def table_rows(stage: Stage, brackets: str) -> list[str]:
        def cell(value: Any) -> str:
            if isinstance(value, list):
                return brackets[0] + ", ".join(map(cell, value)) + brackets[1]
            return str(value) if isinstance(value, int) else literal(value)

        rows = zip(*(column.tolist() for column in stage.table.values()), strict=True)
        return [cell(list(row)) for row in rows]

    environment = Environment(
        loader=PackageLoader("glassnet.exporters"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "literal": literal,
        "literals": lambda numbers: [literal(number) for number in numbers],
        "wrapped": wrapped,
        "columns": columns,
        "repr": repr,
        "escape_comment": escape_comment,
        "layers": layers_of,
        "table_rows": table_rows,
        "folded": folded,
    }
    # The templates define a helper only if it is called, since C warns of an unused one.
    needs = {FUNCTION_SYNTAX[name].helper for name in spec.functions}
    needs |= {type(node).__name__ for node in spec.operations}
    text = environment.get_template(template).render(
        spec=spec, blend=spec.blend, language=language, needs=needs, version=__version__, **values
    )
    return text.encode()


def wrapped(items: Iterable[object], indent: int) -> str:
    """Items with a comma after each, in columns, on as many lines as they need."""
    texts = [f"{item}," for item in items]
    width = max(map(len, texts), default=1)
    across = max(1, (LINE_WIDTH - indent + 1) // (width + 1))
    rows = (texts[start : start + across] for start in range(0, len(texts), across))
    return "\n".join(" " * indent + " ".join(text.rjust(width) for text in row) for row in rows)


def folded(code: str, indent: int, hanging: int = 4) -> str:
    """One statement or table row, indented, and broken after commas where it is too long."""
    first, *rest = code.split(", ")
    lines = [" " * indent + first]
    for part in rest:
        if len(lines[-1]) + len(part) + 3 <= LINE_WIDTH:
            lines[-1] += f", {part}"
        else:
            lines[-1:] = [f"{lines[-1]},", " " * (indent + hanging) + part]
    return "\n".join(lines)


def columns(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Lines of text, with their cells one above the other."""
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
