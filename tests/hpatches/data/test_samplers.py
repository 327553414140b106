import pickle
from collections import Counter

import numpy as np
import pytest

from tests.hpatches import samples
from visgauge import InputError, hpatches

STACKS = samples.patches(counts={"i_one": 4, "v_three": 6, "v_two": 18})
SPLIT = hpatches.Split("small", ("i_one",), ("v_two", "v_three"))


def places(sampler):
    return [sampler.locate(index) for index in range(len(sampler))]


def test_triplets_are_sound_and_fair():
    triplets = hpatches.Triplets(STACKS, SPLIT, length=3000, levels="easy,tough", intra=0.25)
    anchors, positives, negatives = zip(*places(triplets), strict=True)
    for anchor, positive, negative in places(triplets):
        assert anchor[::2] == positive[::2] != negative[::2]
        assert anchor[1][1] != positive[1][1]
    assert {place[0] for place in anchors + negatives} == set(SPLIT.train)
    assert {place[1] for place in positives} == {stack for stack in hpatches.STACKS if stack[0] != "h"}
    counts = Counter(anchor[::2] for anchor in anchors)
    assert len(counts) == len({negative[::2] for negative in negatives}) == 24
    assert 85 < min(counts.values()) <= max(counts.values()) < 165
    assert np.mean([one[0] == two[0] for one, two in zip(anchors, negatives, strict=True)]) == pytest.approx(
        0.25, abs=0.03
    )
    for patch, (sequence, stack, index) in zip(triplets[7], triplets.locate(7), strict=True):
        assert np.allclose(patch, STACKS[sequence][hpatches.STACKS.index(stack), index][None] / 255)


def test_a_pair_is_a_triplets_anchor_with_the_patch_that_its_label_says():
    pairs = hpatches.Pairs(STACKS, SPLIT, length=400, positives=0.3)
    triplets = hpatches.Triplets(STACKS, SPLIT, length=400)
    for (first, second, label), (anchor, positive, negative) in zip(pairs, triplets, strict=True):
        assert np.array_equal([first, second], [anchor, positive if label else negative])
    assert np.mean([label for _, _, label in pairs]) == pytest.approx(0.3, abs=0.07)


def test_items_depend_on_the_seed_and_the_epoch_alone():
    first, again, other = (hpatches.Triplets(STACKS, SPLIT, length=20, seed=seed) for seed in (1, 1, 2))
    assert again.locate(-1) == places(first)[19]
    assert places(first) == places(again) != places(other)
    again.set_epoch(1)
    assert places(first) != places(again) != places(other)


def test_a_cache_is_mapped_and_follows_its_patches(tmp_path):
    for seed in (0, 1):
        stacks = samples.patches(seed, {"v_two": 9, "v_three": 5})
        folder = samples.write_patches(tmp_path / "patches", stacks)
        sent = pickle.dumps(hpatches.Triplets(folder, SPLIT, side=32, cache=tmp_path / "cache"))
        assert len(sent) < 2000
        assert np.array_equal(pickle.loads(sent)[3], hpatches.Triplets(stacks, SPLIT, side=32)[3])


@pytest.mark.parametrize(("split", "message"), [("full", "no training sequences"), ("a", "lacks 76 of the 76")])
def test_only_training_sequences_will_do(split, message):
    with pytest.raises(InputError, match=message):
        hpatches.Pairs(STACKS, split)
