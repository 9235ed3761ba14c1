"""`glassnet suggest`: the next experiments, as rows to fill in."""

from typing import Annotated

from cyclopts import Parameter

from glassnet import vocabulary
from glassnet.cli.fit import KnowledgeFlags
from glassnet.cli.flags import GUESSED, ColumnFlags, File, ReadingFlags, choice
from glassnet.cli.goal_flags import NO_GOAL, UNRESTRICTED, GoalFlags, InputFlags, naming_flags
from glassnet.cli.outputs import check_table, is_workbook, save_answers
from glassnet.cli.terminal import note, progress_bar
from glassnet.errors import InputError

_NO_COLUMNS, _NO_KNOWLEDGE = ColumnFlags(), KnowledgeFlags()


def suggest(
    data: File | None = None,
    /,
    *,
    candidates: File | None = None,
    count: int = 4,
    out: File = "-",
    with_data: Annotated[bool, Parameter(negative=())] = False,
    task: Annotated[str | None, choice(vocabulary.TASKS, "What to predict")] = None,
    effort: Annotated[
        str | None, choice(vocabulary.EFFORTS, "Fit networks, with this effort")
    ] = None,
    seed: int = 0,
    columns: ColumnFlags = _NO_COLUMNS,
    goal: GoalFlags = NO_GOAL,
    inputs: InputFlags = UNRESTRICTED,
    knowledge: KnowledgeFlags = _NO_KNOWLEDGE,
    reading: ReadingFlags = GUESSED,
) -> None:
    """Choose the next experiments. With no goal, they are those that teach the model most.

    Args:
        data: The runs so far, if any. A row whose target is blank is a run under way.
        candidates: A table of the runs that could be made (default: any within the bounds).
        count: The number of runs to choose (default 4).
        out: Write this file (.csv, .tsv or .xlsx), not standard output.
        with_data: Write the runs so far above the new ones, so that one file holds everything.
        seed: The same seed gives the same runs (default 0).
    """
    wishes, allowed, known = goal.given(), inputs.given(), knowledge.given()
    if not (targets := columns.target or tuple(wishes)):
        raise InputError("say which column holds the results, with --target")
    check_table(out, data, candidates)

    from dataclasses import replace

    from glassnet.cli.run_sheet import RunSheet
    from glassnet.design import suggestion

    sheet = RunSheet(data, replace(columns, target=targets), reading)
    options = None if candidates is None else sheet.read_candidates(candidates)
    with progress_bar() as progress, naming_flags():
        runs = suggestion.suggest(
            sheet.X,
            sheet.y,
            wishes or None,
            count=count,
            candidates=options,
            progress=progress,
            task=task,
            effort=effort,
            seed=seed,
            missing=reading.missing,
            **allowed,
            **known,
        )
    if options is not None:
        note(f"chose these rows of {candidates}: {', '.join(map(str, runs.index))}")
    save_answers(sheet.to_fill_in(runs, with_data, is_workbook(out)), out)
