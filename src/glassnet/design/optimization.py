"""`optimize`: the inputs at which a fitted model best meets a goal."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import qmc

from glassnet import limits
from glassnet.arrays import Floats
from glassnet.design.advice import best_run_note, check_predictable, edge_notes, unmet_note
from glassnet.design.answers import LEVEL, answer_table, tidy_inputs
from glassnet.design.chance import Forecast, checked_confidence
from glassnet.design.goal import Goal, checked_goal
from glassnet.design.outputs import output_names
from glassnet.design.problem import Effort, Problem
from glassnet.design.response import Response
from glassnet.design.restrictions import checked_restrictions, search_space
from glassnet.design.sampling import Population, feasible_sample
from glassnet.design.scatter import Scatter, pooled_interval
from glassnet.design.space import Space
from glassnet.model.model import Model, state_of
from glassnet.model.state import ModelState
from glassnet.notes import counted
from glassnet.parallel import one_blas_thread
from glassnet.tables.names import interval_names
from glassnet.vocabulary import flag, whole_number

# The first sample's size, and the effort for the first answer and for each other. An average over
# tolerances costs a dozen predictions, but is smoother than they are.
_PLAIN = 512, Effort(6, 2, 25), Effort(2, 1, 8)
_ROBUST = 128, Effort(2, 2, 25), Effort(0, 1, 6)
_ALLOWANCE = 0.3  # of novelty above the least, where no point is familiar
_RIVALRY = 0.01  # in standard deviations: objectives that cost each other less do not compete
_LOGGER = logging.getLogger("glassnet")


def optimize(
    model: Model,
    goal: Any,
    *,
    fixed: Mapping[Any, Any] | None = None,
    bounds: Mapping[Any, Any] | None = None,
    constraints: Sequence[str] | str | None = None,
    integers: Sequence[str | int] | bool | None = None,
    levels: Mapping[Any, Sequence[Any]] | None = None,
    steps: Mapping[Any, Any] | None = None,
    at_most: Sequence[Any] | None = None,
    tolerances: Mapping[Any, Any] | None = None,
    confidence: float = 0.9,
    count: int = 5,
    extrapolate: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Find the inputs that best meet a goal, among those that are like the training rows.

    The logger "glassnet" compares the best answer with the best measured value, and warns if it
    lies on an edge or the goal cannot be met. A target that the model predicts no better than a
    constant raises InputError.

    Parameters
    ----------
    model : Model
        From `fit` or `load`.
    goal : str, number, tuple or dict
        "maximize", "minimize", a number to hit, a (low, high) limit in which either may be None,
        or a dict from targets to any of those. Numbers and limits are met first. Several targets
        to maximise or minimise give their trade-off front. For a classifier, give the class to
        make likely, or a dict from classes to goals for their probabilities.
    fixed : dict, optional
        The inputs that are not to be changed, with their values.
    bounds : dict, optional
        (low, high) for a number, or the allowed labels for a category. The default is the range
        that was trained on.
    constraints : list of str, optional
        Linear relations, such as ``"water <= 0.5 * cement"``. Inputs that had the same total in
        every training row keep that total.
    integers : list of inputs or False, optional
        The inputs that must be whole numbers. The default is those that always were.
    levels : dict, optional
        The only values that an input can take, such as ``{"oven": [150, 180, 220]}``.
    steps : dict, optional
        The step of which an input must be a multiple, such as ``{"dose": 0.25}``.
    at_most : (int, list of inputs), optional
        Only so many of those inputs may be other than zero. A list of such pairs gives several.
    tolerances : dict, optional
        For each input that scatters about its setting, its standard deviation, or a frozen SciPy
        distribution of its deviation. The answers are then the best on average, and their
        predictions, intervals and chances allow for the scatter.
    confidence : float, default 0.9
        The chance with which a new measurement must keep the goal's limits, all together. With
        0.5, only the prediction must keep them.
    count : int, default 5
        The most answers to give.
    extrapolate : bool, default False
        Search all of the bounds, even where the model is unfamiliar.
    seed : int, default 0
        The same call gives the same answers.

    Returns
    -------
    pandas.DataFrame
        A row for each distinct answer, the best first; on a front, the most even compromise
        first. The inputs are followed by ``predicted_NAME`` and by ``NAME_low`` and ``NAME_high``,
        which hold 95% of new measurements, or by the classes' probabilities. Under limits, the
        last column is the ``chance`` that a new measurement keeps them.

    Examples
    --------
    >>> import glassnet
    >>> x = np.linspace(0, 3, 40)
    >>> model = glassnet.fit({"angle": x}, np.sin(x), effort="low")
    >>> round(float(optimize(model, "maximize")["angle"][0]), 1)
    1.6
    """
    state, count = state_of(model), whole_number("count", count, most=limits.ANSWERS)
    random = np.random.default_rng(whole_number("seed", seed, 0))
    measured = state.domain.target_ranges
    wanted = checked_goal(goal, state.schema.targets, measured, state.decoder.transforms)
    restrictions = checked_restrictions(
        state.schema,
        state.domain.ranges,
        fixed,
        bounds,
        constraints,
        integers,
        levels,
        steps,
        at_most,
    )
    confidence, extrapolate = checked_confidence(confidence), flag("extrapolate", extrapolate)
    scatter = Scatter.of(state, tolerances)
    samples, first, later = _ROBUST if scatter.slots else _PLAIN
    notes = list(check_predictable(model, wanted))
    space = search_space(
        restrictions, state.domain.ranges, state.domain, within_ranges=not extrapolate
    )
    has_chance = state.has("std") and len(wanted.windows) > 0
    is_cautious = has_chance and confidence > 0.5
    response = Response(scatter, not extrapolate, wanted if is_cautious else None, random)
    searched = wanted.with_floor("chance", ndtri(confidence)) if is_cautious else wanted
    with one_blas_thread():
        problem = _first_problem(searched, response, space, samples, random)
        front = _trade_off_front(problem, count, first, later, random)
        chosen = front or _distinct_answers(problem, count, first, later)
        slots, results = problem.population.slots[chosen], problem.population.results[chosen]
        forecasts = response.forecasts(slots)
    inputs = tidy_inputs(space.columns, slots, space.whole.tolist())
    predictions = _predictions(state, forecasts)
    if has_chance:
        predictions["chance"] = [forecast.chance_within(wanted).mean() for forecast in forecasts]

    if not problem.is_met(results)[0]:
        chance = predictions["chance"][0] if is_cautious else np.nan
        outputs = forecasts[0].mean.mean(axis=0)
        notes.append(unmet_note(wanted, outputs, chance, confidence, extrapolate))
    for output in wanted.objectives if model.task == "regression" and measured else ():
        if seen := measured[output]:
            name, answers = wanted.names[output], predictions.to_numpy()[:, 3 * output :][:, :3]
            notes.append(best_run_note(name, wanted.weights[output], seen, answers))
    if not front and (len(wanted.objectives) or not problem.is_met(results)[0]):
        notes += edge_notes(model, space, slots[0], results[0, -1])
    if unfamiliar := int(model.unfamiliar(inputs).sum()):
        notes.append(
            f"the inputs are unlike the training rows in {unfamiliar} of "
            f"{counted(len(inputs), 'answer')}, so the model may be far off: check by measuring"
        )
    elif scatter.slots:
        notes += scatter.straying_notes(slots[0] + response.deviations)
    for note in notes:
        _LOGGER.warning(note)
    table = answer_table(inputs, predictions)
    prefix = "predicted_" * (model.task == "regression")
    table.attrs["objectives"] = [prefix + wanted.names[output] for output in wanted.objectives]
    return table


