import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visgauge.hpatches.sequence_benchmark import measures


def test_the_worked_example():
    errors, once = np.array([2, np.inf, 1]), np.ones((1, 3))
    assert measures.area_under_accuracy(errors, once, 3) == pytest.approx(4 / 9)
    assert measures.area_under_accuracy(errors, once, 1) == 0
    assert [measures.share_within(errors, once, pixels) for pixels in (2, 3)] == [2 / 3, 2 / 3]


@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 1, 2.25, 3, 7]), st.integers(0, 3)), max_size=12))
def test_weights_act_as_repeated_pairs(pairs):
    values, weights = np.array([(1.5, 1), *pairs]).T
    repeated = np.sort(values.repeat(weights.astype(int)))
    under = repeated[repeated < 3]
    shares = np.arange(len(under) + 1) / len(repeated)
    area = np.trapezoid([*shares, shares[-1]], [0, *under, 3]) / 3
    assert measures.area_under_accuracy(values, weights[None], 3) == pytest.approx(area)
    assert measures.median(values, weights[None]) == np.median(repeated)
    assert measures.mean(values, weights[None]) == pytest.approx(repeated.mean())
