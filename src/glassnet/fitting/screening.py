"""Feature screening: find the inputs that matter, by forward selection of polynomial terms."""

import numpy as np
import pandas as pd

from glassnet.arrays import Floats, Ints

_DEGREE = 4  # of the polynomials: finds bends and bumps, and few false ones
_MOST_TERMS = 60
_PAIRED_INPUTS = 400  # products of two cost the square of this
_BLOCK_COLUMNS = 32


def relevant_inputs(inputs: Floats, targets: Floats, most: int) -> Ints:
    """Return from 1 to `most` columns, in order.

    A term is a Legendre polynomial of one input's rank, the input itself, or a product of two
    inputs. It joins if it explains more of the residual than the best of so many would by chance,
    which is the risk inflation criterion (Foster and George 1994). A table only a little wider
    than `most` loses only a few inputs, and from twice that width only significant ones stay.
    """
    residuals = _standardized(targets).astype(np.float32)
    rows, width = inputs.shape
    polynomials = _polynomials(inputs, _DEGREE)
    basis = np.zeros((min(_MOST_TERMS, rows // 3 + 1), rows))
    chosen: list[int] = []
    for count in range(len(basis)):
        residual = _best_explained(residuals, polynomials[0])
        term, columns, excess = _best_term(polynomials, residual, chosen, rows - count)
        if chosen and (excess < 0 or len({*chosen, *columns}) > most):
            break
        chosen += [column for column in columns if column not in chosen][: most - len(chosen)]
        fresh = term - term.mean() - (basis @ term) @ basis
        basis[count] = fresh / (np.linalg.norm(fresh) + 1e-12)
        residuals -= np.outer(basis[count], basis[count] @ residuals)
    merits = np.abs(polynomials @ residuals).max(axis=(0, 2))
    runners_up = [column for column in np.argsort(-merits).tolist() if column not in chosen]
    return np.sort(chosen + runners_up[: max(0, min(most, 2 * most - width) - len(chosen))])


def _standardized(values: Floats) -> Floats:
    centered = values - values.mean(axis=0, dtype=np.float64)
    return np.asarray(centered / (centered.std(axis=0) + 1e-12))


def _polynomials(inputs: Floats, degree: int) -> Floats:
    """Return (degree, input, row), each with a variance of 1 or 0."""
    polynomials = np.empty((degree, *inputs.T.shape), np.float32)
    for start in range(0, inputs.shape[1], _BLOCK_COLUMNS):
        block = inputs[:, start : start + _BLOCK_COLUMNS]
        ranks = (pd.DataFrame(block).rank().to_numpy() - 0.5) / len(block)
        powers = np.polynomial.legendre.legvander(2 * ranks - 1, degree)
        powers[:, :, 1] = block
        polynomials[:, start : start + _BLOCK_COLUMNS] = _standardized(powers[:, :, 1:]).T
    return polynomials


def _best_explained(residuals: Floats, linear_terms: Floats) -> Floats:
    """Of several targets' residuals, the one that some input explains best."""
    covariances = np.abs(linear_terms @ residuals).max(axis=0)
    return residuals[:, int((covariances / (np.linalg.norm(residuals, axis=0) + 1e-12)).argmax())]


def _best_term(
    polynomials: Floats, residual: Floats, chosen: list[int], freedom: int
) -> tuple[Floats, list[int], float]:
    """Return the term, its inputs, and how far its t² is above what chance would give."""
    degrees, width, rows = polynomials.shape
    unit = residual * float(np.sqrt(freedom / rows) / (np.linalg.norm(residual) + 1e-12))
    penalty = np.full(width, 2 * np.log(width))  # for each input that a term brings in
    penalty[chosen] = 0
    # A straight term costs 1 more, a curved one 3 and a product 4.
    singles = (polynomials @ unit) ** 2 - penalty - (np.arange(degrees) > 0)[:, None] * 2 - 1
    degree, column = map(int, np.unravel_index(singles.argmax(), singles.shape))

    paired = np.argsort(penalty - singles.max(axis=0), kind="stable")
    paired = paired[:_PAIRED_INPUTS]
    factors = np.clip(polynomials[0, paired], -2, 2)
    pairs = ((factors * unit) @ factors.T) ** 2
    pairs = np.triu(pairs, 1) - penalty[paired] - penalty[paired, None] - 4
    first, second = np.unravel_index(pairs.argmax(), pairs.shape)
    if pairs[first, second] > singles[degree, column]:
        columns = [int(paired[first]), int(paired[second])]
        return factors[first] * factors[second], columns, float(pairs[first, second])
    return polynomials[degree, column], [column], float(singles[degree, column])
