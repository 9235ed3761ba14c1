"""Kernels are compiled once, and again when they change, wherever the package is installed."""

import shutil
from pathlib import Path

import pytest
from kernels.processes import run_python

import glassnet
from glassnet.kernels.cache import _build_stamp

NOTICE = "Compiling the kernels"
CALLER = """
from glassnet.kernels.compiling import kernel
from glassnet.kernels.toy_callee import factor

@kernel
def scaled(number):
    return factor() * number
"""
CALLEE = """
from glassnet.kernels.compiling import subroutine

@subroutine
def factor():
    return {}
"""


@pytest.fixture
def install(tmp_path):
    """The kernels folder of a copy of the package, with a toy kernel that compiles at once."""
    package = tmp_path / "site" / "glassnet"
    source = Path(glassnet.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernels" / "toy_caller.py").write_text(CALLER)
    (package / "kernels" / "toy_callee.py").write_text(CALLEE.format(2))
    return package / "kernels"


def call_toy(install, home):
    """Return what the toy kernel makes of 10, and what was said on standard error."""
    process = run_python(
        "from glassnet.kernels.toy_caller import scaled; print(scaled(10))",
        install.parents[1],
        NUMBA_CACHE_DIR=None,
        HOME=home,
        XDG_CACHE_HOME=home / "cache",
        PYTHONDONTWRITEBYTECODE=1,
    )
    return int(process.stdout), process.stderr


def make_read_only(install):
    """A file where the cache folder belongs refuses everyone. Permissions would not stop root."""
    (install / "__pycache__").touch()


def test_the_first_run_says_it_compiles_and_an_edit_to_a_callee_compiles_anew(install, tmp_path):
    value, said = call_toy(install, tmp_path)
    assert (value, said.count(NOTICE)) == (20, 1)
    assert call_toy(install, tmp_path) == (20, "")
    (install / "toy_callee.py").write_text(CALLEE.format(3))
    value, said = call_toy(install, tmp_path)
    assert (value, said.count(NOTICE)) == (30, 1)


def test_a_damaged_cache_is_rebuilt(install, tmp_path):
    call_toy(install, tmp_path)
    (stored,) = (install / "__pycache__").iterdir()
    whole = stored.read_bytes()
    code = whole.index(b"ELF") + 100 if b"ELF" in whole else len(whole) // 4
    for damaged in (b"", whole[: len(whole) // 2], whole[:code] + bytes(99) + whole[code + 99 :]):
        stored.write_bytes(damaged)
        value, said = call_toy(install, tmp_path)
        assert (value, said.count(NOTICE)) == (20, 1)
    assert call_toy(install, tmp_path) == (20, "")


@pytest.mark.parametrize(("python", "expected"), [("sys.executable", "1 1"), ("'absent'", "2 0")])
def test_another_process_compiles_the_second_kernel_if_it_can(install, tmp_path, python, expected):
    code = f"""
        import sys

        from glassnet.kernels.compiling_together import compile_together
        from glassnet.kernels.toy_caller import scaled

        sys.executable = {python}
        compile_together([(scaled, [10]), (scaled, [10]), (scaled, [1.5])], cores=2)
        assert (scaled(10), scaled(1.5)) == (20, 3)
        print(len(scaled.stats.cache_misses), len(scaled.stats.cache_hits))
    """
    process = run_python(code, install.parents[1], NUMBA_CACHE_DIR=tmp_path / "cache")
    assert process.stdout.strip() == expected


def test_a_read_only_install_caches_in_the_home_folder(install, tmp_path):
    make_read_only(install)
    assert NOTICE in call_toy(install, tmp_path)[1]
    assert call_toy(install, tmp_path) == (20, "")


def test_with_no_writable_folder_it_runs_and_says_how_to_get_a_cache(install, tmp_path):
    make_read_only(install)
    (tmp_path / "file").touch()
    value, said = call_toy(install, home=tmp_path / "file")
    assert value == 20
    assert "NUMBA_CACHE_DIR" in said


def test_a_second_process_compiles_nothing():
    code = """
        import numpy as np
        from numba.core import event

        from glassnet import Network, train

        x = np.linspace(0, 1, 9)
        with event.install_recorder("numba:compile") as compiles:
            train(Network([1, 2, 1]), x, x, solver="sgd", batch_size=1, epochs=1)
            train(Network([1, 2, 1]), x, x, solver="adam", dtype="float32", epochs=1)
            for solver in ("adam", "rprop", "lbfgs", "bayes"):
                train(Network([1, 2, 1]), x, x, solver=solver, epochs=1)
        print(len(compiles.buffer))
    """
    run_python(code)
    # Another shape, activation and layout of the data must not need another compile either.
    varied = code.replace("[1, 2, 1]", "[1, 9, 3, 1], 'sin'").replace("0, 1, 9)", "0, 1, 99)[::2]")
    second = run_python(varied)
    assert (second.stdout, second.stderr) == ("0\n", "")


def test_a_frozen_app_that_is_built_again_has_another_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.frozen", True, raising=False)
    monkeypatch.setattr("sys.executable", str(app := tmp_path / "app"))
    stamps = set()
    for build in (b"first", b"the second"):
        app.write_bytes(build)
        stamps.add(_build_stamp.__wrapped__())
    assert len(stamps) == 2
