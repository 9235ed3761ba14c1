"""LibreOffice recalculates the workbook after its inputs are changed."""

import re
import zipfile
from itertools import compress
from xml.etree import ElementTree

import numpy as np
import pytest
from exporters.cases import (
    BUILDERS,
    HARD_NAMES,
    TWO,
    WITH_ERROR_BARS,
    Column,
    assert_agrees,
    assert_agrees_with_bounds,
    case,
    expected,
    labelled,
    network,
    sample,
)
from exporters.runners import fill_cases, front_sheet, predictions_on, recalculate, type_into
from model.handmade import handmade
from msgspec.structs import replace
from python_calamine import CalamineWorkbook

import glassnet
from glassnet.exporters import workbook, workbook_cases
from glassnet.fitting.features import Features, NumericFeature
from glassnet.model.model import state_of

# Inside the ranges; then missing, marked, and far outside with an unknown label.
ROWS = {name: [3] for name in BUILDERS} | {"two_targets": [0, -4, -3, -2], "fitted": [0, -4]}
ROWS["labels_in_two_cases"] = [0, 1, 3]
OTHER_CASES = ("NONE", "aA")  # one label fits the first, and three fit the second
BOUNDED = {name: name for name in WITH_ERROR_BARS} | {"narrow": "every_variance"}
SLIPS = {"spelling": [2.0, " steel 2 ", 1e9, 1], "amiss": ["two", "tin", 5.0, None]}


@pytest.fixture(scope="module", autouse=True)
def _few_cases():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workbook_cases, "MOST_CASES", 2)
        yield


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    for name in BUILDERS:
        glassnet.export(case(name), folder / f"{name}.xlsx")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workbook_cases, "MOST_CASES", 13)
        for name in WITH_ERROR_BARS:
            glassnet.export(case(name), folder / f"{name}_bounds.xlsx", interval=0.9)
        patch.setattr(workbook_cases, "SHEET_COLUMNS", 60)
        glassnet.export(case("every_variance"), folder / "narrow_bounds.xlsx", interval=0.9)
    return folder


@pytest.fixture(scope="module")
def recalculated(exported, tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    for name, rows in ROWS.items():
        for row, typed in zip(rows, labelled(case(name), sample(case(name))[rows]), strict=True):
            type_into(exported / f"{name}.xlsx", typed, folder / f"{name}{row}.xlsx")
    for name, typed in SLIPS.items():
        type_into(exported / "one_target.xlsx", typed, folder / f"{name}.xlsx")
    for count, typed in enumerate(OTHER_CASES):
        type_into(exported / "labels_in_two_cases.xlsx", [typed], folder / f"case{count}.xlsx")
    type_into(exported / "two_classifications.xlsx", [], folder / "untouched.xlsx")
    for name, model in BOUNDED.items():
        rows = labelled(case(model), sample(case(model)))
        fill_cases(exported / f"{name}_bounds.xlsx", rows, folder / f"{name}_bounds.xlsx")
    type_into(exported / "every_variance_bounds.xlsx", [2.0, "zinc", 1e9, 1], folder / "one.xlsx")
    return recalculate(folder)


def as_numbers(rows):
    """The reader gives an empty text for #N/A."""
    return [[np.nan if cell == "" else cell for cell in row] for row in rows]


def outputs_and_labels(model, front):
    shown = predictions_on(front)
    is_label = [model.classes is not None and row[0] in model.targets for row in shown]
    return [[row[1] for row, k in zip(shown, is_label, strict=True) if k == j] for j in (0, 1)]


@pytest.mark.parametrize("name", BUILDERS)
def test_recalculated_predictions(recalculated, name):
    model = case(name)
    slots = sample(model)[ROWS[name]]
    fronts = [front_sheet(recalculated / f"{name}{row}.xlsx") for row in ROWS[name]]
    outputs, labels = zip(*(outputs_and_labels(model, front) for front in fronts), strict=True)
    assert_agrees(model, slots, as_numbers(outputs))
    if model.classes:
        predicted = model.predict(np.array(labelled(model, slots), dtype=object))
        assert list(labels) == predicted.reshape(len(slots), -1).tolist()


@pytest.mark.parametrize("name", BOUNDED)
def test_many_cases_with_their_bounds_and_flags(recalculated, name):
    model, book = (
        case(BOUNDED[name]),
        CalamineWorkbook.from_path(recalculated / f"{name}_bounds.xlsx"),
    )
    headings, *rows = book.get_sheet_by_name("Cases", load_merged_cells=False).to_python()
    if model.classes:
        wanted = [f"probability_{label}" for label in model.classes]
    else:
        wanted = [target + end for end in ("", "_low", "_high") for target in model.targets]
    found = [[row[headings.index(name)] for name in [*wanted, "unfamiliar"]] for row in rows]
    # The row in which every input is missing is empty, and an empty row is not a case.
    given = [any(cell is not None for cell in row) for row in labelled(model, sample(model))]
    assert_agrees_with_bounds(model, sample(model)[given], as_numbers(compress(found, given)))
    assert set(found[12]) == {""}
    assert ("Cases_2" in book.sheet_names) == (name == "narrow")


def test_the_front_sheet_has_the_bounds_and_the_flag(recalculated):
    shown = {row[0]: row[1] for row in predictions_on(front_sheet(recalculated / "one.xlsx"))}
    found = [shown[name] for name in ("y", "z", "y_low", "z_low", "y_high", "z_high", "unfamiliar")]
    assert_agrees_with_bounds(case("every_variance"), np.array([[2, 2, 1e9, 1]]), [found])


def test_the_stored_values_are_those_that_the_formulas_give(exported, recalculated):
    books = (exported / "two_classifications.xlsx", recalculated / "untouched.xlsx")
    stored, fresh = (
        CalamineWorkbook.from_path(book)
        .get_sheet_by_name("Steps", load_merged_cells=False)
        .to_python()
        + CalamineWorkbook.from_path(book)
        .get_sheet_by_name("Cases", load_merged_cells=False)
        .to_python()
        + [row[:2] for row in front_sheet(book)]
        for book in books
    )
    assert len(stored) > 50
    for ours, theirs in zip(stored, fresh, strict=True):
        assert ours == [pytest.approx(x, rel=1e-10) if type(x) is float else x for x in theirs]


def test_a_label_may_be_typed_in_any_case(recalculated):
    (shown,) = predictions_on(front_sheet(recalculated / "spelling.xlsx"))
    assert shown[1] == pytest.approx(expected(case("one_target"), np.array([[2, 1, 1e9, 1]]))[0, 0])


def test_a_slip_is_named_and_text_gives_no_prediction(recalculated):
    front = front_sheet(recalculated / "amiss.xlsx")
    remarks = ["not a number", "unknown, so taken as missing", "outside the range trained on"]
    assert [row[4] for row in front[-4:]] == [*remarks, "missing"]
    assert not isinstance(predictions_on(front)[0][1], float)


def test_names_stay_text_and_nothing_runs(exported):
    path = exported / "hard_names.xlsx"
    assert [row[0] for row in front_sheet(path)[-len(HARD_NAMES) :]] == list(HARD_NAMES)
    with zipfile.ZipFile(path) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".bin")]
        assert b"<f>" not in archive.read("xl/worksheets/sheet3.xml")


