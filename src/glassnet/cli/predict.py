"""`glassnet predict`, `invert` and `score`: apply a saved model to a table."""

from collections.abc import Mapping
from typing import Any

from glassnet.cli.flags import GUESSED, File, Json, ReadingFlags
from glassnet.cli.outputs import check_table, is_workbook, save_table
from glassnet.cli.terminal import show, show_json
from glassnet.errors import InputError
from glassnet.vocabulary import real_number


def predict(
    model: str,
    data: File,
    /,
    *,
    out: File = "-",
    interval: float | None = None,
    flag_unfamiliar: bool = False,
    contributions: bool = False,
    background: str | None = None,
    target: str | None = None,
    reading: ReadingFlags = GUESSED,
) -> None:
    """Add a model's predictions to a table.

    Args:
        model: A file saved by fit.
        data: A table with the model's inputs, or - for standard input.
        out: Write this file (.csv, .tsv or .xlsx), not CSV on standard output.
        interval: Add the bounds that hold this share of new observations, such as 0.95.
        flag_unfamiliar: Add the column unfamiliar: 1 for a row unlike the training rows, else 0.
        contributions: Add what each input adds to the baseline, the average prediction.
        background: The table whose average is that baseline (default: the rows to predict).
        target: The target or class whose contributions are wanted, if there are several.
    """
    if interval is not None:
        real_number("--interval", interval, positive=True, below=1)
    if not contributions and (background or target):
        raise InputError("--background and --target are for --contributions")
    check_table(out, model, data, background)

    from glassnet.cli.data import read_for
    from glassnet.cli.predictions import contribution_columns, predicted_blocks
    from glassnet.model.model import load, state_of

    fitted = load(model)
    if interval is not None and fitted.task == "classification":
        raise InputError("--interval is for regression: a classifier gives probabilities instead")
    table = read_for(state_of(fitted).schema, data, reading)
    others = read_for(state_of(fitted).schema, background, reading) if background else table
    more = contribution_columns(fitted, table, others, target) if contributions else None
    blocks = predicted_blocks(fitted, table, interval, flag_unfamiliar, is_workbook(out), more)
    save_table(blocks, out)


def invert(
    model: str,
    data: File,
    /,
    unknown: str | None = None,
    *,
    level: float = 0.95,
    out: File = "-",
    reading: ReadingFlags = GUESSED,
) -> None:
    """Find an input from measured targets, as from a calibration curve.

    Args:
        model: A file saved by fit.
        data: A table with the targets and the other inputs, or - for standard input.
        unknown: The input to find (default: the one that the table lacks).
        level: How often the interval should hold the true value (default 0.95).
        out: Write this file (.csv, .tsv or .xlsx), not CSV on standard output.
    """
    check_table(out, model, data)

    from glassnet.cli.data import read_for
    from glassnet.cli.predictions import joined_blocks
    from glassnet.design import inversion
    from glassnet.model.model import load, state_of

    fitted = load(model)
    table = read_for(state_of(fitted).schema, data, reading)
    solved = inversion.invert(fitted, table.frame, unknown, level=level)
    cells = solved.astype(object).where(solved.notna(), "")
    save_table(joined_blocks(table, cells, is_workbook(out)), out)


def score(
    model: str, data: File, /, *, json: Json = False, reading: ReadingFlags = GUESSED
) -> None:
    """Measure a model's error on a table.

    Args:
        model: A file saved by fit.
        data: A table with the model's inputs and targets, or - for standard input.
    """
    from glassnet.cli.data import examples_for
    from glassnet.model.model import load, state_of

    fitted = load(model)
    scores = fitted.score(*examples_for(state_of(fitted).schema, data, reading))
    if json:
        show_json(scores)
    else:
        show(score_text(scores))


def score_text(scores: Mapping[str, Any]) -> str:
    """The result of `Model.score`, with a line for each target."""
    from glassnet.model.summary import MEASURES, measure_text

    lines = [f"{scores['rows']:,} row{'s' * (scores['rows'] != 1)}"]
    for name, figures in scores["targets"].items():
        known = [key for key in MEASURES if figures.get(key) is not None]
        text = ", ".join(f"{MEASURES[key][0]} {measure_text(key, figures[key])}" for key in known)
        rare = f" for {figures['rare_class']!r}" if "recall" in known else ""
        lines.append(f"  {name}: {text or 'no row has a value'}{rare}")
    return "\n".join(lines)
