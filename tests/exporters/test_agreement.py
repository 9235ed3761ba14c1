"""Every export, run by the program that it is meant for, gives what `predict` gives."""

import numpy as np
import pytest
from exporters import runners
from exporters.cases import (
    BUILDERS,
    WITH_ERROR_BARS,
    assert_agrees,
    assert_agrees_with_bounds,
    case,
    curve,
    labelled,
    sample,
)

import glassnet
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.scripts import javascript_source
from glassnet.exporters.specification import export_spec
from glassnet.program.functions import FUNCTIONS

RUNNERS = {
    ".c": runners.run_c,
    ".py": runners.run_python,
    ".js": runners.run_javascript,
    ".onnx": runners.run_onnx,
    ".m": runners.run_octave,
}


@pytest.mark.parametrize("suffix", RUNNERS)
@pytest.mark.parametrize("name", BUILDERS)
def test_code_and_graphs(tmp_path, name, suffix):
    if suffix == ".onnx":
        runners.library("onnx")
    model, path = case(name), tmp_path / f"model{suffix}"
    glassnet.export(model, path)
    assert_agrees(model, sample(model), RUNNERS[suffix](path, sample(model)))


@pytest.mark.parametrize("name", BUILDERS)
def test_equations(tmp_path, name):
    model, path = case(name), tmp_path / "model.txt"
    glassnet.export(model, path)
    slots = sample(model)
    assert_agrees(model, slots, runners.work_equations(path, labelled(model, slots)))


@pytest.mark.parametrize("suffix", [*RUNNERS, ".txt"])
@pytest.mark.parametrize("name", WITH_ERROR_BARS)
def test_intervals_and_flags(tmp_path, name, suffix):
    if suffix == ".onnx":
        runners.library("onnx")
    model, path = case(name), tmp_path / f"model{suffix}"
    slots = np.vstack([sample(model, 40), np.tile(sample(model)[0], (len(model.inputs), 1))])
    np.fill_diagonal(slots[40:], np.nan)
    glassnet.export(model, path, interval=0.85)
    if suffix == ".txt":
        found = runners.work_equations(path, labelled(model, slots))
    else:
        found = RUNNERS[suffix](path, slots)
    assert_agrees_with_bounds(model, slots, found, 0.85)
    assert {row[-1] for row in found} == {0, 1}


@pytest.mark.parametrize(("name", "columns"), [("every_variance", 7), ("tiny_weight", 2)])
def test_a_page_gets_bounds_if_the_model_has_them_and_always_the_flag(tmp_path, name, columns):
    (tmp_path / "model.js").write_text(javascript_source(case(name), 0.9))
    assert runners.run_javascript(tmp_path / "model.js", sample(case(name))).shape == (12, columns)


@pytest.mark.parametrize(
    "name", [name for name in BUILDERS if name.startswith(("huge", "hard", "gauss"))]
)
@pytest.mark.parametrize("suffix", [".c", ".onnx"])
def test_float32(tmp_path, name, suffix):
    model, path = case(name), tmp_path / f"model{suffix}"
    slots = sample(model)[:-2]
    if suffix == ".c":
        glassnet.export(model, path, precision="float32")
        found = runners.run_c(path, slots, "float", ["-Wdouble-promotion"])
    else:
        runners.library("onnx")
        glassnet.export(model, path, precision="float32")
        found = runners.run_onnx(path, slots.astype(np.float32))
    assert_agrees(model, slots, found, 2e-4)


def test_the_graph_is_old_and_takes_any_number_of_rows(tmp_path):
    onnx, model = runners.library("onnx"), case("two_targets")
    glassnet.export(model, tmp_path / "model.onnx")
    stored = onnx.load(tmp_path / "model.onnx")
    assert (stored.ir_version, stored.opset_import[0].version) == (6, 11)
    assert '"Steel 2"' in stored.metadata_props[0].value
    for rows in (1, 100):
        assert runners.run_onnx(tmp_path / "model.onnx", np.ones((rows, 4))).shape == (rows, 2)


@pytest.mark.parametrize(
    "scaling",
    [
        {"target_center": 3e-47, "target_scale": 1e-47},
        {"target_scale": 1 + 3e-8},
        {"center": 3e-47, "scale": 1e-47},
        {"scale": 1 + 3e-8},
    ],
    ids=str,
)
def test_the_optimiser_keeps_a_constant_that_is_0_or_1_in_float32(tmp_path, scaling):
    runners.library("onnx")
    model, path = curve(**scaling), tmp_path / "model.onnx"
    glassnet.export(model, path)
    assert_agrees(model, sample(model), runners.run_onnx(path, sample(model)), 1e-12)


def test_the_cases_have_every_operation_and_function():
    specs = [export_spec(case(name), "float64", 0.9) for name in BUILDERS | WITH_ERROR_BARS]
    needs = set().union(*(Schedule(spec.program).needs for spec in specs))
    assert needs >= {*FUNCTIONS, "Affine", "Concatenation", "Gather", "Reduction"}


@pytest.mark.parametrize("suffix", RUNNERS)
def test_a_dead_sensor_gives_no_number_unless_training_had_such_blanks(tmp_path, suffix):
    if suffix == ".onnx":
        runners.library("onnx")
    model, path = case("fitted"), tmp_path / f"model{suffix}"
    glassnet.export(model, path)
    outputs = RUNNERS[suffix](path, np.array([[np.nan, 1], [1, np.nan], [1, 1]]))
    assert np.isnan(outputs).ravel().tolist() == [False, True, False]


@pytest.mark.parametrize("suffix", [".c", ".onnx"])
def test_a_dead_sensor_gives_no_number_in_float32_either(tmp_path, suffix):
    if suffix == ".onnx":
        runners.library("onnx")
    path, rows = tmp_path / f"model{suffix}", np.float32([[np.nan, 1], [1, np.nan], [1, 1]])
    glassnet.export(case("fitted"), path, precision="float32", interval=0.9)
    results = runners.run_c(path, rows, "float") if suffix == ".c" else runners.run_onnx(path, rows)
    assert np.isnan(results[:, :3]).tolist() == [[False] * 3, [True] * 3, [False] * 3]
    assert results[1, 3] == 1
