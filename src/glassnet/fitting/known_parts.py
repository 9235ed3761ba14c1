"""Build what the caller knows into the rows: a formula, a base, known errors, limits and slopes.

The recipe then learns what is left, as it would any other target.
"""

from dataclasses import replace

import numpy as np
from msgspec import structs

from glassnet.arrays import Flags, Floats, Ints
from glassnet.columns.measurements import Measurements
from glassnet.columns.prepare import Prepared
from glassnet.columns.row_roles import RowRoles
from glassnet.errors import InputError
from glassnet.fitting import trend as trends
from glassnet.fitting.censoring import imputed
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.constants import best_constants, estimate, refined, with_censored_rows
from glassnet.fitting.dataset import Dataset, make_dataset
from glassnet.fitting.equation import Equation
from glassnet.fitting.options import FitOptions
from glassnet.fitting.slopes import Slopes, unit_lengths
from glassnet.fitting.starts import Problem
from glassnet.fitting.trend import Trend
from glassnet.model.targets import TargetDecoder
from glassnet.program.differentiation import jacobian
from glassnet.program.evaluation import evaluate
from glassnet.program.graph import Inputs, Value

_CHECKED_POINTS = 2_000
_LEAST_SIGMA = 0.3  # of the lowest decile: networks miss even an exact row by something
_LEAST_SHARE = 0.01  # of a measured row's weight, so that a doubtful one still keeps to its limit


def informed_dataset(
    prepared: Prepared,
    options: FitOptions,
    config: RecipeConfig,
    roles: RowRoles,
    known: Measurements,
    validation: tuple[Floats, Floats] | float | None,
) -> Dataset:
    """`prepared` already has any base's outputs, as its last inputs."""
    if options.base and isinstance(validation, tuple):
        validation = options.base.extended(validation[0]), validation[1]
    data = make_dataset(prepared, options, config, roles, validation, known)
    if known.sigmas is not None:
        data = _with_sigmas(data, _padded(known.sigmas, data, np.nan), options.formula_alone)
    sides = None if known.sides is None else _padded(known.sides, data, 0)
    if options.equation:
        data = _with_trend(prepared, data, options.equation, options, config, sides)
    if options.base:
        data = _with_base(prepared, data, options)
    if known.slopes:
        data = _with_slopes(prepared, data, options, known)
    return data if sides is None else _with_imputed(data, sides)


def _padded(values: Floats, data: Dataset, fill: float) -> Floats:
    """With a row for each of the caller's validation rows too."""
    more = len(data.slots) - len(values)
    return np.pad(values, [(0, more), (0, 0)], constant_values=fill)


def _with_sigmas(data: Dataset, sigmas: Floats, is_formula_alone: bool) -> Dataset:
    """A precise row counts for more in training, but a few cannot outweigh all the others."""
    is_logged = [transform.log for transform in data.targets.decoder.transforms]
    units = np.where(is_logged, data.targets.slots, 1)
    least = np.nanquantile((sigmas / units)[data.rows], 0.1, axis=0)
    sigmas = np.maximum(sigmas, least * units * (1e-6 if is_formula_alone else _LEAST_SIGMA))
    with np.errstate(all="ignore"):
        variances = (sigmas / units) ** 2
    variances = np.ma.masked_invalid(variances / np.nanmedian(variances[data.rows], axis=0))
    return replace(_with_precisions(data, 1 / variances.mean(axis=1).filled(1)), sigmas=sigmas)


def _with_precisions(data: Dataset, factors: Floats) -> Dataset:
    weights, precisions = (
        factors * (1 if old is None else old) for old in (data.weights, data.precisions)
    )
    return replace(data, weights=weights, precisions=precisions)


