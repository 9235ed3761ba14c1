"""Find the formula by which a column follows from others, exactly but for its rounding."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, permutations, product
from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats

_MOST_DECIMALS = 12
_LEAST_ROWS, _SPARE_ROWS = (
    6,
    3,
)  # in all, and distinct ones for each term, beyond a formula's constants
_COARSEST = 0.03  # of a column's range: rounding that is coarser than this proves nothing
_CODING_ERROR = 0.02
_DIGITS = 5
_SCREENED_ROWS, _MOST_TERMS = 50, 3
_MOST_PAIRED = 20  # columns, among which products and ratios are looked for

_FORMS: dict[str, Callable[..., Floats]] = {
    "{}": lambda a: a,
    "log10({})": np.log10,
    "1 / {}": lambda a: 1 / a,
    "{}^2": np.square,
    "sqrt({})": np.sqrt,
    "{} * {}": np.multiply,
    "{} / {}": np.divide,
    "{0} / ({0} + {1})": lambda a, b: a / (a + b),
}


class Term(NamedTuple):
    form: str
    sources: tuple[int, ...]

    def values(self, table: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return _FORMS[self.form](*table[:, self.sources].T)


class Derivation(NamedTuple):
    """A weighted sum of terms. Its sources are columns of the table in which it was found."""

    terms: tuple[Term, ...]
    weights: tuple[float, ...]
    constant: float
    decimals: int  # to round it to

    @property
    def sources(self) -> set[int]:
        return {source for term in self.terms for source in term.sources}

    def values(self, table: Floats) -> Floats:
        """NaN where the formula is undefined."""
        exact = np.column_stack([term.values(table) for term in self.terms]) @ self.weights
        exact = np.where(np.isfinite(exact), exact + self.constant, np.nan)
        return np.asarray(exact.round(self.decimals) + 0.0)

    def is_copy(self, table: Floats, column: int) -> bool:
        """Whether the column is one other on a new scale, and is blank wherever that is."""
        (form, sources), *others = self.terms
        is_extra = np.isnan(table[:, sources[0]]) & ~np.isnan(table[:, column])
        return form == "{}" and not others and not is_extra.any()

    def text(self, names: Sequence[str]) -> str:
        parts = [
            f"{weight:.6g} * {term.form.format(*(names[source] for source in term.sources))}"
            for weight, term in zip(self.weights, self.terms, strict=True)
        ]
        parts = [part.replace(" * 1 /", " /").removeprefix("1 * ") for part in parts]
        parts += [f"{self.constant:.6g}"] * bool(self.constant)
        return " + ".join(parts).replace("+ -1 * ", "- ").replace("+ -", "- ")


def is_coded(values: Floats) -> bool:
    """Whether it has the levels −1 and 1, or runs between them, as a coded factor does."""
    return bool((values == -1).any() and (values == 1).any())


def find_derivation(table: Floats, column: int, sources: Sequence[int]) -> Derivation | None:
    """Of one column from some others, by the rows that have them all. Simple forms come first."""
    table = table[~np.isnan(table[:, [column, *sources]]).any(axis=1)]
    values = table[:, column]
    levels = len(np.unique(values))
    # With two levels, a product or a copy may be a factor of a fractional design.
    if len(values) < _LEAST_ROWS - 2 * is_coded(values) or levels < 3 - is_coded(values):
        return None
    decimals = next(
        (count for count in range(_MOST_DECIMALS) if _is_near(values.round(count), values)),
        _MOST_DECIMALS,
    )
    rounding = 0.5 * 0.1**decimals
    spread = float(np.ptp(values))
    tolerance = max(rounding * (rounding < _COARSEST * spread), 1e-9 * spread)
    # Where a factor was coded first, it is the natural setting that was rounded.
    allowed = max(tolerance, _CODING_ERROR * is_coded(values))
    for terms, has_constant in _candidates(table, column, sources, allowed):
        design = np.column_stack([term.values(table) for term in terms] + [np.ones(len(table))])
        design = design[:, : len(terms) + has_constant]
        is_line = len(terms) == 1 and terms[0].form == "{}"
        # A line through three levels is no accident, if the rows repeat them.
        spare = (
            0
            if is_line
            else 1
            if len(terms[0].sources) == len(terms) == 1
            else _SPARE_ROWS * len(terms)
        )
        if len(np.unique(design, axis=0)) >= design.shape[1] + spare and (
            weights := _weights(design, values, tolerance, allowed)
        ):
            constant = weights[-1] if has_constant else 0.0
            if np.abs(design @ weights - values).max() < 1e-8 * spread:  # never rounded
                decimals = max(decimals, _DIGITS - int(np.ceil(np.log10(np.abs(values).max()))))
            return Derivation(terms, weights[: len(terms)], constant, decimals)
    return None


def has_total(table: Floats, *columns: int) -> bool:
    """Whether these are the parts of a mixture, which are all settings."""
    parts = table[:, columns]
    return bool(np.ptp(parts.sum(axis=1)) <= _COARSEST * np.ptp(parts, axis=0).max())


def _candidates(
    table: Floats, column: int, sources: Sequence[int], tolerance: float
) -> Iterator[tuple[tuple[Term, ...], bool]]:
    """The terms of each formula that comes near, and whether it has a constant."""
    values = table[:, column]
    sample = table[np.argsort(values)[np.linspace(0, len(table) - 1, _SCREENED_ROWS).astype(int)]]
    varied = [source for source in sources if np.ptp(table[:, source]) > 0]
    # Two settings that were raised together, run by run, do not follow from each other.
    is_ramp = np.abs(np.sign(np.diff(table, axis=0)).sum(axis=0)) == len(table) - 1
    if is_coded(values):
        singles = [(source,) for source in varied if not is_coded(table[:, source])]
    else:
        singles = [(k,) for k in varied if not (is_ramp[k] or has_total(table, column, k))]
    amounts = [source for source in varied if table[:, source].min() >= 0][:_MOST_PAIRED]
    for form, function in _FORMS.items():
        is_single = form.count("{") == 1
        if not (choices := singles if is_single else list(permutations(amounts, 2))):
            continue
        with np.errstate(all="ignore"):
            terms, wanted = function(*sample[:, choices].transpose(2, 0, 1)), sample[:, [column]]
            if is_single:
                terms, wanted = terms - terms.mean(axis=0), wanted - wanted.mean()
            slopes = (terms * wanted).sum(axis=0) / (terms**2).sum(axis=0)
            is_near = np.abs(slopes * terms - wanted).max(axis=0) <= 3 * tolerance
        for chosen in compress(choices, is_near):
            yield (Term(form, chosen),), False
            if is_single:
                yield (Term(form, chosen),), True
    if len(table) > len(varied) + _SPARE_ROWS and len(varied) > 1 and not is_coded(values):
        weights = np.linalg.lstsq(table[:, varied] - table[:, varied].mean(axis=0), values)[0]
        effects = np.abs(weights) * np.ptp(table[:, varied], axis=0)
        used = list(compress(varied, effects > 2 * tolerance))
        # With many terms, only a plain total is likelier to be a formula than an accident.
        is_plain = len(used) <= _MOST_TERMS or np.allclose(
            weights[effects > 2 * tolerance], 1, 0.01
        )
        if len(used) > 1 and is_plain and not has_total(table, column, *used):
            yield from product([tuple(Term("{}", (k,)) for k in used)], (False, True))


def _weights(
    design: Floats, values: Floats, tolerance: float, allowed: float
) -> tuple[float, ...] | None:
    """Those with the fewest digits that give every value, if any come within what is `allowed`."""
    if not np.isfinite(design).all():
        return None
    weights = np.linalg.lstsq(design, values)[0]
    if (error := np.abs(design @ weights - values).max()) > 2 * allowed:
        return None
    weights[np.abs(weights * design).max(axis=0) < 1e-9 * np.ptp(values)] = 0
    # Few digits must not pass for a rounding error, where there is none.
    tolerance = min(1.001 * tolerance, 3 * error + 1e-11 * np.ptp(values))
    for digits in range(1, 13):
        tidy = tuple(float(f"{weight:.{digits}g}") for weight in weights)
        if np.abs(design @ tidy - values).max() <= tolerance:
            return tidy
    return tuple(weights.tolist())


def _is_near(first: Floats, second: Floats) -> bool:
    return bool(np.allclose(first, second, rtol=1e-12, atol=0))
