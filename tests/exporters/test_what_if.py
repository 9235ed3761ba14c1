"""The what-if page, in Chromium and in Firefox."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browsers import Chromium, wait_until
from design.known import cost, formula_model, hill, quadratic_model, trials
from model.handmade import transformed_model
from msgspec.structs import replace

import glassnet
from glassnet import Model, Network
from glassnet.model.model import state_of
from glassnet.model.state import HeldOut, Summary
from glassnet.notes import warning

SAMPLES = Path(__file__).parents[1] / "model" / "samples"
A, B, LAYERS, KIND = (f"#input-{slot}" for slot in range(4))


def slider(name):
    return f".track:has([aria-label='{name}'])"


@pytest.fixture(scope="module")
def model():
    return quadratic_model(trials(), y=hill, cost=cost)


@pytest.fixture(scope="module")
def contexts(browser):
    return {
        False: browser.new_context(viewport={"width": 1280, "height": 800}),
        True: browser.new_context(viewport={"width": 360, "height": 700}, has_touch=True),
    }


@pytest.fixture(params=["chromium", "firefox"])
def visit(request, tmp_path):
    """Opens a model's page. In Chromium, it may neither complain nor fetch anything."""
    faults, pages = [], []

    def chromium(phone):
        pages.append(page := request.getfixturevalue("contexts")[phone].new_page())
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: faults.append(said.text))
        page.on("request", lambda asked: tmp_path.as_uri() in asked.url or faults.append(asked.url))
        return Chromium(page)

    def opened(model, phone=False, **options):
        glassnet.export(
            model, path := tmp_path / f"{len(list(tmp_path.iterdir()))}.html", **options
        )
        tab = chromium(phone) if request.param == "chromium" else request.getfixturevalue("firefox")
        tab.open(path.as_uri())
        return tab

    yield opened
    for page in pages:
        page.close()
    assert not faults


def settled(tab):
    wait_until(lambda: tab.each("#profile[aria-busy=false]", "1"))
    return tab


def entered(tab, model):
    """The row that the controls show."""
    shows = "it.selectedOptions?.[0].text ?? Number(it.value.replace(',', '.'))"
    return pd.DataFrame([tab.each(".head input, .head select", shows)], columns=model.inputs)


def shown(tab, kind="predicted", within="#result"):
    return tab.each(f"{within} data.{kind}", "Number(it.value)")


def assert_agrees(tab, model, level=0.95):
    row = entered(tab, model)
    expected = np.column_stack(
        [np.ravel(part) for part in (model.predict(row), *model.interval(row, level))]
    )
    exact, rounded = np.array(tab.each("#result data", "[it.value, it.textContent]"), float).T
    np.testing.assert_allclose(exact, expected.ravel(), rtol=1e-9)
    np.testing.assert_allclose(rounded, expected.ravel(), rtol=1e-3)
    assert ("seen" in tab.text("[data-trust=bad] #trust")) == model.unfamiliar(row)[0]


def leave_and_return(tab):
    """Follow a link, and go Back."""
    address = tab.run("() => location.href")
    elsewhere = Path(address.partition("#")[0].removeprefix("file://")).with_name("other.htm")
    elsewhere.write_text("<p>Another page")
    tab.open(elsewhere.as_uri())
    tab.back()
    wait_until(lambda: tab.text("#trust"))