def _predictions(state: ModelState, forecasts: list[Forecast]) -> pd.DataFrame:
    """A row for each forecast, over its scatter."""
    targets, means = state.schema.targets, np.array([f.mean.mean(axis=0) for f in forecasts])
    if state.schema.task == "classification":
        likeliest = [means[:, place].argmax(axis=1) for place in state.decoder.result_places]
        names = [f"predicted_{target.name}" for target in targets]
        labels = pd.DataFrame(state.schema.labels(np.column_stack(likeliest)), columns=names)
        return pd.concat([labels, pd.DataFrame(means, columns=output_names(targets))], axis=1)
    ends = np.full((*means.shape, 2), np.nan)
    for row, output in np.ndindex(means.shape) if state.has("std") else ():
        ends[row, output] = pooled_interval(forecasts[row], output, LEVEL)
    cells = np.dstack([means, ends]).reshape(len(means), -1)
    return pd.DataFrame(cells, columns=interval_names(target.name for target in targets))


def _first_problem(
    goal: Goal, response: Response, space: Space, samples: int, random: np.random.Generator
) -> Problem:
    slots, centers, allowance = feasible_sample(space, samples, random), response.centers, 0.0
    if len(centers):  # with many inputs, hardly any of their box is near the rows
        center, other = centers[random.integers(len(centers), size=(2, samples))]
        other[::2] = slots[random.integers(len(slots), size=samples // 2)]
        between = center + (other - center) * space.numeric * random.random((samples, 1))
        slots = np.vstack([slots, space.repaired(np.vstack([centers, between]))])
    population = Population(space, response.evaluate, slots, random)
    if population.results[:, -1].min() > 0:
        least = -population.evolve(lambda _, results: -results[:, -1], 12).max()
        allowance = least + _ALLOWANCE if least > 0 else 0.0
    outputs, novelties = population.results[:, :-1], population.results[:, -1]
    familiar = novelties <= np.maximum(allowance, np.quantile(novelties, 0.1))
    scale = response.scale(population.slots[familiar], outputs[familiar])

    def encoded(results: Floats) -> Floats:
        return np.column_stack([scale.encode(results[:, :-1]), results[:, -1] - allowance])

    population.evaluate = lambda slots: encoded(response.evaluate(slots))
    population.results = encoded(population.results)
    exactly = (lambda slots: encoded(response.exactly(slots))) if response.is_approximate else None
    return Problem(goal.encoded(scale), population, population.slots[:0], exactly)


def _distinct_answers(problem: Problem, count: int, first: Effort, later: Effort) -> list[int]:
    """Each is the best point that is apart from those before it, and meets the goal if they do."""
    population, chosen = problem.population, [problem.solve(first)]
    can_be_met = problem.is_met(population.results[chosen])[0]
    while len(chosen) < count:
        problem = replace(problem, earlier=population.slots[chosen])
        latest = [problem.solve(later)]
        slots, results = population.slots[latest], population.results[latest]
        if not problem.is_allowed(slots, results)[0] or can_be_met > problem.is_met(results)[0]:
            break
        chosen += latest
    return [chosen[place] for place in np.lexsort(problem.sort_keys(population.results[chosen]))]


def _trade_off_front(
    problem: Problem, count: int, first: Effort, later: Effort, random: np.random.Generator
) -> list[int]:
    """Pareto optima, evenly spaced between those of each objective alone. None if none compete."""
    goal, population, width = problem.goal, problem.population, len(problem.goal.objectives)
    if width < 2:
        return []

    def optimum(aim: Goal, effort: Effort) -> int:
        return replace(problem, goal=aim).solve(effort)

    ends = [optimum(replace(goal, reference=100 * axis), first) for axis in np.eye(width)]
    spans = np.ptp(goal.gains(population.results[ends]), axis=0)
    if np.sum(spans > _RIVALRY) < 2 or not problem.is_met(population.results[ends]).all():
        return []
    weights = goal.weights.copy()
    weights[goal.objectives] /= np.maximum(spans, _RIVALRY)
    goal = replace(goal, weights=weights)
    corners, ends = goal.gains(population.results[ends]), ends * (count > width)
    between = _shares(count - len(ends), width, random)
    optima = ends + [
        optimum(replace(goal, reference=shares @ corners), later) for shares in between
    ]

    gains = goal.gains(population.results[optima])
    kept: list[int] = []
    for place in np.argsort(-gains.sum(axis=1)):
        if not (gains[kept] >= gains[place] - 1e-4).all(axis=1).any():
            kept.append(place)
    shortfalls = (gains.max(axis=0) - gains).max(axis=1)
    return [optima[place] for place in sorted(kept, key=shortfalls.__getitem__)]


def _shares(count: int, width: int, random: np.random.Generator) -> Floats:
    """Rows that add up to 1, spread evenly, with none at a corner."""
    if width == 2:
        steps = np.arange(1, count + 1) / (count + 1)
        return np.column_stack([steps, 1 - steps])
    spread = -np.log(qmc.Halton(width, seed=random).random(count))
    spread[:1] = 1
    return np.asarray(spread / spread.sum(axis=1, keepdims=True))