def _with_trend(
    prepared: Prepared,
    data: Dataset,
    equation: Equation,
    options: FitOptions,
    config: RecipeConfig,
    sides: Floats | None,
) -> Dataset:
    """The targets become what the formula leaves: a difference, or the logarithm of a factor."""
    rows, (transform,), random = (
        data.rows,
        data.targets.decoder.transforms,
        np.random.default_rng(options.seed),
    )
    columns, actual = equation.columns_of(data.slots), data.targets.slots[:, 0]
    if len(rows) <= len(equation.constants):
        raise InputError(
            f"the formula has {len(equation.constants)} constants, so it needs more than "
            f"{len(rows)} rows"
        )
    _require_finite(prepared, rows, columns[rows].sum(axis=1), "a column that it reads is blank")
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    problem = Problem(equation, columns[rows], actual[rows], np.sqrt(weights))
    values = best_constants(
        problem._replace(roots=problem.roots / (actual[rows] if transform.log else 1)), random
    )
    fitted = equation.values(problem.columns, values)
    _require_finite(
        prepared, rows, fitted, "check its logarithms, roots and divisions, or give a start"
    )
    is_positive = bool((fitted > 0).all() and (problem.targets > 0).all())
    if transform.log and not is_positive:
        raise InputError("log names the target, but the formula is not above 0 in every row")

    # Under known errors, the weights are in the target's own units.
    problems = [] if transform.log else [problem]
    may_choose = not (options.formula_alone or options.knowledge.logs_given) and data.sigmas is None
    may_choose &= is_positive and len(rows) >= config.log_min_rows
    if transform.log or (may_choose and _stays_positive(problem, values, random)):
        problems.append(
            problem._replace(equation=equation.logged(), targets=np.log(problem.targets))
        )
    fits = [(trial, refined(trial, values)) for trial in problems]
    if sides is not None:
        fits = [with_censored_rows(*fit, sides[rows, 0]) for fit in fits]
        fits = [max(fits, key=lambda fit: _likelihood(fit, sides[rows, 0] == 0))]
    trend = _chosen_trend(prepared, data, fits, options, config)

    is_logged, limits = (
        trend.equation.is_logged,
        data.knowledge.limits.get(data.targets.columns[0].name, (None, None)),
    )
    transform = structs.replace(transform, log=is_logged, low=limits[0], high=limits[1])
    offsets = trend.equation.values(columns, trend.estimate.values)[:, None]
    if isinstance(data.validation, np.ndarray) and not np.isfinite(offsets[data.validation]).all():
        raise InputError("the formula is not finite in some of the validation rows")
    with np.errstate(all="ignore"):
        residuals = transform.encode(actual) - offsets
    measured = rows if sides is None else rows[sides[rows, 0] == 0]
    scale = float(
        np.sqrt(np.mean(residuals[measured] ** 2)) + 1e-13 * np.abs(offsets[rows]).max() + 1e-100
    )
    decoder = TargetDecoder((transform,), (0.0,), (scale,))
    targets = replace(
        data.targets, values=residuals / scale, decoder=decoder, offsets=offsets / scale
    )
    bound = data.bound and config.answer_bound * max(1.0, float(np.abs(targets.values[rows]).max()))
    return replace(data, targets=targets, trend=trend, bound=bound)


def _stays_positive(problem: Problem, values: Floats, random: np.random.Generator) -> bool:
    """As far again beyond the rows. A formula that crosses 0 there must not get a logarithm."""
    low, high = problem.columns.min(axis=0), problem.columns.max(axis=0)
    least = np.where(low > 0, np.maximum(2 * low - high, low / 2), 2 * low - high)
    points = random.uniform(least, 2 * high - low, (_CHECKED_POINTS, len(low)))
    return not (problem.equation.values(points, values) < 0).any()


def _likelihood(fit: tuple[Problem, Floats], measured: Flags) -> float:
    """Of the measured rows, in the user's units. A logarithm must gain a little."""
    problem, values = fit
    misfit = np.mean(problem.residuals(values)[measured] ** 2) + 1e-300
    logs = problem.targets[measured].sum() + 2 if problem.equation.is_logged else 0
    return float(-measured.sum() / 2 * np.log(misfit) - logs)


def _chosen_trend(
    prepared: Prepared,
    data: Dataset,
    fits: list[tuple[Problem, Floats]],
    options: FitOptions,
    config: RecipeConfig,
) -> Trend:
    """Of these scales the likeliest, with the simplest discrepancy that is not clearly beaten."""
    problem, values = fits[0]
    read, features = data.formula_slots(problem.equation), data.deskewed
    is_other = ~np.isin(features.slots, read)
    must_hide = bool(data.directions[read].any())
    least_rows = config.min_rows_to_split if options.base else config.log_min_rows
    is_alone = options.formula_alone or len(data.rows) < least_rows
    is_alone, hides_inputs = is_alone or (must_hide and not is_other.any()), must_hide
    choices = [is_other] * bool(is_other.any()) + [is_other | True] * (not must_hide)
    result = None
    if not is_alone and features.count <= config.kernel_features:
        points, rows = data.values(features, data.rows), trends.correlated_rows(len(data.rows))
        firsts = [trends.fit_discrepancy(*fit, points[:, choices[0]]) for fit in fits]
        best = int(np.argmax([first.evidence - 2 * index for index, first in enumerate(firsts)]))
        problem, values = fits[best]
        errors = trends.plain_errors(problem, estimate(problem, values), rows)
        others = [
            trends.fit_discrepancy(problem, values, points[:, taken]) for taken in choices[1:]
        ]
        for taken, discrepancy in zip(choices, [firsts[best], *others], strict=True):
            if trends.is_clearly_better(discrepancy.errors, errors):
                result, errors, hides_inputs = (
                    discrepancy.estimate,
                    discrepancy.errors,
                    not taken.all(),
                )
    # Where the stated errors are known, a lucky scatter must not make the constants seem surer.
    least_misfit = 0.0
    if data.sigmas is not None:
        units = data.targets.slots[data.rows] if problem.equation.is_logged else 1
        least_misfit = float(
            np.mean((data.sigmas[data.rows] / units)[:, 0] ** 2 * problem.roots**2)
        )
    plain = estimate(problem, values, least_misfit=least_misfit)
    result, leverages = result or plain, np.zeros(len(data.slots))
    leverages[data.rows] = plain.leverages.clip(0, 0.9)
    columns, equation = problem.columns, problem.equation
    typical = (np.median(columns, axis=0), columns.mean(axis=0), columns[0])
    fills = next(
        row for row in typical if np.isfinite(equation.values(row[None], result.values)).all()
    )
    ranges, spread = (
        np.array([columns.min(axis=0), columns.max(axis=0), fills]),
        float(problem.targets.std()),
    )
    trend = Trend(equation, result, ranges, spread, leverages, is_alone, hides_inputs)
    inputs = Inputs(data.slots.shape[1])
    _check_directions(prepared, data, trend.graph(inputs)[0], inputs, "the formula")
    return trend


