"""glassnet study"""

from glassnet import vocabulary
from glassnet.cli.flags import Json
from glassnet.cli.outputs import STILLS, check_picture, save_figure
from glassnet.cli.terminal import aligned, progress_bar, show, show_json

_MOST_SEEDS = 10_000


def study(name: str, /, *, out: str | None = None, seeds: int = 256, json: Json = False) -> None:
    """Answer a classic question about training, from hundreds of runs on the sine and XOR.

    Args:
        name: epochs, init, learning-rate, solvers or width.
        out: The picture (default NAME.png).
        seeds: The number of starts for each setting (default 256).
    """
    name = vocabulary.one_of("the study", name, vocabulary.STUDIES)
    seeds = vocabulary.whole_number("--seeds", seeds, 4, _MOST_SEEDS)
    if out is None and not json:
        out = f"{name}.png"
    if out is not None:
        check_picture("--out", out, STILLS)

    from glassnet.teaching.studies.experiment import ExperimentRunner
    from glassnet.teaching.studies.questions import STUDIES

    with progress_bar() as progress:
        result = STUDIES[name](ExperimentRunner(seeds, progress))
    if json:
        facts = {"study": name, "seeds": seeds, "table": result.table}
        show_json(facts | {"conclusion": result.conclusion, "out": out})
    else:
        heading = f"{result.question} {seeds:,} seeds for each row."
        show(f"{heading}\n\n{aligned(result.cells())}\n\n{result.conclusion}")
    if out is not None:
        save_figure(result.figure(seeds), out)
