"""The `fit` command: read a table, fit a model, save it and print its summary."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from glassnet import vocabulary
from glassnet.cli.cluster import Scheduler, progress_and_cluster
from glassnet.cli.fit_report import check_report, save_report
from glassnet.cli.flags import (
    GUESSED,
    NO_SETTINGS,
    ColumnFlags,
    File,
    Json,
    ReadingFlags,
    TrainingFlags,
    choice,
    named_number,
    named_range,
)
from glassnet.cli.outputs import check_model, writing
from glassnet.cli.predict import score_text
from glassnet.cli.terminal import note, show, show_json
from glassnet.errors import GlassnetError, InputError
from glassnet.files import check_replaceable

_MODEL_SIGNATURE = re.compile(rb'(?s).*"format":\s*"glassnet model"')


@Parameter(
    name="*", group=Group("Columns (all but --weight and --time may be repeated)", sort_key=0)
)
@dataclass(frozen=True, kw_only=True)
class FitColumnFlags(ColumnFlags):
    group: tuple[str, ...] = ()
    """Keep rows that agree in this column together in every held-out split."""
    weight: str | None = None
    """The column that says how much each row counts."""
    time: str | None = None
    """Choose and score by predicting forward along this column, or the rows with --time row."""
    no_time: Annotated[bool | None, Parameter(negative="")] = None
    """The order of the rows means nothing, so do not look for drift along it."""


@Parameter(name="*", group=Group("The model (chosen from the data unless given)", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    task: Annotated[str | None, choice(vocabulary.TASKS, "What to predict")] = None
    effort: Annotated[str | None, choice(vocabulary.EFFORTS, "Time spent on accuracy")] = None
    networks: int | None = None
    """The number of networks in the model. With --formula, 0 fits that alone."""
    max_weights: int | None = None
    """The most weights that the whole model may have."""
    max_error: float | None = None
    """Find the smallest model whose worst held-out error is within this, or exit with 1."""
    class_weight: str | None = None
    """balanced makes every class count the same."""
    scale: bool | None = None
    """Whether the model scales inputs and targets (it does by default)."""
    n_jobs: int | None = None
    """The number of cores to use (all by default)."""


@Parameter(name="*", group=Group("What you know (each may be repeated)", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class KnowledgeFlags:
    log: tuple[str, ...] = ()
    """Take the logarithm of this input or target, and choose no others."""
    no_log: Annotated[bool | None, Parameter(negative="")] = None
    """Take no logarithms."""
    increasing: tuple[str, ...] = ()
    """The prediction never falls as this input grows."""
    decreasing: tuple[str, ...] = ()
    """The prediction never rises as this input grows."""
    limit: tuple[str, ...] = ()
    """A target's limits, as NAME=LOW:HIGH. Either end may be left empty."""
    period: tuple[str, ...] = ()
    """A column that wraps around, with its period, such as direction=360."""

    def given(self) -> dict[str, Any]:
        if self.log and self.no_log:
            raise InputError("give either --log or --no-log, not both")
        if both := {*self.increasing} & {*self.decreasing}:
            raise InputError(f"{min(both)!r} cannot be both --increasing and --decreasing")
        return {
            "log": False if self.no_log else self.log or None,
            "monotonic": dict.fromkeys(self.increasing, 1) | dict.fromkeys(self.decreasing, -1),
            "limits": dict(named_range("--limit", text) for text in self.limit),
            "periods": dict(named_number("--period", text) for text in self.period),
        }


