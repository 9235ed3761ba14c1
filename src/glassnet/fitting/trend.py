"""A fitted formula, and what networks may add to it.

What the formula misses is modelled as a Gaussian process, and the constants are fitted by
generalised least squares, so that their errors allow for it (Kennedy and O'Hagan 2001).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.constants import Estimate, estimate, refined
from glassnet.fitting.equation import Equation
from glassnet.fitting.kernel import fit_kernel
from glassnet.fitting.starts import Problem
from glassnet.program.differentiation import directional_slopes
from glassnet.program.evaluation import with_parameters
from glassnet.program.formula import SECTION
from glassnet.program.graph import (
    Constant,
    Inputs,
    Operand,
    Parameter,
    Program,
    Reduction,
    Value,
    apply,
    clip,
    concatenate,
    is_missing,
)

_KERNEL_ROWS, _CORRELATED_ROWS = 100, 800  # that choose the process, and that it then weighs
_CLEAR_GAIN = 2.0  # standard errors
_FADING_RANGES = 0.3  # beyond the rows, where a correction is down to about a third


@dataclass(frozen=True)
class Trend:
    equation: Equation
    estimate: Estimate
    # (3, columns): the least of each that it reads, the greatest, and what stands for a blank
    ranges: Floats
    spread: float  # of its values over the rows
    leverages: Floats  # for every row of the table: 0 if it was not fitted
    is_alone: bool  # no network may correct it
    hides_inputs: bool  # the networks take only the other inputs, so their part holds everywhere

    def graph(self, inputs: Inputs) -> tuple[Value, Operand]:
        """Its value or, if it is logged, its logarithm; and what is above 0 where it has none."""
        constants: list[Operand] = self.estimate.values.tolist()
        return self.equation.graph(self._columns(inputs), constants, "formula")

    def fading(self, inputs: Inputs) -> Operand:
        """What the networks' correction is multiplied by: 1 among the rows, and 0 far from them."""
        low, high, _ = self.ranges
        if self.hides_inputs:
            return 1.0
        columns = concatenate(self._columns(inputs)).named("formula_inputs", SECTION)
        beyond = columns - clip(columns, Constant(low, "least"), Constant(high, "greatest"))
        lengths = _FADING_RANGES * np.where(high > low, high - low, np.abs(high) + 1e-30)
        distance = Reduction("hypot", beyond / Constant(lengths, "lengths"))
        return apply("gaussian", distance).named("fading", SECTION)

    def deviation(self, inputs: Inputs, is_corrected: bool) -> Value:
        """What the constants' doubt and any blank add. Among the rows, networks make up for it."""
        section, columns = "Error bars: the formula's constants", self._columns(inputs)
        slopes = self._slopes(inputs, columns)
        if is_corrected:
            slopes -= self._slopes(inputs, list(map(clip, columns, *self.ranges[:2].tolist())))
        blanks = is_missing(inputs[list(self.equation.slots.values())]) * self.spread
        terms = concatenate([slopes + blanks[0] * 0, blanks]).named("formula_doubts", section)
        return Reduction("hypot", terms).named("from_formula", section)

    def _columns(self, inputs: Inputs) -> list[Value]:
        fills = zip(self.equation.slots.values(), self.ranges[2].tolist(), strict=True)
        return [apply("if_missing", inputs[slot], fill) for slot, fill in fills]

    def _slopes(self, inputs: Inputs, columns: list[Value]) -> Value:
        """Along each independent direction in which the constants are in doubt."""
        names, (values, root, *_) = self.equation.constants, self.estimate
        constants = [Parameter(f"constant_{index}") for index in range(len(names))]
        result, _ = self.equation.graph(columns, list(constants), "formula_step")
        directions = (
            dict[Value, Value](zip(constants, map(Constant, root), strict=True))
            if root.size
            else {}
        )
        program = Program(inputs, {"slopes": directional_slopes(result, directions)})
        numbers = {constant.name: value for constant, value in zip(constants, values, strict=True)}
        return with_parameters(program, **numbers).results["slopes"]


class Discrepancy(NamedTuple):
    """A fit in which a Gaussian process takes up what the formula misses."""

    estimate: Estimate
    errors: Floats  # of each row when it is left out, weighted
    evidence: float


def plain_errors(problem: Problem, fitted: Estimate, rows: Ints) -> Floats:
    """Of these rows when each is left out, with no process."""
    return np.asarray(problem.residuals(fitted.values) / (1 - fitted.leverages.clip(0, 0.9)))[rows]


def is_clearly_better(errors: Floats, rivals: Floats) -> bool:
    gains = np.abs(rivals) - np.abs(errors)
    return bool(gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(len(gains)))


def correlated_rows(count: int) -> Ints:
    return np.random.default_rng(0).permutation(count)[:_CORRELATED_ROWS]


def fit_discrepancy(problem: Problem, values: Floats, points: Floats) -> Discrepancy:
    """The kernel and the constants are fitted in turn. `points` has each row's features."""
    from scipy.linalg import solve_triangular

    rows = correlated_rows(len(points))
    weights, points, some = problem.roots[rows] ** 2, points[rows], slice(_KERNEL_ROWS)
    whole = Problem(
        problem.equation, problem.columns[rows], problem.targets[rows], np.ones(len(rows))
    )
    slopes = np.nan_to_num(whole.linearized(values)[1], posinf=0, neginf=0)
    slopes /= np.linalg.norm(slopes, axis=0) + 1e-300
    has_level = np.allclose(slopes @ np.linalg.lstsq(slopes, whole.roots)[0], 1)
    for _ in range(2):
        residuals = whole.residuals(values)
        size = np.sqrt(np.mean(residuals**2)) + 1e-150
        fitted = fit_kernel(points[some], residuals[some, None] / size, weights[some])
        covariances = fitted.kernel.covariances(points, points)
        if has_level:  # the constants give the mean, and the process only what varies about it
            covariances -= covariances.mean(axis=0)
            covariances -= covariances.mean(axis=1, keepdims=True)
        noise = fitted.kernel.noise * weights[some].mean() / weights + 1e-10 * covariances.max()
        factor = np.linalg.cholesky(covariances + np.diag(noise))
        inverse_root = solve_triangular(factor, np.eye(len(rows)), lower=True)
        values = refined(whole, values, inverse_root.__matmul__)
    result = estimate(whole, values, inverse_root.__matmul__)
    precision = inverse_root.T @ inverse_root
    errors = precision @ whole.residuals(values) / precision.diagonal() * np.sqrt(weights)
    evidence = fitted.log_posterior - len(residuals[some]) * float(np.log(size))
    if problem.equation.is_logged:  # so that it is the likelihood in the user's units
        evidence -= float(whole.targets[some].sum())
    return Discrepancy(result, errors / (1 - min(len(values) / len(rows), 0.9)), evidence)
