"""The goal and the rules of a campaign: from flags, and to and from the cells of a sheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from glassnet.cli.goal_flags import GoalFlags, InputFlags
from glassnet.columns.column_roles import RESULT, ROLES, SETTING
from glassnet.errors import InputError, suggestion
from glassnet.tables.cells import any_number, folded, is_number, number
from glassnet.tables.names import interval_names, listed, prediction_columns
from glassnet.tables.number_format import decimal_votes
from glassnet.tables.workbook import PLAN_HEADINGS, PLAN_SHEET

COLUMN, ROLE = PLAN_HEADINGS
GOAL, LOW, HIGH, LEVELS, STEP = "Goal", "Low", "High", "Levels", "Step"
FIXED, SAME, UNIT, NOTES = "Fixed at", "Same in a batch", "Unit", "Notes"
HEADINGS = (COLUMN, ROLE, GOAL, LOW, HIGH, LEVELS, STEP, FIXED, SAME, UNIT, NOTES)
RULE_HEADINGS = ("Rule", "Value")
PREDICT, WITHIN = "predict", "keep within"
# The rules that have no column in the plan's table, by their flags. Each value is the flag's text.
RULES = {
    "count": "Runs in a round",
    "constraint": "Constraint",
    "at_most": "At most",
    "failed": "Mark of a failed run",
    "missing": "Mark of a missing value",
    "goal": "Goal for a class",
    "category": "Labels",
    "integer": "Whole numbers",
    "no_integer": "No whole numbers",
    "log": "Logarithm",
    "no_log": "No logarithms",
    "increasing": "Increasing",
    "decreasing": "Decreasing",
    "limit": "Limits of a result",
    "period": "Period",
    "task": "Task",
    "effort": "Effort",
    "seed": "Seed",
}
_OPPOSITES = {"integer": "no_integer", "no_integer": "integer", "log": "no_log", "no_log": "log"}
_YES, _NO = ("yes", "y", "x", "true", "1"), ("", "no", "n", "false", "0")


@dataclass
class Plan:
    """Each dict is by column, and has the values that the library takes."""

    targets: list[str] = field(default_factory=list)
    goal: dict[str, Any] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)  # "" is any role but a setting
    fixed: dict[str, Any] = field(default_factory=dict)
    bounds: dict[str, Any] = field(default_factory=dict)
    levels: dict[str, Any] = field(default_factory=dict)
    steps: dict[str, Any] = field(default_factory=dict)
    same: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    rules: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by flag
    notes: dict[tuple[str, str], list[Any]] = field(default_factory=dict)  # beside a row of either
    remarks: list[list[Any]] = field(default_factory=list)  # the user's own rows

    def overridden(self, flags: "Plan") -> "Plan":
        """A flag replaces what the sheet says of the same thing. The goal is one thing."""
        ranged = {*flags.fixed, *flags.bounds, *flags.levels}

        def without(values: Mapping[str, Any], *names: Any) -> dict[str, Any]:
            return {key: value for key, value in values.items() if key not in set().union(*names)}

        # Bounds on numbers only narrow their levels.
        labelled = {name for name, ends in flags.bounds.items() if isinstance(ends, list)}
        replaced = {_OPPOSITES.get(flag) for flag in flags.rules} | (
            {"goal"} if flags.goal else {*()}
        )
        chosen = dict.fromkeys([*ranged, *flags.steps, *flags.same], SETTING)
        return replace(
            self,
            targets=flags.targets or self.targets,
            goal=flags.goal or {k: v for k, v in self.goal.items() if k in (flags.targets or [k])},
            roles=self.roles | chosen | flags.roles,
            fixed=without(self.fixed, ranged, flags.steps) | flags.fixed,
            bounds=without(self.bounds, ranged) | flags.bounds,
            levels=without(self.levels, labelled, flags.steps) | flags.levels,
            steps=without(self.steps, flags.levels) | flags.steps,
            same=flags.same or self.same,
            rules=without(self.rules, replaced) | flags.rules,
        )

    def single(self, flag: str) -> str | None:
        if len(values := set(self.rules.get(flag, ()))) > 1:
            raise InputError(f"the sheet {PLAN_SHEET} gives {RULES[flag]!r} twice: keep one row")
        return next(iter(values), None)

    def whole_number(self, flag: str, default: int) -> int:
        if (amount := number(text := self.single(flag) or str(default))) is None or amount % 1:
            raise InputError(f"{RULES[flag]!r} must be a whole number, not {text!r}")
        return int(text) if text.isdecimal() else int(amount)

    def flags(self, group: Any) -> Any:
        """That group of flags, as the rules give them."""
        given: dict[str, Any] = {}
        for name in {flag.name for flag in fields(group)} & self.rules.keys():
            is_switch = name.startswith("no_")
            given[name] = _is_yes(self.single(name), RULES[name]) if is_switch else self.rules[name]
        return group(**given)

    def wishes(self) -> dict[str, Any]:
        return {**self.goal, **self.flags(GoalFlags).given()}

    def allowed(self) -> dict[str, Any]:
        """The arguments that restrict the inputs. A fixed one keeps its range for later."""
        ranges = {
            argument: {name: value for name, value in values.items() if self._is_free(name)}
            for argument, values in vars(self).items()
            if argument in ("bounds", "levels", "steps")
        }
        fixed = {k: v for k, v in self.fixed.items() if self.roles.get(k, SETTING) == SETTING}
        same = [name for name in self.same if self._is_free(name)]
        return {**self.flags(InputFlags).given(), **ranges, "fixed": fixed, "same": same}

    def predictions(self, names: Sequence[str]) -> list[str]:
        """The columns of earlier predictions, wherever they have been moved to."""
        results = [*self.targets, *(name for name, role in self.roles.items() if role == RESULT)]
        leaders = [name for name in interval_names(results)[::3] if name in names]
        is_campaign = RESULT in self.roles.values()
        others = [name for name in names if name not in self.roles]
        return prediction_columns(results, [*dict.fromkeys(leaders * is_campaign + others)])

    def _is_free(self, name: str) -> bool:
        return name not in self.fixed and self.roles.get(name, SETTING) == SETTING

    def cells_of(self, name: str) -> list[Any]:
        """A column's row in the sheet."""
        cells = dict.fromkeys(HEADINGS[:-1], "") | {COLUMN: name, UNIT: self.units.get(name, "")}
        ends, wish = self.bounds.get(name, (None, None)), self.goal.get(name, PREDICT)
        if name in self.targets:
            ends, wish = (wish, WITHIN) if isinstance(wish, tuple) else ((None, None), wish)
            cells[GOAL] = _as_cell(wish)
        levels = self.levels.get(name, ends if isinstance(ends, list) else ())
        if isinstance(ends, tuple):
            cells[LOW], cells[HIGH] = map(_as_cell, ends)
        elif name in self.levels:
            levels = [level for level in levels if folded(str(level)) in map(folded, ends)]
        is_label = name in self.rules.get("category", ())
        fixed = self.fixed.get(name)
        cells |= {
            ROLE: self.roles.get(name, ""),
            LEVELS: _joined(levels),
            STEP: _as_cell(self.steps.get(name)),
            FIXED: fixed if is_label and fixed else _as_cell(fixed),
            SAME: "yes" * (name in self.same),
        }
        return [*cells.values(), *self.notes.get((COLUMN, name), ())]


