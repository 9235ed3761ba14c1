"""A model reads new numbers in the format that it was trained on."""

import io

import pandas as pd
import pytest

from glassnet import InputError, read_table
from glassnet.columns.prepare import prepare


def trained_on(cells):
    return prepare(pd.DataFrame({"c": cells}), range(len(cells))).schema


def slots(schema, X):
    X = X if isinstance(X, pd.DataFrame) else pd.DataFrame({"c": X})
    return schema.input_slots(X)[0][:, 0].tolist()


def from_file(text):
    table = read_table(io.StringIO(text))
    return table, prepare(table.drop(columns="y"), table["y"]).schema


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (["1.500", "2.250,5", "800"], ["1.500", "900"], [1500, 900]),
        (["1.500", "2.250,5", "800"], ["1.500", "2.5"], [1.5, 2.5]),
        (["1,500", "2,250.5"], ["1,500"], [1500]),
        (["1,5", "2,25"], ["1,500"], [1.5]),
        (["1,5", "2,25"], ["1.500"], [1.5]),
        (["15%", "60%"], ["20%", "300%"], [0.2, 3]),
        (["15%", "60%"], [0.2, 1], [0.2, 1]),
        (["462 g", "500 g"], ["480 g", "490", 470], [480, 490, 470]),
        ([f"{k} bags" for k in range(20)], ["3 bags"], [3]),
    ],
)
def test_new_cells_are_read_as_in_training(training, new, expected):
    assert slots(trained_on(training), new) == expected


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (["15%", "60%"], [15], "row 0 has a bare 15: write 15%, or the fraction 0.15"),
        (["15%", "60%"], ["20%", "15"], "row 1 has a bare 15"),
        (["15%", "60%"], ["0.5 kg"], "trained in '%', but is now in 'kg'"),
        (["0.1%", "0.8%"], [0.5], "a bare 0.5"),
        (["462 g", "500 g"], ["1.2 kg"], "trained in 'g', but row 0 has '1.2 kg'"),
        (["462 g", "500 g"], ["15%"], "trained in 'g'"),
        ([462, 500], ["1.2 kg"], "trained on bare numbers, but is now in 'kg'"),
    ],
)
def test_cells_in_another_format_are_refused(training, new, message):
    with pytest.raises(InputError, match=message):
        slots(trained_on(training), new)


def test_percentages_where_training_had_none_get_a_note(caplog):
    assert slots(trained_on([15, 60]), ["20%"]) == [0.2]
    assert "15% is read as 0.15" in caplog.text


def test_a_frame_from_a_file_carries_its_formats():
    _, schema = from_file("c;y\n1.500;0,5\n2.250;1,5\n")
    with pytest.raises(InputError, match=r"read as 1\.5, but in training it would have been 1500"):
        slots(schema, read_table(io.StringIO("c\n1.500\n")))
    assert slots(schema, read_table(io.StringIO("c\n1.500\n"), decimal=",")) == [1500]
    _, schema = from_file("c,y\n462 g,10%\n500 g,20%\n")
    with pytest.raises(InputError, match="trained in 'g', but is now in 'kg'"):
        slots(schema, read_table(io.StringIO("c\n1.2 kg\n")))
    with pytest.raises(InputError, match="'y' was trained on percentages"):
        schema.target_slots([15])


def test_a_column_that_was_rescaled_loses_its_format():
    table, schema = from_file("c,y\n15%,1\n60%,2\n")
    assert schema.inputs[0].number_format.unit == "%"
    table["c"] *= 100
    assert prepare(table[["c"]], table["y"]).schema.inputs[0].number_format is None
