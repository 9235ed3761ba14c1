"""Models built by hand, which between them have every kind of feature, activation and output."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from model.handmade import transformed_model
from msgspec.structs import replace

import glassnet
from glassnet import Model, Network
from glassnet.encoding.decoder import TargetTransform
from glassnet.encoding.features import (
    Features,
    FourierFeature,
    IndicatorFeature,
    NumericFeature,
    ProductFeature,
)
from glassnet.encoding.operations import (
    MISSING,
    Gather,
    MatrixProduct,
    Parameter,
    ReadNumber,
    apply,
)
from glassnet.encoding.program import FeatureProgram, Stage
from glassnet.encoding.schema import Column, Schema
from glassnet.fitting.config import ProcessConfig
from glassnet.fitting.gaussian_process import Kernel, radial_basis_network
from glassnet.model.blend import Blend, Member
from glassnet.model.model import state_of, without_notes
from glassnet.model.state import ModelState
from glassnet.model.support import fit_support
from glassnet.model.uncertainty import Extrapolation, Uncertainty
from glassnet.vocabulary import ACTIVATIONS

SAMPLES = Path(__file__).parents[1] / "model" / "samples"
HARD_NAMES = (
    *("*/", "/*", '"; x(', "=1+1", "int", "2nd", "température", "a\nb", "a-b", "a.b", "a_b_2"),
    *("??/", "c:\\", '"""', "</script>", "c\u2028d", "温度", "{{ x }}", "<r>b</r>", "${x}", "'"),
)


def network(sizes, activation="tanh", output="identity", seed=0):
    return Network(sizes, activation, output, init="uniform", seed=seed)


def assemble(inputs, targets, blend, ranges, missing=()):
    schema = Schema(inputs, targets, tuple(c.name for c in inputs), missing, len(targets) == 1)
    return Model(ModelState(schema, blend, ranges))


def mixed(targets, outputs, output="identity", offset=1e9):
    """A network for each activation, each on its own features."""
    metal, size = ("brass", "Steel 2", "zinc"), (-1, 1)
    inputs = tuple(map(Column, ("load", "metal", "p", "size"), (None, metal, None, size)))
    features = Features(
        (
            NumericFeature(0, 5.0, 3.0, 4.5, (-1.0, 1.2), 0.1),
            NumericFeature(2, offset + 1 / 3, 0.7, offset),
            NumericFeature(0, 0.3, 2.0, 4.5, (0.4, 0.4), 0.8),
            NumericFeature(0, 5.0, 1.0, 5.0, (0.0, 0.0), 1e-12),
        ),
        (
            *(IndicatorFeature(1, k, 0.2 + k / 10) for k in range(3)),
            *(
                IndicatorFeature(3, 1, 0.4),
                IndicatorFeature(0, MISSING, 1.0),
                IndicatorFeature(1, MISSING, 1.0),
            ),
        ),
        (
            FourierFeature(0, 2.5, 0.0),
            FourierFeature(1, -9.0, np.pi / 2),
            FourierFeature(2, 1.0, 0.3),
        ),
        (ProductFeature(0, 2), ProductFeature(2, 2)),
    )
    random = np.random.default_rng(0)
    shares, members = random.dirichlet([5] * len(ACTIVATIONS)), []
    for seed, activation in enumerate(ACTIVATIONS):
        taken = tuple(random.permutation(features.count)[: features.count - seed].tolist())
        sizes = [len(taken), *[(), (3,), (4, 2)][(seed + 1) % 3 or 1], outputs]
        members.append(Member(network(sizes, activation, output, seed), taken, shares[seed]))
    scaling = ((20.0, -1e-3), (7.0, 1e-4)) if targets[0].categories is None else ()
    blend = Blend(features.lower(), tuple(members), *(part[:outputs] for part in scaling))
    return assemble(
        inputs, targets, blend, ((0.0, 10.0), None, (offset - 1, offset + 1), None), ("-200",)
    )


