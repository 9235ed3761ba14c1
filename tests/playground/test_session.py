import base64
import io
import zipfile
from importlib.resources import files

import numpy as np
import pytest
from playground.client import AWKWARD, Client, trials

import glassnet
from glassnet import limits
from glassnet.exporters.formats import FORMATS
from glassnet.playground.configuration import FEATURES
from glassnet.vocabulary import SOLVERS

BIAS = {"weight": {"layer": 0, "source": None, "neuron": 0}}
DATA = [
    {"data": "sine", "noise": 0.1},
    {"data": "xor"},
    {"data": "spirals", "features": ["x1x2", "sin2"]},
    {"data": "hills", "data_seed": 3},
    {"inputs": [AWKWARD, "load"], "target": "grade"},
    {"inputs": ["load", AWKWARD], "target": "heat"},
    {"inputs": ["load"], "target": "code", "task": "classification"},
    {"inputs": ["grade", "load"], "target": "heat"},
    {"inputs": ["site", "grade"], "target": "heat"},
]


def set_up(client, data, **changes):
    client.upload(trials())
    client.change(**{"features": FEATURES, "hidden": [3], "alpha": 0.001} | data | changes)


def repeated(client):
    exec(client.do("script")["code"], names := {})
    return [layer.tolist() for layer in names["net"].weights]


@pytest.mark.parametrize(
    ("solver", "data"), list(zip([*SOLVERS, "sgd", "adam", "adam"], DATA, strict=True))
)
def test_the_python_repeats_the_run(client, solver, data):
    set_up(client, data, solver=solver, learning_rate=0.03)
    client.train(10, 7)
    client.do("weight", value=0.25)
    client.do("weight", value=-1, select=BIAS)
    client.do("step", select={"walking": True, "row": 1})
    client.train(15)
    client.train(18)
    client.do("undo")
    client.change(learning_rate=0.01, l1=0.001)
    assert client.train(40)["epoch"] > 10
    assert repeated(client) == client.frame["weights"]


def test_the_python_repeats_a_run_during_which_points_were_drawn():
    client = Client("data=drawn_curve&hidden=3&points=0*1*0*0_1*2*0*1_2*0*0*0_-1*0*0*0")
    for epochs, x in [(5, -2), (12, 3)]:
        client.train(epochs)
        client.do("point", x=x, y=1, label=1)
    client.train(20)
    assert repeated(client) == client.frame["weights"]


@pytest.mark.parametrize("data", DATA, ids=str)
def test_the_model_predicts_the_picture_from_the_raw_inputs(client, data, tmp_path):
    set_up(client, data)
    shown = np.frombuffer(base64.b64decode(client.train(20)["outputs"][-1]), "<f4")
    (tmp_path / "model.json").write_bytes(client.download("json"))
    model, columns = glassnet.load(tmp_path / "model.json"), {}
    axes = client.data["axes"][: len(model.inputs)]
    centres = [np.interp(np.arange(96) + 0.5, [0, 96], axis["span"]) for axis in axes]
    for axis, values in zip(axes, np.reshape(np.meshgrid(*centres), (len(axes), -1)), strict=True):
        labels = np.array(axis["categories"])
        columns[axis["title"]] = labels[values.round().astype(int)] if labels.size else values
    outputs = model.predict_proba(columns)[:, -1] if model.classes else model.predict(columns)
    center, scale = client.data["scaling"]
    assert model.inputs == client.data["inputs"]
    assert (outputs - center) / scale == pytest.approx(shown, abs=1e-5)


def test_every_export_downloads(client):
    client.change(features=FEATURES)
    assert zipfile.ZipFile(io.BytesIO(client.download("c"))).namelist() == ["model.c", "model.h"]
    page = (files("glassnet.playground") / "static" / "export.js").read_text("utf-8")
    for suffix in FORMATS:
        assert f'\n  {suffix[1:]}: "' in page
        assert len(client.download(suffix[1:])) > 500
    exec(client.download("py"), names := {})
    assert sum(names["predict"]([0.5, -1])) == pytest.approx(1)


CHANGES = [
    ("change", {"changes": {"data": "xor"}}),
    ("change", {"changes": {"noise": 0.2}}),
    ("change", {"changes": {"hidden": [2, 2]}}),
    ("change", {"changes": {"features": ["x1"]}}),
    ("change", {"changes": {"rival": "sgd"}}),
    ("change", {"changes": {"learning_rate": 0.1}}),
    ("open", {"address": "lesson=race"}),
    ("upload", {"name": "trials.csv", "content": trials()}),
    ("point", {"x": 1, "y": 1, "label": 0}),
    ("clear", {}),
    ("train", {"epochs": 1, "until": 100}),
    ("reset", {}),
    ("weight", {"value": 3}),
    ("step", {}),
]


