"""The covariance of a Gaussian process (Rasmussen and Williams 2006), and its hyperparameters.

For inputs of unit variance, the kernel is built from a product and an inner product:

    P = ∏ᵢ (1 − wᵢ + wᵢ exp(−θᵢ (xᵢ − x′ᵢ)²)),   L = Σᵢ rᵢ xᵢ x′ᵢ,
    k = a₁ P + a₄ P⁴ + a₁₆ P¹⁶ + b₁ L + b₂ L² + c.

Small weights w make P additive, and weights of 1 make it ordinary kriging. Its powers are ever
narrower, and together as rough as a Matérn kernel. L and L² are a response surface.
"""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.program.evaluation import Evaluator
from glassnet.program.graph import Affine, Constant, Inputs, Value, apply

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

_POWERS = np.array([1, 4, 16])
_LEAST_PRODUCT = 1e-9  # so that its powers are not subnormal numbers, which are slow
_JITTER = 1e-13  # of the variance, as the least noise: with less, rounding errors rule
_NOISY = 1e-3  # of the variance: noise that hides the rounding errors of float32
_NEGLIGIBLE = 0.02  # of the noise: a factor that adds less variance is left out of the product

_CORRELATION = 0.6  # of w with θ in the prior: an input that matters is also likely to be curved
_VARIANCE_DEVIATION = 2.0
_TAIL = 3.0  # below its mean a log variance falls quadratically, so that it can all but vanish
_EVALUATIONS = 80
# By the rows, the log-likelihood that four steps must gain. Many rows make a step costly.
_LEAST_GAIN = (40, 100), (0.5, 1.5)
_PAIR_NUMBERS = 2e5  # inputs × pairs of rows, in the sample that chooses the hyperparameters


class Prior(NamedTuple):
    """It is normal in logit w, in log θ, and in the log variances over that of P."""

    # The mean with four inputs, each input's own deviation, and that of their common level.
    weights: tuple[float, float, float] = (-1.0, 3.0, 1.5)
    rates: tuple[float, float, float] = (-1.5, 1.0, 1.5)
    variances: tuple[float, ...] = (-2.0, -3.0, -1.0, -2.0, -2.5)  # means: P⁴, P¹⁶, L, L², noise
    # A search from a simple, noisy function can stay there. So it starts with these added to the
    # means of logit w, log θ and the log noise.
    start: tuple[float, float, float] = (2.0, 1.0, -3.0)

    def mean_and_root(self, inputs: int) -> tuple[Floats, Floats]:
        """The second is its covariance's Cholesky factor. Of more inputs, each matters less."""
        means, separate, shared = np.transpose([self.weights, self.rates])
        within = np.outer(separate, separate) * [[1, _CORRELATION], [_CORRELATION, 1]]
        covariance = _VARIANCE_DEVIATION**2 * np.eye(hyperparameter_count(inputs))
        by_input = covariance[: 2 * inputs, : 2 * inputs]
        by_input[:] = np.kron(within, np.eye(inputs))
        by_input += np.kron(np.diag(shared**2), np.ones((inputs, inputs)))
        mean = np.append(np.repeat(means - np.log(inputs / 4) / 2, inputs), self.variances)
        return mean, np.linalg.cholesky(covariance)


_USUAL_PRIOR = Prior()


