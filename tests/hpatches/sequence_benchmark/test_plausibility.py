import shutil

import cv2
import numpy as np
import pytest

from tests.hpatches import samples
from tests.hpatches.sequence_benchmark.samples import exact, learned, save, store, write_scene
from visgauge import InputError, hpatches


def moved(move):
    return lambda features, shape: features | {"keypoints": move(features["keypoints"], np.array(shape[::-1]))}


def cropped(points, size):
    scale = ((640, 480) / size).max()
    return (scale * points - (scale * size - (640, 480)) // 2).clip(0, (639, 479))


def random_features(image):
    random = np.random.default_rng(int(image.sum()))
    return random.random((300, 2)) * image.shape[1::-1], random.normal(size=(300, 16)), random.random(300)


@pytest.mark.parametrize("normalise", [lambda points: points / 1000, lambda points: points / 500 - 1])
def test_normalised_points_are_refused_even_as_they_are(root, normalise):
    store(root, change=lambda each: each | {"keypoints": normalise(each["keypoints"])})
    points = normalise(np.random.default_rng(0).uniform(0, 1000, (50, 2)))
    for methods in ({"features": "ours"}, {"matches": lambda *_: (points, points)}):
        with pytest.raises(InputError, match="so they are normalised"):
            hpatches.evaluate_sequences(root, as_is=True, **methods)


@pytest.mark.parametrize("sequence", ["i_ajuntament", "v_bird", "v_boat", "v_dogman"])
@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda points, size: points[:, ::-1], r"must be \(x, y\)"),
        (lambda points, size: points / 2, "as if image 1 had about"),
        (lambda points, size: points * 1600 / size.max(), "as if image 1 had about"),
        (lambda points, size: points * 512 / size, r"as if image 1 had about 5[012]\d x 5[012]\d pixels"),
        (lambda points, size: points[:, ::-1] / 2, "as if image 1 had about .* x and y are swapped"),
    ],
)
def test_swapped_or_resized_points_are_implausible(data, tmp_path, sequence, move, message):
    learned(data, tmp_path, "ours", moved(move), sequence)
    with pytest.raises(InputError, match=f"(?s)ours: .*{message}.*--as-is"):
        hpatches.evaluate_sequences(data / "hpatches/sequences" / sequence, "ours", stored_in=tmp_path)


@pytest.mark.parametrize(
    ("sequence", "move"),
    [
        ("v_dogman", lambda points, size: points * 0.95),
        ("v_bird", lambda points, size: (points + (size.max() - size) / 2) * 640 / size.max()),
        ("v_bird", cropped),
    ],
    ids=["slightly", "padded", "cropped"],
)
def test_other_ways_to_resize_are_implausible(data, tmp_path, sequence, move):
    learned(data, tmp_path, "ours", moved(move), sequence)
    with pytest.raises(InputError, match="as if image 1 had about"):
        hpatches.evaluate_sequences(data / "hpatches/sequences" / sequence, "ours", stored_in=tmp_path)


@pytest.mark.parametrize("shift", [(19, 6), (-14, -17), (-3, 28)])
@pytest.mark.parametrize("sequence", ["v_boat", "v_dogman"])
def test_a_shift_is_not_taken_for_resizing(data, tmp_path, sequence, shift):
    learned(data, tmp_path, "ours", moved(lambda points, size: points + shift), sequence)
    result = hpatches.evaluate_sequences(data / "hpatches/sequences" / sequence, "ours", stored_in=tmp_path)
    assert result.scores()["mma@3"] < 0.3


@pytest.mark.parametrize(
    ("sequence", "spoil"), [("v_boat", np.linalg.inv), ("v_boat", np.transpose), ("v_dogman", lambda _: np.eye(3))]
)
def test_one_wrong_homography_on_the_hardest_pair(data, tmp_path, sequence, spoil):
    folder = shutil.copytree(data / "hpatches/sequences" / sequence, tmp_path / sequence, copy_function=shutil.copyfile)
    np.savetxt(folder / "H_1_6", spoil(np.loadtxt(folder / "H_1_6")))
    with pytest.raises(InputError, match="H_1_6"):
        hpatches.evaluate_sequences(folder, "alike1024", stored_in=data / "hpatches/features")


@pytest.mark.parametrize("protocol", hpatches.SEQUENCE_PROTOCOLS)
def test_slips_are_found_under_every_protocol_and_from_functions(data, tmp_path, protocol):
    folder = data / "hpatches/sequences/v_dogman"
    learned(data, tmp_path, "half", moved(lambda points, size: points / 2), "v_dogman")
    with pytest.raises(InputError, match=r"half: .* as if image 1 had about"):
        hpatches.evaluate_sequences(folder, "half", stored_in=tmp_path, protocol=protocol)

    def by_rows(image):
        keypoints, rows = cv2.ORB.create(800).detectAndCompute(image, None)
        return [each.pt[::-1] for each in keypoints], rows, [each.response for each in keypoints]

    with pytest.raises(InputError, match=r"by_rows: .* x and y are swapped"):
        hpatches.evaluate_sequences(folder, by_rows, distance="hamming", protocol=protocol)


