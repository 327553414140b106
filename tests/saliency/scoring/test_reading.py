"""Where a file has two readings, the rest of its folder decides."""

import cv2
import numpy as np
import pytest

from tests.saliency.samples import sample, save
from visgauge import InputError, saliency

MAPS, MASKS = zip(*map(sample, range(4)), strict=True)
ZERO_ONE = [mask // 255 for mask in MASKS]


def scores(root, masks, maps, suffix=".png"):
    for index, (mask, levels) in enumerate(zip(masks, maps, strict=True)):
        save(root / f"masks/{index}.png", mask)
        save(root / f"maps/{index}{suffix}", levels)
    return saliency.evaluate(root / "masks", root / "maps", protocol="modern-unstretched").scores()


@pytest.mark.parametrize("labels", [(1, 2), (3, 7), (38, 75)])
def test_labels_among_masks_of_zero_and_one_are_object(tmp_path, labels):
    labelled = (ZERO_ONE[0] * np.repeat(labels, 28)).astype(np.uint8)
    assert scores(tmp_path / "a", [labelled, *ZERO_ONE[1:]], MAPS) == scores(tmp_path / "b", MASKS, MAPS)


def test_a_faint_mask_among_bright_ones_is_empty(tmp_path):
    faint, empty = ([first, *MASKS[1:]] for first in (MASKS[0] // 4, 0 * MASKS[0]))
    assert scores(tmp_path / "a", faint, MAPS) == scores(tmp_path / "b", empty, MAPS)


def test_a_folder_of_zeros_and_ones_is_binary_even_with_black_maps(tmp_path):
    masks = [MASKS[0], *[0 * MASKS[0]] * 3]
    assert scores(tmp_path, masks, [mask // 255 for mask in masks])["mae"] == 0


def test_a_nearly_black_map_among_grey_ones_stays_dark(tmp_path):
    maps = [ZERO_ONE[0], *MAPS[1:]]
    expected = np.mean([np.abs(levels / 255 - mask / 255).mean() for levels, mask in zip(maps, MASKS, strict=True)])
    assert scores(tmp_path, MASKS, maps)["mae"] == pytest.approx(expected, abs=1e-12)


def test_densities_are_scaled_but_not_one_that_sums_to_one_by_chance(tmp_path):
    def scored(name, maps):
        return scores(tmp_path / name, MASKS, maps, ".npy")

    densities = [levels / levels.sum() for levels in MAPS]
    assert scored("a", densities) == pytest.approx(scored("b", [levels / levels.max() for levels in MAPS]), abs=1e-3)
    assert scored("c", [densities[0], *MAPS[1:]]) == scored("d", [0 * MAPS[0], *MAPS[1:]])


def test_maps_of_one_fixed_size_may_have_a_masks_swapped_proportions(tmp_path):
    maps, masks = zip(*(sample(0, shape) for shape in [(40, 30), (30, 40), (30, 60)]), strict=True)
    fixed = [cv2.resize(levels, (80, 60)) for levels in maps]
    back = [cv2.resize(levels, mask.shape[::-1]) for levels, mask in zip(fixed, masks, strict=True)]
    assert scores(tmp_path / "a", masks, fixed) == scores(tmp_path / "b", masks, back)
    # Without the third image, only the pixels tell that the first was not stored on its side.
    assert scores(tmp_path / "c", masks[:2], fixed[:2]) == scores(tmp_path / "d", masks[:2], back[:2])
    with pytest.raises(InputError, match=r"0.png: is 80x60 but its mask is 30x40"):
        scores(tmp_path / "e", masks[:2], [cv2.resize(maps[0].T, (80, 60)), fixed[1]])
