"""What every exporter is given: a model's named inputs and outputs, and its program."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet import __version__
from glassnet.encoding.schema import Column, Label
from glassnet.encoding.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.exporters.identifiers import UniqueIdentifiers, upper_snake_case
from glassnet.exporters.lowering_model import lower_model
from glassnet.exporters.program import Program
from glassnet.exporters.quantization import FixedProgram
from glassnet.model.model import Model, state_of
from glassnet.model.state import ModelState
from glassnet.model.summary import counted, weight_count

_MEASURES = {"rmse": "RMSE", "worst_error": "worst", "accuracy": "accuracy", "log_loss": "log loss"}


class CategorySpec(NamedTuple):
    label: Label
    constant: str


@dataclass(frozen=True)
class InputSpec:
    name: str
    constant: str
    categories: tuple[CategorySpec, ...]  # empty for a number
    trained_range: tuple[float, float] | None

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
        networks = counted(len(self.model.networks), "network")
        weights = counted(weight_count(self.state), "weight")
        return f"A model exported by glassnet {__version__}: {networks}, {weights}."

    @property
    def evidence(self) -> list[str]:
        """What a header says of the model's errors, a sentence a line."""
        lines = []
        if held_out := self.state.summary.held_out:
            kinds = {
                "held-out rows": held_out,
                "rows of unseen specimens": held_out.grouped,
                "later rows": held_out.later,
            }
            lines = [
                f"Error in {target!r} on {found.rows:,} {kind}: {_figures_text(figures)}."
                for kind, found in kinds.items()
                if found
                for target, figures in found.model.items()
            ]
        return [*(lines or ["Its error on held-out rows was not measured."]), *self.measured]

    @property
    def level_text(self) -> str:
        return f"{100 * (self.level or 0):.10g}%"

    @property
    def has_categories(self) -> bool:
        return any(given.categories for given in self.inputs)

    @property
    def may_be_missing(self) -> list[bool]:
        """For each input, whether it is a category or is known to have had blanks in training."""
        support = self.state.support
        return [
            bool(given.categories or (support and slot not in support.complete))
            for slot, given in enumerate(self.inputs)
        ]

    @property
    def markers_text(self) -> str:
        return "".join(f" or {marker:.15g}" for marker in self.markers)

    def columns(self, result: str) -> list[str]:
        """The names of a result's numbers, for the head of a table."""
        label = self.program.results[result].label
        return list(label.elements if label else ())


def export_spec(
    model: Model, precision: str = "float64", level: float | None = None, flag: bool = False
) -> ExportSpec:
    """With a `level` the program gives intervals, and with `flag` whether a row is unfamiliar."""
    state, constants = state_of(model), UniqueIdentifiers()
    schema = state.schema
    if not all(np.isfinite(network.parameters).all() for network in model.networks):
        raise InputError("the model has weights that are not finite: train it again")
    inputs = tuple(
        _input(slot, column, trained, constants)
        for slot, (column, trained) in enumerate(zip(schema.inputs, state.ranges, strict=True))
    )
    outputs: list[OutputSpec] = []
    for index, target in enumerate(schema.targets):
        if target.categories is None:
            constant = constants.new("OUTPUT", upper_snake_case(target.name) or str(index))
            outputs.append(OutputSpec(target.name, constant, repr(target.name)))
        else:
            outputs += _probabilities(target, len(schema.targets) > 1, constants)
    program = lower_model(state, [output.name for output in outputs], level, flag, precision)
    markers = tuple(dict.fromkeys(MissingMarkers(schema.missing).numbers))
    return ExportSpec(model, program, inputs, tuple(outputs), markers, precision, level)


def _figures_text(figures: dict[str, float | None]) -> str:
    known = ((word, figures.get(key)) for key, word in _MEASURES.items())
    return ", ".join(f"{word} {value:.4g}" for word, value in known if value is not None)


def _input(
    slot: int, column: Column, trained: tuple[float, float] | None, constants: UniqueIdentifiers
) -> InputSpec:
    name = upper_snake_case(column.name)
    constant = constants.new("INPUT", name or str(slot))
    categories = tuple(
        CategorySpec(label, constants.new(name or constant, upper_snake_case(label) or str(index)))
        for index, label in enumerate(column.categories or ())
    )
    return InputSpec(column.name, constant, categories, trained)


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
