"""Rows and chosen features: what goes into a network, and what comes out, for a page or a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.features import Features, FourierFeature, ProductFeature
from glassnet.encoding.schema import Schema
from glassnet.errors import InputError
from glassnet.model import Model
from glassnet.model.blend import Blend, Member
from glassnet.model.state import ModelState, Summary
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.playground.rows import Rows

# Pixels along a picture's side, and how many of them make one of a neuron's small picture.
_SIDE, _STRIDE = 96, 4
_SINES = {"sin1": FourierFeature(0, 1.0, 0.0), "sin2": FourierFeature(1, 1.0, 0.0)}
_PRODUCTS = {
    "x1x1": ProductFeature(0, 0),
    "x2x2": ProductFeature(1, 1),
    "x1x2": ProductFeature(0, 1),
}


class Scene:
    def __init__(self, rows: Rows, wanted: Sequence[str]) -> None:
        self.rows, self.width = rows, len(rows.inputs)
        self.names = [name for name in dict.fromkeys(wanted) if self.width == 2 or "2" not in name]
        if not self.names:
            raise InputError("the network needs at least one input feature")
        sines, products = (
            [name for name in self.names if name in of] for of in (_SINES, _PRODUCTS)
        )
        self._features = Features(
            tuple(map(rows.scaling, range(self.width))),
            fourier=tuple(_SINES[name] for name in sines),
            products=tuple(_PRODUCTS[name] for name in products),
        )
        self._taken = tuple(map([*["x1", "x2"][: self.width], *sines, *products].index, self.names))

        self.classes = len(rows.target.categories or ())
        self.output = "softmax" if self.classes > 2 else "logistic" if self.classes else "identity"
        targets = rows.scaling(self.width).values(rows.values[:, -1])[:, None]
        if self.classes > 2:
            targets = (targets == np.arange(self.classes)).astype(float)
        inputs = self._inputs(rows.values)
        self.training = inputs[: rows.training], targets[: rows.training]
        self.test = inputs[rows.training :], targets[rows.training :]

        centres = (np.arange(_SIDE) + 0.5) / _SIDE
        axes = [low + centres * (high - low) for low, high in rows.view[: self.width]]
        places = np.reshape(np.meshgrid(*axes), (self.width, -1)).T
        self._grid = self._inputs(places).astype(np.float32)  # a picture needs no more
        pixels, some = np.arange(len(self._grid)), slice(_STRIDE // 2, None, _STRIDE)
        self._coarse = pixels.reshape((_SIDE,) * self.width)[(some,) * self.width].ravel()

    def _inputs(self, slots: Floats) -> Floats:
        return self._features.values(slots)[:, self._taken]

    def described(self) -> dict[str, Any]:
        rows, target = self.rows, self.rows.scaling(self.width)
        return {
            "inputs": [column.name for column in rows.inputs],
            "target": rows.target.name,
            "classes": [str(label) for label in rows.target.categories or ()],
            "scaling": [target.center, target.scale],
            "features": self.names,
            "points": rows.values.tolist(),
            "training": rows.training,
            "view": rows.view,
            "notes": rows.notes,
        }

    def pictures(self, network: Network) -> dict[str, Any]:
        """The outputs over the whole view, and every neuron's value, the inputs first."""
        seen = forward(layers_of(network, network.parameters.astype(np.float32)), self._grid)
        values = [self._grid, *(layer.values for layer in seen)]
        return {
            "outputs": _planes(seen[-1].values),
            "neurons": [_planes(layer[self._coarse]) for layer in values],
        }

    def model(self, network: Network) -> Model:
        rows, target = self.rows, self.rows.scaling(self.width)
        names = tuple(column.name for column in rows.inputs)
        scaling = () if self.classes else ((target.center,), (target.scale,))
        blend = Blend(self._features.lower(), (Member(network.copy(), self._taken),), *scaling)
        ranges = tuple(
            (float(column.min()), float(column.max())) if column.size else None
            for column in rows.values[: rows.training, :-1].T
        )
        schema = Schema(rows.inputs, (rows.target,), names)
        return Model(ModelState(schema, blend, ranges, None, Summary(rows.training)))


def _planes(values: Floats) -> list[bytes]:
    return [column.astype("<f4").tobytes() for column in values.T]
