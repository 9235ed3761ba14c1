"""All that one tab has set up and learnt, and the ways in which it changes.

A state is never changed in place. Each function returns a new one or raises, so a refusal cannot
leave anything half done, and undo is a list of earlier states.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from glassnet.errors import InputError
from glassnet.network import Network
from glassnet.playground.address import write_address
from glassnet.playground.configuration import DRAWINGS, Configuration
from glassnet.playground.data import Dataset, drawn, generated, split_drawing, with_point
from glassnet.playground.features import PLAIN, EncodedData, feature_choices
from glassnet.playground.learner import Learner
from glassnet.playground.plotting import PlotGrid
from glassnet.playground.table import UserTable
from glassnet.solvers.settings import checked_settings, incompatibility

# What a change of each setting costs. The others keep the weights.
_NEW_DATA = ("data", "noise", "test", "data_seed", "points", "inputs", "target", "task", "features")
_NEW_NETWORK = ("hidden", "activation", "init", "seed")
_NEW_RACE = ("solver", "loss")
_SOLVER_OPTIONS = ("learning_rate", "batch_size", "shuffle", "alpha", "l1")


@dataclass(frozen=True, eq=False)
class State:
    """The settings, the data that they give, and one learner or, in a race, two."""

    config: Configuration
    table: UserTable | None
    data: EncodedData
    grid: PlotGrid
    start: Learner  # at epoch 0, with whatever was done by hand before training
    learners: tuple[Learner, ...]

    @property
    def address(self) -> str:
        return write_address(self.config, self.table.file.reading if self.table else {})

    def without_memory(self) -> "State":
        return replace(self, learners=tuple(map(Learner.without_memory, self.learners)))


def new_state(config: Configuration, table: UserTable | None) -> State:
    """Start from the beginning. If none of the features suits the data, the plain inputs do."""
    dataset = _dataset(config, table)
    if config.features and feature_choices(dataset).keys().isdisjoint(config.features):
        config = structs.replace(config, features=PLAIN)
    data = EncodedData(dataset, config.features)
    learners = _new_learners(config, data)
    return State(config, table, data, PlotGrid(data), learners[0], learners)


def reconfigured(state: State, config: Configuration) -> State:
    """Apply new settings, and keep as much of the training as they allow."""

    def differs(*names: str) -> bool:
        return any(getattr(config, name) != getattr(state.config, name) for name in names)

    if config == state.config:
        return state
    if not differs("data") and differs("features"):
        EncodedData(state.data.dataset, config.features)  # refuses to switch off the last one
    if config.data in DRAWINGS and not differs("data") and differs("test", "data_seed"):
        config = split_drawing(config)
    if differs(*_NEW_DATA):
        return new_state(config, state.table)
    if differs(*_NEW_NETWORK):
        return reset(replace(state, config=config))
    settings = _solver_settings(config, state.data)
    if differs(*_NEW_RACE) or (config.rival and differs("rival")):
        learners = tuple(replace(state.start, settings=chosen) for chosen in settings)
    else:
        learners = tuple(map(Learner.with_settings, state.learners, settings))
    return replace(state, config=config, learners=learners)


def with_new_point(state: State, x: float, y: float, label: int) -> State:
    """Add a point to the drawing. Training goes on from the weights that it has reached."""
    if state.config.data not in DRAWINGS:
        raise InputError("choose one of the Draw tiles first")
    if state.config.points and state.config.points[-1][:3] == (x, y, label):  # a double click
        return state
    config = with_point(state.config, x, y, label, trained=_has_trained(state))
    data = EncodedData(drawn(config), config.features)
    learners = tuple(learner.with_data(data) for learner in state.learners)
    return replace(
        state, config=config, data=data, start=state.start.with_data(data), learners=learners
    )


def reset(state: State) -> State:
    """Go back to the weights that the seed gives."""
    learners = _new_learners(state.config, state.data)
    return replace(state, start=learners[0], learners=learners)


def trained(state: State, epochs: int, until: int) -> State:
    """Train each learner for up to `epochs` more, but not past the epoch `until`."""
    require_points(state)
    learners = tuple(racer.trained(min(epochs, until - racer.epoch)) for racer in state.learners)
    return state if learners == state.learners else replace(state, learners=learners)


def changed_by_hand(state: State, racer: int, change: Callable[[Learner], Learner]) -> State:
    """Change one learner's weights. Before training, change all, so that a race stays fair."""
    learners = list(state.learners)
    learners[racer] = changed = change(learners[racer])
    if _has_trained(state):
        return replace(state, learners=tuple(learners))
    # One that has diverged will go back to its last sound weights, so the race starts from those.
    start = changed.last_sound if changed.ending and changed.last_sound else changed
    shared = [replace(start, settings=learner.settings) for learner in learners]
    shared[racer] = changed
    return replace(state, start=start, learners=tuple(shared))


def require_points(state: State) -> None:
    if not state.data.dataset.training:
        raise InputError("there are no points yet: click in the picture to add some")


def unused_options(solver: str) -> list[str]:
    """The page's settings that this solver has no use for."""
    return [name for name in _SOLVER_OPTIONS if incompatibility(solver, {name: None})]


def _new_learners(config: Configuration, data: EncodedData) -> tuple[Learner, ...]:
    sizes = [len(data.network_inputs), *config.hidden, data.training[1].shape[1]]
    network = Network(sizes, config.activation, data.output, config.init, config.seed)
    return tuple(Learner(data, network, settings) for settings in _solver_settings(config, data))


def _has_trained(state: State) -> bool:
    return any(learner.epoch for learner in state.learners)


def _dataset(config: Configuration, table: UserTable | None) -> Dataset:
    if config.data in DRAWINGS:
        return drawn(config)
    if config.data != "table":
        return generated(config)
    if table is None:
        raise InputError("drop a table on the page first")
    return table.dataset(config)


def _solver_settings(config: Configuration, data: EncodedData) -> list[dict[str, Any]]:
    """The arguments of `train` for the solver and, in a race, for its rival."""
    loss, settings = config.loss if data.classes else "squared_error", []
    for solver, rate in config.racers:
        options = {name: getattr(config, name) for name in _SOLVER_OPTIONS}
        options |= {"learning_rate": rate, "l1": config.l1 or None}
        options |= dict.fromkeys(unused_options(solver))
        given = {"solver": solver, "loss": loss, **options, "seed": config.seed}
        settings.append(checked_settings(given))
    return settings
