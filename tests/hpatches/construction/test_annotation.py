import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data as sample_data

from tests.hpatches import samples
from visgauge import InputError, hpatches
from visgauge.demo import photo
from visgauge.hpatches.scenes.alignment import match


def errors(estimated, truth):
    pairs = zip(estimated.homographies, truth.homographies, strict=True)
    return [hpatches.corner_error(one, two, truth.images[0].shape) for one, two in pairs]


@pytest.mark.parametrize("change", ["viewpoint", "illumination"])
def test_made_sequences_are_recovered(change):
    truth = samples.sequence("astronaut", change)
    sequence, fits = hpatches.annotate(truth.images)
    assert max(errors(sequence, truth)) < 0.3
    assert max(fit.residual for fit in fits) < 0.3
    assert np.array_equal(hpatches.annotate(truth.images, workers=1).sequence.homographies, sequence.homographies)


def test_large_photos_get_homographies_in_their_own_pixels():
    made = hpatches.make_sequence(cv2.resize(sample_data.camera(), (2600, 1900), interpolation=cv2.INTER_CUBIC))
    truth = hpatches.ImageSequence(made.images[:2], made.homographies[:1])
    assert errors(hpatches.annotate(truth.images).sequence, truth)[0] < 0.3


def test_a_photo_that_shares_nothing_with_the_first_is_reached_through_its_neighbour():
    scene = sample_data.gravel()
    sequence, fits = hpatches.annotate([scene[:, :220], scene[:, 260:], scene[:, 100:400]])
    assert [(fit.through, fit.against) for fit in fits] == [(3, 3), (1, 1)]
    assert (
        hpatches.corner_error(sequence.homographies[0], np.array([[1, 0, -260], [0, 1, 0], [0, 0, 1]]), (512, 220)) < 1
    )


def two_planes(image):
    return np.hstack([np.roll(image, 30, axis=1)[:, :240], np.roll(image, -25, axis=1)[:, 240:]])


def rippled(image):
    rows, columns = np.indices(image.shape[:2], np.float32)
    return cv2.remap(image, columns + 6 * np.sin(rows / 30), rows + 6 * np.sin(columns / 35), cv2.INTER_LINEAR)


@pytest.mark.parametrize(
    "spoil", [lambda _: photo("coffee"), np.zeros_like, lambda image: image[:2, :2], np.fliplr, two_planes, rippled]
)
def test_a_pair_that_no_homography_explains_is_refused(spoil, tmp_path):
    images = [*samples.sequence().images[:2], spoil(photo("astronaut"))]
    with pytest.raises(InputError, match="photo 3: no homography relates it to photo"):
        hpatches.annotate(images, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_real_stereo_pair_is_refused():
    with pytest.raises(InputError, match="The scene must be flat"):
        hpatches.annotate(sample_data.stereo_motorcycle()[:2])


def test_from_a_phones_photos_to_patches(command, tmp_path):
    truth, photos = samples.sequence(), tmp_path / "photos"
    photos.mkdir()
    turned = Image.Exif()
    turned[0x0112] = 6
    for number, image in enumerate(truth.images, 8):
        Image.fromarray(np.rot90(image)).save(photos / f"IMG_{number}.JPG", quality=95, exif=turned)
    assert "is an input" in command("hpatches", "annotate", photos, "--out", photos).err
    finished = command("hpatches", "annotate", photos, "--out", tmp_path / "v_mine")
    assert "IMG_13.JPG" in finished.out
    assert max(errors(hpatches.read_sequence(tmp_path / "v_mine"), truth)) < 0.5
    assert [fit["image"] for fit in json.loads((tmp_path / "v_mine/annotation.json").read_text())] == [2, 3, 4, 5, 6]
    assert len(list((tmp_path / "v_mine").glob("overlay_*.png"))) == 5
    assert command("hpatches", "build", tmp_path / "v_mine", "--out", tmp_path / "patches").status == 0
    (photos / "extra.png").touch()
    assert "found 7 photos" in command("hpatches", "annotate", photos, "--out", tmp_path / "v_mine").err


def test_an_overlay_is_grey_only_where_the_homography_is_right():
    right = samples.sequence()
    wrong = hpatches.ImageSequence(
        right.images, [each @ [[1, 0, 4], [0, 1, 4], [0, 0, 1]] for each in right.homographies]
    )
    tints = [np.ptp(hpatches.draw_overlay(each, 3), axis=2).mean() for each in (right, wrong)]
    assert 4 * tints[0] < tints[1]


def test_real_sequences(data):
    found = []
    for folder in (data / "hpatches/sequences").iterdir():
        found += errors(hpatches.annotate(folder).sequence, hpatches.read_sequence(folder))
    assert len(found) == 20
    assert np.median(found) < 1.5


@pytest.mark.parametrize("seed", [7, 70, 116])
def test_a_plane_with_two_false_matches_is_a_plane(seed):
    """OpenCV's search for a fundamental matrix raises on these."""
    random = np.random.default_rng(seed)
    sources = random.uniform(0, 800, (100, 2))
    targets = 1.1 * sources + 10 + random.normal(0, 0.1, sources.shape)
    targets[:2] = random.uniform(0, 800, (2, 2))
    link = match(*(SimpleNamespace(points=points, rows=np.eye(100)) for points in (sources, targets)))
    assert link.on_plane == 98
    assert link.rigid <= 100
    assert hpatches.corner_error(link.homography, np.array([[1.1, 0, 10], [0, 1.1, 10], [0, 0, 1]]), (800, 800)) < 0.2
