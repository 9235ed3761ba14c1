import subprocess
import sys
import threading
import time

import numpy  # noqa: F401  (it brings the BLAS whose threads are counted)
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info

from glassnet.parallel import Signals, run_all


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_results_keep_their_order_and_ticks_come_in_the_callers_thread():
    ticks = []

    def tick(done):
        ticks.append((done, threading.current_thread()))

    def work(task, signals):
        time.sleep(0.05 * (task == 0))
        return task * task

    assert run_all(work, range(6), 2, Signals(), tick) == [0, 1, 4, 9, 16, 25]
    assert ticks[-1] == (6, threading.current_thread())


def test_a_failure_reaches_the_caller_and_stops_the_others():
    signals = Signals()
    with pytest.raises(ZeroDivisionError):
        run_all(lambda task, _: 1 / task, [1, 0, 2], 2, signals, lambda done: None)
    assert signals.stop


def test_blas_gets_its_threads_back_from_a_worker_that_did_not_take_them():
    def work(seconds, signals):
        time.sleep(seconds)
        return blas_threads()

    time.sleep(0.2)  # for the workers that other tests have called off
    before = blas_threads()
    during = run_all(work, [0.02, 0.1], 2, Signals())
    assert all(threads == {1} for threads in during)
    assert blas_threads() == before


def test_scipys_own_blas_is_limited_too_though_it_is_imported_late():
    program = (
        "import glassnet.parallel, threadpoolctl\n"
        "with glassnet.parallel.one_blas_thread():\n"
        "    import scipy.linalg\n"
        "    print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "{1}"


def test_a_backend_that_cannot_stream_its_results_gives_way_to_threads():
    with parallel_config(backend="multiprocessing"):
        assert run_all(lambda task, signals: 2 * task, [1, 2, 3], 2, Signals()) == [2, 4, 6]
