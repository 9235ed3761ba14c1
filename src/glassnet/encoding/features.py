"""From slots to features, the numbers that networks take in.

The features are laid out as all numbers, then all flags, then all waves, then all products.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from glassnet.arrays import Floats, Ints

MISSING = -1  # the category of a flag that only says whether its slot is missing


class NumericFeature(Struct, frozen=True):
    """A scaled number, which grows only as a logarithm beyond its knees.

    With u = (slot − center) / scale, and `inside` being u held from `low` to `high`, the feature
    is inside + softness × asinh((u − inside) / softness). Without knees it is u.
    """

    slot: int
    center: float = 0.0
    scale: float = 1.0
    fill: float = 0.0  # takes the place of a missing slot, in the user's units
    knees: tuple[float, float] | None = None
    softness: float = 1.0

    def values(self, column: Floats) -> Floats:
        inside, beyond = self._parts(column)
        return inside + self.softness * np.arcsinh(beyond) if np.any(beyond) else inside

    def slopes(self, column: Floats) -> Floats:
        """∂feature/∂slot, which is 0 where the slot is missing."""
        return np.where(np.isnan(column), 0, 1 / self.scale / np.hypot(1, self._parts(column)[1]))

    def _parts(self, column: Floats) -> tuple[Floats, Floats | float]:
        scaled = (np.where(np.isnan(column), self.fill, column) - self.center) / self.scale
        if self.knees is None:
            return scaled, 0.0
        inside = np.clip(scaled, *self.knees)
        return inside, (scaled - inside) / self.softness


class IndicatorFeature(Struct, frozen=True):
    """1 if the slot holds this category, `fill` if it is missing, and otherwise 0."""

    slot: int
    category: int  # an index, or MISSING, which nothing equals
    fill: float

    def values(self, column: Floats) -> Floats:
        equal = column == self.category if self.category != MISSING else 0.0
        return np.where(np.isnan(column), self.fill, equal)


class FourierFeature(Struct, frozen=True):
    """sin(frequency × number + phase), with which a network can follow fine detail in an input."""

    number: int  # which of the numbers
    frequency: float
    phase: float


class ProductFeature(Struct, frozen=True):
    """Two of the numbers multiplied, or one of them squared."""

    first: int
    second: int


class Features(Struct, frozen=True):
    numbers: tuple[NumericFeature, ...] = ()
    flags: tuple[IndicatorFeature, ...] = ()
    waves: tuple[FourierFeature, ...] = ()
    products: tuple[ProductFeature, ...] = ()

    @property
    def count(self) -> int:
        return len(self.numbers) + len(self.flags) + len(self.waves) + len(self.products)

    @property
    def slots(self) -> Ints:
        """The slot that each feature comes from. For a product, it is the first factor's."""
        slots = [step.slot for step in self._direct]
        sources = [wave.number for wave in self.waves] + [one.first for one in self.products]
        return np.array(slots + [slots[number] for number in sources], dtype=np.intp)

    def derived_names(self, numbers: list[str]) -> list[str]:
        """Names for the waves and products, from those of the numbers."""
        waves = [f"wave of {numbers[wave.number]}" for wave in self.waves]
        return waves + [f"{numbers[one.first]} × {numbers[one.second]}" for one in self.products]

    @property
    def _direct(self) -> list[NumericFeature | IndicatorFeature]:
        return [*self.numbers, *self.flags]

    def values(self, slots: Floats, out: Floats | None = None) -> Floats:
        """Return (rows, features), in `out` if it is given."""
        features = np.empty((len(slots), self.count)) if out is None else out
        for index, step in enumerate(self._direct):
            features[:, index] = step.values(slots[:, step.slot])
        end = self.count - len(self.products)
        if self.waves:
            features[:, end - len(self.waves) : end] = np.sin(self._angles(features))
        for index, product in enumerate(self.products, end):
            features[:, index] = features[:, product.first] * features[:, product.second]
        return features

    def slopes(self, slots: Floats, features: Floats) -> Iterator[tuple[int, int, Floats]]:
        """Given the features' values, yield a feature, a slot, and a term of ∂feature/∂slot."""
        inner = [number.slopes(slots[:, number.slot]) for number in self.numbers]
        for index, number in enumerate(self.numbers):
            yield index, number.slot, inner[index]
        for index, wave in enumerate(self.waves, len(self._direct)):
            outer = wave.frequency * np.cos(wave.frequency * features[:, wave.number] + wave.phase)
            yield index, self.numbers[wave.number].slot, outer * inner[wave.number]
        for index, product in enumerate(self.products, self.count - len(self.products)):
            for one, other in [(product.first, product.second), (product.second, product.first)]:
                yield index, self.numbers[one].slot, features[:, other] * inner[one]

    def _angles(self, features: Floats) -> Floats:
        angles: Floats = features[:, [wave.number for wave in self.waves]]
        angles *= [wave.frequency for wave in self.waves]
        angles += [wave.phase for wave in self.waves]
        return angles


def select_features(features: Features, places: Sequence[int]) -> Features:
    """Some of the numbers and flags."""
    count = len(features.numbers)
    return Features(
        tuple(features.numbers[place] for place in places if place < count),
        tuple(features.flags[place - count] for place in places if place >= count),
    )


def merge_features(owned: Sequence[Features]) -> tuple[Features, list[tuple[int, ...]]]:
    """One list of features that serves every owner, and where in it each owner's are."""
    numbers = list(dict.fromkeys(number for own in owned for number in own.numbers))
    flags = list(dict.fromkeys(flag for own in owned for flag in own.flags))
    places: dict[object, int] = {step: place for place, step in enumerate([*numbers, *flags])}
    waves: list[FourierFeature] = []
    inputs = []
    for own in owned:
        first = len(places) + len(waves)
        waves += [replace(wave, number=places[own.numbers[wave.number]]) for wave in own.waves]
        direct = [places[step] for step in (*own.numbers, *own.flags)]
        inputs.append((*direct, *range(first, first + len(own.waves))))
    return Features(tuple(numbers), tuple(flags), tuple(waves)), inputs
