import numpy as np

from tests.hpatches import samples
from visgauge import hpatches
from visgauge.hpatches.scenes.geometry import misfit


def test_real_homographies_fit_and_their_inverses_do_not(data):
    for folder in [*(data / "hpatches/sequences").iterdir(), data / "hpatches/oxford/leuven"]:
        sequence = hpatches.read_sequence(folder)
        first, *others = sequence.images
        for image, homography in zip(others, sequence.homographies, strict=True):
            assert misfit(first, image, homography, must_be_alike=True) is None
            if folder.name.startswith("v_"):
                assert "its inverse" in misfit(first, image, np.linalg.inv(homography))


def test_a_rough_homography_is_no_slip():
    sequence = samples.sequence()
    first, second = sequence.images[:2]
    for shift, is_slip in ((6, False), (30, True)):
        shifted = np.array([[1, 0, shift], [0, 1, 0], [0, 0, 1]]) @ sequence.homographies[0]
        assert (misfit(first, second, shifted) is not None) == is_slip


def test_unrelated_images_prove_nothing_but_give_no_patches():
    first, second = np.random.default_rng(0).integers(256, size=(2, 200, 300), dtype=np.uint8)
    assert misfit(first, second, np.eye(3)) is None
    assert "correlate at" in misfit(first, second, np.eye(3), must_be_alike=True)
