"""Small neural networks that fit fast, fit well with no tuning, and show their work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glassnet.errors import DivergedError, GlassnetError, InputError

if TYPE_CHECKING:
    from glassnet import datasets as datasets
    from glassnet import plot as plot
    from glassnet.design.inversion import invert
    from glassnet.design.optimization import optimize
    from glassnet.design.propagation import propagate
    from glassnet.design.suggestion import suggest
    from glassnet.estimators import MLPClassifier, MLPRegressor
    from glassnet.exporters import export
    from glassnet.fitting.fit import fit
    from glassnet.model import Model, load
    from glassnet.network import Network
    from glassnet.solvers.history import History
    from glassnet.solvers.training import train
    from glassnet.sweeps import sweep
    from glassnet.tables import read_table
    from glassnet.teaching.step import explain

__version__ = "0.2.0"

__all__ = [
    "DivergedError",
    "GlassnetError",
    "History",
    "InputError",
    "MLPClassifier",
    "MLPRegressor",
    "Model",
    "Network",
    "explain",
    "export",
    "fit",
    "invert",
    "load",
    "optimize",
    "propagate",
    "read_table",
    "suggest",
    "sweep",
    "train",
]

# Imported on first use, so that `import glassnet` and `--help` load no numerical library.
_HOMES = {
    "History": "solvers.history",
    "MLPClassifier": "estimators",
    "MLPRegressor": "estimators",
    "Model": "model",
    "Network": "network",
    "explain": "teaching.step",
    "export": "exporters",
    "fit": "fitting",
    "invert": "design.inversion",
    "load": "model",
    "optimize": "design.optimization",
    "propagate": "design.propagation",
    "read_table": "tables",
    "suggest": "design.suggestion",
    "sweep": "sweeps",
    "train": "solvers.training",
}


def __getattr__(name: str) -> Any:
    if name in ("datasets", "plot"):
        return import_module(f"glassnet.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'glassnet' has no attribute {name!r}")
    return getattr(import_module(f"glassnet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
