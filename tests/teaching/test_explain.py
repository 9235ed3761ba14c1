import json
import math
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from model.handmade import handmade, transformed_model

from glassnet import InputError, Model, Network, explain, train
from glassnet.cli import run
from glassnet.columns.schema import Column, Schema
from glassnet.fitting.features import (
    Features,
    FourierFeature,
    IndicatorFeature,
    NumericFeature,
)
from glassnet.network.losses import LOSSES
from glassnet.program.graph import MISSING
from glassnet.teaching import trace
from glassnet.teaching.encoded_row import typical_row
from glassnet.vocabulary import ACTIVATIONS, OUTPUTS

DESIGNS = [
    design
    for design in product(ACTIVATIONS, OUTPUTS, LOSSES)
    if design[1] in LOSSES[design[2]].outputs
]
TEXTBOOK = {
    "weights": [[[0.15, 0.25], [0.20, 0.30]], [[0.40, 0.50], [0.45, 0.55]]],
    "biases": [0.35, [0.60, 0.60]],
}
TEXTBOOK_ANSWERS = {
    "a1[0]": "0.75136507",
    "a1[1]": "0.77292847",
    "new w0[0,0]": "0.14978072",
    "new w1[0,0]": "0.35891648",
}
NAME = r"[a-zδ]\d*\[[\d,]+\]"
KEYS = {name: getattr(math, name) for name in ("exp", "tanh", "sin", "cos", "asinh")}
KEYS |= {"π": math.pi, "ln": math.log, "logistic": lambda z: 1 / (1 + math.exp(-z))}


def calculator(formula):
    for sign, keys in {"·": "*", "−": "-", "²": "**2", "σ": "logistic", "[": "(", "]": ")"}.items():
        formula = formula.replace(sign, keys)
    return float(eval(re.sub(r"\|(.+?)\|", r"abs(\1)", formula), dict(KEYS)))


def equations(text):
    """Each printed equation as its name, its other sides, and its remark."""
    for line in re.sub(r"\n +([=+]) ", r" \1 ", text).splitlines():
        if line.startswith("  ") and " = " in line:
            equation, _, remark = line.strip().partition("   (")
            name, *sides = equation.split(" = ")
            yield name, sides, remark


def start(text):
    """The printed inputs, targets, weights and learning rate, by their symbols."""
    known = {"η": float(re.search(r"η = (\S+)\.\n", text)[1])}
    for letter, values in re.findall(r"^([xy]) = (.+(?:\n.+)*)", text, re.M):
        known |= {f"{letter}[{k}]": float(value) for k, value in enumerate(values.split(","))}
    for layer, body in re.findall(r"^  layer (\d+) +to neuron.*\n((?:.+\n)+)", text, re.M):
        *weights, biases = body.splitlines()
        known |= {f"b{layer}[{j}]": float(b) for j, b in enumerate(biases.split()[1:])}
        for i, row in enumerate(weights):
            known |= {f"w{layer}[{i},{j}]": float(w) for j, w in enumerate(row.split()[2:])}
    return known


def redo(text):
    """Work each equation from its numbers, and from its symbols and the lines above it."""
    known = start(text)

    def look_up(symbol):
        if link := re.fullmatch(r"∂z(\d+)\[\d+\]/∂[wb]\d+\[(?:(\d+),)?\d+\]", symbol[0]):
            source = f"a{int(link[1]) - 1}" if int(link[1]) else "x"
            return "1" if link[2] is None else f"({known[f'{source}[{link[2]}]']})"
        return f"({known[symbol[0].replace('∂E/∂z', 'δ')]})"

    known["Σk y[k]"] = sum(value for name, value in known.items() if name.startswith("y"))
    for name, sides, remark in equations(text):
        result = pytest.approx(float(sides[-1]), rel=1e-9, abs=1e-9)
        for side in sides[:-1]:
            if name == "new E" and re.search(NAME, side):
                continue
            filled = re.sub(rf"Σk y\[k\]|∂(?:E|{NAME})/∂{NAME}|{NAME}", look_up, side)
            assert calculator(filled) == result, f"{name} = {side}"
        if name.startswith("new ") and name != "new E":
            weight = name.removeprefix("new ")
            assert known[weight] - known["η"] * known[f"∂E/∂{weight}"] == result
        if re.match("∂E/∂[wb]", name):
            slope = re.fullmatch(r"finite difference (\S+): agrees\)", remark)[1]
            assert float(slope) == pytest.approx(float(sides[-1]), rel=1e-4, abs=1e-7)
        known[name] = float(sides[-1])
    return known


