"""The recipe from end to end: race, choose, train on every row, and add error bars."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as with_fields

from glassnet.arrays import Floats, Ints
from glassnet.errors import DivergedError
from glassnet.fitting import menu, territory
from glassnet.fitting.choice import Choice, Pick, Room, choose
from glassnet.fitting.crew import Crew
from glassnet.fitting.effort import EFFORTS
from glassnet.fitting.ensemble import Team, blend_of, train_teams
from glassnet.fitting.error_bars import NOISE_INPUTS, learn_uncertainty, rough_uncertainty
from glassnet.fitting.folds import Plan
from glassnet.fitting.judge import Judge
from glassnet.fitting.obeying import candidates_for
from glassnet.fitting.problem import Problem
from glassnet.fitting.race import Entry, held_rows, race, with_bend
from glassnet.fitting.trial import Order
from glassnet.fitting.wishes import Wishes
from glassnet.model.blend import Blend
from glassnet.model.uncertainty import Uncertainty

_UNTESTED_NETWORKS = 5


@dataclass(frozen=True)
class Evidence:
    """Answers for the held-out rows, in scaled units."""

    rows: Ints
    folds: int
    model: Floats
    linear: Floats
    constant: Floats
    tried_hidden: bool


@dataclass(frozen=True)
class Outcome:
    blend: Blend
    teams: list[Team]
    uncertainty: Uncertainty | None
    evidence: Evidence | None


def cook(problem: Problem, plan: Plan, wishes: Wishes, crew: Crew) -> Outcome:
    targets, effort = problem.targets, EFFORTS[wishes.effort]
    size = menu.Size(
        rows=len(plan.folds[0].kept if plan.folds else plan.rows),
        all_rows=len(plan.rows),
        features=problem.plain.count,
        numbers=len(problem.plain.numbers),
        outputs=problem.outputs,
        loss=problem.loss,
        is_classification=targets.is_classification,
        effort=effort,
    )
    candidates = candidates_for(size, wishes, validating=plan.validating, testable=bool(plan.folds))
    weights = [candidate.weights(size.features, size.outputs) for candidate in candidates]
    room = Room(
        wishes.networks or effort.networks,
        wishes.max_weights or max(effort.weights, max(weights) * (wishes.networks or 1)),
        wishes.networks is not None,
    )
    if plan.validating and wishes.networks:  # the race's networks will be the final ones
        candidates = [replace(candidate, copies=wishes.networks) for candidate in candidates]
    entries = {candidate: Entry(candidate) for candidate in candidates}
    baselines = [entries.get(one, Entry(one)) for one in (menu.linear(size), menu.constant(size))]
    cook_with = _tested if plan.folds else _untested
    return cook_with(problem, plan, list(entries.values()), baselines, room, wishes, crew)


def _tested(
    problem: Problem,
    plan: Plan,
    entries: list[Entry],
    baselines: list[Entry],
    room: Room,
    wishes: Wishes,
    crew: Crew,
) -> Outcome:
    effort = EFFORTS[wishes.effort]
    tried_hidden = any(entry.candidate.hidden for entry in entries)
    if problem.loss == "huber":
        pilot = next((entry for entry in entries if entry.candidate.hidden), entries[-1])
        problem = with_bend(problem, pilot.candidate, plan.folds[0], crew)
    entries, folds = race(problem, entries, baselines, plan.folds, effort.survivors, crew)
    held = held_rows(folds)
    judge = Judge.of(problem, held)
    sizes = [entry.candidate.weights(problem.plain.count, problem.outputs) for entry in entries]
    choice = choose(entries, sizes, judge, folds, room)
    rows = None if plan.validating else plan.rows
    teams = train_teams(problem, choice, rows, room.exactly, crew)
    blend = blend_of(problem, teams)
    linear, constant = (entry.answers(judge, len(folds))[0] for entry in baselines)
    evidence = Evidence(held, len(folds), choice.answers, linear, constant, tried_hidden)
    if problem.targets.is_classification:
        return Outcome(blend, teams, None, evidence)
    rounds = 3 if effort.work < 1 else 8
    return Outcome(
        blend, teams, _error_bars(problem, plan, blend, judge, held, choice, rounds), evidence
    )


def _error_bars(
    problem: Problem,
    plan: Plan,
    blend: Blend,
    judge: Judge,
    held: Ints,
    choice: Choice,
    rounds: int,
) -> Uncertainty:
    sample = _sample(problem, plan)
    influence = territory.influences(blend, sample)
    inputs = territory.strongest(influence, NOISE_INPUTS)
    direct = with_fields(blend.features, waves=())
    uncertainty = learn_uncertainty(
        judge, choice, problem.values(direct, held)[:, inputs], inputs, rounds
    )
    noise = float(np.sqrt(np.mean(judge.residuals(choice.answers) ** 2)))
    marked = territory.mark_territory(with_fields(blend, features=direct), sample, influence, noise)
    return with_fields(uncertainty, territory=marked)


def _sample(problem: Problem, plan: Plan) -> Floats:
    rows = np.random.default_rng(0).permutation(plan.rows)
    return problem.slots.take(rows[: territory.SAMPLE_ROWS], axis=0)


def _untested(
    problem: Problem,
    plan: Plan,
    entries: list[Entry],
    baselines: list[Entry],
    room: Room,
    wishes: Wishes,
    crew: Crew,
) -> Outcome:
    """Too few rows to hold any out: take the simplest candidate that fits them, or the closest."""
    rows, judge = plan.rows, Judge.of(problem, plan.rows)
    entries = [Entry(replace(entry.candidate, stops_early=False)) for entry in entries]
    count = room.networks if room.exactly else _UNTESTED_NETWORKS
    for entry in [baselines[0], *entries]:
        size = entry.candidate.weights(problem.plain.count, problem.outputs)
        copies = min(count, room.weights // size) if entry.candidate.hidden or room.exactly else 1
        seeds = [crew.new_seed() for _ in range(max(1, copies))]
        orders = [Order(problem, entry.candidate, rows, rows, seed, None, True) for seed in seeds]
        entry.trials = [[trial for trial in crew.train(orders, "training", 0.95) if trial]]
    entries = [entry for entry in entries if entry.trials[0]]
    if not entries:
        raise crew.divergence or DivergedError("every network diverged")

    def answers(entry: Entry) -> Floats:
        by_copy = np.array([judge.answers(trial.sums, 1) for trial in entry.trials[0]])
        return np.asarray(by_copy.mean(axis=0))

    close = (
        0.1
        if problem.targets.is_classification
        else 0.01 * float(judge.truth.var(axis=0).sum()) + 1e-20
    )
    best = min(entries, key=lambda entry: max(close, float(judge.losses(answers(entry)).mean())))
    teams = [Team(Pick(best, 1.0, len(best.trials[0])), best.trials[0])]
    blend = blend_of(problem, teams)
    if problem.targets.is_classification:
        return Outcome(blend, teams, None, None)
    residuals = answers(baselines[0]) - judge.truth
    uncertainty = rough_uncertainty(residuals, len(rows) - problem.plain.count - 1)
    sample = _sample(problem, plan)
    marked = territory.mark_territory(blend, sample, territory.influences(blend, sample), 1.0)
    return Outcome(blend, teams, with_fields(uncertainty, territory=marked), None)
