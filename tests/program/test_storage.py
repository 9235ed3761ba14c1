import msgspec
import numpy as np
import pytest
from exporters.cases import WITH_ERROR_BARS, case, sample

from glassnet.model.model import state_of
from glassnet.program.evaluation import run, with_parameters
from glassnet.program.storage import ProgramRecord, from_record, to_record

START = [
    {"operation": "inputs", "size": 2},
    {"operation": "constant", "values": [0.0]},
    {"operation": "elementwise", "function": "if_missing", "arguments": [0, 1]},
]


def read(*steps):
    stored = {"values": [*START, *steps], "results": {"y": len(START) + len(steps) - 1}}
    return from_record(msgspec.convert(stored, ProgramRecord))


def step(function, *arguments):
    return {"operation": "elementwise", "function": function, "arguments": list(arguments)}


@pytest.mark.parametrize("name", WITH_ERROR_BARS)
def test_a_program_survives_to_the_bit(name):
    program, slots = state_of(case(name)).program, sample(case(name))
    back = from_record(
        msgspec.json.decode(msgspec.json.encode(to_record(program)), type=ProgramRecord)
    )
    np.testing.assert_equal(
        *(run(with_parameters(p, normal_width=2), slots) for p in (program, back))
    )


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([step("exp", 4), step("exp", 3)], "reads a later one"),
        ([step("exp", 3)], "reads a later one"),
        ([step("exp", 2, 2)], "cannot be read"),
        ([step("exp", 0)], "do not fit together"),
        ([step("exp", 1)], "not computed from the inputs"),
        ([step("exp", k) for k in range(2, 500)], "do not fit together"),
        (
            [{"operation": "concatenation", "arguments": [k, k]} for k in range(2, 60)],
            "numbers for a row",
        ),
    ],
    ids=["cycle", "itself", "arity", "raw input", "constant", "too deep", "doubling"],
)
def test_an_unsound_graph_is_refused(steps, message):
    assert read(step("exp", 2)).results["y"].size == 2
    with pytest.raises(ValueError, match=message):
        read(*steps)
