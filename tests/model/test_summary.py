from pathlib import Path

import numpy as np
from msgspec.structs import replace

import glassnet
from glassnet import Model, Network
from glassnet.model.model import state_of
from glassnet.model.state import HeldOut, HoldoutError, Summary
from glassnet.model.summary import blank_notes, summary_text
from glassnet.notes import Note, warning

BARE = state_of(Model.from_network(Network([2, 3, 1]), inputs=["load", "speed"]))


def figures(rmse, targets=("y",)):
    return {name: {"rmse": rmse * (1 + k), "r2": 1 - k / 100} for k, name in enumerate(targets)}


def lines(held_out):
    text = summary_text(
        replace(
            BARE,
            summary=Summary(1200, ("a kind",), held_out, (Note("A remark."), warning("A risk."))),
        )
    )
    return [" ".join(line.split()) for line in text.splitlines() if line]


def test_a_bare_network_claims_no_error():
    assert summary_text(BARE).splitlines()[:3] == [
        "Regression of 'y' on 2 inputs.",
        "",
        "1 network, 13 weights:",
    ]
    assert "error" not in summary_text(BARE)


def test_it_leads_with_how_good_beside_what_and_why_to_take_care():
    others = {"grouped": HoldoutError(9, "", figures(4)), "later": HoldoutError(9, "", figures(5))}
    assert lines(HeldOut(9, "in folds", figures(1), figures(2), figures(3), others))[1:10] == [
        "Estimated error on rows not trained on (in folds):",
        "this model RMSE 1 R² 1.0000",
        "this model, on unseen specimens RMSE 4 R² 1.0000",
        "this model, on later rows RMSE 5 R² 1.0000",
        "a linear model RMSE 2 R² 1.0000",
        "always the mean RMSE 3 R² 1.0000",
        "Take care:",
        "- A risk.",
        "A remark.",
    ]


def test_the_main_figure_is_not_repeated_as_that_of_later_rows():
    held_out = HeldOut(
        9, "forward", *[figures(1)] * 3, {"later": HoldoutError(9, "forward", figures(1))}
    )
    assert not any("later rows" in line for line in lines(held_out))


def test_many_targets_get_their_mean_and_the_hardest():
    found = lines(HeldOut(9, "in folds", *[figures(1, [f"t{k}" for k in range(99)])] * 3))
    assert found[2:4] == ["the mean over 99 targets", "this model RMSE 50 R² 0.5100"]
    assert found[6:8] == ["the hardest, t98", "this model RMSE 99 R² 0.0200"]


def test_blanks_are_counted_and_wider_bars_promised_only_if_there_are_any():
    slots = np.array([[1, np.nan], [2, 3], [4, np.nan]])
    (note,) = blank_notes(BARE, slots)
    assert note == "2 rows of 3 had no usable value for 'speed', so a typical one was assumed"
    fitted = state_of(glassnet.load(Path(__file__).parent / "samples" / "2-regression.model.json"))
    assert "wider" in blank_notes(fitted, slots)[0]
    assert blank_notes(BARE, slots[1:2]) == []


def test_thousands_are_written_out():
    large = {"y": {"rmse": 12345.6, "r2": 0.5, "worst_error": 2104.0}}
    assert lines(HeldOut(9, "", *[large] * 3))[2] == "this model RMSE 12350 R² 0.5000 worst 2100"
