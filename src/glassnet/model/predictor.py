"""Run a model over rows: in NumPy at first, and in the kernels once that repays loading them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from glassnet.arrays import Floats
from glassnet.model.state import ModelState
from glassnet.parallel import interruptibly, one_blas_thread

# Work is counted in multiplications. It is never timed, so a program always gives the same digits.
_FEATURE_WORK = 30
_NETWORK_CALL_WORK = 1_000_000
_WORK_WORTH_LOADING = 4e9  # about a second in NumPy, which is what loading the kernels takes
_WORK_WORTH_THREADS = 2e8


class Predictor:
    """The two engines agree but for rounding errors."""

    # Once one model has paid for the kernels all use them, so that equal models give equal digits.
    kernels_are_loaded: ClassVar[bool] = False

    def __init__(self, state: ModelState) -> None:
        weights = sum(member.network.parameters.size for member in state.blend.members)
        self._state, self._work_done = state, 0
        self._row_work = weights + _FEATURE_WORK * state.blend.features.count

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self._state,)

    def map(
        self, compute: Callable[[ModelState, Floats], tuple[Floats, ...]], slots: Floats
    ) -> tuple[Floats, ...]:
        """`compute(state, slots)`, a block of rows at a time, on every core if they are many."""
        work = len(slots) * self._row_work
        state = self._compiled if self._uses_kernels(work) else self._state
        step = state.blend.block_rows
        first = compute(state, slots[:step])
        if len(slots) <= step:
            return first
        results = tuple(np.empty((len(slots), *part.shape[1:]), part.dtype) for part in first)

        def fill(start: int) -> None:
            parts = compute(state, slots[start : start + step]) if start else first
            for result, part in zip(results, parts, strict=True):
                result[start : start + step] = part

        _for_each(fill, range(0, len(slots), step), in_parallel=work > _WORK_WORTH_THREADS)
        return results

    def _uses_kernels(self, work: int) -> bool:
        self._work_done += work + _NETWORK_CALL_WORK * len(self._state.blend.members)
        if self._work_done >= _WORK_WORTH_LOADING:
            Predictor.kernels_are_loaded = True
        return Predictor.kernels_are_loaded

    @cached_property
    def _compiled(self) -> ModelState:
        try:
            from glassnet.model.compiled import compiled_state
        except ImportError:  # a machine that only predicts need not have a working Numba
            return self._state
        return interruptibly(lambda: compiled_state(self._state))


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
