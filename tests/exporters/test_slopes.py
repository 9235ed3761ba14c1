"""The exported slopes, run in each language, are those of `Model.jacobian`."""

import ctypes
import json
import runpy

import numpy as np
import pytest
from exporters import runners
from exporters.cases import case, labelled, sample, with_gaps

import glassnet
from glassnet import InputError, Model, Network
from glassnet.cli import run
from glassnet.model.model import state_of

CASES = ["two_classifications", "every_operation", "gaussian_process", "transforms", "many_labels"]


def in_c(path, slots, outputs, real=np.float64):
    library = path.with_suffix(".so")
    runners.call([*runners.GCC, "-shared", "-fPIC", path, "-lm", "-o", library])
    slopes = np.empty((len(slots), outputs, slots.shape[1]), real)
    for row, result in zip(slots.astype(real), slopes, strict=True):
        ctypes.CDLL(library).model_jacobian(row.ctypes, result.ctypes)
    return slopes


def in_python(path, slots, outputs):
    return list(map(runpy.run_path(path)["jacobian"], slots))


def in_javascript(path, slots, outputs):
    results = f"{runners.as_json(slots)}.map(jacobian)"
    script = f"{path.read_text()}console.log(JSON.stringify({results}))"
    return json.loads(runners.call(["node", "--input-type=module"], script))


def in_octave(path, slots, outputs):
    rows = "; ".join(" ".join(map(repr, row)) for row in slots.tolist())
    printed = runners.octave(path.parent, f"[~, s] = model([{rows}]); fprintf('%.17g ', s);")
    return np.array(printed.split(), float).reshape(len(slots), -1, outputs).swapaxes(1, 2)


def expected_slopes(model, slots):
    X = np.array(labelled(model, slots), dtype=object)
    numeric, slopes = [not c.categories for c in state_of(model).schema.inputs], model.jacobian(X)
    every = np.zeros((*slopes.shape[:2], len(numeric)))
    every[..., numeric] = slopes
    return with_gaps(model, X, every).reshape(every.shape)


@pytest.mark.parametrize(
    ("suffix", "runner"),
    [(".c", in_c), (".py", in_python), (".js", in_javascript), (".m", in_octave)],
)
@pytest.mark.parametrize("name", [*CASES, "fitted"])
def test_slopes_agree(tmp_path, name, suffix, runner):
    model, path = case(name), tmp_path / f"model{suffix}"
    glassnet.export(model, path, jacobian=True)
    expected = expected_slopes(model, slots := sample(model))
    scale = np.nanmax(np.abs(expected), axis=0) + 1e-30
    slopes = np.array(runner(path, slots, expected.shape[1]), float)
    np.testing.assert_allclose(slopes / scale, expected / scale, rtol=0, atol=1e-9)


def test_slopes_in_single_precision(tmp_path):
    model, path = case("transforms"), tmp_path / "model.c"
    glassnet.export(model, path, jacobian=True, precision="float32")
    expected = expected_slopes(model, slots := sample(model)[:8])
    np.testing.assert_allclose(in_c(path, slots, 3, np.float32), expected, rtol=1e-3, atol=1e-6)


def test_the_command_adds_slopes_beside_the_bounds_and_the_self_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case("transforms").save("m.json")
    assert (
        run(["export", "m.json", "model.py", "--jacobian", "--interval", "0.9", "--test-vectors"])
        == 0
    )
    assert runpy.run_path("model_test.py")["self_test"]() == 0
    assert np.shape(runpy.run_path("model.py")["jacobian"]([1, 100])) == (3, 2)


@pytest.mark.parametrize(
    ("outputs", "name", "precision"),
    [(1, "m.xlsx", "float64"), (1, "m.c", "fixed"), (201, "m.py", "float64")],
)
def test_slopes_are_refused_where_there_are_none(tmp_path, outputs, name, precision):
    model = Model.from_network(Network([1, outputs]))
    with pytest.raises(InputError, match="slopes"):
        glassnet.export(model, tmp_path / name, jacobian=True, precision=precision)


@pytest.mark.parametrize("kind", ["SX", "MX"])
def test_a_symbol_is_refused_and_never_taken_for_a_blank(tmp_path, kind):
    symbols = getattr(runners.library("casadi"), kind).sym("x", 2)
    glassnet.export(case("transforms"), tmp_path / "model.py", jacobian=True)
    module = runpy.run_path(tmp_path / "model.py")
    for inputs in (symbols, [symbols[0], 100], [1, 2 * symbols[1]]):
        for function in ("predict", "jacobian"):
            with pytest.raises(TypeError):
                module[function](inputs)