class Kernel(NamedTuple):
    weights: Floats  # w
    rates: Floats  # θ
    variances: Floats  # a
    relevances: Floats  # r, which add up to 1
    polynomial: tuple[float, float, float]  # c, b₁ and b₂
    noise: float  # the variance of a measurement about the function

    @property
    def precision(self) -> str:
        """That is enough for its covariances. NumPy's exponential is far quicker in float32."""
        return "float32" if self.noise > _NOISY * self.variances.sum() else "float64"

    def graph(self, point: Value, centers: Floats, name: str = "", section: str = "") -> Value:
        """The covariance of a point with each centre. With a `name`, its steps are labelled."""

        def step(value: Value, title: str) -> Value:
            return value.named(f"{name}_{title}", section) if name else value

        inner = step(Affine(point, (centers * self.relevances).T), "inner")
        constant, linear, quadratic = self.polynomial
        total = inner * (inner * quadratic + linear) + constant
        product = None
        for index in np.flatnonzero(self.weights).tolist():
            weight, root = self.weights[index], np.sqrt(self.rates[index])
            gaps = point[index] * root - Constant(centers[:, index] * root, "centers")
            factor = apply("gaussian", gaps) * weight + (1 - weight)
            product = step(product * factor if product else factor, f"product_{index + 1}")
        assert product is not None
        total, power = (
            total + product * float(self.variances[0]),
            apply("max", product, _LEAST_PRODUCT),
        )
        for variance in self.variances[1:]:
            square = power * power
            power = square * square
            total += power * float(variance)
        return total

    def covariances(self, points: Floats, centers: Floats, dtype: str = "float64") -> Floats:
        """Return (points, centers)."""
        evaluator = Evaluator([self.graph(Inputs(points.shape[1]), centers)], dtype)
        return evaluator(points.astype(dtype, copy=False))[0].astype(np.float64, copy=False)

    def variances_at(self, points: Floats) -> Floats:
        inner = points**2 @ self.relevances
        return np.asarray(self.variances.sum() + np.polyval(self.polynomial[::-1], inner))


class KernelFit(NamedTuple):
    """A kernel, how likely it is, and how it predicts each row from all the others."""

    kernel: Kernel
    log_posterior: float
    residuals: Floats  # (rows, targets)
    variances: Floats  # (rows, 1), that the process expects of those
    freedom: float  # the effective number of parameters


def affordable_rows(inputs: int) -> int:
    """For `fit_kernel`, whose work grows with the inputs and the square of the rows."""
    return int(np.sqrt(2 * _PAIR_NUMBERS / (inputs + 4)))


def fit_kernel(
    points: Floats,
    targets: Floats,
    weights: Floats | None = None,
    *,
    prior: Prior = _USUAL_PRIOR,
    prior_shift: Floats | float = 0.0,
    evaluations: int = _EVALUATIONS,
) -> KernelFit:
    """Maximise the marginal likelihood times the prior, for centred targets that share the kernel.

    With a random `prior_shift`, the result is roughly a draw from the posterior of the
    hyperparameters (randomised maximum likelihood; Oliver et al. 1996).
    """
    from scipy.optimize import minimize

    likelihood, losses = _Likelihood(points, targets, weights, prior), list[float]()
    center = np.zeros(hyperparameter_count(points.shape[1])) + prior_shift

    def loss_and_gradient(position: Floats) -> tuple[float, Floats]:
        loss, gradient = likelihood.loss_and_gradient(position)
        return loss + float(np.sum((position - center) ** 2)) / 2, gradient + position - center

    def stop_once_level(intermediate_result: "OptimizeResult") -> None:
        losses.append(intermediate_result.fun)
        if len(losses) > 4 and losses[-5] - losses[-1] < np.interp(len(points), *_LEAST_GAIN):
            raise StopIteration

    best = minimize(
        loss_and_gradient,
        likelihood.first_guess(),
        jac=True,
        method="L-BFGS-B",
        callback=stop_once_level,
        options={"maxfun": evaluations, "maxcor": 30, "ftol": 1e-12},
    )
    kernel, residuals, variances = likelihood.leave_one_out(best.x)
    freedom = float(
        np.sum(1 - kernel.noise / (variances[:, 0] * (1 if weights is None else weights)))
    )
    return KernelFit(_pruned(kernel), -float(best.fun), residuals, variances, freedom)


def hyperparameter_count(inputs: int) -> int:
    return 2 * inputs + len(_USUAL_PRIOR.variances)


