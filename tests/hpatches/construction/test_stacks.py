import csv
import shutil
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from tests.hpatches import reference, samples
from visgauge import InputError, hpatches
from visgauge.hpatches.construction import frames as geometry
from visgauge.hpatches.construction.detection import detect
from visgauge.hpatches.scenes.sampling import Pyramid


@pytest.fixture(scope="module")
def built():
    return hpatches.extract_patches(samples.sequence(), regions=150)


@pytest.fixture
def sequences(tmp_path):
    samples.sequence().save(tmp_path / "sequences/v_one")
    samples.sequence("coffee", "illumination").save(tmp_path / "sequences/i_two")
    return tmp_path / "sequences"


@pytest.mark.parametrize("scale", [2.5, 4, 7, 13])
@pytest.mark.parametrize("sign", [1, -1])
def test_each_detector_finds_a_blob_at_its_place_and_scale(scale, sign):
    rows, columns = np.indices((240, 260))
    image = 128 + sign * 100 * np.exp(-((columns - 140.3) ** 2 + (rows - 110.6) ** 2) / (2 * scale**2))
    for name, regions in detect(np.rint(image).astype(np.uint8)).items():
        x, y, found = min(regions, key=lambda region: np.hypot(region[0] - 140.3, region[1] - 110.6))
        assert (x, y) == pytest.approx((140.3, 110.6), abs=0.3), name
        # A difference of Gaussians carries the scale of its finer level, which is 11% below its middle.
        assert found == pytest.approx(scale * (1 if name == "hessian" else 0.89), rel=0.05), name


@pytest.mark.parametrize("degrees", [0, 33, 90, 178, 245, 357])
def test_a_frame_points_along_the_gradient(degrees):
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    edge = 128 + 100 * np.tanh((np.indices((101, 101))[::-1].transpose(1, 2, 0) - 50) @ direction / 4)
    [frame] = geometry.oriented(np.array([[50.0, 50, 3]]), Pyramid(edge.astype(np.uint8)))
    assert frame[:, 0] == pytest.approx(15 * direction, abs=15 * np.radians(5))
    assert np.linalg.det(frame[:, :2]) == pytest.approx(15**2)


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1))
def test_overlaps_equal_counted_ones(seed):
    random = np.random.default_rng(seed)
    frames = geometry.jittered(np.array([[[6.0, -8, 40], [8, 6, 70]]]), random)
    for stack in (1, 6, 11):
        assert geometry.overlaps(frames)[stack - 1, 0] == pytest.approx(
            reference.overlap(frames[0, 0], frames[stack, 0]), abs=0.005
        )


def test_one_region_of_each_cluster_is_kept():
    chain, nested, apart = [(0, 0, 2), (5, 0, 2), (10, 0, 2)], [(90, 0, 2), (90, 0, 2.8)], [(90, 0, 4), (15.5, 0, 2)]
    chosen = set()
    for seed in range(20):
        kept = set(map(tuple, geometry.one_per_cluster(np.array(chain + nested + apart), np.random.default_rng(seed))))
        assert [len(kept & set(group)) for group in (chain, nested, apart)] == [1, 1, 2]
        chosen |= kept
    assert len(chosen) == 7


def test_no_two_regions_overlap_by_more_than_half(built):
    frames = built.frames[0]
    near = [(one, two) for one, two in combinations(frames, 2) if np.hypot(*(one - two)[:, 2]) < np.hypot(*one[0, :2])]
    assert 0.3 < max(reference.overlap(one, two) for one, two in near) < 0.505


def test_each_patch_is_its_frame_under_the_true_homography_and_lies_inside(built):
    sequence = samples.sequence()
    grid = np.stack([*np.meshgrid(np.linspace(-1, 1, 65), np.linspace(-1, 1, 65)), np.ones((65, 65))]).reshape(3, -1)
    assert built.stacks.shape == (16, 150, 65, 65)
    for stack, patches, frames in zip(hpatches.STACKS, built.stacks, built.frames, strict=True):
        number = 0 if stack == "ref" else int(stack[1])
        image = cv2.cvtColor(sequence.images[number], cv2.COLOR_RGB2GRAY).astype(float)
        homography = [np.eye(3), *sequence.homographies][number]
        for patch, frame in zip(patches, frames, strict=True):
            x, y, depth = homography @ np.vstack([frame, (0, 0, 1)]) @ grid
            expected = map_coordinates(image, [y / depth, x / depth], order=1, cval=np.nan)
            assert np.isfinite(expected).all()
            # Larger ones are smoothed first.
            assert np.linalg.det(frame[:, :2]) > 35**2 or np.abs(patch.ravel() - expected).mean() < 0.5
            assert np.corrcoef(patch.ravel(), expected)[0, 1] > 0.9


def test_a_large_region_is_not_aliased():
    stripes = np.tile(np.array([0, 255], np.uint8), (600, 300))
    [patch] = Pyramid(stripes).patches(np.array([[[200.0, 0, 300], [0, 200, 300]]]), np.eye(3), 65)
    assert np.ptp(patch) <= 1


def test_the_same_seed_gives_the_same_bytes_with_any_workers(command, sequences, tmp_path, built):
    for name, seed, workers in (("one", 0, 1), ("three", 0, 3), ("other", 1, 2)):
        options = ["--seed", seed, "--workers", workers, "--regions", 150]
        assert (
            "not the official release"
            in command("hpatches", "build", sequences, "--out", tmp_path / name, *options).err
        )
    one, three, other = (samples.contents(tmp_path / name) for name in ("one", "three", "other"))
    assert one == three
    assert all(one[name] != other[name] for name in one)
    assert np.array_equal(cv2.imread(str(tmp_path / "one/v_one/h2.png"), -1), built.stacks[7].reshape(-1, 65))
    assert np.array_equal(np.load(tmp_path / "one/v_one/frames.npy"), built.frames)


