"""Models built by hand, which between them have every kind of feature, activation and output."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from fitting.simulated import LOW
from model.handmade import TRANSFORMS, handmade, transformed_model
from msgspec.structs import replace

import glassnet
from glassnet import Model, Network
from glassnet.columns.schema import Column
from glassnet.fitting.error_bars import ErrorBars, Extrapolation, KnownSpecimens, Noise
from glassnet.fitting.features import (
    Features,
    FourierFeature,
    IndicatorFeature,
    LookupFeature,
    NumericFeature,
    ProductFeature,
)
from glassnet.fitting.kernel import Kernel
from glassnet.fitting.kernel_machine import KernelUnits, SparsePosterior
from glassnet.fitting.scaling import standardized_features
from glassnet.fitting.support import Support
from glassnet.model.blend import Blend
from glassnet.model.intervals import interval_results
from glassnet.model.model import state_of, without_notes
from glassnet.model.state import Domain, ModelState
from glassnet.model.targets import TargetTransform
from glassnet.program.graph import MISSING, Affine, Constant, apply, concatenate
from glassnet.vocabulary import ACTIVATIONS

SAMPLES = Path(__file__).parents[1] / "model" / "samples"
HARD_NAMES = (
    *("*/", "/*", '"; x(', "=1+1", "int", "2nd", "température", "a\nb", "a-b", "a.b", "a_b_2"),
    *("??/", "c:\\", '"""', "</script>", "c\u2028d", "温度", "{{ x }}", "<r>b</r>", "${x}", "'"),
)
Y = (Column("y"),)


def network(sizes, activation="tanh", output="identity", seed=0):
    return Network(sizes, activation, output, init="uniform", seed=seed)


def with_domain(model, ranges, complete=()):
    state, domain = state_of(model), Domain(ranges, complete)
    program = state.program.rewritten()
    program.results["unfamiliar"] = domain.unfamiliar(program.inputs, None)
    return Model(replace(state, program=program, domain=domain))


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
        indicators=(
            *(IndicatorFeature(1, k, 0.2 + k / 10) for k in range(3)),
            *(
                IndicatorFeature(3, 1, 0.4),
                IndicatorFeature(0, MISSING, 1.0),
                IndicatorFeature(1, MISSING, 1.0),
            ),
        ),
        fourier=(
            FourierFeature(0, 2.5, 0.0),
            FourierFeature(1, -9.0, np.pi / 2),
            FourierFeature(2, 1.0, 0.3),
        ),
        products=(ProductFeature(0, 2), ProductFeature(2, 2)),
    )
    random = np.random.default_rng(0)
    shares, members = random.dirichlet([5] * len(ACTIVATIONS)), []
    for seed, activation in enumerate(ACTIVATIONS):
        taken = tuple(random.permutation(features.count)[: features.count - seed].tolist())
        sizes = [len(taken), *[(), (3,), (4, 2)][(seed + 1) % 3 or 1], outputs]
        members.append((network(sizes, activation, output, seed), taken, shares[seed]))
    scaling = (20.0, -1e-3)[:outputs], (7.0, 1e-4)[:outputs]
    ranges = (0.0, 10.0), None, (offset - 1, offset + 1), None
    return handmade(inputs, targets, features, members, scaling, ranges, ("-200",))


def hard_names():
    inputs = (Column("c" + HARD_NAMES[2], HARD_NAMES), *map(Column, HARD_NAMES))
    numbers = tuple(NumericFeature(slot) for slot in range(1, len(inputs)))
    features = Features(
        numbers, indicators=tuple(IndicatorFeature(0, k, 0.1) for k in range(len(HARD_NAMES)))
    )
    net = network([features.count, len(HARD_NAMES)], output="softmax")
    return handmade(inputs, (Column("*/ y", HARD_NAMES),), features, [(net, range(features.count))])


def tiny_weight():
    net = Network([1, 1])
    net.parameters = [1.2345678901234567e-7, 0]
    return with_domain(Model.from_network(net), ((0.0, 1e7),))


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
    members, targets = (
        [(network([4, 3], output="softmax"), range(4))],
        (Column("child", genotypes[:3]),),
    )
    return handmade((Column("parent", genotypes),), targets, features, members)


def only_categories():
    features = Features(indicators=(IndicatorFeature(0, 1, 0.5),))
    return handmade((Column("on", (False, True)),), Y, features, [(network([1, 2, 1]), [0])])