def test_after_any_actions_the_number_is_that_of_the_inputs_shown(visit, model):
    tab, random = visit(model, interval=0.8), np.random.default_rng(0)
    assert not model.unfamiliar(entered(tab, model))[0]

    def pick(*choices):
        return choices[random.integers(len(choices))]

    actions = [
        lambda: tab.fill(pick(A, B), f"{random.uniform(-0.2, 1.2):.2f}".replace(".", pick(*".,"))),
        lambda: tab.choose(KIND, pick("p", "q", "r")),
        lambda: tab.press(f"{slider(pick('a', 'layers'))} input", pick("End", "ArrowLeft")),
        lambda: tab.click(slider(pick("a", "b", "layers")), random.random()),
        lambda: tab.click(f".input:nth-child({pick(1, 3, 4)}) .curve", random.random()),
        lambda: tab.click("#map-area", *random.uniform(0.05, 0.95, 2)),
        lambda: tab.press("#map-area", pick("ArrowLeft", "ArrowDown")),
        lambda: tab.choose(pick("#across", "#up"), pick("a", "b", "layers")),
        lambda: tab.click("#pin"),
        lambda: tab.click("#cases td button"),
        lambda: tab.click("#reset"),
        tab.reload,
        lambda: leave_and_return(tab),
    ]
    tab.click("#pin")
    rows = set()
    for choice in random.permutation(2 * len(actions)):
        actions[choice % len(actions)]()
        assert_agrees(tab, model, 0.8)
        rows.add(tuple(shown(tab)))
    assert len(rows) > 8


def test_back_and_reload_keep_the_inputs_and_their_result(visit, model):
    tab = visit(model)
    tab.fill(A, "0.9")
    tab.choose(KIND, "r")
    tab.choose("#output", "cost")
    before = entered(tab, model)
    for leave in (leave_and_return, lambda tab: tab.reload()):
        leave(tab)
        pd.testing.assert_frame_equal(entered(tab, model), before)
        assert_agrees(tab, model)
    assert "cost" in settled(tab).text("#map-key")

    tab.run("() => { location.hash = 'in.a=0.25&in.b=much&in.layers=3&in.kind=z' }")
    assert "for b, kind" in wait_until(lambda: tab.text("#notice"))
    assert entered(tab, model).loc[0, "a"] == 0.25
    assert_agrees(tab, model)


def test_a_comma_is_a_decimal_mark_and_what_is_no_number_gives_none(visit, model):
    tab = visit(model)
    tab.fill(B, "1,2")
    tab.keys("Enter")
    assert tab.each(B, "it.value") == ["1.2"]
    assert "only seen b from" in tab.text("#trust")
    assert_agrees(tab, model)
    for text, cause in [("1,200", "1200 or 1.200"), ("1 m", "not a number"), ("", "b needs a")]:
        tab.fill(B, text)
        assert (shown(tab), cause in tab.text("#trust")) == ([], True)
        assert tab.each("#pin", "it.disabled") == [True]
    tab.click("#reset")
    assert_agrees(tab, model)


def test_a_mixture_keeps_its_total_or_is_not_to_be_relied_on(visit):
    parts = np.random.default_rng(0).dirichlet([2, 2, 2], 100)
    model = quadratic_model(pd.DataFrame(100 * parts, columns=list("abc")), y=cost)
    tab = visit(model)
    for key in ("Shift", "Home", "PageUp"):
        tab.press(f"{slider('a')} input", key)
        assert entered(tab, model).sum(axis=1)[0] == pytest.approx(100)
    assert_agrees(tab, model)
    for field in (A, B):
        tab.fill(field, "30")
    for last, total in [("30", 90), ("63", 123), ("40", None)]:
        tab.fill(LAYERS, last)
        words = tab.text("[data-trust=bad] #trust")
        assert f"add up to {total}," in words if total else not words


def test_a_finger_that_scrolls_leaves_a_slider_alone(visit, model):
    tab = visit(model, phone=True)
    before = shown(tab)
    for target in (slider("a"), slider("b"), ".curve", "#map-area"):
        tab.swipe(tab.place(target, 0.85), 4, -60)
    assert shown(tab) == before
    tab.swipe(tab.place(slider("a"), 0.5), -80, 3)
    assert wait_until(lambda: entered(tab, model).loc[0, "a"] < 0.3)
    assert_agrees(tab, model)