@pytest.mark.parametrize(("activation", "output", "loss"), DESIGNS)
def test_the_printed_arithmetic_is_right_and_is_what_train_does(activation, output, loss):
    net = Network([2, 3, 2, 3, 2], activation, output, "uniform", seed=1)
    x, y = [0.7, -1.2], [0.2, 0.9] if loss == "log_loss" else [0.4, 3.0]
    before = net.parameters.copy()
    step = explain(net, x, y, learning_rate=0.1, loss=loss, digits=15)
    assert np.array_equal(net.parameters, before)

    known = redo(str(step))
    assert sum(name.startswith(("new w", "new b")) for name in known) == before.size
    assert known["E"] == pytest.approx(net.loss(x, y, loss))
    assert known["new E"] == pytest.approx(step.after.loss(x, y, loss))
    assert known["new w1[2,0]"] == pytest.approx(step.after.weights[1][2, 0])
    np.testing.assert_allclose(step.gradient, net.gradient(x, y, loss), atol=1e-15)

    train(net, [x], [y], solver="sgd", loss=loss, epochs=1, learning_rate=0.1, batch_size=1)
    np.testing.assert_allclose(step.after.parameters, net.parameters, rtol=0, atol=1e-12)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 7), min_size=2, max_size=3), st.integers(0, 99))
def test_any_shape_adds_up(sizes, seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=sizes[0]), random.normal(size=sizes[-1])
    step = explain(Network(sizes, init="uniform", seed=seed), x, y, follow="all", digits=15)
    assert redo(str(step))["new b0[0]"] == pytest.approx(step.after.biases[0][0])


def test_redoing_the_arithmetic_finds_a_wrong_digit():
    text = str(explain(Network([1, 1], init="zeros"), [2], [1], digits=15))
    assert redo(text)["δ0[0]"] == -2
    with pytest.raises(AssertionError):
        redo(text.replace("= (-2) · 1 = -2", "= (-3) · 1 = -3"))


def test_the_finite_difference_finds_a_wrong_gradient(monkeypatch):
    right = trace.output_errors
    monkeypatch.setattr(trace, "output_errors", lambda *given: right(*given) / 2)
    assert "agrees" not in str(explain(Network([1, 2, 1]), [0.5], [1]))


def test_a_relu_at_its_corner_is_explained():
    net = Network([1, 1, 1], "relu", init="zeros")
    net.weights[1][:] = 1
    assert "DIFFERS" in str(explain(net, [1], [1]))
    assert "corner" in str(explain(net, [1], [1]))


def test_a_saturated_output_has_a_loss_that_can_be_checked():
    net = Network([1, 1], output="logistic", init="zeros")
    net.biases[0][:] = 50
    assert redo(str(explain(net, [1], [0], loss="log_loss", digits=15)))["E"] == 50


def answers(text):
    return {name: sides[-1] for name, sides, _ in equations(text)}


def test_the_textbook_example_in_python():
    net = Network([2, 2, 2], "logistic", "logistic")
    for layer in (0, 1):
        net.weights[layer][:] = TEXTBOOK["weights"][layer]
        net.biases[layer][:] = TEXTBOOK["biases"][layer]
    step = explain(net, [0.05, 0.10], [0.01, 0.99], learning_rate=0.25)
    assert TEXTBOOK_ANSWERS.items() <= answers(str(step)).items()
    assert step.after.weights[1][0, 0] == pytest.approx(0.35891648, abs=5e-9)


