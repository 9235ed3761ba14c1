"""Study how many hidden units each problem needs."""

from collections.abc import Iterable

from matplotlib.axes import Axes

from glassnet.teaching.studies.experiment import SINE, XOR, ExperimentRunner
from glassnet.teaching.studies.result import StudyResult, draw_final_errors, draw_solved

_WIDTHS = (0, 1, 2, 3, 4, 5, 6, 8)


def study(runner: ExperimentRunner) -> StudyResult:
    shapes = [{"hidden": (width,) if width else ()} for width in _WIDTHS]
    sine = runner.run(SINE, [{**shape, "epochs": 10_000} for shape in shapes])
    xor = runner.run(XOR, shapes)
    errors = {width: runs.medians[-1] for width, runs in zip(_WIDTHS, sine, strict=True)}
    solved = {width: runs.solved[-1] for width, runs in zip(_WIDTHS, xor, strict=True)}
    table = [
        {"hidden_units": width, "sine_rmse": errors[width], "xor_solved": solved[width]}
        for width in _WIDTHS
    ]
    least = _first_width(share > 0 for share in solved.values())
    safe = _first_width(share >= 0.98 * max(solved.values()) for share in solved.values())
    enough = _first_width(error <= 2 * min(errors.values()) for error in errors.values())
    conclusion = (
        f"XOR needs {least} hidden units, and then {solved[least]:.0%} of starts solve it. "
        f"With {safe}, {solved[safe]:.0%} do.\n"
        f"The sine's error falls from {errors[0]:.2g} with none to {errors[enough]:.2g} with "
        f"{enough}, which is within twice the best of any width."
    )

    def draw(panels: list[Axes]) -> None:
        draw_final_errors(panels[0], _WIDTHS, sine, "hidden units")
        draw_solved(panels[1], _WIDTHS, xor, "hidden units")

    return StudyResult("How many hidden units?", table, conclusion, draw)


def _first_width(passes: Iterable[bool]) -> int:
    return _WIDTHS[list(passes).index(True)]
