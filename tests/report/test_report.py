import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from model.handmade import transformed_model, transformed_rows
from msgspec.structs import replace
from programs import program

import glassnet
from glassnet.cli import run
from glassnet.model.model import state_of
from glassnet.model.state import FitTrace, HeldOut, HoldoutError, Summary
from glassnet.report import Provenance, write_report

TAG, FORMULA, LABEL = "<script>", r"$\frac$", "</svg><img src=x>温度"
SLIP = 37  # the position of a row whose target was mistyped
QUICKLY = ["--effort", "low", "--hidden", "4", "--solver", "lm"]
FLAGS = {
    "curve": ["--target", TAG, "--use", FORMULA],
    "regression": ["--target", "y", "--drop", "grade", "--drop=-spare", "--missing", "-200"],
    "classifier": ["--target", "grade", "--use", TAG, "--use", FORMULA, "--test", "my data.csv"],
}


def trials(rows):
    random = np.random.default_rng(0)
    x, other, noise = random.uniform(-2, 2, (3, rows))
    site = random.choice(["north", LABEL], rows)
    table = pd.DataFrame({FORMULA: x, TAG: np.sin(3 * x) + noise / 5, "other": other, "site": site})
    table["y"] = 3 * other + x**2 + (site == "north") + random.normal(0, 0.1, rows)
    table["grade"] = np.where(x > 0.5, LABEL, np.where(table[TAG] > 0, "high", "low"))
    table.loc[SLIP, "y"] += 8
    table.loc[3, ["y", "other"]] = np.nan
    return table.assign(**{r"\constant": 1, "-spare": noise})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    trials(120).to_csv(folder / "my data.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for kind, flags in FLAGS.items():
            outputs = ["--out", f"{kind}.json", "--report", f"{kind}.html"]
            assert run(["fit", "my data.csv", *flags, *QUICKLY, *outputs]) == 0
    return folder


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def cells(page, section):
    return [[cell.text for cell in row("td")] for row in page.select(f"#{section} tbody tr")]


def visit(browser, path):
    """The page, and every request and complaint that opening it caused."""
    page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.goto(path.as_uri())
    return page, [event for event in events if event != path.as_uri() and event[:5] != "data:"]


@pytest.mark.parametrize("kind", FLAGS)
def test_it_opens_cleanly_with_names_as_typed(browser, folder, kind):
    page, events = visit(browser, folder / f"{kind}.html")
    assert events == []
    assert page.locator("script, img").count() == 0
    assert page.locator("figure svg:visible").count() >= 3
    for where in ("td", "svg text"):
        assert {TAG, FORMULA} <= set(page.locator(where).all_text_contents())
    if kind == "curve":
        assert page.locator("h1").text_content() == page.title() == f"Regression of {TAG}"
    if kind == "classifier":
        assert LABEL in page.locator("svg text").all_text_contents()
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll("svg text")]
  .filter((text) => text.getClientRects().length)
  .map((text) => {
    const { a, b } = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
  }))"""


@pytest.mark.parametrize("kind", FLAGS)
def test_each_chart_is_shown_once_and_is_legible_at_any_width(browser, folder, kind):
    page, _ = visit(browser, folder / f"{kind}.html")
    for width in (390, 700, 800, 1440):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("figure svg:visible").count() == page.locator("figure").count()
        assert page.evaluate(SMALLEST_LABEL) >= 8.5


def test_on_a4_every_row_and_column_of_the_tables_is_printed(browser, tmp_path):
    pdftotext = program("pdftotext")
    names = [f"a_long_name_of_a_measurement_{index:02}_mm" for index in range(30)]
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (20, 30)), columns=names)
    model = glassnet.Model.from_network(glassnet.Network([30, 1], init="uniform"), inputs=names)
    write_report(tmp_path / "wide.html", model, X, X.sum(axis=1), Provenance("wide.csv", "fit"))
    page, _ = visit(browser, tmp_path / "wide.html")
    page.pdf(path=tmp_path / "wide.pdf", format="A4")
    printed = subprocess.check_output([pdftotext, tmp_path / "wide.pdf", "-"], text=True).split()
    content = read(tmp_path / "wide.html")
    worst = {cell for row in cells(content, "checks") for cell in row}
    ranges = {row[-1].split()[-1] for row in cells(content, "data")}
    assert len(worst) > 70
    assert len(ranges) == 31
    assert worst | ranges <= set(printed)


def test_it_counts_the_rows_as_the_command_does(folder):
    assert "learnt from 119 rows" in str(glassnet.load(folder / "regression.json"))
    page = read(folder / "regression.html")
    assert "119 of the 120 rows" in page.select_one("h1 + p").text
    assert "1 had no target" in page.select_one("h1 + p").text
    assert "120" not in page.select_one("#trust").text


def test_it_repeats_none_of_the_fits_notes(folder, tmp_path, caplog):
    model, table = glassnet.load(folder / "curve.json"), trials(40)
    table.loc[0, FORMULA] = np.nan
    write_report(tmp_path / "page.html", model, table, table[TAG], Provenance("data.csv", "fit"))
    assert not caplog.records
    model.predict(table)
    assert caplog.records


def test_a_page_that_loads_something_is_caught(browser, tmp_path):
    (tmp_path / "page.html").write_text('<img src="absent.png">')
    assert any("absent.png" in event for event in visit(browser, tmp_path / "page.html")[1])


def test_the_errors_are_the_models_own(folder):
    held_out = glassnet.load(folder / "regression.json").describe()["held_out"]
    shown = [float(row[1]) for row in cells(read(folder / "regression.html"), "error")]
    wanted = [held_out["rmse"], held_out["linear"]["rmse"], held_out["constant"]["rmse"]]
    assert shown == pytest.approx(wanted, rel=1e-3)
    assert "120 rows of my data.csv" in cells(read(folder / "classifier.html"), "error")[3][0]


def test_the_worst_row_is_the_slip_numbered_as_in_the_file(folder):
    row, actual, predicted, residual, *_ = cells(read(folder / "regression.html"), "checks")[0]
    assert int(row) == SLIP + 2
    assert float(actual) == pytest.approx(trials(120).y[SLIP])
    assert float(residual) == pytest.approx(float(actual) - float(predicted), abs=0.01)
    assert float(residual) > 6


def test_it_says_what_was_left_out(folder):
    page = read(folder / "regression.html")
    parts = {row[0]: row[1] for row in cells(page, "data")}
    assert set(parts) == set(trials(120))
    assert (parts["y"], parts["site"], parts["-spare"]) == ("target", "input", "dropped")
    assert parts[r"\constant"] == "left out"
    assert r"left out '\constant'" in page.select_one("#data").text
    assert "dropped 1 of 120 rows" in page.select_one("#data").text


@pytest.mark.parametrize(
    ("kind", "captions"),
    [
        ("curve", ["fitted curve", "Residuals"]),
        ("regression", ["Predicted against actual", "Importance", "The effect of"]),
        ("classifier", ["likeliest class", "Confusion", "Calibration"]),
    ],
)
def test_the_plots_suit_the_model(folder, kind, captions):
    found = " ".join(caption.text for caption in read(folder / f"{kind}.html")("figcaption"))
    assert all(caption in found for caption in captions)
    assert ("Confusion" in found) != ("Residuals" in found)


def test_its_command_gives_the_same_model(folder, tmp_path, monkeypatch):
    shutil.copy(folder / "my data.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    program, *arguments = shlex.split(read(folder / "regression.html").pre.text)
    assert (program, arguments[-2]) == ("glassnet", "--report")
    assert run(arguments[:-2]) == 0
    assert Path("regression.json").read_bytes() == (folder / "regression.json").read_bytes()


def test_error_bars_and_unfamiliar_rows_are_checked_on_a_test_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, noise = np.linspace(0, 1, 60), np.random.default_rng(0).normal(0, 0.1, 60)
    pd.DataFrame({"x": x, "y": x + noise}).to_csv("data.csv", index=False)
    pd.DataFrame({"x": [0.2, 0.4, 0.6, 2], "y": [0.2, 0.4, 5, 2]}).to_csv("new.csv", index=False)
    flags = "--target y --hidden none --effort low --test new.csv --report report.html"
    assert run(f"fit data.csv {flags}".split()) == 0
    page = read(tmp_path / "report.html")
    ((_, typical, *_, covered),) = cells(page, "trust")
    low, high = glassnet.load("model.json").interval(x)
    assert float(typical.removeprefix("±")) == pytest.approx(np.median(high - low) / 2, rel=0.01)
    assert covered == "75.0% of 4"
    assert "1 of the 4 rows of new.csv" in page.select_one("#trust").text


def test_other_holdouts_and_targets_that_are_transformed_and_partly_measured(tmp_path):
    (X, y), model = transformed_rows(), transformed_model()
    y.loc[::2, "life"] = np.nan
    own, grouped, later = ({name: {"rmse": rmse, "r2": 0.5} for name in y} for rmse in (1, 2, 3))
    others = HoldoutError(9, "9 specimens", grouped), HoldoutError(9, "9 at the end", later)
    summary = Summary(
        80,
        (),
        HeldOut(
            80, "80 in folds", own, own, own, dict(zip(("grouped", "later"), others, strict=True))
        ),
    )
    trace = FitTrace(np.arange(80), model.predict(X), {})
    model = glassnet.Model(replace(state_of(model), summary=summary), trace)
    write_report(tmp_path / "page.html", model, X, y, Provenance("data.csv", "fit"))
    page = read(tmp_path / "page.html")
    assert [row[1:3] for row in cells(page, "error")[1:3]] == [
        ["This model, on unseen specimens", "2"],
        ["This model, on later rows", "3"],
    ]
    assert "9 at the end" in page.select_one("#error").text
    worst = np.array([row[:4] for row in cells(page, "checks")], float)
    assert np.abs(worst[:10, 3]).max() <= 10  # degrees, the shorter way round
    assert (worst[10:20, 0] % 2 == 1).all()


def test_many_rows_and_targets_make_a_small_page(tmp_path):
    random = np.random.default_rng(0)
    X, y = random.uniform(size=(20_000, 2)), random.uniform(size=(20_000, 5))
    bare = glassnet.Model.from_network(glassnet.Network([2, 8, 5], init="uniform"))
    trace = FitTrace(np.arange(len(y)), random.uniform(size=y.shape), {"noisy": y[:, 0]})
    model = glassnet.Model(state_of(bare), trace)
    write_report(tmp_path / "big.html", model, X, y, Provenance("big.csv", "glassnet fit big.csv"))
    assert (tmp_path / "big.html").stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--report data.csv", ".html"),
        ("--report absent/report.html", "cannot write"),
        ("--report report.html --out report.html", "same file"),
    ],
)
def test_a_bad_path_is_refused_before_the_fit(tmp_path, monkeypatch, capsys, flags, complaint):
    monkeypatch.chdir(tmp_path)
    assert run(["fit", "data.csv", "--target", "y", *flags.split()]) == 2
    assert complaint in capsys.readouterr().err
