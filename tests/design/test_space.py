import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from glassnet.columns.schema import Column
from glassnet.design.constraints import Constraint
from glassnet.design.sampling import feasible_sample
from glassnet.design.space import Space


@settings(max_examples=25)
@given(seed=st.integers(0, 9999), width=st.integers(2, 6), equal=st.booleans())
def test_samples_keep_to_bounds_whole_numbers_and_constraints(seed, width, equal):
    random = np.random.default_rng(seed)
    low, high = random.integers(1, 5, width) * 1.0, random.integers(8, 500, width) * 1.0
    whole, logarithmic = random.random((2, width)) < 0.4
    inside, rows = random.uniform(low, high).round(), random.integers(1, 4, (2, width)) * 1.0
    first, second = rows @ inside
    constraints = (
        Constraint(rows[0], first if equal else -np.inf, first, ""),
        Constraint(rows[1], second, np.inf, ""),
    )
    columns = tuple(Column(f"x{k}") for k in range(width))
    space = Space(columns, low, high, {}, whole, logarithmic, constraints)
    slots = feasible_sample(space, 64, random)
    assert len(slots) > 0
    assert ((low <= slots) & (slots <= high)).all()
    assert (slots[:, whole] % 1 == 0).all()
    assert (slots @ rows[0] - first < 1e-6).all()
    assert not equal or (slots @ rows[0] - first > -1e-6).all()
    assert (slots @ rows[1] - second > -1e-6).all()
