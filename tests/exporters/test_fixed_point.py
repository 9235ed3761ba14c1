"""Fixed point: as near as it says, integers only, and safe for any input."""

import re
from functools import cache

import numpy as np
import pytest
from exporters import cases
from exporters.cases import THREE, TWO, Column, case, curve, mixed, with_error_bars, within_ranges
from exporters.runners import GCC, GPP, call, run_c
from hypothesis import given
from hypothesis import strategies as st

import glassnet
from glassnet.exporters import fixed_arithmetic
from glassnet.exporters.fixed_arithmetic import FIXED_POINT, LARGEST, MISSING_INPUT, to_integers
from glassnet.exporters.formats import FORMATS, c_printer, measured_spec

BUILDERS = {
    "every_activation": lambda: with_error_bars(mixed((Column("y"), Column("z")), 2, offset=50)),
    "softmax": lambda: mixed((THREE,), 3, "softmax", offset=50),
    "two_classifications": lambda: mixed((THREE, TWO), 4, "logistic", offset=50),
    "tiny_units": lambda: curve(3e-12, 1e-12, -4e15, 1e15),
} | {
    name: lambda name=name: case(name)
    for name in (
        "fitted",
        "every_operation",
        "transformed_bounds",
        "gaussian_process",
        "formula",
        "base",
    )
}
SANITIZED = ["-fsanitize=undefined,bounds-strict", "-fno-sanitize-recover", "-O1"]
CORTEX_M0 = ["-mcpu=cortex-m0", "-mthumb", "-Os"]
AS_ON_A_CORTEX_M0 = ["-D__thumb__"]


@cache
def built(name):
    model = BUILDERS[name]()
    level = 0.9 if cases.state_of(model).has("std") else None
    return measured_spec(model, "fixed", level)[0]


def written(name, folder):
    spec = built(name)
    for path, text in FORMATS[".c"].render(spec, folder / "model.c").items():
        path.write_bytes(text)
    return spec, folder / "model.c"


@pytest.mark.parametrize("name", BUILDERS)
def test_the_compiled_code_is_as_near_as_stated(tmp_path, name):
    spec, path = written(name, tmp_path)
    slots, model, fixed = within_ranges(spec.model), spec.model, spec.fixed
    found = run_c(path, to_integers(slots, fixed.input_bits), "int32_t")
    wanted = cases.expected(model, slots)
    gaps = np.abs(found[:, : wanted.shape[1]] * 2.0**-fixed.output_bits - wanted)
    stated = re.findall(r"worst difference in .* is (\S+),", "\n".join(spec.measured))
    assert (gaps.max(axis=0) < 2 * np.array(stated, float)).all()
    assert (gaps < 1e-3 * (1 if model.classes else wanted.std(axis=0))).all()
    if spec.level:
        X = np.array(cases.labelled(model, slots), dtype=object)
        bounds = np.column_stack(model.interval(X, 0.9))
        gaps = found[:, wanted.shape[1] : -1] * np.tile(2.0**-fixed.output_bits, 2) - bounds
        assert (np.abs(gaps) < 1e-3 * bounds.std(axis=0)).all()
        assert found[:, -1].tolist() == model.unfamiliar(X).tolist()


@pytest.mark.parametrize("flags", [[], AS_ON_A_CORTEX_M0], ids=["long", "short"])
@pytest.mark.parametrize("name", ["every_activation", "softmax", "transformed_bounds"])
def test_any_input_is_safe_and_gives_the_integers_that_were_measured(tmp_path, name, flags):
    spec, path = written(name, tmp_path)
    random, shape = np.random.default_rng(0), (600, len(spec.inputs))
    inputs = random.integers(MISSING_INPUT, LARGEST, shape) >> random.integers(0, 32, shape)
    inputs[:200] = random.choice([MISSING_INPUT, -LARGEST, -1, 0, 1, LARGEST], (200, shape[1]))
    found = run_c(path, inputs, "int32_t", [*SANITIZED, *flags])
    slots = np.maximum(inputs, -LARGEST) * 2.0**-spec.fixed.input_bits
    slots[(inputs == MISSING_INPUT) & spec.may_be_missing] = np.nan
    for slot, given_input in enumerate(spec.inputs):
        if count := len(given_input.categories):
            slots[~np.isin(slots[:, slot], range(count)), slot] = np.nan
    np.testing.assert_array_equal(found, np.hstack(list(spec.fixed.run_integers(slots).values())))


