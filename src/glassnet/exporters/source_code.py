"""Print the features' formulas and the activations as expressions of C, Python or JavaScript."""

from collections.abc import Callable
from dataclasses import dataclass

from glassnet.encoding.infix import InfixPrinter
from glassnet.encoding.operations import (
    Elementwise,
    Gather,
    Leaf,
    MatrixProduct,
    Parameter,
    ReadCategory,
    ReadNumber,
)
from glassnet.encoding.program import Stage
from glassnet.exporters.functions import FUNCTION_SYNTAX, FunctionSyntax


@dataclass(frozen=True)
class Language:
    """How a language writes each primitive operation, in a loop over the rows of a table."""

    function: Callable[[FunctionSyntax], str]  # picks this language's form of a function
    cell: str  # the current row's entry in the column {}
    read_number: str
    read_category: str
    matrix_product: str
    infinity: str
    float_suffix: str = ""

    def call(self, function: str, *arguments: str) -> str:
        return self.function(FUNCTION_SYNTAX[function]).format(*arguments, f=self.float_suffix)

    def formula(self, stage: Stage) -> str:
        return _CodePrinter(self, stage).format(stage.formula)


class _CodePrinter(InfixPrinter):
    def __init__(self, language: Language, stage: Stage) -> None:
        self._language, self._stage = language, stage

    def call(self, node: Elementwise) -> str:
        return self._language.call(node.function, *map(self.format, node.arguments))

    def leaf(self, node: Leaf) -> str:
        language, cell = self._language, self._language.cell.format
        match node:
            case Parameter(column):
                return cell(column)
            case ReadNumber(slot, fill):
                return language.read_number.format(cell(slot), cell(fill))
            case ReadCategory(slot, category, fill):
                return language.read_category.format(cell(slot), cell(category), cell(fill))
            case Gather(source):
                return f"features[{cell(source)}]"
            case MatrixProduct(weights, start):
                sources = self._stage.sources(node)
                return language.matrix_product.format(
                    cell(weights), start=start, stop=sources.stop, count=len(sources)
                )
