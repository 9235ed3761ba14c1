import io
import re
from pathlib import Path

import pandas as pd
import pytest
from design.known import cost, hill, quadratic_model, trials

from glassnet import read_table


@pytest.fixture
def saved(cli):
    quadratic_model(trials(), y=hill, cost=cost).save("model.json")


def test_optimize_obeys_each_flag(cli, saved):
    flags = "--fix layers=3 --bound kind=p,r --bound b=:0.5 --constraint 'a >= b' --count 2"
    printed = cli(f"optimize model.json --maximize Y --goal cost=0.7: {flags}")
    answers = pd.read_csv(io.StringIO(printed.out))
    assert answers[["layers", "kind"]].to_numpy().tolist() == [[3, "r"]] * 2
    assert answers.loc[0, ["a", "b"]].tolist() == pytest.approx([0.42, 0.42], abs=0.01)


def test_optimize_takes_a_confidence_and_its_notes_name_flags(cli, saved):
    line = "optimize model.json --maximize y --goal cost=0.45:0.55 --bound layers=2:8 --count 1"
    notes = cli(line).err
    assert "--confidence 0.5" in notes
    assert "--no-integer" in notes
    best = pd.read_csv(io.StringIO(cli(f"{line} --confidence 0.5").out)).iloc[0]
    assert (best["predicted_cost"], best["chance"]) == pytest.approx((0.55, 0.477), abs=0.003)


@pytest.fixture
def percentages(cli):
    rows = [f"{10 + 4 * k}%,{k * 7 % 11 + 20}%,{k * 5 % 13}.5,{20 + 3 * k}%" for k in range(16)]
    Path("runs.csv").write_text("\n".join(["a,b,size,y", *rows]))


@pytest.mark.parametrize(
    ("flags", "low", "high"),
    [
        ("--goal y=41%", 0.37, 0.39),
        ("--goal y=0.41", 0.37, 0.39),
        ("--goal y=38%:44%", 0.33, 0.43),
        ("--maximize y --bound a=20%:30%", 0.2, 0.3),
        ("--maximize y --fix a=25%", 0.25, 0.25),
        ("--maximize y --constraint 'a + b <= 50%'", 0.2, 0.3),
    ],
)
def test_a_percentage_is_read_as_its_column_is(cli, percentages, flags, low, high):
    cli(f"suggest runs.csv --target y {flags} --count 1 --out next.csv")
    assert low <= read_table("next.csv")["a"].iloc[0] <= high


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--goal y=40", "write 40%"),
        ("--goal y=:40", "write 40%"),
        ("--bound a=20:30", "write 20%"),
        ("--fix a=25", "write 25%"),
        ("--constraint 'a < 30'", "write 30%"),
        ("--constraint 'a + b <= 50'", "write 50%"),
        ("--fix size=5%", "not written in percent"),
        ("--constraint 'size < 5%'", "not written in percent"),
    ],
)
def test_a_number_is_never_taken_a_hundred_times_off(cli, percentages, flags, message):
    assert message in cli(f"suggest runs.csv --target y {flags}", status=2).err


def test_a_model_remembers_that_its_target_is_in_percent(cli, percentages):
    cli("fit runs.csv --target y --effort low --hidden none --out model.json")
    answers = pd.read_csv(io.StringIO(cli("optimize model.json --goal y=41%").out))
    assert answers["a"][0] == pytest.approx(0.38, abs=0.005)
    assert "write 41%" in cli("optimize model.json --goal y=41", status=2).err


def test_names_that_differ_in_case_go_round_as_two_columns(cli):
    bounds = "--bound T=300:400 --bound t=1:10"
    cli(f"suggest --target y {bounds} --out 0.csv")
    cli(f"suggest 0.csv --target y {bounds} --with-data --out 1.csv")
    table = read_table("1.csv")
    assert table["T"].between(300, 400).tolist() == table["t"].between(1, 10).tolist() == [True] * 8


def test_optimize_saves_a_front_and_its_picture(cli, saved):
    cli("optimize model.json --maximize y --minimize cost --count 3 --out a.xlsx --plot a.png")
    assert len(read_table("a.xlsx")) == 3
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "say what you want"),
        ("--maximize z", "'z', which is not a target"),
        ("--goal y", "NAME=VALUE"),
        ("--maximize y --minimize y", "twice"),
        ("--maximize y --bound a=1:0", "crossed"),
        ("--maximize y --bound a=low:1", "a low and a high"),
        ("--maximize y --out model.json", "overwritten"),
        ("--maximize y --plot a.png", "two targets"),
    ],
)
def test_optimize_names_a_mistake(cli, saved, flags, message):
    assert message in cli(f"optimize model.json {flags}", status=2).err


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_whole_campaign_runs_from_one_table(cli, suffix):
    bounds = "--bound a=0:1 --bound b=0:1 --bound layers=1:12 --bound kind=p,q,r"
    cli(f"suggest --target y {bounds} --integer layers --count 10 --out 0.{suffix}")
    for turn in range(2):
        table = read_table(f"{turn}.{suffix}")
        assert list(table) == ["a", "b", "layers", "kind", "y", "predicted_y", "y_low", "y_high"]
        assert table["y"].isna().sum() == (4 if turn else 10)
        table.assign(y=hill(table)).to_csv("filled.csv", index=False)
        cli(f"suggest filled.csv --maximize y {bounds} --with-data --out {turn + 1}.{suffix}")
    table = read_table(f"2.{suffix}")
    assert len(table) == 18
    assert hill(table)[10:].mean() > hill(table)[:10].mean() + 0.3


def test_new_rows_are_laid_out_and_written_like_the_old(cli):
    rows = [f"{k};{10 + 3 * k} V;{k * 7 % 10},5%;{k * k % 7},1;" for k in range(1, 9)]
    Path("runs.csv").write_text("\n".join(["run;drive;duty;y;notes", *rows]))
    first, *new = cli("suggest runs.csv --target y --minimize y").out.splitlines()
    assert first == "run,drive,duty,y,notes,predicted_y,y_low,y_high"
    assert all(re.match(r"\d+,\d+ V,[\d.]+%,,,-?\d", row) for row in new)
    cli("suggest runs.csv --target y --with-data --out all.csv")
    assert read_table("all.csv")["drive"].between(13, 34).tolist() == [True] * 12


def test_candidates_bring_their_names_to_a_table_with_no_rows_yet(cli):
    trials(30).assign(sample_id=[f"s{k}" for k in range(30)]).to_csv("options.csv", index=False)
    Path("runs.csv").write_text("sample_id,a,b,layers,kind,y\n")
    chosen = pd.read_csv(
        io.StringIO(cli("suggest runs.csv --target y --candidates options.csv").out)
    )
    expected = trials(30).loc[[int(name[1:]) for name in chosen["sample_id"]], "a"]
    assert chosen["a"].tolist() == pytest.approx(expected.tolist())
    Path("options.csv").write_text("a,b\n")
    assert "no rows" in cli("suggest runs.csv --target y --candidates options.csv", status=2).err
