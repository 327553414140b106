import pytest

from tests.saliency.models.test_models import scene
from tests.saliency.samples import save
from visgauge import InputError, saliency


def test_training_is_seeded_and_its_arrays_are_used(command, tmp_path):
    pytest.importorskip("sklearn")
    for seed in range(2):
        photo, mask = scene(seed, (90, 120))
        save(tmp_path / f"set/images/{seed}.png", photo)
        save(tmp_path / f"set/masks/{seed}.png", ~mask)
    for name, workers in (("one", 1), ("two", 2)):
        options = ["--masks", tmp_path / "set", "--out", tmp_path / name, "--models", "DRFI,OBJ", "--workers", workers]
        assert command("saliency", "train", tmp_path / "set", *options).status == 0
    assert (tmp_path / "one/DRFI/learned.npz").read_bytes() == (tmp_path / "two/DRFI/learned.npz").read_bytes()
    photo, mask = scene(5, (90, 120))
    assert saliency.score(saliency.predict(photo, "DRFI", assets=tmp_path / "one"), ~mask)["auc"] > 0.9
    with pytest.raises(InputError, match=r"HDCT.learned.npz: No such file"):
        saliency.predict(photo, "HDCT", assets=tmp_path / "one")