def _pruned(kernel: Kernel) -> Kernel:
    """Two typical rows are a squared distance of 2 apart along each input."""
    effects = kernel.weights * -np.expm1(-2 * kernel.rates) * (kernel.variances @ _POWERS)
    kept = effects >= min(_NEGLIGIBLE * kernel.noise, effects.max())
    return kernel._replace(weights=kernel.weights * kept)


class _Solution(NamedTuple):
    kernel: Kernel  # in units of the overall variance
    precision: Floats
    coefficients: Floats
    log_determinant: float
    # For the gradient, by pair of rows:
    exponents: Floats
    bumps: Floats
    factors: Floats
    powers: Floats
    inner: Floats


class _Likelihood:
    """The overall variance is integrated out, so only the variances' ratios are searched for.

    A position has the hyperparameters in units in which their prior is standard normal.
    """

    def __init__(
        self, points: Floats, targets: Floats, weights: Floats | None, prior: Prior = _USUAL_PRIOR
    ) -> None:
        rows, self._inputs = points.shape
        self._points, self._targets = points, targets
        self._noise_factors = np.ones(rows) if weights is None else weights.mean() / weights
        self._pairs = np.triu_indices(rows, 1)
        squares = np.square(points.T[:, self._pairs[0]] - points.T[:, self._pairs[1]], order="C")
        # The squares and three more arrays of their shape, since new memory each time is slow.
        self._work = {
            dtype: (squares.astype(dtype), *np.empty((3, *squares.shape), dtype))
            for dtype in ("float32", "float64")
        }
        self._precision = "float64"  # that the last kernel needed
        (self._mean, self._root), self._start = prior.mean_and_root(self._inputs), prior.start

    def first_guess(self) -> Floats:
        offsets = np.append(np.repeat(self._start[:2], self._inputs), [0, 0, 0, 0, self._start[2]])
        return np.linalg.solve(self._root, offsets)

    def loss_and_gradient(self, position: Floats) -> tuple[float, Floats]:
        """The negative logarithm of the likelihood."""
        if not (solved := self._solve(position)):
            return 1e10, np.zeros_like(position)
        (
            kernel,
            precision,
            coefficients,
            log_determinant,
            exponents,
            bumps,
            factors,
            powers,
            inner,
        ) = solved
        (size, count), misfit = (self._targets.size, self._targets.shape[1]), self._misfit(solved)
        by_covariance = precision * (count / 2) - coefficients @ coefficients.T * (
            size / 2 / misfit
        )
        by_pair = 2 * by_covariance[self._pairs]

        by_log_variance = (powers @ by_pair + by_covariance.trace()) * kernel.variances
        # Each power is divided by its own spread, which changes with it.
        by_spread = by_log_variance / _spreads(powers) / len(by_pair)
        by_log_product = _POWERS @ (
            powers * (np.outer(kernel.variances, by_pair) + by_spread[:, None])
        )
        by_log_product = by_log_product.astype(bumps.dtype)
        bumps /= factors
        by_weight = bumps @ by_log_product - kernel.weights * by_log_product.sum()
        exponents *= bumps
        by_rate = (exponents @ by_log_product).astype(np.float64)

        _, linear, quadratic = kernel.polynomial
        by_inner = by_covariance * (linear + 2 * quadratic * inner)
        by_relevance = ((by_inner @ self._points) * self._points).sum(axis=0) * kernel.relevances
        by_relevance -= kernel.relevances * by_relevance.sum()
        by_weight += by_relevance * (1 - kernel.weights)
        by_rate += by_relevance / (1 + kernel.rates)
        weighted = by_covariance * inner
        by_noise = kernel.noise * by_covariance.diagonal() @ self._noise_factors
        others = [linear * weighted.sum(), quadratic * np.vdot(weighted, inner), by_noise]
        tails = 1 - 2 * self._shortfalls(position) / _TAIL
        gradient = np.concatenate(
            [by_weight, by_rate, np.append(by_log_variance[1:], others) * tails]
        )
        loss = size / 2 * np.log(misfit / size) + count / 2 * log_determinant
        return float(loss), gradient @ self._root

    def leave_one_out(self, position: Floats) -> tuple[Kernel, Floats, Floats]:
        """The kernel at its likeliest scale, with each row's residual and its variance."""
        solved = self._solve(position) or self._solve(np.zeros_like(position))
        assert solved
        scale, diagonal = self._misfit(solved) / self._targets.size, solved.precision.diagonal()
        kernel = solved.kernel
        constant, linear, quadratic = (scale * part for part in kernel.polynomial)
        kernel = kernel._replace(
            variances=scale * kernel.variances,
            polynomial=(constant, linear, quadratic),
            noise=scale * (kernel.noise + _JITTER * kernel.variances.sum()),
        )
        return kernel, solved.coefficients / diagonal[:, None], scale / diagonal[:, None]

    def _misfit(self, solved: _Solution) -> float:
        return float(np.vdot(solved.coefficients, self._targets)) + 1e-100

    def _shortfalls(self, position: Floats) -> Floats:
        return np.asarray(np.minimum(self._root[2 * self._inputs :] @ position, 0))

    def _solve(self, position: Floats) -> _Solution | None:
        """None if the covariances are not positive definite, as rounded."""
        from scipy.linalg import lapack
        from scipy.spatial.distance import squareform

        logits, log_rates, logs = np.split(
            (self._mean + self._root @ position).clip(-30, 20), [self._inputs, 2 * self._inputs]
        )
        weights, rates = 1 / (1 + np.exp(-logits)), np.exp(log_rates)
        *narrow, linear, quadratic, noise = np.exp(logs - self._shortfalls(position) ** 2 / _TAIL)
        squares, exponents, bumps, factors = self._work[self._precision]
        np.multiply(squares, -rates.astype(squares.dtype)[:, None], out=exponents)
        np.exp(np.maximum(exponents, -40, out=bumps), out=bumps)
        bumps *= weights.astype(squares.dtype)[:, None]
        np.add(bumps, (1 - weights).astype(squares.dtype)[:, None], out=factors)
        powers = np.empty((len(_POWERS), factors.shape[1]))
        powers[0] = factors.prod(axis=0)
        for earlier, later in pairwise(powers):
            np.square(np.square(np.maximum(earlier, _LEAST_PRODUCT**4)), out=later)

        relevances = weights * rates / (1 + rates)
        relevances /= relevances.sum()
        variances = np.append(1, narrow) / _spreads(powers)
        kernel = Kernel(weights, rates, variances, relevances, (1.0, linear, quadratic), noise)
        used, self._precision = self._precision, kernel.precision
        if (used, self._precision) == ("float32", "float64"):
            return self._solve(position)
        inner = (self._points * relevances) @ self._points.T
        covariances = squareform(variances @ powers, checks=False)
        diagonal = variances.sum() * (1 + _JITTER) + noise * self._noise_factors
        covariances += np.diag(diagonal) + inner * (linear + quadratic * inner) + 1
        factor, has_failed = lapack.dpotrf(covariances.T, overwrite_a=True)
        if has_failed:
            return None
        log_determinant = 2 * float(np.log(factor.diagonal()).sum())
        coefficients = lapack.dpotrs(factor, self._targets)[0]
        upper = lapack.dpotri(factor, overwrite_c=True)[0]
        precision = upper + upper.T - np.diag(upper.diagonal())
        by_pair = exponents, bumps, factors, powers, inner
        return _Solution(kernel, precision, coefficients, log_determinant, *by_pair)


def _spreads(powers: Floats) -> Floats:
    """The variance among the rows of a function with each of these correlations."""
    return np.asarray(1 - powers.mean(axis=1) + 1e-9)
