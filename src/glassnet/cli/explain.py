"""The `explain` command: print one step of backpropagation, in numbers."""

import csv
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from glassnet import vocabulary
from glassnet.cli.flags import choice, widths
from glassnet.cli.terminal import note, show
from glassnet.errors import InputError

if TYPE_CHECKING:
    from glassnet.model import Model
    from glassnet.network import Network

Values = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


@Parameter(name="*", group=Group("The network, if there is no model", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class NetworkFlags:
    weights: str | None = None
    """JSON: {"weights": [MATRIX, ...], "biases": [LIST, ...]}."""
    hidden: str | None = None
    """Widths of the hidden layers, such as 3,2, or none (default 2)."""
    activation: Annotated[str | None, choice(vocabulary.ACTIVATIONS, "Hidden units")] = None
    output: Annotated[str | None, choice(vocabulary.OUTPUTS, "Output units")] = None
    init: Annotated[str | None, choice(vocabulary.INITS, "Starting weights")] = None
    seed: int | None = None
    """The same seed gives the same starting weights (default 0)."""


def explain(
    model: str | None = None,
    /,
    *,
    input: Values = None,
    expected: Values = None,
    learning_rate: float | None = None,
    loss: Annotated[str | None, choice(vocabulary.LOSSES, "What is minimised")] = None,
    network: int = 0,
    follow: str | None = None,
    digits: int = 8,
    markdown: Annotated[bool, Parameter(negative=())] = False,
    network_flags: NetworkFlags = NetworkFlags(),
) -> None:
    """Work through one step of backpropagation, in numbers.

    Args:
        model: A saved model (default: a logistic 2-2-1 network, on a row of XOR).
        input: The row's inputs, such as 1,0.
        expected: What its outputs should be.
        learning_rate: The size of the step (default 0.5, or 0.01 for a model).
        network: Which of a model's networks, counted from 0.
        follow: Trace one weight, as 'w0[1,0]' (layer, from, to), a bias, as 'b0[1]', or all.
        digits: Significant digits to print (default 8).
        markdown: Print Markdown, with the equations in LaTeX.
    """
    from glassnet.model import load
    from glassnet.teaching import step

    if (input is None) != (expected is None):
        raise InputError("give both --input and --expected, or neither")
    row = (
        None
        if input is None or expected is None
        else (_split_values(input), _split_values(expected))
    )
    subject: Network | Model
    x: object
    y: object
    if model is None:
        subject = _build_network(network_flags, row, loss)
        x, y = _numeric_row(subject, row)
    else:
        _refuse_flags("a model has its own networks", **vars(network_flags))
        subject = load(model)
        x, y = _model_row(subject, row)
    rate = learning_rate if learning_rate is not None else 0.01 if model else 0.5
    explanation = step.explain(
        subject, x, y, rate, loss=loss, follow=follow, network=network, digits=digits
    )
    if model is not None and row is None:
        note("this row is made up: choose one with --input and --expected")
    show(explanation.markdown().rstrip() if markdown else str(explanation))


Row = tuple[list[str], list[str]]


def _split_values(text: str) -> list[str]:
    """Split at commas as CSV does, so that a label with a comma in it can be quoted."""
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True)) or [""]


def _refuse_flags(reason: str, **flags: object) -> None:
    """Raise an error if any of these flags was given."""
    for name, value in flags.items():
        if value is not None:
            raise InputError(f"--{name} cannot be used here: {reason}")


def _build_network(flags: NetworkFlags, row: Row | None, loss: str | None) -> "Network":
    """Build the network that the flags describe, or read it from `--weights`."""
    from glassnet.network import Network
    from glassnet.teaching.weights_file import read_weights

    activation = flags.activation or "logistic"
    output = flags.output or ("exp" if loss == "poisson" else "logistic")
    hidden = None if flags.hidden is None else widths(flags.hidden)
    if flags.weights is None:
        inputs, outputs = map(len, row) if row else (2, 2 if output == "softmax" else 1)
        sizes = [inputs, *((2,) if hidden is None else hidden), outputs]
        return Network(sizes, activation, output, flags.init or "uniform", flags.seed or 0)
    _refuse_flags("--weights sets the weights", init=flags.init, seed=flags.seed)
    network = read_weights(flags.weights, activation, output)
    if hidden is not None and hidden != network.sizes[1:-1]:
        shape = "-".join(map(str, network.sizes))
        raise InputError(f"--hidden {flags.hidden} does not fit {flags.weights}, a {shape} network")
    return network


def _numeric_row(network: "Network", row: Row | None) -> list[list[float]]:
    """Return the inputs and expected outputs for a bare network, as numbers."""
    inputs, outputs = network.sizes[0], network.sizes[-1]
    if row is None:
        return [[1.0] + [0.0] * (width - 1) for width in (inputs, outputs)]
    numbers = []
    for flag, cells, width in zip(("--input", "--expected"), row, (inputs, outputs), strict=True):
        if len(cells) != width:
            raise InputError(f"{flag} has {len(cells)} values, but the network needs {width}")
        try:
            numbers.append([float(cell) for cell in cells])
        except ValueError:
            raise InputError(
                f"{flag} takes numbers, such as 1,0, not {','.join(cells)!r}"
            ) from None
    return numbers


def _model_row(model: "Model", row: Row | None) -> list[dict[str, Any]]:
    """Return the inputs and expected outputs for a saved model, by column name."""
    from glassnet.tables.names import listed
    from glassnet.teaching.encoded_row import typical_row

    named = []
    for flag, cells, names in zip(
        ("--input", "--expected"),
        row or typical_row(model),
        (model.inputs, model.targets),
        strict=True,
    ):
        if len(cells) != len(names):
            raise InputError(f"{flag} has {len(cells)} values, but needs {listed(names, 20)}")
        named.append(dict(zip(names, cells, strict=True)))
    return named
