"""One network in training, with a journal of all that has moved its weights."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

from glassnet import limits
from glassnet.errors import DivergedError
from glassnet.network import Network
from glassnet.playground.scene import Scene
from glassnet.solvers.history import history_of
from glassnet.solvers.run import Run
from glassnet.solvers.settings import settings_for
from glassnet.teaching.trace import ParameterIndex, trace_step

_SECONDS_A_FRAME = 0.005


@dataclass
class Trained:
    """One call of `train`. A change of settings or of a weight starts another."""

    settings: dict[str, Any]
    epochs: int = 0


@dataclass
class Edited:
    place: ParameterIndex
    value: float


@dataclass
class Stepped:
    row: int
    learning_rate: float
    loss: str


class Runner:
    def __init__(self, scene: Scene, network: Network, settings: dict[str, Any]) -> None:
        self.scene, self.network, self.settings = scene, network, settings
        self.journal: list[Trained | Edited | Stepped] = []
        self.epoch, self.ending, self.diverged = 0, "", False
        self._run: tuple[Run, Trained] | None = None

    def change(self, settings: dict[str, Any]) -> None:
        if settings != self.settings:
            self.settings = settings
            self._start_afresh()

    def edit(self, place: ParameterIndex, value: float) -> None:
        place.view(self.network)[0] = value
        if self.journal and getattr(self.journal[-1], "place", None) == place:
            self.journal.pop()
        self.journal.append(Edited(place, value))
        self._start_afresh()

    def step(self, row: int, learning_rate: float) -> None:
        (X, y), loss = self.scene.training, self.settings["loss"]
        self.network = trace_step(self.network, X[row], y[row], learning_rate, loss).after
        self.journal.append(Stepped(row, learning_rate, loss))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._run, self.ending, self.diverged = None, "", False

    def advance(self, epochs: int) -> None:
        """Train for this many epochs, or for as many as fit into a frame."""
        if self.ending or epochs <= 0:
            return
        run, entry = self._run = self._run or self._new_run()
        goal, chunk, deadline = run.epoch + epochs, 1, perf_counter() + _SECONDS_A_FRAME
        try:
            while run.epoch < goal and not run.done and (chunk == 1 or perf_counter() < deadline):
                run.advance(min(chunk, goal - run.epoch))
                chunk *= 2
        except DivergedError as error:  # the network stays as the page last saw it
            self.ending, self.diverged = f"{str(error).capitalize()}.".replace("_", " "), True
            return
        run.show()
        self.epoch, entry.epochs = self.epoch + run.epoch - entry.epochs, run.epoch
        if run.done:
            self.ending = history_of(run, (*self.scene.training, None)).message

    def _new_run(self) -> tuple[Run, Trained]:
        given: dict[str, Any] = self.settings | {"epochs": limits.PLAYGROUND_EPOCHS}
        run = Run(self.network, (*self.scene.training, None), settings_for(given["solver"], given))
        self.journal.append(entry := Trained(self.settings))
        return run, entry

    def frame(self) -> dict[str, Any]:
        training, test = (
            self.network.loss(X, y, self.settings["loss"]) if len(X) else None
            for X, y in (self.scene.training, self.scene.test)
        )
        return {
            "solver": self.settings["solver"],
            "epoch": self.epoch,
            "ending": self.ending,
            "diverged": self.diverged,
            "training_loss": training,
            "test_loss": test,
            "weights": [layer.tolist() for layer in self.network.weights],
            "biases": [layer.tolist() for layer in self.network.biases],
            **self.scene.pictures(self.network),
        }
