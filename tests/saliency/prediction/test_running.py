import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.saliency.samples import save
from visgauge import InputError, saliency
from visgauge._runtime.plugins import forget_users_modules
from visgauge.saliency.data.finding import find
from visgauge.saliency.prediction.provenance import read_provenance


def scene(seed=0, shape=(60, 80)):
    """A red box on a noisy ground, and its mask."""
    random = np.random.default_rng(seed)
    photo, mask = random.integers(60, 110, (*shape, 3), np.uint8), np.zeros(shape, np.uint8)
    mask[shape[0] // 3 : -shape[0] // 3, shape[1] // 3 : -shape[1] // 3] = 255
    photo[mask > 0, 0] += 140
    return photo, mask


def write_datasets(root, count=12):
    for number, name in enumerate(("A", "B")):
        for index in range(count):
            photo, mask = scene(100 * number + index)
            save(root / name / f"images/{index}.png", photo)
            save(root / name / f"masks/{index}.png", mask)
    return root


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
    """Gives one colour channel. It counts its calls, and fails after `limit` of them."""

    def __init__(self, channel=0, limit=np.inf, error=MemoryError):
        self.channel, self.limit, self.error, self.calls = channel, limit, error, 0

    def __call__(self, photo):
        self.calls += 1
        if self.calls > self.limit:
            raise self.error
        return photo[::2, ::2, self.channel] / 255


def test_from_photos_to_scores_runtimes_and_grades(command, photos, tmp_path):
    names = ["FT", "RBD", "GS", "AIM", "AAM"]
    for out, workers, order in (("one", 1, 1), ("three", 3, -1)):
        options = ["--models", ",".join(names[::order]), "--masks", photos.parent, "--workers", workers]
        assert command("saliency", "predict", photos.parent, "--out", tmp_path / out, *options).status == 0
    made = maps(tmp_path / "one")
    assert made == maps(tmp_path / "three")
    assert made["RBD/b.png"] == saliency.predict(scene(1, (80, 100))[0], "RBD").tolist()
    assert np.abs(np.subtract(made["FT/a.png"], saliency.predict(scene(0, (80, 100))[0], "FT"))).mean() < 5
    result = saliency.evaluate(photos.parent, tmp_path / "one")
    assert len(result.entries) == len(names)
    assert 0 < result.entry("FT").per_item["seconds"].min() < result.entry("AIM").per_item["seconds"].min()
    assert all(each.reused == 3 for each in saliency.predict_folder(photos, "FT,AIM", tmp_path / "one"))

    moved = shutil.copytree(tmp_path / "one", tmp_path / "moved")
    save(moved / "GS/a.png", scene(0, (80, 100))[1])
    provenance, _ = read_provenance(find(photos.parent, moved).datasets)
    assert [provenance["set", name].evidence for name in ("FT", "AIM", "GS")] == [
        "matches stored maps",
        "retrained",
        None,
    ]


def test_a_run_resumes_and_a_failure_keeps_what_is_finished(photos, tmp_path):
    with pytest.raises(InputError, match=r"c.JPG: Network: raised MemoryError"):
        saliency.predict_folder(photos, Network(limit=3), tmp_path / "out")
    assert sorted(maps(tmp_path / "out")) == ["Network/a.png", "Network/b.png"]
    with (tmp_path / "out/Network/.visgauge-journal.jsonl").open("a") as file:
        file.write('\n{"name": "c.p')
    assert saliency.predict_folder(photos, Network(), tmp_path / "out")[0][1:3] == (1, 2)
    save(photos / "b.png", scene(9, (80, 100))[0])
    assert saliency.predict_folder(photos, Network(), tmp_path / "out")[0][1:3] == (1, 2)


def test_an_unchanged_model_runs_on_few_photos_and_one_odd_photo_shows_a_change(tmp_path):
    root = write_datasets(tmp_path / "root", 20)
    save(root / "A/images/7.png", scene(7, (80, 60))[0])
    saliency.predict_folder(root, {"net": Network()}, tmp_path / "out")
    again = Network()
    assert [each.reused for each in saliency.predict_folder(root, {"net": again}, tmp_path / "out")] == [20, 20]
    assert again.calls == 10

    def upright_differs(photo):
        return Network(channel=int(photo.shape[0] > photo.shape[1]))(photo)

    saliency.predict_folder(root, {"net": upright_differs}, tmp_path / "out")
    saliency.predict_folder(root, {"net": upright_differs}, tmp_path / "fresh")
    assert maps(tmp_path / "out") == maps(tmp_path / "fresh")


@pytest.mark.parametrize("source", ["from setting import GAIN", "GAIN = int(open('setting.py').read()[-2:])"])
def test_a_setting_in_another_file(photos, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    counts = []
    for gain, comment in ((2, ""), (2, "# A comment changes nothing."), (3, "")):
        Path("gained.py").write_text(f"{source}\ndef model(photo): return photo[..., 0] // GAIN\n{comment}")
        Path("setting.py").write_text(f"GAIN = {gain}")
        counts.append(saliency.predict_folder(photos, "net=gained:model", "out")[0].written)
        forget_users_modules()
        assert maps(tmp_path / "out")["net/b.png"] == (scene(1, (80, 100))[0][..., 0] // gain).tolist()
    assert counts == [3, 0, 3]


def test_new_weights_that_fail_in_the_first_dataset_leave_no_mixture(tmp_path):
    root, out = write_datasets(tmp_path / "root"), tmp_path / "out"
    saliency.predict_folder(root, Network(), out)
    (out / "Network/B/3.png").write_text("retouched")
    with pytest.raises(InputError, match="MemoryError"):
        saliency.predict_folder(root, Network(channel=1, limit=6), out)
    assert sorted(maps(out)) == [f"Network/A/{index}.png" for index in range(4)]
    assert [path.read_text() for path in out.rglob("*.kept")] == ["retouched"]
    with pytest.raises(InputError, match="has not finished"):
        read_provenance(find(root / "A", out / "Network/A", allow_missing=True).datasets)
    assert [each.reused for each in saliency.predict_folder(root, Network(channel=1), out)] == [4, 0]
    assert read_provenance(find(root, out).datasets)[1] == []


def test_a_dataset_that_a_changed_model_left_out_is_refused(tmp_path):
    root, out = write_datasets(tmp_path / "root", 3), tmp_path / "out"
    shutil.copytree(root / "B", root / "C")
    saliency.predict_folder(root, Network(), out)
    shutil.copytree(root, tmp_path / "fewer", ignore=shutil.ignore_patterns("C"))
    saliency.predict_folder(tmp_path / "fewer", Network(channel=1), out)
    with pytest.raises(InputError, match=r"C: the command .* its method has changed"):
        read_provenance(find(root, out).datasets)


def test_a_second_run_into_one_folder_waits_for_the_first(tmp_path):
    photos, started = write_datasets(tmp_path / "root") / "A", threading.Event()

    def slow(photo):
        started.set()
        time.sleep(0.02)
        return photo[..., 0]

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(saliency.predict_folder, photos, {"net": slow}, tmp_path / "out")
        started.wait()
        for out in ("out", "alone"):
            saliency.predict_folder(photos, {"net": lambda photo: photo[..., 1]}, tmp_path / out)
    assert first.result()[0].written == 12
    assert maps(tmp_path / "out") == maps(tmp_path / "alone")


WAITING_MODEL = """
import pathlib, time
def model(photo):
    while photo.shape[0] == 61 and not pathlib.Path("go on").exists():
        pathlib.Path("waiting").touch()
        time.sleep(0.01)
    return photo[..., 0]
"""
# A test run in the background ignores SIGINT, and its children would inherit that.
COMMAND = "import signal; signal.signal(2, signal.default_int_handler); from visgauge.cli import main; main()"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_is_refused_until_a_rerun_completes(tmp_path, monkeypatch, command, stop):
    """The model waits at the last photo of the second dataset, so the signal comes at a known point."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write_datasets(tmp_path / "root", 3)
    for folder, pixels in zip(("images", "masks"), scene(0, (61, 80)), strict=True):
        save(tmp_path / f"root/B/{folder}/2.png", pixels)
    Path("waiting_model.py").write_text(WAITING_MODEL)
    arguments = ["saliency", "predict", "root", "--models", "net=waiting_model:model", "--out", "maps"]
    with subprocess.Popen([sys.executable, "-c", COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        while not Path("waiting").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.Signals[stop])
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == {"SIGINT": 130, "SIGKILL": -9}[stop]
    assert command("saliency", "evaluate", "root", "maps").status == 1
    assert "has not finished" in command("saliency", "evaluate", "root/A", "maps/net/A").err
    Path("go on").touch()
    assert saliency.predict_folder("root", "net=waiting_model:model", "maps")[0].reused == 3
    forget_users_modules()
    assert command("saliency", "evaluate", "root", "maps").status == 0
    assert {path.name for path in Path("maps").rglob(".*")} == {".visgauge-journal.jsonl"}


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


def test_a_dry_run_counts_the_photos_and_writes_nothing(command, tmp_path):
    root = write_datasets(tmp_path / "root", 2)
    finished = command("saliency", "predict", root, "--models", "FT", "--out", tmp_path / "out", "--dry-run")
    assert [(line.split()[0], line.split()[-1]) for line in finished.out.splitlines()[2:4]] == [("A", "2"), ("B", "2")]
    assert "images/{image}" in finished.out
    assert not (tmp_path / "out").exists()


def test_a_stored_folder_of_maps_gives_its_runtimes_and_is_known_as_ours(tmp_path):
    root = shutil.copytree(Path(__file__).parents[2] / "stored/maps-1", tmp_path / "stored")
    assert saliency.evaluate(root / "masks", root / "LC").entry().per_item["seconds"].shape == (1,)
    [done] = saliency.predict_folder(root / "masks", "LC", root)
    # Built-in models change between releases, so an earlier one's maps are replaced.
    assert (done.written, done.reused) == (1, 0)
    assert not list(root.rglob("*.kept"))


def test_the_maps_of_one_model_for_numbered_frames_are_found_again(tmp_path):
    mask = np.pad(np.full((30, 30), 255, np.uint8), 20)
    for frame in (f"{video}/{{}}/{number}.png" for video in ("walk", "run") for number in (1, 2)):
        save(tmp_path / "clips" / frame.format("Imgs"), np.dstack([mask] * 3))
        save(tmp_path / "clips" / frame.format("GT"), mask)
    saliency.predict_folder(tmp_path / "clips", "LC", tmp_path / "mine", workers=1)
    assert saliency.evaluate(tmp_path / "clips", tmp_path / "mine", average="groups").methods() == ["LC"]
