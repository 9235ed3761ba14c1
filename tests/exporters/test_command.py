"""`glassnet export`: what it prints, what it refuses, and what float32 costs."""

import locale
import re
import runpy
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from exporters.cases import cancelling, case, curve, network
from exporters.runners import call, need, run_c

import glassnet
from glassnet.cli import run
from glassnet.exporters import formats, workbook_cases


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(model, line, status=0):
        model.save("model.json")
        capsys.readouterr()
        assert run(["export", "model.json", *line.split()]) == status
        return capsys.readouterr()

    return command


def test_c_is_two_files_and_its_needs_are_printed(export):
    result = export(curve(), "pump.c")
    assert re.match(r"Wrote pump.c and pump.h.\n.* of flash, and \d+ bytes of RAM", result.out)
    assert result.err == ""


@pytest.mark.parametrize(
    ("model", "warning"),
    [
        (curve(), None),
        (curve(center=1e6), "'x' has a large offset"),
        (curve(target_center=1e6), "'y' has a large offset"),
        (cancelling(), "large weights cancel"),
    ],
)
def test_the_float32_difference_is_that_of_the_compiled_code(export, tmp_path, model, warning):
    result = export(model, "model.c --precision float32")
    assert warning in result.err if warning else result.err == ""
    stated = float(re.search(r"worst difference in 'y' is (\S+),", result.out)[1])
    middle = np.mean(model._state.domain.ranges[0])
    x = np.random.default_rng(5).uniform(middle - 1, middle + 1, (500, 1))
    found = run_c(tmp_path / "model.c", x, "float", ["-Wdouble-promotion"])
    assert stated / 3 < np.abs(found[:, 0] - model.predict(x)).max() < 3 * stated


def test_fixed_point_states_its_error_and_every_file(export):
    result = export(curve(), "pump.c --precision fixed --test-vectors")
    assert result.out.startswith("Wrote pump.c, pump.h, pump_vectors.csv and pump_test.c.\n")
    stated = re.search(r"In fixed point the worst difference in 'y' is \S+", result.out)[0]
    assert stated in Path("pump.h").read_text()


def test_in_python_the_warning_is_logged(tmp_path, caplog):
    glassnet.export(curve(center=1e6), tmp_path / "model.c", precision="float32")
    assert "large offset" in caplog.text


@pytest.mark.parametrize(
    ("model", "line", "message"),
    [
        (curve(), "model.java", ".c .py .js .onnx .xlsx .txt"),
        (curve(), "model.json", "is an input"),
        (curve(), "no/model.c", "cannot write"),
        (curve(), 'a"b.c', "plainer name"),
        (curve(), "model.py --precision float32", "float32 is for .c and .onnx"),
        (curve(), "math.c", "name it math_model.c"),
        (curve(), "Time.c", "would hide the standard header"),
        (curve(), "math.py", "name it math_model.py"),
        (curve(), "tanh.m", "name it tanh_model.m"),
        (curve(), "2nd-try.m", "name it model_2nd_try.m"),
        (curve(), "model.onnx --precision fixed", "fixed is for .c:"),
        (curve(), "model.c --interval 0.9", "no error bars"),
        (curve(), "model.c --interval 90", "above 0 and below 1"),
        (curve(), "model.c --precision half", "float64, float32"),
        (curve(scale=1e50), "model.c --precision float32", "beyond float32's range"),
        (glassnet.Model.from_network(network([1, 17_000, 1])), "model.xlsx", "--max-weights"),
    ],
)
def test_refusals_are_one_line_and_write_nothing(export, model, line, message):
    result = export(model, line, status=2)
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert [path.name for path in Path().iterdir()] == ["model.json"]


@pytest.mark.parametrize("suffix", [".xlsx", ".txt"])
def test_too_many_weights_are_refused_with_the_remedy(tmp_path, suffix):
    model = glassnet.Model.from_network(network([1, 800, 800, 1]))
    with pytest.raises(glassnet.InputError, match=r"643,201 weights.*--max-weights 500000"):
        glassnet.export(model, tmp_path / f"model{suffix}")


def test_the_source_is_kept_if_its_header_cannot_be_written(tmp_path):
    (tmp_path / "model.c").write_text("old")
    (tmp_path / "model.h").mkdir()
    with pytest.raises(glassnet.InputError, match=r"model\.h"):
        glassnet.export(curve(), tmp_path / "model.c")
    assert (tmp_path / "model.c").read_text() == "old"


@pytest.mark.parametrize("suffix", [".c", ".py", ".js", ".m", ".onnx"])
def test_only_glassnets_own_files_are_replaced_beside_an_export(tmp_path, suffix):
    path = tmp_path / f"pump{suffix}"
    for _ in range(2):
        glassnet.export(curve(), path, test_vectors=True)
    written = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert len(written) == (4 if suffix == ".c" else 3)
    for beside in written.keys() - {path}:
        by_hand = b"/* A self-test of the pump, which uses a model exported by glassnet 0.1. */\n"
        beside.write_bytes(by_hand)
        with pytest.raises(glassnet.InputError, match=f"{beside.name} would be overwritten"):
            glassnet.export(curve(center=5), path, test_vectors=True)
        assert {file: file.read_bytes() for file in written} == written | {beside: by_hand}
        beside.write_bytes(written[beside])


class Symbol:
    """Like CasADi's SX, which turns into NaN and yet is equal to itself."""

    def __float__(self):
        return float("nan")


def test_the_python_export_refuses_a_symbol_and_takes_any_number(tmp_path):
    glassnet.export(curve(), tmp_path / "model.py")
    predict = runpy.run_path(tmp_path / "model.py")["predict"]
    with pytest.raises(TypeError, match="'x' must be a number, not Symbol"):
        predict([Symbol()])
    assert predict([Decimal("0.5")]) == predict([np.array(0.5)]) == predict([0.5])
    np.testing.assert_array_equal(predict([np.float32("nan")]), predict([None]))


def test_a_bare_network_and_a_missing_extra_are_explained(export, monkeypatch):
    with pytest.raises(glassnet.InputError, match="from_network"):
        glassnet.export(network([1, 1]), "model.c")
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "pip install onnx" in export(curve(), "model.onnx", status=2).err


def test_numbers_do_not_change_with_the_locale(tmp_path, monkeypatch):
    need("the package locales", Path("/usr/share/i18n/locales/de_DE").exists())
    call(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"])
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    monkeypatch.setattr(workbook_cases, "MOST_CASES", 2)

    def written():
        spec = formats.export_spec(case("two_targets"), "float64")
        texts = [".c", ".py", ".js", ".m", ".txt"]
        found = [formats.FORMATS[suffix].render(spec, Path(f"m{suffix}")) for suffix in texts]
        glassnet.export(case("two_targets"), tmp_path / "m.xlsx")
        with zipfile.ZipFile(tmp_path / "m.xlsx") as book:
            return found, [book.read(name) for name in book.namelist() if "worksheets" in name]

    usual, before = written(), locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "de_DE")
    try:
        assert f"{1.5:n}" == "1,5"
        assert written() == usual
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
