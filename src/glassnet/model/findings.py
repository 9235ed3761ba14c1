"""What `fit` can find out about a table and its own result. Each finding prints as a sentence."""

from dataclasses import dataclass

from glassnet.model.summary import counted


class Finding:
    """Its fields are the facts, and `str` words them."""


def holdout_method(rows: int, folds: int, *, validating: bool, grouped: bool) -> str:
    if validating:
        return f"{counted(rows, 'row')} of validation, which also decided when to stop"
    return f"{counted(rows, 'row')} held out in {counted(folds, 'fold')}{', by group' * grouped}"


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
class OutlyingTargets(Finding):
    target: str
    count: int
    farthest: float

    def __str__(self) -> str:
        return (
            f"{self.target} has {counted(self.count, 'value')} far from the rest (as far as "
            f"{self.farthest:g}), which can rule the fit. Correct any mistake, or set the loss to "
            "huber."
        )


class Stopped(Finding):
    def __str__(self) -> str:
        return "The callback stopped training, so this is the best model up to then."


@dataclass
class Trained(Finding):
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
