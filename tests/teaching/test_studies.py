import json

import numpy as np
import pytest
from PIL import Image

from glassnet import datasets
from glassnet.cli import run
from glassnet.teaching import demos
from glassnet.teaching.studies.experiment import SINE, ExperimentRunner

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def study(tmp_path, capsys):
    def rows_by_setting(name):
        picture = tmp_path / "study.png"
        assert run(["study", name, "--seeds", "16", "--json", "--out", str(picture)]) == 0
        assert np.array(Image.open(picture).convert("L")).std() > 10
        result = json.loads(capsys.readouterr().out)
        return {next(iter(row.values())): row for row in result["table"]}, result["conclusion"]

    return rows_by_setting


def test_a_study_measures_what_the_demo_would():
    (runs,) = ExperimentRunner(5, lambda *_: None).run(SINE, [{"epochs": 300}], [10, 100])
    for place, epochs in enumerate([10, 100, 300]):
        demo = demos.run_demo(demos.SINE, *datasets.sine(), {"epochs": epochs, "seed": 4})
        assert runs.errors[place, 4] == pytest.approx(demos.sine_rmse(demo.network), rel=0.01)


def test_epochs(study):
    rows, conclusion = study("epochs")
    assert rows[50_000]["sine_rmse"] < 0.01 < rows[500]["sine_rmse"]
    assert f"by {rows[5_000]['sine_rmse'] / rows[50_000]['sine_rmse']:.1f}." in conclusion


def test_init(study):
    rows, conclusion = study("init")
    assert rows["zeros"]["gap_between_units"] == rows["zeros"]["xor_solved"] == 0
    assert rows["uniform"]["gap_between_units"] > 1
    assert "stay identical" in conclusion


def test_learning_rate(study):
    rows, conclusion = study("learning-rate")
    assert (rows[50]["sine_diverged"], rows[50]["sine_rmse"]) == (1, None)
    best = min(rows, key=lambda rate: rows[rate]["sine_rmse"] or np.inf)
    assert 0.01 < best < 0.5
    assert f"The sine does best at {best:g}," in conclusion


def test_solvers(study):
    rows, _ = study("solvers")
    assert len(rows) == 6
    assert rows["lm"]["sine_rmse"] < rows["sgd"]["sine_rmse"] / 5


def test_width(study):
    rows, conclusion = study("width")
    assert rows[0]["xor_solved"] == rows[1]["xor_solved"] == 0 < rows[2]["xor_solved"]
    assert "XOR needs 2 hidden units" in conclusion


def test_an_unknown_study(capsys):
    assert run(["study", "widht"]) == 2
    assert "width" in capsys.readouterr().err
