"""A model in plain words."""

import numpy as np
from msgspec.structs import astuple

from glassnet.arrays import Floats, is_finite
from glassnet.model.scores import Figures, with_means
from glassnet.model.state import HeldOut, HoldoutError, ModelState
from glassnet.notes import counted
from glassnet.tables.names import listed

LISTED_TARGETS = 6  # more get one table, of their means
# The other errors that a summary may give, by their keys in `describe()["held_out"]`.
HOLDOUT_NAMES = {
    "without_far_rows": "all but the far rows",
    "shuffled": "shuffled rows",
    "repeated": "copies of training rows",
    "grouped": "unseen specimens",
    "later": "later rows",
}
# Each measure's name, its format, and the width of its column.
MEASURES = {
    "rmse": ("RMSE", ".4g", 10),
    "r2": ("R²", "z.4f", 9),
    "worst_error": ("worst", ".3g", 9),
    "relative_error": ("median relative", ".3g", 6),
    "accuracy": ("accuracy", ".1%", 8),
    "log_loss": ("log loss", ".3g", 8),
    "roc_auc": ("ROC AUC", ".3f", 7),
    "precision": ("precision", ".0%", 5),
    "recall": ("recall", ".0%", 4),
}
_OF_RARE_CLASS = ("precision", "recall")
_IMBALANCE = 1.4  # the commonest class has this many times an even share,
_NEGLECT = 0.15  # or the recall of the rarest is this far below the accuracy


def readable(value: float, form: str = ".4g") -> str:
    """Rounded, but as 2100 and not 2.1e+03."""
    text = format(value, form)
    return f"{float(text):.0f}" if "e+0" in text else text


def measure_text(measure: str, value: float | None) -> str:
    if value is None:
        return "–"
    if measure == "relative_error":
        return f"{readable(100 * value, MEASURES[measure][1])}%"
    return readable(value, MEASURES[measure][1])


def rare_class_text(state: ModelState) -> str:
    """Whose precision and recall are given. It is empty where accuracy does not mislead."""
    held_out, classes = state.summary.held_out, []
    for target in state.schema.targets:
        figures = held_out.model.get(target.name, {}) if held_out else {}
        if held_out and target.categories and (index := figures.get("rare_class")) is not None:
            commonest = held_out.constant[target.name]["accuracy"] or 0
            neglect = (figures["accuracy"] or 0) - (figures["recall"] or 0)
            misleads = commonest * len(target.categories) > _IMBALANCE or neglect > _NEGLECT
            classes.append((target.categories[int(index)], misleads))
    if not any(misleads for _, misleads in classes):
        return ""
    labels = listed((label for label, _ in classes), LISTED_TARGETS)
    whose = " of each target" * (len(classes) > 1)
    return f"Precision and recall are for the rarest class{whose}: {labels}."


def shown_measures(state: ModelState) -> list[str]:
    return [key for key in MEASURES if key not in _OF_RARE_CLASS or rare_class_text(state)]


def blank_notes(state: ModelState, slots: Floats) -> list[str]:
    """What a caller should know about missing inputs in rows to be predicted."""
    if is_finite(slots):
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


def formula_lines(state: ModelState) -> list[str]:
    if not (formula := state.summary.formula):
        return []
    lines = [f"The formula: {formula.text}"]
    width = max((len(constant.name) for constant in formula.constants), default=0)
    for name, value, error, low, high in map(astuple, formula.constants):
        doubt = "not determined"
        if None not in (error, low, high):
            doubt = f"± {readable(error, '.2g'):10} 95% from {low:.6g} to {high:.6g}"
        lines.append(f"  {name:{width}} = {value:<13.7g} {doubt}")
    return lines


def summary_text(state: ModelState) -> str:
    """How good it is and beside what, then any reason to distrust it, and then the rest."""
    summary = state.summary
    warnings = [f"  - {note}" for note in (*summary.remarks, *summary.notes) if note.is_warning]
    errors = _error_table(state, summary.held_out) if summary.held_out else []
    paragraphs = [
        [headline(state)],
        [*errors, *filter(None, [rare_class_text(state)])],
        formula_lines(state),
        ["Take care:", *warnings] if warnings else [],
        [str(remark) for remark in summary.remarks if not remark.is_warning],
        [f"{size_text(state)}:", *(f"  {kind}" for kind in kinds_of_network(state))]
        * bool(state.members),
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


def _error_table(state: ModelState, held_out: HeldOut) -> list[str]:
    rivals, shown = rival_figures(held_out, state.schema.task), shown_measures(state)
    width = max(map(len, rivals))

    def line(name: str, measures: dict[str, float | None]) -> str:
        return f"  {name:{width}}  {_in_words(measures, shown)}"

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


def _in_words(figures: dict[str, float | None], shown: list[str]) -> str:
    """In columns."""
    cells = []
    for key in (key for key in shown if key in figures):
        name, _, width = MEASURES[key]
        text = f"{name} {measure_text(key, figures[key])}"
        cells.append((text if figures[key] is not None else "").ljust(len(name) + 1 + width))
    return " ".join(cells).rstrip()
