"""Whether a model can be optimised at all, and what a user should know about its answers."""

from collections.abc import Collection, Iterator

import numpy as np

from glassnet.arrays import Floats
from glassnet.design.arguments import Range
from glassnet.design.goal import Goal
from glassnet.design.outputs import output_names
from glassnet.design.space import Space
from glassnet.errors import InputError
from glassnet.model.model import Model, state_of
from glassnet.notes import setting

_NEAR_EDGE = 0.01  # of novelty
# A gain in log likelihood over all the held-out rows that is about one standard error: luck.
_LUCKY_GAIN = 2.0


def check_predictable(model: Model, goal: Goal) -> Iterator[str]:
    """Refuse a target that a constant predicts as well. Yield a note if that is not known."""
    facts = model.describe()
    if facts["rows"] and not facts["held_out"]:
        yield (
            "the model was never tested on rows held out, so its answers may be far off: "
            "suggest can choose runs to learn from"
        )
    wanted = [goal.names[output] for output in np.union1d(goal.objectives, goal.limited)]
    for reason in unpredictable_notes(model, wanted):
        raise InputError(
            f"{reason}. Leave it out of the goal, or measure more runs, which suggest can choose"
        )


def unpredictable_notes(model: Model, outputs: Collection[str]) -> Iterator[str]:
    """For each target of these outputs that a constant predicts as well, on rows held out."""
    targets = state_of(model).schema.targets
    if not (held_out := model.describe()["held_out"]):
        return
    owners = [target.name for target in targets for _ in target.categories or [None]]
    pairs, luck = zip(output_names(targets), owners, strict=True), _LUCKY_GAIN / held_out["rows"]
    for name in dict.fromkeys(owner for output, owner in pairs if output in outputs):
        if name not in held_out["targets"]:
            continue
        figures, constant = held_out["targets"][name], held_out["constant"]["targets"][name]
        measure = "rmse" if model.task == "regression" else "log_loss"
        if (error := figures[measure]) is None or constant[measure] is None:
            continue
        if model.task == "regression":
            is_better = error * np.exp(luck) < constant[measure] and (figures["r2"] or 0) > 0
        else:
            is_better = error + luck < constant[measure]
        if not is_better:
            yield (
                f"the model cannot predict {name!r}: on rows held out, its "
                f"{'RMSE' if measure == 'rmse' else 'log loss'} of {error:.3g} is not clearly "
                f"below the {constant[measure]:.3g} of a constant"
            )


def unmet_note(
    goal: Goal, outputs: Floats, chance: float, confidence: float, extrapolate: bool
) -> str:
    """For the nearest answer, which has these outputs and this chance of keeping the limits."""
    where = "within the bounds" + " and where the model is familiar" * (not extrapolate)
    misses = zip(goal.limited, goal.misses(outputs), strict=True)
    reasons = [
        f"{goal.names[output]!r} is {outputs[output]:.4g}, not {goal.demand(output)}"
        for output, miss in misses
        if miss > 0 and f"{outputs[output]:.4g}" != goal.demand(output)
    ]
    if reasons or not chance < confidence:
        return f"the goal cannot be met {where}: at the nearest answer, {'; '.join(reasons)}"
    return (
        f"the limits cannot be kept with a chance of {confidence:g} {where}: at the nearest answer "
        f"it is {np.floor(100 * chance) / 100:g}. Widen them, measure more runs, or accept more "
        f"risk, as with {setting('confidence', 0.5)}"
    )


def best_run_note(name: str, sign: float, measured: Range, answers: Floats) -> str:
    """Compare the answers, as rows of prediction, low and high, with the best measured value.

    `sign` is positive for a target to maximise.
    """
    best = measured[int(sign > 0)]
    predicted, low, high = answers[np.argmax(sign * answers[:, 0])]
    if low <= best <= high:
        verdict = "the two cannot be told apart, so the answer may be no better"
    elif sign * (predicted - best) > 0:
        verdict = "nothing so good has been measured, so confirm it with a run"
    else:
        verdict = "that run did better, and is the safer choice if it meets all that you ask"
    return (
        f"the best measured {name!r} is {best:.4g}, and the best answer is predicted to give "
        f"{predicted:.4g} ({low:.4g} to {high:.4g}): {verdict}"
    )


def edge_notes(model: Model, space: Space, best: Floats, novelty: float) -> Iterator[str]:
    unit, ranges = space.to_unit(best), state_of(model).domain.ranges
    edges: dict[bool, list[str]] = {True: [], False: []}
    for slot in np.flatnonzero(space.adjustable & (np.minimum(unit, 1 - unit) < 1e-3)):
        end = space.high[slot] if unit[slot] > 0.5 else space.low[slot]
        edges[end in (ranges[slot] or ())].append(f"{space.columns[slot].name} = {end:g}")
    for of_data, what in [(True, "the data's range"), (False, "the bounds")]:
        if named := edges[of_data]:
            some = ", ".join(named[:8] + ["..."] * (len(named) > 8))
            yield f"the best lies on the edge of {what} ({some}), so better may lie beyond"
    if novelty > -_NEAR_EDGE:
        yield (
            "the best lies on the edge of the region where the model is familiar: runs beyond it, "
            "which suggest can choose, may do better"
        )
