from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import glassnet
from glassnet.cli import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x = np.arange(30.0)
    frame = pd.DataFrame({"x": x, "y": 100 + x**2, "size": np.where(x > 12, "large", "small")})
    frame.to_csv("data.csv", index=False)

    def command(flags):
        status = run(["sweep", "data.csv", "--epochs", "30", *flags.split()])
        return status, *capsys.readouterr()

    return command


def test_the_best_settings_come_first(cli):
    rates = "--learning-rate 1000 --learning-rate 0.0001 --learning-rate 0.05"
    status, out, _ = cli(f"--target y --use x --solver sgd {rates} --seeds 5 --out results.csv")
    rows = [line.split() for line in out.splitlines()[3:]]
    assert (status, [row[0] for row in rows]) == (0, ["0.05", "0.0001", "1000"])
    assert [row[-1] for row in rows] == ["0", "0", "5"]
    stored = pd.read_csv("results.csv").groupby("learning_rate")["loss_after"].median()
    assert float(rows[0][1]) == pytest.approx(stored[0.05], rel=0.01)


@pytest.mark.parametrize("scale", [True, False])
def test_the_command_is_the_function(cli, scale):
    flags = "--hidden 3 --hidden 2,2 --hidden none --shuffle --no-shuffle --batch-size 4 --seed 7"
    assert cli(f"--target y --use x {flags} --out results.csv {'--no-scale' * (not scale)}")[0] == 0
    frame, stored = pd.read_csv("data.csv"), pd.read_csv("results.csv")
    axes = {"hidden": [(3,), (2, 2), ()], "shuffle": [True, False], "batch_size": 4, "seed": 7}
    table = glassnet.sweep(frame[["x"]], frame["y"], epochs=30, scale=scale, **axes)
    assert stored["loss"].tolist() == pytest.approx(table["loss"].tolist())
    assert set(stored["scale"]) == {scale}


def test_classes_with_a_validation_file(cli):
    status, out, _ = cli("--target size --use x --solver lm --validation data.csv --out r.csv")
    stored = pd.read_csv("r.csv").iloc[0]
    assert (status, stored["loss_function"], "validation loss" in out) == (0, "log_loss", True)
    assert stored["validation_loss"] == pytest.approx(stored["loss_after"])


@pytest.mark.parametrize(
    "axes",
    [
        "",
        "--solver sgd --learning-rate 1000",
        "--solver sgd --solver lm --learning-rate 0.1 --learning-rate 1000",
        "--solver sgd --hidden 2 --hidden 3 --alpha 0 --alpha 0.1 --alpha 1000",
    ],
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_picture(cli, axes):
    assert cli(f"--target y --seeds 3 --plot sweep.png {axes}")[0] == 0
    assert np.array(Image.open("sweep.png").convert("L")).std() > 10


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out data.csv", "is an input"),
        ("--out results.xlsx", "end --out in .csv"),
        ("--plot sweep.doc", ".png"),
        ("--hidden 3,x", "--hidden"),
        ("--seeds 99999999999", "at most"),
    ],
)
def test_bad_flags(cli, flags, message):
    status, out, err = cli(f"--target y {flags}")
    assert (status, out, message in err) == (2, "", True)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]
