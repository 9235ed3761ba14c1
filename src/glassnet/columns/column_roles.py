"""Tell a table's settings from its derived columns, its bookkeeping and its remarks.

The values decide. A plain word in a name, such as `run` or `block`, only settles a doubt.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from glassnet.arrays import Flags, Floats
from glassnet.columns import dependence
from glassnet.columns.column_types import COUNTER_NAME
from glassnet.columns.derivation import Derivation, find_derivation, has_total, is_coded
from glassnet.columns.schema import Column

SETTING, RESULT, DERIVED, BOOKKEEPING, REMARK = ROLES = (
    "setting",
    "result",
    "derived",
    "bookkeeping",
    "remark",
)
NUMBERED = re.compile(r"(\D*)(\d+)")  # such as 7, S-07 or Day 2
MOST_ROWS, MOST_COLUMNS = 2_000, 60
_BLOCK_NAME = re.compile(r"blocks?", re.IGNORECASE)
_REMARK_NAME = re.compile(r"remarks?|comments?|notes", re.IGNORECASE)
_LEAST_ROWS, _MOST_TARGETS = 6, 6
_MOST_LEVELS = 5  # of a designed factor, as in a central composite design
_JUDGED_ROWS = 80  # that tell a result from a setting
_MOST_COUNTERS = 2  # the standard order and the run order; more make a Latin hypercube
_CORRECTED = 0.15  # of the runs, at most
_EVIDENCE = 3.0  # the log of a Bayes factor
_EXPLAINED, _PREDICTABLE = 0.5, 0.75  # shares of a variance


@dataclass(frozen=True)
class Role:
    kind: str
    reason: str
    numbers: str = ""  # "runs" or "blocks", if it counts those
    derivation: Derivation | None = None
    is_named: bool = False  # its name says so too
    is_redundant: bool = False  # the settings hold all that it says


ID = Role(BOOKKEEPING, "it looks like an id", "runs")
_COUNTER = Role(BOOKKEEPING, "it numbers the runs", "runs")
_BLOCK = Role(BOOKKEEPING, "it numbers blocks of runs", "blocks")
_POINT_TYPE = Role(BOOKKEEPING, "it only tells the design's points apart", is_redundant=True)
_REMARK = Role(REMARK, "it holds remarks")


@dataclass(frozen=True)
class RoleFinder:
    """`outputs` has the targets or the classes' indicators, and NaN where none was measured."""

    columns: Sequence[Column]
    slots: Floats
    outputs: Floats
    settings: Collection[str] = ()  # the columns that the user has named as such
    has_ids: bool = False  # whether a column that is not among these names or numbers the runs
    rows: int = 0  # of the whole table, if some are not among these
    non_settings: Collection[str] = ()  # the columns that the user has named as such

    @cached_property
    def clerical(self) -> dict[int, Role]:
        """The columns that look like bookkeeping or remarks, unless no other would be left."""
        free = [k for k in self._varied if self.columns[k].name not in self.settings]
        counters = [k for k in free if self._counts_rows(k)]
        roles = {
            k: replace(_COUNTER, is_named=is_named)
            for k in counters
            if (is_named := bool(COUNTER_NAME.fullmatch(self.columns[k].name)))
            or (len(counters) <= _MOST_COUNTERS and len(self._values(k)) >= _LEAST_ROWS)
        }
        is_numbered = self.has_ids or bool(roles)
        for k, column in enumerate(self.columns):
            if k in roles or column.name in self.settings:
                continue
            is_named = bool(_BLOCK_NAME.fullmatch(column.name))
            if k in free and (is_named or (is_numbered and self._counts_blocks(k))):
                roles[k] = replace(_BLOCK, is_named=is_named)
            is_named = bool(_REMARK_NAME.fullmatch(column.name))
            if column.categories and (is_named or self._is_occasional(k)):
                roles[k] = replace(_REMARK, is_named=is_named)
        factors = [k for k in self._varied if k not in roles]
        for k in free:
            if k in factors and self._describes_points(k, [j for j in factors if j != k]):
                roles[k] = _POINT_TYPE
                factors.remove(k)
        return roles if factors else {k: role for k, role in roles.items() if role.is_named}

    def derived(self, only_coded: bool = False) -> dict[int, Role]:
        """Of columns that follow from each other, a coded one is derived, or else the last."""
        numbers = [k for k in self._factors if not self.columns[k].categories]
        levels = {k: len(np.unique(self._values(k))) for k in numbers}
        coded = {k: is_coded(self._values(k)) for k in numbers}
        many = 2 * float(np.median(list(levels.values()) or 0))
        roles, needed, names = {}, set[int](), [column.name for column in self.columns]
        for k in sorted(
            numbers, key=lambda k: (self._is_barred(k), coded[k], levels[k] > many, k), reverse=True
        ):
            if k in needed or names[k] in self.settings or (only_coded and not coded[k]):
                continue
            sources = [j for j in numbers if j != k and j not in roles and not self._is_barred(j)]
            if derivation := self._derivation(k, sources):
                is_copy = coded[k] and derivation.is_copy(self.slots, k)
                reason = f"it is {derivation.text(names)}"
                roles[k] = Role(DERIVED, reason, derivation=derivation, is_redundant=is_copy)
                needed |= derivation.sources
        return roles

    def needless(self) -> dict[int, Role]:
        """The columns that a model loses nothing without.

        To keep one costs little, and to lose a real input much. So a column that only looks
        clerical goes if the others are seen to explain the targets, and it adds nothing to them.
        """
        roles = self.clerical | self.derived(only_coded=True)
        is_sheet = self.has_ids + len(self.clerical) > 1
        return {
            k: role
            for k, role in sorted(roles.items())
            if role.is_redundant
            or (
                role.kind != DERIVED
                and self._can_test
                and not self.matters(k)
                and (is_sheet or role.is_named or self._are_explained)
            )
        }

    def matters(self, column: int) -> bool:
        """Whether a target depends on it, beyond what the settings explain."""
        if not self._can_test:
            return False
        ranks = pd.DataFrame(self.slots[:, [column, *self._factors]]).rank()
        is_twin = (ranks.corr()[0].abs() > 0.9) & (ranks.nunique() > len(ranks) / 2)
        if is_twin[1:].any():  # the effects of the two cannot be told apart
            return True
        return any(
            dependence.gain(self._gaps(self._factors, rows), self._gaps([column], rows)[0], values)
            > _EVIDENCE
            for rows, values in self._targets()
        )

    def is_blank_until_measured(self, column: int) -> bool:
        """Whether it is blank in every run under way, and in no other."""
        blank, under_way = np.isnan(self.slots[:, column]), np.isnan(self.outputs).all(axis=1)
        are_set = ~np.isnan(self.slots[under_way]).all(axis=1)
        return bool(are_set.any() and blank[under_way].all() and not blank[~under_way].any())

    def looks_measured(self, column: int, settings: Sequence[int]) -> bool:
        """A setting is chosen freely, so these other settings would not predict it."""
        rows = ~np.isnan(self.slots[:, column]) & (np.arange(len(self.slots)) < _JUDGED_ROWS)
        values, numbers = self.slots[rows, column], not self.columns[column].categories
        if not (numbers and 0 < len(settings) <= dependence.MOST_COLUMNS):
            return False
        if len(values) < _LEAST_ROWS + 2 or len(np.unique(values)) <= len(values) / 2:
            return False
        amounts = [k for k in settings if not self.columns[k].categories]
        tails = (amounts[first:] for first in range(len(amounts)))
        if any(has_total(self.slots[rows], column, *parts) for parts in tails):
            return False
        ranks = pd.Series(values).rank().to_numpy()
        return dependence.fitted(self._gaps(settings, rows), ranks).explained > _PREDICTABLE

    @cached_property
    def _varied(self) -> list[int]:
        if len(self.slots) > MOST_ROWS or len(self.columns) > MOST_COLUMNS:
            return []
        return [k for k in range(len(self.columns)) if len(np.unique(self.slots[:, k])) > 1]

    @cached_property
    def _factors(self) -> list[int]:
        return [k for k in self._varied if k not in self.clerical]

    @cached_property
    def _can_test(self) -> bool:
        is_small = len(self.slots) <= dependence.MOST_ROWS
        return is_small and 0 < len(self._factors) <= dependence.MOST_COLUMNS and self._has_results

    @property
    def _has_results(self) -> bool:
        return next(self._targets(), None) is not None

    @cached_property
    def _are_explained(self) -> bool:
        return all(
            dependence.fitted(self._gaps(self._factors, rows), values).explained > _EXPLAINED
            for rows, values in self._targets()
        )

    def _targets(self) -> Iterator[tuple[Flags, Floats]]:
        """Some of them, each with the rows that have it. Ranks keep a far value from ruling."""
        for values in self.outputs.T[:: 1 + self.outputs.shape[1] // _MOST_TARGETS]:
            if (rows := ~np.isnan(values)).sum() >= _LEAST_ROWS and np.ptp(values[rows]):
                is_skewed = abs(float(pd.Series(values).skew())) > 2  # type: ignore[arg-type]
                yield rows, pd.Series(values[rows]).rank().to_numpy() if is_skewed else values[rows]

    def _gaps(self, columns: Sequence[int], rows: Flags) -> list[Floats]:
        return [
            dependence.squared_gaps(self.slots[rows, k], bool(self.columns[k].categories))
            for k in columns
        ]

    def _derivation(self, column: int, sources: list[int]) -> Derivation | None:
        """In a few later runs, a setting may have been corrected to what was really weighed."""
        if derivation := find_derivation(self.slots, column, sources):
            return derivation
        if derivation := find_derivation(self.slots[: len(self.slots) // 2], column, sources):
            errors = np.abs(derivation.values(self.slots) - self.slots[:, column])
            misses = errors > 2 * 0.1**derivation.decimals
            # Two settings that rarely move may merely have moved together at first.
            is_telling = len(derivation.sources) > 1 or is_coded(self._values(column))
            if self._is_barred(column) or (is_telling and misses.mean() <= _CORRECTED):
                return derivation
        return None

    def _is_barred(self, column: int) -> bool:
        return self.columns[column].name in self.non_settings

    def _values(self, column: int) -> Floats:
        return np.asarray(self.slots[~np.isnan(self.slots[:, column]), column])

    def _counts_rows(self, column: int) -> bool:
        values, rows = self._values(column), max(self.rows, len(self.slots))
        is_whole = not self.columns[column].categories and not (values % 1).any()
        is_once = len(np.unique(values)) == len(values) > rows / 2
        return bool(is_whole and is_once and values.min() >= 0 and values.max() <= rows)

    def _counts_blocks(self, column: int) -> bool:
        """Whether it is 1 for a stretch of runs, then 2, and so on, or the like as `Day 1`."""
        values, labels = self._values(column), self.columns[column].categories
        if labels:
            matches = [match for label in labels if (match := NUMBERED.fullmatch(str(label)))]
            if len(matches) < len(labels) or len({match[1] for match in matches}) > 1:
                return False
            values = np.array([float(match[2]) for match in matches])[values.astype(int)]
        rises = np.diff(values)
        return bool(values[0] == 1 < values[-1] <= len(values) / 3 and np.isin(rises, (0, 1)).all())

    def _is_occasional(self, column: int) -> bool:
        """A few words here and there. An additive that most runs lack has labels that repeat."""
        counts = np.unique(self._values(column), return_counts=True)[1]
        return len(self.slots) >= _LEAST_ROWS and len(counts) == counts.sum() < len(self.slots) / 2

    def _describes_points(self, column: int, factors: list[int]) -> bool:
        """Whether it says how many factors are off their centre, or is a name for each point."""
        table = self.slots[~np.isnan(self.slots[:, column])][:, [column, *factors]]
        levels, labels = len(np.unique(table[:, 0])), self.columns[column].categories
        if len(table) < _LEAST_ROWS + 2 or np.isnan(table).any() or len(factors) < 2 or levels < 2:
            return False
        is_designed = [len(np.unique(values)) <= _MOST_LEVELS for values in table.T[1:]]
        if labels and levels > len(table) / 2:
            points = len(np.unique(table[:, 1:], axis=0))
            return all(is_designed) and levels == points == len(np.unique(table, axis=0))
        numbers = table[:, 1:][
            :, [not self.columns[k].categories for k in factors] & np.array(is_designed)
        ]
        at_center = np.isclose(numbers, (numbers.min(axis=0) + numbers.max(axis=0)) / 2)
        if numbers.shape[1] < 2 or not at_center.all(axis=1).any():
            return False
        centers = np.unique(at_center, axis=1).sum(axis=1)  # a factor and its coded copy are one
        kinds = np.unique(np.column_stack([centers, table[:, 0]]), axis=0)
        is_function = len(kinds) == len(np.unique(centers)) <= 3
        is_code = bool(labels) or np.isin(table[:, 0], (-1, 0, 1, 2)).all()
        return bool(is_function and is_code)
