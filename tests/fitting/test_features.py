"""Each kind of feature, and how sets of them are fitted, selected and merged."""

import numpy as np
import pytest

from glassnet.columns.schema import Column
from glassnet.fitting.features import (
    Features,
    FourierFeature,
    IndicatorFeature,
    NumericFeature,
    ProductFeature,
    merge_features,
    select_features,
)
from glassnet.fitting.scaling import deskewed_features, standardized_features
from glassnet.program.graph import MISSING

CLIPPED, PLAIN = NumericFeature(0, 10, 2, 11, (-1, 1), 0.5), NumericFeature(1)
FEATURES = Features(
    (CLIPPED, PLAIN),
    indicators=(IndicatorFeature(2, 1, 0.25), IndicatorFeature(1, MISSING, 1)),
    fourier=(FourierFeature(1, 3, 0.5),),
    products=(ProductFeature(0, 1),),
)
SLOTS = np.array([[16, -1, 1], [np.nan, np.nan, np.nan], [9, 40, 0]])


def test_each_kind_follows_its_formula():
    far = 1 + 0.5 * np.arcsinh(4)
    wanted = [
        [far, -1, 1, 0, np.sin(-2.5), -far],
        [0.5, 0, 0.25, 1, np.sin(0.5), 0],
        [-0.5, 40, 0, 0, np.sin(120.5), -20],
    ]
    np.testing.assert_allclose(FEATURES.values(SLOTS), wanted, rtol=1e-15)
    assert CLIPPED.values(SLOTS[:, 0]) == pytest.approx([far, 0.5, -0.5])
    assert FEATURES.slots.tolist() == [0, 1, 2, 1]


def test_merged_sets_share_features_and_keep_their_values():
    other = Features((PLAIN,), fourier=(FourierFeature(0, 2, 0),), products=(ProductFeature(0, 0),))
    sets = [FEATURES, other, select_features(FEATURES, [1, 3])]
    merged, positions = merge_features(sets)
    assert merged.count == FEATURES.count + 2
    for features, own in zip(sets, positions, strict=True):
        np.testing.assert_array_equal(merged.values(SLOTS)[:, own], features.values(SLOTS))


def test_an_outlier_does_not_crowd_the_other_values():
    slots = np.append(np.linspace(0, 1, 99), 1e6)[:, None]
    values = standardized_features([Column("x")], slots, True).values(slots)
    assert values[:-1].std() == pytest.approx(1)
    assert values[-2] < values[-1] < 4


def test_only_a_skewed_input_is_deskewed():
    even = np.linspace(0, 8, 200)
    slots = np.column_stack([even, np.exp(even)])
    plain = standardized_features([Column("even"), Column("skewed")], slots, True)
    deskewed = deskewed_features(plain, slots)
    assert deskewed.numeric[0] == plain.numeric[0]
    assert np.corrcoef(deskewed.values(slots)[:, 1], even)[0, 1] > 0.97
