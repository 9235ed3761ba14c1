"""Models built by hand, and one that has every kind of target transform."""

import numpy as np
import pandas as pd

from glassnet import Model, Network
from glassnet.columns.schema import Column, Schema
from glassnet.fitting.features import Features, NumericFeature
from glassnet.model.blend import Blend, Member
from glassnet.model.intervals import NORMAL_WIDTHS, interval_results
from glassnet.model.state import Domain, ModelState
from glassnet.model.targets import TargetDecoder, TargetTransform
from glassnet.program.graph import Affine, Inputs, apply, concatenate

INPUTS = ("load", "speed")
RANGES = ((0.0, 6.0), (10.0, 2000.0))
# The angle comes first, so that no later target has the position of its output.
TRANSFORMS = {
    "heading": TargetTransform(period=360),
    "life": TargetTransform(log=True),
    "yield": TargetTransform(low=0, high=100),
}


def handmade(
    inputs,
    targets,
    features,
    members,
    scaling=None,
    ranges=None,
    missing=(),
    noise=0,
    transforms=(),
):
    """`features` may be a function of the inputs. A member is (network, features taken, ...)."""
    slots = Inputs(len(inputs))
    values = features.graph(slots, inputs) if isinstance(features, Features) else features(slots)
    blend = Blend([Member(network, values[taken], *rest) for network, taken, *rest in members])
    if targets[0].categories:
        decoder = TargetDecoder.of_classes(targets, blend.mean.size)
    else:
        scaling = scaling or ((0.0,) * blend.mean.size, (1.0,) * blend.mean.size)
        decoder = TargetDecoder(transforms or (TargetTransform(),) * len(targets), *scaling)
    widths, results = np.tile(NORMAL_WIDTHS, (blend.mean.size, 1)), {}
    if noise:
        results = interval_results(decoder, blend.mean, blend.mean * 0 + noise, widths)
    schema = Schema(inputs, targets, tuple(c.name for c in inputs), missing, len(targets) == 1)
    domain = Domain(ranges or (None,) * len(inputs))
    return Model(ModelState.of(schema, slots, blend, decoder, domain, results=results))


def _features(inputs):
    load = NumericFeature.formula([NumericFeature(0, 3.0, 2.0, 3.0)], inputs)
    log = apply("log", apply("if_missing", inputs[1], 100.0))
    sine = apply("sin", apply("if_missing", inputs[0], 3.0) * 0.7)
    direct = concatenate([load, log, sine]).named("direct", "Features")
    mixed = Affine(direct, np.transpose([[0.5, -0.2, 0.3], [0.1, 0.25, -1.0]]))
    names = ["load", "log of speed", "sine of load", "component 1", "component 2"]
    return concatenate([direct, mixed]).named("features", "Features", "u", names)


def transformed_model(bound=None, transforms=None):
    """`heading` passes through north, and `yield` reaches both of its limits, within `RANGES`."""
    network = Network([5, 4], init="zeros")
    network.weights[0][:] = [
        [0.0, 1.0, 0.9, 1.2],
        [0.0, 0.0, -0.5, 0.0],
        [0.2, 0.0, 0.3, 0.1],
        [0.0, 0.1, 0.0, 0.2],
        [0.1, 0.0, 0.2, 0.0],
    ]
    network.biases[0][:] = [0.8, 0.1, 2.5, 0.2]
    return handmade(
        tuple(map(Column, INPUTS)),
        tuple(map(Column, TRANSFORMS)),
        _features,
        [(network, range(5), 1.0, bound)],
        ((0.0, 0.0, 5.0, 50.0), (0.7, 0.7, 2.0, 40.0)),
        RANGES,
        noise=0.1,
        transforms=transforms or tuple(TRANSFORMS.values()),
    )


def transformed_rows(count=80):
    """X, and a y that is the model's answer with a little noise."""
    random = np.random.default_rng(0)
    load, speed = random.uniform(*RANGES[0], count), np.geomspace(*RANGES[1], count)
    X = pd.DataFrame({"load": load, "speed": speed})
    heading, life, share = transformed_model().predict(X).T
    noise = random.uniform(-1, 1, (3, count))
    columns = (heading + 10 * noise[0]) % 360, life * np.exp(noise[1] / 5), share + 4 * noise[2]
    y = pd.DataFrame(dict(zip(TRANSFORMS, columns, strict=True)))
    return X, y.assign(**{"yield": y["yield"].clip(0, 100)})
