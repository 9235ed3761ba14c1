"""Score out-of-fold predictions, and fit a temperature or blend weights to them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints
from glassnet.fitting.candidates import Candidate
from glassnet.fitting.config import RecipeConfig
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.drift import lag_correlations
from glassnet.fitting.splits import Split, held_out_rows
from glassnet.network.activations import activate
from glassnet.network.losses import LOSSES, residual_losses, residual_weights, row_losses

_MIN_PROBABILITY = 1e-12
_MIN_MEAN_COUNT = 0.01
_CROSS_FITTING_PARTS = 5
_HUBER_OUTLIER_DELTAS = 10.0  # residuals past this are faults, and count no further
_MAX_SHARPENING, _FACTOR_SPREAD = 2.0, 0.4


@dataclass(frozen=True)
class OutOfFoldScorer:
    """The targets of some held-out rows, and the loss on them."""

    data: Dataset
    truth: Floats
    weights: Floats
    parts: Ints  # for cross-fitting, each row's part
    config: RecipeConfig
    is_in_time_order: bool = False

    @classmethod
    def of(cls, data: Dataset, folds: list[Split], config: RecipeConfig) -> "OutOfFoldScorer":
        rows = held_out_rows(folds)
        truth, weights = data.targets.values[rows].astype(np.float64), data.weights_at(rows)
        # Rows that are alike, by their group or their time, must be in the same part.
        parts = np.arange(len(rows))
        if data.groups is not None:
            parts = pd.factorize(data.groups[rows])[0]
        if data.times is not None and len(folds) > 1:
            parts = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        weights = np.ones(len(rows)) if weights is None else weights
        parts = parts % _CROSS_FITTING_PARTS
        return cls(data, truth, weights, parts, config, data.times is not None)

    def subset(self, positions: Ints) -> "OutOfFoldScorer":
        truth, weights = self.truth[positions], self.weights[positions]
        return replace(self, truth=truth, weights=weights, parts=self.parts[positions])

    def cross_fitting(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield the positions of each part's rows, and of the others or, if none, the same."""
        for part in np.unique(self.parts).tolist():
            inside, others = np.flatnonzero(self.parts == part), np.flatnonzero(self.parts != part)
            yield inside, others if len(others) else inside

    def serial_correlation(self, values: Floats) -> float:
        """Between one held-out row's value and the next's, if the rows have an order in time."""
        return max(0.0, lag_correlations(values[:, None]).item()) if self.is_in_time_order else 0.0

    def effective_rows(self, values: Floats) -> float:
        """How many independent rows would say as much, if the values are a first-order process."""
        correlation = self.serial_correlation(values)
        effective = len(values) * (1 - correlation) / (1 + correlation)
        return max(effective, min(len(values), self.config.forward_folds))

    def standard_error(self, values: Floats) -> float:
        return float(values.std() / np.sqrt(self.effective_rows(values)))

    @property
    def _residual_loss(self) -> str:
        return "huber" if self.data.loss == "huber" else "squared_error"

    def residuals(self, predictions: Floats) -> Floats:
        """0 where a target was not measured. Under Huber's loss, outliers are cut short."""
        most = _HUBER_OUTLIER_DELTAS * self.data.huber_delta
        most = most if self.data.loss == "huber" else np.inf
        return np.where(np.isnan(self.truth), 0, np.clip(predictions - self.truth, -most, most))

    def losses(self, predictions: Floats) -> Floats:
        """Each row's weighted loss."""
        if self.data.is_classification:
            return np.asarray(-self.weights * np.log(self._likelihoods(predictions)).sum(axis=1))
        if self.data.loss == "poisson":
            deviances = LOSSES["poisson"].value_of_prediction("exp", predictions, self.truth, 1)
            return np.asarray(
                self.weights * (np.nan_to_num(deviances) @ self.data.targets.decoder.scales)
            )
        residuals = self.residuals(predictions)
        losses = residual_losses(self._residual_loss, residuals, self.data.huber_delta)
        return np.asarray(self.weights * losses.sum(axis=1))

    def predictions(self, sums: Floats, inverse_temperature: float = 1.0) -> Floats:
        """From the output layer's (copies, rows, outputs) to the same of outputs."""
        output = self.data.targets.output
        return np.array([activate(output, copy * inverse_temperature) for copy in sums])

    def inverse_temperature(self, logits: Floats) -> float:
        """Temperature scaling (Guo et al. 2017), from a classifier's (copies, rows, outputs)."""
        mean, output = logits.mean(axis=0), self.data.targets.output
        return self._best_factor(
            lambda factor, labels: row_losses("log_loss", output, mean * factor, labels), -4, 2
        )

    def sharpening(self, predictions: Floats, shares: Floats) -> float:
        """The factor on every network's logits with which their mixture is best calibrated.

        A mean of calibrated probabilities is underconfident (Rahaman and Thiery 2021).
        `predictions` is (networks, rows, outputs), and `shares` (networks, rows).
        """

        def losses(factor: float, labels: Floats) -> Floats:
            mixture = (shares[:, :, None] * self.sharpened(predictions, factor)).sum(axis=0)
            return row_losses("log_loss", self.data.targets.output, self._logits(mixture), labels)

        return self._best_factor(losses, 0, np.log(_MAX_SHARPENING))

    def sharpened(self, predictions: Floats, factor: float) -> Floats:
        return self.predictions(self._logits(predictions), factor)

    def _logits(self, probabilities: Floats) -> Floats:
        rest = 1 if self.data.targets.output == "softmax" else 1 - probabilities + _MIN_PROBABILITY
        return np.log((probabilities + _MIN_PROBABILITY) / rest)

    def _best_factor(
        self, losses: Callable[[float, Floats], Floats], least_log: float, most_log: float
    ) -> float:
        """The one that gives the least of `losses(factor, labels)`.

        It has a log-normal prior, or classes that were told apart without error would call for
        certainty.
        """
        from scipy.optimize import minimize_scalar

        best = minimize_scalar(
            lambda log: (
                self.weights @ losses(np.exp(log), self.truth) + (log / _FACTOR_SPREAD) ** 2 / 2
            ),
            bounds=(least_log, most_log),
            options={"xatol": 0.02},
        )
        return float(np.exp(best.x))

    def blend_weights(self, predictions: Floats, candidates: Sequence[Candidate] = ()) -> Floats:
        """Stacking (Breiman 1996) of (candidates, rows, outputs): none negative, with sum 1.

        On few rows stacking is itself noisy, so the weights are shrunk towards a prior over the
        `candidates`, as far as those come near the best one's loss.
        """
        favoured = [kind.prior_weight(len(self.data.rows), self.config) for kind in candidates]
        if self.data.loss != "squared_error" or self.data.is_classification:
            return self._stacked(predictions, favoured)
        weights = self.weights * self._precisions(predictions)
        return replace(self, weights=weights)._stacked(predictions, favoured)

    def _precisions(self, predictions: Floats) -> Floats:
        """Less for rows on which the better candidates differ: a few such would decide it all."""
        errors = np.array([self.losses(part).mean() for part in predictions]) + 1e-150
        merits = (errors.min() / errors) ** 2
        apart = predictions - np.average(predictions, axis=0, weights=merits)
        spreads = np.sqrt(np.average(apart**2, axis=0, weights=merits).mean(axis=1)) + 1e-150
        precisions = 1 / (spreads + np.median(spreads))
        decoder = self.data.targets.decoder
        if len(decoder.transforms) == 1 and decoder.transforms[0].log:
            # The user's error is in their own units, and so grows with the prediction.
            precisions *= np.exp(decoder.scales[0] * predictions[errors.argmin(), :, 0].clip(-9, 9))
        return np.asarray(precisions / precisions.mean())

    def _stacked(self, predictions: Floats, favoured: Sequence[float]) -> Floats:
        solve = self._likeliest_mixture if self.data.is_classification else self._least_squares
        weights = solve(predictions)
        kept = weights >= min(self.config.min_blend_weight, weights.max())
        if weights[~kept].any():
            weights[:] = 0
            weights[kept] = solve(predictions[kept])
        if not any(favoured):
            return weights
        losses = np.array([self.losses(part) for part in predictions]) + 1e-150
        means, config = losses.mean(axis=1), self.config
        behind = losses - losses[means.argmin()]
        luck = config.blend_prior_standard_errors * behind.std(axis=1) / np.sqrt(len(self.truth))
        prior = (means.min() / means) ** 2 * favoured
        prior *= np.exp(-(((means - means.min()) / (luck + 1e-6 * means)) ** 2))
        # A loss that rests on a few rows is as noisy as that of a few. Normal errors give them all.
        best = losses[means.argmin()] / means.min()
        rows = min(3 * best.sum() ** 2 / (best @ best), len(best))
        share = prior.max() * config.blend_prior_rows / (config.blend_prior_rows + rows)
        return np.asarray((1 - share) * weights + share * prior / (prior.sum() + 1e-300))

    def _least_squares(self, predictions: Floats) -> Floats:
        residuals = np.nan_to_num(predictions - self.truth)
        nearest = np.abs(residuals).min(axis=0)
        robustness = residual_weights(self._residual_loss, nearest, self.data.huber_delta)
        if self.data.loss == "poisson":  # Pearson's residuals: a count's variance is its mean
            robustness = 1 / (np.median(predictions, axis=0) + _MIN_MEAN_COUNT)
        columns = residuals * np.sqrt(self.weights[:, None] * robustness)
        return _least_on_simplex(columns.reshape(len(predictions), -1).T)

    def _likeliest_mixture(self, predictions: Floats) -> Floats:
        """By damped Newton steps (Wang 2007). Where the loss is tiny, EM would hardly move."""
        likelihoods = np.array([self._likelihoods(part).ravel() for part in predictions]).T
        roots = np.sqrt(np.repeat(self.weights, len(likelihoods) // len(self.weights)))[:, None]
        weights = np.full(len(predictions), 1 / len(predictions))
        for _ in range(8):
            ratios = likelihoods / (likelihoods @ weights)[:, None]
            weights = (weights + _least_on_simplex(roots * (ratios - 2))) / 2
        return weights

    def _likelihoods(self, predictions: Floats) -> Floats:
        """The probability given to what happened."""
        if self.data.targets.output == "softmax":
            given = (predictions * self.truth).sum(axis=1, keepdims=True)
            return np.asarray(given + _MIN_PROBABILITY)
        return np.where(self.truth > 0, predictions, 1 - predictions) + _MIN_PROBABILITY


def _least_on_simplex(columns: Floats) -> Floats:
    """The weights, none negative and with sum 1, that make `columns @ weights` shortest."""
    from scipy.optimize import nnls

    norms = np.linalg.norm(columns, axis=0) + 1e-150  # they can differ by many digits
    # Any weight on the row that asks for a sum of 1 gives the same answer, up to its scale.
    matrix = np.vstack([np.linalg.qr(columns / norms, mode="r"), norms.min() / norms])
    weights = nnls(matrix, np.eye(len(matrix))[-1], maxiter=1000)[0] / norms
    return np.asarray(weights / weights.sum())
