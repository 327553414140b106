"""Whole processes: under caps on memory, time and file size."""

import io
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.hpatches import samples
from tests.saliency.models.test_models import scene
from tests.saliency.samples import save, write_maps, write_masks
from visgauge import InputError, Result, hpatches, saliency
from visgauge._files.images import read_image
from visgauge._runtime.extras import optional

resource = pytest.importorskip("resource")


def capped(*arguments, memory=2**30, seconds=20, file_size=None):
    """The cap is on processor time, which other work on the machine does not add to."""
    caps = {"RLIMIT_DATA": memory, "RLIMIT_CPU": seconds} | ({"RLIMIT_FSIZE": file_size} if file_size else {})
    code = f"import resource\nfor name, cap in {caps}.items(): resource.setrlimit(getattr(resource, name), (cap, cap))"
    code += "\nfrom visgauge.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    saliency.score(*[np.eye(3)] * 2)
    hpatches.evaluate("sift", patches=samples.patches(), split="all")


def claiming(kind, side=60_000):
    """A small file whose header announces 3.6 gigapixels."""
    content = io.BytesIO()
    if kind == "npy":
        np.lib.format.write_array_header_1_0(content, {"descr": "u1", "fortran_order": False, "shape": (side, side)})
        return content.getvalue()
    if kind in ("pgm", "pfm"):
        return f"{'P5' if kind == 'pgm' else 'Pf'}\n{side} {side}\n255\n".encode()
    if kind == "webp":
        return b"RIFF" + struct.pack("<I8sII", 22, b"WEBPVP8X", 10, 0) + 2 * (side - 1).to_bytes(3, "little")
    Image.new("L", (77, 77)).save(content, kind)
    number = {"png": ">I", "jpeg": ">H", "bmp": "<I", "tiff": "<I", "gif": "<H"}[kind]
    changed = bytearray(content.getvalue().replace(*(struct.pack(number, each) for each in (77, side)), 2))
    if kind == "png":
        changed[29:33] = struct.pack(">I", zlib.crc32(changed[12:29]))
    return changed


@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp", "tiff", "webp", "gif", "pgm", "pfm", "npy"])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, kind):
    (tmp_path / "ours").mkdir()
    with (tmp_path / f"ours/1.{kind}").open("wb") as file:
        file.write(claiming(kind))
        # A sparse file takes no room.
        file.truncate(2**32)
    finished = capped("saliency", "evaluate", write_masks(tmp_path / "masks", ["1.png"]), tmp_path / "ours")
    assert finished.returncode == 1
    assert f"1.{kind}: has" in finished.stderr
    assert "the limit is" in finished.stderr


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_mask_of_100_megapixels_is_read_without_a_warning(tmp_path, recwarn, suffix):
    cv2.imwrite(path := str(tmp_path / f"mask{suffix}"), np.zeros((10_000, 10_000), np.uint8))
    assert (read_image(path).pixels.shape, recwarn.list) == ((10_000, 10_000), [])


@pytest.mark.parametrize("suffix", [".csv", ".npy"])
def test_too_wide_a_descriptor_is_refused(tmp_path, suffix):
    def write(path, _):
        if suffix == ".csv":
            path.write_text("1," * 40_000 + "1\n")
        else:
            np.lib.format.open_memmap(path, "w+", np.float32, (2000, 200_000))

    folder = samples.write_descriptors(tmp_path, {"i_one": range(16)}, write, suffix)
    finished = capped("hpatches", "evaluate", folder, "--split", "all")
    assert (finished.returncode, "columns; the limit is 32,768" in finished.stderr) == (1, True), finished.stderr


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "archive.zip", "w") as archive:
        archive.writestr("masks/1.png", b"")
        archive.infolist()[0].file_size = 2**37
    finished = capped("download", "SOD", "--from", tmp_path / "archive.zip", "--out", tmp_path)
    assert (finished.returncode, "more than the limit" in finished.stderr) == (1, True)


def test_a_mask_of_100_megapixels_is_scored(tmp_path):
    mask = np.zeros((10_000, 10_000), np.uint8)
    mask[2000:7000, 3000:5000] = 255
    (tmp_path / "masks").mkdir()
    cv2.imwrite(str(tmp_path / "masks/1.png"), mask)
    save(tmp_path / "ours/1.png", mask[::10, ::10])
    finished = capped("saliency", "evaluate", *tmp_path.glob("m*"), tmp_path / "ours", "--out", tmp_path, memory=2**31)
    assert finished.returncode == 0, finished.stderr
    assert Result.load(tmp_path).scores()["weighted_f"] > 0.99


def test_a_stack_of_2000_patches_is_described(tmp_path):
    stack = np.random.default_rng(0).integers(0, 256, (130_000, 65), np.uint8)
    for suffix in (".png", ".tif"):
        assert hpatches.describe(save(tmp_path / f"ref{suffix}", stack), "mstd").shape == (2000, 2)


def test_a_photo_of_12_megapixels_goes_through_the_models(tmp_path):
    photo, mask = (cv2.resize(each.astype(np.uint8), (4000, 3000)) for each in scene())
    save(tmp_path / "photos/1.jpg", photo)
    saliency.predict(scene()[0], "RBD"), saliency.predict(scene()[0], "RC")
    finished = capped("saliency", "predict", tmp_path / "photos", "--models", "RBD,RC,FT", "--out", tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert saliency.score(np.array(Image.open(tmp_path / "RBD/1.png")), mask)["max_f"] > 0.9


@pytest.mark.parametrize("verb", ["build", "describe", "predict", "evaluate"])
def test_a_full_disk_leaves_nothing_that_passes_for_finished_and_a_rerun_completes(tmp_path, command, verb):
    """A cap on the size of files makes writes fail midway, as a full disk does."""
    given, out, masks = tmp_path / "given", tmp_path / "out", write_masks(tmp_path / "masks", ["1.png"])
    arguments, reader = {
        "build": (["hpatches", "build", given, "--regions", 20], ["hpatches", "draw", out, "--out", masks]),
        "describe": (
            ["hpatches", "describe", given, "--descriptors", "sift"],
            ["hpatches", "evaluate", out, "--split", "all"],
        ),
        "predict": (["saliency", "predict", given, "--models", "FT"], ["saliency", "evaluate", masks, out]),
        "evaluate": (["saliency", "evaluate", masks, masks], ["saliency", "analyze", masks, "--run", out]),
    }[verb]
    if verb == "build":
        samples.sequence().save(given)
    elif verb == "describe":
        samples.write_patches(given, samples.patches())
    else:
        write_maps(given, ["1.png"])
    assert command(*arguments, "--out", tmp_path / "clean").status == 0
    finished = capped(*arguments, "--out", out, file_size=1000 if verb in ("predict", "evaluate") else 6000)
    assert (finished.returncode, os.strerror(27) in finished.stderr) == (1, True), finished.stderr
    assert command(*reader).status == 1
    assert not list(out.rglob("*.partial"))
    assert (command(*arguments, "--out", out).status, command(*reader).status) == (0, 0)


@pytest.mark.parametrize(
    ("extra", "wanted"),
    [("cluster", "dask"), ("learned", "kornia"), ("onnx", "onnxruntime"), ("train", "scikit"), ("poselib", "poselib")],
)
def test_a_missing_extra_gets_its_install_command(extra, wanted):
    with pytest.raises(InputError, match=rf'visgauge\[{extra}\].*pip install "{wanted}'):
        optional("not_installed", extra)
