"""`glassnet score`: measure a model's error on a table."""

from collections.abc import Mapping
from typing import Any

from glassnet.cli.flags import GUESSED, File, Json, ReadingFlags
from glassnet.cli.terminal import show, show_json

_MEASURES = {
    "rmse": "RMSE {:.4g}",
    "r2": "R² {:.4f}",
    "accuracy": "accuracy {:.1%}",
    "log_loss": "log loss {:.4g}",
}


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
    lines = [f"{scores['rows']:,} row{'s' * (scores['rows'] != 1)}"]
    for name, figures in scores["targets"].items():
        known = [key for key in _MEASURES if figures.get(key) is not None]
        found = ", ".join(_MEASURES[key].format(figures[key]) for key in known)
        lines.append(f"  {name}: {found or 'no row has a value'}")
    return "\n".join(lines)
