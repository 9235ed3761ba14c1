import datetime
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from glassnet import InputError, limits, read_table
from glassnet.tables.writing import with_numbers, write_workbook

ROWS = [["x", "y"], [1.5, 10], [2.5, 20], [-3, 45]]
TABLE = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def xlsx(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, cells in enumerate(rows):
                sheet.write_row(line, 0, cells)
    return path


def ods(path, rows, extra=""):
    def cell(value):
        if isinstance(value, str):
            content = f"<text:p>{value}</text:p>"
            return f'<table:table-cell office:value-type="string">{content}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="data">{body}{extra}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return path


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Trial 4"], [], *([None, *row] for row in ROWS)],
        [ROWS[0], ["mm", "kg"], *ROWS[1:], [], ["Total", 75]],
        [ROWS[0], ["1,5", "10"], [2.5, 20], [], [-3, " 45 "]],
    ],
    ids=["plain", "title and margin", "units and total", "numbers as text"],
)
def test_sheets_are_laid_out_like_text(tmp_path, rows):
    pd.testing.assert_frame_equal(read_table(xlsx(tmp_path / "a.xlsx", data=rows)), TABLE)


def test_a_legacy_xls():
    pd.testing.assert_frame_equal(read_table(Path(__file__).with_name("table.xls")), TABLE)


def test_ods_with_its_customary_million_empty_rows(tmp_path):
    empty = (
        '<table:table-row table:number-rows-repeated="1048000">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
    )
    pd.testing.assert_frame_equal(read_table(ods(tmp_path / "a.ods", ROWS, empty)), TABLE)


def test_the_sheet_with_a_table_is_found_or_named(tmp_path):
    path = xlsx(tmp_path / "a.xlsx", notes=[["Read me"]], data=ROWS, more=[["z"], [7]])
    assert list(read_table(path)) == ["x", "y"]
    assert list(read_table(path, sheet="More")) == list(read_table(path, sheet=3)) == ["z"]
    with pytest.raises(InputError, match="did you mean 'data'"):
        read_table(path, sheet="dat")


def test_the_largest_table_wins_and_a_near_tie_is_a_question(tmp_path):
    cover = [["Bench", "Stages", "Inlet"], [2, 1, 32]]
    assert list(read_table(xlsx(tmp_path / "a.xlsx", cover=cover, data=ROWS))) == ["x", "y"]
    with pytest.raises(InputError, match=r"'first', 'second' each hold a table.*--sheet"):
        read_table(xlsx(tmp_path / "b.xlsx", first=ROWS, second=ROWS))


def test_merged_labels_errors_and_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["batch", "y", "day"])
        sheet.merge_range(1, 0, 2, 0, "first")
        sheet.write(1, 1, 4)
        sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!")
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_column(1, 2, [datetime.date(2024, 1, 2)] * 2, day)
    table = read_table(tmp_path / "a.xlsx")
    assert table["batch"].tolist() == ["first", "first"]
    assert table["y"].isna().tolist() == [False, True]
    assert table["day"][0] == datetime.date(2024, 1, 2)


def test_a_distant_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write(20_000, 99, 1)
    with pytest.raises(InputError, match="20,001 rows by 100 columns"):
        read_table(tmp_path / "a.xlsx")
    far = (
        '<table:table-row table:number-rows-repeated="20000"/><table:table-row>'
        '<table:table-cell table:number-columns-repeated="99"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with pytest.raises(InputError, match="20,005 rows by 100 columns"):
        read_table(ods(tmp_path / "a.ods", ROWS, far))


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ("TABLE_BYTES", "a.csv"),
        ("TABLE_CELLS", "a.csv"),
        ("COLUMNS", "a.csv"),
        ("WORKBOOK_UNPACKED_BYTES", "a.xlsx"),
        ("SHEET_CELLS", "a.xlsx"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, name):
    xlsx(tmp_path / "a.xlsx", data=ROWS)
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=r"limit (is|of) 1\b"):
        read_table(tmp_path / name)


def test_damaged_workbooks(tmp_path):
    whole = xlsx(tmp_path / "a.xlsx", data=ROWS).read_bytes()
    for data in (whole[:900], b"\xd0\xcf\x11\xe0" + bytes(600)):
        (tmp_path / "b.xlsx").write_bytes(data)
        with pytest.raises(InputError, match="workbook"):
            read_table(tmp_path / "b.xlsx")


def test_text_written_to_a_workbook_stays_text(tmp_path):
    texts = ["=1+1", "{=A1}", "mailto:a", "<r><t>b</t></r>", "007", "12345678901234567890"]
    written = pd.DataFrame({"=name": texts, "n": ["1,5", "2", "0", "NA", "007", "-4"]})
    understood = written.assign(n=[1.5, 2, 0, None, 7, -4])
    write_workbook([with_numbers(written, understood)], tmp_path / "a.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in cells] == ["=name", *texts]
    assert [row[1] for row in cells] == ["n", 1.5, 2, 0, "NA", "007", -4]


def test_cells_merged_downwards_in_an_ods_file(tmp_path):
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    merged = (
        '<table:table-row><table:table-cell table:number-rows-spanned="2" '
        'table:number-columns-spanned="1" office:value-type="string"><text:p>b</text:p>'
        f"</table:table-cell>{number(2)}</table:table-row>"
        f"<table:table-row><table:covered-table-cell/>{number(5)}</table:table-row>"
        f"<table:table-row><table:table-cell/>{number(3)}</table:table-row>"
    )
    table = read_table(ods(tmp_path / "a.ods", [["batch", "y"], ["a", 1]], merged))
    assert table["batch"].fillna("").tolist() == ["a", "b", "b", ""]


@pytest.mark.parametrize(("stored", "noted"), [("", True), (0, True), (7, False)])
def test_formulas_that_were_never_calculated(tmp_path, caplog, stored, noted):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("cover")
        sheet = book.add_worksheet("data")
        sheet.write_row(0, 0, ["x", "zeros", "double"])
        for line in range(1, 4):
            sheet.write_row(line, 0, [line, 0])
            sheet.write_formula(line, 2, f"=2*A{line + 1}", None, stored)
    read_table(tmp_path / "a.xlsx")
    assert ("column 'double' have no stored values" in caplog.text) == noted
    assert ("save it" in caplog.text) == noted


def test_sections_and_settings_in_a_sheet(tmp_path):
    stepped = [ROWS[0], ["R=1k"], *ROWS[1:], ["R=2k"], *ROWS[1:]]
    table = read_table(xlsx(tmp_path / "a.xlsx", data=stepped))
    assert table["R"].tolist() == [1000] * 3 + [2000] * 3
    beside = [ROWS[0], [*ROWS[1], None, "Gain", 2], [*ROWS[2], None, "Rig", "B"], *ROWS[1:] * 2]
    assert read_table(xlsx(tmp_path / "b.xlsx", data=beside)).shape == (8, 2)


def test_an_unknown_encoding_is_refused_for_any_file(tmp_path):
    with pytest.raises(InputError, match="--encoding cannot be 'klingon'"):
        read_table(xlsx(tmp_path / "a.xlsx", data=ROWS), encoding="klingon")
