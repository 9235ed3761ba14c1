"""Turn a graph into instructions for the kernels. Importing this loads the compiler."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from glassnet.arrays import Floats, Ints
from glassnet.kernels import interpreter
from glassnet.kernels.block import aligned_zeros, padded, realigned
from glassnet.kernels.interpreter import BLOCK_ROWS, FUNCTION_CODES, INSTRUCTION, SPARE_LINES
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Constant,
    Elementwise,
    Gather,
    Inputs,
    Reduction,
    Value,
    concatenate,
    needed_for,
)

_LEAST_BLOCK_ROWS = 6  # fewer are quicker one at a time
_MOST_BLOCK_LINES = 200_000  # more would take too much memory as a block


class CompiledProgram:
    """Like an `Evaluator`, in the kernels."""

    def __init__(self, results: Sequence[Value]) -> None:
        assembler, ends = _Assembler(), np.cumsum([result.size for result in results]).tolist()
        assembler.add_graph(concatenate(results))
        self._lines, self._columns = assembler.lines, list(map(slice, [0, *ends], ends))
        numbers = np.concatenate([*assembler.numbers, np.zeros(SPARE_LINES)])
        self._tables = (
            np.array(assembler.steps, INSTRUCTION),
            realigned(numbers),
            np.concatenate([*assembler.indices, np.zeros(0, np.int64)]),
        )

    def __call__(self, slots: Floats) -> list[Floats]:
        results = np.empty((len(slots), self._columns[-1].stop))
        slots = np.array(slots, np.float64, order="C")  # one layout, so that it compiles once
        if len(slots) < _LEAST_BLOCK_ROWS or self._lines > _MOST_BLOCK_LINES:
            work: Floats = np.zeros(self._lines)
            width = 1
        else:
            work, width = aligned_zeros((self._lines * BLOCK_ROWS,)), BLOCK_ROWS
        interpreter.run_instructions(*self._tables, work, width, slots, results)
        return [results[:, columns] for columns in self._columns]


class _Assembler:
    """Gives each value its lines of the workspace, and takes them back after their last use."""

    def __init__(self) -> None:
        self.steps: list[tuple[int, ...]] = []
        self.numbers: list[Floats] = []
        self.indices: list[Ints] = []
        self.lines = self._number_count = self._index_count = 0
        self._starts: dict[Value, int] = {}
        self._free: dict[int, list[int]] = defaultdict(list)  # first lines, by size
        self._weight_tables: dict[object, int] = {}

    def add_graph(self, result: Value) -> None:
        values = [value for value in needed_for([result]) if not isinstance(value, Constant)]
        uses = Counter(argument for value in values for argument in value.arguments)
        for value in values:
            uses.subtract(value.arguments)
            spent = [part for part in dict.fromkeys(value.arguments) if not uses[part]]
            spent = [part for part in spent if not isinstance(part, Constant)]
            if isinstance(value, Elementwise):
                self._add_elementwise(value, spent)
                continue
            self._add(value, self._starts.setdefault(value, self._allocate(value.size)))
            for part in spent:
                self._free[part.size].append(self._starts[part])
        self._emit(interpreter.WRITE, self._starts[result], result.size)

    def _add(self, value: Value, target: int) -> None:
        match value:
            case Inputs():
                self._emit(interpreter.READ, target, value.size)
            case Gather():
                self._gather(target, self._starts[value.source] + value.indices)
            case Concatenation():
                lines = [self._starts[part] + np.arange(part.size) for part in value.arguments]
                self._gather(target, np.concatenate(lines))
            case Affine():
                self._fill(target, value.biases)
                source, table = self._starts[value.source], self._weights(value.weights)
                fields = {"table": table, "count": value.source.size, "source": source}
                self._emit(interpreter.PRODUCT, target, value.size, **fields)
            case Reduction():
                source, function = self._starts[value.source], FUNCTION_CODES[value.function]
                fields = {"function": function, "count": value.run, "source": source}
                self._emit(interpreter.REDUCE, target, value.size, **fields)

    def _add_elementwise(self, value: Elementwise, spent: list[Value]) -> None:
        """It may work in place."""
        operands = np.zeros((interpreter.MOST_ARGUMENTS, 3), np.int64)
        for operand, argument in zip(operands, value.arguments, strict=False):
            if isinstance(argument, Constant):
                operand[:] = self._table(argument.values), argument.size > 1, True
            else:
                operand[:] = self._starts[argument], argument.size > 1, False
        for part in spent:
            self._free[part.size].append(self._starts[part])
        target = self._starts[value] = self._allocate(value.size)
        fields = {
            "function": FUNCTION_CODES[value.function],
            "table": self._index(operands.ravel()),
        }
        self._emit(interpreter.ELEMENTWISE, target, value.size, **fields)

    def _allocate(self, size: int) -> int:
        if self._free[size]:
            return self._free[size].pop()
        self.lines += size + SPARE_LINES
        return self.lines - size - SPARE_LINES

    def _emit(self, operation: int, target: int, size: int, **fields: int) -> None:
        fields |= {"operation": operation, "target": target, "size": size}
        self.steps.append(tuple(fields.get(name, 0) for name in INSTRUCTION.names or ()))

    def _fill(self, target: int, constants: Floats) -> None:
        self._emit(interpreter.FILL, target, len(constants), table=self._table(constants))

    def _gather(self, target: int, lines: Ints) -> None:
        self._emit(interpreter.GATHER, target, len(lines), table=self._index(lines))

    def _index(self, indices: Ints) -> int:
        self.indices.append(indices.astype(np.int64))
        self._index_count += len(indices)
        return self._index_count - len(indices)

    def _weights(self, matrix: Floats) -> int:
        """A Jacobian has a view of the same matrix for each result, and one copy serves them."""
        key = matrix.ctypes.data, matrix.shape, matrix.strides
        if key not in self._weight_tables:
            self._weight_tables[key] = self._table(matrix.ravel())
        return self._weight_tables[key]

    def _table(self, numbers: Floats) -> int:
        """It starts on a whole vector, since one that straddles two cache lines loads slowly."""
        room = padded(len(numbers), np.float64)
        self.numbers += [numbers, np.zeros(room - len(numbers))]
        self._number_count += room
        return self._number_count - room
