"""Treat subnormal numbers as 0 while a kernel trains.

What decays for ever, as the weights of an idle unit do, reaches them, and x86 then crawls. Other
processors do not, and are left as they are.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from glassnet.kernels.compiling import inlined
from glassnet.kernels.vector import instruction

_FLUSH_TO_ZERO, _DENORMALS_ARE_ZERO = 1 << 15, 1 << 6  # in x86's control register, MXCSR


def _move_control(context: Any, builder: Any, name: str, slot: Any) -> None:
    if context.codegen().magic_tuple()[0].startswith("x86_64"):
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.x86.sse.{name}")
        builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])


@instruction
def _get_mode(_: Any) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        slot = cgutils.alloca_once_value(builder, cgutils.int32_t(0))
        _move_control(context, builder, "stmxcsr", slot)
        return builder.load(slot)

    return types.int32(), emit


@instruction
def set_mode(_: Any, mode: Any) -> Any:
    """Of this thread's floating-point arithmetic."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        _move_control(context, builder, "ldmxcsr", cgutils.alloca_once_value(builder, values[0]))

    return types.void(types.int32), emit


@inlined
def flush_subnormals() -> int:
    """Return the mode as it was, which the kernel must set again before it returns."""
    mode: int = _get_mode()
    set_mode(mode | _FLUSH_TO_ZERO | _DENORMALS_ARE_ZERO)
    return mode