def test_a_large_network_is_summarised_and_can_be_followed():
    net, x = Network([5, 30, 30, 2], output="softmax"), np.linspace(-1, 1, 5)
    summary = str(explain(net, x, [1, 0]))
    assert len(summary.splitlines()) < 60
    assert summary.count("agrees") == 3

    step = explain(net, x, [1, 0], follow="w0[3, 7]", digits=15)
    found = answers(str(step))
    assert [name for name in found if name.startswith("new ")] == ["new w0[3,7]", "new E"]
    assert float(found["∂E/∂w0[3,7]"]) == pytest.approx(step.gradient[3 * 30 + 7])
    assert sum(name.startswith("δ") for name in found) == 3
    for _, sides, _ in equations(str(step)):
        assert calculator(sides[-2]) == pytest.approx(float(sides[-1]), abs=1e-12)


@pytest.mark.parametrize(
    "design",
    [("silu", "softmax", "huber"), ("relu", "softmax", "log_loss"), ("tanh", "logistic", "huber")],
)
def test_markdown_has_the_same_numbers_in_latex_that_parses(design):
    step = explain(Network([1, 1, 2], *design[:2]), [1e-6], [0.3, 0.9], loss=design[2])
    markdown = step.markdown()
    assert step._repr_markdown_() == markdown
    assert r"\frac{\partial E}{\partial w^{(0)}_{0,0}}" in markdown
    assert r"1 \times 10^{-6}" in markdown
    assert all(value.split("e")[0] in markdown for value in answers(str(step)).values())
    formulas = re.findall(r"\\begin\{aligned\}(.+?)\\end", markdown, re.S)
    assert len(formulas) == len(answers(str(step)))
    assert all(formula.isascii() for formula in formulas)
    for formula in formulas[::4]:
        MathTextParser("path").parse("$" + re.sub(r"&|\\\\|\n", " ", formula) + "$")


@pytest.fixture
def model():
    schema = Schema(
        (Column("<b>$load$|"), Column("site", ("a,b", "c"))),
        (Column("grade", ("low", "high")),),
        ("<b>$load$|", "site"),
    )
    features = Features(
        (NumericFeature(0, 10, 2, 11, linear_range=(-1, 1), softness=0.5),),
        indicators=(IndicatorFeature(1, 0, 0.5), IndicatorFeature(0, MISSING, 1)),
        fourier=(FourierFeature(0, 3, -0.5),),
    )
    members = [(Network([4, 2, 1], output="logistic", seed=k), (0, 1, 2, 3), 0.5) for k in (0, 1)]
    return handmade(schema.inputs, schema.targets, features, members, None, ((8, 12), None))


@pytest.mark.parametrize("load", [11.5, 20, -3, np.nan])
def test_a_model_shows_its_encoding(model, load):
    text = str(explain(model, [load, "a,b"], "high", network=1, digits=15))
    known = redo(text)
    rows = [
        re.split(r" {3,}", line.strip()) for line in text.splitlines() if line.startswith("  x[")
    ]
    assert [float(row[3]) for row in rows] == [known[f"x[{k}]"] for k in range(4)]
    for row in (rows[0], rows[3]):
        assert calculator(row[4]) == pytest.approx(float(row[3]))
    assert (known["x[1]"], known["x[2]"], known["y[0]"]) == (1, np.isnan(load), 1)
    other = redo(str(explain(model, [load, "a,b"], "high", network=0, digits=15)))
    blended = (known["a1[0]"] + other["a1[0]"]) / 2
    assert blended == pytest.approx(model.predict_proba([[load, "a,b"]])[0, 1])
    assert known["E"] == pytest.approx(-math.log(known["a1[0]"]))


def test_angles_and_logarithms_are_encoded_as_the_network_gives_them():
    model, x = transformed_model(), [2.5, 300]
    text = str(explain(model, x, model.predict([x])[0], digits=15))
    rows = [re.split(r" {3,}", line) for line in text.splitlines() if line.startswith("  y[")]
    known = redo(text)
    assert [calculator(row[4]) for row in rows] == pytest.approx(
        [known[f"y[{k}]"] for k in range(4)]
    )
    assert known["y[1]"] / known["y[0]"] == pytest.approx(known["a0[1]"] / known["a0[0]"])
    assert [known["y[2]"], known["y[3]"]] == pytest.approx([known["a0[2]"], known["a0[3]"]])
    assert typical_row(model)[1] == pytest.approx([0, math.exp(5), 50])
    with pytest.raises(InputError, match="logarithm of 'life'"):
        explain(model, x, [0, 0, 0])


