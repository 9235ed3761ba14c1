"""Real processes: a Dask scheduler and two workers on loopback, and a command that is killed."""

import importlib
import json
import shlex
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import joblib
import pandas as pd
import pytest
from distributed import Client

import glassnet
from glassnet.cli import run
from glassnet.parallel import Signals, run_all

SEEDS = 640
SETTINGS = shlex.split("sweep data.csv --target y --solver sgd --batch-size 1 --epochs 2000")
SWEEP = [*SETTINGS, "--seeds", str(SEEDS)]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def started(module, *arguments):
    command = [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def rows_in(path):
    return Path(path).read_text().count("\n") - 1 if Path(path).exists() else 0


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = glassnet.datasets.sine()
    pd.DataFrame({"x": X[:, 0], "y": y}).to_csv("data.csv", index=False)


@pytest.fixture
def expected(folder):
    assert run([*SWEEP, "--out", "expected.csv"]) == 0
    return Path("expected.csv").read_bytes()


@pytest.fixture
def cluster(folder):
    with ExitStack() as stack:
        arguments = ["scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", "scheduler.json"]
        scheduler = stack.enter_context(started("dask", *arguments))
        file = Path("scheduler.json")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        arguments = ["worker", address, *LOOPBACK, "--nthreads", "1", "--no-nanny"]
        workers = [stack.enter_context(started("dask", *arguments)) for _ in range(2)]
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, timeout=120)
        yield client, scheduler, workers


def tasks_run(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count).values()


def test_a_killed_command_goes_on_where_it_was(expected, capsys):
    with started("glassnet", *SWEEP, "--out", "results.csv", "--n-jobs", "1"):
        wait_until(lambda: rows_in("results.csv") > 0)
    assert rows_in("results.csv") < SEEDS
    assert run([*SWEEP, "--out", "results.csv"]) == 0
    assert "already holds" in capsys.readouterr().err
    assert Path("results.csv").read_bytes() == expected


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(expected, cluster):
    client, _, workers = cluster
    address = ["--scheduler", client.scheduler.address]
    fit = shlex.split("fit data.csv --target y --effort low --hidden 3 --solver lm --out")
    assert run([*fit, "here.json"]) == run([*fit, "there.json", *address]) == 0
    assert sum(tasks_run(client)) > 0
    assert Path("here.json").read_bytes() == Path("there.json").read_bytes()

    with started("glassnet", *SWEEP, "--out", "results.csv", *address) as command:
        wait_until(lambda: all(client.processing().values()))
        workers[0].kill()
        assert rows_in("results.csv") < SEEDS
        assert command.wait(120) == 0
    assert Path("results.csv").read_bytes() == expected


class Unloadable:
    """As a task is to a cluster that lacks one of its modules."""

    def __reduce__(self):
        return importlib.import_module, ("a_module_that_is_not_installed",)


def test_a_failed_cluster_is_an_error_and_the_finished_rows_are_kept(cluster):
    client, scheduler, _ = cluster
    X, y = glassnet.datasets.sine()
    settings = {"solver": "sgd", "batch_size": 1, "epochs": 2000}
    failed_on_its_own = client.submit(int, "no number")
    assert failed_on_its_own.exception()

    def kill(fraction, stage):
        if fraction > 0 and rows_in("command.csv") > 0:
            scheduler.kill()

    endless = [*SETTINGS, "--seeds", "100000", "--scheduler", client.scheduler.address]
    with (
        started("glassnet", *endless, "--out", "command.csv") as command,
        joblib.parallel_config(backend="dask"),
    ):
        with pytest.raises(glassnet.GlassnetError, match="could not finish a task"):
            run_all(max, [Unloadable()], -1, Signals())
        with pytest.raises(glassnet.GlassnetError, match=r"lost the scheduler.*kept in") as lost:
            glassnet.sweep(X, y, seeds=100_000, out="r.csv", progress=kill, **settings)
        with pytest.raises(glassnet.GlassnetError, match="lost the scheduler"):
            glassnet.sweep(X, y, seeds=8, **settings)
        assert command.wait(120) == 1
    finished = lost.value.results
    assert 0 < len(finished) == rows_in("r.csv") < 100_000
    again = glassnet.sweep(X, y, seed=list(finished["seed"]), **settings)
    pd.testing.assert_frame_equal(finished, again)


def test_an_unreachable_scheduler(folder, capsys, monkeypatch):
    monkeypatch.setattr("glassnet.cli.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert run([*SWEEP, "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}"]) == 2
    assert "no Dask scheduler answers" in capsys.readouterr().err
