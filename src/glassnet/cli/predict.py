"""`glassnet predict`: add a model's predictions to a table."""

from glassnet.cli.flags import GUESSED, File, ReadingFlags
from glassnet.cli.outputs import check_table, is_workbook, save_table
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
    if interval is not None:
        real_number("--interval", interval, positive=True, below=1)
    check_table(out, model, data)

    from glassnet.cli.data import read_for
    from glassnet.cli.predictions import predicted_blocks
    from glassnet.model.model import load, state_of

    fitted = load(model)
    if interval is not None and fitted.task == "classification":
        raise InputError("--interval is for regression: a classifier gives probabilities instead")
    table = read_for(state_of(fitted).schema, data, reading)
    save_table(predicted_blocks(fitted, table, interval, flag_unfamiliar, is_workbook(out)), out)
