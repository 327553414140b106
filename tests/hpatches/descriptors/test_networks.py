"""The learned descriptors run on seeded weights here: no test downloads the published ones."""

import json
import struct

import cv2
import numpy as np
import pytest

from tests.hpatches import samples
from visgauge import InputError, hpatches

torch = pytest.importorskip("torch")
features = pytest.importorskip("kornia.feature")

CLASSES = {"hardnet": "HardNet", "sosnet": "SOSNet", "tfeat": "TFeat", "hynet": "HyNet"}
PATCHES = np.concatenate([samples.patches()["i_one"][0, :10], np.full((1, 65, 65), 90, np.uint8)])
SMALL = torch.from_numpy(np.array([cv2.resize(patch, (32, 32)) for patch in PATCHES]))[:, None] / 255


def seeded(name, seed=0):
    torch.manual_seed(seed)
    return getattr(features, CLASSES[name])(pretrained=False).eval()


def whitening():
    generator = torch.Generator().manual_seed(0)
    vectors = torch.linalg.qr(torch.randn(238, 238, generator=generator)).Q.contiguous()
    return {"mean": torch.full((238,), 0.01), "eigvecs": vectors, "eigvals": torch.linspace(1, 0.1, 238)}


def assert_rows(rows, module):
    with torch.no_grad():
        # A flat patch's row is rounding noise, scaled up.
        assert np.allclose(rows[:-1], module(SMALL)[:-1], atol=1e-5)
    assert rows.shape == (len(PATCHES), 128)
    assert np.isfinite(rows).all()


@pytest.mark.parametrize("name", CLASSES)
def test_weights_from_a_file_or_a_download(name, tmp_path, monkeypatch):
    module = seeded(name)
    torch.save(module.state_dict(), tmp_path / "plain.pth")
    torch.save({"epoch": 9, "state_dict": torch.nn.ModuleDict({"module": module}).state_dict()}, tmp_path / "run.pth")
    for file in ("plain.pth", "run.pth"):
        assert_rows(hpatches.describe(PATCHES, name, weights=tmp_path / file, device="cpu", batch_size=4), module)
    monkeypatch.setattr(f"kornia.feature.{name}.load_state_dict_from_url", lambda *_, **__: module.state_dict())
    assert_rows(hpatches.describe(PATCHES, name, device="cpu"), module)


def test_mkd_with_its_whitening_in_either_form(tmp_path, monkeypatch):
    stored = {"liberty": {"pca": whitening()}}
    monkeypatch.setattr("kornia.feature.mkd.load_state_dict_from_url", lambda *_, **__: stored)
    torch.save(stored, tmp_path / "mkd.pth")
    header, body = {}, b""
    for key, values in whitening().items():
        offsets = [len(body), len(body := body + values.numpy().tobytes())]
        header[f"liberty.pca.{key}"] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
    text = json.dumps(header).encode()
    (tmp_path / "mkd.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + body)
    for weights in (None, tmp_path / "mkd.pth", tmp_path / "mkd.safetensors"):
        assert_rows(hpatches.describe(PATCHES, "mkd", weights=weights, device="cpu"), features.MKDDescriptor())


def test_faults_of_weights_and_devices(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("403")

    monkeypatch.setattr("kornia.feature.hardnet.load_state_dict_from_url", refuse)
    torch.save(seeded("tfeat").state_dict(), tmp_path / "tfeat.pth")
    torch.save(seeded("hardnet"), tmp_path / "object.pth")
    for name, options, message in [
        ("hardnet", {}, "could not be downloaded; pass a file"),
        ("hardnet", {"weights": tmp_path / "tfeat.pth"}, "tfeat.pth: does not hold weights for hardnet"),
        ("mkd", {"weights": tmp_path / "tfeat.pth"}, "does not hold weights for mkd"),
        ("hardnet", {"weights": tmp_path / "object.pth"}, "more than plain tensors"),
        ("hardnet", {"weights": tmp_path / "none.pth"}, "none.pth: No such file"),
        ("tfeat", {"weights": tmp_path / "tfeat.pth", "device": "cuda:99"}, "cannot run on device"),
    ]:
        with pytest.raises(InputError, match=message):
            hpatches.describe(PATCHES, name, **options)


def test_a_module_is_scored_in_evaluation_mode_and_left_as_it_was():
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(1, 8, 65), torch.nn.BatchNorm2d(8), torch.nn.Dropout(), torch.nn.Dropout().eval()]
    module = torch.nn.Sequential(*layers).double()
    rows = hpatches.describe(PATCHES, module)
    assert [layer.training for layer in layers] == [True, True, True, False]
    assert not layers[1].running_mean.any()
    assert np.allclose(rows, module.eval()(torch.from_numpy(PATCHES[:, None] / 255)).detach().flatten(1), atol=1e-6)


def test_other_weights_under_the_same_name_give_new_rows(tmp_path):
    patches = samples.write_patches(tmp_path / "patches", samples.patches(counts={"i_one": 3}))
    for seed, written in ((0, 1), (0, 0), (1, 1)):
        module = seeded("tfeat", seed)
        torch.save(module.state_dict(), tmp_path / "weights.pth")
        [done] = hpatches.describe_folder(patches, "tfeat", tmp_path, weights=tmp_path / "weights.pth", device="cpu")
        assert done.written == written
        assert np.array_equal(
            np.load(done.folder / "i_one/ref.npy"), hpatches.describe(patches / "i_one/ref.png", module)
        )


def test_samplers_feed_a_data_loader():
    stacks, split = samples.patches(), hpatches.Split("small", ("i_one",), ("v_two", "v_three"))
    triplets = hpatches.Triplets(stacks, split, length=12, side=32)
    [batch] = torch.utils.data.DataLoader(triplets, batch_size=12)
    assert [part.shape for part in batch] == [(12, 1, 32, 32)] * 3
    assert np.array_equal(batch[2][5], triplets[5][2])
    [(_, _, labels)] = torch.utils.data.DataLoader(hpatches.Pairs(stacks, split, length=12), batch_size=12)
    assert set(labels.tolist()) == {0, 1}
