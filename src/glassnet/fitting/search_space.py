"""The candidates for one fit: those that suit the table, reshaped to obey the caller's options."""

from dataclasses import replace

from glassnet import limits
from glassnet.errors import InputError
from glassnet.fitting.candidates import (
    Candidate,
    ProblemSize,
    baselines,
    interpolator,
    portfolio,
    solver_settings,
)
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.options import FitOptions
from glassnet.fitting.splits import SplitPlan
from glassnet.network import Network
from glassnet.solvers.settings import SECOND_ORDER

_SOLVERS_BY_PREFERENCE = ("bayes", "adam", "lm", "lbfgs", "sgd", "rprop")
_MAX_REQUESTED_WEIGHTS = 600  # for a second-order solver that the caller has named
_L2_PENALTIES = (1, 0.02, 0)  # ÷ rows, for solvers with none of their own


def list_candidates(
    size: ProblemSize, plan: SplitPlan, options: FitOptions, config: RecipeConfig
) -> list[Candidate]:
    """Simplest first. With no rows to test on, there is only a linear one and an interpolator."""
    _check_weight_limit(size, options)
    linear, constant = baselines(size, config)
    if size.is_formula_alone:
        return [constant]
    offered = [linear] if not options.hidden else []
    if options.hidden != ():
        kinds = portfolio(size, config).values() if plan.folds else _interpolators(size, config)
        offered += filter(None, (_suited(kind, size, options, config) for kind in kinds))
    shaped = (_apply_shape_options(candidate, size, options) for candidate in offered)
    candidates = [
        variant
        for candidate in filter(None, shaped)
        for variant in _apply_training_options(candidate, size, options, plan.validating, config)
    ]
    if any(kind.is_kernel_machine for kind in candidates):
        candidates = [kind for kind in candidates if size.all_rows >= kind.rows_to_rival_kernel]
    elif size.has_slopes:  # which a kernel machine makes far more of
        count = max(1, config.distilled_rows // size.all_rows)
        candidates = [replace(kind, taylor_rows=count) for kind in candidates]
    given = options.training or options.activation or options.init
    if plan.folds and options.hidden is None and not given:
        candidates.insert(0, constant)
    if not candidates:
        raise InputError(
            f"solver {options.solvers[0]!r} suits a few hundred weights, and {size.outputs:,} "
            "outputs need more: use adam or lbfgs"
        )
    if plan.validating and options.networks:  # the search's networks will be the final ones
        candidates = [replace(candidate, copies=options.networks) for candidate in candidates]
    return list(dict.fromkeys(candidates))


def _interpolators(size: ProblemSize, config: RecipeConfig) -> list[Candidate]:
    kernel = portfolio(size, config).get("kernel") if size.has_slopes else None
    return [*filter(None, [kernel]), interpolator(size, config)]


def _suited(
    candidate: Candidate, size: ProblemSize, options: FitOptions, config: RecipeConfig
) -> Candidate | None:
    """Without what cannot serve this table, or obey these options. None if nothing is left."""
    cap, is_free = options.max_network_weights, options.scale and options.hidden is None
    if candidate.is_kernel_machine:
        is_least_squares = (
            size.loss in ("squared_error", "log_loss") and not size.is_partly_measured
        )
        is_allowed = options.leaves_design_free and cap >= config.distilled_weights[1]
        return candidate if is_least_squares and is_allowed and not size.is_monotonic else None
    if size.is_monotonic:  # nothing may rise and fall, or mix the inputs before a sign is held
        if candidate.activation == "sin" or candidate.components:
            return None
        activation = "tanh" if candidate.settings.solver == "adam" else candidate.activation
        return replace(candidate, activation=activation, sines=0, ramps=0)
    if candidate.distilled_rows:  # a tight cap leaves most of its weights to the units
        sines = min(candidate.sines, cap // 40) // 2 * 2
        return replace(candidate, sines=sines) if cap >= config.distilled_weights[0] else None
    if candidate.components and not is_free:
        return None
    if is_free and cap >= config.distilled_weights[1]:
        return candidate
    return replace(candidate, sines=0, ramps=0)


def _check_weight_limit(size: ProblemSize, options: FitOptions) -> None:
    if options.hidden:  # Network refuses a shape that is past the limits
        sizes = (size.features, *options.hidden, size.outputs)
        weights = Network(sizes, init="zeros").parameters.size
        least = f"hidden {','.join(map(str, options.hidden))} needs {weights:,}"
    else:
        weights = 2 * size.outputs
        least = f"the smallest model needs {weights:,}"
    if weights > options.max_network_weights:
        each = f" in each of {options.networks} networks" * ((options.networks or 1) > 1)
        cap = f"max_weights is {options.max_weights:,}" if options.max_weights else None
        raise InputError(f"{cap or f'the limit is {limits.WEIGHTS:,} weights'}, but {least}{each}")


def _apply_shape_options(
    candidate: Candidate, size: ProblemSize, options: FitOptions
) -> Candidate | None:
    activation, init = options.activation or candidate.activation, options.init or candidate.init
    candidate = replace(candidate, activation=activation, init=init)
    if options.hidden:
        return replace(candidate, hidden=options.hidden, max_inputs=None, simple=False)
    if candidate.is_kernel_machine and candidate.weight_count(size) > options.max_network_weights:
        return None
    return _shrunk(candidate, size, options.max_network_weights)


def _shrunk(candidate: Candidate, size: ProblemSize, max_weights: int) -> Candidate | None:
    """Within `max_weights`: with narrower layers, then fewer layers, then fewer inputs."""
    while candidate.weight_count(size) > max_weights:
        hidden = candidate.hidden
        inputs = min(size.features, candidate.max_inputs or size.features)
        if len(hidden) > 1 and hidden[0] <= 4 * len(hidden) - 4:
            candidate = replace(candidate, hidden=hidden[1:])
        elif hidden and hidden[0] > (2 if inputs <= 8 else 4):
            candidate = replace(
                candidate, hidden=tuple(min(width, hidden[0] - 1) for width in hidden)
            )
        elif inputs > 1:
            candidate = replace(candidate, max_inputs=inputs - 1 - inputs // 50)
        else:
            return None
    return candidate


def _apply_training_options(
    candidate: Candidate,
    size: ProblemSize,
    options: FitOptions,
    validating: bool,
    config: RecipeConfig,
) -> list[Candidate]:
    """The candidate under a solver that takes the caller's settings, once for each L2 penalty."""
    given, settings = options.training, candidate.settings
    if candidate.is_kernel_machine:
        return [candidate]
    weights = candidate.trained_weights(size)
    most = _MAX_REQUESTED_WEIGHTS
    solvers = [name for name in options.solvers if weights <= most or name not in SECOND_ORDER]
    if not solvers and options.hidden is None:
        plain = replace(candidate, sines=0, ramps=0)
        smaller = _shrunk(plain, size, most)
        return (
            _apply_training_options(smaller, size, options, validating, config) if smaller else []
        )
    usable = solvers or options.solvers
    solver = next(name for name in (settings.solver, *_SOLVERS_BY_PREFERENCE) if name in usable)
    if settings.solver in SECOND_ORDER and (given or not options.scale):
        settings = replace(settings, dtype="float64", target_loss=0)
    if solver != settings.solver or options.hidden:
        settings = solver_settings(solver, size, weights, config, alpha=settings.alpha)
    alphas = [settings.alpha]
    if solver in ("lm", "lbfgs", "rprop") and not settings.alpha:
        alphas = [penalty / size.rows for penalty in _L2_PENALTIES]
    if "alpha" in given:
        settings = replace(settings, weight_decay=0)
    if stops_early := validating or "patience" in given:
        settings = replace(settings, patience=max(10, settings.epochs // 5), tol=0)
    is_closed_form = candidate.is_closed_form and not (given or options.init)
    candidate = replace(
        candidate,
        stops_early=stops_early,
        fixed_epochs="epochs" in given,
        is_closed_form=is_closed_form,
    )
    variants = (replace(settings, **{"alpha": alpha, **given}) for alpha in alphas)
    return [replace(candidate, settings=variant) for variant in variants]
