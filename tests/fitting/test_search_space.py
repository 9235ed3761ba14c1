from dataclasses import replace

import numpy as np
import pytest

from glassnet.fitting.candidates import ProblemSize
from glassnet.fitting.config import CONFIGS
from glassnet.fitting.options import checked_options
from glassnet.fitting.search_space import list_candidates
from glassnet.fitting.splits import Split, SplitPlan

PLAN = SplitPlan(np.arange(500), [Split(np.arange(400), np.arange(400, 500))])


def size_of(features=8, rows=400, loss="squared_error", **traits):
    return ProblemSize(rows, rows * 5 // 4, features, features, 1, 1, loss, **traits)


def candidates(size, **options):
    return list_candidates(size, PLAN, checked_options(**options), CONFIGS["normal"])


def test_the_simplest_come_first():
    constant, linear, *others = candidates(size_of())
    assert (str(constant), linear.is_linear) == ("a constant", True)
    assert all(candidate.hidden and not candidate.simple for candidate in others)


@pytest.mark.parametrize("cap", [2, 10, 100, 1_000, 30_000])
@pytest.mark.parametrize("features", [1, 8, 200])
def test_every_candidate_is_within_the_cap(cap, features):
    size = size_of(features, has_teacher=True)
    assert 0 < max(one.weight_count(size) for one in candidates(size, max_weights=cap)) <= cap


@pytest.mark.parametrize(
    ("size", "options", "offered"),
    [
        (size_of(), {}, True),
        (size_of(rows=40_000), {}, False),
        (size_of(loss="poisson"), {}, False),
        (size_of(is_partly_measured=True), {}, False),
        (size_of(), {"solver": "adam"}, False),
        (size_of(), {"max_weights": 1_000}, False),
    ],
)
def test_a_gaussian_process_is_offered_only_where_it_can_serve(size, options, offered):
    assert any(one.is_kernel_machine for one in candidates(size, **options)) == offered


def test_monotonic_candidates_have_nothing_that_rises_and_falls():
    offered = candidates(size_of(20, is_monotonic=True, has_teacher=True))
    assert {one.activation for one in offered} == {"identity", "tanh"}
    assert not any(one.sines or one.ramps or one.components for one in offered)


@pytest.mark.parametrize(("cap", "fourier"), [(120, [0, 2]), (1_000, [0, 24]), (99, [])])
def test_a_distilled_network_spends_few_of_its_weights_on_fourier_features(cap, fourier):
    offered = candidates(size_of(has_teacher=True), max_weights=cap)
    assert [one.sines for one in offered if one.distilled_rows] == fourier


def test_a_narrow_last_layer_is_widened_for_many_outputs():
    one, many = (
        candidates(replace(size_of(rows=2_000), outputs=count, trained_outputs=count))[-1].hidden
        for count in (1, 10)
    )
    assert (one[-1], many[-1]) == (16, 40)