def hard_names():
    inputs = (Column("c" + HARD_NAMES[2], HARD_NAMES), *map(Column, HARD_NAMES))
    numbers = tuple(NumericFeature(slot) for slot in range(1, len(inputs)))
    features = Features(numbers, tuple(IndicatorFeature(0, k, 0.1) for k in range(len(HARD_NAMES))))
    net = network([features.count, len(HARD_NAMES)], output="softmax")
    blend = Blend(features.lower(), (Member(net, tuple(range(features.count))),))
    return assemble(inputs, (Column("*/ y", HARD_NAMES),), blend, (None,) * len(inputs))


def tiny_weight():
    net = Network([1, 1])
    net.parameters = [1.2345678901234567e-7, 0]
    model = Model.from_network(net)
    parts = state_of(model)
    return Model(ModelState(parts.schema, parts.blend, ((0.0, 1e7),)))


def huge_scores(output):
    net = network([2, 4, 3], "silu", output)
    net.weights[0][:] *= 800
    net.biases[1][:] = [400, 401, -900] if output == "softmax" else [-50, -51, -900]
    net.weights[1][:] *= 1e-3
    return Model.from_network(net, classes=["a", "b", "c"])


def labels_in_two_cases():
    """Inputs and classes that differ only in case."""
    genotypes = ("AA", "Aa", "aa", "none")
    features = Features(indicators=tuple(IndicatorFeature(0, k, 0.25) for k in range(4)))
    member = Member(network([4, 3], output="softmax"), (0, 1, 2, 3))
    targets = (Column("child", genotypes[:3]),)
    return assemble(
        (Column("parent", genotypes),), targets, Blend(features.lower(), (member,)), (None,)
    )


def only_categories():
    features = Features(indicators=(IndicatorFeature(0, 1, 0.5),))
    blend = Blend(features.lower(), (Member(network([1, 2, 1]), (0,)),), (0.0,), (1.0,))
    return assemble((Column("on", (False, True)),), (Column("y"),), blend, (None,))


def every_operation():
    """Stages that no kind of feature has, with each operation and each function."""

    def stage(name, formula, **table):
        columns = {key: np.array(cells) for key, cells in table.items()}
        return Stage(name, "A test.", f"{name} $row", formula, columns)

    x, u, a = ReadNumber("input", "fill"), Gather("source"), Parameter("a")
    weights = np.random.default_rng(0).normal(size=(2, 3))
    stages = (
        stage("logs", apply("log", apply("max", x, a)), input=[1, 0], fill=[2.0, 3], a=[0.1, 0.2]),
        stage("ramp", apply("min", a - (u - x), u), source=[1], input=[1], fill=[-1.0], a=[-0.5]),
        stage("ratio", a / (a + apply("exp", u * u / a)), source=[0, 2], a=[30.0, 900.0]),
        stage("mixed", MatrixProduct("weights", 1) * a, weights=weights, a=[0.5, -2.0]),
        stage("lone", MatrixProduct("weights", 4), weights=weights[:1]),
    )
    member = Member(network([8, 3, 1]), tuple(range(8)))
    blend = Blend(FeatureProgram(stages), (member,), (0.0,), (1.0,))
    return assemble((Column("p"), Column("q")), (Column("y"),), blend, ((0.5, 2.0), (0.5, 3.0)))


def curve(center=0.0, scale=1.0, target_center=0.0, target_scale=1.0, net=None, missing=()):
    """One input and one target, so that each scaling is a single constant."""
    features = Features((NumericFeature(0, center, scale, center),)).lower()
    members = (Member(net or network([1, 5, 1]), (0,)),)
    blend = Blend(features, members, (target_center,), (target_scale,))
    return assemble(
        (Column("x"),), (Column("y"),), blend, ((center - scale, center + scale),), missing
    )


def cancelling():
    net = network([1, 2, 1])
    net.parameters = [1, 1 + 1e-6, 0.1, 0.1, 1e6, -1e6, 0]
    return curve(net=net)


