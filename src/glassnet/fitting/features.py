"""The kinds of feature, which are the numbers that networks take in.

A kind is a record of one feature's parameters. Its `formula` gives all the features of that kind
as one value of a program, and is the only place where it is written.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.program.evaluation import Evaluator, evaluate
from glassnet.program.graph import (
    MISSING,
    Affine,
    Constant,
    Inputs,
    Value,
    apply,
    clip,
    concatenate,
)

_UNBOUNDED = (-1e300, 1e300)  # neither JSON nor a spreadsheet has infinity


class InputFeature(Struct, frozen=True):
    """A feature that reads one input."""

    slot: int

    @staticmethod
    def _read(features: Sequence[Any], inputs: Value) -> Value:
        given = inputs[[feature.slot for feature in features]]
        return apply("if_missing", given, _field(features, "fill", "if_missing"))


class NumericFeature(InputFeature, frozen=True):
    """An input standardised to u = (input − center) / scale, and then softly clipped.

    With c being u clipped to `linear_range`, the feature is c + softness × asinh((u − c) /
    softness), which grows only as a logarithm outside that range. With no range it is u.
    """

    remark: ClassVar = "A standardised input. Beyond any low and high, it grows as a logarithm."

    center: float = 0.0
    scale: float = 1.0
    fill: float = 0.0  # takes the place of a missing input, in the user's units
    linear_range: tuple[float, float] | None = None
    softness: float = 1.0

    @classmethod
    def formula(cls, features: Sequence[Self], inputs: Value) -> Value:
        return cls._standardized(features, cls._read(features, inputs))

    @classmethod
    def _standardized(cls, features: Sequence[Self], value: Value) -> Value:
        value = (value - _field(features, "center")) / _field(features, "scale")
        if not any(feature.linear_range for feature in features):
            return value
        low, high = np.transpose([feature.linear_range or _UNBOUNDED for feature in features])
        ends = Constant(low, "low"), Constant(high, "high")
        return apply("soft_clip", value, *ends, _field(features, "softness"))

    def name(self, columns: Sequence[Column]) -> str:
        return columns[self.slot].name

    def values(self, column: Floats) -> Floats:
        """This feature alone, from the values of its input."""
        return evaluate(self.formula([replace(self, slot=0)], Inputs(1)), column[:, None])[:, 0]


class LogFeature(NumericFeature, frozen=True):
    """The same, of an input's natural logarithm."""

    remark: ClassVar = "An input's standardised log."

    floor: float = 1e-30  # a smaller input counts as this, so that 0 has a logarithm

    @classmethod
    def formula(cls, features: Sequence[Self], inputs: Value) -> Value:
        positive = apply("max", cls._read(features, inputs), _field(features, "floor", "least"))
        return cls._standardized(features, apply("log", positive))

    def name(self, columns: Sequence[Column]) -> str:
        return f"log {columns[self.slot].name}"


class PeriodicFeature(InputFeature, frozen=True):
    """sin(frequency × input + phase). An input that wraps around has a sine and a cosine."""

    remark: ClassVar = "A sine of an input that wraps around."

    frequency: float
    phase: float
    fill: float

    @classmethod
    def formula(cls, features: Sequence[Self], inputs: Value) -> Value:
        return _wave(features, cls._read(features, inputs))

    def name(self, columns: Sequence[Column]) -> str:
        return f"sine of {columns[self.slot].name}"


class LookupFeature(InputFeature, frozen=True):
    """A number for each of an input's labels."""

    remark: ClassVar = "A number that is looked up by the label of an input."

    table: tuple[float, ...]
    fill: float = 0.0
    meaning: str = "frequency"

    @classmethod
    def formula(cls, features: Sequence[Self], inputs: Value) -> Value:
        slots, parts = list(dict.fromkeys(feature.slot for feature in features)), []
        for slot in slots:
            group = [feature for feature in features if feature.slot == slot]
            tables = np.transpose([feature.table for feature in group])
            fills = _field(group, "fill").values
            labels = Constant(np.arange(len(tables), dtype=float), "category")
            parts.append(Affine(apply("indicator", inputs[slot], labels, 0), tables - fills, fills))
        order = np.argsort([slots.index(feature.slot) for feature in features], kind="stable")
        return concatenate(parts)[np.argsort(order)]

    def name(self, columns: Sequence[Column]) -> str:
        return f"{self.meaning} of {columns[self.slot].name}"

    def values(self, column: Floats) -> Floats:
        """As the formula gives them, in a time that does not grow with the labels."""
        labels = np.nan_to_num(column, nan=len(self.table)).astype(np.intp)
        return np.append(self.table, self.fill).take(labels, mode="clip")


