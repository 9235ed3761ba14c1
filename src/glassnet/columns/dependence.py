"""Whether some columns help to predict another, by the evidence of a small Gaussian process.

It serves only to tell columns' roles apart, so the search of its lengths is coarse, and quick.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats

MOST_ROWS, MOST_COLUMNS = 200, 20
_RATES = (0.0, 0.05, 0.2, 0.8, 3.0, 12.0, 50.0, 300.0)  # over a column's whole range, squared
_NOISES = (1e-4, 1e-3, 1e-2, 0.1, 0.5, 3.0, 1e3)  # as a share of the function's variance
_SWEEPS = 2


class Fit(NamedTuple):
    evidence: float  # the log marginal likelihood, but for a constant
    explained: float  # the share of the variance, for rows left out
    rates: tuple[float, ...]


def squared_gaps(values: Floats, is_label: bool) -> Floats:
    """Between each pair of rows, from 0 to 1. Numbers count by rank, on any scale."""
    ranks = np.unique(values, return_inverse=True)[1]
    if is_label:
        return np.asarray(ranks[:, None] != ranks, float)
    return np.asarray(((ranks[:, None] - ranks) / max(1, ranks.max())) ** 2)


def fitted(gaps: Sequence[Floats], values: Floats, start: Sequence[float] = ()) -> Fit:
    """By coordinate ascent. `start` has the rates of the first columns."""
    values = (values - values.mean()) / (values.std() or 1)
    best = _fit(gaps, values, (*start, *[_RATES[2] * (not start)] * (len(gaps) - len(start))))
    for column in [*range(len(gaps))][::-1] * _SWEEPS:
        place = _RATES.index(best.rates[column])
        is_new = bool(start) and column >= len(start)
        for rate in _RATES if is_new else {0.0, *_RATES[max(0, place - 1) : place + 3]}:
            rates = (*best.rates[:column], rate, *best.rates[column + 1 :])
            best = best if rates == best.rates else max(best, _fit(gaps, values, rates))
    return best


def gain(gaps: Sequence[Floats], added: Floats, values: Floats) -> float:
    """The log of the Bayes factor for one more column."""
    without = fitted(gaps, values)
    with_it = fitted([*gaps, added], values, without.rates)
    # The second search may also have found better rates for the old columns.
    again = fitted(gaps, values, with_it.rates[:-1])
    return with_it.evidence - max(without.evidence, again.evidence)


def _fit(gaps: Sequence[Floats], values: Floats, rates: tuple[float, ...]) -> Fit:
    """Half of the kernel is a product over the columns, and half is their sum."""
    factors = [np.exp(-rate * gap) for rate, gap in zip(rates, gaps, strict=True) if rate]
    factors = factors or [np.ones((len(values), len(values)))]
    spectrum, vectors = np.linalg.eigh(np.prod(factors, axis=0) + np.mean(factors, axis=0))
    variances, parts = spectrum.clip(0) + np.array(_NOISES)[:, None], vectors.T @ values
    sizes = (parts**2 / variances).sum(axis=1) + 1e-300
    evidences = -(len(values) * np.log(sizes) + np.log(variances).sum(axis=1)) / 2
    inverse = 1 / variances[evidences.argmax()]
    errors = vectors @ (parts * inverse) / (vectors**2 @ inverse)
    return Fit(float(evidences.max()), 1 - float(np.mean(errors**2)), rates)
