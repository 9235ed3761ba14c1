"""Text in a CSV file stays text in a spreadsheet, and is read back as it was."""

import subprocess

import pandas as pd
import pytest
from programs import program

from glassnet import read_table
from glassnet.tables.names import prediction_columns
from glassnet.tables.writing import as_text, write_text

FORMULAS = ["=1+1", "=2", "+A1", "-2+3", "@SUM(A1)", "-ve", "-1x|'a'!A0", '=IF(1,"a","b")']


def written(tmp_path, separator=","):
    table = pd.DataFrame({"=name": FORMULAS, "x": [-0.5 * k for k in range(len(FORMULAS))]})
    write_text([table[:3], table[3:]], tmp_path / "a.csv", separator)
    return table, tmp_path / "a.csv"


@pytest.mark.parametrize("separator", [",", "\t"])
def test_formulas_get_an_apostrophe_that_the_reader_removes(tmp_path, separator):
    table, path = written(tmp_path, separator)
    assert pd.read_csv(path, sep=separator)["'=name"].tolist() == [f"'{text}" for text in FORMULAS]
    pd.testing.assert_frame_equal(read_table(path), table)


def test_libreoffice_runs_none_and_its_workbook_reads_the_same(tmp_path):
    table, path = written(tmp_path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [program("soffice"), profile, "--headless", "--convert-to", "xlsx", path.name]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.xlsx"), table)


def test_white_space_does_not_hide_a_formula():
    assert as_text(pd.DataFrame({"a": [" =1", "\t=1"]}), header=False) == "' =1\n'\t=1\n"


def test_numbers_quantities_and_signs_are_written_as_they_are():
    cells = ["-1.5", "+2e-3", "-12%", "-inf", "-nan", "-5 °C", "-3.0dB;45°", "-0.5-0.2i", "-", "++"]
    cells += ["a=1", "'t Hooft"]
    assert as_text(pd.DataFrame({"a": cells}), header=False).splitlines() == cells


def test_only_columns_that_follow_a_prediction_belong_to_it():
    names = ["probability_rain", "y_low", "y", "predicted_x", "Predicted_Y", "y_high", "age"]
    assert prediction_columns(["y"], names) == ["Predicted_Y", "y_high"]
