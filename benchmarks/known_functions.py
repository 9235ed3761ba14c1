"""Standard test functions of computer experiments, each with its ranges and any cheap version.

The formulas are those of Surjanovic and Bingham's Virtual Library of Simulation Experiments.
"""

import numpy as np
from scipy.stats import qmc


def borehole(X, cheap=False):
    radius, reach, upper, upper_head, lower, lower_head, length, conductivity = X.T
    spread, (factor, least) = np.log(reach / radius), (5, 1.5) if cheap else (2 * np.pi, 1)
    resistance = least + 2 * length * upper / (spread * radius**2 * conductivity) + upper / lower
    return factor * upper * (upper_head - lower_head) / (spread * resistance)


def piston(X):
    mass, area, volume, spring, pressure, ambient, gas = X.T
    force, heat = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume / gas
    room = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * heat * ambient) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * heat * ambient / room**2))


def wing(X):
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = X.T
    cosine = np.cos(sweep * np.pi / 180)
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    loads = fuel**0.0035 * pressure**0.006 * (load * gross) ** 0.49
    return 0.036 * area**0.758 * shape * loads + area * paint


def rosenbrock(X):
    return (100 * (X[:, 1:] - X[:, :-1] ** 2) ** 2 + (1 - X[:, :-1]) ** 2).sum(axis=1)


def branin(X):
    a, b = X.T
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def ishigami(X):
    return np.sin(X[:, 0]) * (1 + 0.1 * X[:, 2] ** 4) + 7 * np.sin(X[:, 1]) ** 2


def forrester(X, cheap=False):
    x = X[:, 0]
    y = (6 * x - 2) ** 2 * np.sin(12 * x - 4)
    return y / 2 + 10 * (x - 0.5) - 5 if cheap else y


def currin(X, cheap=False):
    if cheap:
        corners = 0.05 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        return np.mean([currin(np.maximum(X + step, [-1, 1e-9])) for step in corners], axis=0)
    ratio = np.polyval([2300, 1900, 2092, 60], X[:, 0]) / np.polyval([100, 500, 4, 20], X[:, 0])
    return -np.expm1(-0.5 / X[:, 1]) * ratio


def park(X, cheap=False):
    a, b, c, d = X.T
    y = a / 2 * (np.sqrt(1 + (b + c**2) * d / a**2) - 1) + (a + 3 * d) * np.exp(1 + np.sin(c))
    return (1 + np.sin(a) / 10) * y - 2 * a + b**2 + c**2 + 0.5 if cheap else y


RANGES = {
    borehole: (
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045],
    ),
    piston: ([30, 0.005, 0.002, 1000, 9e4, 290, 340], [60, 0.02, 0.01, 5000, 11e4, 296, 360]),
    wing: (
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
    ),
    rosenbrock: ([-2] * 4, [2] * 4),
    branin: ([-5, 0], [10, 15]),
    ishigami: ([-np.pi] * 3, [np.pi] * 3),
    forrester: ([0], [1]),
    currin: ([0] * 2, [1] * 2),
    park: ([0] * 4, [1] * 4),
}


def latin_hypercube(function, rows, seed):
    low, high = RANGES[function]
    return qmc.scale(qmc.LatinHypercube(len(low), seed=seed).random(rows), low, high)


def gradients(function, X):
    """By complex steps, so to every digit."""
    return np.column_stack([function(X + 1e-30j * unit).imag * 1e30 for unit in np.eye(X.shape[1])])