class IndicatorFeature(InputFeature, frozen=True):
    """One-hot encoding: 1 if the input holds this category, `fill` if it is missing, else 0."""

    remark: ClassVar = "1 if an input holds a category, else 0. Category -1 only marks it missing."

    category: int  # an index, or MISSING, which nothing equals
    fill: float
    unseen: int = MISSING  # another index that gives `fill`

    @classmethod
    def formula(cls, features: Sequence[Self], inputs: Value) -> Value:
        given, fill = inputs[[feature.slot for feature in features]], _field(features, "fill")
        holds = apply("indicator", given, _field(features, "category"), fill)
        if all(feature.unseen == MISSING for feature in features):
            return holds
        return holds + apply("indicator", given, _field(features, "unseen"), 0) * fill

    def name(self, columns: Sequence[Column]) -> str:
        column = columns[self.slot]
        label = "missing" if self.category == MISSING else (column.categories or ())[self.category]
        return f"{column.name} is {label}"


class DerivedFeature(Struct, frozen=True):
    """A feature that is computed from those that read the inputs, and so holds their positions."""

    source: int

    def renumbered(self, positions: Sequence[int]) -> Self:
        """The same feature, once the feature that was at k has moved to `positions[k]`."""
        return replace(self, source=positions[self.source])


class FourierFeature(DerivedFeature, frozen=True):
    """sin(frequency × source + phase), which lets a network follow fine detail (Tancik 2020)."""

    remark: ClassVar = "A sine of an earlier feature."

    frequency: float
    phase: float

    @classmethod
    def formula(cls, features: Sequence[Self], earlier: Value) -> Value:
        return _wave(features, earlier[[feature.source for feature in features]])

    def name(self, earlier: Sequence[str]) -> str:
        return f"sine of {earlier[self.source]}"


class RampFeature(DerivedFeature, frozen=True):
    """−1 below `start`, 1 above `end`, and straight between (Gorishniy et al. 2022)."""

    remark: ClassVar = "A ramp along an earlier feature."

    start: float
    end: float

    @classmethod
    def formula(cls, features: Sequence[Self], earlier: Value) -> Value:
        start, end = (_field(features, name).values for name in ("start", "end"))
        offsets = earlier[[feature.source for feature in features]] - Constant(
            (start + end) / 2, "middle"
        )
        return clip(offsets * Constant(2 / (end - start), "slope"), -1, 1)

    def name(self, earlier: Sequence[str]) -> str:
        return f"ramp on {earlier[self.source]}"


class ProductFeature(DerivedFeature, frozen=True):
    """Two features multiplied, or one squared."""

    remark: ClassVar = "Two features multiplied."

    other: int

    @classmethod
    def formula(cls, features: Sequence[Self], earlier: Value) -> Value:
        sources, others = zip(*map(astuple, features), strict=True)
        return earlier[sources] * earlier[others]

    def name(self, earlier: Sequence[str]) -> str:
        return f"{earlier[self.source]} × {earlier[self.other]}"

    def renumbered(self, positions: Sequence[int]) -> Self:
        return replace(self, source=positions[self.source], other=positions[self.other])


