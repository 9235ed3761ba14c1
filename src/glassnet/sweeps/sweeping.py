"""`sweep`, a grid search: check the arguments, train what is left, and return the table."""

import logging
import os
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from glassnet.files import check_suffix
from glassnet.parallel import ClusterError, Signals, as_completed, checked_jobs
from glassnet.progress import Progress, ProgressCallback, reporting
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
    progress: Progress = None,
) -> pd.DataFrame:
    """Train a network for every combination of the settings and seeds, and return a row for each.

    Each argument from `hidden` to `seed` is one value, or a list of values to try. A setting
    applies to the solvers that can use it, and is an error only if none can. To train on a Dask
    cluster, call `sweep` under `joblib.parallel_config(backend="dask")`.

    Parameters
    ----------
    X, y : array-like
        Inputs and targets, as `train` takes them or, with `scale`, as `fit` does.
    hidden : tuple of int, or a list of tuples, default (10,)
        The widths of the hidden layers: `(12, 12)` is one network, and `[(4,), (8,)]` is two.
    activation : str or list, default "tanh"
        Of the hidden layers: "tanh", "logistic", "relu", "silu", "sin" or "identity".
    output : str or list, optional
        Of the last layer: "identity", "logistic", "softmax" or "exp". The default is "identity",
        unless the loss is "poisson" or `scale` finds classes in `y`.
    init : str or list, default "auto"
        The starting weights: "auto", "glorot", "he", "nguyen_widrow", "uniform" or "zeros".
    loss : str or list, optional
        "squared_error", "huber", "log_loss" or "poisson". The default is "squared_error", or
        "log_loss" if `scale` finds classes in `y`.
    solver : str or list, default "adam"
        "sgd", "adam", "rprop", "lbfgs", "lm" or "bayes".
    epochs : int or list, optional
        The most passes over the data: by default 200 for sgd and adam, and otherwise 1,000.
    learning_rate : float or list, optional
        The size of a step: by default 0.01 for sgd and 0.001 for adam.
    schedule : str or list, default "constant"
        How the learning rate changes: "constant", "cosine" or "adaptive".
    momentum : float or list, default 0
        Nesterov's momentum, for sgd.
    batch_size : int or list, default 32
        The rows in each step of sgd or adam.
    shuffle : bool or list, default True
        Whether sgd and adam take the rows in a new order each epoch.
    alpha : float or list, default 0
        The L2 penalty on the weights, for every solver but bayes.
    patience : int or list, optional
        Stop after this many epochs in a row with no gain. The default is as in `train`.
    tol : float or list, optional
        A gain counts if it is above `tol` × the loss. The default is as in `train`.
    dtype : str or list, default "float64"
        "float64" or, for the first-order solvers, "float32".
    seed : int or list, default 0
        Decides a network's starting weights, its order of rows and its held-out rows.
    seeds : int, optional
        In place of `seed`, how many to try: 256 means the seeds 0 to 255.
    validation : tuple of (X, y), or float, optional
        Rows for early stopping, or the fraction of the rows that each seed holds out at random.
    scale : bool, default False
        Whether to encode and standardise the table as `fit` does. Losses are then in scaled units,
        but under the "poisson" loss or the "exp" output, `y` is left as it is.
    n_jobs : int, optional
        The number of cores to use, by default all. The results do not depend on it.
    out : str or path, optional
        A CSV file that keeps the rows as they finish. The same call then does only the rest.
    progress : bool or callable, optional
        True draws a bar. A function is called several times a second, as
        `progress(fraction, stage)`.

    Returns
    -------
    pandas.DataFrame
        A row for each network, with its settings (`loss` is named `loss_function`), its `seed`,
        `loss` (the last epoch's), `loss_after` (the final network's), `validation_loss` if there
        are validation rows, `epochs_run` and `stop_reason`. A diverged network has infinite losses.

    Raises
    ------
    InputError
        If the data or a setting cannot be used, or `out` holds another sweep.
    GlassnetError
        If a Dask cluster fails. The error's `results` is the table of the finished networks.

    Examples
    --------
    >>> x = np.linspace(-3, 3, 20)
    >>> table = sweep(x, np.sin(x), solver="sgd", learning_rate=[0.05, 50], seeds=8)
    >>> table.groupby("learning_rate")["stop_reason"].first().to_dict()
    {0.05: 'epochs', 50.0: 'diverged'}
    """
    given = dict(locals())
    axes = checked_axes({name: given[name] for name in (*DESIGN, *TRAINING)})
    starts, cores = checked_seeds(seeds, seed), checked_jobs(n_jobs)
    if flag("scale", scale):
        data = encoded(X, y, validation, axes, scale=True)
    else:
        data = as_given(X, y, validation)
    with reporting(progress) as report:
        return run_grid(grid_of(axes, starts, data), data, cores, out, report)


def run_grid(
    grid: ParameterGrid,
    data: SweepData,
    n_jobs: int,
    out: str | os.PathLike[str] | None,
    progress: ProgressCallback | None,
) -> pd.DataFrame:
    results = SweepResults(grid, data)
    if out is not None:
        check_suffix("out", out, (".csv", ".txt"))
    file = None if out is None else ResultsFile(out, grid, results)
    if count := int(results.done.sum()):
        logging.getLogger("glassnet").warning(
            f"{out} already holds {count:,} of the {len(grid):,} networks"
        )
    tasks = split_into_tasks(grid, data, results.done.copy())
    try:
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
    except ClusterError as cause:
        message = f"{cause}; {count:,} of {len(grid):,} networks had finished"
        error = ClusterError(f"{message}, and are kept in {out}" if file else message)
        error.results = results.table(np.flatnonzero(results.done))
        raise error from None
    if file:
        file.rewrite(finished=True)
    return results.table(np.arange(len(grid)))
