"""Test vectors and their self-tests, and what a header states."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from exporters import runners
from exporters.cases import assert_agrees_with_bounds, case, curve, network, with_error_bars
from exporters.runners import GCC, call

import glassnet
from glassnet.model.model import state_of

SELF_TESTS = {
    ".c": ["./main"],
    ".py": [sys.executable, "-I", "-S", "mix_test.py"],
    ".js": ["node", "mix_test.js"],
    ".m": ["octave-cli", "--norc", "--quiet", "--eval", "mix_test"],
    ".onnx": [sys.executable, "mix_onnx_test.py"],
}


def passes(folder, suffix):
    if suffix == ".c":
        call([*GCC, "mix.c", "mix_test.c", "-lm", "-o", "main"], cwd=folder)
    else:
        runners.need(SELF_TESTS[suffix][0], shutil.which(SELF_TESTS[suffix][0]))
    (folder / "package.json").write_text('{"type": "module"}')
    done = subprocess.run(SELF_TESTS[suffix], cwd=folder, capture_output=True, text=True)
    assert suffix == ".c" or re.search(r"\d+ of \d+ cases", done.stdout + done.stderr), done.stderr
    return done.returncode == 0


@pytest.mark.parametrize(
    ("suffix", "precision"),
    [*((suffix, "float64") for suffix in SELF_TESTS), (".c", "float32"), (".c", "fixed")],
)
def test_a_self_test_passes_until_the_model_changes(tmp_path, suffix, precision):
    if suffix == ".onnx":
        runners.library("onnxruntime")
    net = network([1, 5, 1])
    model, path = with_error_bars(curve(5.0, 2.0, net=net)), tmp_path / f"mix{suffix}"
    glassnet.export(model, path, precision=precision, interval=0.9, test_vectors=True)
    assert passes(tmp_path, suffix)
    net.biases[-1][:] += 1e-6 if precision == "float64" else 1e-3
    glassnet.export(
        with_error_bars(curve(5.0, 2.0, net=net)), path, precision=precision, interval=0.9
    )
    assert not passes(tmp_path, suffix)


@pytest.mark.parametrize("name", ["hard_names", "gaussian_process", "transforms"])
def test_float32_passes_its_self_test(tmp_path, name):
    glassnet.export(case(name), tmp_path / "mix.c", precision="float32", test_vectors=True)
    assert passes(tmp_path, ".c")
    assert not re.search(r'(^|,)"?=', (tmp_path / "mix_vectors.csv").read_text("utf-8"))


def test_the_table_has_the_model_s_own_results(tmp_path):
    model = case("fitted")
    glassnet.export(model, tmp_path / "mix.txt", interval=0.9, test_vectors=True)
    table = pd.read_csv(tmp_path / "mix_vectors.csv")
    results = table[["y", "y_low", "y_high", "unfamiliar"]]
    assert_agrees_with_bounds(model, table[model.inputs].to_numpy(), results)
    assert set(table["unfamiliar"]) == {0, 1}
    assert 0 < table["y_tolerance"].max() < 1e-6 * np.std(table["y"])


@pytest.mark.parametrize("suffix", [".h", ".py", ".js", ".m", ".txt"])
def test_a_header_states_the_ranges_the_error_and_the_version(tmp_path, suffix):
    model = case("fitted")
    glassnet.export(model, tmp_path / f"mix{suffix.replace('.h', '.c')}")
    text, (low, high) = (tmp_path / f"mix{suffix}").read_text(), state_of(model).domain.ranges[0]
    assert f"glassnet {glassnet.__version__}" in text
    assert f"trained on {low:.6g} to {high:.6g}" in text
    assert f"held-out rows: RMSE {model.describe()['held_out']['rmse']:.4g}" in text
