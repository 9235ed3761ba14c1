"""Choose the blend: each surviving candidate's weight and number of networks.

The choice is cross-fitted: it is made again without each part of the held-out rows, and that part
is scored by it. A choice made on the very rows that score it would flatter.
"""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.candidates import Candidate, ProblemSize
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.options import FitOptions
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.search import CandidateResult, SearchResult

_EXACT = 1e-20  # a loss that is only rounding


@dataclass(frozen=True)
class WeightBudget:
    """How large the model may be."""

    networks: int
    weights: int
    exact: bool  # the caller has set the number of networks
    costs: dict[Candidate, int]  # the weights of one network
    kernel_machines: int = 1

    @classmethod
    def of(
        cls,
        candidates: list[Candidate],
        size: ProblemSize,
        options: FitOptions,
        config: RecipeConfig,
    ) -> "WeightBudget":
        costs = {candidate: candidate.weight_count(size) for candidate in candidates}
        needed = max(costs.values()) * (options.networks or 1)
        weights = options.max_weights or max(config.weights, needed)
        # On few rows the kernel machines differ most, and cost least.
        more = 3 / (1 + 2 * size.all_rows / config.small_table_rows)
        return cls(
            options.networks or config.networks,
            weights,
            options.networks is not None,
            costs,
            max(config.kernel_machines, round(config.kernel_machines * more)),
        )


class SelectedCandidate(NamedTuple):
    result: CandidateResult
    weight: float  # in the blend
    networks: int


@dataclass(frozen=True)
class Selection:
    chosen: list[SelectedCandidate]
    predictions: Floats  # for the held-out rows, cross-fitted
    loss: float  # of those predictions
    variances: Floats  # among the networks behind each prediction
    sharpening: float = 1.0  # of a classifier's logits, beyond each candidate's own temperature


def select_blend(search: SearchResult, budget: WeightBudget) -> Selection:
    results, scorer = search.survivors, search.scorer
    by_row, stacked = _cross_fitted_weights(search, budget)
    every = np.arange(len(stacked))
    weights = _prefer_simple(
        *_stack(results, results, every, scorer, budget), stacked, every, search
    )
    counts = apportion_networks([result.candidate for result in results], weights, budget)
    chosen = [
        kind for kind in map(SelectedCandidate, results, weights.tolist(), counts) if kind.networks
    ]

    # No more copies of a candidate are scored than the model will have.
    scored = [
        result.predictions[: count or None] for result, count in zip(results, counts, strict=True)
    ]
    sharpening = 1.0
    if scorer.data.is_classification and sum(counts) > 1:
        scored, sharpening = _sharpened(scored, by_row, scorer)
        if scorer.data.validation is None:  # or no network is added to those that were scored
            growing = (w for result, w, count in chosen if result.candidate.hidden and count > 1)
            sharpening **= 1 + sum(growing) / 2  # a mean of more networks is more hesitant still
    means = np.array([copies.mean(axis=0) for copies in scored])
    scatters = np.array([copies.var(axis=0, ddof=len(copies) > 1) for copies in scored])
    predictions = _blended(by_row, means)
    variances = _blended(by_row, (means - predictions) ** 2 + scatters)
    loss = float(scorer.losses(predictions).mean())
    return Selection(chosen, predictions, loss, variances, sharpening)


def _sharpened(
    scored: list[Floats], by_row: Floats, scorer: OutOfFoldScorer
) -> tuple[list[Floats], float]:
    """Return each candidate's copies under cross-fitted factors, and the mean of those."""
    copies = np.array(list(map(len, scored)))
    networks, shares = np.concatenate(scored), np.repeat(by_row / copies[:, None], copies, axis=0)
    sharpened, factors = np.empty_like(networks), []
    for inside, others in scorer.cross_fitting():
        factors.append(scorer.subset(others).sharpening(networks[:, others], shares[:, others]))
        sharpened[:, inside] = scorer.sharpened(networks[:, inside], factors[-1])
    return np.split(sharpened, copies.cumsum()[:-1]), float(np.mean(factors))


def _cross_fitted_weights(search: SearchResult, budget: WeightBudget) -> tuple[Floats, Floats]:
    """Return (candidates, rows) of weights chosen without each row, and the plain stack by row."""
    results, scorer = search.survivors, search.scorer
    means = np.array([result.predictions.mean(axis=0) for result in results])
    by_row = np.zeros(means.shape[:2])
    stacks = []
    for part, others in scorer.cross_fitting():
        patterns, pattern_of = np.unique(search.eligible[:, part], axis=1, return_inverse=True)
        for index, pattern in enumerate(patterns.T):
            inside, eligible = part[pattern_of.ravel() == index], list(compress(results, pattern))
            weights, admitted = _stack(results, eligible or results, others, scorer, budget)
            by_row[:, inside] = weights[:, None]
            stacks.append((inside, others, weights, admitted))
    stacked = _blended(by_row, means)
    for inside, others, weights, admitted in stacks:
        by_row[:, inside] = _prefer_simple(weights, admitted, stacked, others, search)[:, None]
    return by_row, stacked