@pytest.mark.parametrize(("kind", "fields"), CHANGES, ids=lambda part: str(part)[:40])
def test_every_change_can_be_undone_and_redone(kind, fields):
    client = Client("data=drawn_classes&hidden=3&points=0*1*0*0_1*2*1*0_2*0*0*1")
    client.train(5)
    before = client.everything()
    client.do(kind, **fields)
    after = client.everything()
    assert after != before
    client.do("undo")
    assert client.everything() == before
    client.do("redo")
    assert client.everything() == after


def test_one_gesture_is_one_step_of_undo_and_a_new_change_ends_redo(client):
    start = client.everything()
    for value in (1, 2, 3):
        client.do("weight", value=value, gesture=1)
    client.do("undo")
    assert (client.everything(), client.undo, client.redo) == (start, "", "the change of w0[0,0]")
    client.change(seed=4)
    assert "nothing to redo" in client.ask("redo")["error"]


def test_undo_has_a_limit(client):
    for seed in range(limits.PLAYGROUND_UNDO + 5):
        client.change(seed=seed + 1)
    while client.undo:
        client.do("undo")
    assert client.settings["seed"] == 5


@pytest.mark.parametrize(
    "changes",
    [
        {"hidden": [13]},
        {"hidden": [2] * 7},
        {"features": []},
        {"solver": "newton"},
        {"batch_size": 0},
        {"seed": -1},
        {"seed": 1.5},
        {"colour": "red"},
        {"data": "model.json"},
        {"hidden": [4], "inputs": ["load"], "target": "load"},
        {"inputs": ["absent"]},
    ],
    ids=lambda changes: str(changes)[:40],
)
def test_a_refused_setting_changes_nothing(client, changes):
    client.upload(trials())
    client.train(5)
    before = client.everything(), client.undo
    assert list(client.ask("change", changes=changes)) == ["error"]
    assert (client.everything(), client.undo) == before


def test_a_fault_while_replying_changes_nothing(client, monkeypatch):
    client.train(5)
    before = client.everything()
    with monkeypatch.context() as patch:
        patch.setattr("glassnet.playground.session.state_reply", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            client.ask("train", epochs=3, until=100)
    assert client.everything() == before
    client.train(9)
    assert repeated(client) == client.frame["weights"]


def test_requests_that_name_nothing(client):
    assert "drop a table" in client.ask("change", changes={"data": "table"})["error"]
    assert "Draw tiles" in client.ask("point", x=0, y=0, label=0)["error"]
    assert "not valid" in client.ask("download", format="../json")["error"]
    client.change(data="drawn_classes")
    assert "no points" in client.ask("train", epochs=1, until=1)["error"]
    client.do("inspect", select={"racer": 1, "walking": True, "weight": {"layer": 5}})
    assert (client.selection["racer"], client.selection["weight"]["layer"], client.walk) == (
        0,
        0,
        None,
    )


def test_a_full_drawing_refuses_another_point_and_loses_none():
    client = Client("data=drawn_curve&points=" + "0*0*0*0_" * limits.PLAYGROUND_POINTS)
    assert "500 points at most" in client.ask("point", x=1, y=1, label=0)["error"]


def test_a_drawing_holds_out_its_share_and_no_point_changes_its_role():
    client, roles = Client("data=drawn_curve"), []
    for x in range(20):
        client.do("point", x=x / 10, y=0, label=0)
        now = [held_out for *_, held_out in client.settings["curve_points"]]
        assert now[:-1] == roles
        roles = now
    assert sum(roles) == 6
    client.change(test=0.5)
    assert client.data["training"] == 10


def test_a_race_starts_from_weights_that_were_set_by_hand(client):
    client.do("weight", value=2)
    start = client.frame["weights"]
    client.train(5)
    client.change(rival="lm")
    assert [frame["weights"] for frame in client.frames] == [start, start]
    first = client.train(8)
    client.do("weight", value=7, select={"racer": 1})
    assert client.frames[0] == first
    assert repeated(client) == client.frames[1]["weights"]
    client.change(rival="")
    assert client.frames == [first]


def test_a_new_sample_has_other_points(client):
    before = client.data["points"]
    client.change(data_seed=1)
    assert len(client.data["points"]) == len(before)
    assert not any(point in before for point in client.data["points"])


def test_a_step_at_epoch_0_of_a_race_is_taken_by_both():
    client = Client("data=xor&rival=adam")
    start = client.frame["weights"]
    client.do("step", select={"walking": True})
    assert start != client.frames[0]["weights"] == client.frames[1]["weights"]
