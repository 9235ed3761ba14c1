"""The user's own tables, in Chromium."""

from itertools import pairwise
from threading import Event

import numpy as np
import pandas as pd
import pytest
from playground.browsing import FLAT_OUT, expect
from playground.client import workbook

from glassnet.playground.table_file import TableFile

TAG = "<img src=x onerror=alert(1)>"
QUICK = f"data=circle&hidden=6&epochs=200&{FLAT_OUT}"
NAMES = [
    f"Pygoscelis {name} (from the Palmer Archipelago)"
    for name in ("adeliae", "antarctica", "papua")
]


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


def test_a_semicolon_file_with_markup_in_its_names(visit):
    tab = visit(QUICK)
    rows = "".join(f"{x},5;{x * x},25\n" for x in range(30))
    tab.upload(f"Trial 7\n\n{TAG};Höhe\n{rows}".encode("cp1252"), f"{TAG}.csv")
    tab.click("#play")
    assert tab.model().predict([20.5])[0] == pytest.approx(400.25, rel=0.1)
    tab.choose("#target", TAG)
    tab.click("#open-reading")
    assert (tab.value("#first-input"), tab["img"].count()) == ("Höhe", 1)

    other = visit(tab.address)
    assert "Drop a table" in other.text("#problem")
    other.upload(f"{TAG};Höhe\n{rows}".encode())
    assert other.value("#target") == TAG


def test_a_sheets_options_stay_with_it_and_go_into_the_link_and_the_model(visit):
    sheets = {
        "Monday": {"load": [1, 2, 4, 5], "heat": [5, 3, 9, 1]},
        "Tuesday": {"load": [1, -200, 4, 5, 7], "wear": [5, 3, 9, 1, 2]},
    }
    tab = visit()
    tab.upload(workbook(**sheets), "week.xlsx")
    assert "choose a “Sheet”" in tab.text("#problem")
    tab.click("#fix-reading")
    tab.choose("#read-sheet", "Monday")
    assert (tab.value("#sheet"), "--" in tab.text("#notes")) == ("Monday", False)
    tab.enter("#read-footer", "1")
    tab.choose("#read-sheet", "Tuesday")
    assert (tab.value("#read-footer"), tab["#preview tr"].count()) == ("", 6)
    tab.enter("#read-missing", "-200")
    tab.press("Escape")
    model = tab.model()
    assert model.predict([-200.0]) == model.predict([np.nan])

    tab.click("#open-home")
    other = visit(tab.value("#link").partition("#")[2])
    other.upload(workbook(**sheets), "week.xlsx")
    assert (other.value("#target"), other.loss) == ("wear", tab.loss)


def test_what_is_typed_while_the_dialog_refreshes_is_kept(visit, monkeypatch):
    tab, typed, read = visit(), Event(), TableFile.read
    tab.upload(csv(t=[1, 2, 3, 4, 5], v=[4, -200, 2, 6, 7]))
    tab.click("#open-reading")
    monkeypatch.setattr(TableFile, "read", lambda file: typed.wait(60) and read(file))
    tab.page.fill("#read-footer", "1")
    tab["#read-missing"].press_sequentially("-2")
    typed.set()
    expect(tab["#preview tr"]).to_have_count(5)
    tab.press("0", "0", "Enter")
    assert (tab.value("#read-missing"), "missing=-200" in tab.address) == ("-200", True)


def test_a_column_that_cannot_be_drawn_says_why(visit):
    days, labels = pd.date_range("2024-01-01", periods=60).astype(str), [*"abcdefghijklmno"] * 4
    tab = visit()
    tab.upload(csv(day=days, v=np.sin(np.arange(60))))
    assert "'day' cannot be drawn, since it holds dates" in tab.text("#problem")
    tab.upload(csv(day=days, site=labels, t=np.arange(60), v=np.sin(np.arange(60))))
    assert tab["#target option:disabled"].all_text_contents() == [
        "day (holds dates or times)",
        "site (has 15 labels, and the most is 8)",
    ]


def test_a_large_table_shows_its_first_rows_and_keeps_every_complete_one(visit):
    tab, t = visit(), np.arange(20_000)
    tab.upload(csv(t=t, v=np.where(t % 50, np.nan, t % 7)))
    tab.click("#open-reading")
    assert tab["#preview td:first-child"].all_text_contents() == list("01234")
    assert tab["#row option"].count() == 0.7 * 400


def test_a_refused_file_is_read_with_choices_made_on_the_page(visit):
    tab = visit()
    tab.upload(b"a;b\n1;2\n2;5\n3;4\n4;2;9;9\n5;6\n", "ragged.csv")
    problem = tab.text("#problem")
    assert ("ragged.csv" in problem, "--" in problem) == (True, False)
    tab.click("#fix-reading")
    tab.enter("#read-footer", "two")
    assert "whole number" in tab.text("#reading-problem")
    tab.enter("#read-footer", "2")
    assert (tab.text("#reading-problem"), tab.text("#table-name")) == ("", "ragged.csv")
    assert tab["#preview tr"].all_text_contents() == ["ab", "12", "25", "34"]


