"""The names that settings may take, shared by the library and the command line."""

from collections.abc import Iterable, Sequence
from math import inf, isfinite
from numbers import Integral, Real

from glassnet.errors import InputError, suggestion

ACTIVATIONS = ("identity", "logistic", "tanh", "relu", "silu", "sin")
OUTPUTS = ("identity", "logistic", "softmax", "exp")
INITS = ("auto", "uniform", "zeros", "glorot", "he", "nguyen_widrow")
LOSSES = ("squared_error", "huber", "log_loss", "poisson")
SOLVERS = ("sgd", "adam", "rprop", "lbfgs", "lm", "bayes")
SCHEDULES = ("constant", "cosine", "adaptive")
DTYPES = ("float64", "float32")
PRECISIONS = (*DTYPES, "fixed")
TASKS = ("regression", "classification")
EFFORTS = ("low", "normal", "high")
GATES = ("xor", "and", "or")
STUDIES = ("epochs", "init", "learning-rate", "solvers", "width")

_ALIASES = {"sigmoid": "logistic"}


def one_of(setting: str, value: object, choices: Sequence[str]) -> str:
    """Return the proper name for `value`, or refuse it with the list of choices."""
    name = str(value).casefold()
    name = _ALIASES.get(name, name)
    if name not in choices:
        raise InputError(
            f"{setting} cannot be {value!r}{suggestion(name, choices)}: "
            f"choose from {', '.join(choices)}"
        )
    return name


def flag(setting: str, value: object) -> bool:
    if type(value).__name__ != "bool":  # NumPy's too, which this module must not import
        raise InputError(f"{setting} must be True or False, not {value!r}")
    return bool(value)


def whole_number(setting: str, value: object, least: int = 1, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{setting} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise InputError(f"{setting} can be at most {most:,}, not {int(value):,}")
    return int(value)


def real_number(
    setting: str, value: object, *, positive: bool = False, below: float = inf
) -> float:
    """Return `value` as a finite float from 0 (excluded if `positive`) up to `below`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if isfinite(number) and 0 <= number < below and not (positive and number == 0):
            return number
    bounds = "above 0" if positive else "of at least 0"
    if below < inf:
        bounds += f" and below {below:g}"
    raise InputError(f"{setting} must be a number {bounds}, not {value!r}")


def checked_hidden(hidden: object) -> tuple[int, ...] | None:
    if hidden is None:
        return None
    if isinstance(hidden, str):
        if hidden.casefold() != "none":
            raise InputError(f"hidden must be widths such as (12, 12), or (), not {hidden!r}")
        return ()
    widths = hidden if isinstance(hidden, Iterable) else [hidden]
    return tuple(whole_number("a hidden layer's width", width) for width in widths)
