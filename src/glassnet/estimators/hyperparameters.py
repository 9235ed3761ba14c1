"""Check scikit-learn's training parameters, and translate them into a solver's settings."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any

from glassnet.errors import InputError
from glassnet.solvers.settings import DESCENT, Settings
from glassnet.vocabulary import ACTIVATIONS, SOLVERS, flag, one_of, real_number, whole_number

_NEVER = 2**61
_AUTO_BATCH = 200
_LBFGS_LEAST_GAIN = 2.2e-9  # SciPy's `ftol`, which scikit-learn leaves as it is


@dataclass(frozen=True)
class Hyperparameters:
    """An estimator's training parameters, checked and completed with scikit-learn's defaults."""

    hidden_layer_sizes: tuple[int, ...] = (100,)
    activation: str = "relu"
    loss: str = "squared_error"
    solver: str = "adam"
    alpha: float = 1e-4
    batch_size: int = _AUTO_BATCH
    learning_rate: str = "constant"
    learning_rate_init: float = 1e-3
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    tol: float = 1e-4
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int = 10
    max_fun: int = 15_000

    @property
    def loss_factor(self) -> float:
        """scikit-learn's loss as a multiple of ours: it halves the squared error."""
        return 1.0 if self.loss == "log_loss" else 0.5

    @property
    def uses_validation(self) -> bool:
        return self.early_stopping and self.solver != "lbfgs"

    @property
    def schedule(self) -> str:
        return self.learning_rate if self.solver == "sgd" else "constant"


def _widths(name: str, value: Any) -> tuple[int, ...]:
    widths = value if isinstance(value, Iterable) else [value]
    return tuple(whole_number(f"each of {name}", width) for width in widths)


def _loss(name: str, value: object) -> str:
    if value == "poisson":
        raise InputError(
            "loss 'poisson' is not offered here: use glassnet.fit(X, y, loss='poisson')"
        )
    return one_of(name, value, ("squared_error", "huber"))


def _schedule(name: str, value: object) -> str:
    if isinstance(value, float):
        raise InputError(f"{name} names a schedule here: the step's size is learning_rate_init")
    return one_of(name, value, ("constant", "invscaling", "adaptive"))


def _batch_size(name: str, value: object) -> int:
    return _AUTO_BATCH if value == "auto" else whole_number(name, value)


def _momentum(name: str, value: object) -> float:
    return 1.0 if value == 1 else real_number(name, value, below=1)


def _patience(name: str, value: object) -> int:
    return _NEVER if value == inf else whole_number(name, value, most=_NEVER)


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "hidden_layer_sizes": _widths,
    "activation": partial(one_of, choices=ACTIVATIONS),
    "loss": _loss,
    "solver": partial(one_of, choices=SOLVERS),
    "learning_rate": _schedule,
    "batch_size": _batch_size,
    "momentum": _momentum,
    "n_iter_no_change": _patience,
    **dict.fromkeys(("max_iter", "max_fun"), whole_number),
    **dict.fromkeys(("alpha", "power_t", "tol"), real_number),
    **dict.fromkeys(("learning_rate_init", "epsilon"), partial(real_number, positive=True)),
    **dict.fromkeys(("validation_fraction", "beta_1", "beta_2"), partial(real_number, below=1)),
    **dict.fromkeys(("shuffle", "nesterovs_momentum", "early_stopping"), flag),
}


def given_hyperparameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of an estimator's parameters that say how to train, and were given."""
    return {name: parameters[name] for name in _CHECKS if parameters.get(name) is not None}


def checked_hyperparameters(given: Mapping[str, Any], classification: bool) -> Hyperparameters:
    """Check the given parameters, and fill in the defaults."""
    params = Hyperparameters(**{name: _CHECKS[name](name, value) for name, value in given.items()})
    return replace(params, loss="log_loss") if classification else params


def solver_settings(
    params: Hyperparameters, rows: int, total_weight: float, dtype: str, seed: int
) -> Settings:
    """The settings under which a solver takes scikit-learn's steps.

    Its objective is (Σ weight × loss + alpha / 2 × Σ weights²) / Σ weight, over one batch.
    """
    solver, factor = params.solver, params.loss_factor
    # The kernels rescale the rows' weights to a mean of 1.
    alpha = params.alpha / 2 / factor / (total_weight / rows)
    common = Settings(solver, params.loss, params.max_iter, seed=seed)
    if solver in DESCENT:
        adam = solver == "adam"
        return replace(
            common,
            like_sklearn=True,
            alpha=alpha,
            # Adam's step ignores the gradient's size, except as it compares with epsilon.
            learning_rate=params.learning_rate_init * (1 if adam else factor),
            epsilon=params.epsilon / factor,
            momentum=params.beta_1 if adam else params.momentum,
            nesterov=params.nesterovs_momentum,
            beta2=params.beta_2,
            power=params.power_t if params.schedule == "invscaling" else 0.0,
            batch_size=min(params.batch_size, rows),
            shuffle=params.shuffle,
            dtype=dtype,
        )
    common = replace(common, alpha=0.0 if solver == "bayes" else alpha / rows)
    if solver == "lbfgs":
        epochs = min(params.max_iter, params.max_fun)
        return replace(common, epochs=epochs, tol=_LBFGS_LEAST_GAIN, patience=2)
    if params.uses_validation:
        return common
    return replace(common, tol=params.tol, patience=params.n_iter_no_change + 1)
