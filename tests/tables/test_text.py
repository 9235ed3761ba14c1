import io

import numpy as np
import pandas as pd
import pytest

from glassnet import InputError, limits, read_table
from glassnet.tables.options import Options
from glassnet.tables.table import open_table

NAN = float("nan")
XY = {"x": [1.5, 2.5, -3.0], "y": [10, 20, 45]}
BODY = "1.5,10\n2.5,20\n-3,45\n"
UNNAMED = {"x1": XY["x"], "x2": XY["y"]}


def read(text, **options):
    return read_table(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def notes(text, **options):
    return " ".join(open_table(io.StringIO(text), Options(**options)).notes)


def assert_reads(text, expected, **options):
    pd.testing.assert_frame_equal(read(text, **options), pd.DataFrame(expected), check_dtype=False)


SAME_TABLE = {
    "plain": "x,y\n" + BODY,
    "no final newline": "x,y\n" + BODY.strip(),
    "windows": ("x,y\n" + BODY).replace("\n", "\r\n"),
    "old mac": ("x,y\n" + BODY).replace("\n", "\r"),
    "semicolons": "x;y\n1.5;10\n2.5;20\n-3;45\n",
    "decimal commas": "x;y\n1,5;10\n2,5;20\n-3;45\n",
    "quoted decimal commas": 'x,y\n"1,5",10\n"2,5",20\n-3,45\n',
    "tabs": "x\ty\n1,5\t10\n2,5\t20\n-3\t45\n",
    "spaces": "  x     y\n 1.5   10\n 2.5\t20 \n\n-3     45\n",
    "spaces and decimal commas": "x y\n1,5 10\n2,5 20\n-3,0 45\n",
    "markdown": "| x | y |\n|---|---|\n| 1.5 | 10 |\n| 2.5 | 20 |\n| -3 | 45 |\n",
    "code fence": "```csv\nx,y\n" + BODY + "```\n",
    "padding": ' x , "y"\n1.5 , 10\n 2.5, "20"\n-3 ,45 \n',
    "title": "Results, second run, by Ann\n\nx,y\n" + BODY,
    "padded title": "Results,\n,\nx,y\n" + BODY,
    "settings": "Operator,Ann\nRate,100\nGain,2\nx,y\n" + BODY,
    "long preamble": "Setting 7 : on\n" * 70 + "x,y\n" + BODY,
    "comments": '# one, "two\nx,y\n1.5,10\n# a, b\n2.5,20\n#9,9\n-3,45\n',
    "commented header": "# made by a script\n# x y\n1.5 10\n2.5 20\n-3 45\n",
    "labelled header": "Model: two terms\n\nData:  x   y\n1.5 10\n2.5 20\n-3 45\n",
    "sep line": "sep=:\nx:y\n1.5:10\n2.5:20\n-3:45\n",
    "units": "x,y\nmm,kg\n" + BODY,
    "some units": "x,y\n,[N]\n" + BODY,
    "no units": "x,y\n-,-\n" + BODY,
    "accounts": "x,y\n１.５,10\n2.5,20\n3.0-,45\n",
    "units in words": "x,y\nCelsius,kilopascal\n" + BODY,
    "a logger's three rows": "TOA5,CR1000\nx,y\nVolts,Deg C\nAvg,Avg\n" + BODY,
    "units and remarks": "x\ty\ns\tN\n\tsample A\n" + BODY.replace(",", "\t"),
    "padding with NUL": "x,y\n" + BODY + "\0",
    "group names": "Inputs,Outputs\nx,y\n" + BODY,
    "empty rows": "\n\nx,y\n\n1.5,10\n,\n2.5,20\n   \n-3,45\n,\n,\n\n",
    "empty columns": ",x,,y,,\n,1.5,,10,,\n,2.5,,20,,\n,-3,,45,,\n",
    "separators after the data only": "x,y\n1.5,10,\n2.5,20,\n-3,45,\n",
    "separator after the header only": "x,y,\n" + BODY,
    "total": "x,y\n" + BODY + "Total,75\n",
    "several summaries": "x,y\n" + BODY + "\nMean,25\nMax,45\n",
    "closing remark": "x,y\n" + BODY + "\nSource: the lab\n",
    "typography": "x,y\n+1.5,1e1\n250%,$20\n−3,4.5D+01\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(form):
    assert_reads(SAME_TABLE[form], XY)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(encoding):
    assert list(read(("°C,µm\n" + BODY).encode(encoding))) == ["°C", "µm"]


def test_a_byte_that_windows_1252_lacks():
    assert list(read(b"\xb0C,a\x81\n" + BODY.encode())) == ["°C", "a\ufffd"]


def test_another_encoding_is_named():
    assert list(read(("масса,y\n" + BODY).encode("cp1251"), encoding="cp1251")) == ["масса", "y"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BODY, UNNAMED),
        ("A title\n\n" + BODY, UNNAMED),
        ("My first run\n1.5 10\n2.5 20\n-3 45\n", UNNAMED),
        ("-40,45000\n-30,26000\n", {"x1": [-40, -30], "x2": [45000, 26000]}),
        ("t,r\n-40,45000\n-30,26000\n", {"t": [-40, -30], "r": [45000, 26000]}),
        ("Thermistor\n-40,45000\n0,9000\n", {"x1": [-40, 0], "x2": [45000, 9000]}),
        ("x,y,Comment\n1,2\n3,4,ok\n", {"x": [1, 3], "y": [2, 4], "Comment": [NAN, "ok"]}),
        ("a,b\n#DEEL/0!,1\nErr:502,2\n3,---\n", {"a": [NAN, NAN, 3], "b": [1, 2, NAN]}),
        ("1,5 200,5\n2,5 300,5\n", {"x1": [1.5, 2.5], "x2": [200.5, 300.5]}),
        ("1,,3\n", {"x1": [1], "x2": [NAN], "x3": [3]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("wind speed\n1\n2\n", {"wind speed": [1, 2]}),
        ("a,b\n1,2\n", {"a": [1], "b": [2]}),
        ("a;b\n1.234,5;1 000\n7;2.000\n", {"a": [1234.5, 7], "b": [1000, 2000]}),
        ('a,b\n"1,234.5",(2.5)\n7,"1,000"\n', {"a": [1234.5, 7], "b": [-2.5, 1000]}),
        ("a;b\n1,5;0.25\n2,5;1.125\n", {"a": [1.5, 2.5], "b": [0.25, 1.125]}),
        ("a,b\nNA,?\n#DIV/0!,2\n3, n/a\n", {"a": [NAN, NAN, 3], "b": [NAN, 2, NAN]}),
        ("c,y\nDE,1\nNA,2\nFR,3\n", {"c": ["DE", "NA", "FR"], "y": [1, 2, 3]}),
        ("c,y\nred,1\nNA,2\nNone,3\n", {"c": ["red", NAN, "None"], "y": [1, 2, 3]}),
        ("#,c\n1,#f00\n2,#0f0\n", {"#": [1, 2], "c": ["#f00", "#0f0"]}),
        ("c,y\n#f00,1\n#0f0,2\n", {"c": ["#f00", "#0f0"], "y": [1, 2]}),
        ('c,y\n"a\n# b",1\nd,2\n', {"c": ["a\n# b", "d"], "y": [1, 2]}),
        ("c\ty\nrun 1\t5\nrun 2\t6\n", {"c": ["run 1", "run 2"], "y": [5, 6]}),
        ("Time (s) Load (N)\n1 2\n3 4\n", {"Time (s)": [1, 3], "Load (N)": [2, 4]}),
        ('"a" "b"\n"r" 1 2\n"s" 3 4\n', {"unnamed_1": ["r", "s"], "a": [1, 3], "b": [2, 4]}),
        (",y\n0,5\n1,6\n", {"unnamed_1": [0, 1], "y": [5, 6]}),
        ("400,410,y\n.1,.2,3\n.3,.1,4\n", {"400": [0.1, 0.3], "410": [0.2, 0.1], "y": [3, 4]}),
        ("0,1,2\n.1,.2,.5\n", {"0": [0.1], "1": [0.2], "2": [0.5]}),
        ("sky,play\nsun,yes\nrain,no\n", {"sky": ["sun", "rain"], "play": ["yes", "no"]}),
        ("e,x\np,x\ne,b\n", {"x1": ["e", "p", "e"], "x2": ["x", "x", "b"]}),
        ("x,y\nabc,1\n2,2\n3,3\n4,5\n", {"x": ["abc", 2, 3, 4], "y": [1, 2, 3, 5]}),
        ("sex,size\nM,L\nF,S\n", {"sex": ["M", "F"], "size": ["L", "S"]}),
        ("x,y\n1,2\na,a\n3,4\n5,6\n7,8\n", {"x": [1, "a", 3, 5, 7], "y": [2, "a", 4, 6, 8]}),
        ("id,y\nA1,5\nA2,6\n3,7\n4,8\n5,9\n", {"id": ["A1", "A2", 3, 4, 5], "y": [5, 6, 7, 8, 9]}),
        ("c,y\nal,5\nbo,absent\ncy,7\n", {"c": ["al", "bo", "cy"], "y": [5, "absent", 7]}),
        (
            'c,y,d\n"a b\nc",1,e\nd,2,"f\ng"\n',
            {"c": ["a b\nc", "d"], "y": [1, 2], "d": ["e", "f\ng"]},
        ),
        (
            "m,c\n4.5,fe\n,gd\n7.5,bo\n9.5,gb\n",
            {"m": [4.5, NAN, 7.5, 9.5], "c": ["fe", "gd", "bo", "gb"]},
        ),
        ("c\nred\ndark red\n", {"c": ["red", "dark red"]}),
        ('n,c\n1,a "b\n2,5" x\n', {"n": [1, 2], "c": ['a "b', '5" x']}),
        ("n,sag,sag\n1,2,3\n", {"n": [1], "sag": [2], "sag_2": [3]}),
        (
            "m;f\n(1,2);0,5\n(2,1);(1,5)\n(2,2);2\n",
            {"m": ["(1,2)", "(2,1)", "(2,2)"], "f": [0.5, -1.5, 2]},
        ),
        ("steel,V\n316L,2L\n304L,5L\n", {"steel": ["316L", "304L"], "V": [2, 5]}),
        ("E,n\n14.4 ± 0.5,1\n9+/-1,2\n", {"E": [14.4, 9], "n": [1, 2]}),
        ("Pb,n\n<0.8,1\n2.5,2\nn.d.,3\n", {"Pb": ["<0.8", 2.5, "n.d."], "n": [1, 2, 3]}),
        (
            "t,at\n00:05:00,09:00\n25:10:00.5,09:30\n",
            {"t": [300, 90600.5], "at": ["09:00", "09:30"]},
        ),
        ("c,y\nc,1\nc,2\nd,4\n", {"c": ["c", "c", "d"], "y": [1, 2, 4]}),
        ("x,y\n1,\n2,\n", {"x": [1, 2], "y": [NAN, NAN]}),
        ("c,y\nM,\nF,2\nM,3\n", {"c": ["M", "F", "M"], "y": [NAN, 2, 3]}),
        ("c,y\ngood,1\npoor,9\naverage,2\n", {"c": ["good", "poor", "average"], "y": [1, 9, 2]}),
    ],
)
def test_reads(text, expected):
    assert_reads(text, expected)


def test_what_comes_after_the_sample_is_read_as_carefully():
    rows = "".join(f"{k};{k}\n" for k in range(3000))
    assert read(f"a;b\n{rows}1,5;2;;;\n").iloc[-1].tolist() == [1.5, 2]
    late = "a;b\n" + "1;\n" * 3000 + "2;1,234\n3;0,5\n"
    assert read(late)["b"].dropna().tolist() == [1.234, 0.5]
    for last in ("1;2;3", "1"):
        with pytest.raises(InputError, match="row 3002 has"):
            read(f"a;b\n{rows}{last}\n7;8\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3\n4,5\n", "row 3 has 1 cell"),
        ("x,y\n1,2,3\n4,5\n6,7\n", "row 2 has 3 cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "row 2 has 4 cells"),
        ("x,y,z\n1,2,3\n4,5,6\n7,8", "row 4 has 2 cells"),
        ("x,y,\n1,2,\n4,5,6,\n7,8,\n", "row 3 has 4 cells"),
        ("x y z\n1 2 3\n4   6\n7 8 9\n", "row 3 has 2 cells"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "row 1 has 2 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "row 3 opens a quote"),
        ("x,y\n1,2\na,b\n3,4\n5,6\n7,8\n", "another in rows 3 to 6"),
        ("a\tb\n1,234\t5\n2,345\t6\n", "--decimal"),
        ("a;b\n1.234;5\n2.345;6\n", "--decimal"),
        ('{"format": 1}', "not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + np.random.default_rng(0).bytes(500), "not a table"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_long_file_that_is_clean_but_for_one_row():
    rows = "c,x\n" + "tin,1.5\nzinc,2\n" * 1500
    assert read(rows + ",4\n").iloc[-1].isna().tolist() == [True, False]
    assert read(rows + "tin,\ntin,5\n")["x"].isna().sum() == 1
    for odd in ("c,x\n", "\n", "# tin,3\n", "Paused: door open\n"):
        assert len(read(rows + odd + "tin,5\n" * 3)) == 3003


def test_empty_and_irregular_rows_after_the_sample(monkeypatch):
    spaced = "a,b\r\r\n" + "1.5,2\r\r\n" * 1500 + "Paused\r\r\n" + "2.5,3\r\r\n" * 20 + ",\n" * 50
    assert read(spaced)["b"].tolist() == [2] * 1500 + [3] * 20
    monkeypatch.setattr(limits, "IRREGULAR_ROWS", 10)
    with pytest.raises(InputError, match="from row 3002 on, 20 rows"):
        read("a,b\n" + "1,2\n" * 3000 + "1,2,3\n" * 20)


def test_labels_that_look_like_numbers_stay_as_written():
    text = "code,y\n" + "007,1\n7,2\n1.50,3\n" * 4
    table = open_table(io.StringIO(text), Options(), labels=["Code"])
    assert table.frame["code"].unique().tolist() == ["007", "7", "1.50"]


def test_a_missing_file_names_its_neighbour(tmp_path):
    (tmp_path / "data.csv").touch()
    with pytest.raises(InputError, match=r"no such file.*data\.csv"):
        read_table(tmp_path / "dta.csv")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a\tb\n1,234\t5\n", {"decimal": "comma"}, {"a": [1.234], "b": [5]}),
        ("a\tb\n1,234\t5\n", {"decimal": "."}, {"a": [1234], "b": [5]}),
        ("x:y\n1:2\n", {"separator": ":"}, {"x": [1], "y": [2]}),
        ("7,8\n1,2\n", {"header": True}, {"7": [1], "8": [2]}),
        ("a,b\nc,d\n", {"header": False}, {"x1": ["a", "c"], "x2": ["b", "d"]}),
        ("1,2\n3,4\n5,6\nx,y\n" + BODY, {"skip": 3}, XY),
        ("x,y\nfurlongs,stone\n" + BODY, {"units": True}, XY),
        ("By,Ann\nt,V\n1,2\n", {"units": False}, {"t": [1], "V": [2]}),
        ("x,y\n" + BODY + "9,9,9\n\n", {"footer": 1}, XY),
        ("c,y\n#a,1\nb,2\n", {"comments": True}, {"c": ["b"], "y": [2]}),
        ("c,y\n# a,1\nb,2\n", {"comments": False}, {"c": ["# a", "b"], "y": [1, 2]}),
    ],
)
def test_each_guess_can_be_overruled(text, options, expected):
    assert_reads(text, expected, **options)


def test_totals_are_never_data_without_a_word():
    unlabelled = "a,b\n1,5\n2,6\n3,7\n4,9\n10,27\n"
    assert len(read(unlabelled)) == 4
    assert "row 6" in notes(unlabelled)
    assert len(read(unlabelled, footer=0)) == 5
    assert "'Subtotal' in row 4" in notes("c,y\na,1\nb,2\nSubtotal,8\nc,4\n")
    assert notes("x,y\n" + BODY) == ""
    assert notes("n,t\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(14))) == ""


def test_a_guess_from_the_separator_alone_is_noted():
    assert "'1,234' in 'a' as 1234" in notes('a,b\n"1,234",5\n')
    assert "'1,234' as 1.234" in notes("a;b\n1,234;5\n")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a;b\n1.234;0,5\n2.345;1,5\n", "'1.234' in 'a' as 1234"),
        ("a\tb\n0.5\t1\n1,234\t2\n", "'1,234' in 'a' as 1234"),
        ("a,b\n12%,1\n15,2\n18%,3\n", "both '12%'"),
        ("x\n1,5\n2,25\n", "--separator comma"),
        ('c,y\na,1\n",2\n",3\nd,4\n', "in row 3, the quoted text"),
        ("x,y\n" + BODY + "#####,1\n# a remark\n4,5\n#6,7\n8,1\n", "row 5 and 1 more"),
        ("c,y\na,1\nb,2\na,4\nStd dev,7.5\n", "'Std dev' in row 5"),
        ("c,y\na,1\na,2\na Total,9\nb,4\n", "'a Total' in row 4"),
        ("a,b\n1,1\n2,4\n3,9\n4,16\n\n2.5,7.5\n", "left out row 7"),
        ("Rig 4\n\nx,y\n" + BODY, "row 3 ('x', 'y')"),
    ],
)
def test_no_risky_guess_is_silent(text, note):
    assert note in notes(text)


def test_no_note_when_the_file_or_a_flag_settles_it():
    assert notes('a,b\n"1,234",1\n"2,345.5",2\n') == ""
    assert notes('a,b\n"1,234",1\n', decimal="point") == ""
    assert notes("x,y\n" + BODY + "# a remark\n4,5\n") == ""