def large_angles():
    """Powers of two, so that each angle is exact however it is computed."""
    features = Features((NumericFeature(0),), fourier=(FourierFeature(0, 2.0**28, 0.0),))
    net = network([2, 2, 1], "sin")
    net.weights[0][:], net.biases[0][:] = [[-(2.0**29), 0], [0, 1]], 0
    blend = Blend(features.lower(), (Member(net, (0, 1)),), (0.0,), (1.0,))
    return assemble((Column("x"),), (Column("y"),), blend, ((1.0, 2.0),))


def fitted():
    random = np.random.default_rng(0)
    load, site = random.lognormal(size=80), random.choice(["DE", "NA", "FR"], 80)
    y = np.log(load) + (site == "NA") + random.normal(0, 0.05, 80)
    X = pd.DataFrame({"load": np.where(random.random(80) < 0.1, np.nan, load), "site": site})
    return glassnet.fit(X, y, effort="low")


def gaussian_process(noise=1e-2):
    """Its logistic units work far out in their tail, and have huge weights that cancel."""
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (60, 2))
    kernel, examples = (
        Kernel(np.ones(2), 6.0, 1.0, 0.1, noise),
        (x, np.sin(3 * x[:, :1]) + x[:, 1:], None),
    )
    net = radial_basis_network(kernel, examples, 24, "identity", ProcessConfig(), random)
    squares = (ProductFeature(0, 0), ProductFeature(1, 1))
    features = Features((NumericFeature(0), NumericFeature(1)), products=squares).lower()
    blend = Blend(features, (Member(net, (0, 1, 2, 3)),), (0.0,), (1.0,))
    return assemble((Column("p"), Column("q")), (Column("y"),), blend, ((-1.0, 1.0),) * 2)


def with_error_bars(model):
    """Every term of the variance, each large enough to matter, and a support."""
    state, random = state_of(model), np.random.default_rng(0)
    features, count = state.blend.features.direct(), state.blend.outputs
    slots = within_ranges(model)
    points = 0.7 * features.values(slots)
    far = Extrapolation(
        stretches=(0.7,) * features.count,
        centers=tuple(map(tuple, points[:3].tolist())),
        radii=(0.3, 0.5, 0.1),
        low=tuple(points.min(axis=0).tolist()),
        high=tuple(points.max(axis=0).tolist()),
        slopes=tuple(random.uniform(0.05, 0.2, count).tolist()),
        ceiling=0.5,
        disagreement=0.3,
        disagreement_ceiling=0.2,
        onset=0.8,
        log_ceilings=((-2.0, 1.0, 0.05),) * count,
    )
    uncertainty = Uncertainty(
        features,
        network([1 + count, 2, count]),
        (0,),
        ((-5.0, -3.0),) * count,
        (0.1,) * count,
        ((0.7, 1.3, 1.7, 2.1, 3.0),) * count,
        blank_variances=tuple(map(tuple, random.random((slots.shape[1], count)).tolist())),
        extrapolation=far,
    )
    uncertainty.noise.biases[-1][:] = -4
    support = fit_support(features, slots, (0,))
    return Model(replace(state, uncertainty=uncertainty, support=support))


def transformed():
    """An angle that starts at -180, a logarithm with a limit, and two limits."""
    state = state_of(transformed_model())
    transforms = (
        TargetTransform(period=360, start=-180),
        TargetTransform(log=True, high=4000),
        state.blend.transforms[2],
    )
    return Model(replace(state, blend=replace(state.blend, transforms=transforms)))


def many_inputs():
    """So many that the support works on their principal components."""
    state = state_of(Model.from_network(network([34, 1])))
    return Model(replace(state, ranges=((-1.0, 1.0),) * 34))


def within_ranges(model, rows=200):
    return sample(model, rows + 4)[:-4]


