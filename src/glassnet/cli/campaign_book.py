"""Write a campaign's workbook: the runs, the plan, the progress, and whatever else it held."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassnet.cli import plan as cells
from glassnet.cli.plan import Plan
from glassnet.cli.run_sheet import CANDIDATES_SHEET, RunSheet, workbook_cells
from glassnet.columns.column_roles import BOOKKEEPING, REMARK, RESULT, ROLES, SETTING
from glassnet.design.progress import BestRun, best_runs, outlook
from glassnet.design.suggestion import Round
from glassnet.tables.cells import is_date
from glassnet.tables.names import interval_names
from glassnet.tables.workbook import EARLIER_SHEET, PLAN_SHEET, RUNS_SHEET
from glassnet.tables.writing import SheetWriter, check_fits_a_sheet, new_workbook

_PROGRESS_SHEET, _OTHER_SHEET = "Progress", "Other cells"
_PROGRESS_HEADINGS = (
    "Round",
    "Results",
    "Failed",
    "Target",
    "Best so far",
    "Chance that better exists",
    "More runs",
    "Settings of the best run",
)
_INTRODUCTION = (
    "Fill in the yellow cells of the runs, save, and give this file to: glassnet suggest",
    "For a run that gave no result, write failed. You may edit any cell of this plan.",
)
_EXAMPLES = {
    "constraint": "such as: a + b <= 100. Add a row for another.",
    "at_most": "such as: 2 of a, b, c. The others are 0.",
    "failed": "such as 9999, besides the word failed",
}
_HEADING = {"bold": True, "bottom": 1, "bg_color": "#E7EBF0"}
_TO_FILL_IN = {"bg_color": "#FFF2B3", "border": 1, "border_color": "#D9D9D9"}
_CENTERED = {"align": "center"}
_FAINT = {"font_color": "#6B6B6B"}


def write_campaign(
    path: Path, sheet: RunSheet, plan: Plan, chosen: Round, new: pd.DataFrame, with_data: bool
) -> None:
    """Without `with_data`, the earlier runs have a sheet of their own."""
    earlier = sheet.earlier_rows().reindex(columns=new.columns)
    plan, units = _settled(plan, sheet, chosen), sheet.stated_units()
    predicted = plan.predictions(list(new.columns))
    styles = _column_styles(plan, new, predicted)
    others = dict(sheet.sheets)
    if stray := list(sheet.other_cells()):
        others[_OTHER_SHEET] = others.get(_OTHER_SHEET, []) + stray
    with new_workbook(path) as book:
        runs = SheetWriter(book, RUNS_SHEET)
        _write_table(runs, pd.concat([earlier, new]) if with_data else new, styles, units, plan)
        names = [name for name in new.columns if name not in predicted]
        _write_plan(SheetWriter(book, PLAN_SHEET), plan, names)
        history = others.pop(_PROGRESS_SHEET, [])[1:]
        _write_progress(SheetWriter(book, _PROGRESS_SHEET), history, chosen, plan.units)
        if len(earlier) and not with_data:
            _write_table(SheetWriter(book, EARLIER_SHEET), earlier, styles, units, plan)
        if sheet.candidates:
            options = workbook_cells(sheet.candidates)
            _write_table(SheetWriter(book, CANDIDATES_SHEET), options, styles, {}, Plan())
        for name, grid in others.items():
            copy = SheetWriter(book, name)
            for cells_of_row in grid:
                copy.add(cells_of_row)


def _settled(plan: Plan, sheet: RunSheet, chosen: Round) -> Plan:
    """With the roles and ranges that the data gave, so that they can be read and edited."""
    roles, notes, bounds, levels = {}, dict(plan.notes), dict(plan.bounds), dict(plan.levels)
    predicted = plan.predictions(list(sheet.frame.columns))
    for name, values in sheet.frame.drop(columns=predicted).items():
        if values.notna().any():
            roles[str(name)] = BOOKKEEPING if is_date(values.dropna().iloc[0]) else REMARK
    roles |= {name: role or REMARK for name, role in plan.roles.items()}
    for name, role in chosen.runs.others.roles.items():
        roles[name] = plan.roles.get(name) or role.kind
        if role.derivation:
            notes.setdefault((cells.COLUMN, name), [role.reason.removeprefix("it is ")])
    space = chosen.space
    for slot, column in enumerate(space.columns):
        roles[name := column.name] = SETTING
        if sheet.candidates or name in plan.fixed or name in levels:
            continue
        if column.categories and name not in bounds:
            levels[name] = [column.categories[index] for index in space.choices[slot]]
        elif not column.categories and space.low[slot] < space.high[slot]:
            given, ends = bounds.get(name, (None, None)), (space.low[slot], space.high[slot])
            bounds[name] = tuple(
                float(end) if stated is None else stated
                for stated, end in zip(given, ends, strict=True)
            )
    classes = [f"{key}={_wish(wish)}" for key, wish in plan.goal.items() if key not in plan.targets]
    return replace(
        plan,
        roles=roles | dict.fromkeys(plan.targets, RESULT),
        bounds=bounds,
        levels=levels,
        units=plan.units | sheet.units(),
        notes=notes,
        rules=plan.rules | ({"goal": tuple(classes)} if classes else {}),
    )


def _wish(wish: Any) -> str:
    ends = wish if isinstance(wish, tuple) else [wish]
    return ":".join("" if end is None else str(end) for end in ends)


def _number_style(unit: str, decimals: int | None = None) -> dict[str, Any]:
    """In a cell that shows percentages, a 40 that is typed is 40%."""
    if unit == "%":
        return {"num_format": f"0.{'0' * (2 if decimals is None else max(1, decimals - 2))}%"}
    if decimals is not None:
        return {"num_format": f"0.{'0' * decimals}".rstrip(".") if decimals < 8 else "0.00E+00"}
    return {"num_format": 'General" {}"'.format(unit.replace('"', ""))} if unit else {}


def _column_styles(
    plan: Plan, new: pd.DataFrame, predicted: list[str]
) -> dict[str, dict[str, Any]]:
    """A prediction shows two digits of its interval's width."""
    styles = {str(name): _number_style(plan.units.get(str(name), "")) for name in new.columns}
    styles |= {name: _FAINT | _number_style("", 2) for name in predicted}
    for target in plan.targets:
        if set(names := interval_names([target])) <= set(predicted):
            width = np.fmin.reduce(np.asarray(new[names[2]] - new[names[1]], float))
            decimals = max(0, 1 - int(np.floor(np.log10(width)))) if 0 < width < np.inf else None
            style = _number_style(plan.units.get(target, ""), decimals)
            styles |= dict.fromkeys(names, _FAINT | style)
    return styles


