"""A model in plain words."""

from glassnet.model.scores import Figures
from glassnet.model.state import HeldOut, ModelState
from glassnet.tables.names import listed


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def weight_count(state: ModelState) -> int:
    return sum(member.network.parameters.size for member in state.blend.members)


def summary_text(state: ModelState) -> str:
    schema, summary, members = state.schema, state.summary, state.blend.members
    learnt = f", learnt from {counted(summary.rows, 'row')}" if summary.rows else ""
    chosen = summary.chosen or [repr(member.network) for member in members]
    lines = [
        f"{schema.task.capitalize()} of {listed((target.name for target in schema.targets), 5)} "
        f"on {counted(len(schema.inputs), 'input')}{learnt}.",
        f"{counted(len(members), 'network')}, {counted(weight_count(state), 'weight')}:",
        *(f"  {kind}" for kind in chosen),
    ]
    if summary.held_out:
        lines += ["", *_error_table(summary.held_out, schema.task)]
    if summary.remarks:
        lines += ["", *summary.remarks]
    return "\n".join(lines)


def _error_table(held_out: HeldOut, task: str) -> list[str]:
    guess = "the mean" if task == "regression" else "the commonest class"
    rivals: dict[str, Figures] = {
        "this model": held_out.model,
        "a linear model": held_out.linear,
        f"always {guess}": held_out.constant,
    }
    width = max(map(len, rivals))
    lines = [f"Estimated error on rows not trained on ({held_out.method}):"]
    for target in held_out.model:
        if len(held_out.model) > 1:
            lines.append(f" {target}")
        lines += [f"  {name:{width}}  {_in_words(found[target])}" for name, found in rivals.items()]
    return lines


def _in_words(figures: dict[str, float | None]) -> str:
    if "rmse" not in figures:
        return f"accuracy {figures['accuracy']:6.1%}   log loss {figures['log_loss']:.3g}"
    explained = "" if figures["r2"] is None else f" R² {figures['r2']:z.4f}"
    return f"RMSE {figures['rmse']:<10.4g}{explained}".rstrip()
