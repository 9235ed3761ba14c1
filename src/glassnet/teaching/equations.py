"""Each equation of a step: in symbols, then with the recorded numbers in their places.

The formulas here are only printed. Every result comes from `glassnet.network`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from glassnet.network.activations import ACTIVATIONS
from glassnet.network.backprop import Forward
from glassnet.network.losses import LOSSES, output_errors
from glassnet.network.network import layers_of
from glassnet.teaching.document import Equation, bracketed, number
from glassnet.teaching.trace import ParameterIndex, StepTrace

# An activation's value and its slope, from its sum z and its value a.
FORMULAS = {
    "identity": ("{z}", "1"),
    "logistic": ("σ({z})", "{a} · (1 − {a})"),
    "tanh": ("tanh({z})", "1 − ({a})²"),
    "relu": ("max(0, {z})", "[{z} > 0]"),
    "silu": ("{z} · σ({z})", "σ({z}) · (1 + {z} · (1 − σ({z})))"),
    "sin": ("sin({z})", "cos({z})"),
    "exp": ("exp({z})", "{a}"),
}
_MOST_TERMS_NAMED = 8


class Term(NamedTuple):
    """A quantity's symbol and its value."""

    symbol: str
    value: float


class Substitution(NamedTuple):
    """A formula in symbols, and the same formula with numbers substituted for them."""

    symbols: str
    numbers: str


def _sum(terms: Sequence[Substitution], abbreviation: str = "") -> Substitution:
    """Join terms with plus signs. A long sum's symbols are replaced by `abbreviation`."""
    symbols, numbers = (" + ".join(side) for side in zip(*terms, strict=True))
    return Substitution(
        abbreviation if abbreviation and len(terms) > _MOST_TERMS_NAMED else symbols, numbers
    )