def _blended(by_row: Floats, values: Floats) -> Floats:
    return np.asarray((by_row[:, :, None] * values).sum(axis=0))


def _stack(
    results: list[CandidateResult],
    eligible: list[CandidateResult],
    positions: Ints,
    scorer: OutOfFoldScorer,
    budget: WeightBudget,
) -> tuple[Floats, list[CandidateResult]]:
    """Return a weight for each result, and the eligible ones that the budget admits.

    If there is not room for a network of each, they are admitted by forward selection.
    """
    scorer = scorer.subset(positions)

    def affordable(some: list[CandidateResult]) -> bool:
        weights = sum(budget.costs[result.candidate] for result in some)
        return weights <= budget.weights and len(some) <= budget.networks

    def loss_with(extra: CandidateResult) -> float:
        predictions = np.array([result.predictions[0, positions] for result in (*admitted, extra)])
        blended = np.tensordot(scorer.blend_weights(predictions), predictions, 1)
        return float(scorer.losses(blended).mean())

    admitted = eligible[:] if affordable(eligible) else []
    while more := [
        kind for kind in eligible if kind not in admitted and affordable([*admitted, kind])
    ]:
        admitted.append(min(more, key=loss_with))
    means = np.array([result.predictions[:, positions].mean(axis=0) for result in admitted])
    weights = np.zeros(len(results))
    candidates = [result.candidate for result in admitted]
    weights[list(map(results.index, admitted))] = scorer.blend_weights(means, candidates)
    return weights, admitted


def _prefer_simple(
    weights: Floats,
    admitted: list[CandidateResult],
    stacked: Floats,
    positions: Ints,
    search: SearchResult,
) -> Floats:
    """Move the weights towards each simple candidate, as far as the stack's gain may be luck.

    For classes that is not safe. The gain may rest on the few rows of a rare class, or hide behind
    a few confident mistakes, and so look like luck when it is not.
    """
    scorer, blended = search.scorer.subset(positions), stacked[positions]
    held_share = min(1, len(stacked) / len(scorer.data.rows))
    is_safe = not scorer.data.is_classification
    rivals = list(enumerate(search.survivors)) if is_safe else []
    for index, result in reversed(rivals):
        if result in admitted and result.candidate.simple:
            simple = result.predictions[:, positions].mean(axis=0)
            kept = _confidence_in_gain(blended, simple, scorer, held_share)
            weights, blended = weights * kept, kept * blended + (1 - kept) * simple
            weights[index] += 1 - kept
    weights = np.where(weights < min(scorer.config.min_blend_weight, weights.max()), 0, weights)
    return np.asarray(weights / weights.sum())


def _confidence_in_gain(
    blended: Floats, simple: Floats, scorer: OutOfFoldScorer, held_share: float
) -> float:
    """A soft one-standard-error rule: from 0, if the blend's gain may be luck, to 1 if it cannot.

    On many rows a gain counts from one standard error to two or, since a few rows can make that
    error large, from a loss of two thirds of the simple candidate's to one of a third. It counts
    sooner where only a share of the rows was held out, since the test is then weak beside the
    fit. On very few rows folds say little, so it is the simple candidate that must prove better.
    """
    losses, rival = scorer.losses(blended), scorer.losses(simple)
    gains = rival - losses
    if rival.mean() <= _EXACT:
        return 0.0
    standard_errors = gains.mean() / (scorer.standard_error(gains) + 1e-300)
    if len(scorer.data.far_rows.on_trend):
        standard_errors -= 2  # there is more to prove, against a line that foretold a far row
    doubt = scorer.config.doubtful_rows / (scorer.config.doubtful_rows + len(gains))
    needed = held_share - 3 * doubt
    return float(np.clip(max(standard_errors - needed, 2 - 3 * losses.mean() / rival.mean()), 0, 1))


def apportion_networks(
    candidates: list[Candidate], weights: Floats, budget: WeightBudget
) -> list[int]:
    """In proportion to the blend weights (Sainte-Laguë's method), while the budget lasts."""
    counts = (weights > 0).astype(int)
    costs = np.array([budget.costs[candidate] for candidate in candidates])
    # Networks with no hidden layer all come out alike.
    useful = np.array([bool(candidate.hidden) for candidate in candidates]) | budget.exact
    is_machine = np.array([candidate.is_kernel_machine for candidate in candidates])
    while counts.sum() < budget.networks:
        claims = weights / (2 * counts + 1) * (useful & (costs <= budget.weights - counts @ costs))
        if not budget.exact:
            claims *= ~is_machine | (counts < budget.kernel_machines)
            claims *= counts < 2 + weights * budget.networks * 0.5
        if claims.max() == 0:
            break
        counts[claims.argmax()] += 1
    return [int(count) for count in counts]
