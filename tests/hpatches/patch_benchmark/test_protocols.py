from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies

from tests.hpatches import reference
from visgauge import InputError
from visgauge.hpatches import PROTOCOLS, average_precision


@pytest.mark.parametrize(
    ("labels", "positives", "step", "trapezoid"),
    [
        ([1, -1, 1, -1], None, 0.833333, 0.791667),
        ([0, 1, -1, 0, 1, -1], None, 0.833333, 0.791667),
        ([1, -1, 1, -1], 4, 0.416667, 0.395833),
        ([-1, 1], None, 0.5, 0.25),
        ([-1, 0], 3, 0, 0),
    ],
)
def test_the_published_test_vectors(labels, positives, step, trapezoid):
    found = [average_precision(labels, positives=positives, protocol=name) for name in ("paper", "official-python")]
    assert found == pytest.approx([step, trapezoid], abs=1e-6)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(strategies.lists(strategies.tuples(strategies.integers(-1, 1), strategies.integers(0, 6))))
def test_average_precision_equals_the_reference(protocol, items):
    labels, values = np.array([*items, (1, 3)]).T
    counted = labels != 0
    expected = reference.average_precision(values[counted], labels[counted] == 1, (labels == 1).sum(), protocol)
    assert average_precision(labels, distances=values, protocol=protocol) == pytest.approx(expected)
    assert average_precision(labels, scores=6 - values.astype(np.uint8), protocol=protocol) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 2], {}, "labels: must be"),
        ([True, False], {}, "labels: must be"),
        ([-1, 0], {}, "at least 1"),
        ([1, 1], {"positives": 1}, "at least 2"),
        ([1, -1], {"distances": [0, np.nan]}, "distances: contain NaN"),
        ([1, -1], {"scores": [0]}, "2 labels"),
    ],
)
def test_a_faulty_list_is_refused(labels, options, message):
    with pytest.raises(InputError, match=message):
        average_precision(labels, **options)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"integration": "trapezoid"}, "not the settings of paper"),
        ({"name": ""}, "needs a name"),
        ({"name": "mine", "integration": "steps"}, "Did you mean 'step'"),
        ({"name": "mine", "verification_ties": "listed"}, "Unknown verification_ties"),
        ({"name": "mine", "retrieval_ties": "listed"}, "Unknown retrieval_ties"),
        ({"name": "mine", "matching_mean_of": None}, "Unknown matching_mean_of"),
    ],
)
def test_a_faulty_protocol_is_refused_when_it_is_made(changes, message):
    with pytest.raises(InputError, match=message):
        replace(PROTOCOLS["paper"], **changes)
