"""How much each candidate counts in the blend, judged by its held-out answers."""

from dataclasses import dataclass

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.problem import Problem
from glassnet.network.activations import activate
from glassnet.network.losses import row_losses

LEAST_SHARE = 0.04  # a smaller share is not worth its weights
_TINY = 1e-12
_WILD_BENDS = 10


@dataclass(frozen=True)
class Judge:
    """Held-out rows, and the loss on them."""

    truth: Floats
    weights: Floats
    output: str
    is_classification: bool
    bend: float  # infinite unless the loss is Huber's

    @classmethod
    def of(cls, problem: Problem, rows: Ints) -> "Judge":
        targets = problem.targets
        bend = problem.bend if problem.loss == "huber" else np.inf
        truth = targets.values[rows].astype(np.float64)
        weights = np.ones(len(rows)) if (given := problem.weights_at(rows)) is None else given
        return cls(truth, weights, targets.output, targets.is_classification, bend)

    def at(self, rows: Ints) -> "Judge":
        return Judge(
            self.truth[rows], self.weights[rows], self.output, self.is_classification, self.bend
        )

    def residuals(self, answers: Floats) -> Floats:
        """Under Huber's loss, the wild ones are cut short: the caller has said they are faults."""
        return np.clip(answers - self.truth, -_WILD_BENDS * self.bend, _WILD_BENDS * self.bend)

    def losses(self, answers: Floats) -> Floats:
        """Each row's weighted loss."""
        if self.is_classification:
            return np.asarray(-self.weights * np.log(self._likelihoods(answers)).sum(axis=1))
        size = np.abs(self.residuals(answers))
        pull = np.minimum(size, self.bend)
        return np.asarray(self.weights * (pull * (2 * size - pull)).sum(axis=1))

    def sharpness(self, sums: Floats) -> float:
        """What a classifier's (copies, rows, outputs) are best multiplied by: 1 / temperature.

        The labels are softened by one row's worth, as Platt did, or classes that were told apart
        without error would call for certainty.
        """
        if not self.is_classification:
            return 1.0
        from scipy.optimize import minimize_scalar

        mean = sums.mean(axis=0)
        doubt = 1 / (len(self.truth) + 2)
        even = 1 / self.truth.shape[1] if self.output == "softmax" else 0.5
        softened = self.truth + doubt * (even - self.truth)

        def loss(logarithm: float) -> float:
            scaled = mean * np.exp(logarithm)
            return float(self.weights @ row_losses("log_loss", self.output, scaled, softened))

        return float(np.exp(minimize_scalar(loss, bounds=(-4, 2), options={"xatol": 0.01}).x))

    def answers(self, sums: Floats, sharpness: float) -> Floats:
        return activate(self.output, sums * sharpness)

    def shares(self, answers: Floats) -> Floats:
        """From (candidates, rows, outputs): shares that are not negative, and add up to 1."""
        solve = self._likeliest_mixture if self.is_classification else self._least_squares
        shares = solve(answers)
        kept = shares >= min(LEAST_SHARE, shares.max())
        if shares[~kept].any():
            shares[:] = 0
            shares[kept] = solve(answers[kept])
        return shares

    def _least_squares(self, answers: Floats) -> Floats:
        from scipy.optimize import nnls

        residuals = answers - self.truth
        weights = self.weights[:, None]
        if self.bend < np.inf:
            weights = weights * self.bend / np.maximum(np.abs(residuals).min(axis=0), self.bend)
        columns = (residuals * np.sqrt(weights)).reshape(len(answers), -1).T
        sizes = np.linalg.norm(columns, axis=0) + 1e-150  # they can differ by many digits
        # Any weight on the row that asks for a sum of 1 gives the same shares, up to their scale.
        matrix = np.vstack([columns / sizes, sizes.min() / sizes])
        shares = nnls(matrix, np.eye(1, len(matrix), len(columns))[0], maxiter=1000)[0] / sizes
        return np.asarray(shares / shares.sum())

    def _likeliest_mixture(self, answers: Floats) -> Floats:
        """Expectation maximisation."""
        likelihoods = np.array([self._likelihoods(answer).ravel() for answer in answers])
        weights = np.repeat(self.weights, likelihoods.shape[1] // len(self.weights))
        shares = np.full(len(answers), 1 / len(answers))
        for _ in range(200):
            shares *= likelihoods @ (weights / (shares @ likelihoods))
            shares /= shares.sum()
        return shares

    def _likelihoods(self, answers: Floats) -> Floats:
        """The probability given to what happened."""
        if self.output == "softmax":
            return np.asarray((answers * self.truth).sum(axis=1, keepdims=True) + _TINY)
        return np.where(self.truth > 0, answers, 1 - answers) + _TINY
