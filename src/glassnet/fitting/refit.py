"""Train the selected candidates' final networks on every row, and assemble them into a blend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.features import merge_features
from glassnet.fitting.kernel import affordable_rows
from glassnet.fitting.scoring import OutOfFoldScorer
from glassnet.fitting.search import CandidateResult
from glassnet.fitting.selection import SelectedCandidate, Selection, WeightBudget
from glassnet.fitting.splits import Split, SplitPlan
from glassnet.fitting.training import TrainedNetwork, TrainingPool, TrainingTask, output_sums
from glassnet.model.blend import Blend, Member
from glassnet.network import Network
from glassnet.network.activations import activate
from glassnet.program.graph import Inputs, Value
from glassnet.solvers.settings import DESCENT

_STUCK_LOSS_FACTOR = 2.0  # a network whose loss is this far behind is left out
_COLD_START_SHARE = 0.5  # of its epochs in the search, added for a network that starts afresh
_CHEAP_ROWS = 1_500  # for a full-batch solver
_WARM_TOL_FACTOR = 3  # after a warm start, a full-batch solver can stop sooner
_PRIOR_CLASS_ROWS = 5  # a class of fewer rows is too few to correct its total by
_ROUGH_LOSS = 1e-4  # beside which the rounding errors of float32 are nothing
_BLOCK_NUMBERS = 1_000_000
_INTERPOLATORS, _CLOSE_SHARE, _CLOSE_LOG_LOSS = 5, 0.01, 0.1


class Ensemble(NamedTuple):
    """One candidate's final networks, which share its blend weight equally."""

    candidate: Candidate
    networks: list[TrainedNetwork]
    weight: float = 1.0
    inverse_temperature: float = 1.0
    offsets: Floats | float = 0.0  # then added to its logits


def refit(
    data: Dataset,
    selection: Selection,
    plan: SplitPlan,
    budget: WeightBudget,
    config: RecipeConfig,
    pool: TrainingPool,
) -> list[Ensemble]:
    """Under validation, or after a stop, the networks stay as the search left them."""

    def stuck_above(siblings: list[TrainedNetwork]) -> float:
        """A network has stuck if it fits its own rows far worse than others fit unseen ones."""
        best = min(trained.training_loss for trained in siblings)
        return _STUCK_LOSS_FACTOR * max(best, selection.loss)

    starts: list[tuple[SelectedCandidate, TrainedNetwork | None]] = []
    share = _descent_share(selection, config)
    for chosen in selection.chosen:
        # One network from each fold comes first, and stuck ones last.
        searched = [net for copy in zip(*chosen.result.networks, strict=True) for net in copy]
        ceiling = stuck_above(searched)
        searched.sort(key=lambda trained: trained.training_loss > ceiling)
        fresh = max(0, chosen.networks - len(searched))
        if not budget.exact:
            fresh = ceil(fresh / _relative_cost(chosen.result.candidate, plan, share, config))
        starts += [(chosen, start) for start in [*searched[: chosen.networks], *[None] * fresh]]

    finals: list[TrainedNetwork | None] = [None] * len(starts)
    if not plan.validating:
        tasks = [
            _refit_task(kind.result, start, plan.rows, share, config) for kind, start in starts
        ]
        finals = pool.train(data, tasks, "training on every row", 0.9)
        if not any(finals) and not pool.stopped:
            raise pool.divergence
        if pool.stopped:  # a final network may be half trained, so prefer the one it began from
            finals = [
                None if start else final for (_, start), final in zip(starts, finals, strict=True)
            ]

    ensembles = []
    for chosen in selection.chosen:
        pairs = zip(starts, finals, strict=True)
        nets = [
            net for (owner, start), final in pairs if owner is chosen and (net := final or start)
        ]
        sound = [net for net in nets if budget.exact or net.training_loss <= stuck_above(nets)]
        factor = chosen.result.inverse_temperature * selection.sharpening
        ensembles.append(Ensemble(chosen.result.candidate, sound, chosen.weight, factor))
    return ensembles


def _descent_share(selection: Selection, config: RecipeConfig) -> float:
    """Of its epochs in the search, what Adam gets in the refit. Precise data repay more."""
    least, most = config.refit_descent_share
    loss = selection.loss / selection.predictions.shape[1] + 1e-30
    return float(np.clip(least * np.sqrt(config.precise_loss / loss), least, most))


