"""A pseudorandom permutation of the rows that is computed, not stored.

Counting through a range of 2ⁿ numbers and scrambling each, reversibly, visits all of them once.
Those past the last row are skipped. It takes no memory, and depends only on the seed and epoch.
"""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Ints
from glassnet.kernels.compiling import inlined, subroutine


class Permutation(NamedTuple):
    rows: int
    bits: int  # 0 keeps the rows in order
    key: int


@inlined
def _mix(number: int) -> int:
    """SplitMix64's finaliser (Steele, Lea and Flood 2014), as a non-negative number."""
    mixed = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@subroutine
def permutation_for(rows: int, shuffle: bool, seed: int, epoch: int) -> Permutation:
    bits = 5  # a smaller range scrambles into too few different orders
    while 1 << bits < rows:
        bits += 1
    return Permutation(rows, bits * shuffle, _mix(_mix(seed) ^ epoch))


@inlined
def _scramble(number: int, bits: int, key: int) -> int:
    mask, half = (1 << bits) - 1, (bits + 1) // 2
    for round_ in range(3):
        number = ((number + (key >> 21 * round_)) * 0x2C1B3C6D) & mask
        number ^= number >> half
    return number


@subroutine
def next_rows(order: Permutation, cursor: int, row_indices: Ints, count: int) -> int:
    """Put the next `count` rows of the order in `row_indices`, and return the cursor after them."""
    taken = 0
    while taken < count:
        row = _scramble(cursor, order.bits, order.key) if order.bits else cursor
        row_indices[taken] = row
        taken += row < order.rows  # no branch, which would be mispredicted half the time
        cursor += 1
    return cursor
