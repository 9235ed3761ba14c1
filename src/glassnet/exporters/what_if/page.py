"""Gather what the page needs to know of a model, and put its scripts and style inside it."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from glassnet.arrays import Floats
from glassnet.exporters.sampling import UNKNOWN_RANGE
from glassnet.exporters.scripts import javascript_source
from glassnet.exporters.specification import ExportSpec
from glassnet.model.summary import headline

# In the order in which they import each other, since they become one module.
_SCRIPTS = ("dom", "scales", "state", "result", "controls", "curve", "map", "cases", "main")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)
_LEVEL = 0.95
_LOG_RATIO = 500  # of an input's greatest value to its least, from which its slider is logarithmic
_STEPS = 200  # that a slider has at least


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    level, state = spec.level or _LEVEL, spec.state
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        _read("page.html")
    )
    page = template.render(
        title=", ".join(spec.model.targets[:3] + ["…"] * (len(spec.model.targets) > 3)),
        facts=[headline(state), *spec.evidence[:6], spec.title],
        remarks=[remark.text for remark in state.summary.remarks],
        description=_description(spec, level),
        style=Markup(_read("style.css")),
        model=Markup(javascript_source(spec.model, level)),
        has_interval=state.has("std"),
        script=Markup(_IMPORT.sub("", "\n".join(_read(f"{name}.js") for name in _SCRIPTS))),
    )
    return {path: page.encode(errors="replace")}


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _description(spec: ExportSpec, level: float) -> dict[str, Any]:
    state = spec.state
    inputs = [_input(spec, slot) for slot in range(len(spec.inputs))]
    logs = [transform.log for transform in state.decoder.transforms]
    outputs = [
        {"target": target.name, "label": None if label is None else str(label), "log": log}
        for target, log in zip(state.schema.targets, logs, strict=True)
        for label in target.categories or [None]
    ]
    return {
        "inputs": inputs,
        "outputs": outputs,
        "level": f"{100 * level:.10g}%",
        "start": _start(spec, inputs).tolist(),
        "mixtures": [{"inputs": one.inputs, "total": one.total} for one in state.domain.mixtures],
    }


def _input(spec: ExportSpec, slot: int) -> dict[str, Any]:
    given, state = spec.inputs[slot], spec.state
    if given.categories:
        labels = [str(category.label) for category in given.categories]
        return {
            "name": given.name,
            "labels": labels,
            "mayBeBlank": slot not in state.domain.complete,
        }
    low, high = given.trained_range or UNKNOWN_RANGE
    whole = slot in state.domain.whole
    decimals = -int(np.floor(np.log10((high - low or abs(high) or 1) / _STEPS)))
    return {
        "name": given.name,
        "low": low,
        "high": high,
        "trained": given.trained_range is not None,
        "whole": whole,
        "log": slot in state.domain.logarithmic and 0 < _LOG_RATIO * low <= high,
        "decimals": min(decimals, 0) if whole else decimals,
    }


def _start(spec: ExportSpec, inputs: list[dict[str, Any]]) -> Floats:
    """Round numbers in the midst of the training rows."""
    middle = [(one.get("low", 0) + one.get("high", 0)) / 2 for one in inputs]
    points = np.array(spec.state.domain.centers or [middle])
    for values, one in zip(points.T, inputs, strict=True):
        if "labels" not in one:
            significant = one["log"] and not one["whole"]
            tidy = [float(f"{v:.3g}") if significant else round(v, one["decimals"]) for v in values]
            values[:] = np.clip(tidy, one["low"], one["high"])
    return np.asarray(points[spec.state.evaluate("unfamiliar", points).argmin()])
