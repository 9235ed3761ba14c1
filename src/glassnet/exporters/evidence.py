"""Test vectors: cases with their expected results, and a self-test to run on the target machine."""

import csv
import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassnet.arrays import Floats
from glassnet.exporters.fixed_arithmetic import to_integers
from glassnet.exporters.identifiers import c_prefix
from glassnet.exporters.rounding_error import coarse_precision, spreads
from glassnet.exporters.sampling import rows_beyond_range, rows_in_range
from glassnet.exporters.source_code import CodePrinter
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import render_template
from glassnet.model.model import without_notes
from glassnet.program.evaluation import Array, run

_WITHIN, _BEYOND = 16, 4  # cases, by where they lie
_DRAWN = 200  # of each kind, from which the cases are picked and the spreads are measured
_TOLERANCES = {"float64": 1e-8, "float32": 1e-5}  # of a target's spread, at least
_MARGIN = 8  # times the rounding measured here, since another machine rounds in its own way


class Vectors(NamedTuple):
    """A row a case. The results are the outputs and, beside them, any bounds and flag."""

    inputs: Array
    expected: Array
    tolerances: Array


def vectors_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}_vectors.csv")


def self_test_path(path: Path) -> Path:
    ending = "_onnx_test.py" if path.suffix.lower() == ".onnx" else f"_test{path.suffix}"
    return path.with_name(path.stem + ending)


def render(spec: ExportSpec, path: Path, code: CodePrinter | None) -> dict[Path, bytes]:
    """`code` prints the numbers of the self-test, if the format can have one."""
    vectors = make_vectors(spec)
    files = {vectors_path(path): _table(spec, vectors)}
    if code:
        files[self_test_path(path)] = render_template(
            f"self_test{path.suffix.lower()}.jinja",
            spec=spec,
            code=code,
            vectors=vectors,
            path=path,
            own_path=self_test_path(path),
            prefix=c_prefix(path.stem),
        )
    return files


def make_vectors(spec: ExportSpec) -> Vectors:
    """The model itself gives what is expected. Fixed point must give its integers exactly."""
    within, beyond = rows_in_range(spec, _DRAWN, seed=2), rows_beyond_range(spec, _DRAWN, seed=2)
    slots = np.vstack([within, beyond])
    slots = slots[~np.isin(slots, spec.markers).any(axis=1)]
    picked = np.r_[: _DRAWN : _DRAWN // _WITHIN][:_WITHIN].tolist() + list(range(-_BEYOND, 0))
    if spec.fixed:
        expected = np.hstack(list(spec.fixed.run_integers(slots[picked]).values()))
        inputs = to_integers(slots[picked], spec.fixed.input_bits)
        return Vectors(inputs, expected, np.zeros_like(expected))

    slots = slots.astype(spec.precision).astype(np.float64)
    exact, units = _model_results(spec, slots[picked]), spreads(spec, within)
    precision = coarse_precision(spec)
    computed = precision.run(slots[picked]) if precision else run(spec.program, slots[picked])
    tolerances, agrees = [], np.ones(len(picked), bool)
    for name, wanted in exact.items():
        if name == "unfamiliar":  # on the edge of a range, rounding decides
            agrees = (computed[name] > 0).ravel() == wanted.ravel()
            tolerances.append(np.zeros_like(wanted))
            continue
        scales = np.median(units, axis=0) + np.abs(wanted - np.median(wanted, axis=0))
        measured = (np.abs(computed[name] - wanted) / scales).max(axis=0) if precision else 0
        shares = np.maximum(_MARGIN * measured, _TOLERANCES[spec.precision])
        tolerances.append(shares * scales + 4 * np.finfo(spec.precision).eps * np.abs(wanted))
    rounded = np.vectorize(lambda number: float(f"{number:.2g}"))(np.hstack(tolerances))
    return Vectors(slots[picked][agrees], np.hstack(list(exact.values()))[agrees], rounded[agrees])


def _model_results(spec: ExportSpec, slots: Floats) -> dict[str, Floats]:
    columns: dict[str, Any] = {}
    for given, values in zip(spec.inputs, slots.T, strict=True):
        labels = {index: label for index, (label, _) in enumerate(given.categories)}
        columns[given.name] = np.array(list(map(labels.get, values)), object) if labels else values
    model, X = without_notes(spec.model), pd.DataFrame(columns)
    computed = model.predict(X) if model.classes is None else model.predict_proba(X)
    results = {"outputs": np.hstack(computed) if isinstance(computed, list) else computed}
    if spec.level:
        results["low"], results["high"] = model.interval(X, spec.level)
    if "unfamiliar" in spec.program.results:
        results["unfamiliar"] = model.unfamiliar(X)
    return {
        name: np.reshape(result, (len(X), -1)).astype(float) for name, result in results.items()
    }


def _table(spec: ExportSpec, vectors: Vectors) -> bytes:
    results = [name for result in spec.program.results for name in spec.columns(result)]
    names = [*spec.model.inputs, *results, *(f"{name}_tolerance" for name in results)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    # A spreadsheet would run a name that starts as a formula does.
    writer.writerow("'" * name.startswith(tuple("=+-@\t\r")) + name for name in names)
    for row in np.hstack(vectors).tolist():
        writer.writerow("" if np.isnan(cell) else repr(cell).removesuffix(".0") for cell in row)
    return text.getvalue().encode()
