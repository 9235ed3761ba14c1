"""A model built by hand, with every kind of target transform and of feature operation."""

import numpy as np
import pandas as pd

from glassnet import Model, Network
from glassnet.encoding.decoder import TargetTransform
from glassnet.encoding.features import Features, NumericFeature
from glassnet.encoding.operations import MatrixProduct, Parameter, ReadNumber, apply
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.encoding.schema import Column, Schema
from glassnet.model.blend import Blend, Member
from glassnet.model.state import ModelState
from glassnet.model.uncertainty import constant_uncertainty

INPUTS = ("load", "speed")
RANGES = ((0.0, 6.0), (10.0, 2000.0))
# The angle comes first, so that no later target has the position of its output.
TRANSFORMS = {
    "heading": TargetTransform(period=360),
    "life": TargetTransform(log=True),
    "yield": TargetTransform(low=0, high=100),
}


def _features():
    def stage(name, label, formula, **table):
        return Stage(name, "By hand.", label, formula, {k: np.array(v) for k, v in table.items()})

    read = ReadNumber("input", "if_missing")
    logs = stage("log", "log of $input", apply("log", read), input=[1], if_missing=[100.0])
    sine = apply("sin", Parameter("rate") * read)
    sines = stage("sine", "sine of $input", sine, input=[0], if_missing=[3.0], rate=[0.7])
    mixing = [[0.5, -0.2, 0.3], [0.1, 0.25, -1.0]]
    components = stage("component", "component $row", MatrixProduct("weights", 0), weights=mixing)
    load = Features((NumericFeature(0, 3.0, 2.0, 3.0),)).lower().stages[0]
    return FeatureProgram((load, logs, sines, components))


def transformed_model():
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
    members = (Member(network, tuple(range(5))),)
    centers, scales = (0.0, 0.0, 5.0, 50.0), (0.7, 0.7, 2.0, 40.0)
    blend = Blend(_features(), members, centers, scales, tuple(TRANSFORMS.values()))
    schema = Schema(tuple(map(Column, INPUTS)), tuple(map(Column, TRANSFORMS)), INPUTS, (), False)
    return Model(ModelState(schema, blend, RANGES, constant_uncertainty([0.1] * 4)))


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
