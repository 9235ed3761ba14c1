"""From a data set to what the network takes in, and from the network back to a `Model`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Schema
from glassnet.errors import InputError
from glassnet.fitting.domain import value_ranges
from glassnet.fitting.features import (
    Features,
    FourierFeature,
    IndicatorFeature,
    NumericFeature,
    ProductFeature,
)
from glassnet.fitting.scaling import center_and_scale
from glassnet.model import Model
from glassnet.model.blend import Member
from glassnet.model.state import Domain, ModelState
from glassnet.model.targets import TargetDecoder
from glassnet.network import Network
from glassnet.playground.data import Dataset
from glassnet.program.graph import Inputs


class FeatureChoice(NamedTuple):
    """A feature that can be switched on."""

    label: str
    code: str  # in NumPy
    slots: tuple[int, ...]  # the inputs that it is made from


_CHOICES = {
    "x1": FeatureChoice("x₁", "x1", (0,)),
    "x2": FeatureChoice("x₂", "x2", (1,)),
    "x1x1": FeatureChoice("x₁²", "x1 * x1", (0, 0)),
    "x2x2": FeatureChoice("x₂²", "x2 * x2", (1, 1)),
    "x1x2": FeatureChoice("x₁x₂", "x1 * x2", (0, 1)),
    "sin1": FeatureChoice("sin x₁", "np.sin(x1)", (0,)),
    "sin2": FeatureChoice("sin x₂", "np.sin(x2)", (1,)),
}
PLAIN = ("x1", "x2")


def feature_choices(dataset: Dataset) -> dict[str, FeatureChoice]:
    """The features that suit these inputs. A category has no square, product or sine."""
    slots = range(len(dataset.inputs))
    numeric = [slot for slot in slots if not dataset.inputs[slot].categories]
    return {
        name: choice if len(slots) == 2 else choice._replace(label=choice.label.replace("₁", ""))
        for name, choice in _CHOICES.items()
        if set(choice.slots) <= set(slots if name in PLAIN else numeric)
    }


class EncodedData:
    """A data set as a network's inputs and targets. A category is one-hot encoded."""

    def __init__(self, dataset: Dataset, wanted: Sequence[str]) -> None:
        self.dataset, self.choices = dataset, feature_choices(dataset)
        self.chosen = [name for name in dict.fromkeys(wanted) if name in self.choices]
        if not self.chosen:
            raise InputError("the network needs at least one input feature")
        self.scalings = [
            _scaling(values) if dataset.standardize and not column.categories else (0.0, 1.0)
            for column, values in zip(
                (*dataset.inputs, dataset.target), dataset.values.T, strict=True
            )
        ]
        """The center and scale of each input, and then of the target."""
        self.network_inputs = [feature for name in self.chosen for feature in self._expanded(name)]
        self._features, self._taken = self._model_features()

        self.classes = len(dataset.target.categories or ())
        self.output = "softmax" if self.classes > 2 else "logistic" if self.classes else "identity"
        center, scale = self.scalings[-1]
        targets = (dataset.values[:, -1:] - center) / scale
        if self.classes > 2:
            targets = (targets == np.arange(self.classes)).astype(float)
        inputs = self.encode(dataset.values)
        self.training = inputs[: dataset.training], targets[: dataset.training]
        self.test = inputs[dataset.training :], targets[dataset.training :]

    def encode(self, values: Floats) -> Floats:
        """The network's inputs, for rows in the data's own units."""
        return self._features.values(values)[:, self._taken]

    def model(self, network: Network) -> Model:
        """A model that takes the data's own columns, and makes the features itself."""
        dataset, (center, scale) = self.dataset, self.scalings[-1]
        columns, rows = dataset.inputs, np.arange(dataset.training)
        names = tuple(column.name for column in columns)
        schema = Schema(columns, (dataset.target,), names, dataset.missing)
        if self.classes:
            decoder = TargetDecoder.of_classes(schema.targets, network.sizes[-1])
        else:
            decoder = TargetDecoder.of_numbers([center], [scale])
        features = self._features.graph(Inputs(len(columns)), columns)[self._taken]
        domain = Domain(value_ranges(columns, dataset.values, rows), tuple(range(len(columns))))
        member = Member(network, features)
        return Model(ModelState.of_network(schema, member, decoder, domain, dataset.training))

    def _expanded(self, name: str) -> list[FeatureChoice]:
        """The network's inputs for one chosen feature: itself, or one for each category."""
        choice = self.choices[name]
        categories = self.dataset.inputs[choice.slots[0]].categories or ()
        return [
            FeatureChoice(str(label), f"{choice.code} == {index}", choice.slots)
            for index, label in enumerate(categories)
        ] or [choice]

    def _model_features(self) -> tuple[Features, tuple[int, ...]]:
        """The features in a model's own form and order, and which of them the network takes."""
        numbers: dict[str, NumericFeature] = {}
        flags: dict[str, IndicatorFeature] = {}
        for slot, column in enumerate(self.dataset.inputs):
            if column.categories:
                for index, flag in enumerate(self._expanded(PLAIN[slot])):
                    flags[flag.code] = IndicatorFeature(slot, index, 1 / len(column.categories))
            else:
                center, scale = self.scalings[slot]
                numbers[PLAIN[slot]] = NumericFeature(slot, center, scale, fill=center)
        sines: dict[str, FourierFeature] = {}
        products: dict[str, ProductFeature] = {}
        for name in (name for name in self.chosen if name not in PLAIN):
            _, code, slots = self.choices[name]
            factors = [list(numbers).index(PLAIN[slot]) for slot in slots]
            if len(factors) == 1:
                sines[code] = FourierFeature(factors[0], 1.0, 0.0)
            else:
                products[code] = ProductFeature(*factors)
        features = Features(
            numeric=tuple(numbers.values()),
            indicators=tuple(flags.values()),
            fourier=tuple(sines.values()),
            products=tuple(products.values()),
        )
        order = [*numbers, *flags, *sines, *products]
        return features, tuple(order.index(taken.code) for taken in self.network_inputs)


def _scaling(values: Floats) -> tuple[float, float]:
    center, scale = center_and_scale(values)
    return center, scale or 1.0
