"""A random table is dressed in a random preamble, header, markers and summaries.

It comes back equal, or is refused with its cause. It never comes back as another table.
"""

import io
import re

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from glassnet import InputError, read_table
from glassnet.tables import text

NAMES = ["time", "load", "Gap (mm)", "Wind speed", "Sensor 1", "V(out)", "größe", "T", "p_2", "Fe"]
UNITS = ["s", "kN", "mm", "m/s", "°C", "Volt", "[bar]", "%"]
LABELS = ["red", "grün", "B12", "Co", "CO", "tin"]
PREAMBLE = [
    ["Results of 3 May"],
    ["Rate: 100"],
    ["Gain = 2"],
    ["Rig", "four"],
    ["Samples", 30],
    ["Mass", 12.5, "mg"],
    ["Date", "2024-05-03"],
    ["# made by a logger"],
    ['The 5" pipe was new'],
    ["[Settings]"],
    ["Range", 0, 10],
    ["=" * 20],
    [],
]
STATISTICS = {"Mean": np.nanmean, "Total": np.nansum, "SD": np.nanstd, "Max": np.nanmax}


class Dressed:
    """A table, and the rows of a file that holds it. A row is a list of cells, or a whole line."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.separator = self.pick(",", ";", "\t", " ", "sheet")
        self.decimal, self.spaced = self.pick(".", ".", ","), self.separator == " "
        self.style = self.pick("{:.6g}", "{:.2f}", "{:+.4E}", "{:.4f}")
        rows, width = int(random.integers(10, 90)), int(random.integers(2, 8))
        self.names = random.choice(NAMES, width, replace=False).tolist()
        columns = [
            self.rounded(np.arange(rows) * 0.25),
            *(self.column(rows) for _ in self.names[1:]),
        ]
        if self.pick(False, False, True):
            self.names.insert(0, "sample")
            columns.insert(0, self.pick([f"S{k}" for k in range(rows)], self.labels(rows)))
        self.expected = dict(zip(self.names, columns, strict=True))
        self.head, self.body = [list(self.names)], [list(row) for row in zip(*columns, strict=True)]
        self.numeric = [k for k, column in enumerate(columns) if not isinstance(column[0], str)]
        self.under = self.pick(self.nothing, self.statistics, self.remarks, self.results)() or []
        self.pick(self.nothing, self.units, self.two_rows, self.channels, self.commented)()
        self.pick(self.nothing, self.sections, self.markers, self.pages, self.beside)()
        above = [PREAMBLE[k] for k in random.permutation(len(PREAMBLE))[: random.integers(7)]]
        self.rows = [*above, *[[]] * self.pick(0, 1, 1), *self.head, *self.body, *self.under]

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def rounded(self, values):
        return [float(self.style.format(value)) for value in values]

    def labels(self, rows):
        return self.random.choice(LABELS, rows).tolist()

    def column(self, rows):
        kind = self.pick("real", "real", "real", "gaps", "label")
        values = self.random.normal(size=rows) * self.pick(1, 30, 2000)
        gaps = (self.random.random(rows) < 0.15) & (kind == "gaps")
        return (
            self.labels(rows) if kind == "label" else self.rounded(np.where(gaps, np.nan, values))
        )

    def nothing(self):
        pass

    def statistics(self):
        rows = [[]] * self.pick(0, 1)
        for label in self.random.permutation(list(STATISTICS))[: self.pick(1, 2, 4)].tolist():
            cells = [
                self.rounded([STATISTICS[label](column)])[0] if k in self.numeric else np.nan
                for k, column in enumerate(self.expected.values())
            ]
            rows.append([label, *cells[1:]])
        return rows

    def remarks(self):
        return [
            [],
            ["Stopped by the operator"],
            *self.pick([], [["Slit", "wide"], ["Checked", "yes"]]),
        ]

    def results(self):
        return [[], ["Fitted line"], ["gradient", "offset"], [1.5, -0.25]]

    def units(self):
        self.head += [[]] * self.pick(0, 0, 1) + [[self.pick(*UNITS) for _ in self.names]]
        self.head[-1][self.numeric[0]] = "ms"

    def two_rows(self):
        if len(self.names) > 2 and "T" not in self.names:  # which may be a unit
            self.head = [
                ["Air", *["Water"] * len(self.names[1:])],
                [self.names[1], *self.names[1:]],
            ]
            names = map(" ".join, zip(*self.head, strict=True))
            self.expected = dict(zip(names, self.expected.values(), strict=True))

    def channels(self):
        if len(self.numeric) == len(self.names):
            self.head = [
                ["x-axis", *map(str, self.numeric[1:])],
                ["second", *["Volt"] * len(self.numeric[1:])],
            ]
            self.expected = dict(zip(self.head[0], self.expected.values(), strict=True))

    def commented(self):
        if self.separator != "sheet":
            mark = self.pick("#", "%", "//", "!")
            self.head = [f"{mark} Model: plate", f"{mark} {self.line(self.names)}"]

    def insert(self, *groups):
        """Put groups of rows at the top of the data, and twice further down."""
        starts = (0, 4, len(self.body) - 3)
        for start, rows in reversed(list(zip(starts, groups, strict=True))):
            self.body[start:start] = rows
        return np.diff([*starts, starts[-1] + 3])

    def sections(self):
        form = self.pick("Step Information: Rg={}  (Run: 1/3)", "Rg = {}", "# Rg={}", "[Rg={}]")
        again = self.pick([], [[], *self.head])
        first, *later = ([form.format(value)] for value in ("100", "2.2K", "500m"))
        lengths = self.insert([first], *([*again, row] for row in later))
        self.expected["Rg"] = np.repeat([100, 2200, 0.5], lengths)

    def markers(self):
        self.insert([], [["--- Paused: door open ---"]], [self.pick([], ["# recalibrated"])])

    def pages(self):
        self.insert([], [[], *self.head], self.head)

    def beside(self):
        if not self.spaced:
            for row, cells in zip(
                self.body, [["Gain", 5], ["Rig", "B"], ["mean", 2.5]], strict=False
            ):
                row += ["", *cells]

    def line(self, cells, width=0):
        if isinstance(cells, str):
            return cells
        texts = [self.text(cell) for cell in cells]
        if self.spaced:
            return "".join(f"{text:>22}" for text in texts) if cells[1:] else "".join(texts)
        quoted = [f'"{text}"' if self.separator in text else text for text in texts]
        return self.separator.join(quoted + [""] * (width - len(texts)))

    def text(self, cell):
        if not isinstance(cell, float):
            return str(cell)
        return (
            "NaN" * self.spaced
            if np.isnan(cell)
            else self.style.format(cell).replace(".", self.decimal)
        )

    def file(self):
        if self.separator == "sheet":
            with xlsxwriter.Workbook(
                stream := io.BytesIO(), {"strings_to_formulas": False}
            ) as book:
                sheet = book.add_worksheet()
                for line, cells in enumerate(self.rows):
                    sheet.write_row(line, 0, [cell if cell == cell else "" for cell in cells])
            return stream.getvalue()
        width = self.pick(0, 0, max(len(row) for row in self.rows if isinstance(row, list)))
        lines = [self.line(row, width) for row in self.rows]
        return (
            self.pick("\n", "\r\n")
            .join([*lines, ""])
            .encode(self.pick("utf-8", "utf-16", "cp1252"))
        )


def is_read(seed):
    """False if the table is refused. One that is misread fails the test."""
    dressed, refusal = Dressed(seed), None
    try:
        table = read_table(io.BytesIO(dressed.file()))
    except InputError as error:
        refusal = str(error)
    if refusal:
        assert re.search(r"rows? \d+|--decimal", refusal)
        return False
    expected = pd.DataFrame(dressed.expected)
    pd.testing.assert_frame_equal(
        table, expected, check_dtype=False, rtol=1e-14, atol=0, obj=f"the table of seed {seed}"
    )
    return True


@pytest.mark.parametrize("sampled_rows", [2_000, 25], ids=["all typed", "longer than the sample"])
def test_no_table_is_misread_and_few_are_refused(monkeypatch, sampled_rows):
    monkeypatch.setattr(text, "_SAMPLE_ROWS", sampled_rows)
    assert np.mean([is_read(sampled_rows + seed) for seed in range(150)]) > 0.95
