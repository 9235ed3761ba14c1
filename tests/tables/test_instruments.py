"""The layouts in which instruments and simulators write their results."""

# ruff: noqa: E501 (one case to a line)

import io
import re

import numpy as np
import pandas as pd
import pytest

from glassnet import InputError, read_table
from glassnet.tables.options import Options
from glassnet.tables.table import open_table

NAN = float("nan")
T = [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75]
A = [1.5, -2.25, 3.5, 0.75, -1.25, 4.5, 2.75, -0.5]
B = [0.25, 0.5, -0.75, 1.75, 0.5, -1.5, 2.25, 1.25]
N = list(range(1, 9))


def rows(template, times=1):
    """One line for each row, with {n}, {t}, {a} and {b} filled in."""
    lines = (template.format(n=n, t=t, a=a, b=b) for n, t, a, b in zip(N, T, A, B, strict=True))
    return "".join(f"{line}\n" for line in lines) * times


def beside(left, template, right=None):
    def side(cells):
        return cells[:-1] + cells[-1:] * 16

    lines = zip(side(left), rows(template, 2).splitlines(), side(right or [""]), strict=False)
    return "".join("".join(parts) + "\n" for parts in lines)


def check(text, expected, **options):
    found = read_table(io.StringIO(text), **options)
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected), check_dtype=False)


def notes(text):
    return " ".join(open_table(io.StringIO(text), Options()).notes)


