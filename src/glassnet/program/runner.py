"""Run a program over rows: in NumPy at first, and in the kernels once that repays loading them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import ClassVar

import numpy as np

from glassnet.arrays import Floats
from glassnet.parallel import interruptibly, one_blas_thread
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import Affine, Value, needed_for

# Work is counted in multiplications. It is never timed, so a program always gives the same digits.
_ELEMENT_WORK = 5
_STEP_WORK = 60_000  # what NumPy's overhead is worth
_WORK_WORTH_LOADING = 4e9  # about a second in NumPy, which is what loading the kernels takes
_TASK_WORK = 1e8
_MOST_TASK_NUMBERS = 200_000  # in the inputs or the results

Engine = Callable[[Floats], list[Floats]]

# A child forked in the midst of loading would inherit locks that no thread will ever release.
_LOADING = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOADING.acquire, after_in_parent=_LOADING.release, after_in_child=_LOADING.release
    )


class Runner:
    """Gives (rows, size) for each of `results`. The two engines agree but for rounding errors."""

    # Once one program has paid for the kernels all use them, so equal models give equal digits.
    kernels_are_loaded: ClassVar[bool] = False

    def __init__(self, results: Sequence[Value]) -> None:
        values = needed_for(results)
        self._results, self._evaluator = results, Evaluator(results)
        self._compiled: Engine | None = None
        self._work_done, self._call_work = 0, _STEP_WORK * len(values)
        self._row_work = sum(
            value.size * (value.source.size if isinstance(value, Affine) else _ELEMENT_WORK)
            for value in values
        )
        widest = max(values[0].size, sum(result.size for result in results))
        rows = min(_TASK_WORK / self._row_work, _MOST_TASK_NUMBERS / widest)
        self._task_rows = 32 * max(1, int(rows / 32))  # whole blocks of the kernels

    def __call__(self, slots: Floats) -> list[Floats]:
        engine, step = self._engine(len(slots)), self._task_rows
        if len(slots) <= step:
            return engine(slots)
        results: list[Floats] = [np.empty((len(slots), value.size)) for value in self._results]

        def fill(start: int) -> None:
            for result, part in zip(results, engine(slots[start : start + step]), strict=True):
                result[start : start + step] = part

        in_parallel = len(slots) * self._row_work > 2 * _TASK_WORK
        _for_each(fill, range(0, len(slots), step), in_parallel)
        return results

    def _engine(self, rows: int) -> Engine:
        self._work_done += rows * self._row_work + self._call_work
        if self._work_done >= _WORK_WORTH_LOADING:
            Runner.kernels_are_loaded = True
        if Runner.kernels_are_loaded and not self._compiled:
            self._compiled = interruptibly(self._compile)
        return self._compiled or self._evaluator

    def _compile(self) -> Engine:
        with _LOADING:
            try:
                from glassnet.program.assembly import CompiledProgram
            except ImportError:  # a machine that only predicts need not have a working Numba
                return self._evaluator
            compiled = CompiledProgram(self._results)
            compiled(np.empty((0, 0)))  # loads the kernel, or compiles it
            return compiled


def _for_each(task: Callable[[int], None], starts: range, in_parallel: bool) -> None:
    """Tasks write into the caller's arrays, so these are threads whatever joblib's backend is."""
    if not in_parallel:
        for start in starts:
            task(start)
        return
    from joblib import cpu_count

    cores = cpu_count()
    with one_blas_thread(), ThreadPoolExecutor(cores) as pool:
        for queued in range(0, len(starts), 64 * cores):  # a waiting task takes memory too
            list(pool.map(task, starts[queued : queued + 64 * cores]))
