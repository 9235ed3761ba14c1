"""The training settings: which solver can use which, and what each is when left out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glassnet.errors import InputError
from glassnet.vocabulary import (
    DTYPES,
    LOSSES,
    SCHEDULES,
    SOLVERS,
    flag,
    one_of,
    real_number,
    whole_number,
)

DESCENT = ("sgd", "adam")
SECOND_ORDER = ("lm", "bayes")
# The public settings but the seed, in the order of the columns that a sweep stores.
TRAINING = (
    *("loss", "solver", "epochs", "learning_rate", "schedule", "momentum", "batch_size"),
    *("shuffle", "alpha", "patience", "tol", "dtype"),
)

# The settings that only some solvers can use.
_SOLVERS_OF = {
    "learning_rate": DESCENT,
    "schedule": DESCENT,
    "batch_size": DESCENT,
    "shuffle": DESCENT,
    "momentum": ("sgd",),
    "l1": DESCENT,
    "alpha": tuple(solver for solver in SOLVERS if solver != "bayes"),
}

_DEFAULTS: dict[str, dict[str, Any]] = {
    "sgd": {"learning_rate": 0.01},
    "adam": {"learning_rate": 0.001, "momentum": 0.9},
    "rprop": {"epochs": 1000},
    "lbfgs": {"epochs": 1000, "tol": 1e-9},
    "lm": {"epochs": 1000, "tol": 1e-9},
    "bayes": {"epochs": 1000, "tol": 1e-9},
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run, checked and complete."""

    solver: str
    loss: str = "squared_error"
    epochs: int = 200
    learning_rate: float = 0.0
    schedule: str = "constant"
    momentum: float = 0.0  # β₁ for Adam
    batch_size: int = 32
    shuffle: bool = True
    alpha: float = 0.0
    patience: int | None = None
    tol: float = 0.0
    dtype: str = "float64"
    seed: int = 0
    l1: float = 0.0  # adds l1 × Σ |weights| to the objective; only `train` offers it

    # The rest are not public: the recipe and the estimators set them.
    huber_delta: float = 1.0  # where Huber's loss turns from a parabola into a line
    nesterov: bool = True
    beta2: float = 0.999  # Adam's β₂
    epsilon: float = 1e-8
    weight_decay: float = 0.0  # AdamW's, in place of alpha
    warm_up: float = 0.0  # the share of a cosine schedule over which the rate first rises
    power: float = 0.0  # the rate falls as (rows met + 1) ** -power, epoch by epoch
    initial_penalty: float = 0.01  # bayes, before the evidence is used: × the residual variance
    target_loss: float = 0.0  # the run ends once the loss that it monitors is below this
    # scikit-learn's conventions: loss and penalty divided by each batch's weight, and
    # Adam's ε added before the bias correction.
    like_sklearn: bool = False

    def __post_init__(self) -> None:
        if self.l1 and (reason := incompatibility(self.solver, {"l1": self.l1})):
            raise InputError(reason)


def _dtype(setting: str, value: object) -> str:
    return one_of(setting, np.dtype(value).name if isinstance(value, type) else value, DTYPES)


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "solver": partial(one_of, choices=SOLVERS),
    "loss": partial(one_of, choices=LOSSES),
    "schedule": partial(one_of, choices=SCHEDULES),
    "epochs": partial(whole_number, least=0),
    "batch_size": whole_number,
    "patience": whole_number,
    "seed": partial(whole_number, least=0),
    "learning_rate": partial(real_number, positive=True),
    "momentum": partial(real_number, below=1),
    "alpha": real_number,
    "l1": real_number,
    "tol": real_number,
    "shuffle": flag,
    "dtype": _dtype,
}


def checked_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the public settings one by one, and drop those that are None."""
    return {name: _CHECKS[name](name, value) for name, value in given.items() if value is not None}


def incompatibility(solver: str, given: Mapping[str, Any]) -> str | None:
    """Why this solver cannot run with these checked settings, if it cannot."""
    for name, users in _SOLVERS_OF.items():
        if name in given and solver not in users:
            return f"solver {solver!r} cannot use {name}, which is for {', '.join(users)}"
    if given.get("dtype") == "float32" and solver in SECOND_ORDER:
        return f"solver {solver!r} cannot use dtype float32, which is for the first-order solvers"
    return None


def settings_for(solver: str, given: Mapping[str, Any]) -> Settings:
    """Complete checked settings with the solver's defaults."""
    if reason := incompatibility(solver, given):
        raise InputError(reason)
    return Settings(**{**_DEFAULTS[solver], **given, "solver": solver})
