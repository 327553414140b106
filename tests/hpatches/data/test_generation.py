import numpy as np
from hypothesis import example, given, strategies

from visgauge.hpatches import Split
from visgauge.hpatches.data.generation import generate_lists


def unordered(pairs):
    return [frozenset([tuple(pair[:3]), tuple(pair[3:])]) for pair in pairs.tolist()]


@given(strategies.lists(strategies.integers(1, 12), min_size=1, max_size=5))
@example([2, 3])
@example([90, 60])
def test_no_pair_is_repeated_while_unused_ones_remain(counts):
    counts = np.array(counts)
    lists = generate_lists(Split("mine", [str(index) for index in range(len(counts))]), counts).lists
    positives, intra, inter = lists["verif_pos"], lists["verif_neg_intra"], lists["verif_neg_inter"]
    assert len(positives) == len(np.unique(positives, axis=0)) == 20 * counts.sum()
    assert len(set(unordered(positives[: 15 * counts.sum()]))) == 15 * counts.sum()
    for sequence, count in enumerate(counts):
        own = intra[intra[:, 0] == sequence]
        assert len(set(unordered(own))) == min(len(own), 15 * count * (count - 1))
    if len(counts) > 1 and counts.min() > 2:
        assert len(set(unordered(inter))) == len(inter) == len(intra) == len(positives)

    assert (positives[:, [0, 2]] == positives[:, [3, 5]]).all()
    assert ((intra[:, 0] == intra[:, 3]) & (intra[:, 2] != intra[:, 5])).all()
    assert (inter[:, 0] != inter[:, 3]).all()
    for pairs in (positives, intra, inter):
        assert (pairs[:, 1] != pairs[:, 4]).all()
        assert (pairs[:, [2, 5]] < counts[pairs[:, [0, 3]]]).all()
