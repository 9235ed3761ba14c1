import numpy as np
import pytest

from glassnet.model.intervals import LEVELS, interval_results, normal_width
from glassnet.model.targets import TargetDecoder
from glassnet.program.evaluation import run, with_parameters
from glassnet.program.graph import Inputs, Program

MEASURED = [0.5, 1.1, 1.6, 2.2, 4.0]


def half_width(level):
    row = Inputs(2)
    results = interval_results(TargetDecoder.of_numbers([0], [1]), row[0], row[1], [MEASURED])
    program = with_parameters(Program(row, results), normal_width=normal_width(level))
    return run(program, np.array([[0.0, 1.0]]))["high"].item()


def test_widths_are_as_measured_at_the_levels_and_grow_between_and_beyond():
    assert normal_width(0.95) == pytest.approx(1.959964)
    assert list(map(half_width, LEVELS)) == pytest.approx(MEASURED)
    assert (np.diff(list(map(half_width, np.linspace(0.01, 0.9999, 60)))) > 0).all()