def test_a_rerun_keeps_what_is_finished_and_current(sequences, tmp_path):
    def reused(**options):
        return [each.reused for each in hpatches.build(sequences, tmp_path / "out", regions=20, **options)]

    assert [reused(), reused(), reused(seed=1)] == [[False, False], [True, True], [False, False]]
    content = (sequences / "v_one/4.ppm").read_bytes()
    (sequences / "v_one/4.ppm").write_bytes(content[:5000])
    with pytest.raises(InputError, match=r"4.ppm: cannot be decoded"):
        reused()
    with pytest.raises(InputError, match="has not finished"):
        hpatches.describe_folder(tmp_path / "out", "sift", tmp_path / "rows")
    (sequences / "v_one/4.ppm").write_bytes(content)
    assert reused() == [True, False]


def test_inputs_and_official_patches_are_never_written_to(sequences, tmp_path):
    official = samples.write_patches(tmp_path / "release", samples.patches(counts={"v_one": 2}))
    before = samples.contents(tmp_path)
    for out, message in ((sequences, "is an input"), (official, "was not written by Visgauge")):
        with pytest.raises(InputError, match=message):
            hpatches.build(sequences, out)
    assert samples.contents(tmp_path) == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (np.linalg.inv, r"H_1_4: does not fit the images .* its inverse fits far better"),
        (lambda matrix: np.diag([0.5, 0.5, 1]) @ matrix, r"H_1_4: does not fit the images .* resized"),
        (lambda matrix: np.array([[1, 0, 9000], [0, 1, 0], [0, 0, 1]]), r"H_1_4: does not fit the images"),
    ],
)
def test_a_wrong_homography_is_refused(sequences, tmp_path, spoil, message):
    np.savetxt(sequences / "v_one/H_1_4", spoil(samples.sequence().homographies[2]))
    with pytest.raises(InputError, match=message):
        hpatches.build(sequences / "v_one", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_check_can_be_left_out_and_a_homographys_scale_does_not_matter(built):
    images, homographies = samples.sequence().images, samples.sequence().homographies
    scaled = hpatches.ImageSequence(images, [-4 * each for each in homographies])
    assert np.array_equal(hpatches.extract_patches(scaled, regions=150).stacks, built.stacks)
    assert (
        hpatches.extract_patches(
            hpatches.ImageSequence(images, homographies[::-1]), regions=9, check=False
        ).stacks.shape[1]
        == 9
    )


@pytest.mark.parametrize("shape", [(1, 1), (200, 300)])
def test_a_blank_or_tiny_image_is_explained(shape):
    with pytest.raises(InputError, match="no region was detected"):
        hpatches.extract_patches(hpatches.ImageSequence([np.zeros(shape, np.uint8)] * 6, [np.eye(3)] * 5))


def test_pictures(command, sequences, tmp_path, built):
    grid = hpatches.draw_patches(built.stacks, [3, 9])
    for stack, row, column in ((0, 3, 0), (15, 9, 15)):
        misses = cv2.matchTemplate(grid[:, :, 0], built.stacks[stack, row], cv2.TM_SQDIFF)
        y, x = np.unravel_index(misses.argmin(), misses.shape)
        assert np.array_equal(grid[y : y + 65, x : x + 65, 0], built.stacks[stack, row])
        assert (y // 69, (x - 56) // 69) == (row == 9, column)
    picture = hpatches.draw_regions(samples.sequence(), built.frames, [0])[28:628, :800].astype(int)
    drawn = np.argwhere(picture[:, :, 0] - picture[:, :, 2] > 100)[:, ::-1]
    assert (drawn.min(axis=0) + drawn.max(axis=0)) / 2 == pytest.approx(built.frames[0, 0, :, 2] * 800 / 480, abs=2)
    hpatches.build(sequences, tmp_path / "patches", regions=5)
    arguments = ["hpatches", "draw", tmp_path / "patches", "--sequences", sequences, "--out", tmp_path / "pictures"]
    assert len(command(*arguments).out.splitlines()) == len(list((tmp_path / "pictures").rglob("*.png"))) == 4
    assert "patches 0 to 4" in command(*arguments, "--indices", "5").err
    shutil.rmtree(sequences / "i_two")
    assert "has no sequence named i_two" in command(*arguments).err


def test_real_sequences_have_the_documented_overlaps_and_sift_scores(data, tmp_path):
    built = hpatches.build(data / "hpatches/sequences", tmp_path)
    for each in built:
        assert [each.overlaps["easy"], each.overlaps["hard"]] == pytest.approx([0.85, 0.72], abs=0.03)
    result = hpatches.evaluate("sift", patches=tmp_path, split="all", tasks="matching", protocol="official-python")
    with (data / "hpatches/sequences-published-matching.csv").open() as file:
        published = list(csv.DictReader(file))
    for level in ("easy", "hard", "tough"):
        expected = np.mean([float(row[level]) for row in published])
        assert result.scores(subset=level)["matching_map"] == pytest.approx(expected, abs=0.07)


def test_the_real_oxford_layout(data):
    assert hpatches.extract_patches(data / "hpatches/oxford/leuven", regions=50).stacks.shape == (16, 50, 65, 65)
