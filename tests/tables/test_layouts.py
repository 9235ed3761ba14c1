"""A random table in a random dialect and layout is read back equal or refused, never misread."""

import gzip
import io

import numpy as np
import pandas as pd

from glassnet import InputError, read_table

NAMES = ["time", "load", "Gap (mm)", "Wind speed", "Sensor 1", "V(out)", "größe", "T", "p_2", "Fe"]
UNITS = ["s", "kN", "mm", "m/s", "°C", "Volt", "[bar]", "%"]
LABELS = ["red", "grün", "B12", "Co", "CO", "tin"]
TITLES = [["Results of 3 May", ""], ["Rate: 100", "Gain: 2", ""], ["Rig|four", "Samples|30", ""]]


class Writer:
    """Makes a table, and writes it with some of the habits of instruments and programs."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.separator, self.decimal = self.pick(",", ";", "\t", " "), self.pick(".", ".", ",")
        self.spaced = self.separator == " "
        self.style = self.pick("{:.6g}", "{:.2f}", "{:+.4E}", "{:.3f}")
        rows, width = int(random.integers(8, 60)), int(random.integers(2, 7))
        self.names = random.choice(NAMES, width, replace=False).tolist()
        self.columns = [self.numbers(np.arange(rows) * 0.25)]
        self.columns += [self.column(rows) for _ in range(width - 1)]
        self.expected = {n: values for n, (_, values) in zip(self.names, self.columns, strict=True)}
        self.body = [list(row) for row in zip(*(cells for cells, _ in self.columns), strict=True)]
        self.head = [list(self.names)]

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def numbers(self, values):
        texts = [self.style.format(value) for value in values]
        return [text.replace(".", self.decimal) for text in texts], list(map(float, texts))

    def column(self, rows):
        kind = self.pick("real", "real", "real", "gaps", "label", "quantity")
        if kind == "label":
            return (labels := self.random.choice(LABELS, rows).tolist()), labels
        texts, values = self.numbers(self.random.normal(size=rows) * self.pick(1, 30, 2000))
        for row in range(rows):
            if kind == "quantity":
                texts[row] += "kg" if self.spaced else " kg"
            elif kind == "gaps" and self.random.random() < 0.15:
                texts[row], values[row] = "NaN" if self.spaced else "", np.nan
        return texts, values

    def plain(self):
        pass

    def units(self):
        self.head.append([self.pick(*UNITS) for _ in self.names])

    def numbered_channels(self):
        self.head = [["x-axis", *map(str, range(1, len(self.names)))]]
        self.head.append(["second", *["Volt"] * (len(self.names) - 1)])
        self.expected = dict(zip(self.head[0], self.expected.values(), strict=True))

    def settings_in_the_header(self):
        if not self.spaced:
            self.units()
            self.head = [[*self.head[0], "Start", "Step"], [*self.head[1], "-3e-03", "5e-06"]]

    def settings_beside(self):
        if not self.spaced:
            settings = [["Length", "30"], ["Source", "CH1"], ["", ""], ["Scale", "2"]]
            settings += [["", ""]] * len(self.body)
            self.body = [[*s, "", *row] for s, row in zip(settings, self.body, strict=False)]
            self.head = [["", "", "", *self.names]]

    def sections(self):
        starts, repeat = (0, 3, len(self.body) - 3), self.pick(False, True)
        self.expected["Rg"] = np.repeat([100, 2200, 0.5], np.diff([*starts, len(self.body)]))
        form = self.pick("Step Information: Rg={}  (Run: 1/3)", "Rg = {}", "# Rg={}", "[Rg={}]")
        for start, value in reversed(list(zip(starts, ("100", "2.2K", "500m"), strict=True))):
            header = self.head if repeat and start else []
            self.body[start:start] = [*header, form.format(value)]

    def commented_header(self):
        mark = self.pick("#", "%", "//", "!")
        self.head = [f"{mark} Model: plate", f"{mark} {self.line(self.names)}"]

    def row_names(self):
        self.expected = {"unnamed_1": range(1, len(self.body) + 1)} | self.expected
        self.body = [f'"{k}"{self.separator}{self.line(r)}' for k, r in enumerate(self.body, 1)]
        self.head = [self.separator.join(f'"{name}"' for name in self.names)]

    def own_times(self):
        self.head = [[*self.names, self.names[0]]]
        self.body = [[*row, row[0]] for row in self.body]
        self.expected[f"{self.names[0]}_2"] = self.expected[self.names[0]]

    def pairs(self):
        if self.separator in "\t;":
            gains = self.random.normal(size=len(self.body)).round(4)
            self.head[0].append("H")
            self.body = [[*r, f"({g}dB,{-g}°)"] for r, g in zip(self.body, gains, strict=True)]
            self.expected |= {"H_dB": gains, "H_deg": -gains}

    def line(self, cells):
        if isinstance(cells, str):
            return cells
        if self.spaced:
            return "".join(f"{cell:>16}" for cell in cells)
        return self.separator.join(f'"{c}"' if self.separator in c else c for c in cells)

    def file(self):
        layout = self.pick(*LAYOUTS)
        layout(self)
        above = [line.replace("|", self.separator) for line in self.pick([], [], *TITLES)]
        text = self.pick("\n", "\r\n").join([*above, *map(self.line, self.head + self.body), ""])
        return self.pick(bytes, gzip.compress)(text.encode(self.pick("utf-8", "utf-16", "cp1252")))


LAYOUTS = [
    Writer.plain,
    Writer.units,
    Writer.numbered_channels,
    Writer.settings_in_the_header,
    Writer.settings_beside,
    Writer.sections,
    Writer.commented_header,
    Writer.row_names,
    Writer.own_times,
    Writer.pairs,
]


def is_read(seed):
    """False if the table is refused. One that is misread fails the test."""
    writer = Writer(seed)
    try:
        found = read_table(io.BytesIO(writer.file()))
    except InputError:
        return False
    expected = pd.DataFrame(writer.expected)
    pd.testing.assert_frame_equal(
        found, expected, check_dtype=False, rtol=1e-14, atol=0, obj=f"the table of seed {seed}"
    )
    return True


def test_no_table_is_misread_and_few_are_refused():
    assert np.mean([is_read(seed) for seed in range(150)]) > 0.95