def _require_finite(prepared: Prepared, rows: Ints, values: Floats, cause: str) -> None:
    if len(faulty := rows[~np.isfinite(values)]):
        raise InputError(
            f"the formula is not finite in row {prepared.row_names(faulty[:1])[0]}: {cause}"
        )


def _with_base(prepared: Prepared, data: Dataset, options: FitOptions) -> Dataset:
    """A direction holds only if the base keeps to it, and the targets rise with the base."""
    assert options.base
    inputs, directions = Inputs(data.slots.shape[1]), data.directions.copy()
    if directions[list(options.base.slots)].any():
        _check_directions(prepared, data, options.base.graph(inputs), inputs, "base")
        directions[-options.base.outputs :] = 1
    return replace(data, directions=directions)


def _check_directions(
    prepared: Prepared, data: Dataset, result: Value, inputs: Inputs, part: str
) -> None:
    """On random combinations of the inputs' values."""
    if not data.directions.any():
        return
    rows = np.random.default_rng(0).choice(data.rows, (_CHECKED_POINTS, inputs.size))
    slopes = evaluate(jacobian(result, inputs), np.take_along_axis(data.slots, rows, axis=0))
    slopes = np.nan_to_num(slopes).reshape(-1, inputs.size) * data.directions
    for slot in np.flatnonzero(slopes.min(axis=0) < -1e-9 * np.abs(slopes).max(axis=0)):
        raise InputError(
            f"monotonic gives {prepared.schema.inputs[slot].name!r} a direction that {part} does "
            "not keep to, so the model could not: change one or the other"
        )


def _with_slopes(
    prepared: Prepared, data: Dataset, options: FitOptions, known: Measurements
) -> Dataset:
    names, decoder = [column.name for column in prepared.schema.inputs], data.targets.decoder
    if (
        any(transform.period for transform in decoder.transforms)
        or data.targets.output != "identity"
    ):
        raise InputError("slopes are for plain numbers, with no period, output or Poisson loss")
    inputs = np.array([slot for slot, name in enumerate(names) if name in known.slopes], np.intp)
    rises = np.stack([_padded(known.slopes[names[slot]], data, np.nan) for slot in inputs], axis=1)
    with np.errstate(all="ignore"):
        rises /= np.where([kind.log for kind in decoder.transforms], data.targets.slots, 1)[:, None]
    if data.trend:
        given = Inputs(len(names))
        rises -= evaluate(jacobian(data.trend.graph(given)[0], given), data.slots)[:, inputs, None]
    lengths = unit_lengths(data.deskewed, data.slots, inputs)
    rises *= lengths[:, :, None] / decoder.scales
    rises[np.isnan(data.slots[:, inputs])] = np.nan
    followers = options.base.slopes(data.slots)[:, inputs] if options.base else rises[:, :, :0]
    if not np.isfinite(rises[data.rows]).any():
        return data
    return replace(data, slopes=Slopes(inputs, lengths, rises, followers))


def _with_imputed(data: Dataset, sides: Floats) -> Dataset:
    """A censored row is learnt from as it is likely to have been, and is not scored."""
    targets, random = data.targets, np.random.default_rng(0)
    if any(transform.period for transform in targets.decoder.transforms):
        raise InputError("a target that wraps around cannot be beyond a limit")
    values, doubts = targets.values.copy(), np.zeros(targets.values.shape)
    features, shares = data.network_features(data.deskewed), np.ones(len(values))
    for output in np.flatnonzero(sides[data.rows].any(axis=0)):
        rows = data.rows[targets.measured(data.rows)[:, output]]
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        # A formula that stands alone leaves nothing that depends on the inputs.
        points = data.values(features, rows) * (not (data.trend and data.trend.is_alone))
        values[rows, output], doubts[rows, output], noise = imputed(
            points, values[rows, output], sides[rows, output], weights, random
        )
        shares[rows] = np.minimum(shares[rows], noise / np.hypot(noise, doubts[rows, output]))
    data = _with_precisions(data, np.maximum(shares, _LEAST_SHARE))
    values = values.clip(0) if data.loss == "poisson" else values
    targets = replace(targets, values=values, slots=np.where(sides, np.nan, targets.slots))
    bound = data.bound and max(data.bound, 1.5 * float(np.nanmax(np.abs(values[data.rows]))))
    return replace(data, targets=targets, doubts=doubts, bound=bound)