def every_operation():
    """Steps that no kind of feature has."""

    def features(inputs):
        x = apply("if_missing", inputs[[1, 0]], Constant([2.0, 3], "fill"))
        logs = apply("log", apply("max", x, Constant([0.1, 0.2]))).named("logs", "Features")
        ramp = apply("min", -0.5 - (logs[1] - apply("if_missing", inputs[1], -1.0)), logs[1])
        first, a = concatenate([logs, ramp]).named("first", "Features"), Constant([30.0, 900.0])
        ratios = a / (a + apply("exp", first[[0, 2]] * first[[0, 2]] / a))
        weights = np.random.default_rng(0).normal(size=(3, 2))
        mixed = Affine(first, weights) * Constant([0.5, -2.0])
        return concatenate([first, ratios, mixed, Affine(first, weights[:, :1])])

    ranges, members = ((0.5, 2.0), (0.5, 3.0)), [(network([8, 3, 1]), range(8))]
    return handmade((Column("p"), Column("q")), Y, features, members, None, ranges)


def curve(center=0.0, scale=1.0, target_center=0.0, target_scale=1.0, net=None, missing=()):
    """One input and one target, so that each scaling is a single constant."""
    features, members = (
        Features((NumericFeature(0, center, scale, center),)),
        [(net or network([1, 5, 1]), [0])],
    )
    scaling, ranges = ((target_center,), (target_scale,)), ((center - scale, center + scale),)
    return handmade((Column("x"),), Y, features, members, scaling, ranges, missing)


def cancelling():
    net = network([1, 2, 1])
    net.parameters = [1, 1 + 1e-6, 0.1, 0.1, 1e6, -1e6, 0]
    return curve(net=net)


def large_angles():
    """Powers of two, so that each angle is exact however it is computed."""
    features = Features((NumericFeature(0),), fourier=(FourierFeature(0, 2.0**28, 0.0),))
    net = network([2, 2, 1], "sin")
    net.weights[0][:], net.biases[0][:] = [[-(2.0**29), 0], [0, 1]], 0
    return handmade((Column("x"),), Y, features, [(net, (0, 1))], None, ((1.0, 2.0),))


def fitted(blank_sites=0):
    random = np.random.default_rng(0)
    load, site = random.lognormal(size=80), random.choice(["DE", "NA", "FR"], 80)
    y = np.log(load) + (site == "NA") + random.normal(0, 0.05, 80)
    X = pd.DataFrame({"load": np.where(random.random(80) < 0.1, np.nan, load), "site": site})
    X.loc[X.index < blank_sites, "site"] = None
    return glassnet.fit(X, y, effort="low")


