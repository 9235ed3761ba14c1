"""Train the two classic demos: a sine curve, and a logic gate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassnet import datasets
from glassnet.arrays import Floats
from glassnet.network import Network
from glassnet.solvers.history import History
from glassnet.solvers.settings import DESCENT, checked_settings, settings_for
from glassnet.solvers.training import train
from glassnet.vocabulary import SOLVERS, one_of

SINE = {"hidden": (5,), "output": "identity", "learning_rate": 0.05, "epochs": 50_000}
GATE = {"hidden": (2,), "output": "logistic", "learning_rate": 0.5, "epochs": 5_000}
_SHARED = {
    "activation": "logistic",
    "init": "uniform",
    "batch_size": 1,
    "shuffle": False,
    "seed": 0,
}

# A stuck network answers about 0.5 for some rows, and may fall on the right side by chance.
SOLVED_WITHIN = 0.4
_FRAMES = 36


@dataclass(frozen=True)
class DemoResult:
    """A demo's data, trained network and history, with snapshots for an animation."""

    X: Floats
    y: Floats
    network: Network
    history: History
    solver: str
    snapshots: dict[int, Network]  # by epoch, from the start to the end

    @property
    def outputs(self) -> Floats:
        return self.network.predict(self.X)[:, 0]


def classic_settings(classic: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The classic settings, as far as they suit the solver and others are not given."""
    solver = one_of("solver", given.get("solver", "sgd"), SOLVERS)
    settings: dict[str, Any] = {**_SHARED, **classic}
    if solver != "sgd":
        del settings["learning_rate"]
    if solver not in DESCENT:
        del settings["epochs"], settings["batch_size"], settings["shuffle"]
    return settings | {**given, "solver": solver}


def run_demo(
    classic: Mapping[str, Any],
    X: Floats,
    y: Floats,
    given: Mapping[str, Any],
    progress: Callable[[float], object] = lambda fraction: None,
) -> DemoResult:
    """Train a network with the `classic` settings, overridden by those `given`."""
    settings = classic_settings(classic, given)
    solver = settings["solver"]
    sizes = [X.shape[1], *settings.pop("hidden"), 1]
    design = {name: settings.pop(name) for name in ("activation", "output", "init")}
    network = Network(sizes, **design, seed=settings["seed"])
    epochs = settings_for(solver, checked_settings({"epochs": settings.get("epochs")})).epochs
    snapshots = {0: network.copy()}

    def keep_snapshot(epoch: int, loss: float) -> None:
        progress(epoch / epochs)
        if epoch >= 1.04 * next(reversed(snapshots)):
            snapshots[epoch] = network.copy()

    every = max(1, epochs // 1000)
    history = train(network, X, y, callback=keep_snapshot, callback_every=every, **settings)
    snapshots[len(history.loss)] = network
    return DemoResult(X, y, network, history, solver, _evenly_spaced(snapshots))


def _evenly_spaced(snapshots: dict[int, Network]) -> dict[int, Network]:
    """Choose snapshots between which the weights move about equally far."""
    epochs = list(snapshots)
    moves = np.diff([network.parameters for network in snapshots.values()], axis=0)
    travelled = np.concatenate([[0], np.cumsum(np.abs(moves).sum(axis=1))])
    picks = np.searchsorted(travelled, np.linspace(0, travelled[-1], _FRAMES))
    return {epochs[pick]: snapshots[epochs[pick]] for pick in [*picks, -1]}


def sine_rmse(network: Network) -> float:
    """The RMSE against sin x, on 1,000 even points of [0, 2π)."""
    X, y = datasets.sine(1000)
    return float(np.sqrt(network.loss(X, y)))


def solved(outcome: DemoResult) -> bool:
    """Whether every output of a gate is close to its target."""
    return bool(np.all(np.abs(outcome.outputs - outcome.y) < SOLVED_WITHIN))


def gate_diagnosis(outcome: DemoResult, gate: str, given: Mapping[str, Any]) -> str:
    """Say whether the gate was learnt and, if it was not, why and what to try."""
    if solved(outcome):
        return f"Solved: the network has learnt {gate.upper()}."
    hidden = outcome.network.sizes[1:-1]
    if gate == "xor" and (not hidden or outcome.network.activation == "identity"):
        reason = "One neuron" if not hidden else "A network of identity units"
        return (
            f"Not solved, and it never will be. {reason} draws one straight line, and no line "
            "parts XOR's ones from its zeros.\nIt can learn --gate and, or --gate or."
        )
    if given.get("init") == "zeros" and hidden:
        return "Not solved. Hidden units that start alike stay alike: try --init uniform."
    wider = f"--hidden {max(3, min(hidden, default=0) + 1)}"
    if gate == "xor" and set(given) <= {"seed"}:
        return (
            "Not solved: training is stuck in a local minimum, as it is from about one start in "
            f"five.\nTry another --seed, or {wider}."
        )
    return (
        "Not solved: training is stuck in a local minimum, or has not got far enough.\n"
        f"Try another --seed, more --epochs, or {wider}."
    )
