"""Every key of the current version of the model file, with its type.

To store a new field, add it to its class in memory and, under the same name, to its record here.
Saving fails until both have it. Give it the default that suits older files or, if no constant
does, work it out in `migrations`. A released version never changes: start the next one.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

# These reach exported code, as identifiers and in comments.
_Identifier = Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_]{0,39}\Z")]
_Sentence = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9 ,.:;()'-]{1,94}\Z")]

_Index = Annotated[int, Meta(ge=-1, lt=2**31)]
_Positive = Annotated[float, Meta(gt=0)]
_NotNegative = Annotated[float, Meta(ge=0)]
_Matrix = list[list[float]]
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
    bound: Annotated[float, Meta(gt=0)] | None = None


class FeatureProgramRecord(_Record):
    stages: list[StageRecord]


class TargetTransformRecord(_Record):
    log: bool
    period: _Positive | None
    start: float
    low: float | None
    high: float | None


class BlendRecord(_Record):
    features: FeatureProgramRecord
    members: list[MemberRecord]
    centers: list[float] = []
    scales: list[float] = []
    transforms: list[TargetTransformRecord] = []


class ExtrapolationRecord(_Record):
    stretches: list[float]
    centers: _Matrix
    radii: list[float]
    low: list[float]
    high: list[float]
    slopes: list[float]
    ceiling: _Positive
    disagreement: _NotNegative
    disagreement_ceiling: _Positive
    onset: _Positive
    log_ceilings: list[tuple[float, float, _Positive]]


class UncertaintyRecord(_Record, tag_field="kind", tag="calibrated"):
    features: FeatureProgramRecord
    noise: NetworkRecord
    noise_inputs: list[int]
    noise_ranges: list[tuple[float, float]]
    disagreement: list[_NotNegative]
    widths: list[list[_Positive]]
    curve_shares: list[Annotated[float, Meta(ge=0, le=1)]]
    blank_variances: list[list[_NotNegative]]
    extrapolation: ExtrapolationRecord | None


class Version1SupportRecord(_Record):
    inputs: list[int]
    stretches: list[float]
    anchors: _Matrix
    reach: _Positive


class Version1UncertaintyRecord(_Record, tag_field="kind", tag="version 1"):
    noise: NetworkRecord
    inputs: list[int]
    disagreement: list[_NotNegative]
    widths: list[list[_Positive]]
    territory: Version1SupportRecord | None = None


class GaussianRecord(_Record):
    center: list[float]
    whitening: _Matrix


class SupportRecord(_Record):
    features: FeatureProgramRecord
    mean: list[float]
    components: _Matrix
    residual_variance: _Positive
    gaussians: list[GaussianRecord]
    threshold: float
    complete: list[int]


class MixtureRecord(_Record):
    inputs: list[int]
    total: float


class DomainRecord(_Record):
    whole: list[int] = []
    logarithmic: list[int] = []
    mixtures: list[MixtureRecord] = []
    centers: list[list[float]] = []
    target_ranges: list[tuple[float, float] | None] = []


class HoldoutErrorRecord(_Record):
    rows: int
    method: str
    model: _Figures


class HeldOutRecord(_Record):
    rows: int
    method: str
    model: _Figures
    linear: _Figures
    constant: _Figures
    grouped: HoldoutErrorRecord | None = None
    later: HoldoutErrorRecord | None = None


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
    uncertainty: UncertaintyRecord | Version1UncertaintyRecord | None
    summary: SummaryRecord
    support: SupportRecord | None = None
    domain: DomainRecord = field(default_factory=DomainRecord)
