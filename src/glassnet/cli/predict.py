"""`glassnet predict`: add a model's predictions to a table."""

import sys
from pathlib import Path

from glassnet.cli.flags import GUESSED, File, ReadingFlags
from glassnet.cli.outputs import check_output, writing
from glassnet.cli.terminal import escape_controls
from glassnet.errors import InputError
from glassnet.files import replacing
from glassnet.vocabulary import real_number


def predict(
    model: str,
    data: File,
    /,
    *,
    out: File = "-",
    interval: float | None = None,
    flag_unfamiliar: bool = False,
    reading: ReadingFlags = GUESSED,
) -> None:
    """Add a model's predictions to a table.

    Args:
        model: A file saved by fit.
        data: A table with the model's inputs, or - for standard input.
        out: Write this file (.csv, .tsv or .xlsx), not CSV on standard output.
        interval: Add the bounds that hold this share of new observations, such as 0.95.
        flag_unfamiliar: Add the column unfamiliar: 1 for a row unlike the training rows, else 0.
    """
    suffix = Path(out).suffix.lower()
    if suffix in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise InputError(f"cannot write {suffix} workbooks: end --out in .xlsx or .csv")
    if interval is not None:
        real_number("--interval", interval, positive=True, below=1)
    if out != "-":
        check_output(out, model, data)

    from glassnet.cli.data import read_for
    from glassnet.cli.predictions import predicted_blocks
    from glassnet.model.model import load, state_of
    from glassnet.tables.writing import as_text, write_text, write_workbook

    fitted = load(model)
    if interval is not None and fitted.task == "classification":
        raise InputError("--interval is for regression: a classifier gives probabilities instead")
    table = read_for(state_of(fitted).schema, data, reading)
    blocks = predicted_blocks(
        fitted, table, interval, flag_unfamiliar, for_workbook=suffix == ".xlsx"
    )
    if out == "-":
        for count, block in enumerate(blocks):
            text = as_text(block, header=count == 0)
            sys.stdout.write(escape_controls(text) if sys.stdout.isatty() else text)
        return
    with writing(out), replacing(out) as draft:
        if suffix == ".xlsx":
            write_workbook(blocks, draft)
        else:
            write_text(blocks, draft, "\t" if suffix == ".tsv" else ",")
