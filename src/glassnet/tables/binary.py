"""Read the formats that store numbers as numbers: Parquet, NumPy's and MATLAB's.

None is ever unpickled, and each is measured before it is loaded.
"""

import io
import re
from collections.abc import Iterator, Mapping
from math import prod
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glassnet import limits
from glassnet.errors import InputError
from glassnet.tables.names import chosen_name, listed, numbered
from glassnet.tables.opening import check_shape, check_size, is_npz

_BATCH_BYTES = 100_000_000
_SIGNATURES = {
    "Parquet": rb"PAR1\x15",
    "NumPy": rb"\x93NUMPY",
    # Version 4 has no title, and starts with the type, shape and name of its first array.
    "MATLAB": rb"MATLAB .{119}(IM|MI)|[\0-4]\0{3}.{8}[\0\x01]\0{3}[\x02-@]\0{3}[A-Za-z]",
}


def binary_format(data: bytes) -> str | None:
    """The name of the format, or None if it is none of these."""
    known = (name for name, start in _SIGNATURES.items() if re.match(start, data, re.DOTALL))
    return next(known, "NumPy" if is_npz(data) else None)


def read_binary(
    data: bytes, format_name: str, variable: str | int | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table and notes. Of a file with several arrays, `variable` may choose one."""
    try:
        if format_name == "Parquet":
            return _parquet(data), []
        variables = _matlab(data) if format_name == "MATLAB" else _numpy(data)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"it cannot be read as a {format_name} file ({error})") from None
    if variable is not None:
        name = chosen_name(list(variables), variable, "variable")
        variables = {name: variables[name]}
    tidied = _as_in_matlab if format_name == "MATLAB" else np.asarray
    return _joined({name: tidied(array) for name, array in _flattened(variables)})


def _parquet(data: bytes) -> pd.DataFrame:
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError("Parquet needs pyarrow: install the extra glassnet[parquet]") from None
    about = parquet.read_metadata(io.BytesIO(data))
    groups = list(map(about.row_group, range(about.num_row_groups)))
    chunks = [(about.schema.column(k), g.column(k)) for g in groups for k in range(g.num_columns)]
    check_shape(sum(chunk.num_values for _, chunk in chunks), about.num_columns)
    size = sum(max(c.total_uncompressed_size, c.num_values * column.length) for column, c in chunks)
    check_size(size, "unpacked, ")
    # A text may be stored once for all its rows, so texts are measured a few rows at a time.
    texts = [(column, c) for column, c in chunks if column.physical_type == "BYTE_ARRAY"]
    file = parquet.ParquetFile(io.BytesIO(data))
    if sum(c.num_values * c.total_uncompressed_size for _, c in texts) > limits.TABLE_BYTES:
        rows = max(64, _BATCH_BYTES // max(chunk.total_uncompressed_size for _, chunk in texts))
        for batch in file.iter_batches(rows, columns=list({column.path for column, _ in texts})):
            check_size(size := size + batch.nbytes, "unpacked, ")
    frame: pd.DataFrame = file.read().to_pandas(integer_object_nulls=True)  # a float loses digits
    for name, column in frame.select_dtypes(exclude="number").items():
        if pd.api.types.infer_dtype(column) == "integer":
            frame[name] = pd.array(column.tolist())
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    levels = (name if isinstance(name, tuple) else [name] for name in frame.columns)
    return frame.set_axis([" ".join(map(str, parts)).strip() for parts in levels], axis=1)


def _numpy(data: bytes) -> dict[str, Any]:
    if not is_npz(data):
        return {"": _npy(data)}
    archive = ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()), "unpacked, ")
    return {name.removesuffix(".npy"): _npy(archive.read(name)) for name in archive.namelist()}


def _npy(data: bytes) -> NDArray[Any]:
    stream, npy = io.BytesIO(data), np.lib.format
    first = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which could run code: save numbers, or a CSV")
    check_shape(prod(shape))
    check_size(prod(shape) * dtype.itemsize)
    return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))


def _matlab(data: bytes) -> dict[str, Any]:
    from scipy.io import matlab

    if matlab.matfile_version(io.BytesIO(data))[0] == 2:
        raise InputError("it is a MATLAB 7.3 file: save it again with the option -v7")
    try:
        check_shape(sum(prod(shape) for _, shape, _ in matlab.whosmat(io.BytesIO(data))))
    except TypeError:  # SciPy finds no shape for an object of a class
        raise InputError(
            "it holds a MATLAB object such as a table, which only MATLAB can read: "
            "save plain arrays, or use writetable"
        ) from None
    # `mat_dtype` would undo the storing of whole doubles as bytes, but drops imaginary parts.
    variables = matlab.loadmat(io.BytesIO(data), simplify_cells=True)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _as_in_matlab(array: NDArray[Any]) -> NDArray[Any]:
    """Small whole numbers as doubles, texts without their padding, and empty cells as missing."""
    if array.dtype.kind == "O":
        return np.asarray(np.frompyfunc(lambda c: c if np.size(c) else np.nan, 1, 1)(array), object)
    if array.dtype.kind in "iu" and array.itemsize < 8:
        return array.astype(float)
    return np.strings.rstrip(array) if array.dtype.kind == "U" else array


def _flattened(variables: Mapping[str, Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Every array by its name, the fields of structures included."""
    for name, value in variables.items():
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            value = {key: column.to_numpy() for key, column in pd.DataFrame(value).items()}
        elif isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, dict):
            prefix = f"{name}." if len(variables) > 1 else ""
            yield from ((prefix + field, array) for field, array in _flattened(value))
        else:
            yield name, value if isinstance(value, np.ndarray) else np.array(None)


