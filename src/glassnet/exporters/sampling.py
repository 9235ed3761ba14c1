"""Make up rows of inputs, on which to measure and test an export: a model stores none."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.exporters.specification import ExportSpec, InputSpec
from glassnet.program.evaluation import Evaluator

UNKNOWN_RANGE = (-1.0, 1.0)
_SEARCHED_ROWS, _SEARCH_ROUNDS = 500, 40


def rows_in_range(spec: ExportSpec, rows: int, seed: int = 0) -> Floats:
    """Spread over the trained ranges. The first are then moved towards the training rows."""
    random = np.random.default_rng(seed)
    slots = np.column_stack([_column(given, rows, random) for given in spec.inputs])
    first = slice(min(rows // 2, _SEARCHED_ROWS))
    slots[first] = _made_familiar(spec, slots[first], random)
    return slots


def rows_beyond_range(spec: ExportSpec, rows: int, seed: int = 0) -> Floats:
    """Each range is widened by half at either end, but keeps its sign. Some inputs are missing."""
    random = np.random.default_rng(seed)
    slots = np.column_stack([_column(given, rows, random, wider=True) for given in spec.inputs])
    return _with_blanks(spec, slots, random)


def calibration_rows(spec: ExportSpec, rows: int) -> tuple[Floats, Floats]:
    """Rows within the ranges, whole and with blanks, and rows beyond them."""
    within = rows_in_range(spec, rows)
    blanks = _with_blanks(spec, within[::4], np.random.default_rng(0))
    return np.vstack([within, blanks]), rows_beyond_range(spec, rows)


def _with_blanks(spec: ExportSpec, slots: Floats, random: np.random.Generator) -> Floats:
    return np.where((random.random(slots.shape) < 0.1) & spec.had_blanks, np.nan, slots)


def _column(
    given: InputSpec, rows: int, random: np.random.Generator, wider: bool = False
) -> Floats:
    """A tenth are at the ends. A positive input is drawn evenly by its logarithm too."""
    if given.categories:
        return random.integers(len(given.categories), size=rows).astype(np.float64)
    low, high = given.trained_range or UNKNOWN_RANGE
    if wider:
        margin = (high - low or abs(high) or 1) / 2
        low, high = max(low - margin, low / 2) if low > 0 else low - margin, high + margin
    shares, kinds = random.random(rows), random.random(rows)
    shares = np.where(kinds < 0.1, shares.round(), shares)
    values = low * (1 - shares) + high * shares
    if low > 0:
        values = np.where(kinds > 0.6, low ** (1 - shares) * high**shares, values)
    return np.asarray(values.clip(low, high))


def _made_familiar(spec: ExportSpec, slots: Floats, random: np.random.Generator) -> Floats:
    """By random search. With many inputs, hardly any of the ranges' box is near the data."""
    if not spec.state.has("novelty"):
        return slots
    novelty = Evaluator([spec.state.program.results["novelty"]])
    is_number = np.array([not given.categories for given in spec.inputs])
    (scores,) = novelty(slots)
    for _ in range(_SEARCH_ROUNDS):
        steps = np.where(is_number, random.random(slots.shape), 1) * (
            random.random(slots.shape) < 0.3
        )
        tried = slots + steps * (random.permutation(slots) - slots)
        (novelties,) = novelty(tried)
        is_better = (novelties < scores) & (scores > 1)
        slots, scores = np.where(is_better, tried, slots), np.where(is_better, novelties, scores)
    return slots
