"""The published datasets as they unpack."""

import numpy as np
import pytest

from tests.saliency.data.test_folders import NAMES, entries, expected, tailed
from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import InputError, saliency


@pytest.mark.parametrize(
    ("name", "photos", "masks"),
    [
        ("MSRA10K", "Imgs", "Imgs"),
        ("ECSSD", "images", "ground_truth_mask"),
        ("DUT-OMRON", "DUT-OMRON-image", "pixelwiseGT-new-PNG"),
        ("DUTS-TE", "DUTS-TE-Image", "DUTS-TE-Mask"),
        ("HKU-IS", "imgs", "gt"),
        ("DIS-VD", "im", "gt"),
    ],
)
def test_flat_datasets(tmp_path, name, photos, masks):
    root = tmp_path / name
    write_maps(root / photos, tailed(".jpg"))
    write_masks(root / masks, NAMES)
    result = saliency.evaluate(root, write_maps(tmp_path / "ours" / name, NAMES).parent)
    assert (entries(result), result.scores()) == ([(name, "ours")], expected())
    saliency.predict_folder(root, "FT,AAM", tmp_path / "maps", masks=root)
    assert len(saliency.evaluate(root, tmp_path / "maps", measures="salcut_f", images=root).entries) == 2


def test_cod10ks_name_stands_for_its_test_set(tmp_path):
    write_masks(tmp_path / "COD10K/Test/GT_Object", NAMES)
    for folder in ("Test/GT_Edge", "Test/GT_Instance", "Test/Image", "Train/GT_Object", "Train/Image"):
        write_masks(tmp_path / "COD10K" / folder, ["9.png"])
    result = saliency.evaluate(tmp_path / "COD10K", write_maps(tmp_path / "ours/COD10K", NAMES).parent)
    assert (entries(result), result.scores()) == ([("COD10K", "ours")], expected())


def test_the_stray_jpeg_masks_of_early_duts_are_named(tmp_path):
    masks = write_masks(tmp_path / "DUTS-TE/DUTS-TE-Mask", [*NAMES, "2.jpg"])
    with pytest.raises(InputError, match=r"2.jpg and 2.png clash"):
        saliency.evaluate(masks.parent, write_maps(tmp_path / "ours", NAMES))


@pytest.mark.parametrize("inner", ["Src", ""])
def test_thur15k_has_keyword_folders_that_reuse_names_and_photos_without_masks(tmp_path, command, inner):
    root = tmp_path / "THUR15K"
    for seed, (keyword, name) in enumerate([("Butterfly", "1"), ("Butterfly", "2"), ("Giraffe", "1")]):
        levels, mask = sample(seed)
        save(root / keyword / inner / f"{name}.png", mask)
        for photo in (name, "7"):
            save(root / keyword / inner / f"{photo}.jpg", levels)
        save(tmp_path / "ours" / keyword / f"{name}.png", levels)
    result = saliency.evaluate(root, tmp_path / "ours")
    assert (entries(result), result.scores()) == ([("THUR15K", "ours")], expected())
    assert result.dataset().items == ["Butterfly/1", "Butterfly/2", "Giraffe/1"]
    for made in (5, 0):
        assert saliency.predict_folder(root, "FT,AAM", tmp_path / "maps", masks=root)[0].written == made
    options = ["--measures", "salcut_f,max_f", "--save-cuts", tmp_path / "cuts", "--out", tmp_path / "run"]
    assert command("saliency", "evaluate", root, tmp_path / "maps", *options).status == 0
    assert (tmp_path / "cuts/FT/THUR15K/Giraffe/1.png").exists()
    assert saliency.analyze(root).scores()["object_superpixels"] > 0


def test_sed2s_object_is_what_two_of_three_annotators_painted(tmp_path):
    root = tmp_path / "SED2"
    for seed, name in enumerate(["bird", "boat", "cow"]):
        levels, mask = sample(seed)
        save(root / name / f"src_color/{name}.png", np.dstack([levels, levels, mask]))
        save(root / name / f"src_bw/{name}.png", levels)
        is_left = np.arange(mask.shape[1]) < 25
        for annotator, marked in enumerate([mask > 0, (mask > 0) & is_left, (mask > 0) | is_left]):
            painted = np.dstack([levels] * 3)
            painted[marked & is_left], painted[marked & ~is_left] = (255, 0, 0), (0, 0, 255)
            save(root / name / f"human_seg/{name}_{annotator}.png", painted)
        save(tmp_path / f"ours/{name}.png", levels)
    result = saliency.evaluate(root, tmp_path / "ours")
    assert (entries(result), result.scores()) == ([("SED2", "ours")], expected())
    saliency.predict_folder(root, "FT,AAM", tmp_path / "maps", masks=root)
    assert saliency.evaluate(root, tmp_path / "maps", measures="salcut_f").scores("FT")["salcut_f"] > 0


def test_an_annotation_with_nothing_painted_is_not_read_as_a_grey_mask(tmp_path):
    levels, mask = sample()
    painted = np.where(mask[:, :, None], np.uint8([255, 0, 0]), levels[:, :, None])
    for annotator, pixels in enumerate([painted, np.full_like(painted, 200), np.dstack([levels] * 3)]):
        save(tmp_path / f"SED2/cow/human_seg/{annotator}.png", pixels)
    assert (
        saliency.evaluate(tmp_path / "SED2", write_maps(tmp_path / "ours", ["cow.png"])).dataset().counts["empty_masks"]
    )
