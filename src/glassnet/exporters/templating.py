"""Fill the templates of source code, and lay out their long lines."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from glassnet.exporters.identifiers import escape_comment

LINE_WIDTH = 100


def render_template(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(**values).encode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("glassnet.exporters"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "wrapped": wrapped,
        "repr": repr,
        "escape_comment": escape_comment,
        "folded": folded,
    }
    return environment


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
