"""What `fit` can find out about a table and its own result. Each finding prints as a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from shlex import quote

from glassnet.model.summary import counted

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
