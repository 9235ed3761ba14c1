"""Turn what a caller passes as numbers into checked float64 arrays."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassnet.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Examples: TypeAlias = tuple[Floats, Floats, Floats | None]  # inputs, targets, row weights


def finite_numbers(name: str, values: ArrayLike) -> Floats:
    """Return `values` as finite floats, with no copy if they are float32 or float64 already."""
    try:
        if hasattr(values, "toarray"):
            raise TypeError("it is sparse, so pass its .toarray()")
        if np.ma.is_masked(values):
            raise TypeError("some of it is masked")
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}") from None
    # The extremes show any NaN or infinity without a mask as large as the data.
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        value = np.atleast_1d(array)[tuple(place)]
        raise InputError(
            f"{name} must be finite, but {name}{place.tolist()} is "
            f"{'NaN' if np.isnan(value) else value}"
        )
    return array


def as_rows(name: str, values: ArrayLike, width: int) -> Floats:
    """Return `values` as (rows, width). A flat array is a column if `width` is 1, else one row."""
    array = finite_numbers(name, values)
    if array.ndim < 2 and (width == 1 or array.size == width):
        return array.reshape(-1, width)
    if array.ndim != 2 or array.shape[1] != width:
        raise InputError(f"{name} has shape {array.shape}, but the network needs (rows, {width})")
    return array


def known_means(values: Floats, weights: Floats | None = None) -> Floats:
    """Each column's mean over its finite values, or 0 if it has none."""
    known = np.isfinite(values)
    shares = known if weights is None else known * weights[:, None]
    totals = (np.where(known, values, 0) * shares).sum(axis=0, dtype=np.float64)
    return np.asarray(totals / np.maximum(shares.sum(axis=0), 1e-300))


def row_weights(sample_weight: ArrayLike, rows: int) -> Floats:
    """Return one weight a row, none negative and not all zero."""
    weights = finite_numbers("sample_weight", sample_weight).astype(np.float64, copy=False)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if weights.min() < 0:
        raise InputError(f"sample_weight cannot be negative, but holds {weights.min():g}")
    if weights.max() == 0:
        raise InputError("every sample_weight is zero: at least one weight must be above zero")
    if weights.max() > np.finfo(np.float64).max / rows:
        raise InputError("sample_weight is too large to add up: divide it by its largest value")
    return weights


def squared_distances(points: Floats, centers: Floats) -> Floats:
    """Return (points, centers)."""
    squares: Floats = -2 * points @ centers.T
    squares += (points**2).sum(axis=1)[:, None]
    squares += (centers**2).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def is_finite(values: Floats) -> bool:
    """Whether all are. A sum of squares shows the usual case in one quick pass, with no mask."""
    return math.isfinite(np.vdot(values, values)) or bool(np.isfinite(values).all())