THREE, TWO = Column("grade", ("high", "low", "mid")), Column("ok", (False, True))
BUILDERS = {
    "one_target": lambda: mixed((Column("y"),), 1),
    "two_targets": lambda: mixed((Column("y"), Column("z")), 2),
    "counts": lambda: Model.from_network(network([2, 3, 2], output="exp")),
    "three_classes": lambda: mixed((THREE,), 3, "softmax"),
    "two_classes": lambda: mixed((TWO,), 1, "logistic"),
    "two_classifications": lambda: mixed((THREE, TWO), 4, "logistic"),
    "hard_names": hard_names,
    "tiny_weight": tiny_weight,
    "huge_softmax": lambda: huge_scores("softmax"),
    "huge_logistic": lambda: huge_scores("logistic"),
    "labels_in_two_cases": labels_in_two_cases,
    "only_categories": only_categories,
    "every_operation": every_operation,
    "large_angles": large_angles,
    "fitted": fitted,
    "gaussian_process": gaussian_process,
    "transforms": transformed_model,
}
WITH_ERROR_BARS = {
    "fitted": fitted,
    "every_variance": lambda: with_error_bars(case("two_targets")),
    "transformed_bounds": lambda: with_error_bars(transformed()),
    "constant_noise": transformed_model,
    "principal_components": lambda: with_error_bars(many_inputs()),
    "version_1": lambda: glassnet.load(SAMPLES / "1-categories-and-blanks.model.json"),
    "flag_alone": lambda: glassnet.load(SAMPLES / "2-classifier.model.json"),
}


@cache
def case(name):
    return without_notes((BUILDERS | WITH_ERROR_BARS)[name]())


def sample(model, rows=12):
    """Slots: the first rows inside the ranges, then far outside, missing, marked and unknown."""
    parts, random = state_of(model), np.random.default_rng(1)
    slots = np.empty((rows, len(parts.ranges)))
    for slot, (column, trained) in enumerate(zip(parts.schema.inputs, parts.ranges, strict=True)):
        if column.categories:
            slots[:, slot] = (np.arange(rows) + 1) % len(column.categories)
            odd = [np.nan, len(column.categories), -1, 0.5]
        else:
            low, high = trained or (-1, 1)
            slots[:, slot] = random.uniform(low, high, rows)
            odd = [
                np.nan,
                float(parts.schema.missing[0]) if parts.schema.missing else low,
                low / 20 if 0 < 100 * low < high else 20 * (low - high) + low,
                6 * (high - low) + high,
            ]
        slots[-4:, slot] = odd
    return slots


def labelled(model, slots):
    """The same rows as a user would type them."""

    def cell(column, value):
        if np.isnan(value):
            return None
        if column.categories is None:
            return value
        return dict(enumerate(column.categories)).get(value, "never seen")

    inputs = state_of(model).schema.inputs
    return [list(map(cell, inputs, row)) for row in slots.tolist()]


def expected(model, slots):
    X = np.array(labelled(model, slots), dtype=object)
    if model.task == "regression":
        return model.predict(X).reshape(len(X), -1)
    found = model.predict_proba(X)
    return np.hstack(found) if isinstance(found, list) else found


def assert_agrees(model, slots, found, tolerance=1e-9):
    """To this share of each target's spread inside the trained ranges."""
    wanted = expected(model, slots)
    spread = expected(model, within_ranges(model, 46)).std(axis=0) if model.classes is None else 1
    assert np.shape(found) == wanted.shape
    np.testing.assert_allclose(np.array(found) / spread, wanted / spread, 1e-13, tolerance)


def assert_agrees_with_bounds(model, slots, found, level=0.9, tolerance=1e-8):
    """`found` has the outputs, then a regression's low and high bounds, and then the flag."""
    X, found = np.array(labelled(model, slots), dtype=object), np.array(found, float)
    assert found[:, -1].tolist() == model.unfamiliar(X).tolist()
    outputs, *bounds = np.hsplit(found[:, :-1], 1 if model.classes else 3)
    assert_agrees(model, slots, outputs, tolerance)
    if bounds:
        spread = expected(model, within_ranges(model, 46)).std(axis=0)
        wanted = np.reshape(model.interval(X, level), np.shape(bounds))
        np.testing.assert_allclose(bounds / spread, wanted / spread, rtol=1e-13, atol=tolerance)
