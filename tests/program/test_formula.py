import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassnet import InputError
from glassnet.program.assembly import CompiledProgram
from glassnet.program.differentiation import directional_slopes, jacobian
from glassnet.program.evaluation import evaluate
from glassnet.program.formula import Formula
from glassnet.program.graph import Constant, Inputs

x = np.linspace(0.2, 1.4, 7)


def graph(text, **constants):
    inputs = Inputs(1)
    return inputs, *Formula(text).graph({"x": inputs, **constants})


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("-x^2 + 2**-1", -(x**2) + 0.5),
        ("2^x^2", 2 ** (x**2)),
        ("(x - 3)^3 / (x - 3)^-2 * x^0", (x - 3) ** 5),
        ("1e-3 * x + 1.5E2 + .5", 1e-3 * x + 150.5),
        ("y = exp(200 * x) * exp(−199 * x)\n + log(x)", np.exp(x) + np.log(x)),
        ("log10(x) + sqrt(x) + abs(1 - x)", np.log10(x) + np.sqrt(x) + np.abs(1 - x)),
        ("sin(pi * x) + cos(x) + tan(x)", np.sin(np.pi * x) + np.cos(x) + np.tan(x)),
        ("arctan(-x) + tanh(`x`)", np.arctan(-x) + np.tanh(x)),
    ],
)
def test_both_engines_give_its_value_and_both_modes_its_slope(text, wanted):
    inputs, value, _ = graph(text)
    np.testing.assert_allclose(evaluate(value, x[:, None])[:, 0], wanted, rtol=1e-11)
    np.testing.assert_allclose(CompiledProgram([value])(x[:, None])[0][:, 0], wanted, rtol=1e-11)
    forward, reverse = directional_slopes(value, {inputs: Constant(1.0)}), jacobian(value, inputs)
    np.testing.assert_allclose(evaluate(forward, x[:, None]), evaluate(reverse, x[:, None]))


@pytest.mark.parametrize("text", ["log(x)", "sqrt(x)", "x^1.5", "x^n"])
def test_it_says_where_it_has_no_answer(text):
    faults = evaluate(graph(text, n=0.5)[2], np.array([[-1.0], [0], [1]]))[:, 0]
    assert faults.tolist() == [1, text == "log(x)", 0]


def test_any_word_may_be_a_name():
    assert Formula("lambda * µ + `flow (m³/s)` / in + pi").names == [
        "lambda",
        "µ",
        "flow (m³/s)",
        "in",
    ]


def test_it_knows_which_constants_enter_linearly():
    formula = Formula("(a + b * x) / (1 + c * x) - d * exp(e * x) + f * a")
    assert formula.is_linear_in({"a", "b", "d"})
    assert not any(map(formula.is_linear_in, [{"c"}, {"e"}, {"a", "f"}]))


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("ln(x)", "calls 'ln'"),
        ("a (1 + x)", r"write a \* "),
        ("exp(x, 2)", "one argument"),
        ("2x", "cannot be read"),
        ("(a * x", "cannot be read"),
        ("", "cannot be read"),
        ("x.real", "and not 'x.real'"),
        ("x[0]", "and not"),
        ("x % 2", "and not"),
        ("1e999 * x", "and not"),
        ("'text'", "and not"),
        ("x + " * 600 + "x", "2,000 characters"),
        ("-" * 150 + "x", "nest 100"),
        (lambda x: x, "must be text"),
    ],
)
def test_what_is_no_formula_is_refused(text, told):
    with pytest.raises(InputError, match=told):
        Formula(text)


@given(st.lists(st.sampled_from([*"x2()+-*/^.,`'=_#e [", "exp", "log", "9e9"]), max_size=12))
def test_any_text_is_refused_or_gives_a_graph(parts):
    try:
        formula = Formula("".join(parts))
    except InputError:
        return
    inputs = Inputs(1)
    value, _ = formula.graph(dict.fromkeys(formula.names, inputs))
    assert isinstance(value, float) or evaluate(value, x[:, None]).shape == (7, 1)
