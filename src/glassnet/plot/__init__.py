"""Pictures of a model or a network, in matplotlib's conventions.

Each function draws on `ax`, or on a new figure, and returns the axes. None shows or saves, and
none trains. X and y are taken as the model takes them, and `target` names one of several targets.
"""

from glassnet.plot.diagram import network
from glassnet.plot.evaluation import calibration, confusion, predicted, residuals
from glassnet.plot.fitted_function import curve, surface, units
from glassnet.plot.inspection import effect, effects, importance, interactions
from glassnet.plot.trade_off import front
from glassnet.plot.training import animation, loss
from glassnet.plot.waterfall import waterfall

__all__ = [
    "animation",
    "calibration",
    "confusion",
    "curve",
    "effect",
    "effects",
    "front",
    "importance",
    "interactions",
    "loss",
    "network",
    "predicted",
    "residuals",
    "surface",
    "units",
    "waterfall",
]
