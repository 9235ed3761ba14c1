import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from glassnet.columns.schema import Column
from glassnet.fitting.domain import find_domain
from glassnet.model.state import Mixture


def domain_of(*columns):
    names, slots = [Column(f"x{k}") for k in range(len(columns))], np.column_stack(columns)
    return find_domain(names, slots, np.arange(len(slots)))


def test_counts_are_whole_but_coded_levels_and_constants_are_not():
    found = domain_of([1, 2, 5, np.nan], [-1, 0, 1, 1], [3, 3, 3, 3], [1, 2, 2.5, 3])
    assert found.whole == (0,)


def test_only_values_spread_over_decades_are_logarithmic():
    found = domain_of(np.geomspace(1, 1e4, 30), np.linspace(1, 1e4, 30), np.linspace(0, 1, 30) ** 9)
    assert found.logarithmic == (0,)


@given(parts=st.integers(2, 6), total=st.sampled_from([1, 100]), seed=st.integers(0, 999))
def test_a_mixture_is_found_among_other_inputs_although_it_was_rounded(parts, total, seed):
    random = np.random.default_rng(seed)
    shares = (random.dirichlet(np.ones(parts), 60).round(3) * total).T
    found = domain_of(random.uniform(20, 90, 60), *shares, random.uniform(0, 1, 60))
    assert found.mixtures == (Mixture(tuple(range(1, parts + 1)), total),)


@given(rows=st.integers(1, 40), width=st.integers(2, 8), seed=st.integers(0, 999))
def test_independent_inputs_are_no_mixture(rows, width, seed):
    assert not domain_of(*np.random.default_rng(seed).uniform(100, 101, (width, rows))).mixtures
