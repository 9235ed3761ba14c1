"""What every exporter is given: a model's named inputs and outputs, and its program."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet import __version__
from glassnet.columns.schema import Column, Label
from glassnet.columns.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.exporters.identifiers import UniqueIdentifiers, upper_snake_case
from glassnet.exporters.quantization import FixedProgram
from glassnet.model.intervals import ERROR_BARS, normal_width
from glassnet.model.model import Model, state_of
from glassnet.model.state import UNFAMILIAR, ModelState
from glassnet.model.summary import MEASURES, other_holdouts, readable
from glassnet.notes import counted
from glassnet.program import graph
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import with_parameters
from glassnet.program.graph import (
    Constant,
    Elementwise,
    Inputs,
    Program,
    Reduction,
    Value,
    apply,
    as_result,
    concatenate,
    element,
    is_missing,
)

_LEAST_FLOAT32 = 1e-37
_MEASURES = ("rmse", "worst_error", "accuracy", "log_loss", "roc_auc")


class CategorySpec(NamedTuple):
    label: Label
    constant: str


@dataclass(frozen=True)
class InputSpec:
    name: str
    constant: str
    categories: tuple[CategorySpec, ...]  # empty for a number
    trained_range: tuple[float, float] | None
    is_periodic: bool = False  # and so never outside its range

    @property
    def range_text(self) -> str:
        """The range trained on, with enough digits to tell its ends apart."""
        if self.trained_range is None:
            return ""
        low, high = self.trained_range
        offset = max(abs(low), abs(high)) / (high - low) if high > low else 1
        digits = min(15, 6 + int(np.log10(max(1, offset))))
        return f"{low:.{digits}g} to {high:.{digits}g}"

    @property
    def description(self) -> str:
        if self.categories:
            return f"{self.name!r}, a category"
        return repr(self.name) + (f", trained on {self.range_text}" if self.trained_range else "")


@dataclass(frozen=True)
class OutputSpec:
    name: str  # a target's, or that of the column of probabilities which `predict` writes
    constant: str
    description: str


@dataclass(frozen=True)
class ExportSpec:
    """A model, with the identifiers and the precision that it is to be exported with."""

    model: Model
    program: Program
    inputs: tuple[InputSpec, ...]
    outputs: tuple[OutputSpec, ...]
    markers: tuple[float, ...]  # numbers that mean "missing"
    precision: str
    level: float | None  # of the interval, if the program has one
    fixed: FixedProgram | None = None  # the same program on integers
    measured: tuple[str, ...] = ()  # what the precision costs, in sentences

    @property
    def state(self) -> ModelState:
        return state_of(self.model)

    @property
    def title(self) -> str:
        networks = counted(len(self.state.members), "network")
        weights = counted(self.state.weight_count, "weight")
        return f"A model exported by glassnet {__version__}: {networks}, {weights}."

    @property
    def evidence(self) -> list[str]:
        """What a header says of the model's errors, a sentence a line."""
        lines = []
        if held_out := self.state.summary.held_out:
            others = other_holdouts(held_out).items()
            kinds = {"": held_out} | {f" ({kind})": error for kind, error in others}
            lines = [
                f"Error in {target!r} on {error.rows:,} held-out rows{kind}: "
                f"{_figures_text(figures)}."
                for kind, error in kinds.items()
                for target, figures in error.model.items()
            ]
        return [*(lines or ["Its error on held-out rows was not measured."]), *self.measured]

    @property
    def level_text(self) -> str:
        return f"{100 * (self.level or 0):.10g}%"

    @property
    def has_categories(self) -> bool:
        return any(given.categories for given in self.inputs)

    @property
    def had_blanks(self) -> list[bool]:
        """For each input, whether it was ever missing in training."""
        complete = set(self.state.domain.complete)
        return [slot not in complete for slot in range(len(self.inputs))]

    @property
    def may_be_missing(self) -> list[bool]:
        """In fixed point, where the least integer is otherwise a number's least value."""
        pairs = zip(self.inputs, self.had_blanks, strict=True)
        return [bool(given.categories) or had_blanks for given, had_blanks in pairs]

    def blanks_text(self, result: str) -> str:
        return f"If an input is missing that never was in training, every output is {result}."

    @property
    def markers_text(self) -> str:
        return "".join(f" or {marker:.15g}" for marker in self.markers)

    def columns(self, result: str) -> list[str]:
        """The names of a result's numbers, for the head of a table."""
        label = self.program.results[result].label
        return list(label.elements if label else ())


def export_spec(
    model: Model,
    precision: str = "float64",
    level: float | None = None,
    flag: bool = False,
    differentiated: Collection[str] = (),
    deviations: bool = False,
) -> ExportSpec:
    """With a `level` the program gives intervals, and with `flag` whether a row is unfamiliar.

    Its last result, `slopes`, has a row for each number of the results that are `differentiated`.
    `deviations` adds `std` and `curve_std`.
    """
    state, constants = state_of(model), UniqueIdentifiers()
    schema = state.schema
    if not all(np.isfinite(network.parameters).all() for network in model.networks):
        raise InputError("the model has weights that are not finite: train it again")
    inputs = tuple(
        _input(slot, column, trained, slot in state.domain.periodic, constants)
        for slot, (column, trained) in enumerate(
            zip(schema.inputs, state.domain.ranges, strict=True)
        )
    )
    outputs: list[OutputSpec] = []
    for index, target in enumerate(schema.targets):
        if target.categories is None:
            constant = constants.new("OUTPUT", upper_snake_case(target.name) or str(index))
            outputs.append(OutputSpec(target.name, constant, repr(target.name)))
        else:
            outputs += _probabilities(target, len(schema.targets) > 1, constants)
    markers = tuple(dict.fromkeys(MissingMarkers(schema.missing).numbers))
    # An integer has no NaN, so there a number can be missing only by a marker.
    guarded = [
        slot
        for slot in state.domain.complete
        if precision != "fixed" or markers or inputs[slot].categories
    ]
    names = [output.name for output in outputs]
    program = _export_program(state, names, level, flag, guarded, differentiated, deviations)
    if precision == "float32":
        program = _with_spreading_blanks(program, guarded).rewritten(_with_float32_floor)
    return ExportSpec(model, program, inputs, tuple(outputs), markers, precision, level)


