"""Compile several kernels at once. Numba's compiler has one lock, so that takes processes."""

import os
import pickle
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

_PROGRAM = f"from {__name__} import compile_request; compile_request()"
_PATIENCE_SECONDS = 20


def compile_together(calls: Iterable[tuple[Any, Sequence[object]]], cores: int) -> None:
    """Of these kernels, each with its arguments, compile up to `cores` that are not yet cached.

    This process takes the first. Other processes take the rest, and hand them over in the cache.
    Whatever is still missing after that is compiled at its first call, as usual.
    """
    variants = dict.fromkeys(
        (kernel, tuple(map(kernel.typeof_pyval, given))) for kernel, given in calls
    )
    missing = [
        (kernel, signature)
        for kernel, signature in variants
        if signature not in kernel.overloads and kernel._cache.awaits(signature, kernel.targetctx)
    ][:cores]
    if len(missing) < 2 or not _runs_in_an_interpreter():
        return
    with ExitStack() as processes:
        for kernel, signature in missing[1:]:
            with suppress(OSError):
                process = _start()
                processes.callback(_finish, process)
                assert process.stdin
                with process.stdin as request:
                    pickle.dump((kernel.__module__, kernel.__name__, signature), request)
        kernel, signature = missing[0]
        kernel.compile(signature)


def compile_request() -> None:
    module, name, signature = pickle.load(sys.stdin.buffer)
    getattr(import_module(module), name).compile(signature)
    os._exit(0)  # the caller is waiting, and tidying up takes long


def _runs_in_an_interpreter() -> bool:
    """In a frozen app or under MATLAB, the executable is that program, and must not be started."""
    is_python = re.fullmatch(r"python[\d.]*w?(\.exe)?", Path(sys.executable or "").name, re.I)
    return bool(is_python) and not getattr(sys, "frozen", False)


def _finish(process: subprocess.Popen[bytes]) -> None:
    """It began when this process did, and had as much to do, so it should be nearly done."""
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_PATIENCE_SECONDS)
    finally:
        process.kill()
        process.wait()


def _start() -> subprocess.Popen[bytes]:
    """-P keeps the working folder from hiding a module that this process would find."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
