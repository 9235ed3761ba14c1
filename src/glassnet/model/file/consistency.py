"""Check that the parts read from a file fit together, so that no later step can trip on them."""

import numpy as np

from glassnet import limits
from glassnet.columns.schema import Schema
from glassnet.model.scores import CLASS_MEASURES
from glassnet.model.state import Domain, HeldOut, ModelState, network_name
from glassnet.model.summary import HOLDOUT_NAMES
from glassnet.model.targets import TargetDecoder
from glassnet.program.evaluation import run, with_parameters
from glassnet.program.graph import Parameter
from glassnet.vocabulary import ACTIVATIONS, OUTPUTS

_ERROR_BARS, _OF_THE_CURVE = ("std", "low", "high"), ("curve_std", "curve_low", "curve_high")


def check_state(state: ModelState) -> None:
    """Raise ValueError, naming the part at fault."""
    _check_schema(state.schema)
    _check_decoder(state.decoder, state.schema)
    _check_domain(state.domain, state.schema)
    _check_program(state)
    _check_members(state)
    if state.summary.held_out is not None:
        _check_held_out(state.summary.held_out, state.schema)


def _require(condition: object, part: str) -> None:
    if not condition:
        raise ValueError(f"its {part} do not fit the rest")


def _check_schema(schema: Schema) -> None:
    for columns in (schema.inputs, schema.targets):
        _require(0 < len(columns) == len({column.name for column in columns}), "column names")
        _require(all(column.categories != () for column in columns), "categories")
        _require(all(c.unseen in (None, len(c.categories or ())) for c in columns), "categories")
    _require(
        {column.name_among(()) for column in schema.inputs} <= set(schema.given), "column names"
    )
    _require(len({target.categories is None for target in schema.targets}) == 1, "targets")


def _check_decoder(decoder: TargetDecoder, schema: Schema) -> None:
    classes = [len(target.categories or ()) for target in schema.targets]
    _require([transform.classes for transform in decoder.transforms] == classes, "targets")
    _require(all(kind.classes == 2 for kind in decoder.transforms if kind.is_binary), "classes")
    scaled = decoder.layout[-1][1].stop if schema.task == "regression" else 0
    _require(len(decoder.centers) == len(decoder.scales) == scaled, "scales")


def _check_domain(domain: Domain, schema: Schema) -> None:
    _require(len(domain.ranges) == len(schema.inputs), "ranges")
    _require(len(domain.target_ranges) in (0, len(schema.targets)), "ranges")
    known = filter(None, domain.ranges + domain.target_ranges)
    _require(all(low <= high for low, high in known), "ranges")
    _require(set(domain.complete) <= set(range(len(schema.inputs))), "kinds of input")
    numeric = {slot for slot, column in enumerate(schema.inputs) if column.categories is None}
    lists = [domain.whole, domain.logarithmic, *(mixture.inputs for mixture in domain.mixtures)]
    _require(all(set(slots) <= numeric for slots in lists), "kinds of input")
    _require(len(domain.target_ranges) in (0, len(schema.targets)), "ranges")
    for center in domain.centers:
        _require(len(center) == len(schema.inputs), "centres")
        for value, column in zip(center, schema.inputs, strict=True):
            _require(not column.categories or value in range(len(column.categories)), "centres")


def _check_program(state: ModelState) -> None:
    program, outputs = state.program, state.decoder.result_places[-1].stop
    _require(program.inputs.size == len(state.schema.inputs), "inputs")
    sizes = {"outputs": outputs, "unfamiliar": 1}
    if state.has("novelty"):
        sizes["novelty"] = 1
    if state.schema.task == "regression" and state.has("std"):
        sizes |= dict.fromkeys(_ERROR_BARS + _OF_THE_CURVE * state.has("curve_std"), outputs)
        sizes["deviation"] = len(state.decoder.scales)
    networks = set(map(network_name, range(len(state.members))))
    _require(program.results.keys() == sizes.keys() | networks, "results")
    _require(all(program.results[name].size == size for name, size in sizes.items()), "results")
    levelled = program.select(*(name for name in program.results if name.endswith(("low", "high"))))
    others = program.select(*(program.results.keys() - levelled.results.keys()))
    for part, allowed in [(levelled, {"normal_width"}), (others, set())]:
        names = {value.name for value in part.values if isinstance(value, Parameter)}
        _require(names <= allowed, "parameters")
    # This finds a scale of 0, for example.
    all_missing = np.full((1, program.inputs.size), np.nan)
    results = run(with_parameters(program, normal_width=1), all_missing)
    _require(not any(np.isnan(result).any() for result in results.values()), "numbers")
    _require(np.isfinite(results["outputs"]).all(), "numbers")


def _check_members(state: ModelState) -> None:
    _require(state.members or state.summary.formula, "networks")
    _require(len(state.members) <= limits.NETWORKS, "networks")
    outputs = state.decoder.layout[-1][1].stop
    for index, label in enumerate(state.members):
        last = state.program.results[network_name(index)]
        _require(label.activation in ACTIVATIONS and label.output in OUTPUTS, "networks")
        _require(0 < label.layers < limits.LAYERS and label.layers_before(last), "networks")
        _require(0 <= label.first_output <= outputs - last.size and label.share >= 0, "networks")


def _check_held_out(held_out: HeldOut, schema: Schema) -> None:
    is_regression, names = schema.task == "regression", {target.name for target in schema.targets}
    needed = {"rmse", "r2"} if is_regression else {"accuracy", "log_loss"}
    allowed = needed | ({"worst_error", "relative_error"} if is_regression else {*CLASS_MEASURES})
    _require(held_out.others.keys() <= HOLDOUT_NAMES.keys(), "scores")
    _require(held_out.model.keys() == held_out.linear.keys() == held_out.constant.keys(), "scores")
    others = [other.model for other in held_out.others.values()]
    for figures in (held_out.model, held_out.linear, held_out.constant, *others):
        _require(figures and figures.keys() <= names, "scores")
        _require(len({frozenset(measures) for measures in figures.values()}) == 1, "scores")
        for measures in figures.values():
            _require(needed <= measures.keys() <= allowed, "scores")
            _require(all(measures[name] is not None for name in needed - {"r2"}), "scores")
        for target in (target for target in schema.targets if target.name in figures):
            rare = figures[target.name].get("rare_class")
            _require(rare is None or rare in range(len(target.categories or ())), "scores")
