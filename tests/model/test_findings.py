import shlex

import pytest

from glassnet.model import findings

AWKWARD = "it's $HOME (kg)"


@pytest.mark.parametrize(
    ("rows", "words"),
    [([7], "row 7:"), ([7, "b"], "rows 7 and b:"), (range(2000), "3, 4 and 1,995 more:")],
)
def test_rows_are_named_until_they_are_many(rows, words):
    assert words in str(findings.SuspectRows(list(rows), is_classification=False))


@pytest.mark.parametrize(
    ("finding", "flags"),
    [
        (findings.Leak(AWKWARD, "y"), ["--drop", AWKWARD]),
        (findings.NeverNegative([AWKWARD]), ["--limit", f"{AWKWARD}=:"]),
        (
            findings.RepeatedSpecimens(20, [AWKWARD, "b"], "age", harder=True),
            ["--group", AWKWARD, "--group", "b"],
        ),
    ],
)
def test_advised_flags_can_be_pasted_into_a_shell(finding, flags):
    text = str(finding).removesuffix(".")
    assert shlex.split(text[text.index("--") :]) == flags


@pytest.mark.parametrize(
    ("finding", "said", "unsaid"),
    [
        (findings.Tolerance(0.1, 0.1), "smallest model", "No model"),
        (findings.Tolerance(0.1, 0.11), "No model is within", "smallest"),
        (findings.Tolerance(0.1, float("inf")), "could not be checked", "inf"),
        (findings.Logarithms(["x"], [], False, False), "still the mean", "median"),
        (findings.Logarithms(["x"], ["y"], True, False), "'y' is the median", "--no-log"),
        (findings.Logarithms(["x"], [], False, True), "--no-log", "mean"),
        (findings.Monotonic({"a": 1}), "never falls with 'a'", "rises"),
        (findings.Monotonic({"a": -1}), "never rises with 'a'", "falls"),
        (findings.RepeatedSpecimens(9, list("abcdefghijklm"), "z", False), "same", "--group a"),
        (findings.OutlyingTargets("y", [3], 900, left_out=True), "left out", "huber"),
        (findings.OutlyingTargets("y", [3], 900, left_out=False), "huber", "left out"),
        (findings.NoBetterThanConstant(True, is_noise=False), "commonest class", "noise"),
        (findings.TooFewRows(is_classification=True), "too few rows", "error bars"),
        (findings.TrainingEnded(True, 2, 0, 1), "2 converged, 1 ran all", "early"),
    ],
)
def test_a_finding_says_only_what_holds(finding, said, unsaid):
    assert said in str(finding)
    assert unsaid not in str(finding)
