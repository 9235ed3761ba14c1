"""From the recipe's results to a model: one program, with what describes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple, replace

from glassnet.columns.prepare import Prepared
from glassnet.columns.schema import Column
from glassnet.fitting.dataset import Dataset
from glassnet.fitting.diagnostics import diagnose, training_ends
from glassnet.fitting.domain import find_domain, value_ranges
from glassnet.fitting.features import is_unseen
from glassnet.fitting.held_out_error import held_out_error
from glassnet.fitting.known_remarks import fitted_formula
from glassnet.fitting.recipe import RecipeResult
from glassnet.fitting.splits import held_out_rows
from glassnet.model.blend import Blend, MemberLabel
from glassnet.model.intervals import interval_results
from glassnet.model.state import Domain, FitTrace, ModelState, Summary, network_name
from glassnet.model.targets import TargetDecoder
from glassnet.notes import Note
from glassnet.program.graph import Inputs, Program, Reduction, Value, apply, concatenate, is_missing
from glassnet.tables.names import listed


class TargetFit(NamedTuple):
    """The recipe's run for one target, or for several that share their networks."""

    data: Dataset
    result: RecipeResult


def model_state(
    prepared: Prepared, fits: Sequence[TargetFit], first_remarks: list[Note], stopped: bool
) -> ModelState:
    """`prepared` has any base's outputs as its last inputs."""
    base, trend = fits[0].data.base, fits[0].data.trend
    given = prepared.with_inputs(list(range(fits[0].data.given_inputs))) if base else prepared
    inputs, domain = Inputs(len(prepared.schema.inputs)), _domain(given, fits)
    parts: list[dict[str, Value]] = []
    labels: list[MemberLabel] = []
    last_layers: list[Value] = []
    first_output = 0
    for data, result in fits:
        members = result.blend.members(inputs, prepared.schema.inputs, len(labels) + 1)
        blend = Blend(members, len(labels) + 1 if len(fits) > 1 else None)
        parts.append(_results(data, result, inputs, blend))
        if result.is_formula_alone:
            continue
        labels += [replace(label, first_output=first_output) for label in blend.labels]
        last_layers += blend.last_layers
        first_output += data.outputs
    results = {name: concatenate(part[name] for part in parts) for name in parts[0]}
    results |= {network_name(index): sums for index, sums in enumerate(last_layers)}
    # Targets that were measured on the same rows have the same support.
    supports = {data.rows.tobytes(): result.support for data, result in fits}
    novelties = concatenate(support.novelty(inputs) for support in supports.values())
    results["novelty"] = Reduction("max", novelties) if novelties.size > 1 else novelties
    results["unfamiliar"] = domain.unfamiliar(inputs, results["novelty"])
    if unseen := is_unseen(inputs, prepared.schema.inputs):
        results["unfamiliar"] = Reduction("max", concatenate([results["unfamiliar"], unseen]))

    fields = zip(*(astuple(data.targets.decoder) for data, _ in fits), strict=True)
    decoder = TargetDecoder(*(sum(field, ()) for field in fields))
    summary = _summary(prepared, fits, first_remarks, stopped)
    summary = replace(summary, formula=trend and fitted_formula(trend))
    if base and labels:
        weights = labels[0].unit_weights + base.state.weight_count
        labels[0] = replace(labels[0], unit_weights=weights)
    program = base.built_in(Program(inputs, results)) if base else Program(inputs, results)
    return ModelState(given.schema, program, decoder, tuple(labels), domain, summary)


def _results(data: Dataset, result: RecipeResult, inputs: Inputs, blend: Blend) -> dict[str, Value]:
    learnt = is_missing(inputs[0]) * 0 if result.is_formula_alone else blend.mean
    mean, outputs = learnt, result.decoder.values(learnt)
    if trend := data.trend:
        (transform,), (center,), (scale,) = astuple(result.decoder)
        level, fault = trend.graph(inputs)
        if not result.is_formula_alone:
            level += (learnt * scale + center) * trend.fading(inputs)
        mean, outputs = (level - center) / scale, transform.value(level)
    if not (bars := result.error_bars):
        return {"outputs": outputs}
    observation, curve = bars.deviations(inputs, learnt, blend.spread())
    if trend:
        doubt = trend.deviation(inputs, not result.is_formula_alone) / scale
        observation, curve = (apply("hypot", part, doubt) for part in (observation, curve))
    medians = data.targets.decoder
    intervals = interval_results(medians, mean, observation, bars.widths, curve, result.decoder)
    results = {"outputs": outputs, **intervals}
    if trend and isinstance(fault, Value):
        return {name: apply("missing_if", value, fault) for name, value in results.items()}
    return results