def _joined(arrays: Mapping[str, NDArray[Any]]) -> tuple[pd.DataFrame, list[str]]:
    """Put side by side the vectors and matrices that have one row for each case."""
    usable = {
        name: array
        for name, array in arrays.items()
        if array.ndim in (1, 2)
        and array.size
        and (array.dtype.kind != "O" or all(map(np.isscalar, array.flat)))
    }
    if not usable:
        shapes = ", ".join(str(array.shape) for array in list(arrays.values())[:5])
        raise InputError(f"it holds no vector or matrix, only the shapes {shapes or '()'}")
    rows = _row_count([array.shape for array in usable.values()])
    kept = {name: array for name, array in usable.items() if rows in array.shape}
    check_shape(cells := sum(array.size for array in kept.values()), cells // rows)
    columns: dict[str, Any] = {}
    for name, array in kept.items():
        is_bare = not name or (len(kept) == 1 and array.ndim == 2)
        columns |= _columns("" if is_bare else name, array if len(array) == rows else array.T)
    notes = []
    if turned := [name for name, array in kept.items() if len(array) != rows]:
        notes.append(f"transposed {listed(turned, 10)}, to have {rows:,} rows like the others")
    if others := [name for name in arrays if name not in kept]:
        notes.append(
            f"left out {listed(others, 10)}, without a value for each of the {rows:,} rows; "
            "--sheet reads one variable alone"
        )
    if len(columns) > 10 * rows:
        notes.append("there are far more columns than rows: if each case is a column, transpose")
    return pd.DataFrame(columns).infer_objects(), notes


def _row_count(shapes: list[tuple[int, ...]]) -> int:
    """The rows of the largest array, or its columns if only those match another array."""
    largest, *others = sorted(shapes, key=prod, reverse=True)
    if len(largest) == 1:
        return max(shapes, key=lambda shape: sum(prod(s) for s in shapes if shape[0] in s))[0]
    shared = (length for length in largest if any(length in shape for shape in others))
    return next(shared, largest[0])


def _columns(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """The columns of a vector or a matrix, in types that pandas can hold."""
    if array.dtype.kind == "S":
        array = np.strings.decode(array, "utf-8", "backslashreplace")
    array = array.astype(array.dtype.newbyteorder("="))
    matrix = array.reshape(len(array), -1)
    names = numbered(f"{name}_" if name else "x", matrix.shape[1])
    for label, column in zip([name] if name and len(names) == 1 else names, matrix.T, strict=True):
        if column.dtype.kind == "c":
            yield from ((f"{label}_real", column.real), (f"{label}_imag", column.imag))
        else:
            yield label, column
