import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from design.known import cost, hill, quadratic_model, trials

from glassnet import read_table
from glassnet.cli import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        capsys.readouterr()
        found = run(shlex.split(line))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command


@pytest.fixture
def saved(cli):
    quadratic_model(trials(), y=hill, cost=cost).save("model.json")


def test_optimize_obeys_each_flag(cli, saved):
    flags = "--fix layers=3 --bound kind=p,r --bound b=:0.5 --constraint 'a >= b' --count 2"
    printed = cli(f"optimize model.json --maximize Y --goal cost=0.7: {flags}")
    answers = pd.read_csv(io.StringIO(printed.out))
    assert answers[["layers", "kind"]].to_numpy().tolist() == [[3, "r"]] * 2
    assert answers.loc[0, ["a", "b"]].tolist() == pytest.approx([0.42, 0.42], abs=0.01)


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
    assert all(re.match(r",\d+ V,[\d.]+%,,,-?\d", row) for row in new)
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
