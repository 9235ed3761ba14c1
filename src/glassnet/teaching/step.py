"""`explain`: one training step on one row, in numbers that a calculator can check."""

import re
from collections.abc import Sequence
from typing import Any

from glassnet import limits
from glassnet.arrays import Floats
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of
from glassnet.network import Network
from glassnet.teaching.document import Part, as_markdown, as_text
from glassnet.teaching.encoded_row import encode_row
from glassnet.teaching.explanation import Explanation
from glassnet.teaching.trace import ParameterIndex, StepTrace, trace_step
from glassnet.vocabulary import whole_number

_MOST_EXPLAINED_IN_FULL = 60


class Step:
    """What `explain` returns. Print it, or leave it as the last line of a notebook's cell."""

    def __init__(self, _trace: StepTrace, _parts: Sequence[Part]) -> None:
        self._trace, self._parts = _trace, _parts

    @property
    def gradient(self) -> Floats:
        """Laid out like `Network.parameters`."""
        return self._trace.gradient

    @property
    def after(self) -> Network:
        """A new network, with the updated weights."""
        return self._trace.after

    def markdown(self) -> str:
        """The explanation as Markdown, with its equations in LaTeX."""
        return as_markdown(self._parts)

    def __repr__(self) -> str:
        return as_text(self._parts)

    def _repr_markdown_(self) -> str:
        return self.markdown()


def explain(
    net: Network | Model,
    x: Any,
    y: Any,
    learning_rate: float = 0.01,
    *,
    loss: str | None = None,
    follow: str | None = None,
    network: int = 0,
    digits: int = 8,
) -> Step:
    """Work through one step of gradient descent on the row x, whose outputs should be y.

    `net` is left as it was. Of a `Model`, `networks[network]` is explained, and x and y are in
    the user's units. Unless given, `loss` is `squared_error`, or `log_loss` for a classifier, or
    `poisson` for a model of counts.

    A network of more than 60 weights is summarised by layer. `follow` traces one weight or bias,
    such as "w0[1,0]" or "b1[0]", and `follow="all"` works through every one.

    >>> step = explain(Network([1, 1], init="zeros"), x=[2], y=[1], learning_rate=0.1)
    >>> step.gradient.tolist(), step.after.parameters.tolist()
    ([-4.0, -2.0], [0.4, 0.2])
    """
    digits = whole_number("digits", digits, most=17)
    if not isinstance(net, Network | Model):
        raise InputError(f"explain needs a Network or a Model, not {type(net).__name__}")
    networks = net.networks if isinstance(net, Model) else [net]
    if isinstance(net, Model) and state_of(net).summary.formula:
        raise InputError("explain cannot follow a formula: fit the model without it")
    chosen = networks[whole_number("network", network, 0, len(networks) - 1)]
    encoding: list[Part] = []
    if isinstance(net, Model):
        x, y, encoding = encode_row(state_of(net), network, x, y, digits)
        loss = loss or ("log_loss" if net.task == "classification" else None)
        loss = loss or ("poisson" if chosen.output == "exp" and min(y) >= 0 else None)
    trace = trace_step(chosen, x, y, learning_rate, loss or "squared_error")
    explanation = Explanation(trace, digits)
    body = _explanation_body(explanation, chosen, follow)
    return Step(trace, [*explanation.title(), *encoding, *explanation.start(), *body])


def _explanation_body(explanation: Explanation, network: Network, follow: str | None) -> list[Part]:
    """Choose the level of detail from `follow` and the size of the network."""
    count = network.parameters.size
    if follow is None:
        return (
            explanation.all_parameters()
            if count <= _MOST_EXPLAINED_IN_FULL
            else explanation.layer_summary()
        )
    if follow != "all":
        return explanation.one_parameter(_parse_parameter(follow, network))
    if count > limits.EXPLAINED_WEIGHTS:
        raise InputError(
            f"the network has {count:,} weights, and {limits.EXPLAINED_WEIGHTS:,} is the limit for "
            "following all: follow one, such as 'w0[0,0]'"
        )
    return explanation.all_parameters()


def _parse_parameter(name: str, network: Network) -> ParameterIndex:
    """Parse a name such as w0[1,0] or b0[1], and check that the network has that parameter."""
    match = re.fullmatch(
        r"([wb])(\d{1,9})[\[,](?:(\d{1,9}),)?(\d{1,9})\]?", "".join(str(name).split())
    )
    if not match or (match[1] == "b") != (match[3] is None):
        raise InputError(
            f"follow cannot be {name!r}: name a weight as 'w0[1,0]' (layer, from, to), "
            "a bias as 'b0[1]', or say 'all'"
        )
    parameter = ParameterIndex(
        int(match[2]), None if match[3] is None else int(match[3]), int(match[4])
    )
    if parameter.layer >= len(network.weights):
        raise InputError(f"there is no {parameter}: the layers are 0 to {len(network.weights) - 1}")
    sources, neurons = network.weights[parameter.layer].shape
    if (parameter.source or 0) >= sources or parameter.neuron >= neurons:
        last = ParameterIndex(
            parameter.layer, None if parameter.source is None else sources - 1, neurons - 1
        )
        raise InputError(f"there is no {parameter}: the last in that layer is {last}")
    return parameter
