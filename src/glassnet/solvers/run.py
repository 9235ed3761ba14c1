"""The one training loop."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from time import perf_counter
from zlib import crc32

import numpy as np

from glassnet.arrays import Examples, Floats
from glassnet.errors import DivergedError, InputError
from glassnet.kernels import stop_reasons, stopping
from glassnet.kernels.block import (
    BLOCK_ROWS,
    ExampleArrays,
    make_block,
    make_example_arrays,
    parameter_zeros,
)
from glassnet.kernels.compiling_together import compile_together
from glassnet.network import Network
from glassnet.parallel import interruptibly
from glassnet.solvers.first_order import GradientDescent, Lbfgs, Rprop
from glassnet.solvers.marquardt import BayesianRegularization, LevenbergMarquardt
from glassnet.solvers.settings import DESCENT, SECOND_ORDER, Settings
from glassnet.solvers.solver import Solver, make_struct

_SOLVERS: dict[str, type[Solver]] = {
    "sgd": GradientDescent,
    "adam": GradientDescent,
    "rprop": Rprop,
    "lbfgs": Lbfgs,
    "lm": LevenbergMarquardt,
    "bayes": BayesianRegularization,
}
CHUNK_SECONDS = 0.05
_PRODUCTS_PER_SECOND = 2e9  # a low guess, until the first chunk has been timed
_PATIENCE = 10
_compiled: set[tuple[str, str, bool]] = set()


@dataclass
class Checkpoint:
    """All that a run needs to go on later. It holds no data, and can be pickled."""

    settings: Settings
    solver: Solver
    stopping: stopping.Struct
    log: Floats  # (epochs, 2): the training loss, and the loss that is monitored for stopping
    last: Floats  # the parameters after the last epoch
    handed: Floats  # those that the network was left with: the best, under validation
    horizon: int  # the epoch that the run was heading for
    sizes: tuple[int, ...]
    problem: int  # a checksum of what was minimised


class Run:
    """Trains one network in chunks of whole epochs. Where the chunks fall changes nothing.

    The network is left alone until `show` or `finish`. The caller has checked the arguments.

    `signs` is laid out like the parameters: 1 keeps one at or above 0, −1 at or below 0, and 0
    leaves it free. A starting value of the wrong sign is negated, since at 0 it might never move.

    A regression target of NaN was not measured. It adds nothing to its row's loss, and the mean
    is still taken over all the rows.
    """

    def __init__(
        self,
        network: Network,
        examples: Examples,
        settings: Settings,
        validation: Examples | None = None,
        earlier: Checkpoint | None = None,
        signs: Floats | None = None,
    ) -> None:
        self.network, self.settings, self.validating = network, settings, validation is not None
        self._start = network.copy()  # `show` may have handed over weights that were running away
        earlier = deepcopy(earlier)
        self.solver = earlier.solver if earlier else _SOLVERS[settings.solver](network, settings)
        self._stopping = (
            earlier.stopping
            if earlier
            else make_struct(stopping.STOPPING_STATE, best=np.inf, rate_factor=1)
        )
        self._logs = [earlier.log if earlier else np.empty((0, 2))]
        self.horizon = self.epoch + settings.epochs
        # A cosine schedule that was cut short is taken up as it was planned.
        planned = earlier.horizon if earlier and settings.schedule == "cosine" else 0
        self._schedule_end = max(self.horizon, planned)
        self._work = self._make_workspace(examples, validation, signs)
        self._problem = _checksum(self._work, settings)
        self.continues = earlier is not None and self._resume_from(earlier)
        self._reset_stopping(self._work.rows)
        self._call = self.solver.bind(self._work, settings, self._schedule_end)
        products = (self.solver.products_per_row(network) + 200) * len(examples[0])
        factorising = network.parameters.size**3 / 2 if settings.solver in SECOND_ORDER else 0
        self._epoch_seconds = (products + factorising) / _PRODUCTS_PER_SECOND

    @property
    def epoch(self) -> int:
        return int(self._stopping["epoch"][0])

    @property
    def stop(self) -> int:
        return int(self._stopping["stop"][0])

    @property
    def done(self) -> bool:
        return self.stop != stop_reasons.RUNNING or self.epoch >= self.horizon

    @property
    def loss(self) -> float:
        return float(self._logs[-1][-1, 0])

    @property
    def parameters(self) -> Floats:
        """A view of the parameters after the last epoch."""
        return self._work.parameters[: self.network.parameters.size]

    @property
    def learning_rate(self) -> float:
        """Before any schedule but the adaptive one."""
        return self.settings.learning_rate * float(self._stopping["rate_factor"][0])

    def slow_down(self, factor: float) -> None:
        self._stopping["rate_factor"] /= factor

    def advance(self, most_epochs: int | None = None) -> None:
        """Run for about 50 ms: at least one epoch, and at most `most_epochs`."""
        before = self.epoch
        in_time = max(1, int(CHUNK_SECONDS / self._epoch_seconds))
        log = np.empty((min(in_time, self.horizon - before, most_epochs or in_time), 2))
        variant = _variant(self.settings)
        started = perf_counter()
        if variant in _compiled and self._epoch_seconds < 4 * CHUNK_SECONDS:
            self._run_epochs(log)
        else:
            interruptibly(lambda: self._run_epochs(log))
        if variant in _compiled:
            self._epoch_seconds = (perf_counter() - started) / (self.epoch - before)
        _compiled.add(variant)
        self._logs.append(log[: self.epoch - before])
        if self.stop == stop_reasons.DIVERGED or not np.isfinite(self._work.parameters).all():
            raise DivergedError(self._divergence())

    def complete(self, report: Callable[["Run"], object] = lambda _: False) -> Checkpoint:
        """Advance to the end, or until `report`, called after each chunk, returns True."""
        while not self.done:
            self.advance()
            if report(self):
                break
        return self.finish()

    def show(self) -> None:
        """Give the network the weights reached so far: under validation, the best."""
        reached = self._work.best if self.validating else self._work.parameters
        if np.isfinite(reached).all():
            self.network.parameters[:] = reached[: self.network.parameters.size]

    def finish(self) -> Checkpoint:
        self.show()
        return Checkpoint(
            self.settings,
            self.solver,
            self._stopping,
            log=np.concatenate(self._logs),
            last=self.parameters.astype(np.float64),
            handed=self.network.parameters.copy(),
            horizon=self._schedule_end,
            sizes=self.network.sizes,
            problem=self._problem,
        )

    def _run_epochs(self, log: Floats) -> None:
        self._call.kernel(self._work, log, *self._call.arguments)

    def _make_workspace(
        self, examples: Examples, validation: Examples | None, signs: Floats | None
    ) -> stopping.Workspace:
        network, settings = self.network, self.settings
        parameters, penalty, best = parameter_zeros(network.parameters.size, settings.dtype, 3)
        real = slice(network.parameters.size)
        penalty[real] = self.solver.penalties(network, settings)
        batch = settings.batch_size if settings.solver in DESCENT else BLOCK_ROWS
        block = make_block(
            network.sizes,
            network.activation,
            network.output,
            settings.loss,
            settings.dtype,
            BLOCK_ROWS if batch == 1 else batch,
            settings.huber_delta,
        )
        no_rows = (examples[0][:0], examples[1][:0], None)
        start, constraints = network.parameters, np.empty(0, settings.dtype)
        if signs is not None and np.any(signs):
            start, constraints = np.where(signs * start < 0, -start, start), np.zeros_like(penalty)
            constraints[real] = signs
        try:
            with np.errstate(over="raise"):
                parameters[real] = best[real] = start
                rows = make_example_arrays(*examples, settings.dtype)
                held = make_example_arrays(*(validation or no_rows), settings.dtype)
        except FloatingPointError:
            raise InputError(
                "the data or the weights are too large for float32: scale them, or use float64"
            ) from None
        return stopping.Workspace(
            block, rows, held, parameters, penalty, constraints, best, self._stopping[0]
        )

    def _resume_from(self, earlier: Checkpoint) -> bool:
        """Go on exactly where a run ended, unless its weights or its problem have changed."""
        untouched = np.array_equal(earlier.handed, self.network.parameters)
        if untouched and earlier.problem == self._problem:
            self.parameters[:] = earlier.last
            return True
        # A best loss from other data might never be beaten, and then nothing would be kept.
        self._stopping["best"], self._stopping["bad_epochs"], self._stopping["rate_factor"] = (
            np.inf,
            0,
            1,
        )
        return False

    def _reset_stopping(self, rows: ExampleArrays) -> None:
        rules = self._stopping[0]
        set_stopping(rules, self.settings, self.validating)
        if self.stop != stop_reasons.RUNNING:
            rules["stop"], rules["bad_epochs"] = stop_reasons.RUNNING, 0
        rules["loss_limit"] = np.inf
        if self.settings.solver in DESCENT:
            rules["loss_limit"] = loss_limit(
                rows.inputs[:1000], rows.targets, self._work.parameters
            )

    def _divergence(self) -> str:
        settings, rows = self.settings, self._work.rows
        with np.errstate(all="ignore"):
            targets = np.nan_to_num(rows.targets[:1000])
            before = self._start.loss(rows.inputs[:1000], targets, settings.loss)
        most = min(float(np.finfo(settings.dtype).max), self._stopping["loss_limit"][0])
        cause = f"the loss is too large for {settings.dtype}, so scale the data or the weights"
        if settings.solver in DESCENT and before < most:
            rate = settings.learning_rate
            cause = f"learning_rate {rate:g} is too large here, so try {rate / 10:g}"
        return f"training diverged in epoch {self.epoch:,}: {cause}"


def compile_ahead(wanted: Iterable[Settings], n_jobs: int) -> None:
    """Compile the kernels for the first of these settings, as many at once as there are cores."""
    from joblib import cpu_count, effective_n_jobs

    calls, examples = [], (np.zeros((1, 1)), np.zeros((1, 1)), None)
    variants = {_variant(settings): settings for settings in wanted}
    for variant in (variant for variant in variants if variant not in _compiled):
        run = Run(Network([1, 1]), examples, variants[variant])
        calls.append((run._call.kernel, (run._work, np.empty((1, 2)), *run._call.arguments)))
    if len(calls) > 1:
        cores = min(effective_n_jobs(n_jobs), cpu_count())
        interruptibly(lambda: compile_together(calls, cores))


def _variant(settings: Settings) -> tuple[str, str, bool]:
    return settings.solver, settings.dtype, settings.batch_size == 1


def set_stopping(rules: stopping.Struct, settings: Settings, validating: bool) -> None:
    adaptive = settings.schedule == "adaptive"
    may_stop_early = validating or settings.tol > 0 or adaptive
    rules["patience"] = settings.patience or (_PATIENCE if may_stop_early else 0)
    rules["tol"], rules["adaptive"] = settings.tol, adaptive
    rules["target_loss"] = settings.target_loss


def loss_limit(*numbers: Floats) -> float:
    """A diverging loss can stay finite for long. No sane loss is this far above the numbers."""
    highest = max(float(np.fmax.reduce(part, None, initial=0)) for part in numbers)  # skips NaN
    largest = max(highest, *(-float(np.fmin.reduce(part, None, initial=0)) for part in numbers))
    return 1e12 * (1 + largest) * (1 + largest)


def _checksum(work: stopping.Workspace, settings: Settings) -> int:
    """Of the loss and a sample of the rows: enough to notice that a run resumes on other data."""
    arrays = (*work.rows, *work.validation)
    terms = repr((settings.loss, settings.alpha, settings.l1, list(map(len, arrays)))).encode()
    sample = b"".join(array[:: 1 + len(array) // 256].tobytes() for array in arrays)
    return crc32(terms + sample + work.signs.tobytes())
