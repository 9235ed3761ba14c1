"""A cache of the forward pass over a small table, with an entry for each block of rows.

Levenberg-Marquardt comes back to the same parameters several times: to try them, to find the
curvature there, and to find each step's geodesic acceleration. The parameters are the cache's key.
"""

from typing import NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.block import Block, ExampleArrays, aligned_zeros
from glassnet.kernels.compiling import inlined, inlined_view, subroutine
from glassnet.kernels.evaluate import gather_from
from glassnet.kernels.matrix import round_up
from glassnet.kernels.outputs import loss_and_errors
from glassnet.kernels.passes import forward
from glassnet.kernels.vector import lanes_of

# A table that needs more gets one entry, which every block overwrites.
_MOST_BYTES = 8_000_000


class ForwardCache(NamedTuple):
    values: Floats  # this and the next three are the block's arrays, once for each entry
    slopes: Floats
    targets: Floats
    weights: Floats
    parameters: Floats  # the key: those that the entries were computed with


def make_forward_cache(block: Block, rows: ExampleArrays) -> ForwardCache:
    arrays = (block.values, block.slopes, block.targets, block.weights)
    count = -(-len(rows.inputs) // len(block.weights))
    if count * sum(array.nbytes for array in arrays) > _MOST_BYTES:
        count = 1
    dtype = block.values.dtype
    values, slopes, targets, weights = (aligned_zeros((count, *a.shape), dtype) for a in arrays)
    values[:, range(len(block.sizes)), block.sizes] = 1
    return ForwardCache(values, slopes, targets, weights, np.full(block.starts[-1], np.nan, dtype))


@subroutine
def update_cache_key(cache: ForwardCache, rows: ExampleArrays, parameters: Floats) -> bool:
    """Make these parameters the key, and return whether the entries already hold their pass."""
    hit = cache.weights.size >= len(rows.inputs)
    for index in range(len(cache.parameters)):
        hit &= cache.parameters[index] == parameters[index]
        cache.parameters[index] = parameters[index]
    return hit


@inlined_view
def cached_block(block: Block, cache: ForwardCache, first: int) -> Block:
    """The block, working in the cache's entry for the rows from `first` on."""
    entry = first // len(block.weights) % len(cache.weights)
    cached = (cache.values[entry], cache.slopes[entry], cache.targets[entry], cache.weights[entry])
    return Block(*(block[:-4] + cached))


@inlined
def forward_unless_cached(
    cached: Block, rows: ExampleArrays, parameters: Floats, first: int, hit: bool
) -> int:
    """Run the forward pass unless the cache holds it, and return the block's width."""
    if not hit:
        forward(cached, parameters, gather_from(cached, rows, first))
    return round_up(min(len(cached.weights), len(rows.inputs) - first), lanes_of(parameters))


@inlined
def cached_mean_loss(
    block: Block, rows: ExampleArrays, parameters: Floats, cache: ForwardCache
) -> float:
    hit, loss = update_cache_key(cache, rows, parameters), 0.0
    for first in range(0, len(rows.inputs), len(block.weights)):
        cached = cached_block(block, cache, first)
        loss += loss_and_errors(cached, forward_unless_cached(cached, rows, parameters, first, hit))
    return loss / len(rows.inputs)
