"""`propagate`: the spread and the yield at a setting whose inputs scatter.

The scatter of the inputs and the noise of the process make the yield. The model's doubt about its
own curve is kept apart from both, and makes the yield's interval.
"""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from glassnet.arrays import Floats
from glassnet.design.advice import unpredictable_notes
from glassnet.design.answers import LEVEL
from glassnet.design.arguments import given_name, read_number
from glassnet.design.chance import Forecast, Forecaster
from glassnet.design.goal import Goal, checked_limits
from glassnet.design.outputs import output_names
from glassnet.design.scatter import Scatter, pooled_interval, scattered_forecast
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of
from glassnet.model.state import ModelState
from glassnet.parallel import one_blas_thread
from glassnet.program.evaluation import evaluate
from glassnet.tables.names import distinct_names, listed, prediction_columns
from glassnet.vocabulary import whole_number

_SAMPLES = 2_048
_SHARE_ROWS = 2_048  # for all the inputs' shares of the variance together
_DOUBT_DRAWS = 128
_DOUBT_LENGTH = 0.2  # the share of an input's range over which the curve's error changes
_LOGGER = logging.getLogger("glassnet")


def propagate(
    model: Model,
    setting: Any,
    tolerances: Mapping[Any, Any] | None = None,
    limits: Any = None,
    *,
    seed: int = 0,
) -> pd.DataFrame:
    """Find how the targets spread, and what share of parts pass, when the inputs scatter.

    The logger "glassnet" says which tolerance matters most, and warns if the scatter leaves the
    data.

    Parameters
    ----------
    model : Model
        From `fit` or `load`.
    setting : dict or one row of a table
        The value of every input, such as an answer of `optimize`.
    tolerances : dict, optional
        For each input that scatters, its standard deviation, or a frozen SciPy distribution of
        its deviation from the setting. The inputs scatter independently.
    limits : dict or tuple, optional
        (low, high) for each target that has limits, or for the only one. Either may be None.
    seed : int, default 0
        The same call gives the same figures.

    Returns
    -------
    pandas.DataFrame
        A row for each target, or for each class's probability. ``mean`` and ``std`` are those of
        the parts, with the scatter and the noise, and ``low`` and ``high`` hold 95% of them.
        ``within`` is the share that keeps the limits, and ``within_low`` and ``within_high`` are
        its 95% interval. With limits on several targets, a last row ``all`` has the share that
        keeps them all. ``attrs["shares"]`` has, for each target, the share of its variance that
        would go with each tolerance, and with the noise.

    Examples
    --------
    >>> import glassnet
    >>> x = np.linspace(0, 10, 40)
    >>> model = glassnet.fit({"gap": x}, {"force": 3 * x}, effort="low")
    >>> parts = propagate(model, {"gap": 5}, {"gap": 0.1}, (14.7, 15.3))
    >>> parts.loc["force", ["std", "within"]].round(2).tolist()
    [0.3, 0.68]
    """
    state, random = state_of(model), np.random.default_rng(whole_number("seed", seed, 0))
    center, scatter = _setting_slots(state, setting), Scatter.of(state, tolerances)
    goal = None if limits is None or _is_empty(limits) else checked_limits(limits, state)
    deviations, names = scatter.sample(_SAMPLES, random), output_names(state.schema.targets)
    with one_blas_thread():
        forecast = _without_doubt(scattered_forecast(state, Forecaster(state), center, deviations))
        shares = _variance_shares(scatter, center, deviations, forecast, random)
        notes = [*unpredictable_notes(model, names), *scatter.straying_notes(center + deviations)]
    ends = np.array([pooled_interval(forecast, output, LEVEL) for output in range(len(names))])
    variances = forecast.mean.var(axis=0) + (forecast.std**2).mean(axis=0)
    table = pd.DataFrame(
        np.column_stack([forecast.mean.mean(axis=0), np.sqrt(variances), ends]),
        pd.Index(names),
        ["mean", "std", "low", "high"],
    )
    if goal:
        yields = _yields(scatter, goal, forecast, deviations, random)
        table = pd.concat([table, yields], axis=1)
    causes = distinct_names([*(model.inputs[slot] for slot in scatter.slots), "noise"])
    table.attrs["shares"] = {
        name: dict(zip(causes, row.tolist(), strict=True))
        for name, row in zip(names, shares, strict=True)
    }
    for note in [*notes, *_share_notes(table.attrs["shares"], goal)]:
        _LOGGER.warning(note)
    return table.rename_axis("target")


def _is_empty(limits: Any) -> bool:
    return isinstance(limits, Mapping) and not limits


def _setting_slots(state: ModelState, setting: Any) -> Floats:
    schema = state.schema
    if isinstance(setting, Mapping):
        targets = [target.name for target in schema.targets]
        results = {*targets, *prediction_columns(targets, list(map(str, setting)))}
        inputs = [*dict.fromkeys([*schema.given, *(column.name for column in schema.inputs)])]
        setting = {
            given_name("the setting", key, inputs): value
            for key, value in setting.items()
            if key not in results or key in inputs
        }
        needed = (column.name_among(setting) for column in schema.inputs)
        if absent := [name for name in needed if name not in setting]:
            lacking = listed(dict.fromkeys(absent))
            raise InputError(f"the setting needs a value for every input, and lacks {lacking}")
        for column, seen in zip(schema.inputs, state.domain.ranges, strict=True):
            is_number, value = not (column.categories or column.date), setting.get(column.name)
            if is_number and not np.isfinite(read_number(column, seen, value)):
                raise InputError(f"{column.name!r} holds numbers, so it cannot be {value!r}")
        setting = pd.DataFrame([setting])
    slots = schema.input_slots(np.atleast_1d(setting) if np.isscalar(setting) else setting)[0]
    if len(slots) != 1:
        raise InputError(f"the setting must be one row, not {len(slots):,}")
    for slot in np.flatnonzero(np.isnan(slots[0])):
        column = schema.inputs[slot]
        choices = f": choose from {listed(column.categories)}" if column.categories else ""
        raise InputError(f"the setting has no usable value for {column.name!r}{choices}")
    return np.asarray(slots[0])