def test_a_slip_is_found_after_many_pairs_that_say_nothing(tmp_path):
    for name in "abcdefg":
        write_scene(tmp_path / name)
    store(tmp_path, change=lambda each: each | {"keypoints": np.random.default_rng(0).permutation(each["keypoints"])})
    assert hpatches.evaluate_sequences(tmp_path, "ours").scores()["mma@3"] < 0.05
    for name in "fg":
        for image, features in exact(tmp_path / name):
            save(tmp_path / name / f"{image}.ppm.ours", **features | {"keypoints": features["keypoints"][:, ::-1]})
    with pytest.raises(InputError, match="x and y are swapped"):
        hpatches.evaluate_sequences(tmp_path, "ours")


def test_as_is_scores_and_records_it(command, root):
    store(root, "right")
    store(root, "swapped", change=lambda each: each | {"keypoints": each["keypoints"][:, ::-1]})
    assert command("hpatches", "sequences", root, "--features", "swapped").status != 0
    assert command("hpatches", "sequences", root, "--features", "swapped", "--as-is").status == 0
    result = hpatches.evaluate_sequences(root, "right,swapped", as_is=True)
    assert result.settings["as_is"] is True
    assert ["swapped: its matches" in note for note in result.notes if "implausible" in note] == [True]
    assert "as_is" not in hpatches.evaluate_sequences(root, "right").settings


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (np.linalg.inv, "its inverse fits far better"),
        (np.transpose, "its transpose fits far better"),
        (lambda matrix: np.diag([2, 2, 1]) @ matrix @ np.diag([0.5, 0.5, 1]), "were the images resized"),
    ],
)
@pytest.mark.parametrize("spoilt", ["23456", "4"])
def test_build_and_sequences_refuse_the_same_homographies(tmp_path, spoil, cause, spoilt):
    folder = tmp_path / "v_one"
    samples.sequence().save(folder)
    for image in spoilt:
        np.savetxt(folder / f"H_1_{image}", spoil(samples.sequence().homographies[int(image) - 2]))
    runs = [
        lambda: hpatches.build(folder, tmp_path / "out"),
        lambda: hpatches.evaluate_sequences(folder, "orb"),
        lambda: hpatches.evaluate_sequences(folder, "orb", protocol="superpoint"),
    ]
    if len(spoilt) > 1:
        runs.append(lambda: hpatches.evaluate_sequences(folder, random_features))
    for run in runs:
        with pytest.raises(InputError, match=rf"(?s)H_1_[{spoilt}]: does not fit the images .*{cause}.*--as-is"):
            run()


def test_real_images_that_were_resized_afterwards(data, tmp_path):
    folder = shutil.copytree(data / "hpatches/sequences/v_dogman", tmp_path / "v_dogman", copy_function=shutil.copyfile)
    for path in folder.glob("*.ppm"):
        cv2.imwrite(path, cv2.resize(cv2.imread(path), None, fx=0.6, fy=0.6))
    with pytest.raises(InputError, match="were the images resized"):
        hpatches.evaluate_sequences(folder, "orb")
    with pytest.raises(InputError, match="were the images resized"):
        hpatches.evaluate_sequences(folder, "alike1024", stored_in=data / "hpatches/features", protocol="glue-factory")


@pytest.mark.parametrize("protocol", ["d2net", "superpoint"])
def test_bad_methods_are_scored(data, tmp_path, protocol):
    real, random = data / "hpatches/sequences", np.random.default_rng(0)
    changes = {
        "noise": lambda each, shape: each | {"descriptors": random.normal(size=(1024, 16))},
        "blurred": moved(lambda points, size: points + random.normal(0, 9, points.shape)),
        "offset": moved(lambda points, size: points + random.normal(0, 12, 2)),
        "corner": lambda each, shape: {key: v[(each["keypoints"] < 300).all(axis=1)] for key, v in each.items()},
        "spot": moved(lambda points, size: 0 * points),
    }
    for name, change in changes.items():
        learned(data, tmp_path, name, change)
    grid = random.uniform(0, 450, (400, 2))
    matchers = {"still": lambda *_: (grid, grid), "origin": lambda *_: (grid, 0 * grid)}
    for folder in (real, real / "i_ajuntament"):
        result = hpatches.evaluate_sequences(
            folder, list(changes), matches=matchers, stored_in=tmp_path, protocol=protocol
        )
        assert result.entry("noise").curves["mma"][2] < 0.01
