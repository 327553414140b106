import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.saliency.models.test_models import scene
from tests.saliency.samples import save
from visgauge import InputError, saliency


@pytest.fixture
def photos(tmp_path):
    for seed, (name, mode) in enumerate((("a.jpg", "CMYK"), ("b.png", "RGBA"), ("c.JPG", "L"))):
        photo, mask = scene(seed, (80, 100))
        save(tmp_path / "set/images" / name, Image.fromarray(photo).convert(mode), quality=98)
        save(tmp_path / "set/masks" / f"{name[0]}.png", mask)
    return tmp_path / "set/images"


def maps(folder):
    return {path.relative_to(folder).as_posix(): np.array(Image.open(path)).tolist() for path in folder.rglob("*.png")}


class Network:
    def __init__(self, channel=0, calls=np.inf, error=KeyboardInterrupt):
        self.channel, self.calls, self.error = channel, calls, error

    def __call__(self, photo):
        self.calls -= 1
        if self.calls < 0:
            raise self.error
        return photo[::2, ::2, self.channel] / 255


def test_from_photos_to_scores_and_runtimes(command, photos, tmp_path):
    names = [name for name in saliency.MODELS if name not in ("CA", "COV")]
    for out, workers, order in (("one", 1, 1), ("three", 3, -1)):
        options = ["--models", ",".join(names[::order]), "--masks", photos.parent, "--workers", workers]
        assert command("saliency", "predict", photos.parent, "--out", tmp_path / out, *options).status == 0
    assert maps(tmp_path / "one") == maps(tmp_path / "three")
    assert maps(tmp_path / "one")["RBD/b.png"] == saliency.predict(scene(1, (80, 100))[0], "RBD").tolist()
    assert (
        np.abs(np.subtract(maps(tmp_path / "one")["FT/a.png"], saliency.predict(scene(0, (80, 100))[0], "FT"))).mean()
        < 3
    )
    result = saliency.evaluate(photos.parent, tmp_path / "one")
    assert len(result.entries) == len(names)
    assert 0 < result.entry("FT").per_item["seconds"].min() < result.entry("DRFI").per_item["seconds"].min()


def test_a_run_resumes_and_a_failure_keeps_what_is_finished(photos, tmp_path):
    with pytest.raises(InputError, match=r"c.JPG: Network: raised MemoryError"):
        saliency.predict_folder(photos, Network(calls=3, error=MemoryError), tmp_path / "out")
    assert sorted(maps(tmp_path / "out")) == ["Network/a.png", "Network/b.png"]
    with (tmp_path / "out/Network/.visgauge-journal.jsonl").open("a") as file:
        file.write('\n{"name": "c.p')
    assert saliency.predict_folder(photos, Network(calls=2), tmp_path / "out")[0][1:3] == (1, 2)
    save(photos / "b.png", scene(9, (80, 100))[0])
    assert saliency.predict_folder(photos, Network(), tmp_path / "out")[0][1:3] == (1, 2)


def test_maps_of_other_weights_are_never_left_among_new_ones(photos, tmp_path):
    saliency.predict_folder(photos, Network(), tmp_path / "out")
    (tmp_path / "out/Network/c.png").write_text("retouched")
    with pytest.raises(KeyboardInterrupt):
        saliency.predict_folder(photos, Network(channel=1, calls=2), tmp_path / "out")
    assert list(maps(tmp_path / "out")) == ["Network/a.png"]
    assert [path.read_text() for path in (tmp_path / "out").rglob("*.kept")] == ["retouched"]


def test_nothing_of_the_users_or_of_another_dataset_is_overwritten(photos, tmp_path):
    save(tmp_path / "theirs/FT/b.png", scene()[1])
    saliency.predict_folder(photos, "FT", tmp_path / "out")
    other = save(tmp_path / "other/b.png", scene(7)[0]).parent
    for images, models, out, message in (
        (photos, "FT", "theirs", "was not written by Visgauge"),
        (other, "FT", "out", "was made from"),
        (photos, "images=FT", "set", "is an input"),
    ):
        with pytest.raises(InputError, match=message):
            saliency.predict_folder(images, models, tmp_path / out)


def test_several_datasets(photos, tmp_path):
    save(tmp_path / "root/Two/Imgs/a.jpg", scene(3)[0])
    save(tmp_path / "root/Two/Imgs/a.png", scene(3)[1])
    photos.parent.rename(tmp_path / "root/One")
    saliency.predict_folder(tmp_path / "root", "AAM,LC", tmp_path / "out", masks=tmp_path / "root")
    assert saliency.evaluate(tmp_path / "root", tmp_path / "out").scores("AAM", "Two")["max_f"] > 0.98


@pytest.mark.parametrize(
    ("model", "message"),
    [(lambda photo: photo[:, :, 0] - 9.0, "apply a sigmoid"), (lambda photo: None, "not an array")],
)
def test_a_wrong_output_is_explained(model, message):
    with pytest.raises(InputError, match=f"lambda: its output: .*{message}"):
        saliency.predict(scene()[0], model)


def test_a_pytorch_module():
    torch = pytest.importorskip("torch")
    layer = torch.nn.Conv2d(3, 1, 1, bias=False)
    layer.weight.data[:] = torch.tensor([0, 1, 0]).reshape(1, 3, 1, 1)
    assert np.array_equal(
        saliency.predict(scene()[0], torch.nn.Sequential(layer, torch.nn.Dropout())), scene()[0][:, :, 1]
    )


@pytest.mark.parametrize("size", [["h", "w"], [160, 120]])
def test_an_onnx_file(tmp_path, size):
    onnx, _ = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, channels, *size])]
        for name, channels in (("x", 3), ("y", 1))
    ]
    graph = onnx.helper.make_graph([onnx.helper.make_node("ReduceMax", ["x"], ["y"], axes=[1])], "brightest", *ends)
    onnx.save(
        onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)]),
        tmp_path / "net.onnx",
    )
    photo = scene()[0]
    assert np.abs(saliency.predict(photo, tmp_path / "net.onnx") - photo.max(axis=2).astype(int)).mean() < (
        0.01 if "h" in size else 2
    )
    (tmp_path / "net.onnx").write_text("not a network")
    with pytest.raises(InputError, match=r"net.onnx: raised"):
        saliency.predict(photo, tmp_path / "net.onnx")


def test_a_stored_folder_of_maps_still_resumes_and_gives_its_runtimes(tmp_path):
    root = shutil.copytree(Path(__file__).parents[2] / "stored/maps-1", tmp_path / "stored")
    assert saliency.evaluate(root / "masks", root / "LC").entry().per_item["seconds"].shape == (1,)
    [done] = saliency.predict_folder(root / "masks", "LC", root)
    assert done.written + done.reused == 1
    assert not list(root.rglob("*.kept"))