TAB, SPACED = rows("{t},{a},{b}"), rows("{t} {a} {b}")
LEFT, RIGHT = rows("{t:<12}{a:<12}{b}"), rows("{t:12.2f}{a:12.2f}{b:12.2f}")
HEADERS = {
    "numbered channels": ("x-axis,1,2\nsecond,Volt,Volt\n" + TAB, "x-axis|1|2"),
    "channels out of order": ("x-axis,4,2\ns,V,V\n" + TAB, "x-axis|4|2"),
    "a channel and a function": ("Scope 7\n\nx-axis,3,Math 1\nsecond,Volt,A\n" + TAB, "x-axis|3|Math 1"),
    "a logger's channels": ("Time;101;102\ns;°C;°C\n" + TAB.replace(",", ";"), "Time|101|102"),
    "spaced channels": ("time 1 2\ns V V\n" + SPACED, "time|1|2"),
    "settings, then short names": ("Gain,2,4\nt,V,A\n" + TAB, "t|V|A"),
    "settings in the header": (
        "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-1e-3,4e-8\n" + rows("{t},{a},{b},"),
        "X|CH1|CH2",
    ),
    "the same, from a spreadsheet": (
        "X,CH1,CH2,Start,Increment\nSequence,VOLT,VOLT,-1e-3,4e-8\n" + rows("{t},{a},{b},,"),
        "X|CH1|CH2",
    ),
    "the same, in unknown units": (
        "X,CH1,CH2,Start,Increment,\nSequence,Unknown,Logic,-1e-3,4e-8\n" + rows("{t},{a},{b},"),
        "X|CH1|CH2",
    ),
    "names with no data": ("t,a,b,flag,status\n" + TAB, "t|a|b"),
    "commas in names": ("Time, s,Load, N,Gap (min,max)\n" + TAB, "Time, s|Load, N|Gap (min,max)"),
    "per cent signs": ("% Model: plate\n% Nodes: 8\n% t a b\n" + SPACED, "t|a|b"),
    "per cent signs and commas": ("% Model,plate\n% Nodes,8\n% X,Y,T (K)\n" + TAB, "X|Y|T (K)"),
    "one per cent sign": ("%t,a,b\n" + TAB, "t|a|b"),
    "a percentage": ("% Fe,% Cu,b\n" + TAB, "% Fe|% Cu|b"),
    "a percentage among spaces": ("%C %Mn b\n" + SPACED, "%C|%Mn|b"),
    "slashes": ("// run 4\n//t\ta\tb\n" + TAB.replace(",", "\t"), "t|a|b"),
    "exclamation marks": ("! analyser\n! freq re im\n!\n" + SPACED + "! end\n", "freq|re|im"),
    "semicolon marks": ("; t a b\n" + SPACED, "t|a|b"),
    "commented units": ("# t a b\n# (s) (V) (deg C)\n# -------\n" + SPACED, "t|a|b"),
    "units under a comment": ("# t,a,b\nms,mV,mV\n" + TAB, "t|a|b"),
    "a comment above short names": ("# Rig four again\nt V A\n" + SPACED, "t|V|A"),
    "a labelled comment": ("# Columns: t, a, b\n" + SPACED, "t|a|b"),
    "a list of variables": ('VARIABLES = "t", "a", "b"\n' + SPACED, "t|a|b"),
    "commented units in names": ("# Time (s) Load (N) Gap [mm]\n" + SPACED, "Time (s)|Load (N)|Gap [mm]"),
    "qualified names": (
        "% x          u (m/s) @ t=0, p=1 u (m/s) @ t=0.5, p=1\n" + LEFT,
        "x|u (m/s) @ t=0, p=1|u (m/s) @ t=0.5, p=1",
    ),
    "long names that run on": (
        "% x          Total displacement (m) Von Mises stress (N/m^2)\n" + LEFT,
        "x|Total displacement (m)|Von Mises stress (N/m^2)",
    ),
    "a probe's name": (
        "% Time (s)   Heat (K), Point: (0, 1) Heat (K), Point: (0, 2)\n" + LEFT,
        "Time (s)|Heat (K), Point: (0, 1)|Heat (K), Point: (0, 2)",
    ),
    "numbers in names": ("Time Sensor 1 Sensor 2\n" + SPACED, "Time|Sensor 1|Sensor 2"),
    "wide gaps": ("Run time   Sensor 1   Wind speed\n" + SPACED, "Run time|Sensor 1|Wind speed"),
    "left-aligned": ("Time passed Wind speed  Air heat\n" + LEFT, "Time passed|Wind speed|Air heat"),
    "right-aligned": ("        time  Wind speed Air density\n" + RIGHT, "time|Wind speed|Air density"),
    "some units": ("        time        load         gap\n         (s)                    (mm)\n" + RIGHT, "time|load|gap"),
    "a rule": ("  alpha Top Xtr Bot Xtr\n  ----- ------- -------\n" + SPACED, "alpha|Top Xtr|Bot Xtr"),
    "a rule over fewer columns": (
        "   alpha       Top Xtr\n ----------- -----------\n" + RIGHT,
        "alpha|Top Xtr|unnamed_3",
    ),
    "assignments as names": ("nm,T=300,T=310\n" + TAB, "nm|T=300|T=310"),
    "assignments after the names": ("t,a,b,t0 = -5e-3,step = 1e-6,\n" + rows("{t},{a},{b},,,"), "t|a|b"),
    "units, some unknown, behind a mark": ("#t a b\n#lap m/s m/s\n" + SPACED, "t|a|b"),
    "a mark on every name": ("#t\t\t#a\t\t#b\n" + TAB.replace(",", "\t"), "t|a|b"),
    "a quoted number sign": ('"Plot: 4"\n"#","a","b"\n' + TAB, "#|a|b"),
    "quoted names in brackets": ('"report"\n("t" "drag force" "b")\n' + SPACED, "t|drag force|b"),
    "a name with a number, then a unit": ("% f (Hz) S, 11 part (dB) Loss (1)\n" + SPACED, "f (Hz)|S, 11 part (dB)|Loss (1)"),
    "two rows of units": ("t,a,b\nsec,Volts,mm\ns,V,m\n" + TAB, "t|a|b"),
    "settings under the table": ("t,a,b\n" + TAB + "\nSample 1\nOperator: me\nSlit,2.0\n" * 9, "t|a|b"),
    "a list of settings and no header": ("Format,1.0B,\nMode,Fast,\nPoints,8,\nData,,\n" + TAB, "x1|x2|x3"),
    "names over two rows": ("Run,Air,Air\ntime,time,speed\n" + TAB, "Run time|Air time|Air speed"),
    "groups over repeated names": (",Left,Right\nt,gap,gap\ns,mm,mm\n" + TAB, "t|Left gap|Right gap"),
    "a gap above the units": ("t,a,b\n,,\n,[kPa],[l/min]\n" + TAB, "t|a|b"),
    "units, then limits": ("t,Cu,Na\n,mg/kg,mg/kg\n,0.2 mg/kg,0.06 mg/kg\n" + TAB, "t|Cu|Na"),
    "gains above the units": ("Time,Load,Disp\nGain,10,10\ns,kN,mm\n" + TAB, "Time|Load|Disp"),
    "channel settings above": ("Channel,1,2\nRange,10V,5V\nNo.,Left,Right\n" + TAB, "No.|Left|Right"),
    "declared attributes": ("@relation r\n@attribute 'film um' real\n@attribute a real\n@attribute b real\n@data\n" + TAB, "film um|a|b"),
    "numbered signals": ("Mass,5.2\nSig1,Time (min)\nSig2,Heat\nSig3,Flow\nBy,me\nStart\n" + TAB, "Time (min)|Heat|Flow"),
    "a smaller table above": ("Results\nE,Rm,A\n200,30,4\n\nt,a,b\n" + TAB, "t|a|b"),
    "a report round the table": ("Created 4 atoms\n t a b\n" + SPACED + "Loop time 0.7 on 1 procs\n\nPair 0.6 0.6\n", "t|a|b"),
    "a list of commands": ('@ view 0.1, 0.2\n@ s0 legend "a"\n@ s1 legend "b"\n' + SPACED, "x1|x2|x3"),
    "a fitted line below": ("t,a,b\n" + TAB + "\ngradient,0.52,\noffset,1.2,\n", "t|a|b"),
    "settings above": ("Rate = 100\nGain = 2\nt a b\n" + SPACED, "t|a|b"),
}  # fmt: skip


