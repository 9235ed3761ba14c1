"""glassnet export"""

from pathlib import Path
from typing import Annotated

from glassnet import vocabulary
from glassnet.cli.flags import choice
from glassnet.cli.outputs import check_output, writing
from glassnet.cli.terminal import note, show


def export(
    model: str,
    out: str,
    /,
    *,
    precision: Annotated[str, choice(vocabulary.DTYPES, "For C and ONNX")] = "float64",
    interval: float | None = None,
) -> None:
    """Write a model as code, a graph, a workbook or equations.

    Args:
        model: A file saved by fit.
        out: Ends in .c (its header is written beside it), .py, .js, .m, .onnx, .xlsx or .txt.
        interval: Add the bounds that hold this share, such as 0.9, and the unfamiliar flag.
    """
    check_output(out, model)
    if Path(out).suffix.lower() == ".c":
        check_output(str(Path(out).with_suffix(".h")), model)

    from glassnet.exporters.formats import write_export
    from glassnet.model import load

    fitted = load(model)
    with writing(out):
        exported = write_export(fitted, Path(out), precision, interval)
    note(*exported.warnings)
    show("\n".join([f"Wrote {' and '.join(map(str, exported.paths))}.", *exported.facts]))
