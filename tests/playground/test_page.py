import re

import numpy as np
import pytest

import glassnet
from glassnet import datasets

expect = pytest.importorskip("playwright.sync_api").expect

PATIENCE = 180_000  # milliseconds: a solver may have to compile
TAG = "<img src=x onerror=alert(1)>"


@pytest.fixture
def visit(browser, running):
    """Opens tabs, none of which may complain or fetch from elsewhere."""
    context, faults, home = browser.new_context(), [], f"http://{running[1]}/"
    expect.set_options(timeout=PATIENCE)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda said: said.type != "error" or faults.append(said.text))
    context.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))

    def opened(settings=""):
        page = context.new_page()
        page.goto(home + settings)
        expect(page.locator("#tiles [aria-pressed=true]")).to_be_visible()
        return page

    yield opened
    context.close()
    assert not faults


def train(page):
    page.select_option("[name=speed]", label="flat out")
    page.click("#play")
    expect(page.locator("#status")).to_contain_text("Paused at")


def loss(page):
    return float(page.inner_text("#training-loss"))


def downloaded(page):
    page.click("#open-home")
    with page.expect_download() as download:
        page.click("#downloads [value=json]")
    page.keyboard.press("Escape")
    return glassnet.load(download.value.path())


def upload(page, content):
    page.set_input_files("#file", {"name": "data.csv", "mimeType": "text/csv", "buffer": content})


def test_it_opens_on_the_sine_and_the_model_predicts_what_is_shown(visit):
    page = visit()
    train(page)
    assert (page.inner_text("#epoch"), loss(page) < 1e-3) == ("50,000", True)
    assert downloaded(page).score(*datasets.sine())["rmse"] ** 2 == pytest.approx(loss(page), 0.01)


def test_xor_is_one_click_away_and_is_solved(visit):
    page = visit()
    page.click("#data-xor")
    train(page)
    X, y = datasets.gate()
    assert downloaded(page).predict(X).tolist() == y.tolist()
    blue_at = """([x, y]) => {
      const canvas = document.getElementById("surface");
      const [red, , blue] = canvas.getContext("2d")
        .getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
      return blue > red;
    }"""
    corners = [[0.2, 0.8], [0.2, 0.1], [0.9, 0.8], [0.9, 0.1]]
    assert [page.evaluate(blue_at, corner) for corner in corners] == y.tolist()


def test_a_semicolon_file_with_markup_in_its_names(visit):
    page = visit()
    rows = "".join(f"{x},5;{x * x},25\n" for x in range(30))
    upload(page, f"Trial 7\n\n{TAG};Höhe\n{rows}".encode("cp1252"))
    expect(page.locator("#first-input")).to_have_value(TAG)
    train(page)
    assert downloaded(page).predict([20.5])[0] == pytest.approx(400.25, rel=0.05)
    page.select_option("#target", TAG)
    expect(page.locator("#first-input")).to_have_value("Höhe")
    assert page.locator("img").count() == 1

    other = visit(f"#{page.url.partition('#')[2]}")
    expect(other.locator("#problem")).to_contain_text("Drop a table")
    upload(other, f"{TAG};Höhe\n{rows}".encode())
    expect(other.locator("#target")).to_have_value(TAG)


def test_a_weight_is_picked_edited_and_followed_backward(visit):
    page = visit("#data=xor&hidden=1")
    box = page.locator("#diagram").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 2 / 3, box["y"] + box["height"] / 2)
    expect(page.locator("#place")).to_have_value("w1[0,0]")
    page.fill("#weight", "3.5")
    page.keyboard.press("Enter")
    (network,) = downloaded(page).networks
    assert network.weights[1][0, 0] == 3.5

    page.click("#open-walk")
    step = glassnet.explain(network, [1, 1], [0], learning_rate=0.5)
    expect(page.locator("#chain b").first).to_have_text(f"= {step.gradient[3]:.4g}")
    for _ in range(4):
        page.click("#next")
    expect(page.locator("#stage")).to_have_text("5 of 7: Backward, layer 1")
    page.click("#apply")
    assert np.array_equal(downloaded(page).networks[0].parameters, step.after.parameters)


def test_an_address_restores_its_state_in_a_tab_of_its_own(visit):
    page = visit()
    page.click("#data-drawn_classes")
    expect(page.locator("#drawing")).to_be_visible()
    page.click("#picture", position={"x": 100, "y": 100})
    page.select_option("#pen", "0")
    for key in ("ArrowRight", "ArrowDown", "Enter", "ArrowDown", "Enter"):
        page.press("#picture", key)
    for button in ("#feature-x1x2", "#remove-layer", "#add-neuron-0"):
        page.click(button)
    page.select_option("[name=rival]", "sgd")
    expect(page).to_have_url(re.compile(r"x1x2&hidden=9&.*rival=sgd.*points=[^_]+_[^_]+_[^_]+$"))

    other = visit(f"#{page.url.partition('#')[2]}")
    assert (other.url, loss(other)) == (page.url, loss(page))
    other.keyboard.press("s")
    expect(other.locator("figcaption").last).to_contain_text("at 1")
    assert page.inner_text("#epoch") == "0"
    page.click("#step")
    expect(page.locator("#pictures")).to_have_text(other.text_content("#pictures"))


def test_each_mishap_has_its_message(visit, running):
    page = visit("#hidden=500")
    problem = page.locator("#problem")
    expect(problem).to_contain_text("hidden")
    upload(page, b"")
    expect(problem).to_contain_text("it is empty")
    page.select_option("[name=learning_rate]", "10")
    page.click("#play")
    expect(problem).to_contain_text("learning rate 10 is too large")
    expect(page.locator("#play")).to_have_text("Play")
    running[0].should_exit = True
    expect(problem).to_contain_text("The server has stopped")
