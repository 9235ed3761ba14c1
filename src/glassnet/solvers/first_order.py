"""The solvers that need only gradients: sgd and adam by batches, rprop and lbfgs on all rows."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels import full_batch
from glassnet.kernels.activations import SOFTMAX
from glassnet.kernels.block import parameter_zeros, realigned
from glassnet.kernels.descent import descent_epochs
from glassnet.kernels.single_row import make_row_workspace, online_epochs
from glassnet.kernels.stopping import Workspace
from glassnet.kernels.updates import RPROP_FIRST_STEP, UPDATE_RULE
from glassnet.network import Network
from glassnet.network.network import penalties
from glassnet.solvers.settings import Settings
from glassnet.solvers.solver import KernelCall, Solver, make_struct


class GradientDescent(Solver):
    """With g the batch's gradient and η the learning rate:

    - `sgd`: w ← w − η g.
    - With `momentum` μ (Nesterov's, as in Sutskever et al. 2013): v ← μ v − η g; w ← w + μ v − η g.
    - `adam` (Kingma and Ba 2015): w ← w − η m / (√s + ε), where m and s are running means of g
      and g², corrected for starting at 0.
    - With `l1`, each step is followed by soft thresholding, as in the proximal gradient method.
      The threshold is η l1 / (1 − μ) for `sgd`, and η l1 / (√s + ε) for `adam`. Adam's ε is raised
      by `l1`, or a weight with a faint gradient would lose far more than η in one step.
    """

    def __init__(self, network: Network, settings: Settings) -> None:
        self._state = parameter_zeros(network.parameters.size, settings.dtype, copies=4)
        self._state[3, : network.parameters.size] = penalties(network, 1.0)
        self._rule = make_struct(UPDATE_RULE)

    def bind(self, work: Workspace, settings: Settings, horizon: int) -> KernelCall:
        self._state = realigned(self._state)
        self._rule = make_struct(
            UPDATE_RULE,
            adam=settings.solver == "adam",
            learning_rate=settings.learning_rate,
            horizon=horizon if settings.schedule == "cosine" else 0,
            warm_up=settings.warm_up,
            power=settings.power,
            momentum=settings.momentum,
            nesterov=settings.nesterov,
            beta2=settings.beta2,
            epsilon=settings.epsilon + settings.l1,
            l1=settings.l1,
            penalised=work.penalty.any(),
            decay=settings.weight_decay,
            like_sklearn=settings.like_sklearn,
            batch_size=settings.batch_size,
            shuffle=settings.shuffle,
            seed=settings.seed,
            first_correction=self._rule["first_correction"],
            second_correction=self._rule["second_correction"],
        )
        rule = self._rule[0]
        classic = settings.solver == "sgd" and settings.batch_size == 1
        extras = settings.momentum or settings.alpha or settings.l1 or settings.like_sklearn
        if classic and not extras and not len(work.signs) and work.block.output != SOFTMAX:
            space = make_row_workspace(tuple(work.block.sizes.tolist()), settings.dtype)
            return KernelCall(online_epochs, (rule, space))
        return KernelCall(descent_epochs, (rule, self._state))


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
