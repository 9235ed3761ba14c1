"""What only a real process shows: imports, signals, closed pipes and full disks."""

import resource
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

import glassnet

GLASSNET = [sys.executable, "-m", "glassnet"]
PREDICT = [*GLASSNET, "predict", "model.json", "data.csv"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    glassnet.Model.from_network(glassnet.Network([1, 2, 1])).save("model.json")
    (tmp_path / "data.csv").write_text("x1\n" + "0.5\n" * 20_000)
    return tmp_path


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *GLASSNET[1:], *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_loads_no_numerical_library():
    modules = imported("--help") | imported("fit", "--help")
    assert "cyclopts" in modules
    assert not modules & {"numpy", "pandas", "numba", "matplotlib"}


def test_predict_needs_no_compiler(folder):
    modules = imported(*PREDICT[3:])
    assert "pandas" in modules
    assert not modules & {"numba", "sklearn"}


def test_a_small_regression_needs_no_compiler(folder):
    (folder / "few.csv").write_text("x,y\n" + "".join(f"{k},{k * k % 7}\n" for k in range(39)))
    modules = imported("fit", "few.csv", "--target", "y", "--out", "few.json")
    assert "scipy.optimize" in modules
    assert "numba" not in modules


def test_version():
    assert (
        subprocess.check_output([*GLASSNET, "--version"], text=True).strip() == glassnet.__version__
    )


def test_a_closed_pipe(folder):
    with subprocess.Popen(PREDICT, stdout=PIPE, stderr=PIPE, text=True) as process:
        process.stdout.close()
        assert (
            process.stderr.read() == "error: the output was closed before all of it was written\n"
        )
    assert process.returncode == 1


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_full_disk_leaves_the_old_file(folder, name):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    (folder / name).write_text("old")
    command = [*PREDICT, "--out", name]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=little_room)
    assert result.returncode == 1
    assert result.stderr == f"error: cannot write {name}: File too large\n"
    assert (folder / name).read_text() == "old"
    assert len(list(folder.iterdir())) == 3


@pytest.mark.parametrize("work", ["time.sleep(60)", "hashlib.pbkdf2_hmac('sha1', b'', b'', 10**9)"])
def test_ctrl_c_ends_even_a_call_that_ignores_it(work):
    script = (
        "import hashlib, time, glassnet.cli as cli\n"
        f"cli.run = lambda arguments: print(flush=True) or {work}\n"
        "cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(30) == 130
        finally:
            process.kill()
        assert process.stderr.read() == b"interrupted\n"


def test_ctrl_c_during_training_keeps_the_old_model(folder):
    script = (
        "import glassnet.cli, glassnet.fitting as fitting\n"
        "fit = fitting.fit\n"
        "fitting.fit = lambda *a, **k: fit(*a, **k, callback=lambda *_: print(flush=True))\n"
        "glassnet.cli.main()"
    )
    (folder / "table.csv").write_text("x,y\n" + "".join(f"{k},{k % 7}\n" for k in range(100)))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    flags = ["--target", "y", "--solver", "adam", "--epochs", "2000000", "--tol", "0"]
    command = [sys.executable, "-c", script, "fit", "table.csv", *flags]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        try:
            assert process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
        assert process.stderr.read().splitlines()[-1:] == [b"interrupted"]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_short_write_fails_when_output_is_unbuffered(folder, monkeypatch):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with (folder / "out.csv").open("w") as out:
        result = subprocess.run(PREDICT, stdout=out, stderr=PIPE, preexec_fn=limit_file_size)
    assert result.returncode == 1
    assert b"cannot write the output" in result.stderr


@pytest.mark.parametrize("work", ["time.sleep(60)", "hashlib.pbkdf2_hmac('sha1', b'', b'', 10**9)"])
def test_sigterm_leaves_no_draft(tmp_path, work):
    script = (
        "import hashlib, time, glassnet.cli as cli, glassnet.files as files\n"
        "def run(arguments):\n"
        f"    with files.replacing('out.csv'): print(flush=True); {work}\n"
        "cli.run = run\n"
        "cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=PIPE, cwd=tmp_path) as process:
        try:
            process.stdout.readline()
            assert list(tmp_path.iterdir())
            process.terminate()
            assert process.wait(30) == 143
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
