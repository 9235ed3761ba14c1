"""What `fit` can find out about a table and its own result. Each finding prints as a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from shlex import quote

from glassnet.model.summary import counted
from glassnet.tables.names import listed

_NAMED = 5
_MOST_FLAGS = 12


class Finding:
    """Its fields are the facts, and `str` words them."""


def holdout_method(kind: str, rows: int, splits: int) -> str:
    folds = f"held out in {counted(splits, 'fold')}"
    methods = {
        "validation": "of validation, which also decided when to stop",
        "time": f"predicted forward in time, in {counted(splits, 'period')}",
        "groups": f"{folds}, by group",
        "folds": folds,
        "specimens": f"{folds}, by specimen",
        "drift": "at the end of the table, predicted from those before",
    }
    return f"{counted(rows, 'row')} {methods[kind]}"


def _rows(names: Sequence[object]) -> str:
    shown = [str(name) for name in names[:_NAMED]]
    shown += [f"{len(names) - _NAMED:,} more"] * (len(names) > _NAMED)
    return f"rows {', '.join(shown[:-1])} and {shown[-1]}" if shown[1:] else f"row {shown[0]}"


@dataclass
class TooFewRows(Finding):
    is_classification: bool

    def __str__(self) -> str:
        end = "." if self.is_classification else ", and the error bars are a rough guess."
        return f"There are too few rows to hold any out, so the error on new rows is unknown{end}"


class ConstantTarget(Finding):
    def __str__(self) -> str:
        return "The target is constant, and so is the model."


@dataclass
class NoBetterThanConstant(Finding):
    is_classification: bool
    is_noise: bool

    def __str__(self) -> str:
        guess = "commonest class" if self.is_classification else "mean"
        cause = ": as far as these rows show, the target is noise" * self.is_noise
        return f"This fit is no better than always guessing the {guess}{cause}."


@dataclass
class NoBetterThanLinear(Finding):
    is_linear: bool

    def __str__(self) -> str:
        if self.is_linear:
            return "Hidden units did no better than a linear model, so this model is linear."
        return "This fit is no better than a linear model."


@dataclass
class Leak(Finding):
    input: str
    target: str

    def __str__(self) -> str:
        return (
            f"The input {self.input!r} gives {self.target} away by itself, which is a likely leak. "
            "If it is computed from the target, or not known beforehand, the error above means "
            f"nothing: leave it out with --drop {quote(self.input)}."
        )


@dataclass
class Logarithms(Finding):
    inputs: list[str]
    targets: list[str]
    as_asked: bool
    is_classification: bool

    def __str__(self) -> str:
        names = listed([*self.targets, *self.inputs], 8)
        undo = "" if self.as_asked else " (--no-log takes none)"
        meaning = "" if self.is_classification else " The prediction is still the mean."
        if self.targets:
            meaning = (
                f" So the prediction of {listed(self.targets, 3)} is the median, which is somewhat "
                "below the mean, and is always positive."
            )
        return f"The model works with logarithms of {names}{undo}.{meaning}"


@dataclass
class Monotonic(Finding):
    directions: dict[str, int]

    def __str__(self) -> str:
        parts = [
            f"never {verb} with {listed(names, 8)}"
            for verb, sign in [("falls", 1), ("rises", -1)]
            if (names := [name for name, own in self.directions.items() if own == sign])
        ]
        return f"By construction, the prediction {' and '.join(parts)}."


@dataclass
class TargetComponents(Finding):
    targets: int
    components: int

    def __str__(self) -> str:
        components = counted(self.components, "principal component")
        return f"The {self.targets:,} targets are correlated, and come down to {components}."


@dataclass
class BeyondLimits(Finding):
    target: str
    rows: list[object]

    def __str__(self) -> str:
        return f"{self.target} is outside its limits in {_rows(self.rows)}. No prediction is."


@dataclass
class NeverNegative(Finding):
    targets: list[str]

    def __str__(self) -> str:
        return (
            f"Values of {listed(self.targets, 3)} crowd at 0 and none is negative, so no "
            f"prediction is. To allow that, open the limits: --limit {quote(self.targets[0])}=:"
        )


@dataclass
class Tolerance(Finding):
    wanted: float
    worst: float

    def __str__(self) -> str:
        if self.worst == float("inf"):
            return f"max_error {self.wanted:g} could not be checked, since no row was held out."
        if self.worst <= self.wanted:
            return (
                f"This is the smallest model tried that is within max_error {self.wanted:g}: "
                f"its worst error is {self.worst:.3g}."
            )
        return (
            f"No model is within max_error {self.wanted:g}. This one comes nearest, and its worst "
            f"error is {self.worst:.3g}."
        )


@dataclass
class RepeatedSpecimens(Finding):
    count: int
    shared: list[str]  # the inputs that make a specimen
    varying: str | None
    harder: bool  # whether the error on unseen specimens is notably larger

    def __str__(self) -> str:
        but = "" if self.varying is None else f" but {self.varying!r}"
        flags = " ".join(f"--group {quote(name)}" for name in self.shared)
        flags = flags if len(self.shared) <= _MOST_FLAGS else f"--group for every input{but}"
        belief = (
            "For a new specimen, believe the error on unseen specimens."
            if self.harder
            else "The error on unseen specimens is much the same."
        )
        return (
            f"Many rows share every input{but}, as if {self.count:,} specimens were each measured "
            f"several times. {belief} To choose the model and its error bars by it, fit with "
            f"{flags}"
        )


class Drift(Finding):
    def __str__(self) -> str:
        return (
            "Neighbouring rows are alike, and something that is not measured may drift along them. "
            "For rows that come after these, believe the error on later rows: the first figure and "
            "the error bars hold only between them. If the rows are in time order, fit with "
            "--time NAME or, to use their order, --time row (time=True in Python)."
        )


@dataclass
class OutlyingTargets(Finding):
    target: str
    rows: list[object]
    farthest: float
    left_out: bool

    def __str__(self) -> str:
        outcome = (
            "which the fit left out. Correct any mistake, or set the loss to squared_error to keep "
            "every row."
            if self.left_out
            else "which can rule the fit. Correct any mistake, or set the loss to huber."
        )
        return (
            f"{self.target} has {counted(len(self.rows), 'value')} far from the rest (as far as "
            f"{self.farthest:g}), in {_rows(self.rows)}, {outcome}"
        )


@dataclass
class FarRowsOnTrend(Finding):
    rows: list[object]
    is_linear: bool

    def __str__(self) -> str:
        outcome = (
            "The model follows that line, but nothing was measured on the way."
            if self.is_linear
            else "The model follows the curve among the others, and is not to be used that far out."
        )
        return f"Far from the rest, on their straight line: {_rows(self.rows)}. {outcome}"


@dataclass
class DominantRows(Finding):
    rows: list[object]
    share: float

    def __str__(self) -> str:
        return (
            f"{self.share:.0%} of the held-out loss comes from {_rows(self.rows)}, so the error "
            "above is itself uncertain."
        )


@dataclass
class SuspectRows(Finding):
    rows: list[object]  # the worst first
    is_classification: bool

    def __str__(self) -> str:
        why = "class is very unlikely" if self.is_classification else "target is far off the curve"
        return f"Check {_rows(self.rows)}: going by the other rows, the {why}."


class Stopped(Finding):
    def __str__(self) -> str:
        return "The callback stopped training, so this is the best model up to then."


@dataclass
class TrainingEnded(Finding):
    validating: bool
    converged: int
    stopped_early: int
    ran_all_epochs: int

    def __str__(self) -> str:
        reasons = {
            "converged": self.converged,
            "stopped early": self.stopped_early,
            "ran all planned epochs": self.ran_all_epochs,
        }
        told = ", ".join(f"{count} {reason}" for reason, count in reasons.items() if count)
        rows = "all but the validation rows" if self.validating else "every row"
        return f"The networks were trained on {rows}: {told}."
