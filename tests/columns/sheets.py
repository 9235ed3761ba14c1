"""Sheets of designed experiments, as statistics packages lay them out."""

from itertools import product

import numpy as np
import pandas as pd


def composite(seed=0):
    """A face-centred design in two blocks, with every kind of column that is no setting."""
    random = np.random.default_rng(seed)
    corners, axes = list(product([-1, 1], repeat=3)), [*np.eye(3), *-np.eye(3)]
    coded = np.array([*corners, *[(0, 0, 0)] * 3, *axes, *[(0, 0, 0)] * 3], int)
    order = np.append(random.permutation(11), 11 + random.permutation(9))
    a, b, c = coded[order].T
    flour, water, oven = 500 + 100 * a, 300 + 50 * b, 200 + 20 * c
    return pd.DataFrame(
        {
            "Folge": order + 1,
            "Lauf": range(1, 21),
            "Tag": ["Tag 1"] * 11 + ["Tag 2"] * 9,
            "Typ": np.choose(abs(a) + abs(b) + abs(c), [0, -1, 0, 1]),
            "A": a,
            "B": b,
            "flour": flour,
            "water": water,
            "oven": oven,
            "hydration": (water / flour).round(3),
            "height": random.normal(9 + a + b / 2 - c**2 - a**2 + a * b / 2, 0.1).round(1),
            "loss": random.normal(12 + 3 * c + b, 0.2).round(1),
            "Comments": random.choice(["fine", "sticky dough", "dark"], 20),
        }
    )
