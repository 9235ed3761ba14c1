"""The effects that matter in a designed experiment: main effects, squares and pairs of factors."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from glassnet.arrays import Floats
from glassnet.columns.schema import Column

_MAX_RUNS, _MAX_FACTORS, _MAX_LEVELS = 300, 16, 7
_POINTS = 2_000
_MIN_SHARE = 0.02  # of the variance
_STANDARD_ERRORS = 2.0


def is_design(slots: Floats) -> bool:
    """Whether a few runs have a few settings of each of a few factors."""
    runs, factors = slots.shape
    if runs > _MAX_RUNS or not 2 <= factors <= _MAX_FACTORS or np.isnan(slots).any():
        return False
    return max(len(np.unique(column)) for column in slots.T) <= min(_MAX_LEVELS, runs // 2)


def important_effects(
    columns: Sequence[Column], slots: Floats, predict: Callable[[Floats], Floats], noise: float
) -> list[tuple[str, float]]:
    """Each with its share of the prediction's variance, largest first.

    The model is run on random combinations of the settings, where the terms are orthogonal. An
    effect matters if runs with this variance of `noise` could have told it from none.
    """
    random = np.random.default_rng(0)
    points = np.column_stack([random.permutation(np.resize(column, _POINTS)) for column in slots.T])
    names, blocks = zip(*_terms(columns, points), strict=True)
    predictions = predict(points)
    coefficients = np.linalg.lstsq(np.hstack(blocks), predictions - predictions.mean())[0]
    parts = np.split(coefficients, np.cumsum([block.shape[1] for block in blocks])[:-1])
    total, effects = predictions.var() + 1e-300, []
    for name, block, part in zip(names, blocks, parts, strict=True):
        least = max(_MIN_SHARE * total, _STANDARD_ERRORS**2 * noise / len(slots))
        if (variance := float((block @ part).var())) > least:
            effects.append((name, variance / total))
    return sorted(effects, key=lambda effect: -effect[1])


def _terms(columns: Sequence[Column], points: Floats) -> Iterator[tuple[str, Floats]]:
    """Each with its centred columns. A square is orthogonal to its factor's main effect."""
    mains = []
    for column, values in zip(columns, points.T, strict=True):
        levels = np.unique(values)
        main = values[:, None] == levels[1:] if column.categories else values[:, None]
        mains.append((main - main.mean(axis=0)) / (main.std(axis=0) + 1e-300))
        yield column.name, mains[-1]
        if not column.categories and len(levels) > 2:
            square = mains[-1] ** 2
            yield f"{column.name}²", square - 1 - np.mean(square * mains[-1]) * mains[-1]
    for first, second in combinations(range(len(columns)), 2):
        products = mains[first][:, :, None] * mains[second][:, None, :]
        yield f"{columns[first].name} × {columns[second].name}", products.reshape(len(points), -1)
