"""Train a classic demo from many seeds, and measure every run at chosen epochs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from glassnet import datasets
from glassnet.arrays import Floats, Ints
from glassnet.parallel import Signals, run_all
from glassnet.sweeps.data import SweepData, as_given
from glassnet.sweeps.grid import NetworkConfig, ParameterGrid, checked_axes, grid_of
from glassnet.sweeps.lane_trainer import LANE_SOLVERS, losses_of
from glassnet.sweeps.tasks import SweepTask, split_into_tasks
from glassnet.teaching import demos

Examples = tuple[Floats, Floats]


@dataclass(frozen=True)
class ToyProblem:
    """The sine or XOR: its classic settings, training rows and test rows."""

    name: str
    classic: Mapping[str, Any]
    training: Examples
    test: Examples

    def grid(self, changes: Mapping[str, Any], seeds: int) -> tuple[ParameterGrid, SweepData]:
        """The classic experiment with these changes, in float32 where that makes it faster."""
        settings = demos.classic_settings(self.classic, changes)
        del settings["seed"]
        if settings["solver"] in LANE_SOLVERS:
            settings["dtype"] = "float32"
        data = as_given(*self.training, None)
        return grid_of(checked_axes(settings), np.arange(seeds), data), data


SINE = ToyProblem("sine", demos.SINE, datasets.sine(), datasets.sine(200))
XOR = ToyProblem("XOR", demos.GATE, datasets.gate(), datasets.gate())


@dataclass(frozen=True)
class Replicates:
    """The runs of one setting from every seed, with their parameters at chosen epochs."""

    problem: ToyProblem
    config: NetworkConfig
    epochs: Ints
    parameters: Floats  # (epochs, seeds, parameters), NaN after divergence

    @cached_property
    def errors(self) -> Floats:
        """(epochs, seeds): the RMSE against sin x between the points too, or on XOR's rows."""
        return self._errors_on(slice(None))

    @cached_property
    def medians(self) -> Floats:
        return np.asarray(np.median(self.errors, axis=1))

    @cached_property
    def solved(self) -> Floats:
        """For each epoch, the share of seeds with every output near its target."""
        misses = [self._errors_on(slice(row, row + 1)) for row in range(len(self.problem.test[0]))]
        return np.asarray((np.max(misses, axis=0) < demos.SOLVED_WITHIN).mean(axis=1))

    @property
    def diverged(self) -> float:
        return float(np.isinf(self.errors[-1]).mean())

    def _errors_on(self, rows: slice) -> Floats:
        (X, y), networks = self.problem.test, self.parameters.reshape(-1, self.parameters.shape[2])
        losses = losses_of(self.config, networks, X[rows], y[rows, None])
        return np.sqrt(losses).reshape(self.parameters.shape[:2])


@dataclass(frozen=True)
class ExperimentRunner:
    """Trains variants of a toy problem from `seeds` seeds, in parallel."""

    seeds: int
    progress: Callable[[float, str], object]

    def run(
        self,
        problem: ToyProblem,
        variants: Sequence[Mapping[str, Any]],
        snapshot_epochs: Sequence[int] = (),
    ) -> list[Replicates]:
        """Train each variant, keeping its parameters at `snapshot_epochs` and at its end."""
        tasks: list[tuple[SweepTask, Ints]] = []
        plans = []
        for variant in variants:
            grid, data = problem.grid(variant, self.seeds)
            last, first_task = grid.configs[0].settings.epochs, len(tasks)
            epochs = np.array([epoch for epoch in snapshot_epochs if epoch < last] + [last])
            tasks += [
                (task, epochs) for task in split_into_tasks(grid, data, np.zeros(len(grid), bool))
            ]
            plans.append((grid.configs[0], epochs, slice(first_task, len(tasks))))

        def tick(done: int) -> None:
            self.progress(done / len(tasks), problem.name)

        snapshots = run_all(_snapshots, tasks, -1, Signals(), tick)
        return [
            Replicates(problem, config, epochs, np.concatenate(snapshots[its_tasks], axis=1))
            for config, epochs, its_tasks in plans
        ]


def _snapshots(work: tuple[SweepTask, Ints], signals: Signals) -> Floats:
    """Train one task's networks, and return (epochs, networks, parameters)."""
    task, epochs = work
    by_trainer = []
    for trainer in task.trainers():
        seen = []
        for epoch in epochs.tolist():
            trainer.advance_to(epoch, signals)
            seen.append(trainer.parameters())
        by_trainer.append(seen)
    return np.concatenate(by_trainer, axis=1)


def log_spaced(steps: Sequence[float] = (1, 1.5, 2, 3, 5, 7)) -> list[int]:
    """Epochs that lie about evenly on a logarithmic axis."""
    return sorted({int(step * 10**power) for power in range(5) for step in steps})