def _without_doubt(forecast: Forecast) -> Forecast:
    """Its `std` and quantiles are those of the noise alone, in the same shape."""
    mean, std, curve_std, quantiles, _ = forecast
    kept = np.sqrt(np.maximum(1 - (curve_std / np.where(std > 0, std, 1)) ** 2, 0))
    quantiles = mean[..., None] + kept[..., None] * (quantiles - mean[..., None])
    return forecast._replace(std=kept * std, quantiles=quantiles)


def _yields(
    scatter: Scatter,
    goal: Goal,
    forecast: Forecast,
    deviations: Floats,
    random: np.random.Generator,
) -> pd.DataFrame:
    """The interval comes from curves and sizes of noise that the data would have allowed.

    Each such curve is off by `curve_std`, partly as a shift and partly as a tilt.
    """
    state, forecast = scatter.state, forecast.near(goal.middles, goal.periods)
    spans = [np.ptp(state.domain.ranges[slot] or (0, np.inf)) for slot in scatter.slots]
    tilts = deviations[:, scatter.slots] / (_DOUBT_LENGTH * np.maximum(spans, 1e-300))
    shapes = np.column_stack([np.ones(len(deviations)), tilts])
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    passing = {}
    for output in goal.windows:
        normal = qmc.MultivariateNormalQMC(np.zeros(shapes.shape[1] + 1), seed=random)
        draws = random.permutation(normal.random(_DOUBT_DRAWS))
        draws = np.vstack([np.zeros(draws.shape[1]), draws])  # the first is the model itself
        errors = draws[:, 1:] @ shapes.T * forecast.curve_std[:, output]
        # The relative standard error of a standard deviation, from the rows that were fitted.
        factors = np.exp(draws[:, :1] / np.sqrt(2 * (state.summary.rows or np.inf)))
        mean, limits = forecast.mean[:, output], _binding_limits(state, goal, output)
        ends = (mean + (limit - mean - errors) / factors for limit in limits)
        passing[goal.names[output]] = forecast.share_within(output, *ends)
    if len(passing) > 1:
        passing[distinct_names([*goal.names, "all"])[-1]] = np.prod([*passing.values()], axis=0)
    shares = np.mean([*passing.values()], axis=2)
    low, high = np.quantile(shares[:, 1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1)
    within = shares[:, 0]
    if not state.has("curve_std"):
        low = high = np.full(len(within), np.nan)
    columns = {"within_low": np.minimum(low, within), "within_high": np.maximum(high, within)}
    return pd.DataFrame({"within": within, **columns}, list(passing))


def _binding_limits(state: ModelState, goal: Goal, output: int) -> tuple[float, float]:
    """A limit that the target cannot pass, such as 100%, is as good as none."""
    low, high = goal.lows[output], goal.highs[output]
    if state.schema.task == "classification":
        return low, high
    least, most = state.decoder.transforms[output].limits
    return low if low > least else -np.inf, high if high < most else np.inf


def _variance_shares(
    scatter: Scatter,
    center: Floats,
    deviations: Floats,
    forecast: Forecast,
    random: np.random.Generator,
) -> Floats:
    """Return (outputs, tolerances and then noise): Sobol's total indices, by Jansen's formula."""
    state, parts = scatter.state, []
    count = max(128, 2 ** int(np.log2(_SHARE_ROWS / max(len(scatter.slots), 1))))
    fresh, usual = scatter.sample(_SAMPLES, random), forecast.mean[:count]
    for slot in scatter.slots:
        redrawn = deviations[:count].copy()
        redrawn[:, slot] = random.permutation(fresh[:count, slot])
        changes = evaluate(state.program.results["outputs"], center + redrawn) - usual
        changes = state.decoder.nearest(changes, np.zeros_like(changes))
        parts.append((changes**2).mean(axis=0) / 2)
    parts.append((forecast.std**2).mean(axis=0))
    total = np.maximum(forecast.mean.var(axis=0) + parts[-1], 1e-300)
    if len(parts) == 2:  # with one tolerance, its share is known exactly
        parts[0] = forecast.mean.var(axis=0)
    return np.asarray(np.minimum(parts / total, 1).T)


def _share_notes(shares: dict[str, dict[str, float]], goal: Goal | None) -> Iterator[str]:
    for name in [goal.names[output] for output in goal.windows] if goal else list(shares)[:5]:
        *tolerances, (_, noise) = shares[name].items()
        if len(tolerances) > 1:
            (first, share), (second, next_share), *_ = sorted(tolerances, key=lambda pair: -pair[1])
            yield (
                f"for {name!r}, the tolerance of {first!r} matters most: it causes {share:.0%} of "
                f"the variance, that of {second!r} {next_share:.0%}, and noise {noise:.0%}"
            )
