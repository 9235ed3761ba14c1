"""What the page needs to draw the data, and a network's outputs over the whole picture."""

from typing import Any

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column
from glassnet.network import Network
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.playground.features import EncodedData

# Pixels along a picture's side, and how many of them make one of a neuron's small picture.
_SIDE, _STRIDE = 96, 4
_JITTER = 0.36  # how far a point may stray from the middle of its category
_RUG = 0.07  # the height of one class's row of points, on the scale of probability


class PlotGrid:
    """A regular grid over the picture, encoded once so that each frame is one forward pass."""

    def __init__(self, data: EncodedData) -> None:
        inputs, centres = data.dataset.inputs, (np.arange(_SIDE) + 0.5) / _SIDE
        axes = [low + centres * (high - low) for low, high in data.dataset.spans[: len(inputs)]]
        axes = [
            axis.round() if column.categories else axis
            for axis, column in zip(axes, inputs, strict=True)
        ]
        places = np.reshape(np.meshgrid(*axes), (len(inputs), -1)).T
        self._inputs = data.encode(places).astype(np.float32)  # a picture needs no more
        pixels, sparse = np.arange(len(places)), slice(_STRIDE // 2, None, _STRIDE)
        self._coarse = pixels.reshape((_SIDE,) * len(inputs))[(sparse,) * len(inputs)].ravel()

    def activations(self, network: Network) -> dict[str, Any]:
        """The outputs over the grid, and every neuron's value over a coarser one, inputs first."""
        seen = forward(layers_of(network, network.parameters.astype(np.float32)), self._inputs)
        values = [self._inputs, *(layer.values for layer in seen)]
        return {
            "outputs": _planes(seen[-1].values),
            "neurons": [_planes(layer[self._coarse]) for layer in values],
        }


def _planes(values: Floats) -> list[bytes]:
    return [column.astype("<f4").tobytes() for column in values.T]


def describe_data(data: EncodedData) -> dict[str, Any]:
    """The points, the axes and the names, for the page."""
    dataset = data.dataset
    columns = (*dataset.inputs, dataset.target)
    axes = list(map(_axis, columns, dataset.spans, dataset.values.T))
    positions = dataset.values[:, :2].copy()
    for slot, column in enumerate(dataset.inputs):
        if column.categories:
            positions[:, slot] += np.random.default_rng(slot).uniform(
                -_JITTER, _JITTER, len(positions)
            )
    classes = [str(label) for label in dataset.target.categories or ()]
    if classes and len(dataset.inputs) == 1:
        axes[1] = _probability_axis(dataset.target.name, classes)
        if len(classes) > 2:  # a class is no height, so each has a row under the curves
            positions[:, 1] = -_RUG * (1 + positions[:, 1])
    targets = dataset.values[:, -1]
    return {
        "inputs": [column.name for column in dataset.inputs],
        "target": dataset.target.name,
        "classes": classes,
        "scaling": data.scalings[-1],
        "range": (float(targets.min()), float(targets.max())) if targets.size else (-1, 1),
        "choices": {name: choice.label for name, choice in data.choices.items()},
        "features": data.chosen,
        "labels": [feature.label for feature in data.network_inputs],
        "axes": axes,
        "points": dataset.values.tolist(),
        "positions": positions.tolist(),
        "training": dataset.training,
        "notes": dataset.notes,
    }


def _axis(column: Column, span: tuple[float, float], values: Floats) -> dict[str, Any]:
    return {
        "title": column.name,
        "span": span,
        "categories": [str(label) for label in column.categories or ()],
        "whole": bool(values.size and (values == values.round()).all()),
    }


def _probability_axis(target: str, classes: list[str]) -> dict[str, Any]:
    several = len(classes) > 2
    return {
        "title": f"probability of {target if several else f'{target} = {classes[1]}'}",
        "span": (-_RUG * (len(classes) + 0.7) if several else -0.1, 1.1),
        "categories": [],
        "ticks": [0, 0.5, 1],
    }
