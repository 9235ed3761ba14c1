"""Models built by hand, whose optima are known exactly."""

import numpy as np
import pandas as pd
from model.handmade import handmade
from msgspec.structs import replace

from glassnet import Model, Network
from glassnet.columns.schema import Column, Schema
from glassnet.fitting.domain import find_domain
from glassnet.fitting.features import ProductFeature
from glassnet.fitting.scaling import standardized_features
from glassnet.fitting.support import Support
from glassnet.model.blend import Blend, Member
from glassnet.model.intervals import NORMAL_WIDTHS, interval_results
from glassnet.model.model import state_of
from glassnet.model.state import Domain, ModelState
from glassnet.model.targets import TargetDecoder, TargetTransform
from glassnet.program.graph import Inputs, apply, concatenate


def quadratic_model(X: pd.DataFrame, **targets):
    """Each target is a function of X: a sum of numbers, their squares, and categories' effects."""
    numeric = [name for name in X if X[name].dtype.kind in "if"]
    columns = tuple(Column(n, None if n in numeric else tuple(sorted(set(X[n])))) for n in X)
    schema = Schema(columns, tuple(map(Column, targets)), tuple(X), (), len(targets) == 1)
    slots = schema.input_slots(X)[0]
    plain, rows = standardized_features(columns, slots, scale=True), np.arange(len(X))
    features = replace(plain, products=tuple(ProductFeature(k, k) for k in range(len(numeric))))
    y = np.column_stack([function(X) for function in targets.values()])
    network = Network([features.count, len(targets)], init="zeros")
    design = np.column_stack([features.values(slots), np.ones(len(X))])
    network.parameters = np.linalg.lstsq(design, y)[0].ravel()
    members = [(network, range(features.count))]
    state = state_of(handmade(columns, schema.targets, features, members, noise=0.05))
    support, program = Support.of(plain, slots, rows, y), state.program
    centers = tuple(map(tuple, support.typical_rows(columns).tolist()))
    domain = replace(find_domain(columns, slots, rows), centers=centers)
    program.results["novelty"] = support.novelty(program.inputs)
    program.results["unfamiliar"] = domain.unfamiliar(program.inputs, program.results["novelty"])
    return Model(replace(state, domain=domain))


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


def formula_model(ranges, formulas, noise=0.0, doubt=0.0, transforms=None):
    """`formulas` has, for each target, a function of the inputs' values in the graph."""
    inputs, count = Inputs(len(ranges)), len(formulas)
    known = [apply("if_missing", inputs[slot], 0) for slot in range(len(ranges))]
    mean = concatenate(formula(*known) for formula in formulas.values())
    transforms = transforms or (TargetTransform(),) * count
    decoder = TargetDecoder(transforms, (0.0,) * count, (1.0,) * count)
    total, curve = mean * 0 + np.hypot(noise, doubt), mean * 0 + doubt
    results = interval_results(decoder, mean, total, np.tile(NORMAL_WIDTHS, (count, 1)), curve)
    network = Network([count, count], init="zeros")
    network.weights[0][:] = np.eye(count)
    schema = Schema(
        *(tuple(map(Column, c)) for c in (ranges, formulas)), (*ranges,), (), count == 1
    )
    blend, domain = Blend([Member(network, mean)]), Domain(tuple(ranges.values()))
    return Model(ModelState.of(schema, inputs, blend, decoder, domain, results=results))
