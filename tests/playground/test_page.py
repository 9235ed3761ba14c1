"""Training, undo, drawing, racing and the address, in Chromium."""

import numpy as np
import pytest
from playground.browsing import FLAT_OUT, expect

from glassnet import Network, datasets

CURVE = "data=drawn_curve&hidden=4&points=" + "_".join(
    f"{x / 2}*{x % 3}*1*{x % 4 == 0:d}" for x in range(-5, 5)
)


def test_it_opens_on_the_sine_and_flat_out_draws_the_true_curve(visit):
    tab = visit(FLAT_OUT)
    tab.click("#play")
    assert (tab.epoch, tab.loss < 1e-3) == (50_000, True)
    assert tab.model().score(*datasets.sine())["rmse"] ** 2 == pytest.approx(tab.loss, 0.01)
    training = np.array(tab.drawn("#chart", "paths")[-2]["points"])
    steps = np.diff(training[:, 0]) / np.ptp(training[:, 0])
    assert (len(training) > 300, steps.max() < 0.07) == (True, True)  # the longest is epoch 0 to 1


def test_xor_is_one_click_away_and_is_solved(visit):
    tab = visit()
    tab.click("#data-xor")
    tab.choose("[name=speed]", "1000000000")
    tab.click("#play")
    X, y = datasets.gate()
    assert tab.model().predict(X).tolist() == y.tolist()
    blue_at = """(canvas, [x, y]) => {
      const [red, , blue] = canvas.getContext("2d")
        .getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
      return blue > red;
    }"""
    corners = [[0.25, 0.75], [0.25, 0.15], [0.85, 0.75], [0.85, 0.15]]
    assert [tab["#surface"].evaluate(blue_at, corner) for corner in corners] == y.tolist()


def test_back_and_reload_find_the_work_alive(visit, home):
    tab = visit(f"epochs=20&{FLAT_OUT}&data=circle")
    tab.upload(b"a,b\n1,2\n2,5\n3,3\n", "mine.csv")
    tab.click("#play")
    loss = tab.loss

    def away_and_back():
        tab.page.goto(f"{home}icon.svg")
        tab.page.go_back(wait_until="commit")

    for leave in (away_and_back, tab.page.reload):
        with tab.page.expect_event("websocket"):
            leave()
        tab.settle()
        assert (tab.text("#table-name"), tab.epoch, tab.loss) == ("mine.csv", 20, loss)
        tab.click("#step")
        assert (tab.epoch, tab.text("#problem")) == (21, "")
        tab.click("#undo")


def test_an_epoch_that_has_passed_is_said_to_have(visit):
    tab = visit(f"data=xor&epochs=500&{FLAT_OUT}")
    tab.click("#play")
    tab.choose("[name=epochs]", "100")
    assert "Epoch 100 has already passed" in tab.text("#status")
    tab.choose("[name=speed]", "30")
    tab.page.click("#play")
    expect(tab["#status"]).to_contain_text("training will not pause")
    tab.choose("[name=epochs]", "500")  # which pauses it, or this would wait for ever
    assert "Epoch 500" in tab.text("#status") or tab.epoch == 500


def test_a_tile_keeps_the_work_or_can_be_undone(visit):
    tab = visit(f"data=xor&hidden=3&epochs=100&{FLAT_OUT}")
    tab.click("#play")
    trained = tab.parameters()
    tab.click("#data-xor")
    assert tab.epoch == 100
    tab.click("#data-hills", "#add-layer")
    assert tab.epoch == 0
    tab.click("#undo")
    assert tab["#undo"].get_attribute("title") == "Undo the change of data"
    tab.press("Control+z")
    assert (tab.epoch, tab.parameters()) == (100, trained)
    tab.click("#undo")
    assert tab.epoch == 0
    tab.press("Control+Shift+z", "Control+y")
    assert "data=hills" in tab.address


@pytest.mark.parametrize(("setting", "value"), [("speed", "300"), ("epochs", "1000000")])
def test_undoing_a_change_of_pace_in_mid_run_keeps_the_training(visit, setting, value):
    tab, control = visit("data=xor&speed=30"), f"[name={setting}]"
    before = tab.value(control)
    tab.page.click("#play")
    expect(tab["#epoch"]).not_to_have_text("0")
    tab.page.select_option(control, value)
    for _ in range(2):
        expect(tab["#epoch"]).not_to_have_text(tab.text("#epoch"))
    tab.click("#play")
    reached = tab.epoch
    tab.click("#undo")
    assert (tab.epoch, tab.value(control)) == (reached, before)
    tab.click("#undo")
    assert tab.epoch == 0
    tab.click("#redo", "#redo")
    assert (tab.epoch, tab.value(control)) == (reached, value)


