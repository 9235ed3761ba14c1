"""The errors that a summary states, in the user's units."""

from collections.abc import Sequence

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.holdouts import Holdout
from glassnet.fitting.recipe import RecipeResult
from glassnet.fitting.refit import Ensemble, FittedBlend
from glassnet.fitting.splits import held_out_rows
from glassnet.fitting.targets import smeared
from glassnet.model.scores import Figures, figures_of
from glassnet.model.state import HeldOut, HoldoutError
from glassnet.model.summary import HOLDOUT_NAMES
from glassnet.notes import counted
from glassnet.tables.names import listed


def held_out_error(fits: Sequence[tuple[Dataset, RecipeResult]]) -> HeldOut | None:
    """For the targets that have one."""
    if not (parts := [error for fit in fits if (error := _of_one_fit(*fit))]):
        return None
    by_kind = {
        key: [part.others[key] for part in parts if key in part.others] for key in HOLDOUT_NAMES
    }
    main = _joined(parts)
    return HeldOut(
        main.rows,
        main.method,
        main.model,
        {name: figures for part in parts for name, figures in part.linear.items()},
        {name: figures for part in parts for name, figures in part.constant.items()},
        {key: _joined(errors) for key, errors in by_kind.items() if errors},
    )


def worst_error(data: Dataset, result: RecipeResult) -> float:
    """On the held-out rows, or the model's own on the rest."""
    if not (validation := result.cross_validation):
        return np.inf
    step = 1 + len(result.plan.rows) // validation.search.scorer.config.max_search_rows
    others = np.concatenate([result.plan.rows[::step], *data.far_rows])
    rows = np.append(held_out_rows(validation.search.folds), others)
    means = np.vstack([validation.selection.predictions, result.blend.predict(data.slots[others])])
    errors = data.targets.in_units(result.decoder, means, rows) - data.targets.slots[rows]
    return float(np.nanmax(np.abs(errors)))


def _joined(errors: Sequence[HoldoutError]) -> HoldoutError:
    targets: dict[str, list[str]] = {}
    for error in errors:
        targets.setdefault(error.method, []).extend(error.model)
    methods = [f"{listed(names, 3)}: {method}" for method, names in targets.items()]
    return HoldoutError(
        max(error.rows for error in errors),
        "; ".join(methods if len(methods) > 1 else targets),
        {name: figures for error in errors for name, figures in error.model.items()},
    )


def _of_one_fit(data: Dataset, result: RecipeResult) -> HeldOut | None:
    """Where the rows drift, the figure for later rows comes first."""
    if not result.cross_validation:
        return None
    search, _, holdouts = result.cross_validation
    # No network was scored on the far rows, which were set aside. New rows will include such rows.
    far = np.concatenate(data.far_rows)[: 0 if isinstance(data.validation, np.ndarray) else None]
    rivals = (Ensemble(rival.candidate, rival.networks[0]) for rival in search.baselines)
    blends = [result.blend, *(FittedBlend(data, [rival]) for rival in rivals)]

    def figures(holdout: Holdout, rival: int = 0, far: Ints = far) -> Figures:
        """Of the model or, by its number from 1, a baseline."""
        held, means = (
            held_out_rows(holdout.splits),
            (holdout.predictions, *holdout.baselines)[rival],
        )
        decoder = (
            smeared(data.targets, held, means, holdout.scorer.weights) if rival else result.decoder
        )
        rows, means = (
            np.append(held, far),
            np.vstack([means, blends[rival].predict(data.slots[far])]),
        )
        given = holdout.scorer.data.weights
        weights: Floats = np.ones(len(rows)) if given is None else given[rows]
        weights[len(held) :] *= len(held) / len(data.rows)
        predicted, actual = data.targets.in_units(decoder, means, rows), data.targets.slots[rows]
        return figures_of(data.targets.columns, decoder, actual, predicted, weights, extremes=True)

    def error(holdout: Holdout | None, far: Ints = far) -> HoldoutError | None:
        if holdout is None or not data.targets.measured(held_out_rows(holdout.splits)).any(0).all():
            return None
        rows = len(np.unique(held_out_rows(holdout.splits))) + len(far)
        return HoldoutError(rows, _method(holdout, rows), figures(holdout, far=far))

    first = holdouts.later if error(holdouts.later) else holdouts.searched
    if not (first and (main := error(first))):
        return None
    is_forward = data.times is not None and not isinstance(data.validation, np.ndarray)
    others = {
        "without_far_rows": error(first, far[:0]) if len(far) else None,
        "shuffled": error(holdouts.searched) if first is holdouts.later else None,
        "repeated": error(holdouts.repeated, far[:0]),
        "grouped": error(holdouts.grouped),
        "later": main if is_forward or first is holdouts.later else None,
    }
    known = {key: other for key, other in others.items() if other}
    return HeldOut(main.rows, main.method, main.model, figures(first, 1), figures(first, 2), known)


def _method(holdout: Holdout, rows: int) -> str:
    folds = f"held out in {counted(len(holdout.splits), 'fold')}"
    methods = {
        "validation": "of validation, which also decided when to stop",
        "time": f"predicted forward in time, in {counted(len(holdout.splits), 'period')}",
        "groups": f"{folds}, by group",
        "folds": folds,
        "specimens": f"{folds}, by specimen",
        "drift": "at the end of the table, predicted from those before",
    }
    return f"{counted(rows, 'row')} {methods[holdout.kind]}"
