"""The data that a page trains on, and the kinds that are generated or drawn with the mouse."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from glassnet import datasets
from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.playground.configuration import Configuration, DrawnPoint
from glassnet.solvers.training import split_rows

Span = tuple[float, float]
Random = np.random.Generator

_POINTS, _REACH = 300, 3.2
_SQUARE = ((-_REACH, _REACH),) * 2
_PLANE, _LINE = (Column("x1"), Column("x2")), (Column("x"),)
_CLASSES, _NUMBER = Column("y", (0, 1)), Column("y")


@dataclass(frozen=True)
class Dataset:
    """One or two inputs and a target, split into training and test rows."""

    inputs: tuple[Column, ...]
    target: Column
    values: Floats  # the inputs and then the target, with a category as its index
    training: int  # how many rows are trained on: they come first
    spans: tuple[Span, ...]  # what the picture shows, across and up
    standardize: bool = False  # whether numbers are scaled before they reach the network
    notes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # the values that the user says mean missing

    def holding_out(self, share: float, seed: int) -> "Dataset":
        kept, held = _split(len(self.values), share, seed)
        return replace(self, values=self.values[[*kept, *held]], training=len(kept))


def _split(count: int, share: float, seed: int) -> tuple[Ints, Ints]:
    rows = np.arange(count)
    return split_rows(rows, share, seed) if share and count > 1 else (rows, rows[:0])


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


_CLASS_SHAPES: dict[str, Callable[[Random, Floats], Floats]] = {
    "quadrants": _quadrants,
    "circle": _circle,
    "blobs": _blobs,
    "spirals": _spirals,
}


def _plane(places: Floats) -> Floats:
    return np.asarray(places.sum(axis=1) / 6)


def _hills(places: Floats) -> Floats:
    """Two Gaussian hills and two hollows."""
    centres = np.array([[-1.6, 1.4], [1.7, -1.2], [1.2, 1.7], [-1.3, -1.6]])
    squared_distances = ((places[:, None] - centres) ** 2).sum(axis=2)
    return np.asarray(np.exp(-squared_distances / 1.5) @ [1, 1, -1, -1])


_SURFACES = {"plane": _plane, "hills": _hills}


def generated(config: Configuration) -> Dataset:
    """One of the built-in sets."""
    name, noise, test = config.data, config.noise, config.test
    random = np.random.default_rng(config.data_seed)
    if name == "xor":
        return Dataset(_PLANE, _CLASSES, np.column_stack(datasets.gate()), 4, ((-0.25, 1.25),) * 2)
    if name == "sine":  # the test points are extra, so that the classic 20 are all trained on
        classic = datasets.sine()[0][:, 0]
        extra = np.linspace(0.1, classic[-1] - 0.1, round(len(classic) * test / (1 - test)))
        x = np.concatenate([classic, extra])
        values = np.column_stack([x, np.sin(x) + random.normal(0, noise, len(x))])
        height = max(1.4 + 2 * noise, 1.05 * float(np.abs(values[:, 1]).max()))
        return Dataset(_LINE, _NUMBER, values, len(classic), ((-0.3, 6.6), (-height, height)))
    if name in _SURFACES:
        places = random.uniform(-3, 3, (_POINTS, 2)).round(3)
        heights = _SURFACES[name](places) + random.normal(0, noise, _POINTS)
        target, values = _NUMBER, np.column_stack([places, heights.round(3)])
    else:
        classes = np.arange(_POINTS) % 2.0
        places = _CLASS_SHAPES[name](random, classes) + random.normal(0, noise, (_POINTS, 2))
        places = places.clip(0.1 - _REACH, _REACH - 0.1).round(3)
        target, values = _CLASSES, np.column_stack([places, classes])
    return Dataset(_PLANE, target, values, _POINTS, _SQUARE).holding_out(test, config.data_seed)


def drawn(config: Configuration) -> Dataset:
    """The points of a drawing. The training rows keep the order in which they were drawn."""
    points = sorted(config.points, key=lambda point: point.held_out)
    values = np.array(points, float).reshape(-1, 4)
    training = sum(not point.held_out for point in points)
    if config.data == "drawn_curve":
        return Dataset(_LINE, _NUMBER, values[:, :2], training, _SQUARE)
    return Dataset(_PLANE, _CLASSES, values[:, :3], training, _SQUARE)


def split_drawing(config: Configuration) -> Configuration:
    """Choose anew which of the drawn points are held out."""
    held = set(_split(len(config.points), config.test, config.data_seed)[1])
    return config.with_points(
        [point._replace(held_out=row in held) for row, point in enumerate(config.points)]
    )


def with_point(
    config: Configuration, x: float, y: float, label: int, trained: bool
) -> Configuration:
    """Add a point, and leave the others' roles alone.

    Before training it is held out if the test share needs it. Afterwards it is always trained on,
    so that the test loss stays comparable.
    """
    points = config.points
    held = sum(point.held_out for point in points)
    needed = held < min(round(config.test * (len(points) + 1)), len(points))
    return config.with_points([*points, DrawnPoint(x, y, label, needed and not trained)])