def test_a_point_is_added_to_a_trained_curve(visit):
    tab = visit(f"{CURVE}&epochs=50&{FLAT_OUT}")
    tab.click("#play")
    before = tab.parameters(), tab.text("#test-loss")
    points, loss = tab.address.split("points=")[1], tab.loss
    tab.click("#picture", position={"x": 200, "y": 300}, click_count=2)
    assert (tab.epoch, (tab.parameters(), tab.text("#test-loss"))) == (50, before)
    assert tab.loss > loss
    assert tab.address.split(f"points={points}")[1].count("_") == 1  # a double click adds one
    tab.click("#step")
    assert tab.epoch == 51


def test_each_drawing_is_kept_apart_and_clear_can_be_undone(visit):
    def count():
        return tab.address.split("points=")[1].count("*") // 3

    tab = visit("data=drawn_classes")
    tab.click("#picture", position={"x": 100, "y": 100})
    tab.choose("#pen", "0")
    tab["#picture"].focus()
    tab.press("ArrowRight", "ArrowDown", "Enter")
    tab.click("#data-drawn_curve")
    assert count() == 0
    ends = {"source_position": {"x": 90, "y": 90}, "target_position": {"x": 300, "y": 300}}
    tab["#picture"].drag_to(tab["#picture"], **ends)
    tab.settle()
    stroke = count()
    tab.click("#clear")
    assert (stroke > 1, count()) == (True, 0)
    tab.click("#undo")
    assert count() == stroke
    tab.click("#undo")
    assert count() == 0
    tab.click("#data-drawn_classes")
    assert count() == 2
    other = visit(tab.address)
    assert (other.address, other.loss) == (tab.address, tab.loss)


def test_the_boxes_follow_the_weights_and_the_seed(visit):
    def start(seed):
        return Network([2, 2, 1], "logistic", "logistic", "uniform", seed).weights[1][0, 0]

    tab = visit("data=xor")
    tab.choose("#place", "w1[0,0]")
    tab.enter("#weight", "3.5")
    tab.press("s")
    assert float(tab.value("#weight")) == pytest.approx(tab.model().networks[0].weights[1][0, 0])
    assert tab.value("#weight") != "3.5"
    tab.click("#nudge")
    tab.press("r")
    assert float(tab.value("#weight")) == pytest.approx(start(0))
    assert float(tab.value("#nudge")) == pytest.approx(start(0), abs=0.03)
    tab.page.fill("[name=seed]", "5")
    tab.press("r")
    assert float(tab.value("#weight")) == pytest.approx(start(5))
    tab.enter("[name=seed]", "-1")
    assert ("Seed must be" in tab.text("#problem"), tab.value("[name=seed]")) == (True, "5")


def test_shortcuts_work_after_a_click_and_tab_keeps_its_keys(visit):
    tab = visit(f"data=circle&hidden=2&epochs=5&{FLAT_OUT}")
    for control in ("#add-neuron-0", "[name=shuffle]", "[name=solver]", "#noise"):
        tab.click(control)
        if control == "[name=solver]":
            tab.press("Escape")  # its list
        address, epochs = tab.address, []
        for key in ("s", "Space", "R"):
            tab.press(key)
            epochs.append(tab.epoch)
        assert (epochs, tab.address) == ([1, 5, 0], address)
    tab["#remove-neuron-0"].focus()
    tab.press("Tab", "Space")
    assert (tab.epoch, "hidden=4" in tab.address) == (0, True)


def test_either_racer_can_be_inspected_and_downloaded(visit):
    tab = visit(f"data=sine&rival=lm&epochs=30&{FLAT_OUT}")
    tab.click("#play")
    for racer in (1, 0):
        caption = f"figcaption button >> nth={racer}"
        tab.click(caption)
        model = tab.model()
        assert f"paused at 30\nloss {tab.text('#training-loss')}" in tab.text(caption)
        assert model.score(*datasets.sine())["rmse"] ** 2 == pytest.approx(tab.loss, 0.01)
        assert float(tab.value("#weight")) == pytest.approx(model.networks[0].weights[0][0, 0])
        assert ('solver="lm"' in tab.text("#code")) == (tab.loss < 1e-4) == bool(racer)
    tab.choose("[name=learning_rate]", "10")
    tab.click("#step")
    first, second = tab["figcaption"].all_text_contents()
    assert ("diverged at 3" in first, "paused at 31" in second) == (True, True)


