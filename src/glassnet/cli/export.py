"""glassnet export"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from glassnet import vocabulary
from glassnet.cli.flags import choice
from glassnet.cli.outputs import check_output, writing
from glassnet.cli.terminal import note, show


def export(
    model: str,
    out: str,
    /,
    *,
    precision: Annotated[
        str, choice(vocabulary.PRECISIONS, "For C, and the first two for ONNX")
    ] = "float64",
    interval: float | None = None,
    jacobian: Annotated[bool, Parameter(negative=())] = False,
    test_vectors: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Write a model as code, a graph, an FMU, a workbook, equations or a what-if page.

    Args:
        model: A file saved by fit.
        out: Ends in .c (its header is written beside it), .py, .js, .m, .onnx, .fmu, .xlsx or .txt,
            or in .html for a what-if page.
        interval: Add the bounds that hold this share, such as 0.9, and the unfamiliar flag.
        jacobian: Add a function for the slopes, in C, Python, JavaScript or MATLAB.
        test_vectors: Also write cases with their expected results, and a self-test.
    """
    check_output(out, model)
    if Path(out).suffix.lower() == ".c":
        check_output(str(Path(out).with_suffix(".h")), model)

    from glassnet.exporters.evidence import self_test_path, vectors_path
    from glassnet.exporters.formats import write_export
    from glassnet.model import load

    for beside in (vectors_path, self_test_path) if test_vectors else ():
        check_output(str(beside(Path(out))), model)
    fitted = load(model)
    with writing(out):
        exported = write_export(fitted, Path(out), precision, interval, test_vectors, jacobian)
    note(*exported.warnings)
    *others, last = map(str, exported.paths)
    written = f"{', '.join(others)} and {last}" if others else last
    show("\n".join([f"Wrote {written}.", *exported.facts]))