def spelt(name: str, columns: Iterable[str]) -> str:
    """As the table has it, if just one column is so named in any case."""
    alike = [column for column in columns if folded(column) == folded(name)]
    return alike[0] if len(alike) == 1 else name


def read_plan(grid: Sequence[Sequence[Any]], columns: Sequence[str] = ()) -> Plan:
    """Rows that are in neither table are the user's own, and are kept."""
    plan, headings, in_rules = Plan(), list[str](), False
    flags = {folded(label): flag for flag, label in RULES.items()}
    for line, row in enumerate(grid, 1):
        texts = [_text(cell) for cell in [*row, "", ""]]
        start, where = tuple(map(folded, texts[:2])), f"in row {line} of the sheet {PLAN_SHEET}"
        if start == tuple(map(folded, PLAN_HEADINGS)):
            known = {folded(heading): heading for heading in HEADINGS}
            headings, in_rules = [known.get(folded(text), "") for text in texts], False
            if absent := [heading for heading in HEADINGS[:-1] if heading not in headings]:
                raise InputError(f"{where}, the heading {absent[0]!r} is missing: put it back")
        elif start == tuple(map(folded, RULE_HEADINGS)):
            headings, in_rules = [], True
        elif in_rules and start[0] in flags:
            flag = flags[start[0]]
            plan.rules[flag] = plan.rules.get(flag, ()) + (texts[1],) * bool(texts[1])
            plan.notes[flag, texts[1]] = [cell for cell in row[2:] if cell != ""]
        elif in_rules and all(start):
            hint = suggestion(texts[0], RULES.values())
            raise InputError(f"{where}, there is no rule {texts[0]!r}{hint}")
        elif headings and start[0] and any(texts[1:]):
            cells = list(zip(headings, row, strict=False))
            notes = [cell for heading, cell in cells if heading in ("", NOTES) and cell != ""]
            try:
                _read_column(plan, spelt(texts[0], columns), dict(cells), notes)
            except InputError as error:
                raise InputError(f"{where}, {error}") from None
        elif any(texts):
            plan.remarks.append(list(row))
    plan.rules = {flag: values for flag, values in plan.rules.items() if values}
    plan.targets = plan.targets or [name for name, role in plan.roles.items() if role == RESULT]
    return plan


