"""glassnet sweep"""

from contextlib import nullcontext
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from glassnet import vocabulary
from glassnet.cli.cluster import Scheduler, progress_and_cluster
from glassnet.cli.flags import (
    GUESSED,
    ColumnFlags,
    File,
    ReadingFlags,
    choice,
    fraction_or_path,
    widths,
)
from glassnet.cli.outputs import STILLS, check_output, check_picture, save_figure, writing
from glassnet.cli.terminal import aligned, note, show
from glassnet.errors import InputError
from glassnet.files import check_suffix

if TYPE_CHECKING:
    from glassnet.sweeps.data import SweepData
    from glassnet.sweeps.results import Ranking

_BEST = 10
_NO_COLUMNS = ColumnFlags()
Names = tuple[str, ...]


@Parameter(name="*", group=Group("Settings (repeat one to try several values)", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class SweptSettings:
    hidden: Names = ()
    """Widths of the hidden layers, such as 12,12, or none (default 10)."""
    activation: Annotated[Names, choice(vocabulary.ACTIVATIONS, "Hidden units")] = ()
    output: Annotated[Names, choice(vocabulary.OUTPUTS, "Output units")] = ()
    init: Annotated[Names, choice(vocabulary.INITS, "Starting weights")] = ()
    loss: Annotated[Names, choice(vocabulary.LOSSES, "What is minimised")] = ()
    solver: Annotated[Names, choice(vocabulary.SOLVERS, "How to train")] = ()
    epochs: tuple[int, ...] = ()
    """Most passes over the data, or iterations."""
    learning_rate: tuple[float, ...] = ()
    """The size of a step."""
    schedule: Annotated[Names, choice(vocabulary.SCHEDULES, "How the rate changes")] = ()
    momentum: tuple[float, ...] = ()
    """The share of the last step that carries on."""
    batch_size: tuple[int, ...] = ()
    """Rows in each step."""
    shuffle: Annotated[tuple[bool, ...], Parameter(negative="--no-shuffle")] = ()
    """Whether each epoch takes the rows in a new order. Give both to try both."""
    alpha: tuple[float, ...] = ()
    """The L2 penalty."""
    patience: tuple[int, ...] = ()
    """Stop after this many epochs with no gain."""
    tol: tuple[float, ...] = ()
    """Stop when the relative gain stays below this."""
    dtype: Annotated[Names, choice(vocabulary.DTYPES, "Precision of training")] = ()
    seed: tuple[int, ...] = ()
    """A particular seed, in place of --seeds."""


def sweep(
    data: File,
    /,
    *,
    seeds: int | None = None,
    out: str | None = None,
    plot: str | None = None,
    validation: str | None = None,
    task: Annotated[str | None, choice(vocabulary.TASKS, "What to predict")] = None,
    scale: bool = True,
    n_jobs: int | None = None,
    scheduler: Scheduler = None,
    columns: ColumnFlags = _NO_COLUMNS,
    axes: SweptSettings = SweptSettings(),
    reading: ReadingFlags = GUESSED,
) -> None:
    """Train a network for every combination of the settings and seeds, and show the best.

    Args:
        data: A text table or a workbook, or - for standard input.
        seeds: How many seeds to try each combination from, counting from 0.
        out: A CSV file with a row for each network. Run again, the command does only the rest.
        plot: Draw the result, in a file such as sweep.png.
        validation: A file, or a fraction of the rows, to stop on and to rank by.
        scale: Whether to scale the table as fit does (it does by default).
        n_jobs: The number of cores to use (all by default).
    """
    _check_outputs(out, plot, data, validation)

    from glassnet.parallel import checked_jobs
    from glassnet.sweeps.data import has_counts
    from glassnet.sweeps.grid import checked_axes, checked_seeds, grid_of
    from glassnet.sweeps.results import rank
    from glassnet.sweeps.sweeping import run_grid

    given: dict[str, Any] = {name: list(values) for name, values in asdict(axes).items() if values}
    starts, cores = checked_seeds(seeds, given.pop("seed", None)), checked_jobs(n_jobs)
    listed = checked_axes(given | {"hidden": list(map(widths, axes.hidden)) or None})
    rows = _encoded(data, validation, columns, reading, listed, scale, task)
    note(*rows.notes)
    grid = grid_of(listed, starts, rows)
    with (
        progress_and_cluster(scheduler) as progress,
        nullcontext() if out is None else writing(out),
    ):
        ranking = rank(run_grid(grid, rows, cores, out, progress))
    note(f"saved the results as {out}" if out else "add --out to keep a row for every network")
    if len(listed.get("loss", [])) > 1:
        note("each row is ranked by its own loss function, so compare only like with like")
    show(_best_text(ranking, scale and not (rows.is_classification or has_counts(listed))))
    if plot is not None:
        from glassnet.sweeps.picture import sweep_figure

        save_figure(sweep_figure(ranking), plot)


def _check_outputs(out: str | None, plot: str | None, *inputs: str | None) -> None:
    if out == "-":
        raise InputError(f"--out cannot be {out!r}: name a CSV file, which can grow row by row")
    if out is not None:
        check_output(out, *inputs)
        check_suffix("--out", out, (".csv", ".txt"))
    if plot is not None:
        check_picture("--plot", plot, STILLS, *inputs)


def _encoded(
    path: str,
    validation: str | None,
    columns: ColumnFlags,
    reading: ReadingFlags,
    axes: dict[str, list[Any]],
    scale: bool,
    task: str | None,
) -> "SweepData":
    from glassnet.cli.data import examples_for, read
    from glassnet.cli.roles import training_data
    from glassnet.columns.prepare import prepare
    from glassnet.sweeps.data import encoded, has_counts

    task = task or ("regression" if has_counts(axes) else None)
    X, y, _ = training_data(read(path, reading, columns.category).frame, columns, reading)
    held: Any = None if validation is None else fraction_or_path(validation)
    if isinstance(held, str):
        held = examples_for(prepare(X, y, task=task, missing=reading.missing).schema, held, reading)
    return encoded(X, y, held, axes, scale, task, reading.missing)


def _best_text(ranking: "Ranking", scaled: bool) -> str:
    from glassnet.plot.training import quartiles

    combinations, seeds = ranking.losses.shape
    rows = [[*ranking.settings.columns, "median", "middle half", "diverged"]]
    for combination in ranking.order[:_BEST]:
        losses = ranking.losses[combination]
        low, median, high = quartiles(losses)
        diverged = f"{(losses == float('inf')).sum():,}"
        rows.append(
            [*ranking.cells(combination), f"{median:.3g}", f"{low:.3g} to {high:.3g}", diverged]
        )
    which = f"The best {_BEST} of {combinations:,}" if combinations > _BEST else "The"
    return (
        f"{which} settings, by median {ranking.measure} over {seeds:,} seed{'s' * (seeds != 1)}"
        f"{', on the scaled target' * scaled}:\n\n{aligned(rows)}"
    )
