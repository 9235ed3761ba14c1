"""A model as every exporter sees it: named slots in, named numbers out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.schema import Column, Label
from glassnet.encoding.targets import class_outputs
from glassnet.encoding.values import MissingMarkers
from glassnet.errors import InputError
from glassnet.exporters.names import Constants, slug
from glassnet.model.blend import Blend, class_probabilities
from glassnet.model.model import Model, state_of
from glassnet.model.summary import counted, weight_count
from glassnet.network.network import layers_of


class Category(NamedTuple):
    label: Label
    constant: str


@dataclass(frozen=True)
class Input:
    name: str
    constant: str
    categories: tuple[Category, ...]  # empty for a number
    trained: tuple[float, float] | None

    @property
    def span(self) -> str:
        """The range trained on, with enough digits to tell its ends apart."""
        if self.trained is None:
            return ""
        low, high = self.trained
        offset = max(abs(low), abs(high)) / (high - low) if high > low else 1
        digits = min(15, 6 + int(np.log10(max(1, offset))))
        return f"{low:.{digits}g} to {high:.{digits}g}"

    @property
    def about(self) -> str:
        if self.categories:
            return f"{self.name!r}, a category"
        return repr(self.name) + (f", trained on {self.span}" if self.trained else "")


@dataclass(frozen=True)
class Output:
    name: str  # a target's, or that of the column of probabilities which `predict` writes
    constant: str
    about: str


class Classes(NamedTuple):
    """Where one target of a classifier is, among the blend's means and among the outputs."""

    target: Column
    first_mean: int
    means: int  # 1 for two classes, if the networks give only the second one's probability
    first_output: int


@dataclass(frozen=True)
class Plan:
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    markers: tuple[float, ...]  # numbers that mean "missing"
    blend: Blend
    classes: tuple[Classes, ...]  # empty for a regression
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
    def has_knees(self) -> bool:
        return any(number.knees for number in self.blend.features.numbers)

    @property
    def has_categories(self) -> bool:
        return any(given.categories for given in self.inputs)

    @property
    def missing_in_words(self) -> str:
        return "".join(f" or {marker:.15g}" for marker in self.markers)

    def finish(self, means: Floats) -> Floats:
        """From the blend's means to the outputs, in the precision of the means."""
        if not self.classes:
            scales, centers = np.array([self.blend.scales, self.blend.centers], means.dtype)
            return np.asarray(centers + scales * means)
        state = (means[:, first : first + count] for _, first, count, _ in self.classes)
        return np.hstack([class_probabilities(part.astype(np.float64)) for part in state])


def make_plan(model: Model, precision: str) -> Plan:
    state = state_of(model)
    schema, held_out, constants = state.schema, state.summary.held_out, Constants()
    if not all(np.isfinite(network.parameters).all() for network in model.networks):
        raise InputError("the model has weights that are not finite: train it again")
    inputs = tuple(
        _input(slot, column, trained, constants)
        for slot, (column, trained) in enumerate(zip(schema.inputs, state.ranges, strict=True))
    )
    outputs: list[Output] = []
    classes = []
    if schema.task == "regression":
        for index, target in enumerate(schema.targets):
            constant = constants.new("OUTPUT", slug(target.name) or str(index))
            outputs.append(Output(target.name, constant, repr(target.name)))
    else:
        places = class_outputs(schema.targets, state.blend.outputs)
        for target, place in zip(schema.targets, places, strict=True):
            classes.append(Classes(target, place.start, place.stop - place.start, len(outputs)))
            outputs += _probabilities(target, len(schema.targets) > 1, constants)
    figures = [held_out.model[target.name] for target in schema.targets] if held_out else []
    errors = tuple(error for found in figures if (error := found.get("rmse")) is not None)
    markers = tuple(dict.fromkeys(MissingMarkers(schema.missing).numbers))
    weights = weight_count(state)
    return Plan(
        inputs, tuple(outputs), markers, state.blend, tuple(classes), errors, weights, precision
    )


def _input(
    slot: int, column: Column, trained: tuple[float, float] | None, constants: Constants
) -> Input:
    name = slug(column.name)
    constant = constants.new("INPUT", name or str(slot))
    categories = tuple(
        Category(label, constants.new(name or constant, slug(label) or str(index)))
        for index, label in enumerate(column.categories or ())
    )
    return Input(column.name, constant, categories, trained)


def _probabilities(target: Column, several: bool, constants: Constants) -> list[Output]:
    prefix = f"probability_{target.name}" if several else "probability"
    return [
        Output(
            f"{prefix}_{label}",
            constants.new("OUTPUT", slug(target.name) or "CLASS", slug(label) or str(index)),
            f"the probability that {target.name!r} is {label!r}",
        )
        for index, label in enumerate(target.categories or ())
    ]
