import numpy as np
import pytest

from glassnet.columns.failures import far_mark
from glassnet.columns.prepare import prepare

RESULTS = [0.9, 1.4, 2.2, 3.1, 0.6, 1.8]


@pytest.mark.parametrize("marks", [[9999], [-999, -999], [999.9], [1e6, 1e6]])
def test_a_mark_is_told_from_the_results(marks):
    assert far_mark(np.array([*RESULTS, *marks, np.nan])) == marks[0]


@pytest.mark.parametrize(
    "results",
    [
        [*RESULTS, 870],
        [*RESULTS, 100, 100],
        [81, 84, 88, 90, 0, 0],
        [300, 520, 740, 910, 999],
        [1e-6, 1e-4, 1e-2, 1, 1e3, 1e3],
    ],
)
def test_a_surprising_result_is_no_mark(results):
    assert far_mark(np.array(results, float)) is None


@pytest.mark.parametrize("mark", ["failed", " Failed", 9999])
def test_fit_drops_a_failed_run_with_a_warning(mark):
    prepared = prepare(np.arange(8), [mark, *RESULTS, mark])
    assert prepared.targets.ravel().tolist() == RESULTS
    assert any(note.is_warning and "2 of 8" in note.text for note in prepared.notes)


def test_failed_is_still_a_class():
    target = prepare(np.arange(4), ["failed", "passed"] * 2).schema.targets[0]
    assert target.categories == ("failed", "passed")


def test_the_top_of_a_series_of_doses_is_no_marker():
    doses = np.repeat([0, *np.geomspace(1e-4, 1000, 8)], 3)
    assert not prepare({"dose": doses}, np.sqrt(doses + 1)).notes