@Parameter(name="*", group=Group("A formula, another source, and the measurements", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class SourceFlags:
    formula: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """A law for the target, such as "A * exp(-E / T)". Names that are no columns are fitted."""
    start: tuple[str, ...] = ()
    """A constant's start, as E=5e4, or its bounds, as E=0:1e5. May be repeated."""
    base: str | None = None
    """A saved model of a cheaper or related source."""
    sigma: str | None = None
    """The column that has the known standard deviation of each row's target."""
    slope: tuple[str, ...] = ()
    """The column that has the target's slope along an input, as INPUT=COLUMN. May be repeated."""

    def given(self) -> dict[str, Any]:
        starts = (
            (named_range if ":" in text else named_number)("--start", text) for text in self.start
        )
        return {"formula": self.formula, "start": dict(starts)}


def fit(
    data: File,
    /,
    *,
    out: str | None = None,
    test: File | None = None,
    report: str | None = None,
    json: Json = False,
    scheduler: Scheduler = None,
    columns: FitColumnFlags = FitColumnFlags(),
    model_flags: ModelFlags = ModelFlags(),
    knowledge: KnowledgeFlags = KnowledgeFlags(),
    sources: SourceFlags = SourceFlags(),
    settings: TrainingFlags = NO_SETTINGS,
    reading: ReadingFlags = GUESSED,
) -> None:
    """Fit a model to a table, and save it.

    Args:
        data: A text table or a workbook, or - for standard input.
        out: Where to save the model (default model.json).
        test: A table that is only scored, never learnt from.
        report: Also write a page, such as report.html, on the data, the model and its errors.
    """
    arguments = settings.given() | {k: v for k, v in vars(model_flags).items() if v is not None}
    arguments |= knowledge.given() | sources.given()
    if columns.time is not None and columns.no_time:
        raise InputError("give either --time or --no-time, not both")
    if out is None:
        out = "model.json"
        check_replaceable(Path(out), _MODEL_SIGNATURE, "name a file with --out")
    if report is not None:
        check_report(report, out, data, test, settings.validation, sources.base)
    check_model("--out", out, data, test, settings.validation, sources.base)

    from glassnet import fitting
    from glassnet.cli.data import examples_for
    from glassnet.cli.roles import measurement_columns, training_data
    from glassnet.cli.run_sheet import read_for_fitting
    from glassnet.columns.prepare import prepare
    from glassnet.model.model import load, state_of

    table, columns, reading = read_for_fitting(data, columns, reading)
    frame, measurements = measurement_columns(table.frame, sources.sigma, sources.slope)
    X, y, by_row = training_data(
        frame, columns, reading, columns.group, columns.weight, columns.time
    )
    if y.ndim > 1 and sources.slope:
        raise InputError("--slope is for one target: fit each target alone")
    arguments |= measurements | {"base": sources.base and load(sources.base)}
    if columns.no_time:
        by_row["time"] = False

    def read_examples(path: str) -> tuple[Any, Any]:
        """Read it now, to find any fault before the time of training is spent."""
        task = model_flags.task or ("regression" if settings.loss == "poisson" else None)
        schema = prepare(X, y, task=task, missing=reading.missing, partly_measured=True).schema
        return examples_for(schema, path, reading)

    if isinstance(arguments.get("validation"), str):
        arguments["validation"] = read_examples(arguments["validation"])
    test_data = None if test is None else read_examples(test)
    with progress_and_cluster(scheduler) as progress:
        model = fitting.fit(X, y, missing=reading.missing, progress=progress, **by_row, **arguments)
    note(*model.notes)
    with writing(out):
        model.save(out)
    note(f"saved the model as {out}")

    scores = None if test_data is None else model.score(*test_data)
    if json:
        show_json(model.describe() | {"out": out} | ({"test": scores} if scores else {}))
    else:
        show(str(model) + (f"\n\nOn {test}: {score_text(scores)}" if scores else ""))
    if report is not None:
        flags = vars(columns) | vars(model_flags) | vars(knowledge) | vars(sources) | vars(settings)
        flags |= vars(reading) | {"test": test, "out": out, "report": report}
        save_report(model, table, (X, y), data, flags, scores, test_data)
    # The verdict on a tolerance is the first remark.
    if model_flags.max_error is not None and state_of(model).summary.remarks[0].is_warning:
        raise GlassnetError(
            f"--max-error {model_flags.max_error:g} was not met: {out} holds the nearest model"
        )
