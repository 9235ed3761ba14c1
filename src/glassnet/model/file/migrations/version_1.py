"""Bring the plain data of a version 1 file to the form of version 2."""

from typing import Any

import msgspec
from msgspec import Struct


class _Number(Struct):
    slot: int
    center: float
    scale: float
    fill: float
    knees: tuple[float, float] | None
    softness: float


class _Flag(Struct):
    slot: int
    category: int
    fill: float


class _Wave(Struct):
    number: int
    frequency: float
    phase: float


class _Product(Struct):
    first: int
    second: int


class _Features(Struct):
    numbers: list[_Number]
    flags: list[_Flag]
    waves: list[_Wave]
    products: list[_Product] = []


class _Blend(Struct):
    features: _Features


class _Model(Struct):
    """Only the parts that version 2 stores differently."""

    blend: _Blend
    uncertainty: dict[str, Any] | None


def as_version_2(model: dict[str, Any]) -> dict[str, Any]:
    """Features become stages of operations, and the error bars are marked as of the old kind."""
    old = msgspec.convert(model, _Model)
    return model | {
        "blend": model["blend"] | {"features": {"stages": _lower(old.blend.features)}},
        "uncertainty": old.uncertainty and {"kind": "version 1"} | old.uncertainty,
    }


def _lower(features: _Features) -> list[dict[str, Any]]:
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
    return {name: [getattr(record, field) for record in records] for name, field in fields.items()}
