"""What the training rows show about the values that the inputs can take."""

from collections.abc import Collection, Iterator

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.columns.schema import Column
from glassnet.fitting.logarithms import is_logarithmic
from glassnet.model.state import Domain, Mixture, Range

_MOST_COMPONENTS = 100
_SPARE_ROWS = 2  # beyond one for each component, or a constant sum could be chance
_ROUNDING = 0.02  # of a mixture's total, and of the spread of its components
_MIXTURE_ROWS = 2_000


def value_ranges(columns: tuple[Column, ...], slots: Floats, rows: Ints) -> tuple[Range, ...]:
    """None for a category, and for a number that none of these rows has."""

    def span(values: Floats) -> Range:
        seen = values[~np.isnan(values)]
        return (float(seen.min()), float(seen.max())) if len(seen) else None

    return tuple(
        None if column.categories else span(slots[rows, slot])
        for slot, column in enumerate(columns)
    )


def find_domain(
    columns: tuple[Column, ...], slots: Floats, rows: Ints, logged: Collection[str] = ()
) -> Domain:
    """Of these rows. `logged` names the inputs that a model takes the logarithms of."""
    ranges = value_ranges(columns, slots, rows)
    complete, whole, logarithmic = [], [], []
    for slot, column in enumerate(columns):
        seen = (values := slots[rows, slot])[~np.isnan(values)]
        complete += [slot] * (len(seen) == len(rows))
        if ranges[slot]:
            whole += [slot] * _is_whole(seen)
            logarithmic += [slot] * (column.name in logged or is_logarithmic(seen))
    sample = slots[np.random.default_rng(0).permutation(rows)[:_MIXTURE_ROWS]]
    is_amount = np.array([bool(known) for known in ranges]) & (sample >= 0).all(axis=0)
    mixtures = _mixtures(sample, np.flatnonzero(is_amount)) if len(rows) else ()
    return Domain(ranges, tuple(complete), tuple(whole), tuple(logarithmic), tuple(mixtures))


def _is_whole(values: Floats) -> bool:
    """A lone value shows nothing, and levels such as −1, 0 and 1 are codes for a measurement."""
    if values.min() in (values.max(), -values.max()):
        return False
    return bool((values == values.round()).all())


def _mixtures(slots: Floats, inputs: Ints) -> Iterator[Mixture]:
    """In the least-squares solution of rows × weights = 1, a mixture's inputs weigh the same."""
    inputs = inputs[np.ptp(slots[:, inputs], axis=0) > 0]
    if not 2 <= len(inputs) <= _MOST_COMPONENTS:
        return
    weights = np.linalg.lstsq(slots[:, inputs], np.ones(len(slots)))[0]
    order = np.argsort(weights)
    steps = np.diff(weights[order]) > 0.1 * np.abs(weights[order][1:])
    for alike in np.split(inputs[order], np.flatnonzero(steps) + 1):
        parts = slots[:, alike]
        if len(alike) < 2 or len(np.unique(parts, axis=0)) < len(alike) + _SPARE_ROWS:
            continue
        sums = parts.sum(axis=1)
        total, spread = float(np.median(sums)), np.ptp(parts, axis=0).max()
        if np.abs(sums - total).max() <= _ROUNDING * min(total, spread):
            yield Mixture(tuple(sorted(alike.tolist())), float(f"{total:.12g}"))
