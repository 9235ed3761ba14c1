"""Python and JavaScript: one module that imports nothing but the language's own maths."""

import json
from pathlib import Path

from glassnet.exporters.source_code import Language
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import render_template

_PYTHON = Language(
    function=lambda syntax: syntax.python,
    cell="{}",
    read_number="_number(known[{}], {})",
    read_category="_indicator(known[{}], {}, {})",
    matrix_product="_dot({}, features[{start}:{stop}])",
    infinity="math.inf",
)
_JAVASCRIPT = Language(
    function=lambda syntax: syntax.javascript,
    cell="{}",
    read_number="(known[{}] ?? {})",
    read_category="indicator(known[{}], {}, {})",
    matrix_product="dot({}, features.slice({start}, {stop}))",
    infinity="Infinity",
)


def render_python(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    return {path: render_template("model.py.jinja", spec, _PYTHON, text=repr)}


def render_javascript(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    return {path: render_template("model.js.jinja", spec, _JAVASCRIPT, text=_javascript_string)}


def _javascript_string(value: object) -> str:
    """With no `<`, so that the module can be pasted into a page's script element."""
    return json.dumps(value, ensure_ascii=not str(value).isprintable()).replace("<", "\\u003c")