def test_a_straight_line_saturates_and_never_turns_back(tmp_path):
    line = cases.network([1, 1])
    line.parameters = [3, 0.5]
    model = cases.with_domain(curve(10.0, 2.0, net=line), ((8.0, 12.0),), complete=(0,))
    glassnet.export(model, tmp_path / "model.c", precision="fixed")
    inputs = np.linspace(MISSING_INPUT, LARGEST, 101).round()[:, None]
    found = run_c(tmp_path / "model.c", inputs, "int32_t", SANITIZED).ravel()
    assert (np.diff(found) >= 0).all()
    assert found[0] == found[1] < found[-2] == found[-1]


def test_a_marker_where_training_had_no_blank_gives_no_number(tmp_path):
    model = with_error_bars(curve(0.0, 100.0, missing=("-200", "1e30")))
    glassnet.export(model, tmp_path / "model.c", precision="fixed", interval=0.9)
    bits = [int(n) for n in re.findall(r"times 2\^(-?\d+)", (tmp_path / "model.h").read_text())]
    (found,) = run_c(tmp_path / "model.c", np.array([[-200 * 2.0 ** bits[0]]]), "int32_t")
    assert found[:3].tolist() == [MISSING_INPUT] * 3
    assert found[-1] == 1


@pytest.mark.parametrize("name", ["every_activation", "transformed_bounds", "tiny_units"])
def test_a_cortex_m0_needs_no_floating_point_and_about_the_flash_stated(tmp_path, name):
    spec, path = written(name, tmp_path)
    call(["arm-none-eabi-gcc", *GCC[1:], *CORTEX_M0, "-c", path], cwd=tmp_path)
    needed = call(["arm-none-eabi-nm", "--undefined-only", tmp_path / "model.o"]).split()[1::2]
    allowed = r"__aeabi_(lasr|llsl|llsr|lmul|u?[il]div(mod)?)|mem(set|cpy)"
    assert [symbol for symbol in needed if not re.fullmatch(allowed, symbol)] == []
    text, data, bss = map(int, call(["arm-none-eabi-size", tmp_path / "model.o"]).split()[6:9])
    assert data == bss == 0
    assert c_printer(spec).memory_bytes()[0] == pytest.approx(text, rel=0.3)
    assert not re.search(r"\b(float|double)\b|math\.h", path.read_text())
    call([*GPP, "-fsyntax-only", path])


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (curve(center=1e9), "'x' has a large offset"),
        (curve(target_center=1e9), "'y' has a large offset"),
        (cases.cancelling(), "--alpha"),
    ],
)
def test_a_useless_precision_is_refused_with_the_remedy(tmp_path, model, remedy):
    with pytest.raises(glassnet.InputError, match=remedy):
        glassnet.export(model, tmp_path / "model.c", precision="fixed")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", fixed_arithmetic.CURVES)
def test_each_table_follows_its_function(name):
    positions = np.linspace(0, 2**30 - 1, 5000).astype(np.int64)
    wanted = fixed_arithmetic.CURVES[name][0](positions / 2**30)
    assert fixed_arithmetic._polynomial(name, positions) / 2**30 == pytest.approx(wanted, abs=1e-6)


@given(st.integers(-(2**62), 2**62), st.integers(-200, 200))
def test_rescaling_rounds_to_nearest_and_saturates(number, shift):
    exact = (2 * number + 2**shift) >> (shift + 1) if shift > 0 else number << -shift
    found = FIXED_POINT["rescale"](np.array([number]), np.array([shift]))
    assert found[0] == max(-LARGEST, min(exact, LARGEST))


def test_the_cases_have_every_integer_function():
    needs = set().union(*(c_printer(built(name)).needs for name in BUILDERS))
    assert needs >= set(FIXED_POINT) - {"affine", "reduce"}
