import numpy as np
import pytest
from kernels.agreement import working_arrays
from network.cases import KINDS, random_case

from glassnet.kernels import forward_cache


@pytest.mark.parametrize("kind", KINDS[::5])
def test_keeping_the_forward_pass_changes_no_bit(kind, monkeypatch):
    case = random_case(kind, 0, widest=6, rows=150)

    def trained():
        network = case.network.copy()
        arrays = working_arrays(network, case.X, case.y, solver="lm", epochs=15, **case.terms)
        return network.parameters, len(arrays["Curvature"].cache.weights)

    kept, many = trained()
    monkeypatch.setattr(forward_cache, "_MOST_BYTES", 0)
    repeated, one = trained()
    assert (many, one) == (3, 1)
    assert not np.array_equal(kept, case.network.parameters)
    np.testing.assert_array_equal(kept, repeated)
