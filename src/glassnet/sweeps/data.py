"""The numbers that every network of a sweep is trained on."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from glassnet.arrays import Examples, Floats, finite_numbers
from glassnet.columns.measurements import validation_slots
from glassnet.columns.prepare import prepare
from glassnet.errors import InputError
from glassnet.fitting.scaling import standardized_features
from glassnet.fitting.targets import encode_targets
from glassnet.network import Network
from glassnet.network.network import checked_examples
from glassnet.solvers.training import split_examples, split_rows
from glassnet.vocabulary import real_number


@dataclass(frozen=True)
class SweepData:
    inputs: Floats
    targets: Floats
    validation: tuple[Floats, Floats] | float | None = None
    scale: bool = False
    output: str = "identity"  # unless the sweep names one
    is_classification: bool = False  # then the loss is `log_loss`, unless the sweep names one
    digest: str = ""  # of the data as it was given
    notes: list[str] = field(default_factory=list)

    @property
    def training_rows(self) -> int:
        if isinstance(self.validation, float):
            return len(split_rows(np.arange(len(self.inputs)), self.validation, 0)[0])
        return len(self.inputs)

    def split(self, network: Network, seed: int) -> tuple[Examples, Examples | None]:
        return split_examples(network, (self.inputs, self.targets, None), self.validation, seed)


def as_given(X: Any, y: Any, validation: Any) -> SweepData:
    """As `train` takes it."""
    widths = [
        array.shape[1] if array.ndim > 1 else 1 for array in map(finite_numbers, "Xy", (X, y))
    ]
    shape = Network(widths, init="zeros")
    inputs, targets, _ = checked_examples(shape, X, y)
    held = split_examples(shape, (inputs, targets, None), validation, 0)[1]
    if held is None or isinstance(validation, Real):
        share = None if held is None else float(validation)
        return SweepData(inputs, targets, share, digest=_digest([inputs, targets]))
    return SweepData(inputs, targets, held[:2], digest=_digest([inputs, targets, *held[:2]]))


def encoded(
    X: Any,
    y: Any,
    validation: Any,
    axes: Mapping[str, Collection[str]],
    scale: bool,
    task: str | None = None,
    missing: Sequence[str] = (),
) -> SweepData:
    """As `fit` takes it, with targets that suit every output and loss among the `axes`."""
    outputs, counts = axes.get("output", ()), has_counts(axes)
    prepared = prepare(X, y, task=task or ("regression" if counts else None), missing=missing)
    if counts and task == "classification":
        raise InputError("the poisson loss and the exp output are for counts, not for classes")
    schema, slots, wanted = prepared.schema, prepared.inputs, prepared.targets
    count, features = len(slots), standardized_features(schema.inputs, slots, scale)
    apart = not (validation is None or isinstance(validation, Real))
    if apart:
        more = validation_slots(schema, validation)
        slots, wanted = np.vstack([slots, more[0]]), np.vstack([wanted, more[1]])
    elif validation is not None:
        validation = real_number("validation", validation, positive=True, below=1)
    output = next((name for name in ("softmax", "logistic") if name in outputs), None)
    encoding = encode_targets(
        schema.targets, wanted, np.arange(count), output, scale and not counts
    )
    inputs, targets = features.values(slots), encoding.values.astype(np.float64)
    if apart:
        validation = (inputs[count:], targets[count:])
    known = (
        encoding.output,
        encoding.is_classification,
        _digest([slots, wanted]) + str(count),
        list(map(str, prepared.notes)),
    )
    return SweepData(inputs[:count], targets[:count], validation, scale, *known)


def has_counts(axes: Mapping[str, Collection[str]]) -> bool:
    """Counts are never taken for classes, nor scaled: their size is part of their likelihood."""
    return "exp" in axes.get("output", ()) or "poisson" in axes.get("loss", ())


def check_precision(data: SweepData, dtypes: Collection[str]) -> None:
    held = data.validation if isinstance(data.validation, tuple) else ()
    largest = max(np.abs(part).max() for part in (data.inputs, data.targets, *held))
    if "float32" in dtypes and largest > float(np.finfo(np.float32).max):
        raise InputError("the data is too large for float32: scale it, or use float64")


def _digest(arrays: list[Floats]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.nan_to_num(np.ascontiguousarray(array, "<f8"), nan=np.inf).tobytes())
    return digest.hexdigest()
