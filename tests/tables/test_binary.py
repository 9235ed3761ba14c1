"""Compressed files, and the formats that store numbers as numbers."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from glassnet import InputError, limits, read_table
from glassnet.tables.options import Options
from glassnet.tables.table import open_table
from glassnet.tables.writing import as_text

TABLE = pd.DataFrame({"x": [1.5, 2.5, -3.0], "y": [10, 20, 45]})
CSV = b"Trial 4\nx;y\n1,5;10\n2,5;20\n-3;45\n"
MATRIX = TABLE.to_numpy()
UNNAMED = TABLE.set_axis(["x1", "x2"], axis=1)


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def npy(array):
    return saved(lambda stream: np.save(stream, array))


def mat(**variables):
    return saved(lambda stream: savemat(stream, variables, do_compression=True))


def parquet(frame):
    pytest.importorskip("pyarrow")
    return saved(frame.to_parquet)


def check(data, expected, **options):
    found = read_table(io.BytesIO(data), **options)
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected), check_dtype=False)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_text(module, tmp_path):
    (tmp_path / "a").write_bytes(module.compress(TABLE.to_csv(index=False).encode()))
    pd.testing.assert_frame_equal(read_table(tmp_path / "a"), TABLE)
    check(module.compress(CSV), TABLE)


def test_zip_archives():
    check(zipped(**{"a/": "", "a/b.csv": CSV, "__MACOSX/._b.csv": "?", "README.txt": "Hi"}), TABLE)
    check(zipped(book=saved(lambda stream: TABLE.to_excel(stream, index=False))), TABLE)
    both = zipped(**{"data/a.csv": "z\n1\n", "data/b.csv": CSV})
    check(both, TABLE, sheet="b.csv")
    with pytest.raises(InputError, match=r"'data/b\.csv' with --sheet"):
        read_table(io.BytesIO(both))


def test_numpy():
    check(npy(MATRIX), UNNAMED)
    check(npy(np.asfortranarray(MATRIX.astype(">f4"))), UNNAMED)
    check(npy(MATRIX[:, 0]), UNNAMED[["x1"]])
    check(npy(TABLE.to_records(index=False)), TABLE)
    check(saved(lambda stream: np.savez(stream, **TABLE)), TABLE)


def test_matlab(caplog):
    check(mat(data=MATRIX), UNNAMED)
    check(saved(lambda stream: savemat(stream, {"data": MATRIX}, format="4")), UNNAMED)
    check(mat(x=MATRIX[:, :1], y=MATRIX[:, 1][None]), TABLE)
    check(mat(trial={"x": MATRIX[:, 0], "y": MATRIX[:, 1]}), TABLE)
    check(mat(z=MATRIX @ [1, 1j]), TABLE.set_axis(["z_real", "z_imag"], axis=1))
    labels = np.array(["tin", "zinc", "tin"], dtype=object)
    several = mat(X=MATRIX.T, metal=labels, rate=100.0, title="A trial")
    check(several, {"X_1": TABLE["x"], "X_2": TABLE["y"], "metal": labels.tolist()})
    assert "transposed 'X'" in caplog.text
    assert "left out 'rate', 'title'" in caplog.text
    with_statistics = mat(X=MATRIX, t=[1, 2, 3], mean=[0, 25], low=[-3, 10], high=[2.5, 45])
    check(with_statistics, {"X_1": TABLE["x"], "X_2": TABLE["y"], "t": [1, 2, 3]})
    check(mat(a=MATRIX, b=np.ones((9, 4))), UNNAMED, sheet="a")


def test_parquet():
    check(parquet(TABLE), TABLE)
    check(parquet(TABLE.set_index("x")), TABLE)
    check(parquet(TABLE.set_axis([7, 3, 5])), TABLE)


def test_matlab_types():
    stored = bytearray(saved(lambda stream: savemat(stream, {"x": np.uint8([200, 3])})))
    stored[144] = 6  # the class double, stored as bytes, as MATLAB writes whole numbers
    assert (2 * read_table(io.BytesIO(stored))["x"]).tolist() == [400, 6]
    cells = mat(c=np.array(["a", "", "b"], object), padded=np.array(["tin ", "zinc", "tin "]))
    check(cells, {"c": ["a", np.nan, "b"], "padded": ["tin", "zinc", "tin"]})


def test_names_and_bytes_that_are_not_ascii():
    check(npy(np.array(["é".encode(), b"\xe9"])), {"x1": ["é", "\\xe9"]})
    unflagged = zipped(grXXe=CSV, other="z\n1\n").replace(b"XX", "ö".encode())
    check(unflagged, TABLE, sheet="gröe")


def test_parquet_keeps_long_ids_and_decimals_and_joins_levels():
    ids, price = pd.array([2**60 + 1, None]), [Decimal("1.10"), Decimal("123456789012345678.01")]
    arrow = pytest.importorskip("pyarrow.parquet")
    columns = pytest.importorskip("pyarrow").table(
        {"id": ids.to_numpy(object, na_value=None), "price": price}
    )
    table = open_table(
        io.BytesIO(saved(lambda stream: arrow.write_table(columns, stream))), Options()
    )
    written = as_text(next(table.blocks(9))[0], header=False)
    assert written == "1152921504606846977,1.10\n,123456789012345678.01\n"
    levels = pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")])
    check(parquet(TABLE.set_axis(levels, axis=1)), TABLE.set_axis(["a x", "a y"], axis=1))


def test_a_parquet_text_counts_for_each_row_that_has_it(monkeypatch):
    data = parquet(pd.DataFrame({"a": ["x" * 100] * 1000}))
    monkeypatch.setattr(limits, "TABLE_BYTES", 50_000)
    with pytest.raises(InputError, match="unpacked, it is over the limit"):
        read_table(io.BytesIO(data))


def test_parquet_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"glassnet\[parquet\]"):
        read_table(io.BytesIO(b"PAR1\x15\x04"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (npy(np.array([{}, []], dtype=object)), "pickled"),
        (npy(np.zeros((2, 3, 4))), r"\(2, 3, 4\)"),
        (npy(MATRIX)[:-9], "cannot be read as a NumPy file"),
        (mat(data=MATRIX)[:-9], "cannot be read as a MATLAB file"),
        (b"MATLAB 7.3".ljust(124) + b"\x00\x02IM" + bytes(500), "-v7"),
        (gzip.compress(CSV)[:-9], "cannot be unpacked"),
        (zipped(a=CSV)[:-9], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        read_table(io.BytesIO(data))


@pytest.mark.parametrize(
    ("limit", "make"),
    [
        ("TABLE_BYTES", lambda: gzip.compress(CSV * 1000)),
        ("TABLE_BYTES", lambda: zipped(a=CSV * 1000)),
        ("TABLE_CELLS", lambda: npy(np.zeros((900, 9)))),
        ("TABLE_CELLS", lambda: mat(a=np.zeros((900, 9)))),
        ("TABLE_CELLS", lambda: parquet(pd.DataFrame({"a": np.zeros(9000)}))),
        ("COLUMNS", lambda: npy(np.zeros((2, 1001)))),
    ],
)
def test_limits(monkeypatch, limit, make):
    data = make()
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match=r"limit (is|of) 1,000"):
        read_table(io.BytesIO(data))
