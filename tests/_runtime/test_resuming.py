import numpy as np
import pytest

from visgauge._runtime.resuming import agree, is_unchanged


@pytest.mark.parametrize(("count", "checks"), [(0, 0), (3, 3), (12, 4), (40, 10), (5000, 32)])
def test_a_bounded_number_of_distinct_items_is_run_again(count, checks):
    seen = set()
    assert is_unchanged(range(count), lambda item: np.ones(1), lambda item: seen.add(item) or np.ones(1))
    assert len(seen) == checks
    assert not count or {0, count - 1} <= seen


@pytest.mark.parametrize("odd", [1, 417, 998])
def test_the_item_that_is_unlike_the_others_is_run_again(odd):
    traits = np.column_stack([np.random.default_rng(0).random((1000, 3)), np.arange(1000) == odd])
    assert not is_unchanged(range(1000), lambda item: np.zeros(1), lambda item: np.full(1, float(item == odd)), traits)


def test_only_rounding_is_forgiven():
    levels = np.full(1000, 100, np.uint8)
    assert agree(levels, levels - (np.arange(1000) < 5))
    assert not agree(levels, levels + 1)
    assert not agree(levels, levels + 2 * (np.arange(1000) < 1))
    assert agree(levels / 7, levels / 7 + 1e-6)
    assert not agree(levels / 7, levels / 7 + 1e-3)
