"""The base class of solvers: what `Run` needs of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from glassnet.arrays import Floats
from glassnet.kernels.stopping import Workspace
from glassnet.network import Network
from glassnet.network.network import penalties
from glassnet.solvers.settings import Settings


class KernelCall(NamedTuple):
    """`kernel(work, log, *arguments)` fills the log with epochs."""

    kernel: Callable[..., None]
    arguments: tuple[object, ...]


class Solver(ABC):
    """What a solver remembers between epochs. It holds no data, and can be pickled."""

    @abstractmethod
    def __init__(self, network: Network, settings: Settings) -> None: ...

    @abstractmethod
    def bind(self, work: Workspace, settings: Settings, horizon: int) -> KernelCall:
        """Allocate working room, and choose the kernel."""

    def penalties(self, network: Network, settings: Settings) -> Floats:
        return penalties(network, 1.0 if settings.weight_decay else settings.alpha)

    def products_per_row(self, network: Network) -> float:
        """Roughly the multiplications that one row costs an epoch."""
        return 3.0 * network.parameters.size


def make_struct(dtype: np.dtype[Any], **fields: Any) -> Any:
    """An array of one record. Kernels take its item [0], and change it in place."""
    array = np.zeros(1, dtype)
    for name, value in fields.items():
        array[name] = value
    return array
