"""Every key of the current version of the model file, with its type.

To store a new field, add it to its class in memory and, under the same name, to its record here.
Saving fails until both have it. Give it the default that suits older files or, if no constant
does, work it out in `migrations`. A released version never changes: start the next one.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# These reach exported code, as identifiers and in comments.
_Identifier = Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_]{0,39}\Z")]
_Sentence = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9 ,.:;()'-]{1,94}\Z")]

_Index = Annotated[int, Meta(ge=-1, lt=2**31)]
_Figures = dict[str, dict[str, float | None]]  # by target, then by measure


class _Record(Struct, forbid_unknown_fields=True):
    pass


class NumberFormatRecord(_Record):
    decimal: Literal[".", ","]
    thousands: bool
    unit: str
    largest: float


class ColumnRecord(_Record):
    name: str
    categories: list[bool | int | float | str] | None = None
    number_format: NumberFormatRecord | None = None


class SchemaRecord(_Record):
    inputs: list[ColumnRecord]
    targets: list[ColumnRecord]
    given: list[str]
    missing: list[str] = []
    flat_target: bool = True


class StageRecord(_Record):
    name: _Identifier
    description: _Sentence
    label: Annotated[str, Meta(max_length=100)]
    formula: Any  # a parameter's name, or [operation, argument, ...]
    indices: dict[_Identifier, list[_Index]] = {}
    constants: dict[_Identifier, list[float]] = {}
    matrices: dict[_Identifier, list[list[float]]] = {}


class NetworkRecord(_Record):
    sizes: list[int]
    activation: str
    output: str
    parameters: list[float]


class MemberRecord(_Record):
    network: NetworkRecord
    inputs: list[int]
    share: float = 1.0


class FeatureProgramRecord(_Record):
    stages: list[StageRecord]


class BlendRecord(_Record):
    features: FeatureProgramRecord
    members: list[MemberRecord]
    centers: list[float] = []
    scales: list[float] = []


class TerritoryRecord(_Record):
    inputs: list[int]
    stretches: list[float]
    anchors: list[list[float]]
    reach: float


class UncertaintyRecord(_Record):
    noise: NetworkRecord
    inputs: list[int]
    disagreement: list[float]
    widths: list[list[float]]
    territory: TerritoryRecord | None = None


class HeldOutRecord(_Record):
    rows: int
    method: str
    model: _Figures
    linear: _Figures
    constant: _Figures


class SummaryRecord(_Record):
    rows: int = 0
    chosen: list[str] = []
    held_out: HeldOutRecord | None = None
    remarks: list[str] = []
    notes: list[str] = []


class ModelRecord(_Record):
    schema: SchemaRecord
    blend: BlendRecord
    ranges: list[tuple[float, float] | None]
    uncertainty: UncertaintyRecord | None
    summary: SummaryRecord