def test_cases_are_named_kept_downloaded_and_sent(visit, model, tmp_path):
    tab = visit(model, phone=True)
    first = shown(tab)
    for _ in range(3):
        tab.click("#pin")
        tab.press(f"{slider('a')} input", "PageUp")
    tab.fill("[aria-label='Name of case 3']", '=é & "b", c')
    tab.click("[aria-label='Remove case 2']")
    tab.click("[aria-label='Load case 1']")
    pinned = shown(tab, within="#cases")
    assert shown(tab) == first == pinned[::2] != pinned[1::2]
    assert tab.run("() => document.documentElement.scrollWidth <= innerWidth")

    content = tab.download("#save-csv")
    table = glassnet.read_table(io.BytesIO(content))
    assert (table["case"].tolist(), b"\"'=" in content) == (["Case 1", '=é & "b", c'], True)
    np.testing.assert_allclose(table[["predicted_y", "predicted_cost"]], model.predict(table))
    np.testing.assert_allclose(table[["y_low", "cost_low"]], model.interval(table)[0])

    (copy := tmp_path / "copy.html").write_bytes(tab.download("#save-page"))
    for again in (tab.reload, lambda: tab.open(copy.as_uri())):
        again()
        assert tab.each("#cases input", "it.value") == table["case"].tolist()
        assert (shown(tab), shown(tab, within="#cases")) == (first, pinned)


COLOUR = """([across, down]) => {
  const canvas = document.querySelector("canvas");
  const [x, y] = [across * canvas.width, down * canvas.height];
  const copy = new OffscreenCanvas(1, 1).getContext("2d");
  copy.drawImage(canvas, -x, -y);
  return `rgb(${copy.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
}"""


def test_the_map_has_a_scale_that_holds_still_and_is_grey_where_unfamiliar(visit, model):
    tab, keys = visit(model), set()
    for layers in ("7", "2"):
        tab.fill(LAYERS, layers)
        ticks = settled(tab).each(".scale span", "Number(it.lastChild.data)")
        bands = tab.each(".ramp i", "it.style.backgroundColor")
        share = (bands.index(tab.run(COLOUR, [0.5, 0.5])) + 0.5) / len(bands)
        middle = model.predict(entered(tab, model).assign(a=0.5, b=0.5))[0, 0]
        assert np.interp(middle, [ticks[0], ticks[-1]], [0, 1]) == pytest.approx(share, abs=0.03)
        keys.add(tuple(ticks))
    assert (len(keys), len(ticks) > 2) == (1, True)
    tab.fill(LAYERS, "40")
    assert len(set(settled(tab).run(COLOUR, [0.5, 0.5])[4:-1].split(", "))) == 1


def test_a_curve_has_the_shape_of_the_chosen_target(visit, model):
    def heights():
        path = settled(tab).each(".line.strange", "it.getAttribute('d')")[0]
        return -np.array([point.split(",") for point in path[1:].split("L")], float)[:, 1]

    tab = visit(model)
    assert heights().argmax() / 48 == pytest.approx(0.3, abs=0.02)
    tab.choose("#output", "cost")
    assert (np.diff(heights()) > 0).all()


def test_one_sentence_says_whether_to_believe_the_number(visit, model):
    def tested(rmse, *remarks):
        errors, guess = ({name: {"rmse": error} for name in model.targets} for error in (rmse, 1))
        summary = Summary(300, (), HeldOut(300, "in folds", errors, guess, guess), remarks)
        return Model(replace(state_of(model), summary=summary))

    for judged, words in [
        (model, "Take care: the model was never tested"),
        (tested(0.1), "You can believe this"),
        (tested(0.8), "explained only 36%"),
        (tested(1.0), "Do not rely on this"),
        (tested(0.1, warning("A likely leak.")), "the warning at the foot"),
    ]:
        tab = visit(judged)
        assert (words in tab.text("#trust"), ". " in tab.text("#trust")) == (True, False)
    assert "A likely leak." in tab.text("footer > p")


