import io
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
