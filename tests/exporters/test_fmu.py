"""The FMU, as FMPy checks and runs it."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from exporters import runners
from exporters.cases import case, expected, labelled, sample
from programs import program

import glassnet


@pytest.fixture
def fmpy():
    program("gcc")
    runners.library("fmpy")
    import fmpy.fmi2
    import fmpy.validation

    return fmpy


def instance(fmpy, path):
    description = fmpy.read_model_description(path)
    unit = fmpy.instantiate_fmu(fmpy.extract(path, path.parent / "unzipped"), description)
    unit.enterInitializationMode()
    unit.exitInitializationMode()
    return unit


@pytest.mark.parametrize("name", ["hard_names", "three_classes", "gaussian_process", "counts"])
def test_it_is_valid_and_gives_what_predict_gives(fmpy, tmp_path, name):
    model, path = case(name), str(tmp_path / "my pump.fmu")
    glassnet.export(model, path)
    assert fmpy.validation.validate_fmu(path) == []
    inputs = fmpy.read_model_description(path).modelVariables[: len(model.inputs)]
    for row, kind in zip(sample(model), ["ModelExchange", "CoSimulation"], strict=False):
        pairs = zip(inputs, row, strict=True)
        starts = {given.name: x if given.type == "Real" else int(x) + 1 for given, x in pairs}
        result = fmpy.simulate_fmu(path, fmi_type=kind, start_values=starts, stop_time=0.1)
        np.testing.assert_allclose(result[-1].tolist()[1:], expected(model, row[None])[0], 1e-9)


@pytest.mark.parametrize("kind", ["ModelExchange", "CoSimulation"])
def test_the_outputs_follow_the_inputs_at_once(fmpy, tmp_path, kind):
    model, path = case("transforms"), str(tmp_path / "pump.fmu")
    glassnet.export(model, path)
    signal = np.array([(0, 1, 50), (1, 2, 900)], [(n, float) for n in ("time", "load", "speed")])
    result = fmpy.simulate_fmu(path, fmi_type=kind, input=signal, output=["load", "speed", "life"])
    rows = np.column_stack([result["load"], result["speed"]])
    assert np.ptp(rows[:, 0]) > 0.9
    np.testing.assert_allclose(result["life"], model.predict(rows)[:, 1], 1e-9)


def test_derivatives_bounds_and_saved_states(fmpy, tmp_path):
    model, row, direction = case("transforms"), np.array([1.0, 100.0]), np.array([2.0, -30.0])
    glassnet.export(model, path := tmp_path / "pump.fmu", interval=0.9)
    unit, results = instance(fmpy, path), range(2, 12)
    unit.setReal([0, 1], row)
    state = unit.deSerializeFMUstate(unit.serializeFMUstate(unit.getFMUstate()))
    unit.setReal([0], [99])
    assert unit.getReal([11]) == [1]
    unit.setFMUstate(state)
    values = np.hstack([model.predict(row), *model.interval(row, 0.9)])[0]
    np.testing.assert_allclose(unit.getReal(results), [*values, 0], 1e-9)
    derivatives = unit.getDirectionalDerivative(results, [0, 1], direction)
    np.testing.assert_allclose(derivatives[:3], model.jacobian(row)[0] @ direction, 1e-9)
    unit.setReal([0, 1], row + 1e-7 * direction)
    np.testing.assert_allclose(
        derivatives, (unit.getReal(results) - np.append(values, 0)) / 1e-7, 1e-4
    )
    with pytest.raises(Exception, match="fmi2SetReal failed"):
        unit.setReal([2], [0])
    unit.freeInstance()


def test_categories_are_enumerations_of_their_labels(fmpy, tmp_path):
    model, path = case("two_targets"), tmp_path / "pump.fmu"
    glassnet.export(model, path)
    variables, slots = fmpy.read_model_description(path).modelVariables, sample(model)[:1]
    given = next(variable for variable in variables if variable.type == "Enumeration")
    slot = given.valueReference
    labels = {int(item.value): item.name for item in given.declaredType.items}
    assert labels[int(slots[0, slot]) + 1] == labelled(model, slots)[0][slot]
    with pytest.raises(Exception, match="fmi2SetInteger failed"):
        instance(fmpy, path).setInteger([slot], [0])


def test_with_no_compiler_it_has_source_that_fits_the_standards_header(
    fmpy, tmp_path, monkeypatch, caplog
):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.delenv("CC", raising=False)
        glassnet.export(case("two_targets"), path := tmp_path / "pump.fmu")
    assert "no C compiler was found" in caplog.text
    assert fmpy.supported_platforms(str(path)) == ["c-code"]
    zipfile.ZipFile(path).extractall(tmp_path)
    command = caplog.text.split("`")[3].split()
    (tmp_path / command[-1]).parent.mkdir(parents=True)
    runners.call(command, cwd=tmp_path)
    headers = Path(fmpy.__file__).with_name("c-code")
    runners.call([*runners.GCC, "-I", headers, "-c", "sources/pump.c"], cwd=tmp_path)
    assert b"fmi2DoStep" in (tmp_path / "pump.o").read_bytes()
