"""Older model files become current ones."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

import glassnet
from glassnet.model.file import document
from glassnet.model.file.document import VERSION
from glassnet.model.model import state_of
from glassnet.model.state import Summary
from glassnet.program.evaluation import evaluate

SAMPLES = Path(__file__).parent / "samples"
VERSION_1 = sorted(SAMPLES.glob("1-*.model.json"))


def version_1_features(stored, slots):
    """The features as version 1 defined them, one at a time."""
    found = []
    for number in stored["numbers"]:
        x = np.nan_to_num(slots[:, number["slot"]], nan=number["fill"])
        u = (x - number["center"]) / number["scale"]
        inside, softness = np.clip(u, *number["knees"] or (-np.inf, np.inf)), number["softness"]
        found.append(inside + softness * np.arcsinh((u - inside) / softness))
    for flag in stored["flags"]:
        x = slots[:, flag["slot"]]
        holds = (x == flag["category"]) & (flag["category"] >= 0)
        found.append(np.where(np.isnan(x), flag["fill"], holds))
    found += [np.sin(w["frequency"] * found[w["number"]] + w["phase"]) for w in stored["waves"]]
    found += [found[p["first"]] * found[p["second"]] for p in stored.get("products", ())]
    return np.column_stack(found)


@pytest.mark.parametrize("path", VERSION_1, ids=lambda path: path.name)
def test_a_version_1_model_keeps_its_features_to_the_bit_and_saves_as_current(path, tmp_path):
    glassnet.load(path).save(tmp_path / "new.json")
    old, new = (json.loads(one.read_text()) for one in (path, tmp_path / "new.json"))
    assert new["version"] == VERSION
    state = state_of(glassnet.load(tmp_path / "new.json"))
    slots = state.schema.input_slots(pd.read_csv(SAMPLES / "rows.csv"))[0]
    wanted = version_1_features(old["model"]["blend"]["features"], slots)
    for index, stored in enumerate(old["model"]["blend"]["members"]):
        member = state.member(index)
        np.testing.assert_array_equal(evaluate(member.features, slots), wanted[:, stored["inputs"]])
        assert member.network.parameters.tolist() == stored["network"]["parameters"]


def test_the_next_version_is_refused_as_newer(tmp_path):
    stored = json.loads(VERSION_1[0].read_text()) | {"version": VERSION + 1}
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(glassnet.InputError, match=r"from a newer glassnet.*upgrade"):
        glassnet.load(tmp_path / "model.json")


def test_a_field_that_the_format_does_not_declare_is_not_saved_unnoticed(tmp_path):
    class Extended(Summary, frozen=True):
        extra: int = 1

    state = msgspec.structs.replace(state_of(glassnet.load(VERSION_1[0])), summary=Extended())
    with pytest.raises(msgspec.ValidationError, match="unknown field `extra`"):
        document.write(state, tmp_path / "model.json")


@pytest.mark.parametrize(
    "change",
    [
        {"name": "a b"},
        {"description": "*/ x"},
        {"formula": "center"},
        {"formula": ["cosh", ["number", "input", "if_missing"]]},
        {"formula": ["add", ["number", "input", "if_missing"]]},
        {"formula": ["number", "center", "if_missing"]},
        {"formula": ["gather", "input"]},
        {"formula": ["matrix_product", "center", 0]},
        {"formula": ["log", ["subtract", *[["number", "input", "if_missing"]] * 2]]},
    ],
    ids=str,
)
def test_a_stage_that_cannot_run_or_be_exported_is_refused(change, tmp_path):
    stored = json.loads((SAMPLES / "2-regression.model.json").read_text())
    stored["model"]["blend"]["features"]["stages"][0] |= change
    stored["checksum"] = document.checksum(stored["model"])
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(glassnet.InputError, match="damaged"):
        glassnet.load(tmp_path / "model.json")
