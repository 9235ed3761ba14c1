"""The columns of the runs that are no settings: find them, and fill them in for new runs."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassnet.arrays import Floats
from glassnet.columns import column_roles as roles
from glassnet.columns.column_roles import Role, RoleFinder
from glassnet.notes import worded
from glassnet.tables.cells import normalized
from glassnet.tables.names import listed

_LOGGER = logging.getLogger("glassnet")


@dataclass(frozen=True)
class SheetRoles:
    """What is known of a user's whole sheet, in which any column may be a result."""

    stated: Mapping[str, str]  # one of ROLES, or "" for any role but a setting
    after_targets: Collection[str]  # the columns to the right of the first target
    ask: Callable[[Mapping[str, str], Sequence[str]], None]  # the doubts, and the other settings


def non_settings(finder: RoleFinder, sheet: SheetRoles | None) -> dict[str, Role]:
    """Without a `sheet`, the caller has offered inputs, so one that is in doubt stays an input."""
    names, stated = [column.name for column in finder.columns], sheet.stated if sheet else {}
    decided, doubts = finder.derived(), {}
    for k, role in finder.clerical.items():
        if role.is_named or role.is_redundant or names[k] in stated or not finder.matters(k):
            decided[k] = role
        else:
            doubts[k] = f"{role.reason}, it seems, but the results depend on it"
    for k, column in enumerate(finder.columns):
        if (kind := stated.get(column.name, roles.SETTING)) != roles.SETTING:
            if k not in decided or kind not in ("", decided[k].kind):
                kind = kind or (roles.REMARK if column.categories else roles.RESULT)
                decided[k] = Role(kind, "", "runs" * (kind == roles.BOOKKEEPING))
        elif sheet and column.name not in finder.settings and finder.is_blank_until_measured(k):
            kind = roles.REMARK if column.categories else roles.RESULT
            decided.setdefault(k, Role(kind, "it is blank until a run is done"))
            doubts.pop(k, None)
    if sheet:
        settings = [k for k in range(len(names)) if k not in decided and k not in doubts]
        doubts |= _possible_results(finder, settings, sheet.after_targets)
        if doubts:
            sure = [names[k] for k in settings if k not in doubts]
            sheet.ask({names[k]: doubts[k] for k in sorted(doubts)}, sure)
    return {names[k]: role for k, role in sorted(decided.items())}


def _possible_results(
    finder: RoleFinder, settings: list[int], after_targets: Collection[str]
) -> dict[int, str]:
    """Results are written to the right of the settings, so the last columns are suspected."""
    doubts, names = {}, [column.name for column in finder.columns]
    has_earlier = any(names[k] not in after_targets for k in settings)
    for place, k in reversed(list(enumerate(settings))):
        if names[k] in finder.settings:
            continue
        if has_earlier and names[k] in after_targets:
            doubts[k] = "it stands among the results"
        elif finder.looks_measured(k, settings[:place]):
            doubts[k] = "the settings predict it, as they would a result"
        else:
            break
    return doubts


def tell_roles(
    others: Mapping[str, Role], settings: Sequence[str], stated: Mapping[str, str]
) -> None:
    """Say what was decided, and not what the user stated."""
    by_reason = defaultdict(list)
    for name, role in others.items():
        if role.reason and not stated.get(name):
            by_reason[role.kind, role.reason].append(name)
    for (kind, reason), names in by_reason.items():
        reason = reason if len(names) == 1 else reason.replace("it ", "each ", 1)
        article = "a " * (kind in (roles.RESULT, roles.REMARK))
        _LOGGER.warning(f"took {listed(names, 10)} as {article}{kind}: {reason}")
    if by_reason:
        how = worded("to vary another, give it bounds", "--use can name others")
        _LOGGER.warning(f"the settings are {listed(settings, 20)}; {how}")


@dataclass(frozen=True)
class OtherColumns:
    roles: Mapping[str, Role]
    earlier: pd.DataFrame  # the runs so far, as given
    names: Sequence[str]  # of the columns that a derivation counts by

    def completed(self, settings: pd.DataFrame, slots: Floats) -> pd.DataFrame:
        """The new runs, with derived columns computed, numbers going on, and the rest blank."""
        table, values = settings.copy(), np.full((len(slots), len(self.names)), np.nan)
        values[:, [self.names.index(name) for name in settings]] = slots
        for name, role in self.roles.items():
            if role.derivation:
                table[name] = role.derivation.values(values)
            elif role.numbers and (numbers := _next_numbers(self.earlier[name], role, len(table))):
                table[name] = numbers
            elif name in self.names:
                table[name] = np.nan
                if role.kind == roles.DERIVED:
                    _LOGGER.warning(f"no formula gives {name!r} in every run, so it is left blank")
        return table[[name for name in self.earlier.columns if name in table]]


def _next_numbers(cells: "pd.Series[Any]", role: Role, count: int) -> list[Any]:
    """After 7 comes 8, and after `S-07` comes `S-08`. None, unless the cells count in that way."""
    texts = [normalized(str(cell)).removesuffix(".0") for cell in cells.dropna()]
    matches = [match for text in texts if (match := roles.NUMBERED.fullmatch(text))]
    if len(matches) < len(texts) or len({match[1] for match in matches}) != 1:
        return []
    numbers = sorted({int(match[2]) for match in matches})
    is_once = role.numbers == "blocks" or len(numbers) == len(matches)
    if not is_once or numbers[-1] - numbers[0] >= 2 * len(numbers):
        return []
    steps = [1] * count if role.numbers == "blocks" else range(1, count + 1)
    prefix, digits = matches[0][1], min(len(match[2]) for match in matches)
    if not isinstance(cells.dropna().iloc[0], str):
        return [numbers[-1] + step for step in steps]
    return [f"{prefix}{numbers[-1] + step:0{digits}}" for step in steps]
