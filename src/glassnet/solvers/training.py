"""`train`: check what the caller gave, then advance a `Run` to its end."""

from dataclasses import replace
from numbers import Real
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from glassnet.arrays import Examples, Ints, finite_numbers
from glassnet.errors import DivergedError, InputError
from glassnet.network import Network
from glassnet.network.losses import checked_loss
from glassnet.network.network import checked_examples
from glassnet.progress import Callback
from glassnet.solvers.history import History, history_of
from glassnet.solvers.run import Checkpoint, Run
from glassnet.solvers.settings import Settings, checked_settings, incompatibility, settings_for
from glassnet.vocabulary import real_number, whole_number

Validation = tuple[ArrayLike, ArrayLike] | float

_CALLBACK_SECONDS = 0.2


def train(
    network: Network,
    X: ArrayLike,
    y: ArrayLike,
    *,
    solver: str | None = None,
    loss: str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    schedule: str | None = None,
    momentum: float | None = None,
    batch_size: int | None = None,
    shuffle: bool | None = None,
    alpha: float | None = None,
    l1: float | None = None,
    validation: Validation | None = None,
    patience: int | None = None,
    tol: float | None = None,
    dtype: DTypeLike | None = None,
    seed: int | None = None,
    sample_weight: ArrayLike | None = None,
    callback: Callback | None = None,
    callback_every: int | None = None,
    resume: History | None = None,
) -> History:
    """Train `network` in place, on X and y exactly as they are given.

    What is minimised is the weighted mean over rows of the loss, plus `alpha` × Σ weights² and
    `l1` × Σ |weights|. A setting that the solver cannot use is an error.

    Parameters
    ----------
    network : Network
        The network to train. Its present weights are the starting point.
    X : array-like of shape (rows, inputs)
        The inputs, which are not scaled. With one input, a flat array is a column.
    y : array-like of shape (rows, outputs)
        The targets. For classes, give each output a column of 0s and 1s.
    solver : {"adam", "sgd", "rprop", "lbfgs", "lm", "bayes"}, default "adam"
        Adam, gradient descent, iRprop+, L-BFGS, Levenberg-Marquardt, or Levenberg-Marquardt with
        Bayesian regularisation. The last two suit up to a few hundred weights.
    loss : {"squared_error", "huber", "log_loss", "poisson"}, default "squared_error"
        Huber's loss is the squared error up to an error of 1, and a straight line beyond.
        The log loss needs a logistic or softmax output. The Poisson loss is for counts, and
        needs an exp output, which then gives the mean count.
    epochs : int, optional
        The most passes over the data: by default 200 for sgd and adam, and otherwise 1,000.
    learning_rate : float, optional
        The size of a step: by default 0.01 for sgd and 0.001 for adam.
    schedule : {"constant", "cosine", "adaptive"}, default "constant"
        How the learning rate changes. "cosine" falls to 0 over `epochs`, and "adaptive" divides
        it by 5 whenever `patience` runs out.
    momentum : float, default 0
        Nesterov's momentum for sgd, from 0 to below 1.
    batch_size : int, default 32
        The rows in each step of sgd or adam.
    shuffle : bool, default True
        Whether sgd and adam take the rows in a new order each epoch.
    alpha : float, default 0
        The L2 penalty on the weights, but not the biases. bayes sets its own.
    l1 : float, default 0
        The L1 penalty on the weights, for sgd and adam. It sets those that do little to exactly 0.
    validation : tuple of (X, y), or float, optional
        Rows for early stopping, or the fraction of the rows to hold out at random. The network
        ends with the weights whose validation loss was lowest.
    patience : int, optional
        Stop after this many epochs in a row with no gain. The default is 10 under `validation`,
        `tol` or the adaptive schedule, and otherwise every epoch is run.
    tol : float, optional
        A gain counts if it is above `tol` × the loss: by default 1e-9 for lbfgs, lm and bayes,
        and otherwise 0.
    dtype : {"float64", "float32"}, default "float64"
        The precision of training. float32 is faster, but lm and bayes cannot use it.
    seed : int, default 0
        Decides the order of the rows, and which are held out.
    sample_weight : array-like of shape (rows,), optional
        A weight for each row, none negative. Only their ratios matter.
    callback : callable, optional
        Called as `callback(epoch, loss)`, with the network up to date. It stops training by
        returning True.
    callback_every : int, optional
        The epochs between calls of `callback`. By default it is called a few times a second.
    resume : History, optional
        Go on from that run for `epochs` more, with its settings for those left out.

    Returns
    -------
    History
        The loss of each epoch, and why training stopped.

    Raises
    ------
    InputError
        If the data or a setting cannot be used.
    DivergedError
        If the loss runs away. The network is left as it was.

    Examples
    --------
    >>> net = Network([1, 5, 1])
    >>> x = np.linspace(-3, 3, 20)
    >>> bool(train(net, x, np.sin(x), solver="lm", epochs=100).loss[-1] < 1e-6)
    True
    """
    given = checked_settings(
        {
            "solver": solver,
            "loss": loss,
            "epochs": epochs,
            "learning_rate": learning_rate,
            "schedule": schedule,
            "momentum": momentum,
            "batch_size": batch_size,
            "shuffle": shuffle,
            "alpha": alpha,
            "l1": l1,
            "patience": patience,
            "tol": tol,
            "dtype": dtype,
            "seed": seed,
        }
    )
    if not isinstance(network, Network):
        raise InputError(f"train needs a Network first, not {type(network).__name__}")
    finite_numbers("the network's parameters", network.parameters)
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function of (epoch, loss), not {callback!r:.60}")
    if callback_every is not None:
        callback_every = whole_number("callback_every", callback_every)
    earlier = None if resume is None else _progress_of(resume, network, validation is not None)
    settings = (
        _resumed(earlier, given) if earlier else settings_for(given.get("solver", "adam"), given)
    )
    examples = checked_examples(network, X, y, sample_weight)
    examples, held = split_examples(network, examples, validation, settings.seed)
    for _, targets, _ in filter(None, (examples, held)):
        checked_loss(settings.loss, network.output, targets)
    run = Run(network, examples, settings, held, earlier)
    return history_of(run, examples, run_with_callback(run, callback, callback_every))


