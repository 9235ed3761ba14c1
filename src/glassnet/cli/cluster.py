"""The --scheduler flag: hand a command's work to a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from cyclopts import Parameter

from glassnet.cli.terminal import note, progress_bar
from glassnet.errors import InputError

Scheduler = Annotated[
    str | None, Parameter(help="Train on a Dask cluster, such as tcp://127.0.0.1:8786.")
]

_CONNECT_SECONDS, _WORKER_SECONDS = 4, 10


@contextmanager
def progress_and_cluster(address: str | None) -> Iterator[Callable[[float, str], None]]:
    """Yield `progress`. Meanwhile, joblib's work goes to the scheduler, if there is one."""
    if address is None:
        with progress_bar() as progress:
            yield progress
        return
    from joblib import parallel_config

    with _connected(address) as client:
        _check_workers(client, address)
        with parallel_config(backend="dask"), progress_bar() as progress:
            yield progress


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install glassnet with its dask extra") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address}: start one with dask scheduler, "
            "and give the address that it prints"
        ) from None


def _check_workers(client: Any, address: str) -> None:
    """Another version could give other numbers, and none at all would hang joblib."""
    from importlib.metadata import version

    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"the scheduler has no workers: start some with dask worker {address}"
        ) from None
    versions = client.run(version, "glassnet", on_error="return")
    if others := [worker for worker in versions if versions[worker] != version("glassnet")]:
        raise InputError(f"install glassnet {version('glassnet')} for the worker at {others[0]}")
    if sum(client.nthreads().values()) == 1:
        note("the cluster has only one thread, so joblib trains here instead")
    else:
        note(f"training on {len(versions)} Dask worker{'s' * (len(versions) != 1)}")
