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
from glassnet.teaching.narration import Narration
from glassnet.teaching.record import Place, Record, record_step
from glassnet.vocabulary import whole_number

_MOST_TOLD_IN_FULL = 60


class Step:
    """What `explain` returns. Print it, or leave it as the last line of a notebook's cell."""

    def __init__(self, _record: Record, _state: Sequence[Part]) -> None:
        self._record, self._state = _record, _state

    @property
    def gradient(self) -> Floats:
        """Laid out like `Network.parameters`."""
        return self._record.gradient

    @property
    def after(self) -> Network:
        """A new network, with the updated weights."""
        return self._record.after

    def markdown(self) -> str:
        """The explanation as Markdown, with its equations in LaTeX."""
        return as_markdown(self._state)

    def __repr__(self) -> str:
        return as_text(self._state)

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
    the user's units. `loss` is `squared_error`, or `log_loss` for a classifier, unless given.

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
    chosen = networks[whole_number("network", network, 0, len(networks) - 1)]
    encoding: list[Part] = []
    if isinstance(net, Model):
        x, y, encoding = encode_row(state_of(net), network, x, y, digits)
        loss = loss or ("log_loss" if net.task == "classification" else None)
    record = record_step(chosen, x, y, learning_rate, loss or "squared_error")
    narration = Narration(record, digits)
    body = _told(narration, chosen, follow)
    return Step(record, [*narration.title(), *encoding, *narration.start(), *body])


def _told(narration: Narration, network: Network, follow: str | None) -> list[Part]:
    count = network.parameters.size
    if follow is None:
        return narration.in_full() if count <= _MOST_TOLD_IN_FULL else narration.by_layer()
    if follow != "all":
        return narration.following(_place(follow, network))
    if count > limits.EXPLAINED_WEIGHTS:
        raise InputError(
            f"the network has {count:,} weights, and {limits.EXPLAINED_WEIGHTS:,} is the limit for "
            "following all: follow one, such as 'w0[0,0]'"
        )
    return narration.in_full()


def _place(name: str, network: Network) -> Place:
    found = re.fullmatch(
        r"([wb])(\d{1,9})[\[,](?:(\d{1,9}),)?(\d{1,9})\]?", "".join(str(name).split())
    )
    if not found or (found[1] == "b") != (found[3] is None):
        raise InputError(
            f"follow cannot be {name!r}: name a weight as 'w0[1,0]' (layer, from, to), "
            "a bias as 'b0[1]', or say 'all'"
        )
    place = Place(int(found[2]), None if found[3] is None else int(found[3]), int(found[4]))
    if place.layer >= len(network.weights):
        raise InputError(f"there is no {place}: the layers are 0 to {len(network.weights) - 1}")
    sources, neurons = network.weights[place.layer].shape
    if (place.source or 0) >= sources or place.neuron >= neurons:
        last = Place(place.layer, None if place.source is None else sources - 1, neurons - 1)
        raise InputError(f"there is no {place}: the last in that layer is {last}")
    return place
