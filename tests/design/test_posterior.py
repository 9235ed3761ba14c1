import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import yeojohnson

from glassnet.design.outputs import OutputScale
from glassnet.design.posterior import Covariance
from glassnet.fitting.kernel import Kernel
from glassnet.fitting.kernel_machine import Posterior

KERNEL = Kernel(
    *map(np.array, ([0.5, 1], [1, 0.3], [1, 0.2, 0.1], [0.5, 0.5])), (1, 0.3, 0.1), 0.05
)


def test_conditioning_on_a_point_equals_having_measured_it():
    points = np.random.default_rng(0).normal(size=(12, 2))
    covariance = Covariance(KERNEL, points, Posterior(KERNEL, points[:5], np.ones(5)).basis(points))
    covariance.condition_on(5)
    prior = KERNEL.covariances(points, points)
    exact = prior - prior[:, :6] @ np.linalg.solve(prior[:6, :6] + 0.05 * np.eye(6), prior[:6])
    np.testing.assert_allclose(covariance.between(slice(None)), exact, atol=1e-9)
    np.testing.assert_allclose(covariance.variances, exact.diagonal(), atol=1e-9)


@given(power=st.floats(0, 2).map(lambda power: round(power, 2)), log=st.booleans())
def test_the_scale_is_yeo_and_johnsons_and_can_be_undone(power, log):
    values = np.geomspace(0.1, 30, 9)[:, None]
    scale = OutputScale(np.array([log]), np.array([1.0]), np.array([2.0]), power)
    plain = ((np.log(values) if log else values) - 1) / 2
    np.testing.assert_allclose(scale.encode(values), yeojohnson(plain, power))
    np.testing.assert_allclose(scale.decode(scale.encode(values)), values)
