"""`glassnet suggest`: the next experiments, as rows to fill in."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import count as counting
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from glassnet import vocabulary
from glassnet.cli.fit import KnowledgeFlags
from glassnet.cli.flags import GUESSED, ColumnFlags, File, ReadingFlags, choice
from glassnet.cli.goal_flags import NO_GOAL, UNRESTRICTED, GoalFlags, InputFlags, naming_flags
from glassnet.cli.outputs import check_table, is_workbook, save_answers, writing
from glassnet.cli.terminal import note, progress_bar
from glassnet.errors import InputError
from glassnet.files import replacing

if TYPE_CHECKING:
    from pandas import DataFrame

    from glassnet.cli.plan import Plan
    from glassnet.cli.run_sheet import RunSheet
    from glassnet.design.suggestion import Round

_NO_COLUMNS, _NO_KNOWLEDGE = ColumnFlags(), KnowledgeFlags()
_COUNT = 4


def suggest(
    data: File | None = None,
    /,
    *,
    candidates: File | None = None,
    count: int | None = None,
    out: File | None = None,
    with_data: Annotated[bool, Parameter(negative=())] = False,
    same: tuple[str, ...] = (),
    failed: Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)] = (),
    task: Annotated[str | None, choice(vocabulary.TASKS, "What to predict")] = None,
    effort: Annotated[
        str | None, choice(vocabulary.EFFORTS, "Fit networks, with this effort")
    ] = None,
    seed: int | None = None,
    columns: ColumnFlags = _NO_COLUMNS,
    goal: GoalFlags = NO_GOAL,
    inputs: InputFlags = UNRESTRICTED,
    knowledge: KnowledgeFlags = _NO_KNOWLEDGE,
    reading: ReadingFlags = GUESSED,
) -> None:
    """Choose the next experiments. With no goal, they are those that teach the model most.

    A workbook that it writes keeps the goal and the rules. Fill in the results, and give it back
    with no flags.

    Args:
        data: The runs so far, if any. A blank target is a run under way; "failed" gave no result.
        candidates: A table of the runs that could be made (default: any within the bounds).
        count: The number of runs to choose (default 4).
        out: Write this .xlsx, .csv or .tsv file (default: print; a workbook goes on as NAME-2).
        with_data: Write the runs so far above the new ones, so that one table holds everything.
        same: This input has one value in the whole batch. May be repeated.
        failed: Another mark of a failed run, such as 9999. May be repeated.
        seed: The same seed gives the same runs (default 0).
    """
    wishes, allowed = goal.given(), inputs.given()
    knowledge.given()
    if both := allowed["fixed"].keys() & allowed["bounds"].keys():
        raise InputError(f"{min(both)!r} is both fixed and bounded: give one of the two")
    check_table(out or "-", data, candidates)

    from glassnet.cli.plan import RULES
    from glassnet.cli.run_sheet import RunSheet

    sheet = RunSheet(data, reading, columns.category)
    options = sheet.read_candidates(candidates)
    flags = asdict(inputs) | asdict(knowledge) | asdict(columns) | asdict(reading)
    flags |= {"count": count, "failed": failed, "task": task, "effort": effort, "seed": seed}
    rules = {flag: texts for flag in RULES if (texts := _texts(flags.get(flag)))}
    plan = _plan(sheet, options, columns, wishes, allowed, same, rules)
    chosen = _next_round(sheet, options, plan)
    if options is not None:
        source = candidates or "the candidates"
        note(f"chose these rows of {source}: {', '.join(map(str, chosen.table.index))}")
    _write(sheet, plan, chosen, out, with_data)


def _texts(value: Any) -> tuple[str, ...]:
    """A flag's values, or none if it was not given."""
    if value is None or isinstance(value, bool):
        return ("yes",) * bool(value)
    return value if isinstance(value, tuple) else (str(value),)


def _plan(
    sheet: "RunSheet",
    options: "DataFrame | None",
    columns: ColumnFlags,
    wishes: dict[str, Any],
    allowed: dict[str, Any],
    same: Sequence[str],
    rules: dict[str, tuple[str, ...]],
) -> "Plan":
    """That of the workbook, if there is one, under the flags."""
    import pandas as pd

    from glassnet.cli import plan as plans
    from glassnet.cli.data import named
    from glassnet.cli.plan import RULES, Plan
    from glassnet.columns.column_roles import SETTING

    if columns.use and columns.drop:
        raise InputError("give either --use or --drop, not both")
    frame = sheet.frame if sheet.parts else pd.DataFrame() if options is None else options

    spelt = partial(plans.spelt, columns=sheet.frame.columns)

    def by_column(values: Mapping[str, Any]) -> dict[str, Any]:
        if len(renamed := {spelt(name): value for name, value in values.items()}) < len(values):
            raise InputError("a flag names one column twice, in two spellings: say one thing of it")
        return renamed

    goal, stated = by_column(wishes), list(map(spelt, columns.target))
    # A goal's name that is no column is a class, if the target is known otherwise.
    known = stated or sheet.plan.targets
    aimed = [name for name in goal if not known or name in sheet.frame.columns]
    targets = list(dict.fromkeys([*(stated or ([] if aimed else known)), *aimed]))
    if not targets:
        raise InputError("say what you want with --maximize, --minimize or --goal, or a --target")
    targets = named(frame, targets) if sheet.parts else targets
    use, drop = named(frame, columns.use), named(frame, columns.drop)
    if clash := [name for name in use if name in targets]:
        raise InputError(f"{clash[0]!r} is a target, so --use cannot name it")
    if use:
        predicted = replace(sheet.plan, targets=targets).predictions(list(frame.columns))
        drop = [name for name in frame.columns if name not in (*use, *predicted)]
    roles = {name: "" for name in drop if sheet.plan.roles.get(name, SETTING) == SETTING}
    ranges: dict[str, Any] = {
        key: by_column(allowed[key]) for key in ("fixed", "bounds", "levels", "steps")
    }
    if clash := [name for values in ranges.values() for name in values if name in drop]:
        raise InputError(f"{clash[0]!r} is left out by --use or --drop, so it can have no rule")
    roles |= dict.fromkeys(use, SETTING)
    flags = Plan(targets, goal, roles, same=list(map(spelt, same)), rules=rules, **ranges)
    for flag in ("constraint", "at_most"):
        if flag in rules and (lost := set(sheet.plan.rules.get(flag, ())) - set(rules[flag])):
            note(f"the flags replace the plan's rule {RULES[flag]!r}: {'; '.join(sorted(lost))}")
    plan = sheet.plan.overridden(flags)
    plan.rules.setdefault("count", (str(_COUNT),))
    return plan


