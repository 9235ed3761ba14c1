"""Cut a program into steps: the values that are stored, each with a name. The rest are inlined."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

from glassnet.exporters.identifiers import UniqueIdentifiers
from glassnet.program.graph import (
    Affine,
    Concatenation,
    Elementwise,
    Gather,
    Inputs,
    Label,
    Program,
    Reduction,
    Value,
    needed_for,
)

# The functions of the exported code, with the results that each gives.
ENTRY_POINTS = {
    "predict": ("outputs",),
    "interval": ("low", "high"),
    "unfamiliar": ("unfamiliar",),
    "jacobian": ("slopes",),
    "deviations": ("std", "curve_std"),
}
_FOLDED = defaultdict(lambda: "total", min="least", max="greatest")


class Schedule:
    """`repeating` are the functions whose arguments the format writes out more than once."""

    def __init__(self, program: Program, repeating: Collection[str] = ()) -> None:
        self.program, self._repeating = program, repeating
        self.values = program.values
        self.users: dict[Value, list[Value]] = defaultdict(list)
        for value in self.values:
            for argument in value.arguments:
                self.users[argument].append(value)
        # A value with no label belongs to the first one that it helps to compute.
        self.owners: dict[Value, Label] = {}
        for value in reversed(self.values):
            self.owners[value] = value.label or self.owners[self.users[value][0]]
        self.identifiers = UniqueIdentifiers()
        stored = sorted(filter(self._is_stored, self.values), key=lambda value: not value.label)
        self.names = {value: self.identifiers.new(*self._words(value)).lower() for value in stored}

    @property
    def entry_points(self) -> dict[str, list[Value]]:
        results = self.program.results
        return {
            name: [results[part] for part in parts]
            for name, parts in ENTRY_POINTS.items()
            if parts[0] in results
        }

    @property
    def needs(self) -> set[str]:
        """The functions in use, and the names of the kinds of value, such as "Affine"."""
        functions = {v.function for v in self.values if isinstance(v, Elementwise | Reduction)}
        return functions | {type(value).__name__ for value in self.values}

    def steps(self, results: Iterable[Value]) -> list[Value]:
        """The stored values that these results need, in order, without the inputs."""
        return [v for v in needed_for(results) if v in self.names and not isinstance(v, Inputs)]

    def sections(self, steps: Iterable[Value]) -> list[tuple[str, list[Value]]]:
        runs = groupby(steps, lambda step: self.owners[step].section)
        return [(title, list(run)) for title, run in runs]

    def reads(self, value: Value) -> Iterator[Value]:
        """The stored values that appear in the formula of this one."""
        for argument in value.arguments:
            yield from [argument] if argument in self.names else self.reads(argument)

    def activation_of(self, sums: Value) -> Value | None:
        """The step that applies an activation to these sums, if nothing else reads them."""
        if not isinstance(sums, Affine) or sums.label:
            return None
        value: Value = sums
        while value is sums or value not in self.names:
            value, *others = self.users[value]
            if others or not isinstance(value, Elementwise) or value.size != sums.size:
                return None
        return value if set(self.reads(value)) == {sums} else None

    def _is_stored(self, value: Value) -> bool:
        users = self.users[value]
        if value.label or isinstance(value, Affine | Concatenation | Reduction):
            return True
        if any(isinstance(user, Affine | Gather | Reduction) for user in users):
            return True
        if not isinstance(value, Elementwise):
            return False
        return len(users) > 1 or (
            isinstance(user := users[0], Elementwise)
            and (user.size > value.size or user.function in self._repeating)
        )

    def _words(self, value: Value) -> list[str]:
        name, user = self.owners[value].name, next(iter(self.users[value]), None)
        if value.label:
            return [name]
        if isinstance(value, Affine | Reduction):
            return [name, _FOLDED[value.function] if isinstance(value, Reduction) else "sums"]
        return [name, "inputs" if isinstance(user, Affine) else "terms"]
