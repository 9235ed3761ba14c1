"""Build an ONNX graph a node at a time, from operators that runtimes compute exactly in double."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Operand = str | ArrayLike  # a tensor's name, or a constant


class GraphBuilder:
    """Calling it adds a node, and returns the name of that node's result."""

    def __init__(self, onnx: Any, precision: str) -> None:
        self.onnx, self.dtype = onnx, np.dtype(precision)
        self.real = onnx.helper.np_dtype_to_tensor_dtype(self.dtype)
        self.scope = ""  # starts each name, so that a viewer shows what a node belongs to
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        # onnxruntime's optimiser drops a step whose one constant is 0 or 1 once rounded to
        # float32, even in a graph of doubles. These forms give the same result, and survive.
        if operator in ("Add", "Sub") and any(_rounds_to(0, part) for part in operands):
            first, second = operands
            if operator == "Sub":
                second = self("Neg", second) if isinstance(second, str) else np.negative(second)
            return self("Sum", first, second)
        if operator in ("Mul", "Div") and any(_rounds_to(1, part) for part in operands):
            doubled = [part if isinstance(part, str) else np.multiply(part, 2) for part in operands]
            is_divisor = operator == "Div" and isinstance(operands[0], str)
            return self("Mul", self(operator, *doubled), 2 if is_divisor else 0.5)
        inputs = [part if isinstance(part, str) else self.constant(part) for part in operands]
        name = f"{self.scope}/{operator}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: ArrayLike, dtype: Any = None) -> str:
        name = f"{self.scope}/constant_{len(self.constants)}"
        with np.errstate(over="ignore"):
            array = np.array(values, dtype or self.dtype)
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def gather(self, tensor: str, columns: ArrayLike) -> str:
        return self("Gather", tensor, self.constant(columns, np.int64), axis=1)

    def logistic(self, z: str) -> str:
        """Not Sigmoid, which runtimes approximate, and for which some have no double."""
        exponent = self("Min", self("Neg", z), 700 if self.dtype == np.float64 else 87)
        return self("Div", 1, self("Add", 1, self("Exp", exponent)))

    def indicator(self, x: str, category: ArrayLike, fill: Operand) -> str:
        holds = self("Equal", x, np.where(np.less(category, 0), np.nan, category))
        return self("Where", self("Equal", x, x), self("Cast", holds, to=self.real), fill)

    def atan2(self, y: str, x: str) -> str:
        """Runtimes have Atan only for float, so a Newton step gives the other digits."""
        across, up = self("Abs", x), self("Abs", y)
        larger = self("Max", self("Max", across, up), np.finfo(self.dtype).tiny)
        ratio = self("Div", self("Min", across, up), larger)
        rough = self("Atan", self("Cast", ratio, to=self.onnx.TensorProto.FLOAT))
        angle = self("Cast", rough, to=self.real)
        sine, cosine = self("Sin", angle), self("Sin", self("Add", angle, np.pi / 2))
        gap = self("Sub", self("Mul", ratio, cosine), sine)
        angle = self("Add", angle, self("Div", gap, self("Add", cosine, self("Mul", ratio, sine))))
        angle = self("Where", self("Less", across, up), self("Sub", np.pi / 2, angle), angle)
        angle = self("Where", self("Less", x, 0), self("Sub", np.pi, angle), angle)
        return self("Where", self("Less", y, 0), self("Neg", angle), angle)

    def soft_clip(self, u: str, low: Operand, high: Operand, softness: Operand) -> str:
        """Asinh is spelt out, since runtimes lack it for double."""
        clipped = self("Min", self("Max", u, low), high)
        excess = self("Div", self("Sub", u, clipped), softness)
        size = self("Abs", excess)
        capped = self("Min", size, 1e15)  # its square must not overflow; from here √(x² + 1) is x
        root = self("Max", size, self("Sqrt", self("Add", self("Mul", capped, capped), 1)))
        gain = self("Mul", self("Log", self("Add", size, root)), softness)
        return self("Add", clipped, self("Mul", self("Sign", excess), gain))


def _rounds_to(number: int, operand: Operand) -> bool:
    """Whether it is a single constant that differs from this number, but not in float32."""
    if isinstance(operand, str) or np.size(operand) != 1:
        return False
    value = np.asarray(operand, np.float64).ravel()[0]
    with np.errstate(over="ignore"):
        return bool(value != number and np.float32(value) == number)