def _next_round(sheet: "RunSheet", options: "DataFrame | None", plan: "Plan") -> "Round":
    import pandas as pd

    from glassnet.cli.data import named
    from glassnet.columns.column_roles import SETTING
    from glassnet.design.other_columns import SheetRoles
    from glassnet.design.restrictions import Rules
    from glassnet.design.suggestion import next_round

    frame = sheet.frame if sheet.parts else pd.DataFrame(columns=plan.targets, dtype=float)
    labels = plan.rules.get("category", ())
    if len(frame.columns) > len(plan.targets):
        frame = frame.astype(dict.fromkeys(named(frame, labels), "category"))
    elif options is not None:
        options = options.astype(dict.fromkeys(named(options, labels), "category"))
    if options is not None:
        options = options[[k for k in options.columns if plan.roles.get(k, SETTING) == SETTING]]
    frame = frame.drop(columns=plan.predictions(list(frame.columns)))
    names = list(frame.columns)
    after = names[min(map(names.index, plan.targets)) :]
    settings = plan.flags(KnowledgeFlags).given() | {
        "task": plan.single("task"),
        "effort": plan.single("effort"),
        "seed": plan.whole_number("seed", 0),
        "missing": plan.rules.get("missing", ()),
    }
    with progress_bar() as progress, naming_flags():
        return next_round(
            frame.drop(columns=plan.targets),
            frame[plan.targets],
            plan.wishes() or None,
            plan.whole_number("count", _COUNT),
            options,
            Rules(**plan.allowed()),
            plan.rules.get("failed"),
            progress,
            settings,
            SheetRoles(plan.roles, after, _ask_in_plan if sheet.has_plan else _ask),
        )


def _doubt(doubts: Mapping[str, str]) -> str:
    reasons = " and ".join(f"{name!r} ({reason})" for name, reason in doubts.items())
    return f"{reasons} may or may not be {'a setting' if len(doubts) == 1 else 'settings'} to vary"


def _ask(doubts: Mapping[str, str], settings: Sequence[str]) -> None:
    drop = " ".join(f"--drop {quote(name)}" for name in doubts)
    use = " ".join(f"--use {quote(name)}" for name in [*settings, *doubts])
    raise InputError(
        f"{_doubt(doubts)}. If you only record it, add {drop}. If you set it, add {use}"
    )


def _ask_in_plan(doubts: Mapping[str, str], _: Sequence[str]) -> None:
    raise InputError(f"{_doubt(doubts)}: give the role in a row of the sheet Plan")


def _write(
    sheet: "RunSheet", plan: "Plan", chosen: "Round", out: str | None, with_data: bool
) -> None:
    from glassnet.cli.campaign_book import write_campaign
    from glassnet.design.progress import progress_notes

    note(*progress_notes(chosen))
    new = sheet.new_rows(chosen.table, plan.targets)
    book = out if out and is_workbook(out) else None
    if out is None and sheet.has_plan:
        check_table(book := _next_name(Path(str(sheet.path)).expanduser()))
    if book:
        with writing(book), replacing(book) as draft:
            write_campaign(draft, sheet, plan, chosen, new, with_data or sheet.has_plan)
        note(f"saved {book}: fill in the results, and then run: glassnet suggest {quote(book)}")
    if not (book and out):
        dialect = sheet.dialect(out or "-")
        table = sheet.as_text(new, plan.targets, with_data, dialect.decimal)
        save_answers(table, out or "-", dialect)


def _next_name(book: Path) -> str:
    """After book.xlsx comes book-2.xlsx, and then book-3.xlsx. No file is ever replaced."""
    match = re.fullmatch(r"(.*[-_ ])(\d{1,3})", book.stem)
    stem, last = (match[1], match[2]) if match else (f"{book.stem}-", "1")
    names = (book.with_name(f"{stem}{k:0{len(last)}}.xlsx") for k in counting(int(last) + 1))
    return str(next(name for name in names if not name.exists()))