def _relative_cost(
    candidate: Candidate, plan: SplitPlan, descent_share: float, config: RecipeConfig
) -> float:
    """Of a network that starts afresh. Where one is costly, further ones also add little."""
    if candidate.settings.solver in DESCENT:
        usual = config.refit_descent_share[0]
        return (descent_share + _COLD_START_SHARE) / (usual + _COLD_START_SHARE)
    return max(1.0, len(plan.rows) / _CHEAP_ROWS) if candidate.needs_solver else 1.0


def refit_gain(selection: Selection, config: RecipeConfig) -> float:
    """The share of the folds' squared error that is left after a longer refit."""
    longer = _descent_share(selection, config) / config.refit_descent_share[0]
    descents = (kind for kind in selection.chosen if kind.result.candidate.is_regularized_by_decay)
    return 1 - config.refit_gain * (longer - 1) * sum(kind.weight for kind in descents)


def _refit_task(
    result: CandidateResult,
    start: TrainedNetwork | None,
    rows: Ints,
    descent_share: float,
    config: RecipeConfig,
) -> TrainingTask:
    candidate, settings, split = result.candidate, result.candidate.settings, Split(rows, rows[:0])
    if candidate.is_kernel_machine:
        return TrainingTask(candidate, split, start if _is_settled(start, config) else None)
    if candidate.stops_early:  # with no rows left to watch, run as long as was best on the folds
        searched = [trained for copies in result.networks for trained in copies]
        best = np.median([trained.best_epoch for trained in searched])
        settings = replace(settings, epochs=ceil(best), patience=None, tol=0)
        return TrainingTask(replace(candidate, settings=settings, stops_early=False), split)
    if candidate.fixed_epochs or not settings.epochs:
        return TrainingTask(candidate, split)
    start = start if start and start.preprocessing.cross_fitted is None else None
    seen = result.networks[0][0].rows / len(rows)
    if settings.solver in DESCENT:
        share = descent_share + (0 if start else _COLD_START_SHARE)
        epochs = settings.epochs * share * seen ** (1 - config.work_exponent)
        settings = replace(settings, epochs=ceil(epochs))
    elif start:
        epochs = max(config.patience, ceil(settings.epochs * seen))
        settings = replace(settings, epochs=epochs, tol=settings.tol * _WARM_TOL_FACTOR)
    return TrainingTask(replace(candidate, settings=settings), split, start)


def _is_settled(start: TrainedNetwork | None, config: RecipeConfig) -> bool:
    """Whether a fold chose its kernel as well as every row could. Under noise, few rows do."""
    if not (start and start.machine):
        return False
    if start.machine.fitted.kernel.is_noisy:
        return start.rows >= config.network_rows
    return start.rows >= affordable_rows(start.preprocessing.features.count)


def with_class_totals(
    data: Dataset, ensembles: list[Ensemble], blend: "FittedBlend", plan: SplitPlan
) -> list[Ensemble]:
    """Shifted so that a rare class's probabilities add up to its rows, as before a temperature."""
    rows = np.concatenate(plan.folds[0])
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    weights = weights / np.quantile(weights, 0.001)  # so that a rare row counts as one
    seen, expected = (
        weights @ shares + _PRIOR_CLASS_ROWS
        for shares in (data.targets.values[rows], blend.predict(data.slots[rows]))
    )
    offsets = np.log(seen / expected)
    if data.targets.output != "softmax":
        others = weights.sum() + 2 * _PRIOR_CLASS_ROWS
        offsets -= np.log((others - seen) / (others - expected))
    return [ensemble._replace(offsets=offsets) for ensemble in ensembles]


