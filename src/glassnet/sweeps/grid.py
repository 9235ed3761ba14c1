"""From the settings given to a sweep to the list of its networks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np

from glassnet import limits
from glassnet.arrays import Ints
from glassnet.errors import InputError
from glassnet.network import Network
from glassnet.network.losses import LOSSES, checked_loss
from glassnet.solvers.marquardt import check_size
from glassnet.solvers.settings import (
    SECOND_ORDER,
    TRAINING,
    Settings,
    checked_settings,
    incompatibility,
    settings_for,
)
from glassnet.sweeps.data import SweepData, check_precision
from glassnet.vocabulary import ACTIVATIONS, INITS, OUTPUTS, checked_hidden, one_of, whole_number

DESIGN = ("hidden", "activation", "output", "init")
_NAMES = {"activation": ACTIVATIONS, "output": OUTPUTS, "init": INITS}

Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class NetworkConfig:
    """All that decides a network's run, but for its seed."""

    sizes: tuple[int, ...]
    activation: str
    output: str
    init: str
    settings: Settings

    def initial_network(self, seed: int) -> Network:
        return Network(self.sizes, self.activation, self.output, self.init, seed)

    def as_arguments(self) -> dict[str, Any]:
        """As `Network` and `train` take it, with None for what the solver cannot use."""
        solver = self.settings.solver
        training = {name: getattr(self.settings, name) for name in TRAINING}
        design = (self.sizes[1:-1], self.activation, self.output, self.init)
        return dict(zip(DESIGN, design, strict=True)) | {
            name: None if incompatibility(solver, {name: value}) else value
            for name, value in training.items()
        }


@dataclass(frozen=True)
class ParameterGrid:
    """Network number n has the config n // len(seeds), and the seed at n % len(seeds)."""

    configs: list[NetworkConfig]
    seeds: Ints

    def __len__(self) -> int:
        return len(self.configs) * len(self.seeds)


def checked_axes(given: Mapping[str, Any]) -> Axes:
    """Each setting that was given, as a list of its distinct, checked values."""
    axes = {}
    for name, value in given.items():
        if value is not None:
            values = _shapes(value) if name == "hidden" else _listed(name, value)
            axes[name] = list(dict.fromkeys(_checked(name, value) for value in values))
    return axes


def _listed(name: str, value: Any, most: int = limits.SWEEP_COMBINATIONS) -> Sequence[Any]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    values = value if isinstance(value, range) else list(value)
    if not values:
        raise InputError(f"{name} is an empty list: give it a value, or leave it out")
    if values[most:]:
        raise InputError(f"{name} can list at most {most:,} values: split the sweep")
    return values


def _shapes(hidden: Any) -> Sequence[Any]:
    shapes = [hidden] if isinstance(hidden, tuple) else _listed("hidden", hidden)
    bare = [shape for shape in shapes if not isinstance(shape, Iterable)]
    if bare and isinstance(hidden, Iterable):
        widths = ", ".join(map(str, bare[:4]))
        raise InputError(
            f"hidden=[{widths}] is ambiguous: write ({widths},) for one network, "
            f"or [{', '.join(f'({width},)' for width in bare[:4])}] to try each width"
        )
    return shapes


def _checked(name: str, value: Any) -> Any:
    if name == "hidden":
        return checked_hidden(value)
    if name in _NAMES:
        return one_of(name, value, _NAMES[name])
    return checked_settings({name: value}).get(name)


def checked_seeds(seeds: Any, seed: Any) -> Ints:
    if seeds is not None and seed is not None:
        raise InputError("give either seeds, a count, or seed, the seeds themselves")
    if seeds is not None and not isinstance(seeds, Iterable):
        return np.arange(whole_number("seeds", seeds, 1, limits.SWEEP_NETWORKS))
    given = seed if seeds is None else seeds
    listed = _listed("seed", 0 if given is None else given, limits.SWEEP_NETWORKS)
    return np.array(list(dict.fromkeys(whole_number("seed", start, 0) for start in listed)))


def grid_of(axes: Axes, seeds: Ints, data: SweepData) -> ParameterGrid:
    defaults: Axes = {"hidden": [(10,)], "activation": ["tanh"], "output": [None]}
    design = [(defaults | {"init": ["auto"]} | axes)[name] for name in DESIGN]
    by_solver = _axes_by_solver(axes)
    count = prod(map(len, design)) * sum(
        prod(map(len, solver_axes.values())) for solver_axes in by_solver
    )
    if count > limits.SWEEP_COMBINATIONS or count * len(seeds) > limits.SWEEP_NETWORKS:
        raise InputError(
            f"this sweep has {count:,} combinations of settings and {count * len(seeds):,} "
            f"networks, and the limits are {limits.SWEEP_COMBINATIONS:,} and "
            f"{limits.SWEEP_NETWORKS:,}: list fewer values or seeds"
        )
    trainings = [
        {name: value for name, value in zip(solver_axes, values, strict=True) if value is not None}
        for solver_axes in by_solver
        for values in product(*solver_axes.values())
    ]
    configs = []
    for hidden, activation, output, init in product(*design):
        sizes = (data.inputs.shape[1], *hidden, data.targets.shape[1])
        for training in trainings:
            last = output or ("exp" if training.get("loss") == "poisson" else data.output)
            classifies = data.is_classification and last in LOSSES["log_loss"].outputs
            loss = "log_loss" if classifies else "squared_error"
            settings = settings_for(training["solver"], {"loss": loss} | training)
            configs.append(NetworkConfig(sizes, activation, last, init, settings))
    _check_configs(configs, data)
    return ParameterGrid(list(dict.fromkeys(configs)), seeds)


def _axes_by_solver(axes: Axes) -> list[Axes]:
    """Each solver gets the values that it can use. A value that none can use is an error."""
    solvers = [solver or "adam" for solver in axes.get("solver", [None])]
    by_solver: list[Axes] = [{"solver": [solver]} for solver in solvers]
    for name in (name for name in TRAINING if name in axes and name != "solver"):
        for value in axes[name]:
            reasons = [
                value is not None and incompatibility(solver, {name: value}) for solver in solvers
            ]
            if all(reasons):
                raise InputError(str(reasons[0]))
            for solver_axes, reason in zip(by_solver, reasons, strict=True):
                if not reason:
                    solver_axes.setdefault(name, []).append(value)
    return by_solver


def _check_configs(configs: list[NetworkConfig], data: SweepData) -> None:
    """Raise now whatever a worker would raise later."""
    for sizes, output, solver in {
        (config.sizes, config.output, config.settings.solver) for config in configs
    }:
        weights = Network(sizes, output=output, init="zeros").parameters.size
        if solver in SECOND_ORDER:
            check_size(solver, weights)
    for loss, output in {(config.settings.loss, config.output) for config in configs}:
        checked_loss(loss, output, data.targets)
        if isinstance(data.validation, tuple):
            checked_loss(loss, output, data.validation[1])
    check_precision(data, {config.settings.dtype for config in configs})
