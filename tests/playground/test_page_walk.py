"""The backpropagation walk, in Chromium."""

import re
from itertools import combinations

import pytest

import glassnet

EQUATIONS = """(all) => all.map((one) =>
  [one.firstChild.textContent, one.querySelector("b").textContent.slice(2)])"""


def results(tab):
    return dict(tab["#working .equation"].evaluate_all(EQUATIONS))


def explained(network, x, y, rate, loss):
    """Each result in `explain`'s text, by its name."""
    text = str(glassnet.explain(network, x, y, rate, loss=loss, follow="all", digits=15))
    text = re.sub(r"\n +(?=[=+] )", " ", text)
    found = re.findall(r"^  (\S+|new \S+) = (?:.* = )?(\S+)(?:   \(.*\))?$", text, re.MULTILINE)
    return {name: float(value) for name, value in found if re.fullmatch(r"[-+\d.e]+", value)}


def names_on_the_diagram(sizes, stage):
    """In the order of drawing: the lines and then the neurons."""
    depth = len(sizes) - 1
    backward = 2 * depth + 1 - stage

    def lines(prefix, layer):
        return [
            f"{prefix}w{layer}[{i},{j}]"
            for i in range(sizes[layer])
            for j in range(sizes[layer + 1])
        ]

    def neurons(letter, layers):
        return [f"{letter}{layer}[{j}]" for layer in layers for j in range(sizes[layer + 1])]

    inputs = [f"x[{i}]" for i in range(sizes[0])]
    if stage <= depth + 1:
        lit = lines("", stage - 1) if 0 < stage <= depth else []
        return [*lit, *inputs, *neurons("a", range(min(stage, depth)))]
    if backward >= 0:
        passed = neurons("δ", range(backward, depth))
        return [*lines("∂E/∂", backward), *inputs, *neurons("a", range(backward)), *passed]
    every = [name for layer in range(depth) for name in lines("new ", layer)]
    return [*every, *inputs, *neurons("new b", range(depth))]


@pytest.mark.parametrize(
    ("address", "rate", "loss"),
    [
        ("data=xor", 0.5, "squared_error"),
        (
            "data=xor&hidden=2_2&activation=tanh&loss=log_loss&learning_rate=0.0001",
            1e-4,
            "log_loss",
        ),
    ],
)
def test_at_every_stage_the_diagram_the_text_and_explain_agree(visit, address, rate, loss):
    tab = visit(address, size=(1440, 1000))
    (network,) = tab.model().networks
    truth = explained(network, [1, 1], [0], rate, loss) | {"x[0]": 1, "x[1]": 1, "y[0]": 0}
    for layer, matrix in enumerate(network.weights):
        truth |= {
            f"w{layer}[{i},{j}]": w for i, row in enumerate(matrix) for j, w in enumerate(row)
        }
    tab.click("#open-walk")
    told, count = {}, 2 * len(network.weights) + 3
    for stage in range(count + 1):
        told |= results(tab)
        labels = [
            one["text"].split()[-1] for one in tab.drawn("#diagram") if one["text"][-1].isdecimal()
        ]
        names = names_on_the_diagram(network.sizes, stage)
        for name, label in zip(names, labels, strict=True):
            digits = max(4, len(label.split("e")[0].replace(".", "").lstrip("-0")))
            assert label == f"{truth[name]:z.{digits}g}", name
            assert label == told[name] if name in told else label in tab.text("#working"), name
        if stage < count:
            tab.click("#next" if stage < count - 1 else "#apply")
    assert tab.text("#stage") == "The step is taken"
    assert told["E"] != told["new E"]
    for name in told.keys() - {"new E"}:
        assert float(told[name]) == pytest.approx(truth[name], rel=6e-4), name
    after = glassnet.explain(network, [1, 1], [0], rate, loss=loss).after
    assert tab.parameters() == after.parameters.tolist()
    tab.click("#next")
    assert tab.text("#stage").startswith("1 of")


def test_a_double_click_takes_one_step(visit):
    tab = visit("data=xor")
    (network,) = tab.model().networks
    tab.click("#open-walk")
    tab.click("#apply", click_count=2)
    after = glassnet.explain(network, [1, 1], [0], 0.5, loss="squared_error").after
    assert tab.parameters() == after.parameters.tolist()


@pytest.mark.parametrize("size", [(1440, 900), (390, 664)])
def test_no_two_numbers_overlap_in_a_3_3_network(visit, size):
    tab = visit("data=xor&hidden=3_3", size=size)
    tab.click("#open-walk")
    for _ in range(8):
        tab.click("#next")
        numbers = [text for text in tab.drawn("#diagram") if text["text"][-1].isdecimal()]
        assert len(numbers) >= 8
        for a, b in combinations(numbers, 2):
            assert a["right"] < b["left"] or b["right"] < a["left"] or abs(a["y"] - b["y"]) > 14


def test_a_click_on_a_line_chooses_its_weight(visit):
    tab = visit("data=xor&hidden=1")
    box = tab["#diagram"].bounding_box()
    tab.click("#diagram", position={"x": box["width"] * 2 / 3, "y": box["height"] / 2})
    tab.click("#open-walk")
    assert (tab.value("#place"), "∂E/∂w1[0,0]" in tab.text("#chain")) == ("w1[0,0]", True)


def test_on_a_diverged_network_the_check_is_honest(visit):
    tab = visit("data=sine&learning_rate=10")
    tab.click("#open-walk")
    assert "agrees" in tab.text("#chain")
    tab.click(*["#apply"] * 8)
    assert "not checked" in tab.text("#chain")
    assert "has diverged" in tab.text("#working")
    tab.click("#advice")
    assert (tab.loss < 1, "agrees" in tab.text("#chain")) == (True, True)


@pytest.mark.parametrize(
    ("address", "stage", "width"),
    [("data=spirals&learning_rate=0.00001", 8, 1440), ("data=xor", 2, 390)],
)
def test_no_number_is_cut_off_at_the_diagrams_edge(visit, address, stage, width):
    tab = visit(address, size=(width, 800))
    tab.click("#open-walk", *["#next"] * stage)
    texts, visible = tab.drawn("#diagram"), tab["#diagram-scroller"].bounding_box()["width"]
    assert len(texts) > 8
    assert all(0 <= one["left"] < one["right"] <= visible for one in texts)


def test_after_a_step_at_epoch_0_both_racers_start_from_it(visit):
    tab = visit("data=xor")
    start = tab.parameters()
    tab.click("#open-walk", "#apply")
    tab.choose("[name=rival]", "adam")
    first = tab.parameters()
    tab.click("figcaption button >> nth=1")
    assert start != first == tab.parameters()
