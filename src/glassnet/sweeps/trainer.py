"""The interface of a sweep's two trainers: many networks in SIMD lanes, or a single one."""

from abc import ABC, abstractmethod

import numpy as np

from glassnet.arrays import Floats
from glassnet.parallel import Signals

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
