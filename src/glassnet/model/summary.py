"""A model in plain words."""

import numpy as np

from glassnet.arrays import Floats
from glassnet.model.scores import Figures, with_means
from glassnet.model.state import HeldOut, HoldoutError, ModelState
from glassnet.tables.names import listed

LISTED_TARGETS = 6  # more get one table, of their means


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def weight_count(state: ModelState) -> int:
    return sum(member.network.parameters.size for member in state.blend.members)


def blank_notes(state: ModelState, slots: Floats) -> list[str]:
    """What a caller should know about missing inputs in rows to be predicted."""
    if not np.isnan(slots.min(initial=0)):
        return []
    blanks = np.isnan(slots)
    names = [state.schema.inputs[slot].name for slot in np.flatnonzero(blanks.any(axis=0))]
    widened = getattr(state.uncertainty, "blank_variances", ())
    return [
        f"{counted(int(blanks.any(axis=1).sum()), 'row')} of {len(slots):,} had no usable value "
        f"for {listed(names, 5)}, so a typical one was assumed"
        + (", and the error bars are wider there" if widened else "")
    ]


def headline(state: ModelState) -> str:
    schema, rows = state.schema, state.summary.rows
    learnt = f", learnt from {counted(rows, 'row')}" if rows else ""
    return (
        f"{schema.task.capitalize()} of {listed((target.name for target in schema.targets), 5)} "
        f"on {counted(len(schema.inputs), 'input')}{learnt}."
    )


def summary_text(state: ModelState) -> str:
    schema, summary, members = state.schema, state.summary, state.blend.members
    chosen = summary.chosen or [repr(member.network) for member in members]
    lines = [
        headline(state),
        f"{counted(len(members), 'network')}, {counted(weight_count(state), 'weight')}:",
        *(f"  {kind}" for kind in chosen),
    ]
    if summary.held_out:
        lines += ["", *_error_table(summary.held_out, schema.task)]
    if summary.remarks:
        lines += ["", *summary.remarks]
    return "\n".join(lines)


def rival_figures(held_out: HeldOut, task: str) -> dict[str, Figures]:
    """The model's errors, and those that they are to be compared with."""
    guess = "the mean" if task == "regression" else "the commonest class"
    rivals: dict[str, Figures] = {
        "this model": held_out.model,
        "a linear model": held_out.linear,
        f"always {guess}": held_out.constant,
    }
    return rivals | {
        f"this model, on {name}": other.model for name, other in other_holdouts(held_out).items()
    }


def other_holdouts(held_out: HeldOut) -> dict[str, HoldoutError]:
    """By what was held out: those that are not the main figure again."""
    others = {"unseen specimens": held_out.grouped, "later rows": held_out.later}
    return {name: one for name, one in others.items() if one and one.method != held_out.method}


def hardest_first(figures: Figures) -> list[str]:
    def badness(target: str) -> float:
        return figures[target].get("log_loss") or 1 - (figures[target].get("r2") or 1)

    return sorted(figures, key=badness, reverse=True)


def _error_table(held_out: HeldOut, task: str) -> list[str]:
    rivals = rival_figures(held_out, task)
    width = max(map(len, rivals))
    lines = [f"Estimated error on rows not trained on ({held_out.method}):"]
    if len(held_out.model) > LISTED_TARGETS:
        lines.append(f" the mean over {len(held_out.model):,} targets")
        lines += [f"  {name:{width}}  {_in_words(with_means(one))}" for name, one in rivals.items()]
        worst = hardest_first(held_out.model)[0]
        return [
            *lines,
            f" the hardest, {worst}",
            f"  {'this model':{width}}  {_in_words(held_out.model[worst])}",
        ]
    for target in held_out.model:
        if len(held_out.model) > 1:
            lines.append(f" {target}")
        lines += [f"  {name:{width}}  {_in_words(found[target])}" for name, found in rivals.items()]
    return lines


def _in_words(figures: dict[str, float | None]) -> str:
    if "rmse" not in figures:
        return f"accuracy {figures['accuracy']:6.1%}   log loss {figures['log_loss']:.3g}"
    explained = "" if figures["r2"] is None else f" R² {figures['r2']:z.4f}"
    worst, relative = figures.get("worst_error"), figures.get("relative_error")
    extremes = "" if worst is None else f"   worst {worst:<9.3g}"
    extremes += "" if relative is None else f" median relative {100 * relative:.3g}%"
    return f"RMSE {figures['rmse']:<10.4g}{explained:11}{extremes}".rstrip()
