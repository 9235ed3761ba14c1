"""Bring the plain data of an older model file up to the current version, one version at a time.

A migration uses none of the classes in memory, so that no change to them can alter an old model.
"""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct


class _Version1Number(Struct):
    slot: int
    center: float
    scale: float
    fill: float
    knees: tuple[float, float] | None
    softness: float


class _Version1Flag(Struct):
    slot: int
    category: int
    fill: float


class _Version1Wave(Struct):
    number: int
    frequency: float
    phase: float


class _Version1Product(Struct):
    first: int
    second: int


class _Version1Features(Struct):
    numbers: list[_Version1Number]
    flags: list[_Version1Flag]
    waves: list[_Version1Wave]
    products: list[_Version1Product] = []


class _Version1Blend(Struct):
    features: _Version1Features


class _Version1Model(Struct):
    """Only the parts that version 2 stores differently."""

    blend: _Version1Blend
    uncertainty: dict[str, Any] | None


def _from_version_1(model: dict[str, Any]) -> dict[str, Any]:
    """Features become stages of operations, and the error bars are marked as of the old kind."""
    old = msgspec.convert(model, _Version1Model)
    return model | {
        "blend": model["blend"] | {"features": {"stages": _lower(old.blend.features)}},
        "uncertainty": old.uncertainty and {"kind": "version 1"} | old.uncertainty,
    }


def _lower(features: _Version1Features) -> list[dict[str, Any]]:
    numbers, flags, waves, products = msgspec.structs.astuple(features)
    numeric: dict[str, Any] = {
        "name": "numeric",
        "description": "A standardised input.",
        "label": "$input",
        "formula": ["divide", ["subtract", ["number", "input", "if_missing"], "center"], "scale"],
        "indices": _columns(numbers, input="slot"),
        "constants": _columns(numbers, center="center", scale="scale", if_missing="fill"),
    }
    if any(number.knees for number in numbers):
        low, high = zip(*(number.knees or (-1e300, 1e300) for number in numbers), strict=True)
        numeric |= {
            "description": "A standardised input, which grows as a logarithm beyond low and high.",
            "formula": ["soft_clip", numeric["formula"], "low", "high", "softness"],
        }
        numeric["constants"] |= {"low": low, "high": high} | _columns(numbers, softness="softness")
    indicator = {
        "name": "indicator",
        "description": "1 if an input holds a category, else 0. Category -1 only marks it missing.",
        "label": "$input is $category",
        "formula": ["category", "input", "category", "if_missing"],
        "indices": _columns(flags, input="slot", category="category"),
        "constants": _columns(flags, if_missing="fill"),
    }
    fourier = {
        "name": "fourier",
        "description": "A sine of an earlier feature.",
        "label": "sine of $source",
        "formula": ["sin", ["add", ["multiply", "frequency", ["gather", "source"]], "phase"]],
        "indices": _columns(waves, source="number"),
        "constants": _columns(waves, frequency="frequency", phase="phase"),
    }
    product = {
        "name": "product",
        "description": "Two features multiplied.",
        "label": "$first × $second",
        "formula": ["multiply", ["gather", "first"], ["gather", "second"]],
        "indices": _columns(products, first="first", second="second"),
    }
    stages = [(numeric, numbers), (indicator, flags), (fourier, waves), (product, products)]
    return [stage for stage, records in stages if records]


def _columns(records: list[Any], **fields: str) -> dict[str, Any]:
    """For each column's name, the values of one field of the records."""
    return {name: [getattr(one, field) for one in records] for name, field in fields.items()}


# The first leads from version 1 to 2, the next from 2 to 3, and so on.
_MIGRATIONS: tuple[Callable[[dict[str, Any]], dict[str, Any]], ...] = (_from_version_1,)
VERSION = len(_MIGRATIONS) + 1


def migrate(model: Any, version: int) -> Any:
    """The value of the key `model` in a file of this version, as the current one would hold it."""
    for migration in _MIGRATIONS[version - 1 :]:
        model = migration(model)
    return model
