"""Models built by hand, whose optima are known exactly."""

import numpy as np
import pandas as pd

from glassnet import Model, Network
from glassnet.encoding.operations import Parameter, ReadNumber, apply
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.encoding.scaling import input_ranges, standardized_features
from glassnet.encoding.schema import Column, Schema
from glassnet.model.blend import Blend, Member
from glassnet.model.domain import find_domain
from glassnet.model.state import ModelState
from glassnet.model.support import fit_support
from glassnet.model.uncertainty import constant_uncertainty


def quadratic_model(X: pd.DataFrame, **targets):
    """Each target is a function of X: a sum of numbers, their squares, and categories' effects."""
    numeric = [name for name in X if X[name].dtype.kind in "if"]
    columns = tuple(Column(n, None if n in numeric else tuple(sorted(set(X[n])))) for n in X)
    schema = Schema(columns, tuple(map(Column, targets)), tuple(X), (), len(targets) == 1)
    slots = schema.input_slots(X)[0]
    plain = standardized_features(columns, slots, scale=True).lower()
    value = ReadNumber("input", "fill") - Parameter("fill")
    table = {"input": X.columns.get_indexer(numeric), "fill": X[numeric].mean().to_numpy()}
    squares = Stage("square", "By hand.", "$input squared", apply("multiply", value, value), table)
    program = FeatureProgram((*plain.stages, squares))
    features = np.column_stack([program.values(slots), np.ones(len(X))])
    y = np.column_stack([function(X) for function in targets.values()])
    network = Network([program.count, len(targets)], init="zeros")
    network.parameters = np.linalg.lstsq(features, y)[0].ravel()
    members = (Member(network, tuple(range(program.count))),)
    return Model(
        ModelState(
            schema,
            Blend(program, members, (0.0,) * len(targets), (1.0,) * len(targets)),
            input_ranges(columns, slots, np.arange(len(X))),
            constant_uncertainty([0.05] * len(targets)),
            support=fit_support(plain, slots, tuple(range(len(columns)))),
            domain=find_domain(columns, slots),
        )
    )


def trials(rows=300, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.random((2, rows))
    layers, kind = random.integers(1, 13, rows), random.choice(["p", "q", "r"], rows)
    return pd.DataFrame({"a": a, "b": b, "layers": layers, "kind": kind})


def hill(X):
    """Its peak among whole layers is 2, at (0.3, 0.6, 7, q)."""
    bonus = X["kind"].map({"p": 0.0, "q": 0.5, "r": 0.2}).astype(float)
    slopes = 3 * (X["a"] - 0.3) ** 2 + 2 * (X["b"] - 0.6) ** 2 + 0.02 * (X["layers"] - 7.2) ** 2
    return 1.5008 - slopes + bonus


def cost(X):
    return X["a"] + X["b"]
