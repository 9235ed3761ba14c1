"""Choose the blend: each surviving candidate's weight and number of networks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.candidates import Candidate, ProblemSize
from glassnet.fitting.config import FitOptions, RecipeConfig
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.search import CandidateResult, SearchResult
from glassnet.fitting.splits import Split


@dataclass(frozen=True)
class WeightBudget:
    """How large the model may be."""

    networks: int
    weights: int
    exact: bool  # the caller has set the number of networks
    costs: dict[Candidate, int]  # the weights of one network

    @classmethod
    def of(
        cls,
        candidates: list[Candidate],
        size: ProblemSize,
        options: FitOptions,
        config: RecipeConfig,
    ) -> "WeightBudget":
        costs = {one: one.weight_count(size.features, size.outputs) for one in candidates}
        needed = max(costs.values()) * (options.networks or 1)
        weights = options.max_weights or max(config.weights, needed)
        return cls(
            options.networks or config.networks, weights, options.networks is not None, costs
        )


class SelectedCandidate(NamedTuple):
    result: CandidateResult
    weight: float  # in the blend
    networks: int


@dataclass(frozen=True)
class Selection:
    chosen: list[SelectedCandidate]
    predictions: Floats  # for the held-out rows, each blended by weights that did not see it
    loss: float  # of those predictions
    variances: Floats  # among the networks behind each prediction
    surplus: Floats  # for each output, the mean square error that a larger ensemble will not have


def select_blend(search: SearchResult, budget: WeightBudget) -> Selection:
    """Stack the survivors. The error estimate is cross-fitted, or it would flatter."""
    scorer = search.scorer
    results = _within_budget(search.survivors, scorer, budget)
    by_copy = [result.predictions for result in results]
    means = np.array([own.mean(axis=0) for own in by_copy])

    weights = scorer.blend_weights(means)
    by_row = _cross_fitted_weights(means, scorer, _fold_numbers(search.folds))
    for index in reversed(range(len(results))):
        if results[index].candidate.simple and scorer.config.prefer_simple:
            kept = _confidence_in_gain(_blended(by_row, means), means[index], scorer)
            weights, by_row = weights * kept, by_row * kept
            weights[index] += 1 - kept
            by_row[index] += 1 - kept
    weights[weights < min(scorer.config.min_blend_weight, weights.max())] = 0
    weights /= weights.sum()

    counts = apportion_networks([result.candidate for result in results], weights, budget)
    predictions = _blended(by_row, means)
    chosen = map(SelectedCandidate, results, weights.tolist(), counts)
    scatters = np.array([own.var(axis=0, ddof=len(own) > 1) for own in by_copy])
    thinning = [
        1 / len(own) - 1 / max(count, 1) for own, count in zip(by_copy, counts, strict=True)
    ]
    surplus = weights**2 * thinning @ np.average(scatters, axis=1, weights=scorer.weights)
    variances = _blended(by_row, (means - predictions) ** 2 + scatters)
    loss = float(scorer.losses(predictions).mean())
    return Selection([one for one in chosen if one.networks], predictions, loss, variances, surplus)


def _blended(by_row: Floats, values: Floats) -> Floats:
    return np.asarray((by_row[:, :, None] * values).sum(axis=0))


def _fold_numbers(folds: list[Split]) -> Ints:
    """Which fold each held-out row is in or, if there is only one, which half of it."""
    if len(folds) == 1:
        return np.arange(len(folds[0].test)) % 2
    return np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])


def _cross_fitted_weights(means: Floats, scorer: OutOfFoldScorer, fold_of: Ints) -> Floats:
    """Return (candidates, rows): each row's blend weights, from the other folds' rows."""
    weights = np.ones((len(means), len(fold_of))) / len(means)
    for fold in np.unique(fold_of) if len(fold_of) > 1 else ():
        others = np.flatnonzero(fold_of != fold)
        weights[:, fold_of == fold] = scorer.subset(others).blend_weights(means[:, others])[:, None]
    return weights


def _within_budget(
    results: list[CandidateResult], scorer: OutOfFoldScorer, budget: WeightBudget
) -> list[CandidateResult]:
    """All of them or, if there is not room for a network of each, the best by forward selection."""

    def affordable(some: list[CandidateResult]) -> bool:
        weights = sum(budget.costs[result.candidate] for result in some)
        return weights <= budget.weights and len(some) <= budget.networks

    def loss_with(extra: CandidateResult) -> float:
        predictions = np.array([result.predictions[0] for result in (*chosen, extra)])
        blended = np.tensordot(scorer.blend_weights(predictions), predictions, 1)
        return float(scorer.losses(blended).mean())

    chosen = results[:] if affordable(results) else []
    while options := [one for one in results if one not in chosen and affordable([*chosen, one])]:
        chosen.append(min(options, key=loss_with))
    return [result for result in results if result in chosen]


def _confidence_in_gain(blended: Floats, simple: Floats, scorer: OutOfFoldScorer) -> float:
    """A soft one-standard-error rule: from 0, if the blend's gain may be luck, to 1 if it cannot.

    A gain counts from one standard error to two or, since a few rows can make that error large,
    from a loss of two thirds of the simple candidate's to one of a third.
    """
    own, rival = scorer.losses(blended), scorer.losses(simple)
    gains = rival - own
    if gains.mean() <= 1e-26:
        return 0.0
    standard_errors = gains.mean() / (gains.std() / np.sqrt(len(gains)) + 1e-300)
    return float(np.clip(max(standard_errors - 1, 2 - 3 * own.mean() / rival.mean()), 0, 1))


def apportion_networks(
    candidates: list[Candidate], weights: Floats, budget: WeightBudget
) -> list[int]:
    """In proportion to the blend weights (Sainte-Laguë's method), while the budget lasts."""
    counts = (weights > 0).astype(int)
    costs = np.array([budget.costs[candidate] for candidate in candidates])
    # Networks with no hidden layer all come out alike.
    useful = np.array([bool(candidate.hidden) or budget.exact for candidate in candidates])
    while counts.sum() < budget.networks:
        claims = weights / (2 * counts + 1) * (useful & (costs <= budget.weights - counts @ costs))
        if not budget.exact:
            claims *= counts < 2 + weights * budget.networks * 0.5
        if claims.max() == 0:
            break
        counts[claims.argmax()] += 1
    return [int(count) for count in counts]