class Equations:
    """Writes the equations of a traced step, to a given number of significant digits."""

    def __init__(self, trace: StepTrace, digits: int) -> None:
        self._trace, self._digits = trace, digits
        self._layers = layers_of(trace.before)
        self._last = len(self._layers) - 1
        self._outputs = range(trace.before.sizes[-1])

    def number(self, value: float) -> str:
        return number(value, self._digits)

    def weighted_sum(self, layer: int, neuron: int) -> Equation:
        """A neuron's pre-activation, z."""
        products = [
            self._substitute(
                "{a} · {w}", a=self._a(layer - 1, i), w=self._w(ParameterIndex(layer, i, neuron))
            )
            for i in range(len(self._layers[layer].weights))
        ]
        source = f"a{layer - 1}" if layer else "x"
        weighted = _sum(products, f"Σi {source}[i] · w{layer}[i,{neuron}]")
        bias = self._substitute("{b}", b=self._w(ParameterIndex(layer, None, neuron)))
        return self._equation(self._z(layer, neuron), _sum([weighted, bias]))

    def value(self, layer: int, neuron: int) -> Equation:
        """A neuron's activation, a."""
        z, activation = self._z(layer, neuron), self._layers[layer].activation
        if activation == "softmax":
            powers = [self._substitute("exp({z})", z=self._z(layer, k)) for k in self._outputs]
            sides = zip(powers[neuron], _sum(powers, f"Σk exp(z{layer}[k])"), strict=True)
            value = Substitution(*(f"{power} / ({every})" for power, every in sides))
        else:
            value = self._substitute(FORMULAS[activation][0], z=z)
        return self._equation(self._a(layer, neuron), value)

    def loss(self, last: Forward, value: float, name: str = "E") -> Equation:
        """The loss of the outputs in `last`."""
        terms = []
        for k in self._outputs:
            a, y = Term(self._a(self._last, k).symbol, last.values[0, k]), self._y(k)
            if self._trace.loss == "log_loss" and self._trace.before.output == "softmax":
                formula = "(−{y} · ln({a}))"
            elif self._trace.loss == "log_loss":
                formula = "(−{y} · ln({a}) − (1 − {y}) · ln(1 − {a}))"
                # An output that rounds to 0 or 1 has no logarithm to check, but its sum has.
                if not 1e-3 < a.value < 1 - 1e-3:
                    formula = "(ln(1 + exp({z})) − {y} · {z})"
            elif self._trace.loss == "poisson":
                formula = "({a} − {y} + {y} · (ln({y}) − {z}))" if y.value else "{a}"
            else:
                formula = "(2 · |{a} − {y}| − 1)" if self._in_huber_tail(a, y) else "({a} − {y})²"
            z = Term(self._z(self._last, k).symbol, last.sums[0, k])
            terms.append(self._substitute(formula, a=a, y=y, z=z))
        return self._equation(Term(name, value), _sum(terms))

    def value_gradient(self, layer: int, neuron: int) -> Equation:
        """∂E/∂a for one neuron."""
        return self._equation(
            self._value_gradient(layer, neuron), self._value_gradient_formula(layer, neuron)
        )

    def error(self, layer: int, neuron: int) -> list[Equation]:
        """The equations that give a neuron's δ. Softmax's ∂E/∂a is shared, so it is left out."""
        delta, a = self._delta(layer, neuron), self._a(layer, neuron)
        if layer == self._last and LOSSES[self._trace.loss].is_likelihood:
            total = Term("(Σk y[k])", float(self._trace.targets.sum()))
            mixed = self._trace.before.output == "softmax" and abs(total.value - 1) > 1e-12
            formula = "{a} · {total} − {y}" if mixed else "{a} − {y}"
            return [
                self._equation(
                    delta, self._substitute(formula, a=a, y=self._y(neuron), total=total)
                )
            ]
        value_gradient = self._value_gradient(layer, neuron)
        activation = self._layers[layer].activation
        if activation == "softmax":
            shared = _sum(
                [
                    self._substitute(
                        "{by} · {a}", by=self._value_gradient(layer, k), a=self._a(layer, k)
                    )
                    for k in self._outputs
                ]
            )
            opening = self._substitute("{a} · ({by}", a=a, by=value_gradient)
            error = Substitution(
                *(f"{head} − ({rest}))" for head, rest in zip(opening, shared, strict=True))
            )
            return [self._equation(delta, error)]
        slope = self._slope(layer, neuron)
        return [
            self.value_gradient(layer, neuron),
            self._equation(
                slope, self._substitute(FORMULAS[activation][1], a=a, z=self._z(layer, neuron))
            ),
            self._equation(
                delta, self._substitute("{by} · {slope}", by=value_gradient, slope=slope)
            ),
        ]

    def gradient(self, parameter: ParameterIndex) -> Equation:
        """∂E/∂w by the chain rule, with its finite-difference check as a remark."""
        layer, _, neuron = parameter
        z = self._z(layer, neuron).symbol
        factors = [Term(f"∂{z}/∂{parameter}", self._trace.incoming(parameter))]
        joined = LOSSES[self._trace.loss].is_likelihood or self._trace.before.output == "softmax"
        if layer == self._last and joined:
            factors.insert(0, Term(f"∂E/∂{z}", self._delta(layer, neuron).value))
        else:
            factors[:0] = [self._value_gradient(layer, neuron), self._slope(layer, neuron)]
        sides = zip(
            *(self._substitute("{factor}", factor=factor) for factor in factors), strict=True
        )
        gradient = self._parameter_gradient(parameter)
        chain = [*map(" · ".join, sides), self.number(gradient.value)]
        return Equation(gradient.symbol, chain, f"finite difference {self.check(parameter)}")

    def check(self, parameter: ParameterIndex) -> str:
        """The finite difference, and whether the gradient agrees with it."""
        slope, agrees = self._trace.finite_difference(parameter)
        return f"{self.number(slope)}: {'agrees' if agrees else 'DIFFERS'}"

    def update(self, parameter: ParameterIndex) -> Equation:
        """The gradient descent update of one weight or bias."""
        rate = Term("η", self._trace.learning_rate)
        step = self._substitute(
            "{w} − {η} · {by}", w=self._w(parameter), η=rate, by=self._parameter_gradient(parameter)
        )
        moved = parameter.view(self._trace.after)[0]
        return Equation(f"new {parameter}", [step.numbers, self.number(moved)])

    def _value_gradient_formula(self, layer: int, neuron: int) -> Substitution:
        if layer < self._last:
            above = layer + 1
            contributions = [
                self._substitute(
                    "{δ} · {w}",
                    δ=self._delta(above, k),
                    w=self._w(ParameterIndex(above, neuron, k)),
                )
                for k in range(len(self._layers[above].biases))
            ]
            return _sum(contributions, f"Σk δ{above}[k] · w{above}[{neuron},k]")
        a, y = self._a(layer, neuron), self._y(neuron)
        linear = self._in_huber_tail(a, y)
        formula = "2 · ({a} − {y}) / |{a} − {y}|" if linear else "2 · ({a} − {y})"
        return self._substitute(formula, a=a, y=y)

    def _in_huber_tail(self, a: Term, y: Term) -> bool:
        return self._trace.loss == "huber" and abs(a.value - y.value) > 1

    def _substitute(self, formula: str, **terms: Term) -> Substitution:
        def with_number(slot: re.Match[str]) -> str:
            enclosed = formula[slot.start() - 1 : slot.end() + 1] == f"({slot[0]})"
            return (number if enclosed else bracketed)(terms[slot[1]].value, self._digits)

        symbols = formula.format(**{name: term.symbol for name, term in terms.items()})
        return Substitution(symbols, re.sub(r"\{(\w+)\}", with_number, formula))

    def _equation(self, result: Term, formula: Substitution) -> Equation:
        answer = self.number(result.value)
        working = [side for side in formula if side not in (answer, f"({answer})")]
        return Equation(result.symbol, [*working, answer])

    def _y(self, k: int) -> Term:
        return Term(f"y[{k}]", self._trace.targets[0, k])

    def _z(self, layer: int, neuron: int) -> Term:
        return Term(f"z{layer}[{neuron}]", self._trace.forward_pass[layer].sums[0, neuron])

    def _a(self, layer: int, neuron: int) -> Term:
        if layer < 0:
            return Term(f"x[{neuron}]", self._trace.inputs[0, neuron])
        return Term(f"a{layer}[{neuron}]", self._trace.forward_pass[layer].values[0, neuron])

    def _w(self, parameter: ParameterIndex) -> Term:
        return Term(str(parameter), parameter.view(self._trace.before)[0])

    def _delta(self, layer: int, neuron: int) -> Term:
        return Term(f"δ{layer}[{neuron}]", self._trace.backward_pass[layer].errors[0, neuron])

    def _slope(self, layer: int, neuron: int) -> Term:
        slopes = ACTIVATIONS[self._layers[layer].activation].slope(
            self._trace.forward_pass[layer].sums
        )
        return Term(f"∂a{layer}[{neuron}]/∂z{layer}[{neuron}]", slopes[0, neuron])

    def _value_gradient(self, layer: int, neuron: int) -> Term:
        trace = self._trace
        if layer < self._last:
            slopes = trace.backward_pass[layer + 1].by_inputs
        else:  # with no activation to pass through, the engine's δ is ∂E/∂a
            slopes = output_errors(
                trace.loss, "identity", trace.forward_pass[-1].values, trace.targets
            )
        return Term(f"∂E/∂a{layer}[{neuron}]", slopes[0, neuron])

    def _parameter_gradient(self, parameter: ParameterIndex) -> Term:
        return Term(f"∂E/∂{parameter}", parameter.view(self._trace.before, self._trace.gradient)[0])
