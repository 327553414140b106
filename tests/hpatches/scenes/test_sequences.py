import cv2
import numpy as np
import pytest
from PIL import Image

from tests.hpatches import samples
from visgauge import InputError, hpatches

MATRIX = "1.5 0.25 -30\n0.125 2 4\n1e-05 0 1\n"


@pytest.fixture
def folder(tmp_path):
    samples.sequence().save(tmp_path / "v_one")
    return tmp_path / "v_one"


def assert_same(sequence, expected):
    assert np.array_equal(sequence.images, expected.images)
    assert np.array_equal(sequence.homographies, expected.homographies)


def test_a_made_viewpoint_sequence_has_exact_homographies():
    dots = np.array([(100, 90), (300, 80), (210, 150), (120, 220), (290, 230)], float)
    pixels = np.indices((300, 400))[::-1].transpose(1, 2, 0)
    photo = sum(250 * np.exp(-((pixels - dot) ** 2).sum(axis=2) / 18) for dot in dots)
    sequence = hpatches.make_sequence(photo, seed=3)
    for image, homography in zip(sequence.images[1:], sequence.homographies, strict=True):
        for expected in cv2.perspectiveTransform(dots[None], homography)[0]:
            weights = (image - 20.0).clip(min=0) * (np.linalg.norm(pixels - expected, axis=2) < 12)
            assert np.average(pixels, axis=(0, 1), weights=weights) == pytest.approx(expected, abs=0.1)
    moves = [hpatches.corner_error(each, np.eye(3), photo.shape) for each in sequence.homographies]
    assert moves[-1] > 3 * moves[0] > 10


def test_a_made_illumination_sequence_changes_only_the_light():
    sequence = samples.sequence("coffee", "illumination")
    assert np.array_equal(sequence.homographies, [np.eye(3)] * 5)
    changes = [np.abs(image.astype(int) - sequence.images[0]).mean() for image in sequence.images[1:]]
    assert max(changes) > 2 * changes[0] > 5
    assert_same(hpatches.make_sequence(sequence.images[0], "illumination"), sequence)


@pytest.mark.parametrize(
    ("image", "homography", "save"),
    [
        ("{}.ppm", "H_1_{}", lambda path, image: Image.fromarray(image).save(path)),
        ("img{}.PPM", "H1to{}p", lambda path, image: Image.fromarray(image).save(path)),
        ("{}.png", "h_1_{}.txt", lambda path, image: Image.fromarray(image).convert("RGBA").save(path)),
        ("0{}.tif", "H_1_{}", lambda path, image: cv2.imwrite(str(path), image[:, :, ::-1].astype(np.uint16) * 257)),
    ],
)
def test_layouts_and_formats(folder, image, homography, save):
    for number, pixels in enumerate(samples.sequence().images, 1):
        (folder / f"{number}.ppm").unlink()
        save(folder / image.format(number), pixels)
        if number > 1:
            (folder / f"H_1_{number}").rename(folder / homography.format(number))
    (folder / "1.ppm.features").touch()
    assert_same(hpatches.read_sequence(folder), samples.sequence())


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.replace(" ", "   \t"),
        MATRIX.replace(" ", ",").replace("\n", ",\r\n"),
        "\ufeff\n" + MATRIX.replace(" ", "; ").replace("\n", "\r") + "\n\n",
        "# from 1 to 2\n" + MATRIX.upper(),
        str(np.loadtxt(MATRIX.splitlines())),
    ],
)
def test_homography_files_as_people_save_them(folder, text):
    (folder / "H_1_2").write_bytes(text.encode())
    assert np.array_equal(hpatches.read_sequence(folder).homographies[0], np.loadtxt(MATRIX.splitlines()))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has 0 values"),
        (MATRIX.encode()[:-4], "has 7 values on 3 lines"),
        (MATRIX.replace("\n", " ").encode(), "has 9 values on 1 line"),
        (MATRIX.replace(".", ",").encode(), "not commas"),
        (MATRIX.replace("2 4", "x 4").encode(), "'x'"),
        (MATRIX.replace("2 4", "nan 4").encode(), "NaN"),
        (MATRIX.encode("utf-16"), "UTF-8"),
        (b"0.1 0.2 0.3\n0.4 0.5 0.6\n0.7 0.8 0.9", "is singular"),
        (b"0 0 0\n" * 3, "is singular"),
    ],
)
def test_a_faulty_homography_is_named(folder, content, message):
    (folder / "H_1_5").write_bytes(content)
    with pytest.raises(InputError, match=f"H_1_5: .*{message}"):
        hpatches.read_sequence(folder)


def test_missing_and_doubled_files_are_named(folder):
    (folder / "3.ppm").rename(folder / "2.png")
    with pytest.raises(InputError, match=r"2.ppm: clashes with 2.png"):
        hpatches.read_sequence(folder)
    (folder / "2.png").unlink()
    (folder / "H_1_6").unlink()
    with pytest.raises(InputError, match="missing: image 3, H_1_6"):
        hpatches.read_sequence(folder)


def test_a_lost_last_image_is_noticed_in_an_official_sequence(folder):
    (folder / "H_1_6").unlink()
    (folder / "6.ppm").unlink()
    assert len(hpatches.read_sequence(folder).images) == 5
    with pytest.raises(InputError, match="missing: image 6, H_1_6"):
        hpatches.read_sequence(folder.rename(folder.with_name("v_bird")))


def test_corner_error():
    assert hpatches.corner_error(np.diag([1.01, 1, 1]), np.eye(3), (100, 200)) == pytest.approx(0.995)
