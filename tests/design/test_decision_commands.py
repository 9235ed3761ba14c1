import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from design.known import formula_model

from glassnet import read_table
from glassnet.cli import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    formulas = {"y": lambda a, b: a * 2 + b, "z": lambda a, b: a}
    formula_model({"a": (0.0, 10.0), "b": (0.0, 1.0)}, formulas, 0.01).save("model.json")

    def command(line, status=0):
        assert run(shlex.split(line)) == status
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out else err

    return command


def test_propagate(cli):
    line = "propagate model.json --set a=5 --set b=0.5 --tolerance a=0.5"
    table = cli(f"{line} --limit y=9.5: --limit z=:5").set_index("target")
    assert table["within"].tolist() == pytest.approx([0.841, 0.5, 0.341], abs=0.003)
    assert "a low and a high" in cli(f"{line} --limit y=9", 2)
    assert "never negative" in cli(f"{line} --tolerance b=-1", 2)


def test_optimize_takes_tolerances(cli):
    best = cli("optimize model.json --maximize y --goal z=:5 --tolerance a=1 --count 1")
    assert best["a"][0] == pytest.approx(5 - 1.2816, abs=0.03)


@pytest.mark.parametrize("out", ["found.csv", "found.xlsx"])
def test_invert_keeps_the_users_columns(cli, out):
    Path("samples.csv").write_text("sample;b;y\nfirst;0,5;4,5\nsecond;0,5;99,5\n")
    assert "in 1 of 2 rows" in cli(f"invert model.json samples.csv a --out {out}")
    table = read_table(out)
    assert list(table) == ["sample", "b", "y", "a", "a_low", "a_high", "note"]
    np.testing.assert_allclose(table["a"], [2, np.nan])


def test_predict_adds_contributions(cli):
    Path("one.csv").write_text("a,b\n4,1\n")
    Path("usual.csv").write_text("b,a\n0,1\n1,2\n")
    line = "predict model.json one.csv --contributions"
    assert "give --background" in cli(line, 2)
    assert "which target" in cli(f"{line} --background usual.csv", 2)
    row = cli(f"{line} --background usual.csv --target y --flag-unfamiliar").iloc[0]
    added = {"unfamiliar": 0, "contribution_a": 5, "contribution_b": 0.5, "baseline": 3.5}
    assert row[4:].to_dict() == pytest.approx(added)


def test_an_open_end_is_written_to_a_workbook(cli):
    formula_model({"a": (0.0, 1.0)}, {"y": lambda a: a}, 0.3).save("noisy.json")
    Path("samples.csv").write_text("y\n0.9\n")
    cli("invert noisy.json samples.csv --out found.xlsx")
    assert float(read_table("found.xlsx")["a_high"][0]) == np.inf


def test_a_reading_below_the_limit_of_detection_is_not_taken_for_that_limit(cli):
    Path("samples.csv").write_text("b,y\n0.5,4.5\n0.5,<2\n0.5,6.5\n")
    table = cli("invert model.json samples.csv")
    np.testing.assert_allclose(table["a"], [2, np.nan, 3])
    assert "only a bound" in table["note"][1]
