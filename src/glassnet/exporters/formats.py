"""Choose the format, check that the model suits it, and write its files."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from glassnet import limits
from glassnet.errors import InputError
from glassnet.exporters import c, equations, evidence, fmu, onnx_graph, scripts, what_if, workbook
from glassnet.exporters.c_fixed_point import FixedPointPrinter
from glassnet.exporters.file_names import check_c_name, check_matlab_name, check_python_name
from glassnet.exporters.pipelines import model_of
from glassnet.exporters.quantization import quantize
from glassnet.exporters.rounding_error import ROWS, coarse_precision, measure_rounding_error
from glassnet.exporters.sampling import calibration_rows
from glassnet.exporters.schedule import Schedule
from glassnet.exporters.source_code import CodePrinter
from glassnet.exporters.specification import ExportSpec, export_spec
from glassnet.files import check_replaceable, replacing
from glassnet.model import Model
from glassnet.model.model import state_of
from glassnet.vocabulary import DTYPES, PRECISIONS, flag, one_of, real_number


@dataclass(frozen=True)
class ExportFormat:
    name: str
    render: Callable[[ExportSpec, Path], dict[Path, bytes]]
    max_weights: int
    # What prints the numbers of its self-test, if it can have one.
    printer: Callable[[ExportSpec], CodePrinter] | None = None
    check_name: Callable[[Path], None] = lambda path: None
    precisions: tuple[str, ...] = ("float64",)


def c_printer(spec: ExportSpec) -> c.CPrinter:
    return FixedPointPrinter(spec) if spec.fixed else c.CPrinter(spec.program, spec.precision)


def _render_c(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    return c.render(spec, path, c_printer(spec))


def _printer(language: type[CodePrinter]) -> Callable[[ExportSpec], CodePrinter]:
    return lambda spec: language(Schedule(spec.program))


_CODE, _PYTHON = limits.CODE_WEIGHTS, _printer(scripts.PythonPrinter)
FORMATS = {
    ".c": ExportFormat("C", _render_c, _CODE, c_printer, check_c_name, PRECISIONS),
    ".py": ExportFormat("Python", scripts.render_python, _CODE, _PYTHON, check_python_name),
    ".js": ExportFormat(
        "JavaScript", scripts.render_javascript, _CODE, _printer(scripts.JavaScriptPrinter)
    ),
    ".onnx": ExportFormat(
        "ONNX", onnx_graph.render, limits.ONNX_WEIGHTS, _PYTHON, precisions=DTYPES
    ),
    ".xlsx": ExportFormat("a workbook", workbook.render, limits.DOCUMENT_WEIGHTS),
    ".txt": ExportFormat("equations", equations.render, limits.DOCUMENT_WEIGHTS),
    ".m": ExportFormat(
        "MATLAB", scripts.render_matlab, _CODE, _printer(scripts.MatlabPrinter), check_matlab_name
    ),
    ".html": ExportFormat("a what-if page", what_if.render, _CODE),
    ".fmu": ExportFormat("an FMU", fmu.render, _CODE),
}
_WITH_SLOPES = (".c", ".py", ".js", ".m", ".fmu")
_READABLE_WEIGHTS = 1_000
# How the files that go beside an export begin: a C header, the test vectors and a self-test.
_SIGNATURE = re.compile(
    rb"/\*\s+\* A model exported by glassnet \d"
    rb"|[^\n]*_tolerance\"?\r?\n"
    rb"|(?s:.{0,400}?)A self-test of (the exported model\. Run|.*\. (Build the two|It raises))"
)


@dataclass(frozen=True)
class ExportResult:
    paths: list[Path]
    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def export(
    model: Any,
    path: str | os.PathLike[str],
    *,
    precision: str = "float64",
    interval: float | None = None,
    jacobian: bool = False,
    test_vectors: bool = False,
) -> None:
    """Write a model so that it runs without glassnet, and agrees with `predict`.

    The export takes one number for each of `model.inputs`, in the units of the table that was
    fitted. A category is its index, and NaN is a missing value. It gives one number for each
    target or, for a classifier, one probability for each class. If an input is missing that never
    was in training, it gives NaN.

    Parameters
    ----------
    model : Model, estimator or Pipeline
        From `fit`, `load` or `Model.from_network`; a fitted `MLPRegressor` or `MLPClassifier`;
        or a scikit-learn Pipeline of affine scalers that ends in one.
    path : str or path-like
        The file to write, which is replaced whole or not at all. Its ending picks the format:

        - ``.c``: C99, with its header beside it. Its public names start with the file's stem.
        - ``.py``: a Python module that imports only `math`.
        - ``.js``: a JavaScript (ES) module that imports nothing.
        - ``.m``: one function for MATLAB or Octave, named as the file is.
        - ``.onnx``: an ONNX graph. This needs the package onnx.
        - ``.fmu``: an FMU (FMI 2.0) for simulators, with a binary if there is a C compiler.
        - ``.xlsx``: a workbook with live formulas and no macros.
        - ``.html``: a what-if page, with a control and a curve for each input. It works offline.
        - ``.txt``: the equations, with every digit.
    precision : {"float64", "float32", "fixed"}, default "float64"
        "float32" makes C or ONNX take, compute and return single precision, and "fixed" makes
        C use integers only. The header states the worst difference that was measured. If that is
        enough to matter, the logger "glassnet" warns, and names the cause.
    interval : float, optional
        Also export the bounds that hold this share of new observations, such as 0.9, and whether
        a row is unfamiliar. A classifier gains only the second.
    jacobian : bool, default False
        Also export the exact slopes, with a row for each output and a column for each input, in
        C, Python, JavaScript or MATLAB. A category's slope is 0. An FMU has them anyway.
    test_vectors : bool, default False
        Also write cases with their expected results, and a self-test that runs them.

    Raises
    ------
    InputError
        If the ending is unknown, the format has no such precision, the model is too large for
        the format or loses too much in fixed point, a step of a Pipeline is not an affine scaler,
        the file cannot have that name or be written, or a file that goes beside it, such as the
        header, is already there and is not glassnet's.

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
    with_vectors, logger = flag("test_vectors", test_vectors), logging.getLogger("glassnet")
    exported = write_export(
        model_of(model), Path(path), precision, interval, with_vectors, flag("jacobian", jacobian)
    )
    for fact in exported.facts:
        logger.info(fact)
    for warning in exported.warnings:
        logger.warning(warning)


