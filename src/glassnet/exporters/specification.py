"""What every exporter is given: a model's named inputs and outputs, its features and networks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.infix import PRECEDENCE
from glassnet.encoding.operations import Elementwise, Expression, walk
from glassnet.encoding.schema import Column, Label
from glassnet.encoding.targets import class_outputs
from glassnet.encoding.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.exporters.identifiers import UniqueIdentifiers, upper_snake_case
from glassnet.model.blend import Blend, class_probabilities
from glassnet.model.model import Model, state_of
from glassnet.model.summary import counted, weight_count
from glassnet.network.network import layers_of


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


class ClassGroup(NamedTuple):
    """Where one target of a classifier is, among the blend's means and among the outputs."""

    target: Column
    first_mean: int
    means: int  # 1 for two classes, if the networks give only the second one's probability
    first_output: int


@dataclass(frozen=True)
class ExportSpec:
    """A model, with the identifiers and the precision that it is to be exported with."""

    inputs: tuple[InputSpec, ...]
    outputs: tuple[OutputSpec, ...]
    markers: tuple[float, ...]  # numbers that mean "missing"
    blend: Blend
    feature_names: list[str]
    classes: tuple[ClassGroup, ...]  # empty for a regression
    errors: tuple[float, ...]  # each target's RMSE on held-out rows, where it is known
    weights: int
    precision: str

    @property
    def size(self) -> str:
        return f"{counted(len(self.blend.members), 'network')}, {counted(self.weights, 'weight')}"

    @property
    def activations(self) -> list[str]:
        """Those in use, the outputs' among them."""
        layers = (layer for member in self.blend.members for layer in layers_of(member.network))
        return sorted({layer.activation for layer in layers})

    @property
    def operations(self) -> list[Expression]:
        """Every node of the features' formulas."""
        return [node for stage in self.blend.features.stages for node in walk(stage.formula)]

    @property
    def functions(self) -> list[str]:
        """The elementwise functions in use, by the features or the networks."""
        called = {node.function for node in self.operations if isinstance(node, Elementwise)}
        return sorted(called.union(self.activations) - {"softmax", *PRECEDENCE})

    @property
    def has_categories(self) -> bool:
        return any(given.categories for given in self.inputs)

    @property
    def markers_text(self) -> str:
        return "".join(f" or {marker:.15g}" for marker in self.markers)

    def outputs_from_means(self, means: Floats) -> Floats:
        """From the blend's means to the outputs, in the precision of the means."""
        if not self.classes:
            scales, centers = np.array([self.blend.scales, self.blend.centers], means.dtype)
            return np.asarray(centers + scales * means)
        parts = (means[:, first : first + count] for _, first, count, _ in self.classes)
        return np.hstack([class_probabilities(part.astype(np.float64)) for part in parts])


def export_spec(model: Model, precision: str) -> ExportSpec:
    state = state_of(model)
    schema, held_out, constants = state.schema, state.summary.held_out, UniqueIdentifiers()
    if not all(np.isfinite(network.parameters).all() for network in model.networks):
        raise InputError("the model has weights that are not finite: train it again")
    if state.blend.transforms:
        raise InputError("a target with a logarithm, limits or a period cannot be exported")
    inputs = tuple(
        _input(slot, column, trained, constants)
        for slot, (column, trained) in enumerate(zip(schema.inputs, state.ranges, strict=True))
    )
    outputs: list[OutputSpec] = []
    classes = []
    if schema.task == "regression":
        for index, target in enumerate(schema.targets):
            constant = constants.new("OUTPUT", upper_snake_case(target.name) or str(index))
            outputs.append(OutputSpec(target.name, constant, repr(target.name)))
    else:
        places = class_outputs(schema.targets, state.blend.outputs)
        for target, place in zip(schema.targets, places, strict=True):
            classes.append(ClassGroup(target, place.start, place.stop - place.start, len(outputs)))
            outputs += _probabilities(target, len(schema.targets) > 1, constants)
    figures = [held_out.model[target.name] for target in schema.targets] if held_out else []
    errors = tuple(error for found in figures if (error := found.get("rmse")) is not None)
    markers = tuple(dict.fromkeys(MissingMarkers(schema.missing).numbers))
    return ExportSpec(
        inputs=inputs,
        outputs=tuple(outputs),
        markers=markers,
        blend=state.blend,
        feature_names=state.blend.features.names(schema.inputs),
        classes=tuple(classes),
        errors=errors,
        weights=weight_count(state),
        precision=precision,
    )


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
