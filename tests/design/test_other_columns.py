import io

import numpy as np
import pandas as pd
import pytest
from columns.sheets import composite
from design.known import hill, trials

from glassnet import suggest


def test_only_settings_are_varied_and_the_rest_follows(caplog):
    sheet = composite()
    X = sheet.drop(columns=["height", "loss"])
    runs = suggest(X, sheet["height"], "maximize")
    assert list(runs)[:-3] == list(X)
    assert runs["Folge"].tolist() == runs["Lauf"].tolist() == [21, 22, 23, 24]
    assert set(runs["Tag"]) == {"Tag 3"}
    assert runs[["Typ", "Comments"]].isna().all(axis=None)
    assert runs["A"].to_numpy() == pytest.approx((runs["flour"] - 500) / 100)
    assert runs["hydration"].tolist() == (runs["water"] / runs["flour"]).round(3).tolist()
    assert "the settings are 'flour', 'water', 'oven'" in caplog.text

    both = pd.concat([sheet, runs.assign(height=9.5)], ignore_index=True)
    later = suggest(both[list(X)], both["height"], "maximize")
    assert later.loc[0, ["Folge", "Tag"]].tolist() == [25, "Tag 4"]
    assert later["hydration"].tolist() == (later["water"] / later["flour"]).round(3).tolist()


def test_a_rule_on_a_derived_column_makes_it_the_setting():
    sheet = composite()[["flour", "water", "hydration", "height"]]
    sheet["hydration"] = sheet["water"] / sheet["flour"]
    runs = suggest(sheet.iloc[:, :3], sheet["height"], "max", bounds={"hydration": (0.5, 0.55)})
    assert runs["hydration"].between(0.5, 0.55).all()
    assert runs["water"].to_numpy() == pytest.approx(runs["hydration"] * runs["flour"], rel=1e-3)


def test_names_of_samples_go_on():
    X = trials(9).assign(sample=[f"S-{k:02}" for k in range(1, 10)])
    assert suggest(X, hill(X), count=2)["sample"].tolist() == ["S-10", "S-11"]
    options = trials(20, 1).assign(sample=[f"lot{k}" for k in range(20)])
    assert "sample" not in suggest(X, hill(X), candidates=options)


def test_a_count_that_drives_the_result_is_varied():
    X = trials(12)[["a"]].assign(coats=np.random.default_rng(0).permutation(12) + 1)
    assert suggest(X, X["a"] - (X["coats"] - 5) ** 2 / 9, "max")["coats"].between(3, 7).all()


@pytest.mark.parametrize("last", [["height", "loss"], ["loss", "height"]])
@pytest.mark.parametrize("settings", ["designed", "random"])
def test_the_command_asks_about_what_may_be_a_result(cli, last, settings):
    sheet = composite().drop(columns="Comments")
    if settings == "random":
        a, b = trials(20)[["a", "b"]].to_numpy().T
        sheet = sheet[last].assign(a=a, b=b, loss=np.exp(a) + b**2)
    sheet[[*sheet.columns.drop(last), *last]].to_csv("runs.csv", index=False)
    question = cli("suggest runs.csv --maximize height", status=2).err.splitlines()[-1]
    recorded, chosen = (part.split(". If")[0] for part in question.split(" add ")[1:])
    assert recorded == "--drop loss"
    for flags, is_varied in [(recorded, False), (chosen, True), ("--goal loss=:99", False)]:
        runs = pd.read_csv(io.StringIO(cli(f"suggest runs.csv --maximize height {flags}").out))
        assert runs["loss"].notna().tolist() == [is_varied] * 4
        assert runs.iloc[:, :2].notna().all(axis=None)


def test_a_column_that_is_blank_in_the_runs_under_way_is_a_result(cli):
    sheet = composite()[["flour", "water", "oven", "loss", "height"]]
    sheet.loc[18:, ["loss", "height"]] = np.nan
    sheet.to_csv("runs.csv", index=False)
    assert "took 'loss' as a result" in cli("suggest runs.csv --maximize height").err
