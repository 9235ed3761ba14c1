"""Backpropagation on one row, a stage at a time, in `explain`'s numbers and words.

A stage holds both its equations and the labels for the diagram, as the same text.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, log10
from typing import Any

from glassnet.network import Network
from glassnet.teaching.document import Equation, bracketed, number
from glassnet.teaching.equations import Equations
from glassnet.teaching.trace import ParameterIndex, StepTrace

_DIGITS, _MOST_DIGITS = 4, 17
_ENORMOUS_LOSS = 1e4
_WORDS = {
    "inputs": "The point's inputs x go in on the left. Its outputs should be y.",
    "forward": "Each neuron sums what comes in, z, and gives out a. The lines show their weights.",
    "loss": "The loss E says how far the outputs are from y.",
    "backward": "Each neuron's error is δ = ∂E/∂z. A line shows ∂E/∂w: the δ at its end × the "
    "value at its start.",
    "update": "Only now do the weights change, all at once: new w = w − η · ∂E/∂w. The diagram "
    "shows the weights and biases that the step will give.",
    "taken": "The step is taken: the network now has the weights and biases that you see.",
}


def stage_count(network: Network) -> int:
    """The inputs, each layer forward, the loss, each layer backward, and the update."""
    return 2 * len(network.weights) + 3


def walk_stage(trace: StepTrace, stage: int, followed: ParameterIndex) -> dict[str, Any]:
    """One stage, with the chain rule for one weight. After the last comes the step as taken."""
    layers = range(len(trace.forward_pass))
    kind, layer, title = [
        ("inputs", -1, "The inputs"),
        *(("forward", layer, f"Forward, layer {layer}") for layer in layers),
        ("loss", len(layers), "The loss"),
        *(("backward", layer, f"Backward, layer {layer}") for layer in reversed(layers)),
        ("update", len(layers), "The update"),
        ("taken", len(layers), "The step is taken"),
    ][stage]
    loss = trace.loss_of(trace.before)
    warning = f"A loss of {number(loss, 3)} is enormous: this network has diverged, or nearly."
    return {
        "kind": kind,
        "title": title,
        "words": _WORDS[kind],
        "warning": warning if loss > _ENORMOUS_LOSS else "",
        "equations": list(_equations(trace, kind, layer)),
        "chain": [_checked_gradient(trace, followed), _update(trace, followed)],
        "lines": [
            _line_labels(trace, kind, index)
            if index == layer or kind in ("update", "taken")
            else None
            for index in layers
        ],
        "neurons": [
            [f"x {_short(value)}" for value in trace.inputs[0]],
            *(_neuron_labels(trace, kind, layer, index) for index in layers),
        ],
    }


def _short(value: float) -> str:
    return number(value, _DIGITS)


def _digits_to_show(before: float, after: float) -> int:
    """Enough significant digits to see about two of the change."""
    if before == after or before == 0:
        return _DIGITS
    hidden = log10(abs(before)) - log10(abs(after - before))
    return min(max(_DIGITS, ceil(hidden) + 2), _MOST_DIGITS)


def _parameters(trace: StepTrace, layer: int) -> list[ParameterIndex]:
    sources, neurons = trace.before.weights[layer].shape
    return [ParameterIndex(layer, i, j) for j in range(neurons) for i in (*range(sources), None)]


def _equations(trace: StepTrace, kind: str, layer: int) -> Iterator[Equation]:
    equations = Equations(trace, _DIGITS)
    before = trace.loss_of(trace.before)
    if kind == "inputs":
        for letter, values in (("x", trace.inputs[0]), ("y", trace.targets[0])):
            yield from (
                Equation(f"{letter}[{k}]", [_short(value)]) for k, value in enumerate(values)
            )
    elif kind == "forward":
        for neuron in range(trace.before.sizes[layer + 1]):
            yield from (equations.weighted_sum(layer, neuron), equations.value(layer, neuron))
    elif kind == "loss":
        yield equations.loss(trace.forward_pass[-1], before)
    elif kind == "backward":
        for neuron in range(trace.before.sizes[layer + 1]):
            yield from equations.error(layer, neuron)
        yield from (_gradient(trace, parameter) for parameter in _parameters(trace, layer))
    else:
        after = trace.loss_of(trace.after)
        digits = _digits_to_show(before, after)
        yield Equation("E", [number(before, digits)])
        yield Equation("new E", [number(after, digits)])
        for index in range(len(trace.forward_pass)):
            yield from (_update(trace, parameter) for parameter in _parameters(trace, index))


def _gradient(trace: StepTrace, parameter: ParameterIndex) -> Equation:
    """δ times the value that comes in."""
    factors = (
        trace.backward_pass[parameter.layer].errors[0, parameter.neuron],
        trace.incoming(parameter),
    )
    product = " · ".join(bracketed(factor, _DIGITS) for factor in factors)
    return Equation(
        f"∂E/∂{parameter}", [product, _short(parameter.view(trace.before, trace.gradient)[0])]
    )


def _update(trace: StepTrace, parameter: ParameterIndex) -> Equation:
    before, after = parameter.view(trace.before)[0], parameter.view(trace.after)[0]
    update = Equations(trace, _digits_to_show(before, after)).update(parameter)
    if before != after:
        return update
    flat = parameter.view(trace.before, trace.gradient)[0] == 0
    return replace(
        update, remark=f"no change: {'the slope is 0' if flat else 'it is lost in rounding'}"
    )


def _checked_gradient(trace: StepTrace, parameter: ParameterIndex) -> Equation:
    """The chain rule, and a finite difference if the loss has the digits to check it with."""
    chain = Equations(trace, _DIGITS).gradient(parameter)
    slope, _ = trace.finite_difference(parameter)
    gradient = parameter.view(trace.before, trace.gradient)[0]
    loss = trace.loss_of(trace.before)
    close = abs(slope - gradient) <= 1e-4 * abs(gradient)
    if "DIFFERS" in chain.remark or (close and (gradient != 0 or loss <= _ENORMOUS_LOSS)):
        return chain
    return replace(chain, remark="not checked: a finite difference would be lost in rounding")


def _line_labels(trace: StepTrace, kind: str, layer: int) -> list[list[str]]:
    """By source, and then by neuron."""
    if kind == "forward":
        return [list(map(_short, row)) for row in trace.before.weights[layer]]
    if kind == "backward":
        return [list(map(_short, row)) for row in trace.backward_pass[layer].by_weights]
    pairs = zip(trace.before.weights[layer], trace.after.weights[layer], strict=True)
    return [list(map(_new_value, before, after)) for before, after in pairs]


def _neuron_labels(trace: StepTrace, kind: str, reached: int, layer: int) -> list[str]:
    if kind in ("update", "taken"):
        biases = map(_new_value, trace.before.biases[layer], trace.after.biases[layer])
        return [f"b {bias}" for bias in biases]
    if kind == "backward" and layer >= reached:
        return [f"δ {_short(error)}" for error in trace.backward_pass[layer].errors[0]]
    return [
        f"a {_short(value)}" if layer <= reached else ""
        for value in trace.forward_pass[layer].values[0]
    ]


def _new_value(before: float, after: float) -> str:
    return number(after, _digits_to_show(before, after))