@pytest.mark.parametrize("form", HEADERS)
def test_headers(form):
    text, names = HEADERS[form]
    check(text, dict(zip(names.split("|"), (T, A, B), strict=True)))


def test_one_channel():
    check("x-axis,1\nsecond,Volt\n" + rows("{t},{a}"), {"x-axis": T, "1": A})
    check("x-axis,1\nsecond,Volt\n-1,\n" + rows("{t},{a}"), {"x-axis": [-1, *T], "1": [NAN, *A]})
    check("CH1,Start,Increment,\nVolt,-1e-3,1e-4\n" + rows("{a},"), {"CH1": A})
    check("x-axis,1,2\nsecond,Volt,Volt\n" + TAB, {"x-axis": T, "1": A, "2": B}, skip=0)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("quote", ['"', ""])
@pytest.mark.parametrize("label", ["{n}", "r{n}"])
def test_r_puts_no_name_over_its_row_names(separator, quote, label):
    text = "'a' 'b'\n" + rows("'" + label + "' {a} {b}")
    labels = N if label == "{n}" else [f"r{n}" for n in N]
    check(text.replace(" ", separator).replace("'", quote), {"unnamed_1": labels, "a": A, "b": B})


def test_r_may_have_dates_for_row_names():
    days = [f"2024-05-0{n}" for n in N]
    check('"a" "b"\n' + rows('"2024-05-0{n}" {a} {b}'), {"unnamed_1": days, "a": A, "b": B})


SETTINGS = ["Length,16,,", "Interval,2e-3,,", ",,,", "Source,CH1,,", "Unit,V,,", ",,,"]
WITH_UNITS = ['"Length",16,"Points",', '"Interval",2e-3,s,', '"Trigger",8,"Samples",', '"",,,']
TWICE = {"x1": T * 2, "x2": A * 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (beside(SETTINGS, "{t},{a},"), TWICE),
        (beside(WITH_UNITS, "{t},{a}"), TWICE),
        (beside(SETTINGS, "{t},{a}").replace(",", "\t"), TWICE),
        (beside(SETTINGS, "{t},{a},,", [f"{s}1,2" for s in SETTINGS]), TWICE | {"x3": 1, "x4": 2}),
        ("x1,x2,,,\n" + beside([""], "{t},{a}", [",,Gain,5", ",,Rig,B", ",,,"]), TWICE),
        ("x1,x2,,Rate,9\n" + beside([""], "{t},{a}", [",,Gain,5", ",,Rig,B", ""]), TWICE),
        ("Setting,Value,,x1,x2\n" + beside(SETTINGS, "{t},{a}"), TWICE),
    ],
)
def test_settings_beside_the_data(text, expected):
    check(text, expected)
    assert "list settings" in notes(text)


