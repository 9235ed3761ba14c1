"""One network in training, as an immutable value with a log of all that has moved its weights."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from glassnet import limits
from glassnet.errors import DivergedError
from glassnet.network import Network
from glassnet.playground.features import EncodedData
from glassnet.solvers.history import history_of
from glassnet.solvers.run import Run
from glassnet.solvers.settings import settings_for
from glassnet.teaching.trace import ParameterIndex, StepTrace, trace_step

_SECONDS_PER_FRAME = 0.005
# The loss curve has these epochs whatever the speed: about 2% apart, so even on a logarithmic axis.
_CURVE_EPOCHS = sorted(
    {round(epoch) for epoch in np.geomspace(1, 2 * limits.PLAYGROUND_EPOCHS, 730)}
)
# As multiples of the loss at the start: weights worth going back to, and a run that has diverged.
_SOUND, _RUNAWAY = 10, 1e4
_TRIAL_EPOCHS, _TRIAL_RATES = 30, 10


class TrainCall(NamedTuple):
    """One call of `train`. A change of the settings, the data or a weight starts another."""

    settings: dict[str, Any]
    rows: int
    epochs: int = 0


class WeightEdit(NamedTuple):
    parameter: ParameterIndex
    value: float


class GradientStep(NamedTuple):
    """A step of plain gradient descent on one row."""

    row: int
    learning_rate: float
    loss: str


LogEntry = TrainCall | WeightEdit | GradientStep
CurvePoint = tuple[int, float | None, float | None]  # an epoch, and its training and test losses


@dataclass(frozen=True, eq=False)
class Learner:
    """Each method returns a new learner, and leaves this one and its network as they were."""

    data: EncodedData
    network: Network
    settings: dict[str, Any]  # of `train`
    log: tuple[LogEntry, ...] = ()
    epoch: int = 0
    curve: tuple[CurvePoint, ...] = ()
    ending: str = ""  # why it cannot go on: diverged, converged, stalled or epochs
    safe_rate: float | None = None  # after divergence, a learning rate that was tried and works
    rolled_back: bool = False  # whether it has just gone back to `last_sound`
    last_sound: "Learner | None" = None
    first_loss: float | None = None  # from before any training or step
    last_step: StepTrace | None = None  # if the latest change of the weights was a `GradientStep`
    # The solver's memory. It is the one mutable part, and is used only if it is still at `epoch`.
    run: Run | None = None

    @cached_property
    def losses(self) -> tuple[float | None, float | None]:
        """On the training and the test rows, with no penalty."""
        return self._losses_of(self.network)

    def with_settings(self, settings: dict[str, Any]) -> "Learner":
        """Go on with other settings: after divergence, from the last sound weights."""
        if settings == self.settings:
            return self
        if self.ending == "diverged" and self.last_sound:
            return replace(self.last_sound, data=self.data, settings=settings, rolled_back=True)
        return self._restarted(settings=settings)

    def with_data(self, data: EncodedData) -> "Learner":
        """Go on with data whose training rows are the present ones, and then some more."""
        return self._restarted(data=data)

    def with_weight(self, parameter: ParameterIndex, value: float) -> "Learner":
        network = self.network.copy()
        parameter.view(network)[0] = value
        again = (
            self.log
            and isinstance(self.log[-1], WeightEdit)
            and self.log[-1].parameter == parameter
        )
        log = (*(self.log[:-1] if again else self.log), WeightEdit(parameter, value))
        return self._restarted(network=network, log=log, last_step=None)

    def trace(self, row: int, learning_rate: float) -> StepTrace:
        """Work out a step of gradient descent on one row, without taking it."""
        X, y = self.data.training
        return trace_step(self.network, X[row], y[row], learning_rate, self.settings["loss"])

    def with_step(self, row: int, learning_rate: float) -> "Learner":
        """Take the step. It can diverge as training can, and then has the same way back."""
        trace, before = self.trace(row, learning_rate), self._checkpointed()
        log = (*self.log, GradientStep(row, learning_rate, trace.loss))
        after = before._restarted(network=trace.after, log=log, last_step=trace)
        if after.ending or not _is_runaway(after.losses[0], after.first_loss):
            return after
        return replace(after, ending="diverged", safe_rate=after._find_safe_rate())

    def trained(self, epochs: int) -> "Learner":
        """Train for this many epochs, or for as many as fit into a frame."""
        if self.ending or epochs <= 0:
            return self
        call = self.log[-1] if self.log else None
        if not (self.run and isinstance(call, TrainCall) and call.epochs == self.run.epoch):
            return self._with_new_run().trained(epochs)
        run, epoch, curve = self.run, self.epoch, list(self.curve)
        first = epoch - run.epoch
        loss_at_start = next(loss for at, loss, _ in reversed(curve) if at <= first)
        goal, chunk, deadline, ending = epoch + epochs, 1, perf_counter() + _SECONDS_PER_FRAME, ""
        while epoch < goal and not ending and (chunk == 1 or perf_counter() < deadline):
            next_point = _CURVE_EPOCHS[bisect_right(_CURVE_EPOCHS, epoch)]
            try:
                run.advance(min(chunk, goal - epoch, next_point - epoch))
            except DivergedError:  # the weights stay those of the chunk before
                ending = "diverged"
                break
            run.show()
            epoch, chunk = first + run.epoch, 2 * chunk
            if epoch == next_point:
                curve.append((epoch, *self._losses_of(run.network)))
                ending = "diverged" if _is_runaway(curve[-1][1], loss_at_start) else ""
            if run.done and not ending:
                ending = history_of(run, (*self.data.training, None)).stop_reason
        return replace(
            self,
            network=run.network.copy(),
            log=(*self.log[:-1], call._replace(epochs=epoch - first)),
            epoch=epoch,
            curve=tuple(curve),
            ending=ending,
            safe_rate=self._find_safe_rate() if ending == "diverged" else None,
        )

    def has_just_stepped(self, row: int) -> bool:
        """Whether `last_step` is there, and was taken on this row."""
        entry = self.log[-1] if self.log else None
        return self.last_step is not None and isinstance(entry, GradientStep) and entry.row == row

    def without_memory(self) -> "Learner":
        """The same without the solver's memory, which is too large to keep many copies of."""
        return replace(self, run=None)

    def _restarted(self, **changes: Any) -> "Learner":
        """After a change that makes the solver's memory useless. Divergence is not forgotten."""
        ending = self.ending if self.ending == "diverged" else ""
        return replace(self, run=None, ending=ending, **changes)

    def _checkpointed(self) -> "Learner":
        """Remember the present weights as the ones to go back to, if they are sound."""
        loss = _or_infinity(self.losses[0])
        first_loss = loss if self.first_loss is None else self.first_loss
        now = replace(self, first_loss=first_loss, rolled_back=False)
        if self.last_sound and (self.ending or loss > _SOUND * first_loss):
            return now
        return replace(now, last_sound=replace(now, run=None, last_sound=None))

    def _with_new_run(self) -> "Learner":
        return replace(
            self._checkpointed(),
            run=self._new_run(self.network, self.settings, limits.PLAYGROUND_EPOCHS),
            log=(*self.log, TrainCall(self.settings, self.data.dataset.training)),
            curve=(*self.curve, (self.epoch, *self.losses)),
            last_step=None,
        )

    def _new_run(self, network: Network, settings: dict[str, Any], epochs: int) -> Run:
        complete = settings_for(settings["solver"], settings | {"epochs": epochs})
        return Run(network.copy(), (*self.data.training, None), complete)

    def _losses_of(self, network: Network) -> tuple[float | None, float | None]:
        training, test = (
            network.loss(X, y, self.settings["loss"]) if len(X) else None
            for X, y in (self.data.training, self.data.test)
        )
        return training, test

    def _find_safe_rate(self) -> float | None:
        """Divide the learning rate by 10 until a short trial from the sound weights succeeds."""
        if "learning_rate" not in self.settings or self.last_sound is None:
            return None
        start, rate = self.last_sound.network, self.settings["learning_rate"]
        # Weights that were well trained may get a little worse with any rate.
        bar = max(_or_infinity(self.first_loss), self._losses_of(start)[0] or 0)
        for _ in range(_TRIAL_RATES):
            rate = float(f"{rate / 10:g}")
            trial = self._new_run(start, self.settings | {"learning_rate": rate}, _TRIAL_EPOCHS)
            try:
                trial.complete()
            except DivergedError:
                continue
            if _or_infinity(self._losses_of(trial.network)[0]) < bar:
                return rate
        return None


def _is_runaway(loss: float | None, at_start: float | None) -> bool:
    """The solver itself gives up only much later, when the weights are far beyond repair."""
    return _or_infinity(loss) > _RUNAWAY * max(1.0, _or_infinity(at_start))


def _or_infinity(loss: float | None) -> float:
    return loss if loss is not None and isfinite(loss) else float("inf")