def simplest_close_fit(
    data: Dataset,
    candidates: list[Candidate],
    budget: WeightBudget,
    config: RecipeConfig,
    pool: TrainingPool,
) -> Ensemble:
    """For rows too few to hold any out: the first candidate that fits them, or else the closest."""
    scorer, ensembles = OutOfFoldScorer.of(data, [Split(data.rows, data.rows)], config), []
    for candidate in candidates:
        count = budget.networks if budget.exact else _INTERPOLATORS
        count = min(count, budget.weights // budget.costs[candidate])
        count = count if candidate.hidden or budget.exact else 1
        candidate = replace(candidate, stops_early=False)
        tasks = [TrainingTask(candidate, Split(data.rows, data.rows), required=True)] * count
        if networks := list(filter(None, pool.train(data, tasks, "training", 0.95))):
            ensembles.append(Ensemble(candidate, networks))
    if not ensembles:
        raise pool.divergence
    variance = float(np.nanvar(scorer.truth, axis=0).sum())
    close = _CLOSE_LOG_LOSS if data.is_classification else _CLOSE_SHARE * variance + 1e-20

    def loss_beyond_close(ensemble: Ensemble) -> float:
        predictions = scorer.predictions(np.array([net.test_sums for net in ensemble.networks]))
        return max(close, float(scorer.losses(predictions.mean(axis=0)).mean()))

    return min(ensembles, key=loss_beyond_close)


class FittedBlend:
    """Ensembles as one blend, on features that they share."""

    def __init__(self, data: Dataset, ensembles: list[Ensemble], loss: float = 0) -> None:
        """If its held-out `loss` is large, `predict` need not be precise, and is quicker."""
        self._data, self._ensembles, self._loss = data, ensembles, loss
        pairs = [(ensemble, trained) for ensemble in ensembles for trained in ensemble.networks]
        self.features, taken = merge_features([net.preprocessing.features for _, net in pairs])
        self._members = [
            (
                _standalone(trained, ensemble),
                positions,
                ensemble.weight / len(ensemble.networks),
                data.bound if ensemble.candidate.hidden else None,
                trained.machine and trained.machine.units,
            )
            for (ensemble, trained), positions in zip(pairs, taken, strict=True)
        ]
        self.inputs = Inputs(data.slots.shape[1])
        self.weight_count = sum(network.parameters.size for network, *_ in self._members)
        self.weight_count += sum(net.machine.units.weight_count for _, net in pairs if net.machine)
        self._dtype = "float32" if loss > _ROUGH_LOSS else "float64"

    def thinned(self) -> "FittedBlend":
        """With one network of each kind, for where a rough answer will do."""
        firsts = [kind._replace(networks=kind.networks[:1]) for kind in self._ensembles]
        return FittedBlend(self._data, firsts, self._loss)

    @cached_property
    def mean(self) -> Value:
        return Blend(self.members(self.inputs)).mean

    def members(
        self, inputs: Inputs, columns: Sequence[Column] = (), first_number: int = 1
    ) -> list[Member]:
        features = self.features.graph(inputs, columns)
        return [
            Member(
                network, units.graph(features[taken], number), share, bound, 0, units.weight_count
            )
            if units
            else Member(network, features[taken], share, bound)
            for number, (network, taken, share, bound, units) in enumerate(
                self._members, first_number
            )
        ]

    def predict(self, slots: Floats) -> Floats:
        """In scaled units. It is `mean`, without the work of building a graph."""
        widest = max(max(network.sizes) for network, *_ in self._members)
        blocks = np.array_split(slots, 1 + len(slots) * widest // _BLOCK_NUMBERS)
        values = (self.features.values(block, self._dtype) for block in blocks)
        return np.concatenate([self._mean_of(part) for part in values])

    def _mean_of(self, features: Floats) -> Floats:
        total = np.zeros((len(features), 1))
        for network, taken, share, bound, units in self._members:
            inputs = features.take(taken, axis=1)
            inputs = units.values(inputs.astype(np.float64)) if units else inputs
            answers = activate(network.output, output_sums(network, inputs))
            total = total + share * (answers if bound is None else answers.clip(-bound, bound))
        return total


def _standalone(trained: TrainedNetwork, ensemble: Ensemble) -> Network:
    """A copy with the preprocessing and the temperature folded into its weights."""
    network = trained.preprocessing.standalone(trained.network)
    network.weights[-1][:] *= ensemble.inverse_temperature
    network.biases[-1][:] = network.biases[-1] * ensemble.inverse_temperature + ensemble.offsets
    learnt = trained.network.parameters
    if (learnt == learnt.astype(np.float32)).all():  # more digits would only swell the file
        parameters = network.parameters
        unit = 10 ** np.clip(6 - np.floor(np.log10(np.abs(parameters) + 1e-30)), 0, 12)
        parameters[:] = np.rint(parameters * unit) / unit
    return network
