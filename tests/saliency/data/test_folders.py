import unicodedata

import numpy as np
import pytest

from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import InputError, saliency

NAMES = ["1.png", "2.png", "3.png"]


def expected(seeds=range(3), shift=0):
    meter = saliency.Meter()
    for levels, mask in map(sample, seeds):
        meter.update(np.roll(levels, shift, axis=1), mask)
    return pytest.approx(meter.compute(), abs=1e-12)


def tailed(tail, stems="123"):
    return [f"{stem}{tail}" for stem in stems]


def entries(result):
    return [(entry.dataset, entry.method) for entry in result.entries]


@pytest.mark.parametrize(
    ("masks", "maps"),
    [
        (NAMES, tailed(".BMP")),
        (NAMES, tailed("_RC.png")),
        (NAMES, tailed("_sal_fuse.png")),
        (NAMES, tailed("sal.png")),
        (NAMES, tailed(".jpg.png")),
        (tailed("_gt.png"), NAMES),
        (tailed("_gt.png"), tailed("-pred.png")),
        (tailed("_gt.png"), tailed("_gt_RC.png")),
        (["1.png", "10.png", "1_2.png"], ["1.png", "10.png", "1_2.png"]),
        (["1.png", "10.png", "1_2.png"], ["1_RC.png", "10_RC.png", "1_2_RC.png"]),
        (["a b.png", "v1.2.png", "café.png"], ["a b.png", "v1.2.png", unicodedata.normalize("NFD", "café.png")]),
        (["IMG_1.png", "IMG_2.png", "IMG_3.png"], ["img_1.png", "img_2.png", "img_3.png"]),
    ],
)
def test_names_are_paired(tmp_path, masks, maps):
    result = saliency.evaluate(write_masks(tmp_path / "set/GT", masks), write_maps(tmp_path / "ours", maps))
    assert entries(result) == [("set", "ours")]
    assert result.scores() == expected()
    assert result.notes == []


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        (["1.png", None, "3.png"], r"1 of 3 maps missing: 2.png"),
        ([*tailed("_A.png"), "1_B.png", "3_B.png"], r"1 of 3 maps missing: 2_B.png"),
        ([*tailed("_A.png"), *tailed("_B.png"), "1_C.png"], r"2 of 3 maps missing: 2_C.png, 3_C.png"),
        (NAMES + tailed("_edge.png"), r"two pairings.*1.png.*1_edge.png"),
        ([*NAMES, "2.jpg"], r"two pairings.*2.jpg and 2.png"),
        (tailed("0.png"), r"no file is named after a mask.*10.png.*1.png"),
    ],
)
def test_maps_that_do_not_fit_are_an_error(tmp_path, maps, message):
    with pytest.raises(InputError, match=message):
        saliency.evaluate(write_masks(tmp_path / "masks", NAMES), write_maps(tmp_path / "ours", maps))


def test_litter_and_maps_without_a_mask_are_left_out(tmp_path):
    masks = write_masks(tmp_path / "masks", NAMES)
    maps = write_maps(tmp_path / "ours", [*NAMES, "4.png", "1_2.png", "1 (copy).png"])
    for folder in (masks, maps):
        (folder / "__MACOSX").mkdir()
        for name in ("Thumbs.db", ".DS_Store", "._1.png", "notes.txt", "__MACOSX/._1.png"):
            (folder / name).write_text("litter")
    result = saliency.evaluate(masks, [maps, maps / "notes.txt"])
    assert result.scores() == expected()
    assert "3 maps without a mask" in result.notes[1]


def test_jpeg_twins_are_photos_only_if_every_mask_has_one(tmp_path):
    masks, maps = write_masks(tmp_path / "Imgs", NAMES), write_maps(tmp_path / "ours", NAMES)
    write_maps(masks, ["1.jpg"])
    with pytest.raises(InputError, match=r"1.jpg and 1.png clash"):
        saliency.evaluate(masks, maps)
    write_maps(masks, tailed(".jpg"))
    assert saliency.evaluate(masks, maps).scores() == expected()


def test_one_folder_can_hold_many_models(tmp_path):
    masks = write_masks(tmp_path / "set/Imgs", ["1.png", "1_2.png", "10.png"])
    for shift, model in enumerate(["FT", "FT_2", "RC"]):
        write_maps(tmp_path / "set/Saliency", tailed(f"_{model}.png", ["1", "1_2", "10"]), shift)
    result = saliency.evaluate(masks, tmp_path / "set/Saliency")
    assert entries(result) == [("set", "FT"), ("set", "FT_2"), ("set", "RC")]
    assert result.scores("RC") == expected(shift=2)


