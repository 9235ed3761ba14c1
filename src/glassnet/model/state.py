"""All that a model holds: a schema, a program, and what describes them.

The program's results, of which a model has those that it knows:

- `outputs`: each target, or the probability of each class;
- `std`, `low` and `high` for a new measurement, and `deviation`, which is `std` in scaled units;
- `curve_std`, `curve_low` and `curve_high` for the true mean;
- `novelty`, which is above 1 for an unlikely combination of inputs, and `unfamiliar`, 1 or 0;
- `network_1`, `network_2` and so on: the sums of each network's last layer.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from msgspec import Struct

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Schema
from glassnet.model.blend import Blend, Member, MemberLabel
from glassnet.model.intervals import NORMAL_WIDTHS, interval_results
from glassnet.model.scores import Figures
from glassnet.model.targets import TargetDecoder
from glassnet.notes import Note
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import (
    Constant,
    Inputs,
    Program,
    Reduction,
    Value,
    apply,
    concatenate,
    is_missing,
    needed_for,
)

UNFAMILIAR = "Whether the row is unlike the training rows"  # the title of its section in an export

Range = tuple[float, float] | None


class _Record(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class HoldoutError(_Record, frozen=True):
    """The model's error under one way of holding rows out."""

    rows: int
    method: str  # in words
    model: Figures


class HeldOut(HoldoutError, frozen=True):
    """The error to believe, beside that of two baselines."""

    linear: Figures
    constant: Figures
    others: dict[str, HoldoutError] = {}  # by the keys of `summary.HOLDOUT_NAMES`


class FittedConstant(_Record, frozen=True):
    """It has no error and no 95% interval if the rows cannot tell it from others."""

    name: str
    value: float
    std_error: float | None = None
    low: float | None = None
    high: float | None = None


class FittedFormula(_Record, frozen=True):
    text: str  # as the user wrote it. It is only shown: the program has what it means.
    constants: tuple[FittedConstant, ...]


class Summary(_Record, frozen=True):
    """What `fit` did. Prediction needs none of it."""

    rows: int = 0
    chosen: tuple[str, ...] = ()  # each kind of network in the blend, in words
    held_out: HeldOut | None = None
    remarks: tuple[Note, ...] = ()  # on the result: how good it is, and why training ended
    notes: tuple[Note, ...] = ()  # on the data: what was left out or filled in
    formula: FittedFormula | None = None


class Mixture(_Record, frozen=True):
    """Inputs that add up to the same total in every row."""

    inputs: tuple[int, ...]
    total: float


class Domain(_Record, frozen=True):
    """What the training rows show about the values that the inputs can take."""

    ranges: tuple[Range, ...]  # each input's least and greatest; None if unknown or a category
    complete: tuple[int, ...] = ()  # the inputs that were never missing,
    whole: tuple[int, ...] = ()  # those that are whole numbers,
    logarithmic: tuple[int, ...] = ()  # and those that are best seen on a log scale
    mixtures: tuple[Mixture, ...] = ()
    centers: tuple[tuple[float, ...], ...] = ()  # slots amid the rows, the most central first
    target_ranges: tuple[Range, ...] = ()  # as measured, if they are known
    periodic: tuple[int, ...] = ()  # the inputs that wrap around, and so have no ends to pass

    def ends(self) -> dict[int, tuple[float, float]]:
        """The range of each input that can be outside one."""
        ranges = enumerate(self.ranges)
        return {slot: known for slot, known in ranges if known and slot not in self.periodic}

    def unfamiliar(self, inputs: Inputs, novelty: Value | None) -> Value:
        """1 for a row that is outside the ranges, has a new kind of blank, or is too novel."""
        signs = []
        if ranges := self.ends():
            low, high = map(Constant, np.transpose(list(ranges.values())), ("least", "greatest"))
            given = apply("if_missing", inputs[list(ranges)], low)
            is_outside = apply("less", given, low) + apply("less", high, given)
            signs.append(is_outside.named("out_of_range", UNFAMILIAR))
        if self.complete:
            signs.append(is_missing(inputs[self.complete]).named("new_blanks", UNFAMILIAR))
        if novelty:
            signs.append(apply("less", 1, novelty))
        if not signs:
            return is_missing(inputs[0]) * 0
        return Reduction("max", concatenate(signs).named("signs", UNFAMILIAR))


class ModelState(Struct, frozen=True):
    schema: Schema
    program: Program
    decoder: TargetDecoder  # how the networks' outputs stand for the targets
    members: tuple[MemberLabel, ...]
    domain: Domain
    summary: Summary

    @classmethod
    def of(
        cls,
        schema: Schema,
        inputs: Inputs,
        blend: Blend,
        decoder: TargetDecoder,
        domain: Domain,
        summary: Summary | None = None,
        results: Mapping[str, Value] | None = None,
    ) -> "ModelState":
        """`results` has any that do not follow from the blend and the domain alone."""
        named = dict(results or {})
        named["outputs"] = named.get("outputs") or decoder.values(blend.mean)
        if "unfamiliar" not in named:
            named["unfamiliar"] = domain.unfamiliar(inputs, named.get("novelty"))
        named |= {network_name(index): sums for index, sums in enumerate(blend.last_layers)}
        labels = tuple(blend.labels)
        return cls(schema, Program(inputs, named), decoder, labels, domain, summary or Summary())

    @classmethod
    def of_network(
        cls,
        schema: Schema,
        member: Member,
        decoder: TargetDecoder,
        domain: Domain,
        rows: int = 0,
        deviations: Floats | None = None,
    ) -> "ModelState":
        """One network, with even normal noise if it has `deviations`, which are scaled."""
        inputs = next(v for v in needed_for([member.features]) if isinstance(v, Inputs))
        blend, results = Blend([member]), {}
        if deviations is not None:
            noise = blend.mean * 0 + Constant(deviations, "noise")
            widths = np.tile(NORMAL_WIDTHS, (noise.size, 1))
            results = interval_results(decoder, blend.mean, noise, widths)
        return cls.of(schema, inputs, blend, decoder, domain, Summary(rows), results)

    def has(self, result: str) -> bool:
        return result in self.program.results

    def evaluate(self, result: str, slots: Floats) -> Floats:
        """In NumPy, so that what follows from it does not depend on what ran before."""
        return evaluate(self.program.results[result], slots)

    def member(self, index: int) -> Member:
        return self.members[index].member(self.program.results[network_name(index)])

    @property
    def weight_count(self) -> int:
        lasts = (self.program.results[network_name(index)] for index in range(len(self.members)))
        layers = chain(*map(MemberLabel.layers_before, self.members, lasts))
        in_units = sum(label.unit_weights for label in self.members)
        return in_units + sum(layer.weights.size + layer.size for layer in layers)


def network_name(index: int) -> str:
    return f"network_{index + 1}"


@dataclass(frozen=True)
class FitTrace:
    """What a fresh fit knows beyond its file, for reports."""

    rows: Ints  # the positions, among the rows given to `fit`, of those that were held out
    outputs: Floats  # as predicted for those rows; NaN for a target that did not hold one out
    losses: dict[str, Floats]  # for each kind of network, one's training loss by epoch