def test_stored_and_transformed_models_agree(visit):
    stored = [SAMPLES / f"{name}.model.json" for name in ("1-several-targets", "2-regression")]
    for model in (*map(glassnet.load, stored), transformed_model()):
        assert_agrees(visit(model), model)


def test_names_and_classes_stay_text(visit):
    names = ["</script><img src=x onerror=alert(1)>", "<!--<script>{{ 1 }}`${a}`\u2028"]
    classes = ["<b>one</b>", "</script>", "&amp;"]
    model = Model.from_network(
        Network([2, 3], output="softmax"), inputs=names, targets=["</title><i>"], classes=classes
    )
    tab = visit(model)
    tab.click("#pin")
    tab.reload()
    assert tab.each(".head label", "it.textContent") == model.inputs
    assert all(label in tab.text("#cases") for label in [*classes, "</title><i>"])
    assert tab.each("img, i:not(.ramp *), #result b", "1") == []
    expected = np.sort(model.predict_proba(entered(tab, model))[0])[::-1]
    np.testing.assert_allclose(shown(tab), expected)


@pytest.mark.parametrize(("inputs", "tolerance"), [(10, 1e-9), (14, 0.15)], ids=["all", "sampled"])
def test_the_steps_are_the_contributions_against_the_compared_case(visit, inputs, tolerance):
    formula = {"y": lambda *x: x[0] * x[1] * x[2] * 9 + x[3] * x[9] + x[4]}
    model = formula_model({f"x{k}": (0.0, 1.0) for k in range(inputs)}, formula)
    tab = visit(model)
    typical = entered(tab, model)

    def assert_steps_agree(other):
        values = model.contributions(entered(settled(tab), model), other).iloc[0]
        steps = tab.each("#steps data", "Number(it.value)")
        sizes = sorted(values[:-1][(entered(tab, model) != other).iloc[0]], key=abs, reverse=True)
        sizes = [*sizes[:9], sum(sizes[9:])] if len(sizes) > 10 else sizes
        np.testing.assert_allclose(
            steps, [values["baseline"], *sizes, values.sum()], atol=tolerance
        )

    for slot in range(3):
        tab.fill(f"#input-{slot}", f"0.{9 - slot}")
    assert_steps_agree(typical)
    tab.click("#pin")
    pinned = entered(settled(tab), model)
    tab.choose("#compared", "Case 1")
    for slot in range(inputs):
        tab.fill(f"#input-{slot}", f"0.{slot % 10}1")
    tab.reload()
    assert_steps_agree(pinned)


def test_the_yield_is_that_of_propagate_and_outlives_a_reload(visit):
    formulas = {"y": lambda a, b: a * a + b, "z": lambda a, b: a}
    model = formula_model({"a": (0.0, 2.0), "b": (0.0, 2.0)}, formulas, noise=0.1, doubt=0.03)
    tab = visit(model)
    for key, text in {"sd.a": "0,2", "sd.b": "0.1", "max.y": "2.4", "min.z": "0.7"}.items():
        tab.fill(f"[name='{key}']", text)
    tab.reload()
    limits = {"y": (None, 2.4), "z": (0.7, None)}
    expected = glassnet.propagate(model, entered(settled(tab), model), {"a": 0.2, "b": 0.1}, limits)
    within, *ends = tab.each("#parts data", "Number(it.value)")
    assert within == pytest.approx(expected["within"]["all"], abs=0.005)
    np.testing.assert_allclose(ends, expected.loc["all"][5:], atol=0.025)  # its curves only shift
    for text, words in [("-1", "not negative"), ("1", "unlike the data")]:
        tab.fill("[name='sd.a']", text)
        assert words in settled(tab).text("#parts mark")


def test_an_input_that_wraps_around_is_never_out_of_range(visit, model):
    state = state_of(model)
    tab = visit(Model(replace(state, domain=replace(state.domain, periodic=(0,)))))
    tab.fill(A, "7")
    assert "only seen" not in tab.text("#trust")
    tab.fill(B, "7")
    assert "only seen b" in tab.text("#trust")
