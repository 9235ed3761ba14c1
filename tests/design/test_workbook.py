"""A campaign from the command line, with its goal and rules in a workbook."""

import io
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from columns.sheets import composite
from design.known import hill, trials
from programs import program

from glassnet import load, read_table
from glassnet.tables.workbook import campaign_sheets
from glassnet.tables.writing import SheetWriter, new_workbook

MACRO = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
 script:language="StarBasic">
Sub Main
  Dim hidden(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  book = StarDesktop.loadComponentFromURL("{url}", "_blank", 0, hidden())
  {typing}
  book.store() : book.close(True)
End Sub
</script:module>"""


def type_in_libreoffice(path, cells):
    """`cells` are by sheet, row and column, counted from 0."""
    profile = Path("profile").absolute()
    office = [program("soffice"), f"-env:UserInstallation={profile.as_uri()}", "--headless"]
    if not profile.exists():
        subprocess.run([*office, "--terminate_after_init"], check=True, capture_output=True)
    typing = "\n".join(
        f'book.Sheets.getByName("{sheet}").getCellByPosition({column}, {row}).setFormula("{text}")'
        for (sheet, row, column), text in cells.items()
    )
    macro = MACRO.format(url=Path(path).absolute().as_uri(), typing=typing.replace("<", "&lt;"))
    (profile / "user/basic/Standard/Module1.xba").write_text(macro)
    subprocess.run([*office, "macro:///Standard.Module1.Main"], check=True, capture_output=True)


def edit(path, change):
    sheets = campaign_sheets(path)
    change(sheets)
    with new_workbook(Path(path)) as book:
        for name, grid in sheets.items():
            sheet = SheetWriter(book, name)
            for row in grid:
                sheet.add(row)


def set_in_plan(path, label, heading, value):
    def change(sheets):
        headings = next(row for row in sheets["Plan"] if row[0] == "Column")
        row = next(row for row in sheets["Plan"] if row[0] == label)
        row[headings.index(heading) if heading else 1] = value

    edit(path, change)


def printed(result):
    return pd.read_csv(io.StringIO(result.out))


def reaction(runs):
    base = runs["base"].map({"K2CO3": 0, "NaOH": -8})
    return (90 - (runs["oven"] - 180) ** 2 / 90 - 9 * (runs["dose"] - 1.6) ** 2 + base).round(1)


def test_three_rounds_with_the_workbook_filled_in_by_libreoffice(cli):
    rules = "--levels oven=150,180,220 --bound dose=0:3 --steps dose=0.25 --bound base=K2CO3,NaOH"
    cli(f"suggest --maximize yield {rules} --count 8 --out book.xlsx")
    extras = [
        {("Runs", 0, 8): "Remarks", ("Runs", 2, 8): "gas evolved"},
        {("Plan", "Runs in a round", 1): "3", ("Plan", "oven", 8): "yes"},
        {("Plan", "Constraint", 1): "dose <= 1.5", ("Plan", 20, 0): "Ask Mia"},
    ]
    for name, extra in zip(["book.xlsx", "book-2.xlsx", "book-3.xlsx"], extras, strict=True):
        lines = {row[0]: line for line, row in enumerate(campaign_sheets(name)["Plan"])}
        more = {(sheet, lines.get(row, row), k): text for (sheet, row, k), text in extra.items()}
        runs = read_table(name)
        results = reaction(runs).astype(object).mask(runs["dose"] > 2.5, "failed")
        column, rows = list(runs).index("yield"), runs.index[runs["yield"].isna()]
        type_in_libreoffice(name, {("Runs", k + 1, column): results[k] for k in rows} | more)
        saved = Path(name).read_bytes()
        new = printed(cli(f"suggest {name}"))
        assert Path(name).read_bytes() == saved

    runs, sheets = read_table("book-4.xlsx"), campaign_sheets("book-4.xlsx")
    assert len(runs) == 8 + 8 + 3 + 3
    assert runs["yield"][:19].tolist() == results.tolist()
    assert runs["dose"][19:].tolist() == new["dose"].tolist()
    assert new["dose"].max() <= 1.5
    assert new["oven"].nunique() == 1
    assert runs["oven"].isin([150, 180, 220]).all()
    assert (runs["dose"] % 0.25 == 0).all()
    assert not runs[["oven", "dose", "base"]].duplicated().any()
    assert runs["Remarks"].dropna().to_dict() == {1: "gas evolved"}
    assert "Ask Mia" in [row[0] for row in sheets["Plan"]]
    numbers = pd.to_numeric(results, errors="coerce")
    history = [[row[0], row[1] + row[2], row[4]] for row in sheets["Progress"][1:]]
    assert history == [[k + 1, n, numbers[:n].max()] for k, n in enumerate([8, 16, 19])]
    assert numbers.max() > 89


@pytest.fixture
def book(cli):
    composite().to_csv("runs.csv", index=False)
    cli("suggest runs.csv --maximize height --drop loss --out book.xlsx")


def test_runs_that_are_not_shown_are_still_remembered_by_suggest_and_fit(cli, book):
    assert len(read_table("book.xlsx")) == 4
    new = printed(cli("suggest book.xlsx"))
    assert new["Lauf"].tolist() == [25, 26, 27, 28]
    assert new["hydration"].tolist() == (new["water"] / new["flour"]).round(3).tolist()
    pd.testing.assert_frame_equal(
        read_table("book-2.xlsx").iloc[:20, :13], composite(), check_dtype=False
    )
    cli("suggest book.xlsx")
    assert Path("book-3.xlsx").exists()
    cli("fit book.xlsx --effort low --hidden none --n-jobs 1")
    model = load("model.json")
    assert (model.inputs, model.targets) == (["flour", "water", "oven"], ["height"])


def test_a_flag_overrides_the_plan_and_is_remembered(cli, book):
    set_in_plan("book.xlsx", "oven", "Fixed at", 185)
    assert set(printed(cli("suggest book.xlsx --out -"))["oven"]) == {185}
    cli("suggest book.xlsx --bound OVEN=210:215 --minimize loss --count 2")
    new = printed(cli("suggest book-2.xlsx"))
    assert new["oven"].between(210, 215).tolist() == [True] * 2
    assert new["predicted_loss"].notna().all()
    assert new["height"].isna().all()


@pytest.mark.parametrize(
    ("label", "heading", "value", "message"),
    [
        ("oven", "Role", "factor", "row 13 of the sheet Plan, the role cannot be 'factor'"),
        ("oven", "Low", "hot", "Low must be a number"),
        ("oven", "Low", 900, "crossed"),
        ("oven", "Levels", "1,000; 2,000", "may mark thousands"),
        ("oven", "Goal", "maximize", "its role must be 'result'"),
        ("oven", "Column", "kiln", "names 'kiln', but the runs have no such column"),
        ("height", "Goal", "maximum", "did you mean 'maximize'"),
        ("height", "High", 3, "both the goal 'maximize' and limits"),
        ("Runs in a round", None, "many", "must be a whole number"),
        ("Runs in a round", "Column", "Runs in round", "did you mean 'Runs in a round'"),
        ("Constraint", None, "flour + water <= 1", "meet 'flour + water <= 1'"),
    ],
)
def test_a_slip_in_the_plan_is_named_and_nothing_is_written(
    cli, book, label, heading, value, message
):
    set_in_plan("book.xlsx", label, heading, value)
    assert message in cli("suggest book.xlsx", status=2).err
    assert not Path("book-2.xlsx").exists()


@pytest.mark.parametrize("typed", ["190,5; 205", "190.5, 205", "190.5,205", "190,5, 205"])
def test_levels_are_read_as_they_are_typed(cli, book, typed):
    set_in_plan("book.xlsx", "oven", "Levels", typed)
    assert set(printed(cli("suggest book.xlsx"))["oven"]) <= {190.5, 205}


def test_columns_may_be_moved_and_a_setting_corrected(cli, book):
    def change(sheets):
        runs = sheets["Runs"]
        runs[1][runs[0].index("flour")] += 3
        sheets["Runs"] = [row[::-1] for row in runs]

    edit("book.xlsx", change)
    set_in_plan("book.xlsx", "flour", "Column", "FLOUR")
    new = printed(cli("suggest book.xlsx"))
    assert new["A"].to_numpy() == pytest.approx((new["flour"] - 500) / 100)
    assert (new["height_low"] < new["predicted_height"]).all()
    assert "height_low" not in [row[0] for row in campaign_sheets("book-2.xlsx")["Plan"]]


def test_what_the_user_added_is_carried_along(cli, book):
    def add(sheets):
        sheets["Stock"] = [["=lot", "kg"], *([k, 2 * k] for k in range(40))]
        sheets["Runs"] += [[], ["Weighed on the old balance"]]

    edit("book.xlsx", add)
    set_in_plan("book.xlsx", "oven", "Notes", "the door sticks")
    cli("suggest book.xlsx")
    cli("suggest book-2.xlsx")
    sheets = campaign_sheets("book-3.xlsx")
    assert sheets["Stock"] == campaign_sheets("book.xlsx")["Stock"]
    assert sheets["Other cells"] == [["Weighed on the old balance"]]
    assert [row[-1] for row in sheets["Plan"] if row[0] == "oven"] == ["the door sticks"]


def test_units_labels_and_uncertainties_survive_the_workbook(cli):
    solvents = ["1,4-dioxane", "=water", "a;b"]
    rows = [
        [f"{10 + 7 * k % 23} g", f"{20 + 3 * k}%", solvents[k % 3], k % 2, f"{k * k % 7}.5 ± 0.2"]
        for k in range(12)
    ]
    pd.DataFrame(rows, columns=["mass", "share", "solvent", "line", "y"]).to_csv(
        "a.csv", index=False
    )
    cli("suggest a.csv --maximize y --category line --bound share=30%:40% --out a.xlsx")
    cli("suggest a.xlsx")
    runs = read_table("a-2.xlsx")
    assert runs["share"][12:].between(0.3, 0.4).tolist() == [True] * 8
    assert runs["mass"].between(10, 33).all()
    assert set(runs["solvent"]) == set(solvents)
    assert set(runs["line"].astype(int)) == {0, 1}
    assert campaign_sheets("a-2.xlsx")["Runs"][1][4] == "0.5 ± 0.2"


def test_a_row_of_units_stays_under_the_header(cli):
    rows = [f"{k * 7 % 11}.5,{k * 5 % 13}.5,{k}.25" for k in range(9)]
    Path("a.csv").write_text("\n".join(["force,length,sag", "N,mm,µm", *rows]), "utf-8")
    cli("suggest a.csv --minimize sag --out a.xlsx")
    cli("suggest a.xlsx")
    assert campaign_sheets("a-2.xlsx")["Runs"][1][:3] == ["N", "mm", "µm"]
    assert len(read_table("a-2.xlsx")) == 17


def test_candidates_are_kept_in_the_workbook(cli):
    options = trials(30).round(3)
    options.to_csv("options.csv", index=False)
    cli("suggest --maximize y --candidates options.csv --out a.xlsx")
    Path("options.csv").unlink()
    cli("suggest a.xlsx")
    assert len(read_table("a-2.xlsx").merge(options).drop_duplicates()) == 8


def test_a_class_stays_the_goal(cli):
    X = trials(24)[["a", "b"]].round(2)
    X.assign(test=(X["a"] > 0.5).map({True: "passed", False: "failed"})).to_csv(
        "a.csv", index=False
    )
    cli("suggest a.csv --target test --minimize failed --effort low --out a.xlsx")
    assert set(printed(cli("suggest a.xlsx"))["predicted_test"]) == {"passed"}


def test_a_sheet_named_plan_that_is_the_users_own_means_nothing(cli):
    with new_workbook(Path("a.xlsx")) as book:
        SheetWriter(book, "Plan").add(["Monday", "order flasks"])
        sheet, X = SheetWriter(book, "Data"), trials(9)
        for row in [[*X, "y"], *X.assign(y=hill(X)).to_numpy().tolist()]:
            sheet.add(row)
    assert len(printed(cli("suggest a.xlsx --maximize y"))) == 4
    assert not Path("a-2.xlsx").exists()


@pytest.mark.parametrize(("separator", "decimal"), [(";", ","), (";", "."), (",", ".")])
def test_a_csv_sheet_is_written_as_the_spreadsheet_wrote_it(cli, separator, decimal):
    X = trials(10)[["a", "b"]].round(2).assign(charge=["+ve", "-ve"] * 5)
    X.assign(Größe=X["a"] + 1).to_csv("a.csv", sep=separator, decimal=decimal, index=False)
    cli("suggest a.csv --maximize Größe --with-data --out b.csv")
    assert Path("b.csv").read_bytes().startswith(b"\xef\xbb\xbfa" + separator.encode())
    cells = pd.read_csv("b.csv", sep=separator, decimal=decimal)
    assert list(cells.select_dtypes(exclude="number")) == ["charge"]
    assert set(cells["charge"]) == {"'+ve", "'-ve"}
    pd.testing.assert_frame_equal(read_table("b.csv").iloc[:10, :3], X)
