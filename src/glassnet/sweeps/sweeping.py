"""`sweep`, a grid search: check the arguments, train what is left, and return the table."""

import logging
import os
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from glassnet.parallel import Signals, as_completed, checked_jobs
from glassnet.solvers.settings import TRAINING
from glassnet.sweeps.data import SweepData, as_given, encoded
from glassnet.sweeps.file import ResultsFile
from glassnet.sweeps.grid import DESIGN, ParameterGrid, checked_axes, checked_seeds, grid_of
from glassnet.sweeps.results import SweepResults
from glassnet.sweeps.tasks import run_task, split_into_tasks
from glassnet.vocabulary import flag


def sweep(
    X: Any,
    y: Any,
    *,
    hidden: Any = None,
    activation: Any = None,
    output: Any = None,
    init: Any = None,
    loss: Any = None,
    solver: Any = None,
    epochs: Any = None,
    learning_rate: Any = None,
    schedule: Any = None,
    momentum: Any = None,
    batch_size: Any = None,
    shuffle: Any = None,
    alpha: Any = None,
    patience: Any = None,
    tol: Any = None,
    dtype: Any = None,
    seed: Any = None,
    seeds: Any = None,
    validation: tuple[Any, Any] | float | None = None,
    scale: bool = False,
    n_jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[float, str], object] | None = None,
) -> pd.DataFrame:
    """Train a network for every combination of the settings and seeds, and return a row for each.

    A setting is one value, or a list of values to try. `seeds=256` means the seeds 0 to 255.
    With `out`, rows are kept in that file as they finish, and the same call does only the rest.
    docs/sweeps.md describes the columns.

    >>> x = np.linspace(-3, 3, 20)
    >>> table = sweep(x, np.sin(x), solver="sgd", learning_rate=[0.05, 50], seeds=8)
    >>> table.groupby("learning_rate")["stop_reason"].first().to_dict()
    {0.05: 'epochs', 50.0: 'diverged'}
    """
    given = dict(locals())
    axes = checked_axes({name: given[name] for name in (*DESIGN, *TRAINING)})
    starts, cores = checked_seeds(seeds, seed), checked_jobs(n_jobs)
    if flag("scale", scale):
        data = encoded(X, y, validation, axes.get("output", ()), scale=True)
    else:
        data = as_given(X, y, validation)
    return run_grid(grid_of(axes, starts, data), data, cores, out, progress)


def run_grid(
    grid: ParameterGrid,
    data: SweepData,
    n_jobs: int,
    out: str | os.PathLike[str] | None,
    progress: Callable[[float, str], object] | None,
) -> pd.DataFrame:
    results = SweepResults(grid, data)
    file = None if out is None else ResultsFile(out, grid, results)
    if count := int(results.done.sum()):
        logging.getLogger("glassnet").warning(
            f"{out} already holds {count:,} of the {len(grid):,} networks"
        )
    tasks = split_into_tasks(grid, data, results.done.copy())
    with closing(as_completed(run_task, tasks, n_jobs, Signals())) as arrivals:
        for arrived in arrivals:
            if finished := [result for _, result in arrived if result]:
                numbers, outcomes = map(np.concatenate, zip(*finished, strict=True))
                results.add(numbers, outcomes)
                count += len(numbers)
                if file:
                    file.append(numbers)
            if progress:
                progress(count / len(grid), f"{count:,} of {len(grid):,} networks")
    if file:
        file.rewrite(finished=True)
    return results.table(np.arange(len(grid)))
