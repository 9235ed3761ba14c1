"""`fit`: choose, train and blend networks from the data alone. Start reading at `recipe.py`."""

from glassnet.fitting.fit import fit

__all__ = ["fit"]
