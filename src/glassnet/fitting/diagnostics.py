"""What `fit` can find out about a table and its own result, as the summary's remarks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from shlex import quote

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.columns.prepare import Prepared
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.drift import rank_correlations
from glassnet.fitting.effects import important_effects, is_design
from glassnet.fitting.known_remarks import known_remarks
from glassnet.fitting.leaks import find_leaks
from glassnet.fitting.recipe import CrossValidation, RecipeResult
from glassnet.fitting.scaling import without_outliers
from glassnet.fitting.splits import held_out_rows
from glassnet.kernels import stop_reasons
from glassnet.notes import Note, counted, warning
from glassnet.tables.names import listed

_MOST_OF_A_KIND = 3  # so that a hundred targets do not get a remark each
_NAMED_ROWS = 5
_MOST_FLAGS, _MOST_EFFECTS = 12, 10
_CLEAR_TREND = 3.0  # standard errors of a rank correlation
_MIN_REAL_GAIN = 0.02  # of the loss: less is not worth claiming
_DOMINANT_SHARE = 0.02  # so few rows should not hold half of the error
_SUSPECT_DEVIATIONS = 5.0  # normal noise gets this far once in two million rows
_MIN_SUSPECT_ERROR = 0.05  # of the target's deviation: less harms nobody
_NOTABLE_LOG_LOSS = 0.05
_SUSPECT_PROBABILITY = 0.001  # of a row's own class

Fits = Sequence[tuple[Dataset, RecipeResult]]


def diagnose(prepared: Prepared, fits: Fits) -> list[Note]:
    """A remark that holds for only some of the targets starts with their names."""
    targets: dict[Note, list[str]] = {}
    for data, result in fits:
        for remark in _remarks(prepared, data, result):
            targets.setdefault(remark, []).extend(column.name for column in data.targets.columns)
    return [
        remark
        if len(names) == len(prepared.schema.targets)
        else replace(
            remark, text=f"For {listed(names, 5)}: {remark.text[0].lower()}{remark.text[1:]}"
        )
        for remark, names in targets.items()
    ]


def _remarks(prepared: Prepared, data: Dataset, result: RecipeResult) -> Iterator[Note]:
    outliers = list(islice(_outliers(prepared, data, result), _MOST_OF_A_KIND))
    yield from known_remarks(prepared, data, result)
    if not (validation := result.cross_validation):
        bars = "" if data.is_classification else ", and the error bars are a rough guess"
        yield warning(
            f"There are too few rows to hold any out, so the error on new rows is unknown{bars}."
        )
        yield from (*_transforms(prepared, data), *outliers)
        return
    contradictions = list(_wrong_directions(prepared, validation))
    yield from contradictions
    if not data.trend:  # or the rows' targets are only what the formula leaves
        yield from _against_baselines(
            prepared, result, validation, bool(outliers or contradictions)
        )
        yield from islice(_leaks(prepared, data, validation), _MOST_OF_A_KIND)
        yield from _effects(prepared, result, validation)
    yield from _transforms(prepared, data)
    yield from _row_structure(prepared, validation)
    yield from outliers
    yield from _badly_fitted_rows(prepared, result, validation)


def tolerance_note(wanted: float, worst: float) -> Note:
    if worst == np.inf:
        return warning(f"max_error {wanted:g} could not be checked, since no row was held out.")
    if worst <= wanted:
        return Note(
            f"This is the smallest model tried that is within max_error {wanted:g}: "
            f"its worst error is {worst:.3g}."
        )
    return warning(
        f"No model is within max_error {wanted:g}. This one comes nearest, and its worst error "
        f"is {worst:.3g}."
    )


def training_ends(fits: Fits, stopped: bool) -> Note:
    if stopped:
        return Note("The callback stopped training, so this is the best model up to then.")
    ensembles = [ensemble for _, result in fits for ensemble in result.ensembles]
    stops = Counter(trained.stop for ensemble in ensembles for trained in ensemble.networks)
    reasons = {
        "converged": stops[stop_reasons.CONVERGED] + stops[stop_reasons.STUCK],
        "stopped early": stops[stop_reasons.EARLY_STOPPING],
        "ran all planned epochs": stops[stop_reasons.RUNNING],
    }
    told = ", ".join(f"{count} {reason}" for reason, count in reasons.items() if count)
    rows = "all but the validation rows" if fits[0][1].plan.validating else "every row"
    return Note(f"The networks were trained on {rows}: {told}.")


def _rows(prepared: Prepared, rows: Ints) -> str:
    shown = list(map(str, prepared.row_names(rows[:_NAMED_ROWS])))
    shown += [f"{len(rows) - _NAMED_ROWS:,} more"] * (len(rows) > _NAMED_ROWS)
    return f"rows {', '.join(shown[:-1])} and {shown[-1]}" if shown[1:] else f"row {shown[0]}"


def _leaks(prepared: Prepared, data: Dataset, validation: CrossValidation) -> Iterator[Note]:
    if len(data.targets.columns) >= validation.search.scorer.config.min_curve_targets:
        return  # a curve may well start at the value of an input
    for slot, position in find_leaks(prepared.schema, data.slots, data.targets.slots, data.rows):
        if slot >= data.given_inputs:
            continue  # a good base is meant to
        name, target = prepared.schema.inputs[slot].name, data.targets.columns[position].name
        yield warning(
            f"The input {name!r} gives {target} away by itself, which is a likely leak. If it is "
            "computed from the target, or not known beforehand, the stated error means nothing."
        ).advising(" Leave it out {}.", "of X", f"with --drop {quote(name)}")


def _effects(
    prepared: Prepared, result: RecipeResult, validation: CrossValidation
) -> Iterator[Note]:
    data = validation.search.scorer.data
    if data.is_classification or data.outputs > 1 or not is_design(runs := data.slots[data.rows]):
        return
    effects = important_effects(
        prepared.schema.inputs,
        runs,
        lambda slots: result.blend.predict(slots)[:, 0],
        validation.selection.loss,
    )
    if shares := [f"{name} {share:.0%}" for name, share in effects[:_MOST_EFFECTS]]:
        yield Note(f"The effects that matter, by their share of the variance: {', '.join(shares)}.")


def _transforms(prepared: Prepared, data: Dataset) -> Iterator[Note]:
    knowledge, columns = data.knowledge, data.targets.columns
    inputs = [
        column.name for column in prepared.schema.inputs if column.name in knowledge.log_inputs
    ]
    targets = [column.name for column in columns if column.name in knowledge.log_targets]
    if inputs or targets:
        meaning = "" if data.is_classification else " The prediction is still the mean."
        logs = Note(
            f"The model works with logarithms of {listed([*targets, *inputs], 8)}.{meaning}"
        )
        yield (
            logs
            if knowledge.logs_given
            else logs.advising(" {} takes none.", "log=False", "--no-log")
        )
    if knowledge.monotonic:
        parts = [
            f"never {verb} with {listed(names, 8)}"
            for verb, sign in [("falls", 1), ("rises", -1)]
            if (names := [name for name, given in knowledge.monotonic.items() if given == sign])
        ]
        yield Note(f"By construction, the prediction {' and '.join(parts)}.")
    if data.target_components:
        components = counted(data.target_components, "principal component")
        yield Note(f"The {len(columns):,} targets are correlated, and come down to {components}.")
    at_zero = []
    each = zip(columns, data.targets.decoder.transforms, data.targets.slots.T, strict=True)
    for column, transform, values in each:
        low, high = transform.limits
        beyond = data.rows[(values[data.rows] < low) | (values[data.rows] > high)]
        if len(beyond):
            where = _rows(prepared, beyond)
            yield Note(
                f"The target {column.name} is outside its limits in {where}. No prediction is."
            )
        if low == 0 and column.name not in knowledge.limits and data.loss != "poisson":
            at_zero.append(column.name)
    if at_zero:
        yield Note(
            f"Values of {listed(at_zero, 3)} crowd at 0 and none is negative, so no prediction is."
        ).advising(
            " To allow that, open the limits: {}",
            f"limits={{{at_zero[0]!r}: (None, None)}}",
            f"--limit {quote(at_zero[0])}=:",
        )


def _wrong_directions(prepared: Prepared, validation: CrossValidation) -> Iterator[Note]:
    """A model that is held to the wrong direction leaves the true trend in its residuals."""
    search, scorer = validation.search, validation.search.scorer
    data, held = scorer.data, held_out_rows(search.folds)
    residuals = scorer.residuals(validation.selection.predictions)[
        :, -1 if data.is_classification else 0 :
    ]
    for slot in np.flatnonzero(data.directions):
        rising = data.directions[slot] * data.slots[held, slot]
        if rank_correlations(residuals, rising[:, None]).max() * np.sqrt(len(held)) > _CLEAR_TREND:
            name, sign = prepared.schema.inputs[slot].name, int(data.directions[slot])
            told, seen = ("rise", "fall")[::sign]
            yield warning(
                f"The target was said only to {told} with {name!r}, but the rows show it to "
                f"{seen}, so the model cannot follow them."
            ).advising(
                " Check the direction: {} is the other.",
                f"monotonic={{{name!r}: {-sign}}}",
                f"--{'de' if sign > 0 else 'in'}creasing {quote(name)}",
            )


def _against_baselines(
    prepared: Prepared, result: RecipeResult, validation: CrossValidation, has_a_cause: bool
) -> Iterator[Note]:
    search, scorer, data = (
        validation.search,
        validation.search.scorer,
        validation.search.scorer.data,
    )
    losses = scorer.losses(validation.selection.predictions)

    def beats(rival: Floats) -> bool:
        gains = scorer.losses(rival) - losses
        luck = min(scorer.standard_error(gains), losses.mean())
        return bool(gains.mean() > max(luck, _MIN_REAL_GAIN * losses.mean(), 1e-26))

    linear, constant = (baseline.predictions[0] for baseline in search.baselines)
    targets = data.targets.slots[data.rows]
    if (np.nanmin(targets, axis=0) == np.nanmax(targets, axis=0)).all():
        yield warning("The target is constant, and so is the model.")
    elif not beats(constant):
        guess = "commonest class" if data.is_classification else "mean"
        is_noise = not (has_a_cause or data.directions.any()) and data.times is None
        cause = ": as far as these rows show, the target is noise" * is_noise
        cause = cause or ", within the directions that were given" * bool(data.directions.any())
        yield warning(f"This fit is no better than always guessing the {guess}{cause}.")
    elif search.tried_hidden_units and not beats(linear):
        if any(ensemble.candidate.hidden for ensemble in result.ensembles):
            yield Note("This fit is no better than a linear model.")
            return
        features = data.linear_features
        bent = [
            *features.logs,
            *features.periodic,
            *(f for f in features.numeric if f.linear_range),
        ]
        names = [
            column.name
            for column in data.targets.columns
            if column.name in data.knowledge.log_targets
        ]
        names += dict.fromkeys(prepared.schema.inputs[feature.slot].name for feature in bent)
        but = f", apart from its transforms of {listed(names, 5)}" if names else ""
        yield Note(f"Hidden units did no better than a linear model, so this model is linear{but}.")


def _row_structure(prepared: Prepared, validation: CrossValidation) -> Iterator[Note]:
    """Whether repeated specimens, or a drift, make the shuffled folds too hopeful."""
    holdouts, has_bars = validation.holdouts, not validation.search.scorer.data.is_classification
    if holdouts.specimens and holdouts.grouped:
        groups, varying = holdouts.specimens
        names = [column.name for column in prepared.schema.inputs]
        but = "" if varying is None else f" but {names.pop(varying)!r}"
        belief = "The error on unseen specimens is much the same."
        if is_harder := holdouts.is_harder(holdouts.grouped):
            belief = "For a new specimen, believe the error on unseen specimens."
            belief += " The error bars allow for it." * has_bars
        is_short = len(names) <= _MOST_FLAGS
        flags = " ".join(f"--group {quote(name)}" for name in names)
        yield Note(
            f"Many rows share every input{but}, as if {groups.max() + 1:,} specimens were each "
            f"measured several times. {belief}",
            is_warning=is_harder,
        ).advising(
            " To choose the model by it, fit with {}",
            f"groups=X[{names}]" if is_short else f"groups set to every input{but}",
            flags if is_short else f"--group for every input{but}",
        )
    if holdouts.later:
        stated = "stated error and the error bars are those" if has_bars else "stated error is that"
        yield warning(
            "Neighbouring rows are alike, and something that is not measured may drift along them. "
            f"So the {stated} for rows that come after these."
        ).advising(
            " To choose the model for such rows too, fit with {}.",
            "time=True; if the order means nothing, with time=False",
            "--time row; if the order means nothing, with --no-time",
        )


def _outliers(prepared: Prepared, data: Dataset, result: RecipeResult) -> Iterator[Note]:
    if data.is_classification or data.trend or data.loss in ("huber", "poisson"):
        return
    on_trend, off_trend = data.far_rows
    if len(on_trend):
        outcome = "The model follows that line, but nothing was measured on the way."
        if not all(ensemble.candidate.is_linear for ensemble in result.ensembles):
            outcome = (
                "The model follows the curve among the others, and is not to be used that far out."
            )
        yield warning(
            f"Far from the rest, on their straight line: {_rows(prepared, on_trend)}. {outcome}"
        )
    for column, values in zip(data.targets.columns, data.targets.slots.T, strict=True):
        known = np.sort(values[data.rows][~np.isnan(values[data.rows])])
        if not len(known) or column.name in data.knowledge.target_periods:
            continue
        inliers = without_outliers(known)
        is_logged = column.name in data.knowledge.log_targets
        dominate = not is_logged and known.var() > 2 * inliers.var()
        outcomes = [
            (
                off_trend,
                "were not learnt from, but count in the stated error",
                "squared_error",
                "learn from",
            ),
            (data.rows, "can rule the fit", "huber", "discount"),
        ]
        for rows, outcome, loss, effect in outcomes[: 1 + dominate]:
            beyond = np.maximum(inliers[0] - values[rows], values[rows] - inliers[-1])
            if len(far := rows[beyond > np.ptp(inliers)]):
                yield warning(
                    f"The target {column.name} has {counted(len(far), 'value')} far from the rest "
                    f"(as far as {values[rows[np.nanargmax(beyond)]]:g}), in "
                    f"{_rows(prepared, far)}. Such rows {outcome}."
                ).advising(
                    f" Correct any mistake, or {effect} them with {{}}.",
                    f"loss={loss!r}",
                    f"--loss {loss}",
                )


def _badly_fitted_rows(
    prepared: Prepared, result: RecipeResult, validation: CrossValidation
) -> Iterator[Note]:
    """Rows that hold most of the held-out error, and rows far outside their own error bars."""
    search, selection = validation.search, validation.selection
    scorer, data = search.scorer, search.scorer.data
    if isinstance(data.validation, np.ndarray):
        return
    held, losses = held_out_rows(search.folds), scorer.losses(selection.predictions)
    count = min(_NAMED_ROWS, int(_DOMINANT_SHARE * len(held)))
    worst = np.argsort(-losses, kind="stable")[:count]
    shares = np.cumsum(losses[worst]) / (losses.sum() + 1e-300)
    # A classifier that is nearly always right has nearly all of its loss in a few rows.
    least = (
        _NOTABLE_LOG_LOSS * len(held) / max(count, 1)
        if data.is_classification
        else _MIN_SUSPECT_ERROR**2
    )
    if count and shares[-1] > 0.5 and losses[worst[0]] > least:
        count = 1 + int(np.argmax(shares > 0.5))
        yield warning(
            f"A few rows hold {shares[count - 1]:.0%} of the held-out loss, so the stated error is "
            f"itself uncertain: {_rows(prepared, held[worst[:count]])}."
        )
    if data.is_classification:
        rows, surprises = held, losses / scorer.weights / -np.log(_SUSPECT_PROBABILITY)
    else:
        rows, surprises = _standardized_residuals(result, validation, held)
    if len(suspects := np.argsort(-surprises, kind="stable")[: np.sum(surprises > 1)]):
        why = "class is very unlikely" if data.is_classification else "target is far off the curve"
        yield Note(f"Check {_rows(prepared, rows[suspects])}: going by the other rows, the {why}.")


def _standardized_residuals(
    result: RecipeResult, validation: CrossValidation, held: Ints
) -> tuple[Ints, Floats]:
    """The search's rows, and each one's largest residual, in units of what would be suspect."""
    search, selection = validation.search, validation.selection
    data = search.scorer.data
    assert result.error_bars
    others = np.setdiff1d(np.concatenate(search.folds[0]), held)
    rows = np.append(held, others)
    predictions = np.vstack([selection.predictions, result.blend.predict(data.slots[others])])
    spreads = np.zeros_like(predictions) + np.median(selection.variances, axis=0)
    spreads[: len(held)] = selection.variances
    deviations = np.sqrt(result.error_bars.variances(data.slots[rows], predictions, spreads))
    limits = np.maximum(_SUSPECT_DEVIATIONS * deviations, _MIN_SUSPECT_ERROR)
    return rows, np.nanmax(np.abs(predictions - data.targets.values[rows]) / limits, axis=1)
