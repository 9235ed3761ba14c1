"""A workbook's sheets Weights and Steps: the model's constants, and the formulas that use them."""

from collections.abc import Iterable, Sequence
from math import isfinite
from types import MappingProxyType

import numpy as np

from glassnet.arrays import Floats
from glassnet.encoding.infix import InfixPrinter
from glassnet.encoding.operations import (
    MISSING,
    Elementwise,
    Expression,
    Gather,
    Leaf,
    MatrixProduct,
    Parameter,
    ReadCategory,
    ReadNumber,
    walk,
)
from glassnet.encoding.program import Stage
from glassnet.exporters.functions import FUNCTION_SYNTAX
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.worksheet import CellRange, FormulaCell, WorksheetWriter
from glassnet.model.blend import Member
from glassnet.network.backprop import forward
from glassnet.network.network import layers_of
from glassnet.tables.cells import folded


class FormulaWriter:
    """Writes each step's formulas, with the values that they have for one row of `slots`."""

    def __init__(self, spec: ExportSpec, steps: WorksheetWriter, weights: WorksheetWriter) -> None:
        self._spec, self._steps, self._weights = spec, steps, weights
        self._names = spec.feature_names

    def _step(self, label: str, formulas: Iterable[str], values: Floats) -> CellRange:
        found = values.ravel().tolist()
        return self._steps.add(
            label, (FormulaCell(*both) for both in zip(formulas, found, strict=True))
        )

    def labels(self) -> dict[int, CellRange]:
        """Each category's labels. The row above them has their numbers, from 1."""
        labelled = {k: given for k, given in enumerate(self._spec.inputs) if given.categories}
        if labelled:
            most = max(len(given.categories) for given in labelled.values())
            self._weights.heading("Categories", range(1, most + 1))
        return {
            slot: self._weights.add(given.name, [label for label, _ in given.categories], "right")
            for slot, given in labelled.items()
        }

    def inputs(
        self, typed: Sequence[str], labels: dict[int, CellRange], slots: Floats
    ) -> CellRange:
        """A number as it was typed, or a category's number; "" if it is missing."""
        self._steps.heading("Inputs", [given.name for given in self._spec.inputs])
        formulas = []
        for slot, cell in enumerate(typed):
            if slot in labels:
                # Not MATCH, for which * and ? in a label are wildcards.
                known = labels[slot].span()
                same = f"(LOWER(TRIM({known}))=LOWER(TRIM({cell})))"
                spellings = [str(label) for label, _ in self._spec.inputs[slot].categories]
                if len(set(map(folded, spellings))) < len(spellings):
                    # Case tells some labels apart, so another case counts only if one label fits.
                    exact = f"EXACT(TRIM({known}),TRIM({cell}))"
                    same = f"({exact}+{same}*(SUMPRODUCT(1*{same})=1)>0)"
                found = f"SUMPRODUCT(MAX({same}*(COLUMN({known})-1)))"
                formulas.append(f'IF({found}=0,"",{found})')
            else:
                markers = [f"{cell}={m!r}".upper() for m in self._spec.markers if isfinite(m)]
                gap = ",".join([f'TRIM({cell})=""', *markers])
                gap = f"OR({gap})" if markers else gap
                formulas.append(f'IF({gap},"",IF(ISNUMBER({cell}),{cell},NA()))')
        counted_from_1 = slots + [slot in labels for slot in range(len(typed))]
        return self._step("as numbers", formulas, counted_from_1)

    def outputs(self, inputs: CellRange, slots: Floats) -> tuple[CellRange, Floats]:
        spec, blend = self._spec, self._spec.blend
        values = blend.features.values(slots)
        features = self._features(inputs, slots, values)
        mean, total = None, np.zeros((1, blend.outputs))
        for count, member in enumerate(blend.members, 1):
            share, answers = self._network(f"Network {count}", member, features, values)
            total = total + member.share * member.network.predict(values[:, member.inputs])
            formulas = [
                f"{f'{mean[k]}+' if mean else ''}{share}*{answers[k]}" for k in range(answers.count)
            ]
            mean = self._step("weighted mean so far", formulas, total)
        assert mean is not None
        finished = spec.outputs_from_means(total)
        formulas = self._probabilities(mean, total) if spec.classes else self._targets(mean)
        self._steps.heading("Outputs", [output.name for output in spec.outputs])
        return self._step("result", formulas, finished), finished[0]

    def _features(self, inputs: CellRange, slots: Floats, values: Floats) -> list[str]:
        """Write each stage in turn, and return the cell of every feature."""
        features: list[str] = []
        for stage, positions in self._spec.blend.features.layout:
            title, names = f"Features: {stage.name}", self._names[positions]
            self._steps.heading(title, names)
            printer = _StagePrinter(stage, inputs, features, self._table(title, names, stage))
            # What a function or a matrix product reads gets a row of its own, innermost first.
            for node in reversed(list(walk(stage.formula))):
                if isinstance(node, MatrixProduct):
                    sources = stage.sources(node)
                    cells, taken = (features[k] for k in sources), values[:, sources]
                    printer.sources[node] = self._step("its features", cells, taken)
                elif isinstance(node, Elementwise) and node.function in FUNCTION_SYNTAX:
                    for argument in node.arguments:
                        if isinstance(argument, Elementwise):
                            label, formulas = f"before {node.function}", printer.formulas(argument)
                            found = stage.evaluate(argument, slots, values)
                            printer.written[argument] = self._step(label, formulas, found)
            formulas = printer.formulas(stage.formula)
            features += self._step("features", formulas, values[:, positions]).cells()
        return features

    def _table(self, title: str, names: list[str], stage: Stage) -> dict[str, list[str]]:
        """Write a stage's constants, and return each column's cells, or a matrix's rows."""
        constants = {name: cells for name, cells in stage.table.items() if cells.dtype.kind == "f"}
        references = {}
        if scalars := [name for name, cells in constants.items() if cells.ndim == 1]:
            self._weights.heading(title, [name.replace("_", " ") for name in scalars])
            table = np.column_stack([constants[name] for name in scalars])
            rows = list(map(self._weights.add, names, table))
            references = {name: [row[k] for row in rows] for k, name in enumerate(scalars)}
        for name, matrix in constants.items():
            if matrix.ndim == 2:
                self._weights.heading(f"{title}, {name}")
                references[name] = [row.span() for row in map(self._weights.add, names, matrix)]
        return references

    def _network(
        self, name: str, member: Member, features: list[str], values: Floats
    ) -> tuple[str, CellRange]:
        title = f"{name} ({'-'.join(map(str, member.network.sizes))})"
        sources = [self._names[k] for k in member.inputs]
        self._steps.heading(title, sources)
        self._weights.heading(title)
        share = self._weights.add("share", [member.share])[0]
        taken = values[:, member.inputs]
        row = self._step("its features", (features[k] for k in member.inputs), taken)
        layers = layers_of(member.network)
        for depth, (layer, seen) in enumerate(zip(layers, forward(layers, taken), strict=True), 1):
            label = f"layer {depth}, {layer.activation}"
            self._weights.add(label, ["bias", *sources], "legend", "remark")
            sources = [f"neuron {k}" for k in range(1, len(layer.biases) + 1)]
            table = np.column_stack([layer.biases, layer.weights.T])
            neurons = list(map(self._weights.add, sources, table))
            sums = (f"{own[0]}+SUMPRODUCT({own.span(1)},{row.span()})" for own in neurons)
            row = self._step(f"layer {depth}, sums", sums, seen.sums)
            if layer.activation == "softmax":
                formulas = [f"EXP(MAX({z}-MAX({row.span()}),-700))" for z in row.cells()]
                powers = np.exp(seen.sums - seen.sums.max())
                row = self._step(f"layer {depth}, powers", formulas, powers)
                formulas = [f"{power}/SUM({row.span()})" for power in row.cells()]
            else:
                formulas = [
                    FUNCTION_SYNTAX[layer.activation].spreadsheet.format(z) for z in row.cells()
                ]
            if layer.activation != "identity":
                row = self._step(label, formulas, seen.values)
        return share, row

    def _targets(self, mean: CellRange) -> list[str]:
        blend, formulas = self._spec.blend, []
        self._weights.heading("Targets", ["center", "scale"])
        for k, output in enumerate(self._spec.outputs):
            own = self._weights.add(output.name, [blend.centers[k], blend.scales[k]])
            formulas.append(f"{own[0]}+{own[1]}*{mean[k]}")
        return formulas

    def _probabilities(self, mean: CellRange, values: Floats) -> list[str]:
        floors = (f"MAX({cell},1E-300)" for cell in mean.cells())
        positive = self._step("the mean, kept above 0", floors, np.maximum(values, 1e-300))
        formulas = []
        for _, first, count, _ in self._spec.classes:
            if count == 1:
                formulas += [f"1-MIN({positive[first]},1)", f"MIN({positive[first]},1)"]
            else:
                total = f"SUM({positive.span(first, first + count)})"
                formulas += [f"{positive[k]}/{total}" for k in range(first, first + count)]
        return formulas


