"""Small seeded networks with each family's outputs, against running them by hand."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.saliency.prediction.test_running import maps, scene, write_datasets
from tests.saliency.samples import save
from visgauge import InputError, saliency
from visgauge.saliency.data.finding import find
from visgauge.saliency.prediction.provenance import read_provenance

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PHOTO = cv2.resize(scene(0, (12, 16))[0], (120, 90))


class Family(torch.nn.Module):
    def __init__(self, family="u2net", seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.family = family
        self.layers = torch.nn.Sequential(torch.nn.Conv2d(3, 7, 3, padding=1), torch.nn.BatchNorm2d(7))
        self.batches = []

    def forward(self, photos):
        self.batches.append(photos.shape[0])
        logits = list(self.layers(photos).split(1, dim=1))
        coarse = torch.nn.functional.avg_pool2d(logits[1], 4)
        if self.family == "u2net":
            return tuple(each.sigmoid() for each in logits)
        if self.family == "isnet":
            return [each.sigmoid() for each in logits[:2]], [coarse, logits[2]]
        return [coarse, logits[0]]


def by_hand(module, photo, side, mean, deviation, pick, stretch):
    planes = ((cv2.resize(photo, (side, side)) / 255 - mean) / deviation).transpose(2, 0, 1)
    with torch.no_grad():
        values = pick(module.eval()(torch.tensor(planes[None]).float()))[0, 0].numpy()
    if stretch:
        values = (values - values.min()) / np.ptp(values)
    return 255 * cv2.resize(values, photo.shape[1::-1])


BY_HAND = {
    "u2net": (320, *IMAGENET, lambda outputs: outputs[0], True),
    "isnet": (1024, 0.5, 1, lambda outputs: outputs[0][0], True),
    "birefnet": (1024, *IMAGENET, lambda outputs: outputs[-1].sigmoid(), False),
}


def assert_close(levels, expected):
    """Rounding to 8 bits before resizing and after it costs half a level each, and OpenCV's integers a little more."""
    assert np.ptp(expected) > 30
    assert np.abs(levels - expected).max() < 1.3


def stored(module, form, folder, example):
    module.eval()
    if form == "onnx":
        pytest.importorskip("onnxruntime"), pytest.importorskip("onnx")
        torch.onnx.export(module, (example,), folder / "net.onnx", dynamo=False)
        return folder / "net.onnx"
    if form == "script":
        torch.jit.trace(module, example, check_trace=False, strict=False).save(folder / "net.pt")
        return folder / "net.pt"
    torch.export.save(torch.export.export(module, (example,)), folder / "net.pt2")
    return folder / "net.pt2"


@pytest.mark.parametrize("family", BY_HAND)
@pytest.mark.parametrize("form", ["module", "onnx", "script", "exported"])
def test_each_recipe_in_each_form(tmp_path, family, form):
    side = BY_HAND[family][0]
    model = Family(family)
    if form != "module":
        model = stored(model, form, tmp_path, torch.zeros(1, 3, side, side))
    assert_close(saliency.predict(PHOTO, model, recipe=family), by_hand(Family(family), PHOTO, *BY_HAND[family]))


def test_options_replace_the_steps_of_a_recipe():
    expected = by_hand(Family("isnet"), PHOTO, 48, (0.1, 0.2, 0.3), 0.25, lambda each: each[1][1].sigmoid(), False)
    for output in (3, "3", "-1", "1.1"):
        options = {"size": 48, "normalise": "0.1,0.2,0.3/0.25", "output": output, "activation": "sigmoid"}
        assert_close(saliency.predict(PHOTO, Family("isnet"), **options), expected)


def test_a_module_with_one_output_needs_no_recipe_and_keeps_its_mode():
    layer = torch.nn.Conv2d(3, 1, 1, bias=False)
    layer.weight.data[:] = torch.tensor([0, 1, 0]).reshape(1, 3, 1, 1)
    module = torch.nn.Sequential(layer, torch.nn.Dropout())
    assert np.array_equal(saliency.predict(PHOTO, module), PHOTO[:, :, 1])
    assert module[1].training


