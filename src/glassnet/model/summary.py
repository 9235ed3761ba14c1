"""A model in plain words."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.model.scores import Figures, with_means
from glassnet.model.state import HeldOut, HoldoutError, ModelState
from glassnet.notes import counted
from glassnet.tables.names import listed

LISTED_TARGETS = 6  # more get one table, of their means
# The other errors that a summary may give, by their keys in `describe()["held_out"]`.
HOLDOUT_NAMES = {
    "without_far_rows": "all but the far rows",
    "shuffled": "shuffled rows",
    "grouped": "unseen specimens",
    "later": "later rows",
}


def blank_notes(state: ModelState, slots: Floats) -> list[str]:
    """What a caller should know about missing inputs in rows to be predicted."""
    if not np.isnan(slots.min(initial=0)):
        return []
    blanks = np.isnan(slots)
    names = [state.schema.inputs[slot].name for slot in np.flatnonzero(blanks.any(axis=0))]
    return [
        f"{counted(int(blanks.any(axis=1).sum()), 'row')} of {len(slots):,} had no usable value "
        f"for {listed(names, 5)}, so a typical one was assumed"
        + (", and the error bars are wider there" if state.has("curve_std") else "")
    ]


def headline(state: ModelState) -> str:
    schema, rows = state.schema, state.summary.rows
    learnt = f", learnt from {counted(rows, 'row')}" if rows else ""
    return (
        f"{schema.task.capitalize()} of {listed((target.name for target in schema.targets), 5)} "
        f"on {counted(len(schema.inputs), 'input')}{learnt}."
    )


def size_text(state: ModelState) -> str:
    return f"{counted(len(state.members), 'network')}, {counted(state.weight_count, 'weight')}"


def kinds_of_network(state: ModelState) -> list[str]:
    members = map(state.member, range(len(state.members)))
    return list(state.summary.chosen) or [repr(member.network) for member in members]


def summary_text(state: ModelState) -> str:
    """How good it is and beside what, then any reason to distrust it, and then the rest."""
    summary = state.summary
    warnings = [f"  - {note}" for note in (*summary.remarks, *summary.notes) if note.is_warning]
    paragraphs = [
        [headline(state)],
        _error_table(summary.held_out, state.schema.task) if summary.held_out else [],
        ["Take care:", *warnings] if warnings else [],
        [str(remark) for remark in summary.remarks if not remark.is_warning],
        [f"{size_text(state)}:", *(f"  {kind}" for kind in kinds_of_network(state))],
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def rival_figures(held_out: HeldOut, task: str) -> dict[str, Figures]:
    """The model's errors, and those to compare them with. Some may lack a target."""
    guess = "the mean" if task == "regression" else "the commonest class"
    others = other_holdouts(held_out).items()
    return {
        "this model": held_out.model,
        **{f"this model, on {name}": other.model for name, other in others},
        "a linear model": held_out.linear,
        f"always {guess}": held_out.constant,
    }


def other_holdouts(held_out: HeldOut) -> dict[str, HoldoutError]:
    """By what was held out: those that are not the main figure again."""
    return {
        HOLDOUT_NAMES[key]: other
        for key, other in held_out.others.items()
        if not other.model.items() <= held_out.model.items()
    }


def hardest_first(figures: Figures) -> list[str]:
    def badness(target: str) -> float:
        return figures[target].get("log_loss") or 1 - (figures[target].get("r2") or 1)

    return sorted(figures, key=badness, reverse=True)


def _error_table(held_out: HeldOut, task: str) -> list[str]:
    rivals = rival_figures(held_out, task)
    width = max(map(len, rivals))

    def line(name: str, measures: dict[str, float | None]) -> str:
        return f"  {name:{width}}  {_in_words(measures)}"

    lines = [f"Estimated error on rows not trained on ({held_out.method}):"]
    if len(held_out.model) > LISTED_TARGETS:
        worst = hardest_first(held_out.model)[0]
        lines.append(f" the mean over {len(held_out.model):,} targets")
        lines += [line(name, with_means(figures)) for name, figures in rivals.items()]
        return [*lines, f" the hardest, {worst}", line("this model", held_out.model[worst])]
    for target in held_out.model:
        lines += [f" {target}"] * (len(held_out.model) > 1)
        lines += [
            line(name, figures[target]) for name, figures in rivals.items() if target in figures
        ]
    return lines


def _in_words(figures: dict[str, float | None]) -> str:
    if "rmse" not in figures:
        return f"accuracy {figures['accuracy']:6.1%}   log loss {figures['log_loss']:.3g}"
    explained = "" if figures["r2"] is None else f" R² {figures['r2']:z.4f}"
    worst, relative = figures.get("worst_error"), figures.get("relative_error")
    extremes = "" if worst is None else f"   worst {worst:<9.3g}"
    extremes += "" if relative is None else f" median relative {100 * relative:.3g}%"
    return f"RMSE {figures['rmse']:<10.4g}{explained:11}{extremes}".rstrip()
