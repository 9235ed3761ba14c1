"""A saved model predicts as it did, in this release and every later one, and damage is refused."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glassnet
from glassnet import InputError, Model, Network, limits
from glassnet.model.file.document import VERSION, checksum
from glassnet.program.functions import FUNCTIONS
from glassnet.vocabulary import ACTIVATIONS

SAMPLES = Path(__file__).parent / "samples"
MODELS = sorted(SAMPLES.glob("*.model.json"))
# Damaging every field takes seconds a file, and these parts have every kind of field.
DAMAGED = {
    "1-classifier": ["schema", "blend"],
    "1-regression": ["uncertainty"],
    "2-regression": ["uncertainty", "support", "summary"],
    "2-transforms": ["schema", "blend", "ranges"],
    "3-classifier": ["decoder", "members", "domain", "summary"],
}
GRAPH = (SAMPLES / "3-regression.model.json").read_text()
WRONG_VALUES = [None, "text", -1, 0, 10**6, 0.5, True, [], [[]], {}]


def answers(model, X):
    found = {"predict": model.predict(X), "unfamiliar": model.unfamiliar(X)}
    if model.task == "classification":
        return found | {"predict_proba": model.predict_proba(X)}
    return found | {"std": model.std(X), "interval": model.interval(X, 0.9)}


def sample_rows():
    return pd.read_csv(SAMPLES / "rows.csv")


def test_every_format_version_has_a_sample():
    versions = {json.loads(path.read_text())["version"] for path in MODELS}
    assert versions == set(range(1, VERSION + 1))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.name)
def test_a_stored_sample_opens_whole_and_predicts_as_it_did(path):
    expected = json.loads(Path(str(path).replace(".model.", ".expected.")).read_text())
    model = glassnet.load(path)
    assert model.describe().items() >= expected.pop("describe").items()
    for method, stored in expected.items():
        found = getattr(model, method)(sample_rows(), *[0.9] * (method == "interval"))
        if np.asarray(found).dtype.kind == "f":
            np.testing.assert_allclose(found, stored, rtol=1e-10, atol=1e-14)
        else:
            assert found.tolist() == stored


@given(
    sizes=st.lists(st.integers(1, 6), min_size=2, max_size=4),
    activation=st.sampled_from(ACTIVATIONS),
    names=st.lists(st.text(min_size=1), min_size=6, max_size=6, unique_by=str.casefold),
    data=st.data(),
)
def test_any_network_survives_save_and_load(tmp_path_factory, sizes, activation, names, data):
    network = Network(sizes, activation)
    count = network.parameters.size
    network.parameters = data.draw(st.lists(st.floats(-1e30, 1e30), min_size=count, max_size=count))
    names = [f"{place}{name}." for place, name in enumerate(names[: sizes[0]])]
    path = tmp_path_factory.mktemp("models") / "model.json"
    Model.from_network(network, inputs=names).save(path)
    loaded = glassnet.load(path)
    assert loaded.networks[0].parameters.tobytes() == network.parameters.tobytes()
    assert (loaded.inputs, repr(loaded.networks[0])) == (names, repr(network))


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_fitted_model_survives_to_the_bit(task, tmp_path):
    X = sample_rows()
    y = np.sin(X["load"].fillna(0)) + (X["metal"] == "zinc")
    model = glassnet.fit(X, y if task == "regression" else y > 0.5, effort="low")
    model.save(tmp_path / "model.json")
    loaded = glassnet.load(tmp_path / "model.json")
    np.testing.assert_equal(answers(loaded, X), answers(model, X))
    assert str(loaded) == str(model)


def places(value, path=()):
    """The path of every field, and of the first and last item of every list."""
    keys = ()
    if isinstance(value, dict):
        keys = value
    elif isinstance(value, list) and value:
        keys = {0, len(value) - 1}
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def damaged_copies(path, parts=None):
    """Yield the document with each field in turn made wrong, and then removed."""
    document = json.loads(path.read_text())
    wanted = [path for path in places(document) if not parts or set(path[1:2]) & set(parts)]
    for place, (*way, last) in enumerate(wanted):
        owner = document
        for key in way:
            owner = owner[key]
        original = owner[last]
        for wrong in WRONG_VALUES[place % 2 :: 2]:
            if wrong != original:
                owner[last] = wrong
                yield document
        del owner[last]
        yield document
        if isinstance(owner, list):
            owner.insert(last, original)
        else:
            owner[last] = original


@pytest.mark.parametrize("name", ["1-products"])
def test_any_one_damaged_field_is_refused(name, tmp_path):
    count = 0
    for document in damaged_copies(SAMPLES / f"{name}.model.json"):
        (tmp_path / "damaged.json").write_text(json.dumps(document))
        with pytest.raises(InputError, match=r"damaged|newer|not a glassnet model"):
            glassnet.load(tmp_path / "damaged.json")
        count += 1
    assert count > 300


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", DAMAGED)
def test_damage_under_a_true_checksum_is_refused_or_harmless(name, tmp_path):
    X, refused = sample_rows().head(3), 0
    for document in damaged_copies(SAMPLES / f"{name}.model.json", DAMAGED[name]):
        resealed = document | {"checksum": checksum(document.get("model"))}
        (tmp_path / "damaged.json").write_text(json.dumps(resealed))
        try:
            model = glassnet.load(tmp_path / "damaged.json")
            answers(model, X), str(model), model.describe()
        except InputError:
            refused += 1
    assert refused > 100


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=100)
@given(data=st.data())
def test_a_damaged_graph_is_refused_or_can_be_run_and_exported(tmp_path_factory, data):
    document, folder = json.loads(GRAPH), tmp_path_factory.mktemp("graphs")
    values = document["model"]["program"]["values"]
    positions = st.integers(0, len(values))
    changes = {
        "arguments": st.lists(positions, max_size=4),
        "operation": st.sampled_from(sorted({value["operation"] for value in values})),
        "function": st.sampled_from([*FUNCTIONS, "cosh"]),
        "size": st.sampled_from([0, 1, 2, 10**9]),
        "indices": st.lists(st.integers(0, 5), max_size=3),
        "values": st.lists(st.sampled_from([0.0, -1, 1e300]), max_size=2),
        "label": st.none() | st.just({"name": "x(); y", "section": "*/"}),
    }
    field = data.draw(st.sampled_from(list(changes)))
    damaged = data.draw(st.sampled_from([value for value in values if field in value]))
    damaged[field] = data.draw(changes[field])
    document["checksum"] = checksum(document["model"])
    (folder / "model.json").write_text(json.dumps(document))
    with suppress(InputError):
        model, X = glassnet.load(folder / "model.json"), sample_rows().head(3)
        assert len(model.predict(X)) == len(model.jacobian(X)) == len(model.interval(X)[0]) == 3
        glassnet.export(model, folder / "model.py", interval=0.9)
        assert "x(); y" not in (folder / "model.py").read_text()


def test_respacing_a_file_is_no_damage(tmp_path):
    document = json.loads(MODELS[0].read_text())
    (tmp_path / "tidy.json").write_text(json.dumps(document, indent=2, sort_keys=True))
    assert glassnet.load(tmp_path / "tidy.json").inputs == glassnet.load(MODELS[0]).inputs


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged"),
        (MODELS[0].read_bytes()[:500], "damaged"),
        (b"\x89PNG\r\n", "not a glassnet model"),
        (b"[1, 2]", "not a glassnet model"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"format": "glassnet model", "version": 99}', "upgrade glassnet"),
    ],
    ids=["empty", "cut short", "picture", "other JSON", "deep", "newer"],
)
def test_other_files_are_refused(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        glassnet.load(tmp_path / "model.json")


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_FILE_BYTES", 100)
    with pytest.raises(InputError, match="the limit for a model is 100"):
        glassnet.load(MODELS[0])


def test_a_failed_save_leaves_the_old_file(tmp_path):
    network = Network([1, 1])
    Model.from_network(network).save(tmp_path / "model.json")
    before = (tmp_path / "model.json").read_bytes()
    network.parameters[0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        Model.from_network(network).save(tmp_path / "model.json")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
