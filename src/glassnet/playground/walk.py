"""One row's way forward and backward through the network, in `explain`'s numbers and words."""

from collections.abc import Iterable
from typing import Any

from glassnet.teaching.document import Equation
from glassnet.teaching.equations import Equations
from glassnet.teaching.trace import ParameterIndex, StepTrace

_DIGITS = 4


def walk(record: StepTrace, place: ParameterIndex) -> dict[str, Any]:
    equations, layers = Equations(record, _DIGITS), []
    for layer, (seen, found) in enumerate(
        zip(record.forward_pass, record.backward_pass, strict=True)
    ):
        neurons = range(seen.values.size)
        layers.append(
            {
                "values": seen.values[0].tolist(),
                "errors": found.errors[0].tolist(),
                "gradients": found.by_weights.tolist(),
                "updated": record.after.weights[layer].tolist(),
                "forward": [
                    _lines([equations.weighted_sum(layer, neuron), equations.value(layer, neuron)])
                    for neuron in neurons
                ],
                "backward": [_lines(equations.error(layer, neuron)) for neuron in neurons],
            }
        )
    before, after = record.loss_of(record.before), record.loss_of(record.after)
    return {
        "inputs": record.inputs[0].tolist(),
        "targets": record.targets[0].tolist(),
        "layers": layers,
        "loss": _lines([equations.loss(record.forward_pass[-1], before)]),
        "losses": [before, after],
        "chain": _lines([equations.gradient(place), equations.update(place)]),
    }


def _lines(equations: Iterable[Equation]) -> list[dict[str, Any]]:
    return [vars(equation) for equation in equations]