@pytest.mark.parametrize("label", ["a\x01b", "a\x1b\x0b", "_x0041_"])
def test_a_control_character_in_a_class_label_survives(tmp_path, label):
    model = glassnet.Model.from_network(network([1, 2], output="softmax"), classes=[label, "c"])
    model.networks[0].biases[0][:] = [9, 0]
    glassnet.export(model, tmp_path / "model.xlsx")
    with zipfile.ZipFile(tmp_path / "model.xlsx") as archive:
        parts = {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}
    stored = parts["xl/worksheets/sheet1.xml"].find(".//{*}c[@t='str']/{*}v").text
    assert re.sub("_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), stored) == label


def with_targets(targets):
    members = [(network([1, len(targets)], output="logistic"), [0])]
    return handmade((Column("x"),), targets, Features((NumericFeature(0),)), members)


def test_the_outputs_count_towards_the_limit_on_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_COLUMNS", 20)
    targets = tuple(Column(f"ok{k}", TWO.categories) for k in range(10))
    glassnet.export(with_targets(targets[:9]), tmp_path / "model.xlsx")
    with pytest.raises(glassnet.InputError, match="20 numbers side by side"):
        glassnet.export(with_targets(targets), tmp_path / "model.xlsx")


def test_no_sine_is_given_an_angle_that_excel_refuses(exported):
    path = exported / "large_angles.xlsx"
    values = (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name("Steps", load_merged_cells=False)
        .to_python(False)
    )
    with zipfile.ZipFile(path) as archive:
        arguments = re.findall(
            r"<f>SIN\((.*?)\)</f>", archive.read("xl/worksheets/sheet2.xml").decode()
        )

    def cell(match):
        return f"({values[int(match[2]) - 1][ord(match[1]) - ord('A')]!r})"

    functions = {"TRUNC": np.trunc, "PI": lambda: np.pi}
    angles = [
        eval(re.sub(r"\$([A-Z])\$(\d+)", cell, argument), functions) for argument in arguments
    ]
    assert len(angles) == 3
    assert max(map(abs, angles)) < 2**27


@pytest.mark.parametrize("count", range(len(OTHER_CASES)))
def test_another_case_counts_only_if_one_label_fits(recalculated, count):
    model = case("labels_in_two_cases")
    shares, _ = outputs_and_labels(model, front_sheet(recalculated / f"case{count}.xlsx"))
    assert shares == pytest.approx(model.predict_proba([["none", None][count]])[0].tolist())


def test_an_input_that_wraps_around_is_never_out_of_range(tmp_path):
    state = state_of(case("transforms"))
    wrapping = glassnet.Model(replace(state, domain=replace(state.domain, periodic=(0,))))
    glassnet.export(wrapping, tmp_path / "model.xlsx")
    front = zipfile.ZipFile(tmp_path / "model.xlsx").read("xl/worksheets/sheet1.xml")
    assert front.count(b"outside the range trained on") == 1
