"""The C is fit for firmware, and for C++."""

import platform
import re

import numpy as np
import pytest
from exporters.cases import Column, assert_agrees, case, mixed, network, sample
from exporters.runners import GCC, GPP, call, run_c

import glassnet
from glassnet.exporters.formats import c_printer
from glassnet.exporters.specification import export_spec

CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize("name", ["hard_names", "two_classifications", "huge_softmax"])
def test_a_cortex_m4_needs_about_the_memory_stated(tmp_path, name, precision):
    glassnet.export(case(name), "model.c", precision=precision)
    call(["arm-none-eabi-gcc", *GCC[1:], *CORTEX_M4, "-fstack-usage", "-c", "model.c"])
    text, data, bss = map(int, call(["arm-none-eabi-size", "model.o"]).split()[6:9])
    frames = re.findall(r"(\d+)\tstatic", (tmp_path / "model.su").read_text())
    flash, ram = c_printer(export_spec(case(name), precision)).memory_bytes()
    assert data == bss == 0  # no mutable global
    assert flash == pytest.approx(text, abs=800)
    assert ram == pytest.approx(sum(map(int, frames)), abs=150)
    needed = call(["arm-none-eabi-nm", "--undefined-only", "model.o"]).split()[1::2]
    allowed = r"(exp|log|hypot|sin|tanh|floor)f?|mem(set|cpy)|__aeabi_\w+"
    assert all(re.fullmatch(allowed, symbol) for symbol in needed)
    assert precision == "float64" or not any(s.startswith("__aeabi_d") for s in needed)


@pytest.mark.parametrize("name", ["hard_names", "two_classifications"])
def test_it_compiles_as_cpp(name):
    glassnet.export(case(name), "model.c")
    call([*GPP, "-O2", "-c", "model.c"])
    assert "T model_predict" in call(["nm", "model.o"])


def test_two_models_link_into_one_cpp_program(tmp_path):
    first, second = case("one_target"), case("three_classes")
    glassnet.export(first, "my-model.c")
    glassnet.export(second, "2nd model.c")
    (tmp_path / "main.cpp").write_text("""
        #include <cstdio>
        #include "my-model.h"
        #include "2nd model.h"
        int main() {
            double in[MY_MODEL_INPUTS], y[MY_MODEL_OUTPUTS], p[MODEL_2ND_MODEL_OUTPUTS];
            in[MY_MODEL_INPUT_LOAD] = 2;
            in[MY_MODEL_INPUT_METAL] = MY_MODEL_METAL_STEEL_2;
            in[MY_MODEL_INPUT_P] = 1e9;
            in[MY_MODEL_INPUT_SIZE] = MY_MODEL_SIZE_MINUS_1;
            my_model_predict(in, y);
            model_2nd_model_predict(in, p);
            std::printf("%.17g %.17g", y[MY_MODEL_OUTPUT_Y], p[MODEL_2ND_MODEL_OUTPUT_GRADE_LOW]);
        }
    """)
    call([*GCC, "-O2", "-c", "my-model.c", "2nd model.c"])
    call(["g++", "main.cpp", "my-model.o", "2nd model.o", "-o", "main"])
    row = [[2, "Steel 2", 1e9, -1]]
    wanted = [first.predict(row)[0], second.predict_proba(row)[0, 1]]
    assert list(map(float, call(["./main"]).split())) == pytest.approx(wanted, rel=1e-12)


def test_no_access_is_out_of_bounds(tmp_path):
    model = case("two_classifications")
    glassnet.export(model, "model.c")
    checks = ["-fsanitize=undefined,bounds-strict,object-size", "-fno-sanitize-recover", "-O1"]
    assert_agrees(model, sample(model), run_c(tmp_path / "model.c", sample(model), flags=checks))


def test_the_header_lists_what_goes_in_and_out(tmp_path):
    glassnet.export(mixed((Column("y"),), 1), "model.c")
    header = (tmp_path / "model.h").read_text()
    for words in ("'load', trained on 0 to 10", "999999999 to 1000000001", "NAN or -200", "flash"):
        assert words in header
    assert "void model_predict(const double inputs[], double outputs[]);" in header


@pytest.mark.parametrize("stem", ["int", "модель", "Pump_2", "a.b"])
def test_any_file_name_gives_valid_code(stem):
    glassnet.export(glassnet.Model.from_network(network([1, 1])), f"{stem}.c")
    call([*GCC, "-c", f"{stem}.c", "-o", "model.o"])
    assert re.search(r" T \w+_predict\n", call(["nm", "model.o"]))


@pytest.fixture
def with_marker():
    x = np.linspace(0, 1, 30)
    return glassnet.fit(np.where(np.arange(30) % 5, x, -999.9), x, missing=[-999.9], hidden=())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 has x87")
def test_a_marker_is_known_under_x87_arithmetic(tmp_path, with_marker):
    glassnet.export(with_marker, "model.c")
    marked = run_c(tmp_path / "model.c", np.array([[-999.9]]), flags=["-mfpmath=387"])
    assert marked[0, 0] == pytest.approx(with_marker.predict([np.nan])[0])


def test_the_self_test_has_no_nan_in_its_tables_and_no_main_for_arduino(tmp_path):
    X = np.where(np.eye(30, 12), np.nan, np.random.default_rng(0).normal(size=(30, 12)))
    model = glassnet.fit(X, np.nansum(X, axis=1), hidden=())
    glassnet.export(model, "model.c", precision="float32", test_vectors=True)
    call([*GCC, "model.c", "model_test.c", "-lm"])
    call([str(tmp_path / "a.out")])
    tables = (tmp_path / "model_test.c").read_text().partition("enum")[2].partition("#ifdef")[0]
    assert "BLANK" in tables
    assert "NAN" not in tables
    call([*GCC, "-DARDUINO=10819", "-c", "model_test.c"])
    assert " main" not in call(["nm", "model_test.o"])


def test_a_double_of_32_bits_is_refused(with_marker):
    glassnet.export(with_marker, "model.c")
    with pytest.raises(AssertionError, match="export the model as float32"):
        call([*GCC, "-U__DBL_MANT_DIG__", "-D__DBL_MANT_DIG__=24", "-c", "model.c"])
