"""The covariance of a Gaussian process (Rasmussen and Williams 2006), and its hyperparameters.

For inputs of unit variance, the kernel is built from a product and an inner product:

    P = ∏ᵢ (1 − wᵢ + wᵢ exp(−θᵢ (xᵢ − x′ᵢ)²)),   L = Σᵢ rᵢ xᵢ x′ᵢ,
    k = a₁ P + a₄ P⁴ + a₁₆ P¹⁶ + b₁ L + b₂ L² + c.

Small weights w make P additive, and weights of 1 make it ordinary kriging. Its powers are ever
narrower, and together as rough as a Matérn kernel. L and L² are a response surface.
"""

from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.fitting import kernel_products
from glassnet.program.graph import Affine, Constant, Value, apply

if TYPE_CHECKING:
    from scipy.optimize import OptimizeResult

_POWERS = np.array([1, 4, 16])
_LEAST_PRODUCT = 1e-9  # so that its powers are not subnormal numbers, which are slow
_JITTER = 1e-13  # of the variance, as the least noise: with less, rounding errors rule
_NOISY = 1e-3  # of the variance: noise that hides fine detail, and the rounding errors of float32
_COMPILED_ROWS = 40  # fewer are not worth waiting for the compiler
_BLOCK_PAIRS = 30_000  # so that a block stays in the processor's cache
_NEGLIGIBLE = 0.02  # of the noise: a factor that adds less variance is left out of the product

_CORRELATION = 0.6  # of w with θ in the prior: an input that matters is also likely to be curved
_VARIANCE_DEVIATION = 2.0
_TAIL = 3.0  # below its mean a log variance falls quadratically, so that it can all but vanish
_EVALUATIONS = 80
# By the rows, the log-likelihood that so many steps must gain. Many rows make a step costly.
_STEPS, _LEAST_GAIN = 4, ((40, 100), (0.5, 1.5))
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
    rows: int = 0  # that it was fitted to

    @property
    def is_noisy(self) -> bool:
        return bool(self.noise > _NOISY * self.variances.sum())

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

    def covariances(self, points: Floats, centers: Floats) -> Floats:
        """Return (points, centers), as the graph gives them."""
        used, (constant, linear, quadratic) = np.flatnonzero(self.weights), self.polynomial
        near, far = (part[:, used] * np.sqrt(self.rates[used]) for part in (points, centers))
        totals, step = points @ (centers * self.relevances).T, 1 + _BLOCK_PAIRS // len(centers)
        for start in range(0, len(points), step):
            block = totals[start : start + step]
            block *= linear + quadratic * block
            product = _engine(self.rows).products(
                near[start : start + step], far, self.weights[used]
            )
            block += (self.variances @ _powers(product)).reshape(block.shape) + constant
        return totals

    def variances_at(self, points: Floats) -> Floats:
        inner = points**2 @ self.relevances
        return np.asarray(self.variances.sum() + np.polyval(self.polynomial[::-1], inner))


def _engine(rows: int) -> ModuleType:
    if rows < _COMPILED_ROWS:
        return kernel_products
    from glassnet.kernels import gaussian_products

    return gaussian_products


def _powers(products: Floats) -> Floats:
    """Return P, P⁴ and P¹⁶, each as one line."""
    first, fourth, sixteenth = powers = np.empty((len(_POWERS), products.size))
    first.reshape(products.shape)[:] = products
    np.square(np.square(first.clip(_LEAST_PRODUCT, 1, out=fourth), out=fourth), out=fourth)
    np.square(np.square(fourth, out=sixteenth), out=sixteenth)
    return powers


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
        least = np.interp(len(points), *_LEAST_GAIN)
        if len(losses) > _STEPS and losses[-1 - _STEPS] - losses[-1] < least:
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
    # For the gradient:
    powers: Floats
    spreads: Floats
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
        self._engine = _engine(rows)
        (self._mean, self._root), self._start = prior.mean_and_root(self._inputs), prior.start

    def first_guess(self) -> Floats:
        offsets = np.append(np.repeat(self._start[:2], self._inputs), [0, 0, 0, 0, self._start[2]])
        return np.linalg.solve(self._root, offsets)

    def loss_and_gradient(self, position: Floats) -> tuple[float, Floats]:
        """The negative logarithm of the likelihood."""
        if not (solved := self._solve(position)):
            return 1e10, np.zeros_like(position)
        kernel, precision, coefficients, log_determinant, powers, spreads, inner = solved
        (size, count), misfit = (self._targets.size, self._targets.shape[1]), self._misfit(solved)
        by_covariance = precision * (count / 2) - coefficients @ (
            coefficients.T * (size / 2 / misfit)
        )
        by_pair, rows = by_covariance.ravel(), len(inner)

        by_log_variance = powers @ by_pair * kernel.variances
        # Each power is divided by its own spread, which changes with it.
        by_spread = by_log_variance / spreads / _pair_count(rows)
        direct, through_spread = (_POWERS * [kernel.variances, by_spread]) @ powers
        by_log_product = (direct * by_pair + through_spread).reshape(rows, rows)
        stretched = self._points * np.sqrt(kernel.rates)
        shares, squares = self._engine.product_sums(stretched, kernel.weights, by_log_product)
        by_weight, by_rate = shares - kernel.weights * by_log_product.sum(), -squares

        _, linear, quadratic = kernel.polynomial
        weighted = by_covariance * inner
        by_inner = linear * by_covariance + 2 * quadratic * weighted
        by_relevance = ((by_inner @ self._points) * self._points).sum(axis=0) * kernel.relevances
        by_relevance -= kernel.relevances * by_relevance.sum()
        by_weight += by_relevance * (1 - kernel.weights)
        by_rate += by_relevance / (1 + kernel.rates)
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

        logits, log_rates, logs = np.split(
            (self._mean + self._root @ position).clip(-30, 20), [self._inputs, 2 * self._inputs]
        )
        weights, rates = 1 / (1 + np.exp(-logits)), np.exp(log_rates)
        *narrow, linear, quadratic, noise = np.exp(logs - self._shortfalls(position) ** 2 / _TAIL)
        stretched, rows = self._points * np.sqrt(rates), len(self._points)
        powers = _powers(self._engine.products(stretched, stretched, weights))
        # The variance among the rows of a function with each of these correlations.
        spreads = np.maximum(rows**2 - powers.sum(axis=1), 0) / _pair_count(rows) + 1e-9

        relevances = weights * rates / (1 + rates)
        relevances /= relevances.sum()
        variances, polynomial = np.append(1, narrow) / spreads, (1.0, linear, quadratic)
        kernel = Kernel(weights, rates, variances, relevances, polynomial, noise, rows)
        inner = (self._points * relevances) @ self._points.T
        covariances = variances @ powers + (inner * (linear + quadratic * inner) + 1).ravel()
        covariances[:: rows + 1] += _JITTER * variances.sum() + noise * self._noise_factors
        factor, has_failed = lapack.dpotrf(covariances.reshape(rows, rows).T, overwrite_a=True)
        if has_failed:
            return None
        log_determinant = 2 * float(np.log(factor.diagonal()).sum())
        coefficients = lapack.dpotrs(factor, self._targets)[0]
        upper = lapack.dpotri(factor, overwrite_c=True)[0]
        precision = upper + upper.T
        np.fill_diagonal(precision, upper.diagonal())
        return _Solution(kernel, precision, coefficients, log_determinant, powers, spreads, inner)


def _pair_count(rows: int) -> int:
    return max(1, rows * (rows - 1))
