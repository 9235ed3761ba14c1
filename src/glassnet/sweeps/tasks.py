"""Split a sweep into tasks for the workers. No result depends on which task a network is in."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Flags, Ints
from glassnet.kernels.lanes import lane_count
from glassnet.network.network import count_parameters
from glassnet.parallel import Signals
from glassnet.solvers.settings import SECOND_ORDER
from glassnet.sweeps.data import SweepData
from glassnet.sweeps.grid import NetworkConfig, ParameterGrid
from glassnet.sweeps.lane_trainer import LaneTrainer, lane_group, lanes_are_faster
from glassnet.sweeps.trainer import SingleTrainer, Trainer

_MOST_NETWORKS = 64  # whole vectors on every processor
_PRODUCTS = 5e8  # of work in a task, about a tenth of a second


@dataclass(frozen=True)
class SweepTask:
    data: SweepData
    numbers: Ints  # of its networks, in the grid
    configs: list[NetworkConfig]
    seeds: list[int]
    in_lanes: bool  # whether the networks share SIMD vectors

    def trainers(self) -> Iterator[Trainer]:
        if not self.in_lanes:
            yield from map(SingleTrainer, [self.data] * len(self.seeds), self.configs, self.seeds)
            return
        lanes = lane_count(self.configs[0].settings.dtype)
        for first in range(0, len(self.seeds), lanes):
            together = slice(first, first + lanes)
            yield LaneTrainer(self.data, self.configs[together], self.seeds[together])


def split_into_tasks(grid: ParameterGrid, data: SweepData, done: Flags) -> Iterator[SweepTask]:
    """The tasks that train every network that is not yet `done`."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for place, config in enumerate(grid.configs):
        groups[lane_group(config)].append(place)
    seeds, rows = len(grid.seeds), data.training_rows
    for places in groups.values():
        numbers = (seeds * np.array(places)[:, None] + np.arange(seeds)).ravel()
        config = grid.configs[places[0]]
        in_lanes = lanes_are_faster(config, rows, len(numbers))
        size = _task_size(config, rows, in_lanes)
        numbers = numbers[~done[numbers]]
        for first in range(0, len(numbers), size):
            share = numbers[first : first + size]
            configs = [grid.configs[place] for place in share // seeds]
            yield SweepTask(data, share, configs, grid.seeds[share % seeds].tolist(), in_lanes)


def _task_size(config: NetworkConfig, rows: int, in_lanes: bool) -> int:
    settings, weights = config.settings, count_parameters(config.sizes)
    per_row = 200 + weights * (weights / 4 if settings.solver in SECOND_ORDER else 1)
    size = int(np.clip(_PRODUCTS / (per_row * rows * (settings.epochs + 1)), 1, _MOST_NETWORKS))
    lanes = lane_count(settings.dtype) if in_lanes else 1
    return -(-size // lanes) * lanes


def run_task(task: SweepTask, signals: Signals) -> tuple[Ints, np.ndarray] | None:
    """Return the networks' numbers and outcomes, or None if the work was cancelled."""
    outcomes = []
    for trainer in task.trainers():
        trainer.advance_to(task.configs[0].settings.epochs, signals)
        if signals.stop:
            return None
        outcomes.append(trainer.outcomes())
    return task.numbers, np.concatenate(outcomes)
