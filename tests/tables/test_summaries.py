import io

import numpy as np
import pandas as pd
import pytest

from glassnet import read_table

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(50, 9, (12, 2)).round(1), columns=["cure", "strength"])


def read(text, **options):
    return read_table(io.StringIO(text), **options)


def labelled(labels):
    return pd.concat([pd.Series(labels, name="coupon"), TABLE], axis=1)


def row(label, values):
    return f"{label},{values.iloc[0]:.2f},{values.iloc[1]:.2f}\n"


@pytest.mark.parametrize("labels", [range(1, 13), list("ABCDEFGHIJKL")], ids=["counts", "letters"])
def test_statistics_under_the_table(labels):
    table = labelled(labels)
    under = row("Mean", TABLE.mean()) + row("CV %", 100 * TABLE.std() / TABLE.mean())
    text = table.to_csv(index=False) + under + row("Max", TABLE.max())
    pd.testing.assert_frame_equal(read(text), table)
    assert len(read(text, footer=0)) == 15


@pytest.mark.parametrize("label", ["Gemiddelde", ""])
def test_the_numbers_show_a_summary_whatever_its_label(label):
    table = labelled(range(1, 13))
    assert len(read(table.to_csv(index=False) + row(label, TABLE.mean()))) == 12
    assert len(read(table.to_csv(index=False) + row(label, TABLE.mean() + 3))) == 13


def test_statistics_of_each_group():
    table = labelled(np.repeat(list("ABC"), 4))
    groups = (
        group.to_csv(index=False, header=False) + row("Average", group[list(TABLE)].mean())
        for _, group in table.groupby("coupon")
    )
    pd.testing.assert_frame_equal(read("coupon,cure,strength\n" + "".join(groups)), table)


def test_a_grade_called_average_is_data():
    table = labelled(["good", "poor", "average"] * 4).assign(site=100, year=1980, rain=850)
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)), table)


def test_results_beside_the_table_but_not_a_short_channel():
    lines = TABLE.to_csv(index=False).splitlines()

    def with_beside(*cells):
        return read(
            "".join(f"{a},{b}\n" for a, b in zip(lines, [*cells, *[",,"] * 13], strict=False))
        )

    pd.testing.assert_frame_equal(with_beside(",,", ",Line,", ",370.1,231.3"), TABLE)
    assert list(with_beside(",t,gap", ",0,1.5", ",1,2.5")) == [*TABLE, "t", "gap"]
