"""What a workbook shows of a prediction, on its front sheet and for each of its cases."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.workbook_formulas import FormulaPrinter
from glassnet.program.evaluation import Array
from glassnet.program.graph import Value


class ShownResult(NamedTuple):
    name: str
    formula: str
    value: object  # for the first row of the inputs
    style: str


def result_names(spec: ExportSpec) -> list[str]:
    """In the order of `shown_results`."""
    names: list[str] = []
    by_output = zip(*(spec.columns(end) for end in _ends(spec)), strict=True)
    for target in spec.state.schema.targets:
        names += [target.name] if target.categories else []
        names += chain(*islice(by_output, len(target.categories or [target])))
    return names + ["unfamiliar"] * ("unfamiliar" in spec.program.results)


def _ends(spec: ExportSpec) -> list[str]:
    return [result for result in spec.program.results if result != "unfamiliar"]


def shown_results(
    spec: ExportSpec, printer: FormulaPrinter, values: dict[Value, Array]
) -> Iterator[ShownResult]:
    def shown(result: str, index: int, style: str) -> ShownResult:
        step = spec.program.results[result]
        name, value = spec.columns(result)[index], float(values[step][0, index])
        return ShownResult(name, printer.stored(step, index), value, style)

    results, first = spec.program.results, 0
    for index, target in enumerate(spec.state.schema.targets):
        if classes := target.categories:
            places = range(first, first + len(classes))
            likeliest = classes[values[results["outputs"]][0, places].argmax()]
            yield ShownResult(target.name, printer.likeliest(index, first), likeliest, "result")
            yield from (shown("outputs", k, "probability") for k in places)
            first = places.stop
        else:
            style = _number_style(spec, index)
            yield from (shown(end, index, style) for end in _ends(spec))
    if "unfamiliar" in results:
        name, cell, value, style = shown("unfamiliar", 0, "result")
        yield ShownResult(name, f"{cell}>0", bool(value), style)


def _number_style(spec: ExportSpec, target: int) -> str:
    """Five digits of the target's spread. A logarithm has no one spread."""
    decoder = spec.state.decoder
    transform, place = decoder.layout[target]
    decimals = max(0, 4 - int(np.floor(np.log10(transform.period or decoder.scales[place.start]))))
    return "result" if transform.log or decimals > 8 else f"{decimals} decimals"
