"""The most arithmetic that one core can do, at the vector width that the kernels are built for."""

import numba
import numpy as np

from benchmarks.speed.measure import time_interleaved
from glassnet.kernels.vector import VECTOR_BYTES, WIDE, load_wide, store

_CHAINS, _TURNS = 6, 1_000_000


@numba.njit
def _multiply_and_add(numbers):
    """Chains that never wait for each other or for memory, in three quarters of the registers."""
    a, b, c = load_wide(numbers, 0), load_wide(numbers, 1), load_wide(numbers, 2)
    d, e, f = load_wide(numbers, 3), load_wide(numbers, 4), load_wide(numbers, 5)
    for _ in range(_TURNS):
        a, b, c = a * 0.75 + 1.0, b * 0.75 + 1.0, c * 0.75 + 1.0
        d, e, f = d * 0.75 + 1.0, e * 0.75 + 1.0, f * 0.75 + 1.0
    store(numbers, 0, a + b + c + d + e + f)


def peak_flops(dtype):
    numbers = np.ones(100, dtype)
    seconds = time_interleaved({"peak": lambda: _multiply_and_add(numbers)})["peak"].seconds
    flops = 2 * _TURNS * _CHAINS * WIDE * VECTOR_BYTES / numbers.itemsize / seconds
    print(
        f"The core's measured peak is {flops / 1e9:.0f} GFLOP/s in {numbers.dtype}, "
        f"with {8 * VECTOR_BYTES}-bit vectors.\n"
    )
    return flops