def _read_column(plan: Plan, name: str, cells: dict[str, Any], notes: list[Any]) -> None:
    if (COLUMN, name) in plan.notes:
        raise InputError(f"{name!r} has a second row: keep one")
    plan.notes[COLUMN, name] = notes
    role, wish = folded(_text(cells[ROLE])), _text(cells[GOAL])
    if role and role not in ROLES:
        raise InputError(f"the role cannot be {role!r}: choose from {listed(ROLES)}")
    ends = _amount(cells[LOW], LOW), _amount(cells[HIGH], HIGH)
    has_ends = ends != (None, None)
    if role:
        plan.roles[name] = role
    if unit := _text(cells[UNIT]):
        plan.units[name] = unit
    if role == RESULT:
        if has_ends and folded(wish) not in ("", WITHIN, PREDICT):
            raise InputError(f"{name!r} has both the goal {wish!r} and limits: keep one of the two")
        if has_ends or folded(wish) not in ("", PREDICT):
            if folded(wish) == WITHIN and not has_ends:
                raise InputError(f"{name!r} is to keep within limits: give its {LOW} or {HIGH}")
            plan.goal[name] = ends if has_ends else _value(cells[GOAL])
        plan.targets += [name] * bool(wish or has_ends)
        return
    if wish:
        raise InputError(f"{name!r} has a goal, so its role must be {RESULT!r}")
    if has_ends:
        plan.bounds[name] = ends
    if _text(cells[LEVELS]):
        plan.levels[name] = _split(cells[LEVELS])
    if _text(cells[STEP]):
        plan.steps[name] = _amount(cells[STEP], STEP)
    if _text(cells[FIXED]):
        plan.fixed[name] = cells[FIXED]
    plan.same += [name] * _is_yes(cells[SAME], SAME)


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _value(cell: Any) -> Any:
    """A number if it is one. A percentage stays text, for the library to check."""
    amount = any_number(cell)
    return _text(cell) if amount is None or "%" in str(cell) else amount


def _amount(cell: Any, heading: str) -> Any:
    if _text(cell) and not any(map(str.isdigit, _text(cell))):
        raise InputError(f"{heading} must be a number, not {_text(cell)!r}")
    return _value(cell) if _text(cell) else None


def _as_cell(value: Any) -> Any:
    amount = number(value)
    return "" if value is None else value if amount is None or abs(amount) > 1e308 else amount


def _is_yes(cell: object, heading: str) -> bool:
    if (word := folded(_text(cell))) not in (*_YES, *_NO):
        raise InputError(f"{heading!r} must be yes or no, not {cell!r}")
    return word in _YES


def _joined(levels: Sequence[Any]) -> str:
    """With semicolons, since commas may be in a name or a number."""

    def quoted() -> Iterator[str]:
        for text in map(_text, levels):
            needs_quotes = ";" in text or '"' in text or ("," in text and len(levels) == 1)
            yield '"{}"'.format(text.replace('"', '""')) if needs_quotes else text

    return "; ".join(quoted())


def _split(cell: Any) -> list[Any]:
    """At semicolons or else at commas. A comma that is left within a number marks its decimals."""
    text = _text(cell)
    if all(map(is_number, text.split(", "))) and ", " in text:
        text = text.replace(", ", ";")
    reader = csv.reader(io.StringIO(text), delimiter=",;"[";" in text], skipinitialspace=True)
    levels = [level.strip() for row in reader for level in row if level.strip()]
    if not all(map(is_number, levels)):
        return levels
    if ambiguous := decimal_votes(level for level in levels if "," in level).ambiguous:
        raise InputError(
            f"the comma of {ambiguous!r} may mark thousands: write it with a point or none"
        )
    return [any_number(level) if "," in level else level for level in levels]
