"""Gather what the page needs to know of a model, and put its scripts and style inside it."""

import re
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from glassnet.arrays import Floats
from glassnet.exporters.sampling import UNKNOWN_RANGE, rows_in_range
from glassnet.exporters.scripts import javascript_source
from glassnet.exporters.specification import ExportSpec
from glassnet.model.state import Mixture, ModelState
from glassnet.model.summary import headline, rare_class_text
from glassnet.tables.names import interval_names

# In the order in which they import each other, since they become one module.
_SCRIPTS = "dom scales state address trust result controls curve map reasons tolerances cases main"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./\w+\.js";\n', re.MULTILINE)
_LEVEL = 0.95
_LOG_RATIO = 500  # of an input's greatest value to its least, from which its slider is logarithmic
_STEPS = 200  # that a slider has at least
_SLACK = 0.01  # by which a mixture may miss its total, as a share of that or of its parts' spread
_SAMPLED_ROWS = 200
# Of the loss of always guessing the same, the shares that a model must remove.
_LEAST_USEFUL, _LEAST_GOOD = 0.05, 0.5


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    level, state = spec.level or _LEVEL, spec.state
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        _read("page.html")
    )
    page = template.render(
        title=", ".join(spec.model.targets[:3] + ["…"] * (len(spec.model.targets) > 3)),
        facts=[
            headline(state),
            *spec.evidence[:6],
            *(remark.text for remark in state.summary.remarks if not remark.is_warning),
            spec.title,
        ],
        warnings=[remark.text for remark in state.summary.remarks if remark.is_warning],
        description=_description(spec, level),
        style=Markup(_read("style.css")),
        model=Markup(javascript_source(spec.model, level)),
        has_interval=state.has("std"),
        script=Markup(_IMPORT.sub("", "\n".join(_read(f"{name}.js") for name in _SCRIPTS.split()))),
    )
    return {path: page.encode(errors="replace")}


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _description(spec: ExportSpec, level: float) -> dict[str, Any]:
    inputs = [_input(spec, slot) for slot in range(len(spec.inputs))]
    return {
        "inputs": inputs,
        "outputs": _outputs(spec),
        "level": f"{100 * level:.10g}%",
        "knowsItsDoubt": spec.state.has("curve_std"),
        "markers": spec.markers,
        "start": _start(spec.state, inputs).tolist(),
        "mixtures": [_mixture(mixture, inputs) for mixture in spec.state.domain.mixtures],
        "verdict": dict(zip(("kind", "words"), _verdict(spec.state), strict=True)),
    }


def _outputs(spec: ExportSpec) -> list[dict[str, Any]]:
    """Each with its columns in a CSV file and, for a number, the range of the map's colours."""
    state, targets = spec.state, spec.state.schema.targets
    if state.schema.task == "classification":
        classes = [(target.name, label) for target in targets for label in target.categories or ()]
        return [
            {"target": target, "label": str(label), "columns": [output.name]}
            for (target, label), output in zip(classes, spec.outputs, strict=True)
        ]
    ranges = state.domain.target_ranges
    if not ranges or not all(ranges):
        predictions = state.evaluate("outputs", rows_in_range(spec, _SAMPLED_ROWS))
        ranges = tuple(zip(predictions.min(axis=0), predictions.max(axis=0), strict=True))
    return [
        {
            "target": target.name,
            "label": None,
            "columns": interval_names([target.name]),
            "log": transform.log,
            "period": transform.period,
            "floor": transform.low,
            "ceiling": transform.high,
            "range": np.nan_to_num(np.array(span, float)).tolist(),
        }
        for target, transform, span in zip(targets, state.decoder.transforms, ranges, strict=True)
    ]


def _mixture(mixture: Mixture, inputs: list[dict[str, Any]]) -> dict[str, Any]:
    spread = max(inputs[slot]["high"] - inputs[slot]["low"] for slot in mixture.inputs)
    slack = _SLACK * min(mixture.total, spread)
    return {"inputs": mixture.inputs, "total": mixture.total, "slack": slack}


def _verdict(state: ModelState) -> tuple[str, str]:
    """Whether to believe a prediction for familiar inputs, judged by the weakest target."""
    if not (held_out := state.summary.held_out):
        return "doubtful", "Take care: the model was never tested on data that it had not seen."

    def skill(target: str) -> float:
        model, guess = (
            figures.get("log_loss") or (figures.get("rmse") or 0) ** 2
            for figures in (held_out.model[target], held_out.constant[target])
        )
        return 1 - model / guess if guess else 0

    weakest = min(held_out.model, key=skill)
    gain, accuracy = skill(weakest), held_out.model[weakest].get("accuracy")
    which = f" for {weakest}" if len(held_out.model) > 1 else ""
    only = "only " * (gain < _LEAST_GOOD)
    if accuracy is None:
        record = f"in tests the model explained {only}{_percent(gain)} of the variation{which}"
    else:
        record = f"the model was right{which} in {_percent(accuracy)} of its tests"
        if rare_class_text(state) and (recall := held_out.model[weakest].get("recall")) is not None:
            record += f", and found {_percent(recall)} of the rarest class"
    if gain < _LEAST_USEFUL:
        return "bad", f"Do not rely on this: in tests the model hardly beat a guess{which}."
    if count := sum(remark.is_warning for remark in state.summary.remarks):
        warnings = "warnings" if count > 1 else "warning"
        return "doubtful", f"Take care: {record}, but read the {warnings} at the foot of the page."
    if gain < _LEAST_GOOD:
        return "doubtful", f"This is a rough guide: {record}."
    claim = "You can believe this" + ", within its range" * state.has("std")
    return "good", f"{claim}: the data had similar inputs, and {record}."


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _input(spec: ExportSpec, slot: int) -> dict[str, Any]:
    given, domain = spec.inputs[slot], spec.state.domain
    common = {"name": given.name, "mayBeBlank": slot not in domain.complete}
    if given.categories:
        return common | {"labels": [str(category.label) for category in given.categories]}
    low, high = given.trained_range or UNKNOWN_RANGE
    whole = slot in domain.whole
    decimals = -int(np.floor(np.log10((high - low or abs(high) or 1) / _STEPS)))
    return common | {
        "low": low,
        "high": high,
        "hasEnds": given.trained_range is not None and not given.is_periodic,
        "whole": whole,
        "log": slot in domain.logarithmic and 0 < _LOG_RATIO * low <= high,
        "decimals": min(decimals, 0) if whole else decimals,
    }


def _start(state: ModelState, inputs: list[dict[str, Any]]) -> Floats:
    """Round numbers in the midst of the training rows, with which any mixture has its total."""
    middle = [(given.get("low", 0) + given.get("high", 0)) / 2 for given in inputs]
    points = np.array(state.domain.centers or [middle])
    for values, given in zip(points.T, inputs, strict=True):
        if "labels" not in given:
            is_log, decimals = given["log"] and not given["whole"], given["decimals"]
            tidy = [float(f"{value:.3g}") if is_log else round(value, decimals) for value in values]
            values[:] = np.clip(tidy, given["low"], given["high"])
    for point, mixture in product(points, state.domain.mixtures):
        parts = list(mixture.inputs)
        largest = parts[point[parts].argmax()]
        point[largest] = float(f"{point[largest] + mixture.total - point[parts].sum():.10g}")
    return np.asarray(points[state.evaluate("unfamiliar", points).argmin()])
