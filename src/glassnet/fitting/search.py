"""Successive halving (Jamieson and Talwalkar 2016): train fold by fold, and drop the hopeless."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.arrays import Flags, Floats, Ints
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.splits import Split
from glassnet.fitting.training import TrainedNetwork, TrainingPool, TrainingTask

_HUBER_MEDIANS = 2.0  # Huber's 1.345 deviations, in median absolute residuals


@dataclass(frozen=True, eq=False)
class CandidateResult:
    candidate: Candidate
    networks: list[list[TrainedNetwork]]  # by fold, then by copy
    inverse_temperature: float
    predictions: Floats  # out of fold, at a cross-fitted temperature: (copies, rows, outputs)

    @classmethod
    def of(
        cls, candidate: Candidate, networks: list[list[TrainedNetwork]], scorer: OutOfFoldScorer
    ) -> "CandidateResult":
        sums = np.hstack([[trained.test_sums for trained in copies] for copies in networks])
        predictions = scorer.predictions(sums)
        predictions = scorer.data.bounded(predictions) if candidate.hidden else predictions
        if not (scorer.data.is_classification and candidate.settings.epochs):
            return cls(candidate, networks, 1.0, predictions)
        for inside, others in scorer.cross_fitting():
            factor = scorer.subset(others).inverse_temperature(sums[:, others])
            predictions[:, inside] = scorer.predictions(sums[:, inside], factor)
        return cls(candidate, networks, scorer.inverse_temperature(sums), predictions)


@dataclass(frozen=True)
class SearchResult:
    survivors: list[CandidateResult]  # simplest first
    baselines: list[CandidateResult]
    folds: list[Split]  # that all of those have run
    scorer: OutOfFoldScorer  # for the folds' test rows, in order
    # (survivors, rows): false where a survivor would have been dropped without that row's part
    eligible: Flags
    tried_hidden_units: bool


def successive_halving(
    data: Dataset,
    candidates: list[Candidate],
    baselines: list[Candidate],
    folds: list[Split],
    config: RecipeConfig,
    pool: TrainingPool,
) -> SearchResult:
    """Run up to three rungs of folds. The baselines run on all of them, candidates or not."""
    tested = np.cumsum([len(fold.test) for fold in folds])
    first = min(int(np.searchsorted(tested, config.min_rows_to_eliminate)) + 1, len(folds))
    trained: dict[Candidate, list[list[TrainedNetwork]]] = {}
    eligible = {candidate: np.ones(tested[-1], bool) for candidate in candidates}
    done = 0
    for rung in sorted({first, min(2 * first, len(folds)), len(folds)}):
        required = [] if done else [*baselines, candidates[0]]
        running = list(dict.fromkeys([*baselines, *candidates]))[::-1]  # the costliest first
        tasks = [
            TrainingTask(candidate, fold, required=candidate in required)
            for candidate in running
            for fold in folds[done:rung]
            for _ in range(candidate.copies)
        ]
        results = iter(pool.train(data, tasks, "comparing networks", 0.2 + 0.5 * rung / len(folds)))
        if pool.stopped and done:
            break
        for candidate in running:
            for place in range(done, rung):
                copies = [next(results) for _ in range(candidate.copies)]
                if all(copies) and len(trained.setdefault(candidate, [])) == place:
                    trained[candidate].append(list(filter(None, copies)))
        if pool.stopped:  # compare them on the folds that there was time for
            rung = (
                max((len(nets) for kind, nets in trained.items() if kind.hidden), default=0) or rung
            )

        done, scorer = rung, OutOfFoldScorer.of(data, folds[:rung], config)
        complete = {
            candidate: CandidateResult.of(candidate, networks[:rung], scorer)
            for candidate, networks in trained.items()
            if len(networks) >= rung
        }
        survivors = [complete[candidate] for candidate in candidates if candidate in complete]
        if not survivors or not all(baseline in complete for baseline in baselines):
            raise pool.divergence
        if rung < len(folds):
            room = config.survivors + (rung == first < len(folds) - 1)
            for inside, others in scorer.cross_fitting():
                for result in {*survivors} - {*_most_promising(survivors, scorer, others, room)}:
                    eligible[result.candidate][inside] = False
            survivors = _most_promising(survivors, scorer, np.arange(len(scorer.truth)), room)
        candidates = [result.candidate for result in survivors]
    return SearchResult(
        survivors,
        [complete[baseline] for baseline in baselines],
        folds[:done],
        scorer,
        np.array([eligible[candidate][: tested[done - 1]] for candidate in candidates]),
        tried_hidden_units=any(candidate.hidden for candidate in eligible),
    )


def _most_promising(
    results: list[CandidateResult], scorer: OutOfFoldScorer, positions: Ints, room: int
) -> list[CandidateResult]:
    """Keep those that the blend leans on most, and the simple ones, which cost little."""
    scorer = scorer.subset(positions)
    predictions = np.array([result.predictions[:, positions].mean(axis=0) for result in results])
    weights = scorer.blend_weights(predictions, [result.candidate for result in results])
    losses = [scorer.losses(part).sum() for part in predictions]
    ranked = np.lexsort((losses, -weights)).tolist()
    keeps_machine = len(scorer.data.rows) <= scorer.config.small_table_rows  # it is the safest
    kinds = [result.candidate for result in results]
    stays = [kind.simple or (kind.is_kernel_machine and keeps_machine) for kind in kinds]
    costly = [index for index in ranked if not stays[index]]
    heavy = [
        index for index in costly[:room] if weights[index] > 2 * scorer.config.min_blend_weight
    ]
    kept = heavy or costly[:1]
    return [result for index, result in enumerate(results) if index in kept or index not in costly]


def estimate_huber_delta(
    data: Dataset,
    candidates: list[Candidate],
    fold: Split,
    config: RecipeConfig,
    pool: TrainingPool,
) -> float:
    """From the median residual of a pilot network, itself trained with the estimate before."""
    pilot = next((candidate for candidate in candidates if candidate.hidden), candidates[-1])
    scorer = OutOfFoldScorer.of(data, [fold], config)

    def delta_of(predictions: Floats) -> float:
        median = float(np.nanmedian(np.abs(scorer.truth - predictions)))
        return max(_HUBER_MEDIANS * median, 1e-9)

    delta = delta_of(np.zeros(1))
    for _ in range(2):
        tasks = [TrainingTask(pilot, fold)]
        (trained,) = pool.train(
            replace(data, huber_delta=delta), tasks, "measuring the noise", 0.05
        )
        delta = delta_of(scorer.predictions(trained.test_sums[None])[0]) if trained else delta
    return delta
