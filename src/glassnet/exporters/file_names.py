"""Refuse a file's name under which the export could not be used, and offer a better one."""

import re
from pathlib import Path

from glassnet.errors import InputError
from glassnet.exporters.identifiers import c_prefix

# Those of standard C, and those that the usual C libraries or Arduino include unasked.
_C_HEADERS = """
    assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign
    stdarg stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string tgmath
    threads time uchar wchar wctype
    alloca arduino endian fcntl features malloc memory newlib pthread sched strings unistd
"""
# Its keywords, and what the export and its self-test call or define.
_MATLAB_NAMES = """
    arguments break case catch classdef continue do else elseif end endfor endfunction endif
    endswitch endwhile enumeration events for function global if methods otherwise parfor persistent
    properties return spmd switch try until unwind_protect while
    abs all any asinh atan2 double error exp fprintf full hypot isempty islogical ismatrix ismember
    isnan isnumeric isreal log max min nargout permute reshape sin size sqrt sum tanh zeros Inf NaN
    each_run if_missing indicator logistic model_tables silu soft_clip
    inputs outputs low high unfamiliar slopes t x expected tolerances found failures
"""
_MATLAB_LONGEST = 58  # 63, less the ending of the self-test's name


def check_c_name(path: Path) -> None:
    header = path.with_suffix(".h").name
    if not header.isprintable() or any(mark in header for mark in ('"', "\\", "??")):
        raise InputError(f"C cannot include a file named {header!r}: choose a plainer name")
    if path.stem.casefold() in _C_HEADERS.split():
        _refuse(path, f"{header} would hide the standard header of that name")


def check_python_name(path: Path) -> None:
    if path.stem == "math":
        _refuse(path, f"{path.name} would hide the module math, which it needs")


def check_matlab_name(path: Path) -> None:
    if path.stem in _MATLAB_NAMES.split():
        _refuse(path, f"{path.stem!r} already has a meaning in MATLAB or in the exported function")
    if not re.fullmatch(r"[A-Za-z]\w*", path.stem, re.ASCII) or len(path.stem) > _MATLAB_LONGEST:
        better = c_prefix(path.stem).strip("_")[:40]
        raise InputError(
            f"MATLAB calls a function by its file's name, and cannot call {path.stem!r}: "
            f"name it {better if better[:1].isalpha() else f'model_{better}'}.m"
        )


def _refuse(path: Path, reason: str) -> None:
    raise InputError(f"{reason}: name it {path.stem}_model{path.suffix}")
