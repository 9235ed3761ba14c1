"""How kernels are compiled and cached. Every compile option is here."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types import unliteral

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
    compiled = _dispatcher(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """A function that only kernels call. It is cached with them."""
    # Left unsaid, forceinline would be inherited from an inlined caller.
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=False))


def inlined(function: Function) -> Function:
    """A subroutine so small, or so hot, that calling it would cost more than running it."""
    return cast(Function, _dispatcher(function, no_cpython_wrapper=True, forceinline=True))


def inlined_view(function: Function) -> Function:
    """A subroutine that returns a view. Without the runtime, Numba itself must inline it."""
    return cast(Function, _dispatcher(function, inline="always"))


def _dispatcher(function: Callable[..., Any], **options: object) -> Any:
    return _Dispatcher(function, {}, {**_OPTIONS, **options}, pipeline_class=_Compiler)


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile a subroutine anew for every constant that is passed to it."""
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


class _Compiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        kind = _SubroutineLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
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


class _SubroutineLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Only the kernel's copy is ever run."""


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
        super()._optimize_final_module()


@cache
def _announce(message: str) -> None:
    logging.getLogger("glassnet").warning(message)


@cache
def _source_stamp() -> str:
    """Numba watches only a kernel's own file, and would miss an edit to a subroutine."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _FileForEachVariant(self.cache_path, self._impl.filename_base)


class _FileForEachVariant:
    """Numba's shared index can mix up two variants that two processes save at the same moment."""

    def __init__(self, folder: str, name: str) -> None:
        self._folder, self._name = folder, name

    def load(self, key: object) -> object:
        found = self._file(key).load(key)
        if found is None:
            _announce("Compiling the kernels for this processor. Later runs reuse them.")
        return found

    def save(self, key: object, compiled: object) -> None:
        with suppress(OSError):  # a full disk costs the next run a compile, not this run its result
            self._file(key).save(key, compiled)

    def _file(self, key: object) -> Any:
        variant = hashlib.sha256(repr((key, numba.config.BOUNDSCHECK)).encode()).hexdigest()
        return IndexDataCacheFile(self._folder, f"{self._name}.{variant[:12]}", _source_stamp())


class _NoCache(numba.core.caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> None:
        _announce(
            "Compiling the kernels for this processor. No cache folder is writable: "
            "set NUMBA_CACHE_DIR to one, and later runs will reuse them."
        )