class Features(Struct, frozen=True, dict=True):
    """A set of features, with a field for each kind. They are numbered in this order."""

    numeric: tuple[NumericFeature, ...] = ()
    logs: tuple[LogFeature, ...] = ()
    periodic: tuple[PeriodicFeature, ...] = ()
    lookups: tuple[LookupFeature, ...] = ()
    indicators: tuple[IndicatorFeature, ...] = ()
    fourier: tuple[FourierFeature, ...] = ()
    ramps: tuple[RampFeature, ...] = ()
    products: tuple[ProductFeature, ...] = ()

    def graph(
        self,
        inputs: Value,
        columns: Sequence[Column] = (),
        name: str = "features",
        section: str = "Features",
        symbol: str = "u",
    ) -> Value:
        """With `columns`, each feature is named."""
        direct: list[Value] = []
        derived: list[Value] = []
        names: list[str] = []
        for kind, group in zip(self.__struct_fields__, astuple(self), strict=True):
            if not group:
                continue
            is_derived = isinstance(group[0], DerivedFeature)
            value = group[0].formula(group, concatenate(direct) if is_derived else inputs)
            titles = [
                feature.name(names if is_derived else columns) for feature in group if columns
            ]
            names += titles
            value.named(f"{kind}_{name}", section, symbol, titles, group[0].remark)
            (derived if is_derived else direct).append(value)
        return concatenate(direct + derived).named(name, section, symbol, names)

    @property
    def count(self) -> int:
        return sum(map(len, astuple(self)))

    @property
    def monotone(self) -> tuple[NumericFeature, ...]:
        """The leading features, each of which rises with one input."""
        return self.numeric + self.logs

    @property
    def first_lookup(self) -> int:
        return len(self.monotone) + len(self.periodic)

    @cached_property
    def slots(self) -> Ints:
        """The input of each of the leading features, which read one."""
        direct = (*self.monotone, *self.periodic, *self.lookups, *self.indicators)
        return np.array([feature.slot for feature in direct], np.intp)

    def values(self, slots: Floats, dtype: str = "float64") -> Floats:
        """Return (rows, features). Derived ones are computed in `dtype`: float32 is far quicker."""
        values = np.empty((len(slots), self.count), dtype)
        direct, derived = np.hsplit(values, [len(self.slots)])
        self._direct.fill(slots[:, : self.slots.max() + 1], [direct])
        for position, lookup in enumerate(self.lookups, self.first_lookup):
            direct[:, position] = lookup.values(slots[:, lookup.slot])
        if self._derived:
            Evaluator([concatenate(self._derived)], dtype).fill(direct, [derived])
        return values

    @cached_property
    def _direct(self) -> Evaluator:
        """It leaves the lookups to be filled in."""
        blanks = tuple(replace(lookup, table=(0.0,)) for lookup in self.lookups)
        direct = Features(self.numeric, self.logs, self.periodic, blanks, self.indicators)
        return Evaluator([direct.graph(Inputs(int(self.slots.max()) + 1))])

    @cached_property
    def _derived(self) -> list[Value]:
        direct = Inputs(len(self.slots))
        groups: tuple[Any, ...] = self.fourier, self.ramps, self.products
        return [group[0].formula(group, direct) for group in groups if group]


def is_unseen(inputs: Value, columns: Sequence[Column]) -> Value | None:
    """For each input, 1 if it holds a label never seen. None if those all count as missing."""
    indices = [MISSING if column.unseen is None else float(column.unseen) for column in columns]
    if set(indices) <= {MISSING}:
        return None
    return apply("indicator", inputs[: len(columns)], Constant(indices, "unseen"), 0)


def select_features(features: Features, positions: Sequence[int]) -> Features:
    """The features at these positions, of a set that has no derived features."""
    selected, start = [], 0
    for group in astuple(features):
        selected.append(tuple(group[k - start] for k in positions if 0 <= k - start < len(group)))
        start += len(group)
    return Features(*selected)


def merge_features(feature_sets: Sequence[Features]) -> tuple[Features, list[tuple[int, ...]]]:
    """One set that serves them all, and the positions in it of each one's features.

    A feature that several sets have is kept once.
    """
    merged: list[tuple[Any, ...]] = []
    positions: list[list[int]] = [[] for _ in feature_sets]
    for groups in zip(*map(astuple, feature_sets), strict=True):
        start = sum(map(len, merged))
        kept: dict[Any, int] = {}
        for group, places in zip(groups, positions, strict=True):
            for feature in group:
                moved = (
                    feature.renumbered(places) if isinstance(feature, DerivedFeature) else feature
                )
                places.append(kept.setdefault(moved, start + len(kept)))
        merged.append(tuple(kept))
    return Features(*merged), list(map(tuple, positions))


def _field(features: Sequence[Any], field: str, name: str = "") -> Constant:
    values = [getattr(feature, field) for feature in features]
    return Constant(np.array(values, np.float64), name or field)


def _wave(features: Sequence[Any], source: Value) -> Value:
    return apply("sin", _field(features, "frequency") * source + _field(features, "phase"))
