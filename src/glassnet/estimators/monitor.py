"""Record each epoch's loss and validation score, and stop training by scikit-learn's rules."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.arrays import Examples, Floats
from glassnet.estimators.hyperparameters import Hyperparameters
from glassnet.network import Network
from glassnet.network.network import penalties
from glassnet.solvers.first_order import Lbfgs
from glassnet.solvers.run import Checkpoint, Run
from glassnet.solvers.settings import DESCENT

_LEAST_RATE = 1e-6


@dataclass
class EarlyStoppingState:
    """What a warm start needs in order to stop where one long run would."""

    best: float = -np.inf  # the validation score or, without early stopping, minus the loss
    epochs_without_gain: int = 0  # epochs in a row that have not beaten it by tol


class TrainingMonitor:
    """The callback that a run calls after every epoch."""

    def __init__(
        self,
        run: Run,
        params: Hyperparameters,
        rows: int,
        validation: Examples | None,
        stopping: EarlyStoppingState,
        verbose: bool,
    ) -> None:
        self.run, self.rows, self._params = run, rows, params
        self._validation, self._verbose = validation, verbose
        self.stopping = replace(stopping) if run.continues else EarlyStoppingState()
        self.losses: list[float] = []
        self.scores: list[float] = []
        self.best_parameters = run.network.parameters.copy()
        stepping = params.solver in DESCENT
        batches = -(-rows // run.settings.batch_size)
        self._penalty = penalties(run.network, run.settings.alpha) * (
            batches / rows if stepping else 1
        )
        # Batches meet the weights on their way from where an epoch starts to where it ends.
        self._lag = (batches + 1) / (2 * batches) if stepping else 0.0
        self._cost = self._l2_penalty()

    def __call__(self, epoch: int, loss: float) -> bool:
        """Record an epoch, and return whether to stop."""
        params, network = self._params, self.run.network
        before, self._cost = self._cost, self._l2_penalty()
        outputs = 1 if params.loss == "log_loss" else network.sizes[-1]
        cost = self._lag * before + (1 - self._lag) * self._cost
        self.losses.append(params.loss_factor * (loss / outputs + cost))
        self._log(f"Iteration {len(self.losses)}, loss = {self.losses[-1]:.8f}")
        if isinstance(solver := self.run.solver, Lbfgs):
            return bool(params.loss_factor * np.abs(solver.gradient).max() <= params.tol)
        if self._validation is None:
            return params.solver in DESCENT and self._should_stop(-self.losses[-1], "Training loss")
        self.scores.append(_score(network, self._validation))
        self._log(f"Validation score: {self.scores[-1]:f}")
        if self.scores[-1] > self.stopping.best:
            self.best_parameters = network.parameters.copy()
        return self._should_stop(self.scores[-1], "Validation score")

    def finish(self) -> Checkpoint:
        """Leave the network with its last weights or, under early stopping, its best."""
        checkpoint, network = self.run.finish(), self.run.network
        if self._validation:
            network.parameters = self.best_parameters
        return replace(checkpoint, handed=network.parameters.copy(), log=np.empty((0, 2)))

    def _l2_penalty(self) -> float:
        parameters = self.run.parameters
        with np.errstate(over="ignore"):  # the next epoch will report the divergence
            return float((self._penalty * parameters) @ parameters)

    def _should_stop(self, score: float, name: str) -> bool:
        """Count the epochs with no gain. Past the limit, lower an adaptive rate, or stop."""
        params, stopping = self._params, self.stopping
        no_gain = score < stopping.best + params.tol
        stopping.epochs_without_gain = stopping.epochs_without_gain + 1 if no_gain else 0
        stopping.best = max(stopping.best, score)
        if stopping.epochs_without_gain <= params.n_iter_no_change:
            return False
        epochs = stopping.epochs_without_gain
        why = f"{name} has gained less than tol={params.tol:g} for {epochs} epochs."
        stopping.epochs_without_gain = 0
        rate = self.run.learning_rate / params.loss_factor
        if params.schedule == "adaptive" and rate > _LEAST_RATE:
            self.run.slow_down(5)
            self._log(f"{why} The learning rate is now {rate / 5:g}.")
            return False
        self._log(f"{why} Stopping.")
        return True

    def _log(self, line: str) -> None:
        if self._verbose:
            print(line)


def _score(network: Network, examples: Examples) -> float:
    """R² or accuracy, as the estimator's own `score` would find it."""
    inputs, targets, weights = examples
    outputs = network.predict(inputs)
    shares: Floats = np.ones(len(inputs)) if weights is None else weights
    if network.output == "identity":
        errors = shares @ (outputs - targets) ** 2
        spreads = shares @ (targets - shares @ targets / shares.sum()) ** 2
        # Rows that all have one value, as a single row has, are scored as if their variance were 1.
        varied = targets.min(axis=0) < targets.max(axis=0)
        return float(1 - np.mean(errors / np.where(varied, spreads, shares.sum())))
    if network.output == "softmax":
        right = outputs.argmax(axis=1) == targets.argmax(axis=1)
    else:
        right = ((outputs > 0.5) == (targets > 0.5)).all(axis=1)
    return float(shares @ right / shares.sum())
