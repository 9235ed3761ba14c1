"""What a sweep needs of a trainer, and the one that trains a single network as `train` would."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import partial

import numpy as np

from glassnet.arrays import Floats
from glassnet.errors import DivergedError
from glassnet.parallel import Signals
from glassnet.solvers.history import baseline_loss, stop_reason
from glassnet.solvers.run import Run
from glassnet.sweeps.data import SweepData
from glassnet.sweeps.grid import NetworkConfig

OUTCOME = np.dtype(
    [
        ("loss", "f8"),
        ("loss_after", "f8"),
        ("validation_loss", "f8"),
        ("epochs_run", "i8"),
        ("stop_reason", "i1"),  # its place in REASONS
    ]
)
REASONS = ("epochs", "converged", "early_stopping", "stalled", "diverged")


class Trainer(ABC):
    @abstractmethod
    def advance_to(self, epoch: int, signals: Signals) -> None:
        """Go on until that epoch, or until every network has stopped or `signals` says to."""

    @abstractmethod
    def parameters(self) -> Floats:
        """(networks, parameters), as `train` would leave them now. NaN after divergence."""

    @abstractmethod
    def outcomes(self) -> np.ndarray:
        """One OUTCOME a network."""


def outcome(
    loss: float, after: float, validation: float, epochs: int, reason: str
) -> tuple[float, float, float, int, int]:
    if reason == "diverged" or not np.isfinite(after):
        return np.inf, np.inf, np.inf, epochs, REASONS.index("diverged")
    return loss if epochs else after, after, validation, epochs, REASONS.index(reason)


class SingleTrainer(Trainer):
    def __init__(self, data: SweepData, config: NetworkConfig, seed: int) -> None:
        network = config.initial_network(seed)
        self._examples, held = data.split(network, seed)
        self._run = Run(network, self._examples, replace(config.settings, seed=seed), held)
        self._diverged = False

    def advance_to(self, epoch: int, signals: Signals) -> None:
        run = self._run
        while run.epoch < epoch and not (run.done or self._diverged or signals.stop):
            try:
                run.advance(epoch - run.epoch)
            except DivergedError:
                self._diverged = True

    def parameters(self) -> Floats:
        self._run.show()
        return self._run.network.parameters[None] * (np.nan if self._diverged else 1)

    def outcomes(self) -> np.ndarray:
        run, progress = self._run, self._run.finish()
        settings, loss = run.settings, run.loss if run.epoch else np.nan
        constant = partial(baseline_loss, self._examples, run.network.output, settings)
        reason = "diverged" if self._diverged else stop_reason(run.stop, loss, constant, settings)
        with np.errstate(all="ignore"):
            after = run.network.loss(*self._examples[:2], settings.loss)
        best = float(progress.stopping["best"][0])
        return np.array([outcome(loss, after, best, run.epoch, reason)], OUTCOME)
