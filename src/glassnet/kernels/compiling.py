"""How kernels are compiled. Every compile option is here."""

import gc
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.types import unliteral

from glassnet.kernels.cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",  # 1 / 0 is infinite, not an exception
    "_nrt": False,  # no runtime: a kernel that tried to allocate would not compile
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """A kernel that Python calls: compiled at its first use, and kept on disk."""
    compiled = _Kernel(function, {}, _OPTIONS.copy(), pipeline_class=_Compiler)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A function that only kernels call. It is cached with them."""
    return _subroutine(function, forceinline=False)  # or an inlined caller would pass its own on


def inlined(function: Function) -> Function:
    """A subroutine so small, or so hot, that calling it would cost more than running it."""
    return _subroutine(function, forceinline=True)


def inlined_view(function: Function) -> Function:
    """A subroutine that returns a view. Without the runtime, Numba itself must inline it."""
    return _subroutine(function, inline="always")


def _subroutine(function: Function, **options: object) -> Function:
    options |= _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, _Subroutine(function, {}, options, pipeline_class=_Compiler))


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        """Compiling makes millions of objects, which the garbage collector would keep visiting."""
        with global_compiler_lock:
            was_enabled = gc.isenabled()
            gc.disable()
            try:
                return super().compile(signature)
            finally:
                if was_enabled:
                    gc.enable()


class _Subroutine(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile a subroutine anew for every constant that is passed to it."""
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)

    def add_overload(self, compiled: Any) -> None:
        """It has no machine code, so any new object serves as the key by which callers find it."""
        compiled = compiled._replace(entry_point=object())
        self.targetctx.insert_user_function(
            compiled.entry_point, compiled.fndesc, [compiled.library]
        )
        self.overloads[tuple(compiled.signature.args)] = compiled


class _Flags(Flags):  # type: ignore[misc]
    """Numba compares flags for each operator that it types, which took an eighth of a compile."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Flags) and self._values == other._values

    def __hash__(self) -> int:
        return len(self._values)


class _Compiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        flags = self.state.flags = _Flags(self.state.flags)
        flags.no_compile = flags.no_cpython_wrapper
        kind = _SubroutineLibrary if flags.no_compile else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """Numba would optimise and assemble a subroutine again within every caller, at every level.

    Here a library only notes the subroutines that it needs, and the kernel takes each in once.
    """

    subroutines: tuple["_SubroutineLibrary", ...] = ()  # each after those that it calls

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, _SubroutineLibrary):
            self.subroutines = tuple(
                dict.fromkeys([*self.subroutines, *library.subroutines, library])
            )
        else:
            super().add_linking_library(library)

    def add_ir_module(self, module: Any) -> None:
        """The loops are vectorised by hand. Unrolling and copying them only slows the compile."""
        for function in module.functions:
            if not function.is_declaration:
                function.attributes.add("optsize")
                if "alwaysinline" not in function.attributes:
                    function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        """The kernel's one optimisation, of all its functions together, does this too."""
        module.data_layout = self._codegen._data_layout


class _SubroutineLibrary(_Library):
    """Only the kernel's copy is ever run, so this one is neither optimised nor assembled."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        for library in reversed(self.subroutines):  # LLVM takes in only what is already called
            JITCodeLibrary.add_linking_library(self, library)
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Once subroutines are private, LLVM passes each only the tuple fields that it uses."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)
