"""sgd and adam: a step after every batch of rows."""

from collections.abc import Callable

from glassnet.arrays import Floats
from glassnet.kernels.block import parameter_zeros
from glassnet.kernels.descent import DESCENT, descend
from glassnet.kernels.neurons import SOFTMAX
from glassnet.kernels.single_row import descend_by_row, make_row_space
from glassnet.kernels.stopping import Job
from glassnet.network import Network
from glassnet.solvers.settings import Settings
from glassnet.solvers.solver import Solver, realigned, record


class Descent(Solver):
    """With g the batch's gradient and η the learning rate:

    - `sgd`: w ← w − η g.
    - With `momentum` μ (Nesterov's, as in Sutskever et al. 2013): v ← μ v − η g; w ← w + μ v − η g.
    - `adam` (Kingma and Ba 2015): w ← w − η m / (√s + ε), where m and s are running means of g
      and g², corrected for starting at 0.
    """

    def __init__(self, network: Network, settings: Settings) -> None:
        self._state = parameter_zeros(network.parameters.size, settings.dtype, copies=3)
        self._rule = record(DESCENT)

    def bind(self, job: Job, settings: Settings, horizon: int) -> Callable[[Floats], None]:
        self._state = realigned(self._state)
        self._rule = record(
            DESCENT,
            adam=settings.solver == "adam",
            learning_rate=settings.learning_rate,
            horizon=horizon if settings.schedule == "cosine" else 0,
            warm_up=settings.warm_up,
            power=settings.power,
            momentum=settings.momentum,
            nesterov=settings.nesterov,
            beta2=settings.beta2,
            epsilon=settings.epsilon,
            decay=settings.weight_decay,
            like_sklearn=settings.like_sklearn,
            batch_size=settings.batch_size,
            shuffle=settings.shuffle,
            seed=settings.seed,
            steps=self._rule["steps"],
        )
        rule = self._rule[0]
        classic = settings.solver == "sgd" and settings.batch_size == 1
        extras = settings.momentum or settings.alpha or settings.like_sklearn
        if classic and not extras and job.block.output != SOFTMAX:
            space = make_row_space(tuple(job.block.sizes.tolist()), settings.dtype)
            return lambda log: descend_by_row(job, log, rule, space)
        return lambda log: descend(job, log, rule, self._state)
