"""Known slopes of the targets, as points near the rows where their values are then known too."""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.features import Features


class Slopes(NamedTuple):
    """A unit step along an input moves its feature by about 1."""

    inputs: Ints  # the slots that have slopes
    lengths: Floats  # (rows, inputs): of a unit step, in the user's units
    rises: Floats  # (rows, inputs, outputs): in scaled units for a unit step, or NaN
    followers: Floats  # (rows, inputs, last slots): the slopes of slots that follow from the others

    def is_known(self, rows: Ints) -> Floats:
        """Return (rows, inputs)."""
        return np.asarray(np.isfinite(self.rises[rows]).all(axis=2), np.float64)

    def moved(self, slots: Floats, rows: Ints, steps: Floats) -> tuple[Floats, Floats]:
        """These rows' slots after (rows, inputs) of steps, and the rise of their targets."""
        moved, shifts = slots[rows], steps * self.lengths[rows]
        moved[:, self.inputs] += shifts
        first_follower = slots.shape[1] - self.followers.shape[2]
        moved[:, first_follower:] += np.einsum("ri,rif->rf", shifts, self.followers[rows])
        return moved, np.einsum("ri,rio->ro", steps, np.nan_to_num(self.rises[rows]))

    def taylor_rows(
        self, slots: Floats, rows: Ints, count: int, length: float, random: np.random.Generator
    ) -> tuple[Ints, Floats, Floats]:
        """Up to `count` for each row, steps of this length away, in random orthogonal directions.

        Return the position of each one's row among `rows`, its slots, and the targets' rise.
        """
        width = len(self.inputs)
        directions = np.linalg.qr(random.normal(size=(len(rows), width, min(count, width))))[0]
        steps = (directions * self.is_known(rows)[:, :, None]).swapaxes(1, 2).reshape(-1, width)
        parents = np.arange(len(rows)).repeat(min(count, width))[has_step := steps.any(axis=1)]
        signs = random.choice([-length, length], (len(parents), 1))
        return parents, *self.moved(slots, rows[parents], signs * steps[has_step])


def unit_lengths(features: Features, slots: Floats, inputs: Ints) -> Floats:
    """Return (rows, inputs): how far each input must go, at each row, to move its feature by 1."""
    lengths = np.tile(np.nan_to_num(np.nanstd(slots[:, inputs], axis=0)) + 1e-300, (len(slots), 1))
    for feature in (feature for feature in features.monotone if feature.slot in inputs):
        column, length = slots[:, feature.slot], lengths[:, list(inputs).index(feature.slot)]
        step = 1e-6 * (np.abs(column) if feature in features.logs else length)
        rises = feature.values(column + step) - feature.values(column)
        length[:] = np.fmin(step / (np.abs(rises) + 1e-100), 10 * length)
    return lengths