def test_sparse_columns_are_not_settings():
    named = "t,a,event,size\n" + beside([""], "{t},{a}", [",start,5", ",knock,7", ",,"])
    assert list(read_table(io.StringIO(named))) == ["t", "a", "event", "size"]
    grouped = beside(["tin,5,", ",,", ",,", "zinc,7,", ",,"], "{t},{a}")
    assert read_table(io.StringIO(grouped)).shape == (16, 4)


@pytest.mark.parametrize("separator", ["\t", ",", " "])
@pytest.mark.parametrize(
    ("first", "second", "stepped"),
    [
        ("t|a\nStep Information: R=100  (Run: 1/2)", "Step Information: R=2.2K  (Run: 2/2)", {"R": [100, 2200]}),
        ("t|a\nStep: C=4.7µ L=1m (1/2)", "Step: C=10n L=1Meg (2/2)", {"C": [4.7e-6, 1e-8], "L": [1e-3, 1e6]}),
        ("t|a\nVg = 1.5 V", "\nVg = -2 V", {"Vg": [1.5, -2]}),
        ("t|a\nT=300K", "T=310K", {"T": [300, 310]}),
        ("t|a\nGate voltage: 1", "Gate voltage: 2", {"Gate voltage": [1, 2]}),
        ("t|a\nalloy=tin", "alloy=zinc", {"alloy": ["tin", "zinc"]}),
        ("# t|a\n# p = 1", "\n\n# p = 2", {"p": [1, 2]}),
        ("# rig = 4\n# p = 1\n# q = 5\nt|a", "# rig = 4\n# p = 2\n# q = 6\nt|a", {"p": [1, 2], "q": [5, 6]}),
        ("Load = 10\nt|a\ns|mm", "\nLoad = 20\nt|a\ns|mm", {"Load": [10, 20]}),
        ("Load|10\nt|a", "\nLoad|20\nt|a", {"Load": [10, 20]}),
        ("Heat|25|degC\nt|a", "\nHeat|50|degC\nt|a", {"Heat": [25, 50]}),
        ("[Speed 900 rpm]\nt|a", "\n[Speed 1500 rpm]\nt|a", {"Speed": [900, 1500]}),
        ("[p=1]\nt|a", "\n[p=2]\nt|a", {"p": [1, 2]}),
        ("BEGIN\n VAR vg 0.5\n VAR vb 0\n #t|a", "END\n\nBEGIN\n VAR vg 1\n VAR vb 0\n #t|a", {"VAR vg": [0.5, 1]}),
        ('t|a\nZONE T="Re=100" I=8', 'ZONE T="Re=200" I=8', {"ZONE T": ["Re=100", "Re=200"]}),
        ("t|a\nStep: R=1 C=5", "Step: R=2 C=5", {"R": [1, 2]}),
        ("t|a", "t|a", {}),
        ("Started|09:00\nEnd_of_Header\nt|a", "\nStarted|09:05\nEnd_of_Header\nt|a", {}),
    ],
)  # fmt: skip
def test_sections(separator, first, second, stepped):
    text = f"{first}\n{rows('{t}|{a}')}{second}\n{rows('{t}|{b}')}".replace("|", separator)
    check(text, {"t": T * 2, "a": A + B} | {k: np.repeat(v, 8) for k, v in stepped.items()})
    assert re.search("made a column|header starts again", notes(text))


def test_sections_of_any_length():
    long = rows("{t}\t{a}", 300)
    found = read_table(io.StringIO(f"t\ta\nStep: R=1\n{long}Step: R=2\n{long}"))
    assert found["R"].tolist() == [1] * 2400 + [2] * 2400
    found = read_table(io.StringIO(f"t\ta\nLoad: 1\n{long}Load: 2\n{long}"))
    assert found["Load"].tolist() == [1] * 2400 + [2] * 2400
    check("t\ta\nStep: R=5 (1/1)\n" + rows("{t}\t{a}"), {"t": T, "a": A, "R": 5})
    short = "t\ta\n" + rows("Step: R={n}k\n{t}\t{a}")
    check(short, {"t": T, "a": A, "R": [1000 * n for n in N]})


