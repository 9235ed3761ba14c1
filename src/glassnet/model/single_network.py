"""Build the state of a model that wraps a single network, with no error bars."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from glassnet.columns.schema import Column, Label, Schema
from glassnet.errors import InputError
from glassnet.model.blend import Member
from glassnet.model.state import Domain, ModelState
from glassnet.model.targets import TargetDecoder
from glassnet.network import Network
from glassnet.network.losses import LOSSES
from glassnet.program.graph import Constant, Inputs, Value, apply
from glassnet.tables.names import numbered, refuse_duplicates


def state_from_network(
    network: Network,
    inputs: Sequence[str] | None,
    targets: Sequence[str] | None,
    classes: Sequence[Label] | None,
) -> ModelState:
    if not isinstance(network, Network):
        raise InputError(f"from_network needs a Network, not {type(network).__name__}")
    width, outputs = network.sizes[0], network.sizes[-1]
    count = outputs if classes is None else 1
    labels = None if classes is None else _checked_classes(classes, network)
    input_names = _names("inputs", inputs, numbered("x", width))
    target_names = _names("targets", targets, numbered("y", count) if count > 1 else ["y"])
    schema = Schema(
        tuple(map(Column, input_names)),
        tuple(Column(name, labels) for name in target_names),
        tuple(input_names),
        flat_target=count == 1,
    )
    if labels:
        decoder = TargetDecoder.of_classes(schema.targets, outputs)
    else:
        decoder = TargetDecoder.of_numbers([0] * outputs, [1] * outputs)
    member = Member(network, scaled_inputs(input_names, 0.0, 1.0))
    domain = Domain((None,) * width, tuple(range(width)))
    return ModelState.of_network(schema, member, decoder, domain)


def scaled_inputs(names: Sequence[str], centers: ArrayLike, scales: ArrayLike) -> Value:
    """A missing input counts as its center."""
    center, scale = Constant(centers, "center"), Constant(scales, "scale")
    features = (apply("if_missing", Inputs(len(names)), center) - center) / scale
    return features.named("features", "Features", "u", names, "A standardised input.")


def _names(role: str, given: Sequence[str] | None, automatic: list[str]) -> list[str]:
    if given is None:
        return automatic
    names = [str(name).strip() for name in ([given] if isinstance(given, str) else given)]
    if len(names) != len(automatic):
        raise InputError(f"{role} has {len(names)} names, but the network needs {len(automatic)}")
    refuse_duplicates(names)
    return names


def _checked_classes(classes: Sequence[Label], network: Network) -> tuple[Label, ...]:
    labels, needed = tuple(np.asarray(classes).ravel().tolist()), max(2, network.sizes[-1])
    if network.output not in LOSSES["log_loss"].outputs:
        raise InputError("classes need probabilities: use output 'logistic' or 'softmax'")
    if not len(labels) == len(set(labels)) == needed:
        raise InputError(f"this network needs {needed} different classes, not {labels!r}")
    return labels