def test_a_refusal_stays_while_training_goes_on(visit):
    tab = visit("data=xor&speed=30")
    tab.page.click("#play")
    tab.upload(b"", "empty.csv", settle=False)
    expect(tab["#problem"]).to_contain_text("empty.csv: it is empty")
    for _ in range(2):
        expect(tab["#epoch"]).not_to_have_text(tab.text("#epoch"))
    assert (tab.text("#play"), "it is empty" in tab.text("#problem")) == ("Pause", True)
    tab.click("#play", "#dismiss")
    assert tab["#notice"].is_hidden()


def test_a_table_opens_whole_or_the_earlier_one_is_kept_whole(visit):
    tab = visit(QUICK)
    tab.upload(csv(a=[1, 2, 3], b=[3, 1, 2], c=[2, 2, 5]), "first.csv")
    tab.click("#feature-x1")
    tab.upload(b"p,q\n1,\n2,\n,3\n,4\n", "apart.csv")
    assert "apart.csv" in tab.text("#problem")
    tab.click("#add-layer", "#step")
    assert (tab.text("#table-name"), tab.value("#target"), tab.epoch) == ("first.csv", "c", 1)
    tab.upload(csv(t=[1, 2, 3], v=[4, 1, 2]), "second.csv")  # while only x₂ is on
    tab.click("#step")
    assert (tab.text("#table-name"), tab.model().inputs, tab.text("#problem")) == (
        "second.csv",
        ["t"],
        "",
    )


def test_three_long_named_classes_on_one_input(visit):
    tab = visit(QUICK)
    tab.upload(csv(x=np.arange(30) / 2, bird=np.repeat(NAMES, 10)))
    tab.click("#play")
    zero = next(one["y"] for one in tab.drawn("#picture") if one["text"] == "0")
    rows = {}
    for mark in tab.drawn("#picture", "paths"):
        colour = mark["stroke"] if mark["fill"] == "#ffffff" else mark["fill"]
        rows.setdefault(colour, set()).add(round(np.mean(mark["points"], axis=0)[1]))
    heights = [height for (height,) in rows.values()]  # each class has one row, under the curves
    assert (len(set(heights)), min(heights) > zero) == (3, True)
    texts, width = tab.drawn("#diagram"), tab["#diagram"].bounding_box()["width"]
    assert all(one["right"] <= width and not one["squeezed"] for one in texts)
    assert all(name.split()[1] in " ".join(one["text"] for one in texts) for name in NAMES)
    assert all(name in tab.text("#legend") for name in NAMES)


def test_coded_classes_have_a_choice_of_task_and_a_number_has_a_colour_scale(visit):
    tab = visit(QUICK)
    tab.upload(csv(a=np.arange(12), b=np.arange(12) % 5, code=np.repeat([1, 2, 3], 4)))
    assert tab["#colour-scale span"].all_text_contents() == ["code", "1", "2", "3"]
    tab.choose("#task", "classification")
    assert (tab.model().classes, tab["#colour-scale"].count()) == ([1, 2, 3], 0)


def test_a_category_is_an_input(visit):
    tab = visit(QUICK)
    metal, load = np.tile(["iron", "tin", "zinc"], 20), np.arange(60) / 6
    tab.upload(csv(metal=metal, load=load, heat=load + 20 * (metal == "tin")))
    tab.click("#play")
    assert {"iron", "tin", "zinc"} <= {one["text"] for one in tab.drawn("#picture")}
    found = tab.model().predict({"metal": ["iron", "tin"], "load": [5, 5]})
    assert found == pytest.approx([5, 25], abs=1)


@pytest.mark.parametrize(("step", "width"), [(1, 1440), (3e6, 390)])
def test_ticks_of_unix_seconds_differ_and_keep_apart(visit, step, width):
    tab = visit(size=(width, 800))
    seconds = 1_700_000_000 + step * np.arange(40)
    tab.upload(csv(t=seconds, v=np.sin(np.arange(40) / 6)))
    *ticks, title, _ = tab.drawn("#picture")
    ticks = [one for one in ticks if one["y"] == ticks[-1]["y"]]
    assert all(one["right"] < other["left"] for one, other in pairwise(ticks))
    offset = float(title["text"].partition("−")[2] or 0)
    values = [offset + float(one["text"]) for one in ticks]
    assert len(set(values)) == len(values) > 1
    assert seconds[0] - 3 * step <= values[0] < values[-1] <= seconds[-1] + 3 * step