@pytest.mark.parametrize(
    ("mask_folder", "map_folder", "arguments"),
    [
        ("gt/{dataset}", "maps/{method}/{dataset}", "maps/*"),
        ("gt/{dataset}", "maps/{method}/{dataset}", "maps"),
        ("gt/{dataset}", "maps/{method}/{dataset}", "maps/*/*"),
        ("gt/{dataset}/masks", "maps/{dataset}/{method}", "maps"),
        ("gt/{dataset}/masks", "maps/{dataset}/{method}", "maps/*"),
        ("gt/{dataset}/masks", "maps/{dataset}/{method}", "maps/*/*"),
        ("gt/{dataset}/{dataset}-Mask", "maps/{method}/{dataset}", "maps/*"),
        ("gt/{dataset}/masks", "gt/{dataset}/predictions/{method}", "gt/*/predictions/*"),
        ("gt/{dataset}/masks", "gt/{dataset}/predictions/{method}", "gt/*/predictions"),
    ],
)
def test_many_methods_on_many_datasets(tmp_path, mask_folder, map_folder, arguments):
    for dataset, images in (("DUTS-TE", 3), ("SOD", 2)):
        write_masks(tmp_path / mask_folder.format(dataset=dataset), NAMES[:images])
        for shift, method in enumerate("AB"):
            write_maps(tmp_path / map_folder.format(dataset=dataset, method=method), NAMES[:images], shift + images)
    result = saliency.evaluate(tmp_path / "gt", sorted(tmp_path.glob(arguments)))
    assert entries(result) == [("DUTS-TE", "A"), ("DUTS-TE", "B"), ("SOD", "A"), ("SOD", "B")]
    assert result.scores("A", "DUTS-TE") == expected(shift=3)
    assert result.scores("B", "SOD") == expected(range(2), shift=3)


def test_maps_are_never_guessed_onto_a_dataset(tmp_path):
    write_masks(tmp_path / "gt/first", NAMES)
    write_masks(tmp_path / "gt/second", NAMES)
    with pytest.raises(InputError, match="which dataset"):
        saliency.evaluate(tmp_path / "gt", write_maps(tmp_path / "ours", NAMES))


def test_another_datasets_folder_is_not_taken_for_a_method(tmp_path):
    methods = [write_maps(tmp_path / folder, NAMES).parent for folder in ("A/first", "B/second")]
    with pytest.raises(InputError, match="second: which dataset"):
        saliency.evaluate(write_masks(tmp_path / "gt/first", NAMES), methods)


def test_a_method_that_lacks_a_dataset_is_an_error(tmp_path):
    for folder in ("A/first", "A/second", "B/first"):
        write_masks(tmp_path / "gt" / folder[2:], NAMES)
        write_maps(tmp_path / "maps" / folder, NAMES)
    with pytest.raises(InputError, match=r"second.*all maps missing from B"):
        saliency.evaluate(tmp_path / "gt", tmp_path / "maps")
    result = saliency.evaluate(tmp_path / "gt", tmp_path / "maps", allow_missing=True)
    assert entries(result) == [("first", "A"), ("first", "B"), ("second", "A")]


def test_allow_missing_scores_everyone_on_the_same_images(tmp_path):
    folders = [write_maps(tmp_path / "A", NAMES), write_maps(tmp_path / "B", ["1.png", None, "3.png"], 1)]
    result = saliency.evaluate(write_masks(tmp_path / "masks", NAMES), folders, allow_missing=True)
    assert result.scores("A") == expected([0, 2])
    assert {record["count"] for record in result.records()} == {2}
    assert "2 images" in str(result)


def test_methods_in_folders_of_one_name_are_told_apart(tmp_path):
    folders = [write_maps(tmp_path / name / "maps", NAMES) for name in ("old", "new")]
    result = saliency.evaluate(write_masks(tmp_path / "masks", NAMES), folders)
    assert [entry.method for entry in result.entries] == ["old/maps", "new/maps"]


def test_results_do_not_depend_on_the_worker_count(tmp_path):
    names = [f"{index}.png" for index in range(70)]
    masks, maps = write_masks(tmp_path / "masks", names), write_maps(tmp_path / "ours", names)
    one, *others = (saliency.evaluate(masks, maps, workers=workers).records() for workers in (1, 2, 7))
    assert others == [one, one]


def test_a_subset_equals_scoring_only_those_images(tmp_path):
    masks, maps = write_masks(tmp_path / "masks", NAMES), write_maps(tmp_path / "ours", NAMES)
    save(masks / "3.png", np.zeros((40, 56), np.uint8))
    for protocol in saliency.PROTOCOLS:
        whole = saliency.evaluate(masks, maps, protocol=protocol)
        whole.save(tmp_path / "run")
        part = saliency.subset(type(whole).load(tmp_path / "run"), ["1", "3"])
        fewer = write_maps(tmp_path / "fewer", ["1.png", None, "3.png"])
        direct = saliency.evaluate(masks, fewer, protocol=protocol, allow_missing=True)
        assert part.scores() == direct.scores()
        np.testing.assert_equal(part.entry().curves, direct.entry().curves)
        assert part.dataset().fingerprint == direct.dataset().fingerprint != whole.dataset().fingerprint


def test_the_fingerprint_follows_the_ground_truth_not_its_encoding(tmp_path):
    levels, mask = sample()
    maps = save(tmp_path / "ours/a.png", levels).parent
    files = {"one/a.png": mask, "two/a.bmp": mask > 0, "three/a.png": mask[::-1]}
    one, two, three = (
        saliency.evaluate(save(tmp_path / path, pixels).parent, maps).dataset().fingerprint
        for path, pixels in files.items()
    )
    assert one == two != three
