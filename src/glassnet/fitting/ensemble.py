"""Train the chosen networks on every row, and put them together."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from glassnet.arrays import Ints
from glassnet.encoding.features import merge_features
from glassnet.errors import DivergedError
from glassnet.fitting.candidate import Candidate
from glassnet.fitting.choice import Choice, Pick
from glassnet.fitting.crew import Crew
from glassnet.fitting.problem import Problem
from glassnet.fitting.race import Entry
from glassnet.fitting.trial import Order, Trial
from glassnet.model.blend import Blend, Member
from glassnet.network import Network
from glassnet.solvers.settings import DESCENT


@dataclass(frozen=True)
class Team:
    """The final networks of one candidate."""

    pick: Pick
    trials: list[Trial]


def train_teams(
    problem: Problem, choice: Choice, rows: Ints | None, exactly: bool, crew: Crew
) -> list[Team]:
    """With `rows` None, or after a stop, the networks stay as the race left them."""
    picks = choice.picks
    plans = [(pick, earlier) for pick in picks for earlier in _forerunners(pick, choice)]
    results: list[Trial | None] = [None] * len(plans)
    if rows is not None:
        orders = [_order(problem, pick.entry, earlier, rows, crew) for pick, earlier in plans]
        results = crew.train(orders, "training on every row", 0.95)
        if not any(results) and not crew.stopped:
            raise crew.divergence or DivergedError("every network diverged")
    teams = []
    for pick in picks:
        own = [
            trial
            for (owner, earlier), result in zip(plans, results, strict=True)
            if owner is pick and (trial := result or earlier)
        ]
        most = np.inf if exactly else _sound_loss(own, choice)
        teams.append(Team(pick, [trial for trial in own if trial.loss <= most]))
    return teams


def _sound_loss(siblings: list[Trial], choice: Choice) -> float:
    """A network has stuck if it fits its own rows far worse than others fit even unseen ones."""
    return 2 * max(min(trial.loss for trial in siblings), choice.loss)


def _forerunners(pick: Pick, choice: Choice) -> list[Trial | None]:
    """The networks from the race that final ones go on from, one from each fold first."""
    folds = pick.entry.trials
    raced = [
        copies[copy] for copy in range(len(folds[0])) for copies in folds if copy < len(copies)
    ]
    most = _sound_loss(raced, choice)
    raced.sort(key=lambda trial: trial.loss > most)
    return [*raced, *[None] * pick.networks][: pick.networks]


def _order(problem: Problem, entry: Entry, earlier: Trial | None, rows: Ints, crew: Crew) -> Order:
    candidate = entry.candidate
    if candidate.stops_early:
        candidate = _stopped_as_before(entry)
    if candidate.fixed_epochs or not candidate.settings.epochs:
        earlier = None
    if earlier:
        candidate = _continued(candidate, earlier.rows / len(rows))
    return Order(problem, candidate, rows, rows[:0], crew.new_seed(), earlier)


def _stopped_as_before(entry: Entry) -> Candidate:
    """With no rows left to watch, run as long as was best on the folds."""
    best = [trial.progress.stopping["best_epoch"][0] for copies in entry.trials for trial in copies]
    settings = replace(entry.candidate.settings, epochs=ceil(np.median(best)), patience=None, tol=0)
    return replace(entry.candidate, settings=settings, stops_early=False, fixed_epochs=True)


def _continued(candidate: Candidate, seen: float) -> Candidate:
    """`seen` is the share of the rows that the network has learnt from so far."""
    settings = candidate.settings
    if settings.solver in DESCENT:
        epochs = ceil(settings.epochs * 0.4 * seen**0.45)
        return replace(candidate, settings=replace(settings, epochs=epochs))
    epochs = max(5, ceil(settings.epochs * seen))
    return replace(candidate, settings=replace(settings, epochs=epochs, tol=settings.tol * 30))


def blend_of(problem: Problem, teams: list[Team]) -> Blend:
    members = [(team, trial) for team in teams for trial in team.trials]
    features, inputs = merge_features([trial.features for _, trial in members])
    return Blend(
        features,
        tuple(
            Member(
                _finished(trial, team.pick.entry), own, float(team.pick.share) / len(team.trials)
            )
            for (team, trial), own in zip(members, inputs, strict=True)
        ),
        problem.targets.centers,
        problem.targets.scales,
    )


def _finished(trial: Trial, entry: Entry) -> Network:
    """Take the features' gains and the temperature into the weights."""
    network = trial.network.copy()
    network.weights[0][:] *= trial.gains[:, None]
    network.weights[-1][:] *= entry.sharpness
    network.biases[-1][:] *= entry.sharpness
    if entry.candidate.settings.dtype == "float32":  # more digits would only swell the file
        parameters = network.parameters
        unit = 10 ** np.clip(6 - np.floor(np.log10(np.abs(parameters) + 1e-30)), 0, 12)
        parameters[:] = np.rint(parameters * unit) / unit
    return network