class _StagePrinter(InfixPrinter):
    """Prints the parts of a stage's formula, with a cell's formula for each of its features."""

    operators = MappingProxyType({"add": "+", "subtract": "-", "multiply": "*", "divide": "/"})

    def __init__(
        self, stage: Stage, inputs: CellRange, features: list[str], constants: dict[str, list[str]]
    ) -> None:
        self._stage, self._inputs, self._features = stage, inputs, features
        self._constants, self._row = constants, 0
        self.written: dict[Expression, CellRange] = {}  # the parts that have cells already
        self.sources: dict[MatrixProduct, CellRange] = {}

    def formulas(self, node: Expression) -> list[str]:
        formulas = []
        for row in range(self._stage.count):
            self._row = row
            formulas.append(self.format(node))
        return formulas

    def format(self, node: Expression, least_precedence: int = 0) -> str:
        cells = self.written.get(node)
        return cells[self._row] if cells else super().format(node, least_precedence)

    def call(self, node: Elementwise) -> str:
        return FUNCTION_SYNTAX[node.function].spreadsheet.format(*map(self.format, node.arguments))

    def leaf(self, node: Leaf) -> str:
        table, constants, row = self._stage.table, self._constants, self._row
        match node:
            case Parameter(column):
                return constants[column][row]
            case ReadNumber(slot, fill):
                x = self._inputs[table[slot][row]]
                return f'IF({x}="",{constants[fill][row]},{x})'
            case ReadCategory(slot, category, fill):
                x, index = self._inputs[table[slot][row]], table[category][row]
                holds = "0" if index == MISSING else f"IF({x}={index + 1},1,0)"
                return f'IF({x}="",{constants[fill][row]},{holds})'
            case Gather(source):
                return self._features[int(table[source][row])]
            case MatrixProduct(weights):
                return f"SUMPRODUCT({constants[weights][row]},{self.sources[node].span()})"
