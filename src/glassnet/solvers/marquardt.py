"""lm and bayes: steps that use the curvature of the loss as well as its slope."""

from functools import partial

import numpy as np

from glassnet import limits
from glassnet.arrays import Floats, Ints
from glassnet.errors import InputError
from glassnet.kernels.block import ExampleArrays, aligned_zeros, padded
from glassnet.kernels.curvature import Curvature
from glassnet.kernels.evidence import EvidenceWorkspace
from glassnet.kernels.forward_cache import make_forward_cache
from glassnet.kernels.linear import LEAST_PANEL_ROWS
from glassnet.kernels.marquardt import MARQUARDT, StepWorkspace, marquardt
from glassnet.kernels.stopping import Workspace
from glassnet.network import Network
from glassnet.network.losses import LOSSES
from glassnet.network.network import layers_of
from glassnet.solvers.settings import Settings
from glassnet.solvers.solver import KernelCall, Solver, make_struct

_COUNTED_ROWS = 8192  # at a time, so that memory does not grow with the rows


def check_size(solver: str, weights: int) -> None:
    if weights > limits.SECOND_ORDER_WEIGHTS:
        raise InputError(
            f"solver {solver!r} takes up to {limits.SECOND_ORDER_WEIGHTS:,} weights, "
            f"and this network has {weights:,}: use narrower layers, or solver 'lbfgs' or 'adam'"
        )


def _count_observations(rows: ExampleArrays) -> tuple[float, float]:
    """Kish's effective number of measured targets, (Σ w)² / Σ w², and Σ w.

    A weight says how much a row counts, and does not make it more exact. A fit that leans on a few
    heavy rows is as uncertain as one to fewer rows, and needs as strong a penalty.
    """
    total = squares = 0.0
    for start in range(0, len(rows.targets), _COUNTED_ROWS):
        block = slice(start, start + _COUNTED_ROWS)
        measured = np.count_nonzero(~np.isnan(rows.targets[block]), axis=1)
        weights = rows.weights[block] if len(rows.weights) else np.ones(len(measured))
        total, squares = total + float(measured @ weights), squares + float(measured @ weights**2)
    return (total**2 / squares, total) if total else (1.0, 1.0)


class LevenbergMarquardt(Solver):
    """Levenberg-Marquardt: solve (JᵀJ + λ I) step = −Jᵀ r, and raise λ until the step helps.

    Geodesic acceleration (Transtrum and Sethna 2012) adds a second-order term that lets a step
    follow a curved valley. It is skipped once a fit to many rows has all but settled.
    A factorisation that fails counts as a step that did not help.
    """

    def __init__(self, network: Network, settings: Settings) -> None:
        check_size(settings.solver, network.parameters.size)
        self._state = make_struct(
            MARQUARDT, damping=0.01, warm_up=30, initial_penalty=settings.initial_penalty
        )
        self._groups: Ints = np.empty(0, np.int64)

    def bind(self, work: Workspace, settings: Settings, horizon: int) -> KernelCall:
        room, block_rows = len(work.parameters), len(work.block.weights)
        zeros = partial(aligned_zeros, dtype=work.parameters.dtype)
        panel = padded(LEAST_PANEL_ROWS, work.parameters.dtype)
        size = (int(work.block.starts[-1]) // panel + 1) * panel  # the residuals take a column
        # Rows an odd number of panels long do not all fall into the same cache sets.
        square = (size, size | panel)
        curvature = Curvature(
            zeros(square),
            zeros((panel, block_rows)),
            zeros((block_rows, square[1])),
            zeros(work.block.targets.shape),
            zeros(block_rows),
            make_forward_cache(work.block, work.rows),
        )
        steps = StepWorkspace(zeros(square), *zeros((6, room)))
        evidence = EvidenceWorkspace(
            self._groups,
            np.zeros((2, self._groups.max(initial=0) + 1)),
            zeros(square if len(self._groups) else (0, 0)),
            zeros(room),
            *_count_observations(work.rows),
            LOSSES[settings.loss].is_likelihood,
        )
        state = self._state[0]
        return KernelCall(marquardt, (state, curvature, steps, evidence))

    def products_per_row(self, network: Network) -> float:
        return network.sizes[-1] * network.parameters.size**2 / 2


class BayesianRegularization(LevenbergMarquardt):
    """Levenberg-Marquardt under penalties that maximise the evidence (MacKay 1992).

    Each input's weights have a penalty of their own, so that irrelevant inputs fade away, as have
    each later layer's weights and each hidden layer's biases. The first 30 iterations run under
    a light fixed penalty: evidence from a network that has not yet fitted would flatten it.
    """

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__(network, settings)
        groups = np.zeros_like(network.parameters)
        layers = layers_of(network, groups)
        for index, layer in enumerate(layers):
            layer.weights[:], layer.biases[:] = 2 * index, 2 * index + 1
        layers[0].weights[:] = 2 * len(layers) + np.arange(network.sizes[0])[:, None]
        layers[-1].biases[:] = -1
        self._groups = groups.astype(np.int64)
        self._penalty: Floats = np.zeros_like(groups)

    def penalties(self, network: Network, settings: Settings) -> Floats:
        return self._penalty

    def bind(self, work: Workspace, settings: Settings, horizon: int) -> KernelCall:
        self._penalty = work.penalty[: len(self._groups)]  # a view, so it follows the updates
        return super().bind(work, settings, horizon)
