"""Run tasks in parallel through joblib, and notice Ctrl-C while compiled code runs."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from numbers import Integral
from typing import Any, TypeVar

from glassnet.errors import GlassnetError, InputError

Result = TypeVar("Result")
Task = TypeVar("Task")

_TICK_SECONDS = 0.1
_SHUTDOWN_SECONDS = 5


class ClusterError(GlassnetError):
    """The Dask cluster cannot finish the work."""

    results: Any = None  # from `sweep`, the table of the networks that did finish


@dataclass
class Signals:
    """What the caller and its worker threads tell each other. Other processes get a copy."""

    stop: bool = False  # workers outlive Ctrl-C, so they look here between chunks of work
    latest: tuple[int, float] | None = None  # an epoch just finished, and its loss


def _in_background(work: Callable[[], Result]) -> Future[Result]:
    """Start work on a thread that will not keep the process alive."""
    future: Future[Result] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=settle, daemon=True).start()
    return future


def interruptibly(work: Callable[[], Result]) -> Result:
    """Run work that may stay long in compiled code, where Python would not notice Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    future = _in_background(work)
    while not wait([future], timeout=_TICK_SECONDS).done:
        pass
    return future.result()


def as_completed(
    work: Callable[[Task, Signals], Result], tasks: Iterable[Task], n_jobs: int, signals: Signals
) -> Generator[list[tuple[int, Result]], None, None]:
    """Do the tasks, on threads unless joblib is configured otherwise, taking each only when due.

    Several times a second, yield the results that have come in, each with its task's place.
    Closing the generator early stops the work. Raises `ClusterError` if a Dask cluster fails.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    # Made here, since joblib's configuration belongs to the caller's thread.
    # A backend that gives no result before the last, as multiprocessing, gives way to threads.
    backend = None if get_active_backend()[0].supports_return_generator else "threading"
    workers = Parallel(n_jobs, backend, "generator_unordered", prefer="threads", batch_size=1)
    check_cluster, abandoned = _cluster_check(), threading.Event()
    wanted = takewhile(lambda _: not abandoned.is_set(), enumerate(tasks))
    calls = (delayed(_numbered)(place, work, task, signals) for place, task in wanted)
    arrived: deque[tuple[int, Result]] = deque()

    def collect() -> None:
        for result in workers(calls):
            arrived.append(result)

    finished, over = _in_background(collect), False
    try:
        while not over:
            over = bool(wait([finished], timeout=_TICK_SECONDS).done)
            yield [arrived.popleft() for _ in range(len(arrived))]
            if check_cluster and (not over or finished.exception()):
                check_cluster()
        finished.result()
    except BaseException:
        signals.stop = True
        abandoned.set()
        if check_cluster:
            workers.timeout = 0  # or joblib's thread would go on waiting
            # As it ends, it shuts the backend down, which must not happen under the next call.
            wait([finished], timeout=_SHUTDOWN_SECONDS)
        raise


def _cluster_check() -> Callable[[], None] | None:
    """A function that raises after either failure of Dask that would leave joblib waiting."""
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        return None
    where = f" at {client.scheduler.address}" if client.scheduler else ""
    earlier = set(client.futures)

    def check() -> None:
        if client.status != "running":
            raise ClusterError(f"lost the scheduler{where}")
        for key, task in list(client.futures.items()):
            # The client may hold the caller's own tasks too. Dask names each after its function.
            if task.status == "error" and key not in earlier and _numbered.__name__ in str(key):
                raise ClusterError("the Dask workers could not finish a task: their logs say why")

    return check


def run_all(
    work: Callable[[Task, Signals], Result],
    tasks: Sequence[Task],
    n_jobs: int,
    signals: Signals,
    tick: Callable[[int], object] = lambda done: None,
) -> list[Result]:
    """The results in order. `tick` is told how many are done, in the caller's thread."""
    results: dict[int, Result] = {}
    with closing(as_completed(work, tasks, n_jobs, signals)) as arrivals:
        for arrived in arrivals:
            results.update(arrived)
            tick(len(results))
    return [results[place] for place in range(len(tasks))]


def _numbered(
    place: int, work: Callable[[Task, Signals], Result], task: Task, signals: Signals
) -> tuple[int, Result]:
    with one_blas_thread():
        return place, work(task, signals)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which is found only once loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """Kept by a thread of its own, since only the thread that set a limit may lift it."""

    def __init__(self) -> None:
        self._in_force, self._unwanted = threading.Event(), threading.Event()
        self._kept = _in_background(partial(self._keep, _blas()))
        self._kept.add_done_callback(lambda _: self._in_force.set())  # even if it failed
        self._in_force.wait()

    def _keep(self, blas: Any) -> None:
        with blas.limit(limits=1):
            self._in_force.set()
            self._unwanted.wait()

    def lift(self) -> None:
        self._unwanted.set()
        self._kept.result()


_blas_lock = threading.Lock()
_blas_holds: list[_BlasLimit] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads would fight ours, and make results depend on the number of cores.

    The limit is the whole process's, so it is lifted only when its last holder leaves.
    """
    with _blas_lock:
        _blas_holds.append(_blas_holds[0] if _blas_holds else _BlasLimit())
    try:
        yield
    finally:
        with _blas_lock:
            limit = _blas_holds.pop()
            if not _blas_holds:
                limit.lift()


def checked_jobs(n_jobs: object) -> int:
    if n_jobs is None:
        return -1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}")
    return int(n_jobs)