@pytest.mark.parametrize(("bound", "words"), [(0.1, "pass that bound"), (99, "are within it")])
def test_a_bound_on_a_networks_outputs_is_told(bound, words):
    text = " ".join(str(explain(transformed_model(bound), [2.5, 300], [0, 1, 2])).split())
    assert f"within ±{bound}." in text
    assert words in text


def test_huge_weights_pass_their_check():
    bumps = Network([1, 2, 1], "logistic")
    bumps.parameters = [0.5, -0.5, -20.5, -21, 3e11, -2e11, 0]
    text = str(explain(Model.from_network(bumps), 0.3, 1, learning_rate=1e-9))
    assert text.count("agrees") == 7


def test_a_model_of_counts_is_explained_by_their_loss():
    assert "Loss: poisson" in str(explain(Model.from_network(Network([1, 1], output="exp")), 1, 3))


def test_a_column_name_stays_text_in_markdown(model):
    assert (
        r"\<b\><span>\$</span>load<span>\$</span>\|" in explain(model, [9, "c"], "low").markdown()
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"x": [[1, 0], [0, 1]], "y": [1, 1]}, "one row"),
        ({"x": [1, 2, 3]}, "shape"),
        ({"x": [np.nan, 0]}, "finite"),
        ({"y": [1e200]}, "overflows"),
        ({"learning_rate": 0}, "above 0"),
        ({"loss": "log_loss"}, "probabilities"),
        ({"follow": "w0[2,0]"}, r"last in that layer is w0\[1,999\]"),
        ({"follow": "b2[0]"}, "layers are 0 to 1"),
        ({"follow": "w0[1]"}, "name a weight"),
        ({"follow": "all"}, "limit"),
        ({"network": 1}, "at most 0"),
        ({"net": "model.json"}, "Network or a Model"),
    ],
)
def test_refusals(arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        explain(**{"net": Network([2, 1000, 1]), "x": [1, 0], "y": [1]} | arguments)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, model):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    files = {
        "textbook": TEXTBOOK,
        "ragged": {"weights": [[[1, 2], [3]]]},
        "transposed": {"weights": [[[1, 2]], [[3, 4]]]},
        "few": TEXTBOOK | {"biases": [[1], [1]]},
        "empty": {"weights": [[]]},
    }
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    return lambda line: (run(["explain", *line.split()]), *capsys.readouterr())


def test_the_command_alone_explains_a_row_of_xor(command):
    status, out, _ = command("--digits 15")
    assert (status, out.count("agrees")) == (0, 9)
    assert [redo(out)[name] for name in ("x[0]", "x[1]", "y[0]")] == [1, 0, 1]


def test_the_textbook_example_on_the_command_line(command):
    line = "--weights textbook.json --input 0.05,0.10 --expected 0.01,0.99 --learning-rate 0.25"
    assert TEXTBOOK_ANSWERS.items() <= answers(command(line)[1]).items()
    assert "0.35891648" in command(f"{line} --markdown")[1]


def test_the_command_takes_a_design_and_a_model(command):
    out = command("--input -1,2,3 --expected -2 --hidden none --output identity")[1]
    assert "3-1 network" in out
    assert start(out)["x[0]"] == -1
    assert start(command('model.json --input 9,"a,b" --expected low')[1])["x[0]"] == -0.5
    assert "made up" in command("model.json --network 1")[2]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--input 1,0", "both"),
        ("--input 1,x --expected 1", "takes numbers"),
        ("--weights absent.json", "cannot read"),
        ("--weights model.json", "does not hold weights"),
        ("--weights ragged.json", "rows of one length"),
        ("--weights transposed.json", "needs 2 rows"),
        ("--weights few.json", "biases"),
        ("--weights empty.json", "empty layer"),
        ("--weights textbook.json --hidden 3", "2-2-2"),
        ("--weights textbook.json --input 1 --expected 1,0", "needs 2"),
        ("model.json --hidden 3", "its own networks"),
        ("model.json --input 1 --expected low", "'site'"),
        ("model.json --input 1,c --expected middling", "'low', 'high'"),
        ("model.json --network 2", "at most 1"),
    ],
)
def test_the_command_refuses_in_one_line(command, line, complaint):
    status, out, err = command(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert complaint in err