@pytest.mark.parametrize(
    ("family", "options", "message"),
    [
        ("u2net", {}, r"outputs 0: \(1, 1, 90, 120\), 1: .*--output.*plain\|u2net\|isnet\|birefnet"),
        ("u2net", {"output": 7}, "has no output 7"),
        ("birefnet", {"recipe": "u2net"}, "coarser than another"),
        ("birefnet", {"recipe": "u2net", "output": -1}, "--activation sigmoid"),
        ("birefnet", {"output": -1}, "apply a sigmoid"),
        ("u2net", {"recipe": "u2nett"}, "Did you mean 'u2net'"),
        ("u2net", {"normalise": "0.5,0.5/1"}, "MEAN/STD"),
        ("u2net", {"normalise": "0.5/0"}, "above 0"),
        ("u2net", {"normalise": "123.7,116.3,103.5/58"}, "by 255"),
        ("u2net", {"size": 100_000}, "from 1 to 8,192"),
        ("u2net", {"device": "abacus"}, "cannot run on device 'abacus'"),
    ],
)
def test_nothing_is_guessed(family, options, message):
    with pytest.raises(InputError, match=message):
        saliency.predict(PHOTO, Family(family), **options)


@pytest.mark.parametrize("model", ["FT", lambda photo: photo[..., 0]])
def test_a_recipe_is_never_ignored(model):
    with pytest.raises(InputError, match="are for networks"):
        saliency.predict(PHOTO, model, recipe="u2net")


def test_a_factory_may_have_arguments_with_defaults():
    def build(seed=5):
        return Family(seed=seed)

    assert_close(saliency.predict(PHOTO, build, recipe="u2net"), by_hand(Family(seed=5), PHOTO, *BY_HAND["u2net"]))


