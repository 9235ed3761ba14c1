"""The points that a batch is chosen from: candidates, or samples of the space, that are new."""

import numpy as np
import pandas as pd
from scipy.stats import qmc

from glassnet.arrays import Floats, Ints
from glassnet.design.space import Space

_DIGITS = 3  # across an input's range: a finer setting is hard to make, and no better


def new_rows(space: Space, slots: Floats, runs: Floats) -> Ints:
    """The positions of the rows that repeat no run, and no row before them."""
    every = np.vstack([runs, slots])
    coordinates = np.where(space.numeric, space.to_unit(every).round(7), every)
    return np.flatnonzero(~pd.DataFrame(coordinates).duplicated().to_numpy()[len(runs) :])


def settable(space: Space, slots: Floats) -> Floats:
    """Rounded, unless hardly any would then meet the constraints."""
    rounded = space.rounded(slots, _DIGITS)
    allowed = space.contains(rounded)
    return rounded[allowed] if allowed.mean() > 0.1 else slots


def latin_hypercube(space: Space, count: int, random: np.random.Generator) -> Floats:
    """With its discrepancy lowered, so that it fills the space as well as each input's range."""
    free = space.low < space.high
    unit = np.zeros((count, len(free)))
    if free.any():
        improvement = "random-cd" if min(count, free.sum()) > 1 else None
        design = qmc.LatinHypercube(free.sum(), optimization=improvement, seed=random)
        # Centred only afterwards, since ties would keep the improvement from ever settling.
        unit[:, free] = (np.floor(count * design.random(count)) + 0.5) / count
    return settable(space, space.spread(unit))
