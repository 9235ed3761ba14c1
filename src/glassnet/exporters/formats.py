"""Choose the format, check that the model suits it, and write its files."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from glassnet import limits
from glassnet.errors import InputError
from glassnet.exporters import c, equations, onnx_graph, scripts, workbook
from glassnet.exporters.rounding_error import measure_float32_error
from glassnet.exporters.specification import ExportSpec, export_spec
from glassnet.files import replacing
from glassnet.model import Model
from glassnet.vocabulary import DTYPES, one_of


@dataclass(frozen=True)
class ExportFormat:
    name: str
    render: Callable[[ExportSpec, Path], dict[Path, bytes]]
    max_weights: int
    has_float32: bool = False


FORMATS = {
    ".c": ExportFormat("C", c.render, limits.CODE_WEIGHTS, has_float32=True),
    ".py": ExportFormat("Python", scripts.render_python, limits.CODE_WEIGHTS),
    ".js": ExportFormat("JavaScript", scripts.render_javascript, limits.CODE_WEIGHTS),
    ".onnx": ExportFormat("ONNX", onnx_graph.render, limits.ONNX_WEIGHTS, has_float32=True),
    ".xlsx": ExportFormat("a workbook", workbook.render, limits.DOCUMENT_WEIGHTS),
    ".txt": ExportFormat("equations", equations.render, limits.DOCUMENT_WEIGHTS),
}
_READABLE_WEIGHTS = 1_000


@dataclass(frozen=True)
class ExportResult:
    paths: list[Path]
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def export(model: Model, path: str | os.PathLike[str], *, precision: str = "float64") -> None:
    """Write a model so that it runs without glassnet, and agrees with `predict`.

    The export takes one number for each of `model.inputs`, in the units of the table that was
    fitted. A category is its index, and NaN is a missing value. It gives one number for each
    target or, for a classifier, one probability for each class. Error bars are not exported.

    Parameters
    ----------
    model : Model
        From `fit`, `load` or `Model.from_network`.
    path : str or path-like
        The file to write, which is replaced whole or not at all. Its ending picks the format:

        - ``.c``: C99, with its header beside it. Its public names start with the file's stem.
        - ``.py``: a Python module that imports only `math`.
        - ``.js``: a JavaScript (ES) module that imports nothing.
        - ``.onnx``: an ONNX graph. This needs the package onnx.
        - ``.xlsx``: a workbook with live formulas and no macros.
        - ``.txt``: the equations, with every digit.
    precision : {"float64", "float32"}, default "float64"
        "float32" makes C or ONNX take, compute and return single precision. If that loses
        enough to matter, the logger "glassnet" warns, and names the cause.

    Raises
    ------
    InputError
        If the ending is unknown, the format has no such precision, the model is too large for
        the format, or the file cannot be written.

    Examples
    --------
    >>> import runpy
    >>> import numpy as np
    >>> import glassnet
    >>> x = np.linspace(0, 3, 40)
    >>> model = glassnet.fit(x, np.sin(x), effort="low")
    >>> glassnet.export(model, "sine.py")
    >>> (y,) = runpy.run_path("sine.py")["predict"]([1.5])
    >>> bool(abs(y - model.predict([1.5])[0]) < 1e-9)
    True
    """
    for warning in write_export(model, Path(path), precision).warnings:
        logging.getLogger("glassnet").warning(warning)


def write_export(model: Model, path: Path, precision: str) -> ExportResult:
    chosen = _format(path, precision := one_of("precision", precision, DTYPES))
    spec = export_spec(model, precision)
    if spec.weights > chosen.max_weights:
        raise InputError(
            f"the model has {spec.weights:,} weights, and the limit for {chosen.name} is "
            f"{chosen.max_weights:,}: fit it again with --max-weights {chosen.max_weights}"
        )
    facts, warnings = measure_float32_error(spec) if precision == "float32" else ([], [])
    if chosen is FORMATS[".c"]:
        facts.insert(0, c.memory_text(spec))
    if chosen is FORMATS[".txt"] and spec.weights > _READABLE_WEIGHTS:
        warnings.append(
            f"equations with {spec.weights:,} weights are too long for most reports: "
            "--max-weights 100 fits a model that takes about a page"
        )
    files = chosen.render(spec, path)
    with ExitStack() as drafts:  # no file is replaced until all are written
        for target, content in files.items():
            drafts.enter_context(replacing(target)).write_bytes(content)
    return ExportResult(list(files), facts, warnings)


def _format(path: Path, precision: str) -> ExportFormat:
    if (chosen := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"cannot export to {path}: end its name in one of {' '.join(FORMATS)}")
    if precision == "float32" and not chosen.has_float32:
        raise InputError(f"float32 is for .c and .onnx: leave out --precision for {chosen.name}")
    return chosen
