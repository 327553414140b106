"""The input that other tools get wrong, through the command line. Each kind has more tests of the library."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.hpatches import samples
from tests.hpatches.data import test_files
from tests.saliency.data.test_folders import NAMES, expected, tailed
from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import saliency

LEVELS, MASK = sample()


def scores(finished):
    assert finished.status == 0, finished.err
    return {each["measure"]: each["value"] for each in json.loads(finished.out) if each["subset"] == "all"}


def fault(finished):
    assert (finished.status, finished.out) == (1, "")
    return finished.err


@pytest.fixture
def evaluate(command, tmp_path):
    """Write the given files beside any that are there, and score `ours` against `masks`."""

    def run(files, *options):
        for name, pixels in files.items():
            save(tmp_path / name, pixels)
        return command("saliency", "evaluate", tmp_path / "masks", tmp_path / "ours", "--format", "json", *options)

    return run


def palette(mask):
    image = Image.fromarray(mask // 255)
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("masks/a.png", MASK // 255),
        ("masks/a.png", MASK > 0),
        ("masks/a.npy", MASK > 0),
        ("masks/a.png", MASK * np.uint16(257)),
        ("masks/a.png", palette(MASK)),
        ("masks/a.BMP", np.dstack([MASK] * 3)),
        ("masks/a.tif", np.dstack([MASK] * 4)),
        ("masks/a.jpg", MASK),
        ("ours/a.png", np.dstack([LEVELS] * 3)),
        ("ours/a.png", np.dstack([*[LEVELS] * 3, np.full_like(LEVELS, 255)])),
        ("ours/a.png", LEVELS * np.uint16(257)),
        ("ours/a.tiff", LEVELS / np.float32(255)),
        ("ours/a.npy", LEVELS / 255),
    ],
)
def test_any_encoding_scores_as_the_clean_one(evaluate, name, pixels):
    other = {"ours/a.png": LEVELS} if name.startswith("masks") else {"masks/a.png": MASK}
    assert scores(evaluate(other | {name: pixels})) == expected([0])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ours/b.png": LEVELS, "masks/b.png": MASK, "masks/b.jpg": MASK}, "b.jpg and b.png clash"),
        ({"masks/b.png": MASK}, "missing: b.png"),
        ({"ours/a_edge.png": LEVELS}, "two pairings"),
        ({"ours/a.png": LEVELS.T}, "width and height are swapped"),
        ({"masks/b.png": MASK, "ours/b.npy": np.where(MASK, np.nan, 0)}, "b.npy: contains NaN"),
        ({"masks/b.png": MASK, "ours/b.npy": LEVELS - 99.0}, "logits"),
    ],
)
def test_what_cannot_be_scored_is_named(evaluate, files, message):
    assert message in fault(evaluate({"masks/a.png": MASK, "ours/a.png": LEVELS} | files))


def test_litter_tails_and_stray_maps(evaluate, tmp_path):
    write_masks(tmp_path / "masks", tailed("_gt.png", ["1", "10", "é v1.2"]))
    write_maps(tmp_path / "ours", tailed("_sal_fuse.BMP", ["1", "10", "é v1.2", "4"]))
    for name in ("Thumbs.db", ".DS_Store", "._1_sal_fuse.png", "notes.txt"):
        (tmp_path / "ours" / name).write_text("litter")
    finished = evaluate({})
    assert scores(finished) == expected()
    assert "1 map without a mask" in finished.err


def test_resized_maps_grey_masks_and_empty_masks_are_counted(evaluate, tmp_path):
    grey = np.resize(np.uint8([0, 26, 128, 129, 255]), MASK.shape)
    masks, small = [grey, 0 * MASK, MASK], LEVELS[::2, ::2]
    files = {f"masks/{name}": mask for name, mask in zip(NAMES, masks, strict=True)}
    finished = evaluate(files | {f"ours/{name}": small for name in NAMES})
    meter = saliency.Meter()
    meter.update([cv2.resize(small, MASK.shape[::-1])] * 3, [mask >= 129 for mask in masks])
    assert scores(finished) == pytest.approx(meter.compute())
    for note in ("1 of 3 masks (1) have grey", "1 of 3 masks (2) are empty", "3 of 3 maps"):
        assert note in finished.err
    assert Image.open(tmp_path / "ours/1.png").size == small.shape[::-1]


@pytest.mark.parametrize("mask", [0 * MASK, MASK | 255, MASK[:1, :1], np.vstack([0 * MASK[1:], MASK[:1] | 255])])
def test_degenerate_masks_and_a_constant_map_give_numbers(evaluate, mask):
    found = scores(evaluate({"masks/a.png": mask, "ours/a.png": np.full_like(mask, 77)}))
    assert found == saliency.score(np.full_like(mask, 77), mask)
    assert np.isfinite(list(found.values())).all()


def test_a_large_object_predicted_perfectly(evaluate):
    mask = (np.arange(100).reshape(10, 10) < 70) * np.uint8(255)
    found = scores(evaluate({"masks/a.png": mask, "ours/a.png": mask}))
    assert (found["adaptive_f"], found["adaptive_e"]) == pytest.approx((1, 100 / 99))


def test_a_weak_methods_curve_is_in_view_and_no_heading_is_a_bare_letter():
    from visgauge.report import curve_figures

    meter = saliency.Meter()
    meter.update(np.random.default_rng(0).random((50, 50)), np.arange(2500).reshape(50, 50) < 500)
    [axes] = curve_figures(meter.result())["pr"].axes
    assert axes.get_ylim()[0] < 0.15
    for protocol in saliency.PROTOCOLS.values():
        assert not {"F", "E"} & {each.label for each in (protocol.measures | protocol.on_request).values()}


@pytest.fixture
def descriptors(command, tmp_path):
    """Write descriptors as CSV, and score them."""
    lists = samples.write_task_lists(tmp_path / "lists", test_files.LISTS)

    def run(stacks, *options, spell=str):
        def write(path, values):
            path.write_bytes(spell(test_files.as_text(values, "%g")).encode())

        folder = samples.write_descriptors(tmp_path / "ours", stacks, write)
        return command(
            "hpatches", "evaluate", folder, "--task-lists", lists, "--split", "small", "--format", "json", *options
        )

    return run


@pytest.mark.parametrize("kind", test_files.SPELLINGS)
def test_descriptors_however_they_are_spelt(descriptors, kind):
    assert scores(descriptors(test_files.STACKS, spell=test_files.SPELLINGS[kind])) == test_files.CLEAN


def test_constant_descriptors(descriptors):
    constant = samples.changed(test_files.STACKS, np.ones_like)
    found = scores(descriptors(constant))
    assert (found["verification_auc"], found["verification_map"]) == pytest.approx((0.5, 1 / 6))
    official = descriptors(constant, "--protocol", "official-python")
    assert (scores(official)["retrieval_map"], "ties decide" in official.err) == (1, True)


def test_bits_bytes_and_new_rows_under_an_old_name(descriptors):
    bits = samples.changed(samples.descriptors(width=32), lambda values: values > 0)
    packed, found = samples.changed(bits, lambda values: np.packbits(values, axis=2)), scores(descriptors(bits))
    assert "--distance hamming" in fault(descriptors(packed))
    assert scores(descriptors(packed, "--distance", "hamming")) == found
    assert scores(descriptors(test_files.STACKS)) == test_files.CLEAN != found


def test_faulty_descriptors_are_named(descriptors):
    stacks = test_files.STACKS
    assert "lacks 1 of the 3 sequences" in fault(descriptors({name: stacks[name] for name in ("i_one", "v_two")}))
    assert "index column" in fault(descriptors(stacks, spell=test_files.numbered))
    cut = [rows[: 50 if index == 3 else None] for index, rows in enumerate(stacks["v_two"])]
    assert "e3.csv: has 50 rows" in fault(descriptors(stacks | {"v_two": cut}))


def test_a_function_that_gives_two_rows_for_a_patch(command, tmp_path):
    (tmp_path / "doubling.py").write_text("def rows(patches): return patches[:, :2].reshape(-1, 65)")
    patches = samples.write_patches(tmp_path / "patches", samples.patches())
    finished = command(
        "hpatches", "describe", patches, "--descriptors", f"{tmp_path}/doubling.py:rows", "--out", tmp_path
    )
    assert "exactly one row" in fault(finished)


@pytest.mark.parametrize("protocol", ["d2net", "superpoint", "loftr", "glue-factory"])
def test_exact_matches_on_three_sequences_of_mixed_shapes_score_one(command, tmp_path, protocol):
    random = np.random.default_rng(0)
    points, rows = random.uniform(60, 140, (50, 2)), random.normal(size=(50, 8)) * random.uniform(1, 99, (50, 1))
    for name in ("i_one", "v_two", "v_three", "v_talent"):
        for image in range(1, 7):
            scale = np.array([1 + (image - 1) / 4, 1])
            save(tmp_path / name / f"{image}.png", np.zeros((200, int(200 * scale[0])), np.uint8))
            np.savez(
                tmp_path / name / f"{image}.png.ours", keypoints=points * scale, descriptors=rows, scores=rows[:, 0]
            )
            if image > 1:
                np.savetxt(tmp_path / name / f"H_1_{image}", np.diag([*scale, 1]), delimiter=";", newline="\r\n")
    finished = command(
        "hpatches", "sequences", tmp_path, "--features", "ours", "--protocol", protocol, "--format", "json"
    )
    assert list(scores(finished).values()) == pytest.approx([1] * len(scores(finished)), abs=1e-3)
    assert "v_talent" in finished.err
