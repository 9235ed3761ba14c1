"""Seeded random networks with data, for every activation × output × loss."""

from itertools import product
from typing import NamedTuple

import numpy as np

from glassnet import Network
from glassnet.network.losses import LOSSES
from glassnet.vocabulary import ACTIVATIONS, OUTPUTS

KINDS = [
    (activation, output, loss)
    for activation, output, loss in product(ACTIVATIONS, OUTPUTS, LOSSES)
    if output in LOSSES[loss].outputs
]

# Either side of every vector width and block size, so that most fill no whole vector.
WIDTHS = (1, 2, 3, 4, 5, 7, 8, 9, 13, 15, 16, 17, 23, 31, 32, 33)
ROWS = (1, 2, 3, 7, 8, 15, 17, 31, 32, 33, 63, 64, 65, 100, 129, 257)


class Case(NamedTuple):
    network: Network
    X: np.ndarray
    y: np.ndarray
    loss: str
    sample_weight: np.ndarray | None
    alpha: float

    @property
    def terms(self):
        """The keywords that `train`, `Network.loss` and `Network.gradient` share."""
        return {"loss": self.loss, "sample_weight": self.sample_weight, "alpha": self.alpha}


def random_case(kind, seed, widest=33, sizes=None, rows=None):
    activation, output, loss = kind
    random = np.random.default_rng([seed, KINDS.index(kind)])
    if sizes is None:
        widths = [width for width in WIDTHS if width <= widest]
        sizes = random.choice(widths, 2 + (seed + 1) % 4).tolist()
        sizes[-1] = max(sizes[-1], 2 if output == "softmax" else 1)
    rows = rows or int(random.choice(ROWS))
    network = Network(sizes, activation, output, seed=seed)
    network.parameters += random.normal(0, 0.05, network.parameters.size)  # no bias is left at 0
    shape = (rows, sizes[-1])
    if not LOSSES[loss].is_likelihood:
        y = random.normal(0, 1.5, shape)  # residuals fall on both sides of Huber's delta
    elif loss == "poisson":
        y = random.poisson(1.5, shape) * random.choice([1, 0.7], shape)
    elif output == "softmax":
        y = random.dirichlet(np.full(sizes[-1], 0.3), rows)
    else:
        y = random.uniform(-0.5, 1.5, shape).clip(0, 1)
    weights = None
    if random.random() < 0.5:
        weights = random.uniform(-0.3, 2, rows).clip(0)
        weights[random.integers(rows)] = 1
    alpha = float(random.choice([0, 0.01]))
    return Case(network, random.normal(size=(rows, sizes[0])), y, loss, weights, alpha)


def assert_close(found, expected, tolerance, what=""):
    """Within `tolerance` of the largest expected number. All zeros or a NaN can never pass."""
    scale = np.abs(expected).max()
    assert scale > 0, f"{what}: there is nothing to compare with"
    assert np.shape(found) == np.shape(expected), what
    error = np.abs(found - expected).max() / scale
    assert error <= tolerance, f"{what}: off by {error:.2g} of the largest number"