def test_sections_of_two_rows_under_their_own_headers():
    text = rows("Load = {n}\nt,a\ns,mm\n0,{a}\n1,{b}\n")
    check(text, {"t": [0, 1] * 8, "a": np.ravel([A, B], "F"), "Load": np.repeat(N, 2)})


@pytest.mark.parametrize("separator", ["\t", ",", "     "])
def test_a_stepped_value_in_the_header_of_each_section(separator):
    text = f"t|S (w=2)\n{rows('{t}|{a}')}\nt|S (w=2.5)\n{rows('{t}|{b}')}".replace("|", separator)
    check(text, {"t": T * 2, "S (w=2)": A + B, "w": [2] * 8 + [2.5] * 8})


def test_a_list_of_settings_over_each_channel():
    above = "Length,8,Length,8\nSource,CH1,Source,CH2\nMode,Fast,Mode,Fast\nData,,Data,\n"
    check(above + rows("{t},{a},{n},{b}"), {"x1": T, "x2": A, "x3": N, "x4": B})


def test_a_repeated_header_that_ends_in_a_number_is_no_heading():
    text = f"t   Sensor 1\nR=1\n{rows('{t} {a}')}t   Sensor 1\nR=2\n{rows('{t} {b}')}"
    check(text, {"t": T * 2, "Sensor 1": A + B, "R": [1] * 8 + [2] * 8})


def test_commented_settings_are_no_header():
    check("#Acq. time (s)=\t10\n#Laser=\t532\n" + rows("{t}\t{a}"), {"x1": T, "x2": A})


def test_rows_may_stop_short_of_columns_that_few_fill():
    text = "t,a,event\n-1,0.5,start\n" + rows("{t},{a}")
    check(text, {"t": [-1, *T], "a": [0.5, *A], "event": ["start"] + [NAN] * 8})
    assert "stop short of 'event'" in notes(text)


def test_numbers_as_older_programs_print_them():
    check(
        "t,a\n1,- 2.5\n2,-1.#IND\n3,-nan(ind)\n4,+ 1.5\n", {"t": N[:4], "a": [-2.5, NAN, NAN, 1.5]}
    )


@pytest.mark.parametrize("unit", [" cc", " Å", " Kgs", " fl oz", " sq ft", "″", " mTorr"])
def test_a_few_quantities_in_a_less_common_unit(unit):
    check(f"q,n\n12{unit},1\n16{unit},2\n", {"q": [12, 16], "n": [1, 2]})


def test_a_comment_in_the_middle_and_labels_with_equals_signs_start_no_section():
    check("t,a\n0,1\n1,2\n# gain = 2\n2,4\n", {"t": [0, 1, 2], "a": [1, 2, 4]})
    check("dose,a\n" + rows("d={n},{a}"), {"dose": [f"d={n}" for n in N], "a": A})


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{t}\t({a:e}dB,{b:e}°)", ("V(out)_dB", "V(out)_deg")),
        ("{t}\t{a:e},{b:e}", ("V(out)_1", "V(out)_2")),
        ("{t}\t{a}{b:+}i", ("V(out)_real", "V(out)_imag")),
        ("{t}\t({a}, {b})", ("V(out)_1", "V(out)_2")),
    ],
)
def test_pairs_in_one_cell(template, names):
    expected = {"Freq.": T, names[0]: A, names[1]: B}
    check("Freq.\tV(out)\n" + rows(template), expected)
    check(
        "Freq.\tV(out)\nStep Information: R=1  (Run: 1/1)\n" + rows(template), expected | {"R": 1}
    )


def test_a_spoilt_pair_stays_as_a_stray_cell():
    spoilt = "(-1.#INFdB,0°)"
    text = f"f\tV\n-1\t{spoilt}\n" + rows("{t}\t({a}dB,{b}°)")
    check(text, {"f": [-1, *T], "V_dB": [spoilt, *A], "V_deg": [spoilt, *B]})


