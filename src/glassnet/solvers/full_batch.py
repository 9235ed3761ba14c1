"""rprop and lbfgs: a step after every pass over all rows, with no learning rate to choose."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels import full_batch
from glassnet.kernels.block import parameter_zeros
from glassnet.kernels.stopping import Workspace
from glassnet.kernels.updates import RPROP_FIRST_STEP
from glassnet.network import Network
from glassnet.solvers.settings import Settings
from glassnet.solvers.solver import KernelCall, Solver, make_struct, realigned


class _FullBatch(Solver):
    _vectors: int

    def __init__(self, network: Network, settings: Settings) -> None:
        self._state = parameter_zeros(network.parameters.size, settings.dtype, self._vectors)
        self._progress = make_struct(full_batch.FULL_BATCH)

    @property
    def gradient(self) -> Floats:
        """Of the objective, at the present parameters."""
        return self._state[0]  # type: ignore[no-any-return]

    def _fresh_progress(self) -> np.void:
        self._state = realigned(self._state)
        # The rows or weights may have changed since the last gradient was found.
        self._progress["started"] = False
        return self._progress[0]  # type: ignore[no-any-return]


class Rprop(_FullBatch):
    """iRprop+ (Igel and Hüsken 2000). Only the sign of each slope counts.

    A weight's step starts at 0.0125, grows by 1.2 while its slope keeps its sign and halves when
    that flips. After a flip, the weight's last move is taken back if the objective rose.
    """

    _vectors = full_batch.RPROP_VECTORS

    def __init__(self, network: Network, settings: Settings) -> None:
        super().__init__(network, settings)
        self._state[2] = RPROP_FIRST_STEP

    def bind(self, work: Workspace, settings: Settings, horizon: int) -> KernelCall:
        progress = self._fresh_progress()
        return KernelCall(full_batch.rprop, (progress, self._state))


class Lbfgs(_FullBatch):
    """Limited-memory BFGS (Liu and Nocedal 1989), with 20 remembered steps and a Wolfe search."""

    _vectors = full_batch.LBFGS_VECTORS

    def bind(self, work: Workspace, settings: Settings, horizon: int) -> KernelCall:
        progress, scratch = self._fresh_progress(), np.zeros(full_batch.LBFGS_MEMORY)
        return KernelCall(full_batch.lbfgs, (progress, self._state, scratch))