def test_the_advice_after_divergence_recovers(visit):
    tab = visit(f"learning_rate=3&epochs=300&{FLAT_OUT}")
    start = tab.loss
    tab.click("#play")
    assert "learning rate 3 is too large" in tab.text("#problem")
    tab.click("#advice")
    assert (tab.text("#problem"), tab.loss) == ("", start)
    assert "from before it diverged" in tab.text("#status")
    tab.click("#play")
    assert (tab.epoch, tab.loss < start / 2) == (300, True)


def test_an_address_with_one_bad_value_keeps_the_rest(visit):
    tab = visit("data=circle&hidden=500&activation=relu")
    assert "hidden can be at most 12, not 500" in tab.text("#problem")
    assert (tab.value("[name=activation]"), tab.text("#tiles [aria-pressed=true]")) == (
        "relu",
        "Circle",
    )


def test_a_lesson_is_opened_tried_and_left(visit):
    tab = visit()
    tab.choose("#lessons", "one-neuron")
    tab.choose("[name=speed]", "1000000000")
    tab.click("#play")
    assert (tab.text("#lesson-title"), tab.loss >= 0.25) == ("One neuron cannot learn XOR", True)
    tab.click("#experiment", "#play")
    assert ("one neuron is enough" in tab.text("#lesson-text"), tab.loss < 0.01) == (True, True)
    tab.click("#next-lesson")
    assert "lesson=two-neurons" in tab.address
    tab.click("#close-lesson")
    assert tab["#lesson"].is_hidden()


def test_back_from_a_lesson_finds_the_training_before_it(visit, home):
    def go(move, text):
        move()
        expect(tab["#epoch"]).to_have_text(text)
        tab.settle()

    tab = visit(f"data=circle&hidden=3&epochs=20&{FLAT_OUT}")
    tab.click("#play")
    before = tab.address, tab.loss
    go(lambda: tab.page.goto(f"{home}#lesson=zero-start"), "0")
    tab.click("#step")
    tab.choose("#lessons", "race")
    go(tab.page.go_back, "1")
    assert "zero start" in tab.text("#lesson-title")
    go(tab.page.go_back, "20")
    assert ((tab.address, tab.loss), tab["#lesson"].is_hidden()) == (before, True)


def test_a_tile_after_a_lesson_brings_its_own_data_and_neurons(visit):
    def diagram():
        tab.drawn("#diagram")
        return tab["#diagram"].evaluate("canvas => canvas.toDataURL()")

    tab = visit("data=xor")
    plain = tab.address, diagram()
    for leave in (["#data-xor"], ["#close-lesson", "#data-xor"]):
        tab.choose("#lessons", "zero-start")
        tab.click(*leave)
        assert (tab.address, diagram()) == plain
    tab.choose("#lessons", "overfitting")
    assert tab.value("#noise") == "1"
    tab.click("#data-spirals")
    assert (tab.value("#noise"), tab.value("#test")) == ("0", "0.3")


def test_a_link_can_hide_controls_and_test_points(visit):
    tab = visit("data=blobs")
    marks = len(tab.drawn("#picture", "paths"))
    tab.click("[name=show_test]", "#open-home", "#hidden-controls [value=data]")
    other = visit(tab.value("#link").partition("#")[2])
    assert (other["#tiles"].is_hidden(), other["[name=l1]"].is_visible()) == (True, True)
    assert len(other.drawn("#picture", "paths")) == marks - 90


def test_on_a_phone_the_picture_and_play_come_first_and_the_walk_is_readable(visit):
    tab = visit("data=xor", size=(390, 664))
    free = tab["footer"].bounding_box()["y"]
    for part in ("#play", "#picture"):
        box = tab[part].bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= free
    tab.click("#open-walk", "#next")
    assert tab["#diagram"].bounding_box()["height"] > 200
    assert tab["#working"].evaluate("box => box.scrollHeight <= box.clientHeight")
    expect(tab["#play"]).to_be_in_viewport()
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_server_that_stops_is_reported(visit, running):
    tab = visit(at=f"http://{running[1]}/")
    running[0].should_exit = True
    expect(tab["#problem"]).to_contain_text("The server has stopped")