def _export_program(
    state: ModelState,
    names: list[str],
    level: float | None,
    flag: bool,
    guarded: list[int],
    differentiated: Collection[str],
    deviations: bool,
) -> Program:
    """The results that were asked for, labelled. A blank in a `guarded` input makes them NaN."""
    labels = {"outputs": graph.Label("outputs", "Result", "y", names)}
    for end in ("low", "high") if level and state.has("low") else ():
        labels[end] = graph.Label(end, ERROR_BARS, end, [f"{name}_{end}" for name in names])
    if flag:
        labels["unfamiliar"] = graph.Label(
            "is_unfamiliar", UNFAMILIAR, "unfamiliar", ["unfamiliar"]
        )
    known = state.program.results
    if deviations:
        labels |= {name: graph.Label(name, ERROR_BARS) for name in ("std", "curve_std")}
        known = {"curve_std": known["std"] * 0} | known  # which an older model lacks
    program = Program(state.program.inputs, known).select(*labels)
    program = with_parameters(program, normal_width=normal_width(level or 0))
    results = dict(program.results)
    if smooth := [results[name] for name in labels if name in differentiated]:
        results["slopes"] = _slopes(concatenate(smooth), program.inputs)
        labels["slopes"] = graph.Label("slopes", "Slopes")
    if guarded:
        blanks = is_missing(program.inputs[guarded]).named("unexpected_blanks", "Result")
        has_blank = Reduction("max", blanks) if len(guarded) > 1 else blanks
        for name in (name for name in labels if name != "unfamiliar"):
            results[name] = apply("missing_if", results[name], has_blank)
    return Program(
        program.inputs, {name: as_result(results[name], labels[name]) for name in labels}
    )


def _slopes(result: Value, inputs: Inputs) -> Value:
    """Each row is a section, so that C can use the same stack for the next."""
    slopes, width = jacobian(result, inputs), inputs.size
    for row in range(result.size if result.size > 1 else 0):
        slopes[row * width : (row + 1) * width].named(f"slopes_{row}", f"Slopes: row {row}")
    return slopes


def _with_spreading_blanks(program: Program, guarded: list[int]) -> Program:
    """Smaller firmware: a blank in a `guarded` input is not filled in, and its NaN spreads."""
    if not guarded:
        return program
    given = program.inputs[guarded]
    total = Reduction("add", given) if len(guarded) > 1 else given
    zero_or_nan = (total - total).named("zero_or_nan", "Result")

    def rule(value: Value) -> Value:
        is_guard = isinstance(value, Elementwise) and value.function == "missing_if"
        if is_guard and _is_of_blanks(value.arguments[1]):
            spread = Elementwise("add", value.source, zero_or_nan)
            return spread.named(*value.label) if value.label else spread
        if isinstance(value, Elementwise) and value.function == "if_missing" and not value.label:
            sources = {element(value.source, index) for index in range(value.size)}
            is_guarded = sources <= {(program.inputs, slot) for slot in guarded}
            return value.source if is_guarded and value.source.size == value.size else value
        return value

    return program.rewritten(rule)


def _is_of_blanks(flag: Value) -> bool:
    return any(
        part.label and part.label.name == "unexpected_blanks" for part in (flag, *flag.arguments)
    )


def _with_float32_floor(value: Value) -> Value:
    """A floor such as 1e-300 guards a logarithm or a division, and would round to 0."""
    if isinstance(value, Elementwise) and value.function == "max":
        for floor in (part for part in value.arguments if isinstance(part, Constant)):
            raised = np.maximum(floor.values, _LEAST_FLOAT32)
            floor.values = np.where(floor.values > 0, raised, floor.values)
    return value


def _figures_text(figures: dict[str, float | None]) -> str:
    known = ((MEASURES[key][0], figures.get(key)) for key in _MEASURES)
    return ", ".join(f"{word} {readable(value)}" for word, value in known if value is not None)


def _input(
    slot: int,
    column: Column,
    trained: tuple[float, float] | None,
    is_periodic: bool,
    constants: UniqueIdentifiers,
) -> InputSpec:
    name = upper_snake_case(column.name)
    constant = constants.new("INPUT", name or str(slot))
    categories = tuple(
        CategorySpec(label, constants.new(name or constant, upper_snake_case(label) or str(index)))
        for index, label in enumerate(column.labels)
    )
    return InputSpec(column.name, constant, categories, trained, is_periodic)


def _probabilities(target: Column, several: bool, constants: UniqueIdentifiers) -> list[OutputSpec]:
    prefix = f"probability_{target.name}" if several else "probability"
    return [
        OutputSpec(
            f"{prefix}_{label}",
            constants.new(
                "OUTPUT",
                upper_snake_case(target.name) or "CLASS",
                upper_snake_case(label) or str(index),
            ),
            f"the probability that {target.name!r} is {label!r}",
        )
        for index, label in enumerate(target.categories or ())
    ]