def _learnt_from(data: Dataset, result: RecipeResult) -> np.ndarray:
    is_linear = all(ensemble.candidate.is_linear for ensemble in result.ensembles)
    return np.append(result.plan.rows, data.far_rows.on_trend) if is_linear else result.plan.rows


def _domain(prepared: Prepared, fits: Sequence[TargetFit]) -> Domain:
    rows = np.concatenate([np.append(_learnt_from(*fit), fit.data.rows) for fit in fits])
    scarcest = min(fits, key=lambda fit: len(fit.data.rows))  # its rows suit every target
    logged = frozenset().union(*(data.knowledge.log_inputs for data, _ in fits))
    columns = prepared.schema.inputs
    followers = (Column(""),) * (scarcest.data.slots.shape[1] - len(columns))
    centers = scarcest.result.support.typical_rows(columns + followers)
    measured = (
        value_ranges(data.targets.columns, data.targets.slots, data.rows) for data, _ in fits
    )
    return replace(
        find_domain(columns, prepared.inputs, np.unique(rows), logged),
        centers=tuple(map(tuple, centers[:, : len(columns)].tolist())),
        target_ranges=sum(measured, ()),
        periodic=tuple(
            k for k, c in enumerate(columns) if c.name in scarcest.data.knowledge.input_periods
        ),
    )


def _summary(
    prepared: Prepared, fits: Sequence[TargetFit], first_remarks: list[Note], stopped: bool
) -> Summary:
    counts, chosen = np.zeros(len(prepared.inputs), np.intp), []
    for data, result in fits:
        rows = _learnt_from(data, result)
        counts[rows] = np.maximum(counts[rows], np.maximum(data.copies[rows], 1))
        prefix = f"{listed(column.name for column in data.targets.columns)}: " * (len(fits) > 1)
        chosen += [
            f"{prefix}{ensemble.weight:4.0%}  {len(ensemble.networks)} × {ensemble.candidate}"
            for ensemble in sorted(result.ensembles, key=lambda ensemble: -ensemble.weight)
            if not result.is_formula_alone
        ]
    notes = list(prepared.notes)
    if copies := max(int(data.copies.sum()) - len(data.rows) for data, _ in fits):
        notes.append(
            Note(f"{copies:,} of the rows are exact copies of others, and were held out with them")
        )
    if twins := max(len(data.twins) - len(np.unique(data.twins)) for data, _ in fits):
        told = "The first stated error and the error bars are for rows that have no copy"
        notes.append(Note(f"{twins:,} of the rows are exact copies of others. {told}"))
    remarks = [*first_remarks, *diagnose(prepared, fits)]
    remarks += [training_ends(fits, stopped)] if chosen else []
    held_out = held_out_error(fits)
    return Summary(int(counts.sum()), tuple(chosen), held_out, tuple(remarks), tuple(notes))


def fit_trace(prepared: Prepared, fits: Sequence[TargetFit]) -> FitTrace:
    losses, by_target = {}, []
    for data, result in fits:
        prefix = f"{listed(column.name for column in data.targets.columns)}: " * (len(fits) > 1)
        for candidate, networks, *_ in result.ensembles:
            if networks[0].losses:
                losses[f"{prefix}{candidate}"] = np.array(networks[0].losses)
        outputs = np.full((len(prepared.inputs), result.decoder.result_places[-1].stop), np.nan)
        if (tested := result.cross_validation) and not isinstance(data.validation, np.ndarray):
            rows = held_out_rows(tested.search.folds)
            outputs[rows] = data.targets.in_units(
                result.decoder, tested.selection.predictions, rows
            )
        by_target.append(outputs)
    is_held_out = ~np.isnan(outputs := np.hstack(by_target)).all(axis=1)
    return FitTrace(np.flatnonzero(prepared.kept)[is_held_out], outputs[is_held_out], losses)
