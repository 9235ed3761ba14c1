"""The rows that a page trains on: built in, drawn with the mouse, or from a table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from glassnet import datasets
from glassnet.arrays import Floats
from glassnet.encoding.features import NumericFeature
from glassnet.encoding.schema import Column
from glassnet.playground.messages import Sample
from glassnet.solvers.training import split_rows

Span = tuple[float, float]
Random = np.random.Generator

_POINTS, _REACH = 300, 3.2
_SQUARE = ((-_REACH, _REACH),) * 2
_PLANE, _LINE = (Column("x1"), Column("x2")), (Column("x"),)
_CLASSES, _NUMBER = Column("y", (0, 1)), Column("y")


@dataclass(frozen=True)
class Rows:
    inputs: tuple[Column, ...]
    target: Column
    values: Floats  # the inputs and then the target, in the user's units; training rows first
    training: int
    view: tuple[Span, ...]  # what the picture shows, across and up
    scalings: tuple[NumericFeature, ...] = ()  # of the inputs and a numeric target, if scaled
    notes: tuple[str, ...] = ()

    def scaling(self, column: int) -> NumericFeature:
        return self.scalings[column] if column < len(self.scalings) else NumericFeature(column)

    def holding_out(self, share: float) -> "Rows":
        if not share or len(self.values) < 2:
            return self
        kept, held = split_rows(np.arange(len(self.values)), share, 0)
        return replace(self, values=self.values[[*kept, *held]], training=len(kept))


def _quadrants(random: Random, classes: Floats) -> Floats:
    sides = random.choice([-1, 1], len(classes))
    signs = np.column_stack([sides, sides * (1 - 2 * classes)])
    return np.asarray(signs * random.uniform(0.15, 2.8, signs.shape))


def _polar(radius: Floats, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _circle(random: Random, classes: Floats) -> Floats:
    inner, outer = 1.4 * np.sqrt(random.random(len(classes))), random.uniform(2, 2.8, len(classes))
    return _polar(np.where(classes, inner, outer), random.uniform(0, 2 * np.pi, len(classes)))


def _blobs(random: Random, classes: Floats) -> Floats:
    return np.asarray(random.normal(2.4 * classes[:, None] - 1.2, 0.55, (len(classes), 2)))


def _spirals(random: Random, classes: Floats) -> Floats:
    along = np.linspace(0.002, 1, len(classes)) ** 0.7
    return _polar(2.9 * along, 3.2 * np.pi * along + np.pi * classes)


_SHAPES: dict[str, Callable[[Random, Floats], Floats]] = {
    "quadrants": _quadrants,
    "circle": _circle,
    "blobs": _blobs,
    "spirals": _spirals,
}
BUILT_IN = ("sine", "xor", *_SHAPES)
DRAWN = ("drawn_classes", "drawn_curve")


def built_in(name: str, noise: float, test: float) -> Rows:
    random = np.random.default_rng(0)
    if name == "xor":
        return Rows(_PLANE, _CLASSES, np.column_stack(datasets.gate()), 4, ((-0.25, 1.25),) * 2)
    if name == "sine":  # the test points are extra, so that the classic 20 are all trained on
        classic = datasets.sine()[0][:, 0]
        extra = np.linspace(0.1, classic[-1] - 0.1, round(len(classic) * test / (1 - test)))
        x = np.concatenate([classic, extra])
        values = np.column_stack([x, np.sin(x) + random.normal(0, noise, len(x))])
        height = 1.4 + 2 * noise
        return Rows(_LINE, _NUMBER, values, len(classic), ((-0.3, 6.6), (-height, height)))
    classes = np.arange(_POINTS) % 2.0
    places = _SHAPES[name](random, classes) + random.normal(0, noise, (_POINTS, 2))
    values = np.column_stack([places.clip(0.1 - _REACH, _REACH - 0.1).round(3), classes])
    return Rows(_PLANE, _CLASSES, values, _POINTS, _SQUARE).holding_out(test)


def drawn(sample: Sample) -> Rows:
    values = np.array(sample.points, float).reshape(-1, 3)
    if sample.data == "drawn_curve":
        return Rows(_LINE, _NUMBER, values[:, :2], len(values), _SQUARE).holding_out(sample.test)
    return Rows(_PLANE, _CLASSES, values, len(values), _SQUARE).holding_out(sample.test)
