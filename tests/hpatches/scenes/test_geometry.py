import numpy as np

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


def test_unrelated_or_blank_images_prove_nothing_but_give_no_patches():
    for first, second in (
        np.random.default_rng(0).integers(256, size=(2, 200, 300), dtype=np.uint8),
        np.zeros((2, 9, 9), np.uint8),
    ):
        assert misfit(first, second, np.eye(3)) is None
    assert "correlate at" in misfit(
        *np.random.default_rng(0).integers(256, size=(2, 200, 300), dtype=np.uint8), np.eye(3), must_be_alike=True
    )