def test_a_factory_with_a_checkpoint(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    save(tmp_path / "photos/1.png", PHOTO)
    state = Family(seed=5).state_dict()
    torch.save({"epoch": 3, "state_dict": {f"module.{name}": each for name, each in state.items()}}, "net.pth")
    arguments = ["saliency", "predict", "photos", "--out", "out", "--recipe", "u2net", "--models"]
    assert command(*arguments, f"net={__name__}:Family", "--weights", "net.pth").status == 0
    assert_close(np.array(maps(tmp_path / "out")["net/1.png"]), by_hand(Family(seed=5), PHOTO, *BY_HAND["u2net"]))

    assert "--weights net.pth" in command(*arguments, "net.pth").err
    assert "is a class" in command(*arguments, f"{__name__}:Family").err
    for content, message in (
        ({name: each for name, each in state.items() if name != "layers.0.bias"}, r"1 name missing \(layers.0.bias"),
        (state | {"head": torch.zeros(1)}, r"1 name left over \(head"),
        (state | {"layers.0.bias": torch.zeros(1)}, "size mismatch for layers.0.bias"),
        (Family(), "more than plain tensors"),
    ):
        torch.save(content, "other.pth")
        with pytest.raises(InputError, match=f"other.pth: .*{message}"):
            saliency.predict(PHOTO, Family, recipe="u2net", weights="other.pth")


def test_batches_give_the_maps_of_single_photos(tmp_path):
    root = write_datasets(tmp_path / "root", 11) / "A"
    for batch_size, last_batches in ((None, [8, 3]), (4, [4, 4, 3])):
        module = Family()
        saliency.predict_folder(root, module, tmp_path / str(batch_size), recipe="u2net", batch_size=batch_size)
        assert module.batches[-len(last_batches) :] == last_batches
        for index in (0, 7, 10):
            levels = np.array(maps(tmp_path / str(batch_size))[f"Family/{index}.png"])
            assert_close(levels, by_hand(Family(), scene(index)[0], *BY_HAND["u2net"]))


class Stretching(torch.nn.Module):
    def forward(self, photos):
        return (photos[:, 0] / photos[:, 0].max()).squeeze()


def test_a_network_that_mixes_the_photos_of_a_batch_gets_one_at_a_time(tmp_path):
    for index in range(3):
        save(tmp_path / f"photos/{index}.png", PHOTO // (index + 1))
    saliency.predict_folder(tmp_path / "photos", Stretching(), tmp_path / "out", size=32)
    assert maps(tmp_path / "out")["Stretching/2.png"] == saliency.predict(PHOTO // 3, Stretching(), size=32).tolist()


def test_two_checkpoints_under_one_name_are_found(tmp_path):
    root = write_datasets(tmp_path / "root", 2)
    for seeds, count in (((0, 0), 0), ((0, 1), 1)):
        for name, seed in zip("AB", seeds, strict=True):
            saliency.predict_folder(root / name, Family(seed=seed), tmp_path / "out" / name, recipe="u2net", size=32)
        assert len(read_provenance(find(root, tmp_path / "out").datasets)[1]) == count


def brightest(path, shape, kind="FLOAT", outputs=("y",)):
    """An ONNX file that gives each pixel's brightest colour."""
    onnx, _ = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    helper, kind, axis = onnx.helper, getattr(onnx.TensorProto, kind), shape.index(3)
    nodes = [helper.make_node("ReduceMax", ["x"], [name], axes=[axis], keepdims=0) for name in outputs]
    ends = [helper.make_tensor_value_info(name, kind, shape[:axis] + shape[axis + 1 :]) for name in outputs]
    graph = helper.make_graph(nodes, "brightest", [helper.make_tensor_value_info("x", kind, shape)], ends)
    path.parent.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        (["n", 3, "h", "w"], "FLOAT"),
        ([1, 3, 120, 90], "FLOAT"),
        ([2, 3, 90, 120], "FLOAT16"),
        (["n", "h", "w", 3], "DOUBLE"),
        ([1, 3, "h", "w"], "UINT8"),
    ],
)
def test_an_onnx_file_gets_the_input_that_it_declares(command, tmp_path, monkeypatch, shape, kind):
    monkeypatch.chdir(tmp_path)
    brightest(Path("ck/epoch=3,step=9.onnx"), shape, kind)
    for index in range(3):
        save(tmp_path / f"photos/{index}.png", PHOTO // (index + 1))
    options = ["--models", "ck/epoch=3,step=9.onnx", "--recipe", "plain", "--out", "out"]
    assert command("saliency", "predict", "photos", *options).status == 0
    for index in range(3):
        gaps = np.abs(np.array(maps(tmp_path / "out")[f"epoch=3,step=9/{index}.png"]) - (PHOTO // (index + 1)).max(2))
        assert gaps.mean() < 1 if shape[2] == 120 else not gaps.any()


def test_what_an_onnx_file_is_refused_for(tmp_path):
    path = brightest(tmp_path / "net.onnx", [1, 3, 32, 32], outputs=("1", "side"))
    for options, message in (
        ({}, r"needs a recipe.*plain\|u2net.*0 '1': \(1, 32, 32\), 1 'side': \(1, 32, 32\)"),
        ({"recipe": "plain"}, "Choose the map with --output"),
        ({"recipe": "plain", "output": "1"}, "the name of one and the index of another"),
        ({"recipe": "plain", "size": 64}, "takes only photos of 32 x 32"),
        ({"recipe": "isnet"}, "and not of 1024 x 1024"),
        ({"recipe": "plain", "device": "mps"}, "cannot run on device"),
    ):
        with pytest.raises(InputError, match=message):
            saliency.predict(PHOTO, path, **options)
    assert saliency.predict(PHOTO, path, recipe="plain", output="side").shape == (90, 120)
    path.write_text("not a network")
    with pytest.raises(InputError, match=r"net.onnx: raised"):
        saliency.predict(PHOTO, path, recipe="plain")
