"""Put what the recipe did, and how well it went, into words and figures."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.scaling import without_outliers
from glassnet.fitting.ensemble import Team
from glassnet.fitting.folds import Plan
from glassnet.fitting.judge import Judge
from glassnet.fitting.problem import Problem
from glassnet.fitting.recipe import Evidence, Outcome
from glassnet.kernels import stopping
from glassnet.model.scores import Figures, figures_of
from glassnet.model.state import HeldOut, Summary
from glassnet.model.summary import counted

_REAL_GAIN = 0.02  # of the loss; less is not worth claiming


def summarise(
    problem: Problem, plan: Plan, outcome: Outcome, notes: list[str], stopped: bool
) -> Summary:
    teams = sorted(outcome.teams, key=lambda team: -team.pick.share)
    chosen = tuple(
        f"{team.pick.share:4.0%}  {len(team.trials)} × {team.pick.entry.candidate}"
        for team in teams
    )
    evidence, ending = outcome.evidence, _ending(teams, plan, stopped)
    if evidence is None:
        remarks = (
            "There are too few rows to hold any out, so the error on new rows is unknown"
            + (
                "."
                if problem.targets.is_classification
                else ", and the error bars are a rough guess."
            ),
        )
        return Summary(len(plan.rows), chosen, None, (*remarks, ending), tuple(notes))

    def figures(answers: Floats) -> Figures:
        targets, rows = problem.targets, evidence.rows
        weights = problem.weights_at(rows)
        return figures_of(targets.columns, targets.slots[rows], targets.in_units(answers), weights)

    scores = map(figures, (evidence.model, evidence.linear, evidence.constant))
    held_out = HeldOut(len(evidence.rows), _method(plan, evidence), *scores)
    wild = _wild_targets(problem, plan)
    remarks_ = (*_comparison(problem, evidence, teams, bool(wild)), *wild, ending)
    return Summary(len(plan.rows), chosen, held_out, remarks_, tuple(notes))


def _method(plan: Plan, evidence: Evidence) -> str:
    rows = counted(len(evidence.rows), "row")
    if plan.validating:
        return f"{rows} of validation, which also decided when to stop"
    return f"{rows} held out in {counted(evidence.folds, 'fold')}{', by group' * plan.grouped}"


def _wild_targets(problem: Problem, plan: Plan) -> list[str]:
    targets, remarks = problem.targets, []
    if targets.is_classification or problem.loss == "huber":
        return []
    for column, values in zip(targets.columns, targets.slots[plan.rows].T, strict=True):
        tame = without_outliers(np.sort(values))
        if len(tame) < len(values) and values.var() > 2 * tame.var():
            farthest = values[np.abs(values - np.median(tame)).argmax()]
            remarks.append(
                f"{column.name} has {counted(len(values) - len(tame), 'value')} far from the rest "
                f"(as far as {farthest:g}), which can rule the fit. Correct any mistake, or set "
                "the loss to huber."
            )
    return remarks


def _comparison(problem: Problem, evidence: Evidence, teams: list[Team], wild: bool) -> list[str]:
    judge = Judge.of(problem, evidence.rows)
    own = judge.losses(evidence.model)

    def beats(rival: Floats) -> bool:
        gains = judge.losses(rival) - own
        luck = gains.std() / np.sqrt(len(gains))
        return bool(gains.mean() > max(min(luck, own.mean()), _REAL_GAIN * own.mean(), 1e-26))

    if np.ptp(problem.targets.slots, axis=0).max() == 0:
        return ["The target is constant, and so is the model."]
    if not beats(evidence.constant):
        guess = "commonest class" if problem.targets.is_classification else "mean"
        cause = "" if wild else ": as far as these rows show, the target is noise"
        return [f"This fit is no better than always guessing the {guess}{cause}."]
    if beats(evidence.linear) or not evidence.tried_hidden:
        return []
    if any(team.pick.entry.candidate.hidden for team in teams):
        return ["This fit is no better than a linear model."]
    return ["Hidden units did no better than a linear model, so this model is linear."]


def _ending(teams: list[Team], plan: Plan, stopped: bool) -> str:
    if stopped:
        return "The callback stopped training, so this is the best model up to then."
    stops = [int(trial.progress.stopping["stop"][0]) for team in teams for trial in team.trials]
    reasons = {
        "converged": stops.count(stopping.CONVERGED) + stops.count(stopping.STUCK),
        "stopped early": stops.count(stopping.EARLY_STOPPING),
        "ran all planned epochs": stops.count(stopping.RUNNING),
    }
    told = ", ".join(f"{count} {reason}" for reason, count in reasons.items() if count)
    rows = "all but the validation rows" if plan.validating else "every row"
    return f"The networks were trained on {rows}: {told}."
