"""Distillation (Buciluǎ et al. 2006): a large blend labels many rows for a small network."""

import numpy as np

from glassnet.arrays import Examples, Floats, Ints, squared_distances
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.preprocessing import Preprocessing
from glassnet.program.evaluation import evaluate

_OWN_SHARE = 0.75  # of the examples, the table's own rows
_NEIGHBOURS, _POOL = 20, 2_000  # a row is mixed with one of these, found among so many


def with_teachers_examples(
    data: Dataset,
    rows: Ints,
    preprocessing: Preprocessing,
    count: int,
    seed: int,
) -> Examples:
    """The rows themselves and others drawn near them, labelled by the blend that knows `rows`.

    Where there is no such blend, as for a cluster held out whole, the rows are repeated.
    """
    random = np.random.default_rng(seed)
    teacher, chosen = data.teacher_of(rows), np.resize(random.permutation(rows), count)
    if teacher is None:
        return preprocessing.examples(data, chosen, "float32")
    slots = data.slots[chosen]
    drawn = random.random(count) > _OWN_SHARE
    slots[drawn] = draw_nearby(data, chosen[drawn], random)
    inputs = preprocessing.inputs(preprocessing.features.values(slots))
    targets = preprocessing.targets(evaluate(teacher, slots))
    return inputs.astype(np.float32), targets, data.weights_at(chosen)


def draw_nearby(data: Dataset, rows: Ints, random: np.random.Generator) -> Floats:
    """Mix each row with one of its neighbours, input by input, as MUNGE does."""
    distinct, position = np.unique(rows, return_inverse=True)
    pool = random.permutation(distinct)[:_POOL]
    points, among = (data.values(data.deskewed, part) for part in (distinct, pool))
    count = min(_NEIGHBOURS, len(pool))
    nearest = np.vstack(
        [
            np.argpartition(squared_distances(block, among), count - 1, axis=1)[:, :count]
            for block in np.array_split(points, 1 + len(points) // _POOL)
        ]
    )
    drawn = data.slots[rows]
    other = data.slots[pool[nearest[position, random.integers(count, size=len(rows))]]]
    shares = np.where(
        random.random((len(rows), 1)) < 0.5,
        random.random((len(rows), 1)),
        random.random(drawn.shape),
    )
    is_number = np.isin(
        np.arange(drawn.shape[1]), [feature.slot for feature in data.deskewed.monotone]
    )
    mixed = drawn + shares * (other - drawn)
    return np.where(is_number & ~np.isnan(mixed), mixed, np.where(shares < 0.5, drawn, other))
