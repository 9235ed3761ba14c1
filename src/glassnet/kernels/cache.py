"""Compiled kernels on disk: a file for each variant, which is used only if its checksum fits."""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

from glassnet import __version__
from glassnet.errors import InputError
from glassnet.files import replacing

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _Cache(function)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return _NoCache()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _FileForEachVariant(Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: object, context: Any) -> Any:
        """Numba would first import all that it needs to compile, which takes most of a second."""
        compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce("Compiling the kernels for this processor. Later runs reuse them.")
        return compiled

    def awaits(self, signature: object, context: Any) -> bool:
        """Whether this variant is missing, and could be added by another process."""
        return self._cache_file.read(self._index_key(signature, context.codegen())) is None


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> None:
        _announce(
            "Compiling the kernels for this processor. No cache folder is writable: "
            "set NUMBA_CACHE_DIR to one, and later runs will reuse them."
        )

    def awaits(self, signature: object, context: object) -> bool:
        return False


class _FileForEachVariant:
    """Numba would run damaged code, and its shared index can mix up two processes' variants."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name

    def read(self, key: object) -> bytes | None:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(key, content):
                return content
        return None

    def load(self, key: object) -> object:
        content = self.read(key)
        return None if content is None else pickle.loads(content)

    def save(self, key: object, compiled: object) -> None:
        content = dumps(compiled)
        # A full disk costs the next run a compile, not this run its result.
        with suppress(OSError, InputError), replacing(self._path(key)) as draft:
            draft.write_bytes(_checksum(key, content) + content)

    def _path(self, key: object) -> Path:
        return self._folder / f"{self._name}.{hashlib.sha256(_variant(key)).hexdigest()[:12]}.nbc"


def _variant(key: object) -> bytes:
    return repr((key, numba.config.BOUNDSCHECK)).encode()


def _checksum(key: object, content: bytes) -> bytes:
    return hashlib.sha256(_build_stamp() + _variant(key) + content).digest()


@cache
def _build_stamp() -> bytes:
    """Numba watches only a kernel's own file, and would miss an edit to a subroutine."""
    sources = [source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py"))]
    if getattr(sys, "frozen", False):  # an app has no sources, so its build stands for them
        built = Path(sys.executable).stat()
        sources.append(f"{__version__} {built.st_size} {built.st_mtime_ns}".encode())
    versions = f"{numba.__version__} {llvmlite.__version__}".encode()
    return hashlib.sha256(b"".join([versions, *sources])).digest()


@cache
def _announce(message: str) -> None:
    logging.getLogger("glassnet").warning(message)
