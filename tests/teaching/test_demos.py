import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

import glassnet
from glassnet import datasets
from glassnet.cli import run
from glassnet.teaching import demos

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def demo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, status=0):
        assert run(["demo", *line.split()]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return command


@pytest.mark.parametrize(("solver", "bound"), [("sgd", 0.006), ("lm", 0.0002)])
def test_the_median_error_on_the_sine(demo, solver, bound):
    errors = [demo(f"sine --json --solver {solver} --seed {seed}")["rmse"] for seed in range(11)]
    assert len(set(errors)) == 11
    assert np.median(errors) <= bound


def test_most_starts_solve_xor_and_the_rest_are_told_why():
    outcomes = [demos.run_demo(demos.GATE, *datasets.gate(), {"seed": k}) for k in range(30)]
    stuck = [outcome for outcome in outcomes if not demos.solved(outcome)]
    assert 0 < len(stuck) <= 10
    for outcome in stuck:
        assert outcome.history.loss[-1] > 0.1
        verdict = demos.gate_diagnosis(outcome, "xor", {"seed": 1})
        assert all(words in verdict for words in ("local minimum", "--seed", "--hidden 3"))


def test_xor_prints_its_table_and_animates(demo):
    assert "Solved" in demo("xor")
    with Image.open("xor.gif") as gif:
        frames = [np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(gif)]
    height, width = frames[0].shape
    middle = np.s_[int(0.42 * height) : int(0.48 * height), int(0.26 * width) : int(0.3 * width)]
    assert len(frames) > 20
    assert 90 < np.median(frames[0][middle]) < 170
    assert np.median(frames[-1][middle]) < 70


@pytest.mark.parametrize(("gate", "truth"), [("and", [0, 0, 0, 1]), ("or", [0, 1, 1, 1])])
def test_one_neuron_learns_and_and_or(demo, gate, truth):
    result = demo(f"xor --hidden none --gate {gate} --json")
    assert result["solved"]
    np.testing.assert_allclose(result["outputs"], truth, atol=0.1)
    assert not list(Path().iterdir())


def test_one_neuron_cannot_learn_xor(demo):
    assert "never will" in demo("xor --hidden none --out still.png")
    assert Image.open("still.png").format == "PNG"


def test_the_saved_model_is_the_one_that_was_scored(demo):
    result = demo("sine --solver lm --save sine.json --out sine.svg --json")
    x = np.arange(1000) * 2 * np.pi / 1000
    errors = glassnet.load("sine.json").predict(x) - np.sin(x)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(result["rmse"])
    assert "training points" in Path("sine.svg").read_text()


def test_flags_reach_the_network_and_the_solver(demo):
    flags = "--hidden 3,2 --activation tanh --init he --loss huber --epochs 7 --learning-rate 0.01"
    demo(f"sine {flags} --momentum 0.5 --batch-size 4 --shuffle --seed 2 --save m.json --out a.gif")
    net = glassnet.Network([1, 3, 2, 1], "tanh", init="he", seed=2)
    settings = {"epochs": 7, "learning_rate": 0.01, "momentum": 0.5, "batch_size": 4, "seed": 2}
    glassnet.train(net, *datasets.sine(), solver="sgd", loss="huber", **settings)
    assert np.array_equal(glassnet.load("m.json").networks[0].parameters, net.parameters)
    assert Image.open("a.gif").n_frames > 2


@pytest.mark.parametrize(
    "line", ["sine --epochs 0", "xor --epochs 0", "xor --init zeros --epochs 1"]
)
def test_a_run_that_goes_nowhere_is_still_drawn(demo, line):
    demo(line)
    assert len(list(Path().iterdir())) == 1


@pytest.mark.parametrize(
    ("line", "status", "complaint"),
    [
        ("sin", 2, "did you mean 'sine'"),
        ("sine --gate and", 2, "xor demo"),
        ("xor --gate nand", 2, "xor, and, or"),
        ("sine --solver lm --learning-rate 0.1", 2, "'lm' cannot use learning_rate"),
        ("sine --out sine.txt", 2, ".png"),
        ("sine --out absent/sine.png", 2, "cannot write"),
        ("sine --save sine.png", 2, "same file"),
        ("sine --validation rows.csv", 2, "fraction"),
        ("sine --epochs -1", 2, "epochs"),
        ("sine --learning-rate 50", 1, "diverged"),
    ],
)
def test_a_failure_is_one_line_and_leaves_the_old_picture(demo, line, status, complaint):
    Path("sine.png").write_text("old")
    assert complaint in demo(line, status).splitlines()[-1]
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_the_example_scripts_are_the_demos(demo, capsys):
    sine, xor = (runpy.run_path(str(EXAMPLES / name))["net"] for name in ("sine.py", "xor.py"))
    capsys.readouterr()
    assert demos.sine_rmse(sine) == demo("sine --json")["rmse"]
    result = demo("xor --json")
    assert result["solved"]
    assert xor.predict(datasets.gate()[0])[:, 0].tolist() == result["outputs"]


def test_the_example_table_is_its_physics_plus_noise():
    simulation = runpy.run_path(str(EXAMPLES / "simulate_heat_sink.py"))
    table = pd.read_csv(EXAMPLES / "heat_sink.csv")
    noise = table.temperature_C - simulation["temperature"](table)
    assert noise.std() == pytest.approx(simulation["SENSOR_NOISE"], rel=0.15)