def write_export(
    model: Model,
    path: Path,
    precision: str,
    interval: float | None,
    test_vectors: bool,
    jacobian: bool = False,
) -> ExportResult:
    chosen = _format(path, precision := one_of("precision", precision, PRECISIONS))
    if (weights := state_of(model).weight_count) > chosen.max_weights:
        raise InputError(
            f"the model has {weights:,} weights, and the limit for {chosen.name} is "
            f"{chosen.max_weights:,}: fit it again with --max-weights {chosen.max_weights}"
        )
    differentiated = _differentiated(model, path.suffix.lower(), precision, jacobian)
    tested, warnings = measured_spec(model, precision, interval)
    spec = tested
    if differentiated:
        sloped = export_spec(model, precision, spec.level, interval is not None, differentiated)
        spec = replace(spec, program=sloped.program)
    facts = list(spec.measured)
    if chosen is FORMATS[".c"]:
        facts[:0] = c_printer(spec).memory_text()
    if chosen is FORMATS[".txt"] and weights > _READABLE_WEIGHTS:
        warnings.append(
            f"equations with {weights:,} weights are too long for most reports: "
            "--max-weights 100 fits a model that takes about a page"
        )
    files = chosen.render(spec, path)
    if test_vectors:
        files |= evidence.render(tested, path, chosen.printer(tested) if chosen.printer else None)
    for beside in (target for target in files if target != path):
        check_replaceable(beside, _SIGNATURE, "move it, or export under another name")
    with ExitStack() as drafts:  # no file is replaced until all are written
        for target, content in files.items():
            drafts.enter_context(replacing(target)).write_bytes(content)
    return ExportResult(list(files), facts, warnings)


def measured_spec(
    model: Model, precision: str, interval: float | None = None
) -> tuple[ExportSpec, list[str]]:
    """With what its precision costs, and any warnings."""
    spec = export_spec(model, precision, _level(model, interval), flag=interval is not None)
    warnings = [] if interval is None else list(_interval_warnings(model))
    if precision == "fixed":
        categories = [bool(given.categories) for given in spec.inputs]
        samples, classifies = calibration_rows(spec, ROWS), model.classes is not None
        spec = replace(spec, fixed=quantize(spec.program, samples, categories, classifies))
        if not all(given.categories or given.trained_range for given in spec.inputs):
            warnings.append(
                "this model does not know its inputs' ranges, so fixed point is scaled for inputs "
                "from -1 to 1: for others, use fit or an estimator"
            )
    if coarse := coarse_precision(spec):
        facts, too_coarse = measure_rounding_error(spec, coarse)
        return replace(spec, measured=tuple(facts)), warnings + too_coarse
    return spec, warnings


def _format(path: Path, precision: str) -> ExportFormat:
    if (chosen := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"cannot export to {path}: end its name in one of {' '.join(FORMATS)}")
    if precision not in chosen.precisions:
        able = " and ".join(
            suffix for suffix, other in FORMATS.items() if precision in other.precisions
        )
        raise InputError(f"{precision} is for {able}: leave out --precision for {chosen.name}")
    chosen.check_name(path)
    return chosen


def _differentiated(model: Model, suffix: str, precision: str, jacobian: bool) -> tuple[str, ...]:
    """The results whose slopes are exported."""
    if jacobian and (suffix not in _WITH_SLOPES or precision == "fixed"):
        raise InputError(f"slopes are for floating point, in {' '.join(_WITH_SLOPES)}")
    if (count := state_of(model).program.results["outputs"].size) > limits.DIFFERENTIATED_OUTPUTS:
        if jacobian:
            raise InputError(
                f"the model has {count:,} outputs, and the limit for slopes is "
                f"{limits.DIFFERENTIATED_OUTPUTS}"
            )
        return ()
    return ("outputs", "low", "high") if suffix == ".fmu" else ("outputs",) * jacobian


def _level(model: Model, interval: float | None) -> float | None:
    if interval is None:
        return None
    level = real_number("interval", interval, positive=True, below=1)
    if model.task == "classification":
        return None
    if not state_of(model).has("std"):
        raise InputError("this model has no error bars, since no rows were held out of it: use fit")
    return level


def _interval_warnings(model: Model) -> Iterator[str]:
    if model.task == "classification":
        yield "a classifier has no error bars, so only the unfamiliar flag is added"
    if not state_of(model).has("novelty"):
        yield (
            "this model knows only each input's range, so its unfamiliar flag misses new "
            "combinations and missing inputs: fit it again with fit to find them"
        )