def _write_table(
    sheet: SheetWriter,
    table: pd.DataFrame,
    styles: Mapping[str, dict[str, Any]],
    units: Mapping[str, str],
    plan: Plan,
) -> None:
    """The results of a run that has none yet are marked, to be filled in."""
    check_fits_a_sheet(len(table), table.shape[1])
    sheet.start_table(list(table.columns), _HEADING | _CENTERED)
    if any(units.values()):
        sheet.add(
            [units.get(name, "") for name in table.columns], [_FAINT | _CENTERED] * table.shape[1]
        )
    plain = {name: styles.get(name, {}) | _CENTERED for name in table.columns}
    marked = [plain[k] | (_TO_FILL_IN if plan.roles.get(k) == RESULT else {}) for k in plain]
    results = table[plan.targets]
    under_way = (results.isna() | (results == "")).all(axis=1)
    for row, is_open in zip(table.itertuples(index=False, name=None), under_way, strict=True):
        sheet.add(row, marked if is_open else list(plain.values()))


def _write_plan(sheet: SheetWriter, plan: Plan, names: Sequence[str]) -> None:
    rows = [plan.cells_of(name) for name in names]
    longest = max(len(row[5]) for row in rows)
    widths = [max(22, *map(len, names)) + 2, 13, 12, 9, 9, min(40, max(9, longest + 2))]
    sheet.set_widths([*widths, 7, 10, 16, 6, 40])
    for sentence in _INTRODUCTION:
        sheet.add([sentence], [_FAINT])
    sheet.add([])
    sheet.add(cells.HEADINGS, [_HEADING] * len(cells.HEADINGS))
    for name, row in zip(names, rows, strict=True):
        amount = _number_style("%" * (plan.units.get(name) == "%")) | {"align": "left"}
        text = {"num_format": "@"}  # so that levels such as 1,2 are not read as one number
        sheet.add(row, [{}, {}, amount, amount, amount, text, amount, amount, {}, {}, _FAINT])
        sheet.offer(1, ROLES)
        if plan.roles.get(name) == RESULT:
            sheet.offer(2, ["maximize", "minimize", cells.WITHIN, cells.PREDICT])
    sheet.add([])
    sheet.add(
        [*cells.RULE_HEADINGS, *[""] * (len(cells.HEADINGS) - 2)], [_HEADING] * len(cells.HEADINGS)
    )
    for flag, label in cells.RULES.items():
        for value in plan.rules.get(flag, ("",) * (flag in _EXAMPLES)):
            example = [_EXAMPLES[flag]] if flag in _EXAMPLES and not value else []
            notes = [
                note for note in plan.notes.get((flag, value), ()) if note != _EXAMPLES.get(flag)
            ]
            row = [label, value, *[""] * (len(cells.HEADINGS) - 3), *(notes or example)]
            sheet.add(row, [{}, {"num_format": "@"}, *[{}] * (len(cells.HEADINGS) - 3), _FAINT])
    sheet.add([])
    for row in plan.remarks:
        if row[0] not in _INTRODUCTION:
            sheet.add(row)


def _write_progress(
    sheet: SheetWriter, history: Iterable[Sequence[Any]], chosen: Round, units: Mapping[str, str]
) -> None:
    """A log, so that it stays true if the runs are sorted. A round ends when new results are in."""
    counts = [int(chosen.runs.measured.sum()), int(chosen.runs.failed.sum())]
    rows = [list(row) for row in history if any(row) and list(row[1:3]) != counts]
    latest = 1 + max((row[0] for row in rows if isinstance(row[0], int)), default=0)
    chance = chosen.chance_of_gain
    verdict = outlook(chance) or "too soon to tell" * bool(chosen.goal)
    for best in (best_runs(chosen) or [BestRun("", np.nan, "")]) if any(counts) else ():
        rows.append([latest, *counts, *best[:2], chance, verdict, best.settings])
    sheet.start_table(_PROGRESS_HEADINGS, _HEADING | _CENTERED)
    longest = max((len(str(row[3])) for row in rows if row[3:]), default=0)
    sheet.set_widths([8, 8, 8, max(10, longest + 2), 12, 25, 20, 60])
    for row in rows:
        best_style = _number_style(units.get(row[3], "") if row[3:] else "")
        styles = [{}, {}, {}, {}, best_style, {"num_format": "0%"}, {}]
        sheet.add(row, [style | _CENTERED for style in styles])
