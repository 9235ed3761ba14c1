import shutil
from pathlib import Path

import pandas as pd
import pytest

from glassnet import InputError, sweep
from glassnet.sweeps import sweeping

# Exact in binary, so that the sample's fingerprint is the same on every machine.
X, y = [-1.0, -0.5, 0.0, 0.5, 1.0, 1.5], [1.0, 0.25, 0.0, 0.25, 1.0, 2.25]
AXES = {
    "hidden": [(), (2, 2)],
    "solver": ["sgd", "lm"],
    "learning_rate": [0.05, 1000],
    "epochs": 20,
    "validation": 0.25,
    "seeds": 2,
}


@pytest.fixture
def out(tmp_path):
    sweep(X, y, **AXES, out=tmp_path / "results.csv")
    return tmp_path / "results.csv"


@pytest.fixture
def trained(monkeypatch):
    numbers, run_task = [], sweeping.run_task

    def spy(share, signals):
        numbers.extend(share.numbers.tolist())
        return run_task(share, signals)

    monkeypatch.setattr(sweeping, "run_task", spy)
    return numbers


def test_only_what_is_left_is_done(out, trained):
    whole = out.read_bytes()
    lines = whole.splitlines(keepends=True)
    out.write_bytes(b"".join([lines[0], lines[8], *lines[1:4], lines[4][:-9]]))
    table = sweep(X, y, **AXES, out=out)
    assert sorted(trained) == [3, 4, 5, 6, 8, 9, 10, 11]
    assert out.read_bytes() == whole
    pd.testing.assert_frame_equal(table, sweep(X, y, **AXES), check_exact=True)


METALS = pd.DataFrame({"load": [*X[:-1], None], "metal": ["zinc", "tin", "iron"] * 2})
SAMPLES = {
    "1-results.csv": (X, y, AXES),
    "1-scaled-table.csv": (METALS, list("abbaba"), {"epochs": [5, 9], "seeds": 2, "scale": True}),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_format_1_opens_whole(name, tmp_path, trained):
    sample, (*data, settings) = Path(__file__).parent / "samples" / name, SAMPLES[name]
    table = sweep(*data, **settings, out=shutil.copy(sample, tmp_path))
    stored = pd.read_csv(
        sample, converters=dict.fromkeys(["loss", "loss_after", "validation_loss"], float)
    )
    assert not trained
    for column in stored.loc[:, "seed":"stop_reason"]:
        assert table[column].tolist() == stored[column].tolist()


@pytest.mark.parametrize(
    ("targets", "changes"),
    [(y[::-1], {}), (y, {"epochs": 21}), (y, {"seeds": 3}), (y, {"scale": True})],
)
def test_another_sweep_is_not_mixed_in(out, targets, changes):
    before = out.read_bytes()
    with pytest.raises(InputError, match="other data or settings"):
        sweep(X, targets, **AXES | changes, out=out)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "my,notes\n1,2\n", "not a results file"),
        (lambda text: text.replace(",v1-", ",v2-"), "newer glassnet"),
        (lambda text: text.replace(",diverged,", ",gone,"), "damaged"),
        (lambda text: text.replace(",11,v1", ",99,v1"), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(out, spoil, message):
    out.write_text(spoilt := spoil(out.read_text()))
    with pytest.raises(InputError, match=message):
        sweep(X, y, **AXES, out=out)
    assert out.read_text() == spoilt
