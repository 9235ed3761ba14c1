from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from design.known import cost, hill, quadratic_model, trials
from model.handmade import transformed_model

import glassnet
from glassnet import Model, Network

SAMPLES = Path(__file__).parents[1] / "model" / "samples"


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a model's page, which may neither complain nor fetch anything."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(60_000)

    def opened(model, width=1280, **options):
        glassnet.export(model, path := tmp_path / "model.html", **options)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: faults.append(said.text))
        page.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        page.goto(path.as_uri())
        return settled(page)

    yield opened
    context.close()
    assert not faults


@pytest.fixture(scope="module")
def model():
    return quadratic_model(trials(), y=hill, cost=cost)


def settled(page):
    page.locator("#profile[aria-busy=false]").wait_for()
    return page


def entered(page, model):
    """The row that the controls show."""
    cells = page.locator(".head input, .head select").evaluate_all(
        "(all) => all.map((one) => one.selectedOptions?.[0].text ?? one.valueAsNumber)"
    )
    return pd.DataFrame([cells], columns=model.inputs)


def shown(page, kind, within="#result"):
    numbers = page.locator(f"{within} data.{kind}")
    return numbers.evaluate_all("(all) => all.map((one) => Number(one.value))")


def assert_agrees(page, model, level=0.95):
    row = entered(page, model)
    expected = model.predict(row), *model.interval(row, level)
    for kind, numbers in zip(["predicted", "low", "high"], expected, strict=True):
        np.testing.assert_allclose(shown(page, kind), numbers.ravel(), rtol=1e-9)
        texts = page.locator(f"#result data.{kind}").all_inner_texts()
        np.testing.assert_allclose(list(map(float, texts)), numbers.ravel(), rtol=1e-3)
    assert ("Unfamiliar" in page.inner_text("#familiarity")) == model.unfamiliar(row)[0]


def test_every_control_gives_the_numbers_of_the_model(visit, model):
    page = visit(model, interval=0.8)
    assert not model.unfamiliar(entered(page, model))[0]
    page.get_by_role("combobox", name="kind").select_option(label="r")
    page.get_by_role("slider", name="layers").press("End")
    page.get_by_role("slider", name="layers").press("ArrowLeft")
    page.locator("#map-area").click(position={"x": 1, "y": 1})
    page.locator("#map-area").press("ArrowDown")
    assert entered(page, model).iloc[0].tolist() == pytest.approx([0, 0.97, 11, "r"], abs=0.02)
    assert_agrees(page, model, 0.8)
    page.get_by_role("spinbutton", name="b", exact=True).fill("1.5")
    assert "b is outside" in page.inner_text("#familiarity")
    assert_agrees(page, model, 0.8)


def test_a_curve_has_the_shape_of_the_chosen_target(visit, model):
    def heights():
        path = settled(page).locator(".line.strange").first.get_attribute("d")
        return -np.array([point.split(",") for point in path[1:].split("L")], float)[:, 1]

    page = visit(model)
    assert heights().argmax() / 48 == pytest.approx(0.3, abs=0.02)
    page.get_by_label("Draw").select_option(label="cost")
    assert (np.diff(heights()) > 0).all()
    assert "cost" in page.inner_text("#map-key")


def test_cases_are_pinned_loaded_and_removed_on_a_phone(visit, model):
    page = visit(model, width=360)
    first = shown(page, "predicted")
    for _ in range(3):
        page.click("#pin")
        page.get_by_role("slider", name="a", exact=True).press("PageUp")
    assert len({*shown(page, "predicted", "#cases")}) == 6
    page.get_by_label("Load Case 1").click()
    page.get_by_label("Remove Case 2").click()
    assert shown(page, "predicted") == first == shown(page, "predicted", "#cases")[::2]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_slider_keeps_the_total_of_a_mixture(visit):
    X = pd.DataFrame(np.random.default_rng(0).dirichlet([2, 2, 2], 100), columns=list("abc"))
    model = quadratic_model(X, y=cost)
    page = visit(model)
    page.get_by_role("slider", name="a", exact=True).press("Home")
    assert entered(page, model).sum(axis=1)[0] == pytest.approx(1, abs=1e-3)
    assert_agrees(page, model)


@pytest.mark.parametrize("name", ["1-several-targets", "2-regression", "transformed"])
def test_stored_and_transformed_models_agree(visit, name):
    model = (
        transformed_model()
        if name == "transformed"
        else glassnet.load(SAMPLES / f"{name}.model.json")
    )
    assert_agrees(visit(model), model)


def test_names_and_classes_stay_text(visit):
    names = ["</script><img src=x onerror=alert(1)>", "<!--<script>{{ 1 }}`${a}`\u2028"]
    classes = ["<b>one</b>", "</script>", "&amp;"]
    model = Model.from_network(
        Network([2, 3], output="softmax"), inputs=names, targets=["</title><i>"], classes=classes
    )
    page = visit(model)
    page.click("#pin")
    assert page.locator(".head label").all_text_contents() == model.inputs
    assert all(label in page.inner_text("#result") for label in [*classes, "</title><i>"])
    assert page.locator("img, i, #result b").count() == 0
    expected = np.sort(model.predict_proba(entered(page, model))[0])[::-1]
    np.testing.assert_allclose(shown(page, "predicted"), expected)
