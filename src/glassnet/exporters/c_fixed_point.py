"""C99 with integers only: what it prints differently, and what it tells its user."""

import numpy as np

from glassnet.exporters import fixed_arithmetic
from glassnet.exporters.c import CPrinter
from glassnet.exporters.fixed_arithmetic import CALLS, CURVES, LARGEST, MISSING_INPUT, FixedAffine
from glassnet.exporters.specification import ExportSpec
from glassnet.program.evaluation import Array
from glassnet.program.graph import Affine

_FUNCTION_BYTES = {
    "polynomial": 90,
    "integer_root": 100,
    "fixed_soft_clip": 250,
    "fixed_atan2": 110,
}


class FixedPointPrinter(CPrinter):
    constants = fixed_arithmetic  # for the template
    frame_bytes = 260

    def __init__(self, spec: ExportSpec) -> None:
        assert spec.fixed is not None
        self._spec, self.fixed = spec, spec.fixed
        super().__init__(spec.fixed.program, spec.precision)

    @property
    def needs(self) -> set[str]:
        called = self.schedule.needs
        return called.union(*(CALLS.get(name, ()) for name in called))

    @property
    def curves(self) -> dict[str, Array]:
        return {name: fixed_arithmetic.coefficients(name) for name in CURVES if name in self.needs}

    @property
    def markers(self) -> dict[float, Array]:
        """Each as every input would hold it. Where it does not fit, nothing stands for it."""
        used = {
            m: fixed_arithmetic.to_integers(m, self.fixed.input_bits) for m in self._spec.markers
        }
        return {m: np.where(abs(held) < LARGEST, held, MISSING_INPUT) for m, held in used.items()}

    def literal(self, number: float) -> str:
        return "INT32_MIN" if number == MISSING_INPUT else str(number)

    def call_text(self, function: str, *arguments: str) -> str:
        name = {"min": "minimum", "max": "maximum"}.get(function, function)
        return f"{name}({', '.join(arguments)})"

    def affine(self, layer: Affine) -> str:
        assert isinstance(layer, FixedAffine)
        tables = (
            self.table(layer, "weights", layer.weights.T.astype(np.int32)),
            self.table(layer, "shifts", layer.shifts.astype(np.int8)),
            self.table(layer, "biases", layer.biases.astype(np.int32)),
        )
        source = f"{self.name(layer.source)}, {layer.source.size}"
        return f"affine({source}, {', '.join(tables)}, {self.name(layer)}, {layer.size});"

    def code_bytes(self) -> int:
        functions = sum(_FUNCTION_BYTES.get(name, 50) for name in self.needs if name.islower())
        return (
            super().code_bytes()
            + 150
            + functions
            + 4 * sum(curve.size for curve in self.curves.values())
        )

    def uncounted(self) -> str:
        return "The compiler's routines for 64-bit integers are extra: on a Cortex-M0, up to 2 kB."