def test_each_channel_may_have_its_own_time():
    check("t,a,t,b\n" + rows("{t},{a},{n},{b}"), {"t": T, "a": A, "t_2": N, "b": B})
    check(
        "nm,Abs,nm,Abs\n" + rows("-{n},{a},-{n},{b}"),
        {"nm": -np.array(N), "Abs": A, "nm_2": -np.array(N), "Abs_2": B},
    )


def test_quantities_are_numbers():
    check("m,v\n" + rows("{n} g,{a}V"), {"m": N, "v": A})
    check("m;n\n1,5 kg;1\n1,250 kg;2\n", {"m": [1.5, 1.25], "n": [1, 2]})
    check("mass (g)\n" + rows("{n} g"), {"mass (g)": N})
    check("m,n\n900 g,1\n1.2 kg,2\n", {"m": ["900 g", "1.2 kg"], "n": [1, 2]})


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("t,a\n" + rows("{t},{a},{b},{n}"), (8, 4)),
        ("t,a,b\n" + TAB + "2,3\n\nStopped\nGrips,wedge\n", (8, 3)),
        ("t,a,b\n" + TAB + "\nu,v\n" + rows("{a},{b}") + rows("{n},{b}")[:30], (8, 3)),
    ],
)
def test_a_refusal_gives_flags_that_read_the_file(text, shape):
    with pytest.raises(InputError) as refusal:
        read_table(io.StringIO(text))
    advice = re.search(r"--(skip|footer) (\d+)( --no-header)?", str(refusal.value))
    options = {advice[1]: int(advice[2]), "header": False if advice[3] else None}
    assert read_table(io.StringIO(text), **options).shape == shape


def test_a_header_that_cannot_be_split_is_named():
    assert "if row 1 is one, give it 3 names" in notes("run time wind speed power\n" + SPACED)


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "cp1250"])
def test_another_encoding_gets_a_note(encoding):
    name = "tloušťka" if encoding == "cp1250" else "温度"
    data = f"{name},a,b\n{TAB}".encode(encoding)
    assert "--encoding" in open_table(io.BytesIO(data), Options()).notes[0]
    table = open_table(io.BytesIO(data), Options(encoding=encoding))
    assert (table.frame.columns[0], table.notes) == (name, [])


@pytest.mark.parametrize("filler", ["x", "word ", "a,"])
def test_a_long_cell(filler):
    long = (filler * 140_000).strip()
    text = "t;log\n" + rows("{t};ok") + f"2.5;{long}\n"
    check(text, {"t": [*T, 2.5], "log": ["ok"] * 8 + [long]})


def test_sections_with_titles_get_a_column():
    expected = {"t": T * 2, "a": A + B, "section": ["Steel"] * 8 + ["Brass"] * 8}
    check(f"Steel\nt,a\n{rows('{t},{a}')}\nBrass\nt,a\n{rows('{t},{b}')}", expected)
    check(f"t,a\nSteel,\n{rows('{t},{a}')}Brass,\n{rows('{t},{b}')}", expected)


def test_markers_of_numbers_are_told_from_rows_with_gaps():
    run, names = rows("{n},{t},{a},{b},{b}"), "n,t,a,b,c\n"
    assert len(read_table(io.StringIO(f"{names}1,8,,,\n,,,,1\n{run}2,8,,,\n,,,,1\n{run}"))) == 16
    assert len(read_table(io.StringIO(f"{names}{run}9,2,,,\n{run}"))) == 17


def test_the_wells_of_a_plate_name_its_columns():
    plate = np.random.default_rng(0).integers(900, size=(8, 12))
    lines = [
        f"{row},{','.join(map(str, cells))}" for row, cells in zip("ABCDEFGH", plate, strict=True)
    ]
    table = read_table(io.StringIO("\n".join([f"<>,{','.join(map(str, range(1, 13)))}", *lines])))
    assert table["12"].tolist() == plate[:, 11].tolist()


def test_two_tables_of_one_size_are_a_question():
    text = f"t,force\n{rows('{t},{a}')}\nt,travel\n{rows('{t},{b}')}"
    with pytest.raises(InputError, match=r"--skip 0, or read the second with --skip 10"):
        read_table(io.StringIO(text))
    check(text, {"t": T, "force": A}, skip=0)
    check(text, {"t": T, "travel": B}, skip=10)