def with_formula(networks=None):
    """It has every function, and networks that fade beyond the rows."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"T": random.uniform(1, 3, 36), "p q": random.uniform(1, 2, 36)})
    y = 3 * X["T"] ** 0.7 + np.log(X["p q"]) + 0.1 * np.sin(4 * X["T"])
    formula = "a * abs(T)^n + log(`p q`^2) / 2"
    formula += " + 0.01 * (abs(cos(T)) + arctan(T) / T^2 + tanh(sqrt(T + 99)))"
    return glassnet.fit(X, y + random.normal(0, 0.02, 36), formula=formula, networks=networks)


def with_base():
    """The base has other labels, and its inputs in another order."""
    random = np.random.default_rng(1)
    X = pd.DataFrame({"site": random.choice(["FR", "NA"], 20), "load": random.uniform(1, 3, 20)})
    y = 2 * case("blank_labels").predict(X) + 0.1 * X["load"] + random.normal(0, 0.01, 20)
    return glassnet.fit(X, y.rename("y"), base=case("blank_labels"), effort="low")


def gaussian_process(noise=1e-2):
    """Its weights cancel, and the more so with little noise."""
    random = np.random.default_rng(0)
    x, ones = random.uniform(-1, 1, (60, 2)), np.ones(2)
    kernel = Kernel(0.8 * ones, ones, np.array([1, 0.1, 0.01]), ones / 2, (1, 0.5, 0.1), noise)
    units, net = KernelUnits.near(kernel, x, 5, 200, random), Network([25, 1], init="zeros")
    net.weights[0][:] = SparsePosterior(units, x, np.sin(3 * x[:, :1]) + x[:, 1:], None).weights

    def features(inputs):
        return units.graph(Features((NumericFeature(0), NumericFeature(1))).graph(inputs), 1)

    inputs, ranges = (Column("p"), Column("q")), ((-1.0, 1.0),) * 2
    return handmade(inputs, Y, features, [(net, range(25))], None, ranges)


def many_labels():
    labels = tuple("abcde")
    lookups = [LookupFeature(slot, (0.5, -1.0, 2.0, 0.0, slot), 0.25) for slot in (1, 0, 1)]
    inputs, members = (Column("p", labels), Column("q", labels)), [(network([3, 2, 1]), range(3))]
    return handmade(inputs, Y, Features(lookups=tuple(lookups)), members)


def with_error_bars(model):
    """Every term of the variance, each large enough to matter, and a support."""
    state, random, slots = state_of(model), np.random.default_rng(0), within_ranges(model)
    inputs, blend = state.program.inputs, Blend(list(map(state.member, range(len(state.members)))))
    features, count = standardized_features(state.schema.inputs, slots, True), blend.mean.size
    support = Support.of(features, slots, np.arange(len(slots)), slots[:, :1])
    extremes = np.array([[slots.min(axis=0), slots.max(axis=0)]])
    far = Extrapolation.of(support, features, extremes, np.ones(features.count), LOW)
    noise = Noise(network([1 + count, 2, count]), (0,), *np.tile([[-5.0], [-3], [0.1]], count))
    noise.network.biases[-1][:] = -4
    bars = ErrorBars(
        LOW,
        features,
        noise,
        np.tile([0.7, 1.3, 1.7, 2.1, 3.0], (count, 1)),
        np.full(count, 0.3),
        far,
        np.tile([-2.0, 1.0, 0.05], (count, 1)),
        random.random((slots.shape[1], count)),
        KnownSpecimens.of(features, slots[:5], np.full(count, 0.2)),
    )
    observation, own_error = bars.deviations(inputs, blend.mean, blend.spread())
    results = interval_results(state.decoder, blend.mean, observation, bars.widths, own_error)
    results["novelty"], domain = support.novelty(inputs), replace(state.domain, complete=(0,))
    return Model(ModelState.of(state.schema, inputs, blend, state.decoder, domain, None, results))


def transformed():
    """An angle that starts at -180, a logarithm with a limit, and two limits."""
    angle, logarithm = TargetTransform(period=360, start=-180), TargetTransform(log=True, high=4000)
    return transformed_model(transforms=(angle, logarithm, TRANSFORMS["yield"]))


def many_inputs():
    """So many that the support works on their principal components."""
    return with_domain(Model.from_network(network([34, 1])), ((-1.0, 1.0),) * 34)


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
    "many_labels": many_labels,
    "formula": with_formula,
    "base": with_base,
    "transforms": transformed_model,
}
WITH_ERROR_BARS = {
    "fitted": fitted,
    "blank_labels": lambda: fitted(blank_sites=6),
    "formula": with_formula,
    "formula_alone": lambda: with_formula(networks=0),
    "base": with_base,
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
    slots = np.empty((rows, len(parts.domain.ranges)))
    for slot, (column, trained) in enumerate(
        zip(parts.schema.inputs, parts.domain.ranges, strict=True)
    ):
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
        return dict(enumerate(column.labels)).get(value, None if column.unseen else "never seen")

    inputs = state_of(model).schema.inputs
    return [list(map(cell, inputs, row)) for row in slots.tolist()]


def with_gaps(model, X, results):
    """An export has no answer where an input is blank that never was in training."""
    state = state_of(model)
    blanks = np.isnan(state.schema.input_slots(X)[0][:, list(state.domain.complete)])
    return np.where(blanks.any(axis=1, keepdims=True), np.nan, np.reshape(results, (len(X), -1)))


def expected(model, slots):
    X = np.array(labelled(model, slots), dtype=object)
    results = model.predict(X) if model.task == "regression" else model.predict_proba(X)
    return with_gaps(model, X, np.hstack(results) if isinstance(results, list) else results)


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
        wanted = np.array([with_gaps(model, X, end) for end in model.interval(X, level)])
        np.testing.assert_allclose(bounds / spread, wanted / spread, rtol=1e-13, atol=tolerance)