def run_with_callback(run: Run, callback: Callback | None, every: int | None) -> bool:
    """Advance the run to its end, and return whether the callback stopped it first."""
    start, called = run.network.parameters.copy(), perf_counter()
    try:
        while not run.done:
            run.advance(every - run.epoch % every if every and callback else None)
            if every:
                due = run.epoch % every == 0
            else:
                due = run.done or perf_counter() - called > _CALLBACK_SECONDS
            if callback and due:
                run.show()
                answer = callback(run.epoch, run.loss)
                if answer is True or answer is np.True_:  # not the count that `write` returns
                    return True
                called = perf_counter()
    except DivergedError:
        run.network.parameters[:] = start
        raise
    except KeyboardInterrupt:
        run.show()  # in a notebook, what was learnt before Ctrl-C is kept
        raise
    return False


def _progress_of(history: History, network: Network, validating: bool) -> Checkpoint:
    if not isinstance(history, History):
        raise InputError(f"resume takes the History that train returned, not {history!r:.60}")
    if history._progress.sizes != network.sizes:
        raise InputError("resume comes from a network of another shape")
    if validating != (history.validation_loss is not None):
        raise InputError("give validation to both a run and its resumption, or to neither")
    return history._progress


def _resumed(earlier: Checkpoint, given: dict[str, Any]) -> Settings:
    before = earlier.settings
    for name in ("solver", "dtype"):
        if given.get(name, getattr(before, name)) != getattr(before, name):
            raise InputError(
                f"a run with {name} {getattr(before, name)!r} cannot resume with another"
            )
    if reason := incompatibility(before.solver, given):
        raise InputError(reason)
    unfinished = earlier.horizon - len(earlier.log)
    return replace(before, **{"epochs": unfinished or before.epochs, **given})


def split_examples(
    network: Network, examples: Examples, validation: Validation | None, seed: int
) -> tuple[Examples, Examples | None]:
    """Return the rows to train on and the rows to validate on."""
    if validation is None:
        return examples, None
    if isinstance(validation, tuple | list) and len(validation) == 2:
        try:
            return examples, checked_examples(network, *validation)
        except InputError as error:
            raise InputError(f"validation: {error}") from None
    if not isinstance(validation, Real):
        raise InputError("validation must be a pair (X, y), or a fraction of the rows")
    share = real_number("validation", validation, positive=True, below=1)
    inputs, targets, weights = examples
    usable = np.arange(len(inputs)) if weights is None else np.flatnonzero(weights)
    kept, held = split_rows(usable, share, seed)
    return (
        (inputs[kept], targets[kept], None if weights is None else weights[kept]),
        (inputs[held], targets[held], None if weights is None else weights[held]),
    )


def split_rows(rows: Ints, share: float, seed: int) -> tuple[Ints, Ints]:
    """Return the rows to train on, and about this share of them to hold out."""
    if len(rows) < 2:
        raise InputError("validation needs at least 2 rows: one to train on and one to hold out")
    count = min(max(1, round(share * len(rows))), len(rows) - 1)
    held, kept = np.split(np.random.default_rng(seed).permutation(rows), [count])
    return np.sort(kept), np.sort(held)
