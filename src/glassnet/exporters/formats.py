"""Choose the format, check that the model suits it, and write its files."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from glassnet import limits
from glassnet.errors import InputError
from glassnet.exporters import c, equations, onnx_graph, scripts, workbook
from glassnet.exporters.file_names import check_c_name, check_matlab_name, check_python_name
from glassnet.exporters.rounding_error import measure_rounding_error, single_precision
from glassnet.exporters.specification import ExportSpec, export_spec
from glassnet.files import replacing
from glassnet.model import Model
from glassnet.model.model import state_of
from glassnet.model.summary import weight_count
from glassnet.vocabulary import DTYPES, one_of, real_number


@dataclass(frozen=True)
class ExportFormat:
    name: str
    render: Callable[[ExportSpec, Path], dict[Path, bytes]]
    max_weights: int
    precisions: tuple[str, ...] = ("float64",)
    check_name: Callable[[Path], None] = lambda path: None


FORMATS = {
    ".c": ExportFormat("C", c.render, limits.CODE_WEIGHTS, DTYPES, check_c_name),
    ".py": ExportFormat(
        "Python", scripts.render_python, limits.CODE_WEIGHTS, check_name=check_python_name
    ),
    ".js": ExportFormat("JavaScript", scripts.render_javascript, limits.CODE_WEIGHTS),
    ".onnx": ExportFormat("ONNX", onnx_graph.render, limits.ONNX_WEIGHTS, DTYPES),
    ".xlsx": ExportFormat("a workbook", workbook.render, limits.DOCUMENT_WEIGHTS),
    ".txt": ExportFormat("equations", equations.render, limits.DOCUMENT_WEIGHTS),
    ".m": ExportFormat(
        "MATLAB", scripts.render_matlab, limits.CODE_WEIGHTS, check_name=check_matlab_name
    ),
}
_READABLE_WEIGHTS = 1_000


@dataclass(frozen=True)
class ExportResult:
    paths: list[Path]
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def export(
    model: Model,
    path: str | os.PathLike[str],
    *,
    precision: str = "float64",
    interval: float | None = None,
) -> None:
    """Write a model so that it runs without glassnet, and agrees with `predict`.

    The export takes one number for each of `model.inputs`, in the units of the table that was
    fitted. A category is its index, and NaN is a missing value. It gives one number for each
    target or, for a classifier, one probability for each class.

    Parameters
    ----------
    model : Model
        From `fit`, `load` or `Model.from_network`.
    path : str or path-like
        The file to write, which is replaced whole or not at all. Its ending picks the format:

        - ``.c``: C99, with its header beside it. Its public names start with the file's stem.
        - ``.py``: a Python module that imports only `math`.
        - ``.js``: a JavaScript (ES) module that imports nothing.
        - ``.m``: one function for MATLAB or Octave, named as the file is.
        - ``.onnx``: an ONNX graph. This needs the package onnx.
        - ``.xlsx``: a workbook with live formulas and no macros.
        - ``.txt``: the equations, with every digit.
    precision : {"float64", "float32"}, default "float64"
        "float32" makes C or ONNX take, compute and return single precision. If that loses
        enough to matter, the logger "glassnet" warns, and names the cause.
    interval : float, optional
        Also export the bounds that hold this share of new observations, such as 0.9, and whether
        a row is unfamiliar. A classifier gains only the second.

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
    for warning in write_export(model, Path(path), precision, interval).warnings:
        logging.getLogger("glassnet").warning(warning)


def write_export(
    model: Model, path: Path, precision: str = "float64", interval: float | None = None
) -> ExportResult:
    chosen = _format(path, precision := one_of("precision", precision, DTYPES))
    if (weights := weight_count(state_of(model))) > chosen.max_weights:
        raise InputError(
            f"the model has {weights:,} weights, and the limit for {chosen.name} is "
            f"{chosen.max_weights:,}: fit it again with --max-weights {chosen.max_weights}"
        )
    spec = export_spec(model, precision, _level(model, interval), flag=interval is not None)
    facts: list[str] = []
    warnings: list[str] = []
    if precision != "float64":
        facts, warnings = measure_rounding_error(spec, single_precision(spec))
    spec = replace(spec, measured=tuple(facts))
    if interval is not None:
        warnings += _interval_warnings(model)
    if chosen is FORMATS[".c"]:
        facts = [*c.printer(spec).memory_text(), *facts]
    if chosen is FORMATS[".txt"] and weights > _READABLE_WEIGHTS:
        warnings.append(
            f"equations with {weights:,} weights are too long for most reports: "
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
    if precision not in chosen.precisions:
        able = " and ".join(
            suffix for suffix, one in FORMATS.items() if precision in one.precisions
        )
        raise InputError(f"{precision} is for {able}: leave out --precision for {chosen.name}")
    chosen.check_name(path)
    return chosen


def _level(model: Model, interval: float | None) -> float | None:
    if interval is None:
        return None
    level = real_number("interval", interval, positive=True, below=1)
    if model.task == "classification":
        return None
    if state_of(model).uncertainty is None:
        raise InputError("this model wraps a bare network, so has no error bars: use fit")
    return level


def _interval_warnings(model: Model) -> Iterator[str]:
    if model.task == "classification":
        yield "a classifier has no error bars, so only the unfamiliar flag is added"
    if state_of(model).support is None:
        yield (
            "this model knows only each input's range, so its unfamiliar flag misses new "
            "combinations and missing inputs: fit it again with fit to find them"
        )
