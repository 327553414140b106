import json
import sys
import threading
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest

from tests.hpatches import samples
from visgauge import InputError, hpatches
from visgauge._files.outputs import locked

STACKS = samples.patches(counts={"i_one": 9, "v_three": 7, "v_two": 8})


@pytest.fixture
def patches(tmp_path):
    return samples.write_patches(tmp_path / "patches", STACKS)


class Network:
    """Its gain stands for weights that no digest of code can see. It is interrupted after some calls."""

    def __init__(self, gain=1.0, calls=np.inf):
        self.gain, self.calls = gain, calls

    def __call__(self, patches):
        self.calls -= 1
        if self.calls < 0:
            raise KeyboardInterrupt
        return patches[:, ::13, ::13].reshape(-1, 25) ** self.gain


def scores(descriptors, **options):
    return [entry.scores for entry in hpatches.evaluate(descriptors, split="all", **options).entries]


@pytest.mark.parametrize("format", ["npy", "csv"])
def test_files_score_as_the_patches_do_with_no_option(command, patches, tmp_path, format):
    names = ["sift", "orb", "resz", "mstd"]
    finished = command(
        "hpatches", "describe", patches, "--descriptors", ",".join(names), "--out", tmp_path, "--format", format
    )
    assert finished.status == 0
    expected = scores(names, patches=STACKS)
    assert scores([tmp_path / name for name in names]) == expected == scores(names, patches=patches)
    if format == "csv":
        bits = np.loadtxt(tmp_path / "orb/v_two/t5.csv", delimiter=",", dtype=np.uint8)
        assert np.array_equal(np.packbits(bits, axis=1), hpatches.describe(STACKS["v_two"][15], "orb"))


def test_what_a_descriptor_prints_stays_out_of_the_table(command, patches, tmp_path):
    (tmp_path / "chatty.py").write_text("def rows(patches):\n    print('working')\n    return patches[:, 0] / 255\n")
    finished = command(
        "hpatches", "describe", patches, "--descriptors", f"{tmp_path}/chatty.py:rows", "--out", tmp_path / "out"
    )
    assert (finished.status, "working" in finished.out, "working" in finished.err) == (0, False, True)


def test_a_module_in_the_current_folder(command, patches, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("my_bits.py").write_text("print('loading')\ndef first(patches):\n    return patches[:, 0, ::4]\n")
    options = ["--out", "out", "--distance", "hamming"]
    assert (
        command(
            "hpatches", "describe", patches, "--descriptors", "my_bits:first,ours=my_bits.py:first", *options
        ).status
        == 0
    )
    assert sorted(path.name for path in Path("out").iterdir()) == ["my_bits.first", "ours"]
    del sys.modules["my_bits"]
    direct = command(
        "hpatches",
        "evaluate",
        "ours=my_bits:first",
        "--patches",
        patches,
        "--split",
        "all",
        "--distance",
        "hamming",
        "--format",
        "json",
    )
    assert json.loads(direct.out) == hpatches.evaluate("out/ours", split="all").records()


def test_an_interrupted_run_is_not_scored_and_resumes(patches, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        hpatches.describe_folder(patches, Network(calls=1 + 16 + 5), tmp_path / "out")
    with pytest.raises(InputError, match="has not finished"):
        scores(tmp_path / "out")
    [done] = hpatches.describe_folder(patches, Network(calls=1 + 4 + 32), tmp_path / "out")
    assert (done.written, done.reused) == (2, 1)
    hpatches.describe_folder(patches, Network(), tmp_path / "clean", workers=1)
    assert samples.contents(tmp_path / "out") == samples.contents(tmp_path / "clean")


def test_rows_are_reused_only_for_the_same_weights_patches_and_format(patches, tmp_path):
    def written(network, **options):
        return hpatches.describe_folder(patches, network, tmp_path / "out", **options)[0].written

    assert [written(Network()), written(Network()), written(Network(0.999))] == [3, 0, 3]
    samples.write_patches(patches, samples.patches(1, {"v_two": 8}))
    (tmp_path / "out/Network/i_one/h3.npy").unlink()
    assert [written(Network(0.999)), written(Network(0.999), format="csv")] == [2, 3]
    assert not list(tmp_path.rglob("*.npy"))
    assert scores(tmp_path / "out") == scores(Network(0.999), patches=patches)


def test_rows_of_two_recipes_are_never_scored_together(patches, tmp_path):
    hpatches.describe_folder(patches, Network(), tmp_path / "out")
    hpatches.describe_folder(patches / "v_two", Network(0.5), tmp_path / "out")
    with pytest.raises(InputError, match=r"i_one: was described with other code, weights or settings"):
        scores(tmp_path / "out")


class Picky(Network):
    """Its gain acts only on the blocky patches of these tests, so no fixed probe shows a change."""

    def __call__(self, patches):
        rows = super().__call__(patches)
        return rows if (patches[:, 0] == patches[:, 1]).all() else np.zeros_like(rows)


@pytest.mark.parametrize("format", ["npy", "csv"])
def test_rows_are_kept_only_if_real_patches_give_them_again(patches, tmp_path, format):
    def written(network):
        return hpatches.describe_folder(patches, network, tmp_path / "out", format=format)[0].written

    assert [written(Picky()), written(Picky()), written(Picky(0.5)), written(Picky(0.5))] == [3, 0, 3, 0]
    assert scores(tmp_path / "out") == scores(Picky(0.5), patches=patches)


def test_a_hidden_change_never_leaves_old_rows_to_be_scored_with_new_ones(patches, tmp_path):
    hpatches.describe_folder(patches, Picky(), tmp_path / "out")
    hpatches.describe_folder(patches, Picky(0.5), tmp_path / "out", split=hpatches.Split("part", ["v_two"]))
    with pytest.raises(InputError, match="i_one: was described with other code"):
        scores(tmp_path / "out")
    [done] = hpatches.describe_folder(patches, Picky(0.5), tmp_path / "out")
    assert (done.written, done.reused) == (2, 1)
    assert scores(tmp_path / "out") == scores(Picky(0.5), patches=patches)


def test_a_second_writer_waits(patches, tmp_path):
    second = threading.Thread(target=hpatches.describe_folder, args=(patches, "mstd", tmp_path / "out"))
    with locked(tmp_path / "out/mstd"):
        second.start()
        second.join(0.5)
        assert second.is_alive()
        assert not list(tmp_path.rglob("*.npy"))
    second.join()
    assert len(list(tmp_path.rglob("*.npy"))) == 48


@pytest.mark.parametrize("name", ["v_two/e1.npy", "v_two/e1.csv", "descriptor.json"])
def test_the_users_own_files_are_not_overwritten(patches, tmp_path, name):
    (tmp_path / "out/sift/v_two").mkdir(parents=True)
    (tmp_path / "out/sift" / name).write_text("{}")
    with pytest.raises(InputError, match="was not written by Visgauge"):
        hpatches.describe_folder(patches, "sift", tmp_path / "out")
    assert samples.contents(tmp_path / "out/sift") == {Path(name): b"{}"}


def test_a_file_changed_since_is_set_aside(patches, tmp_path):
    [done] = hpatches.describe_folder(patches, "sift", tmp_path / "out")
    before = scores(done.folder)
    (done.folder / "v_two/e1.npy").write_text("mine")
    hpatches.describe_folder(patches, "sift", tmp_path / "out")
    assert [path.read_text() for path in done.folder.rglob("*.kept")] == ["mine"]
    assert scores(done.folder) == before


def test_another_commands_output_is_not_replaced(patches, tmp_path):
    [done] = hpatches.describe_folder(patches, "sift", tmp_path / "out")
    with pytest.raises(InputError, match="holds descriptors"):
        hpatches.draw_folder(patches, done.folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), r"v_two: has 15 of the 16 stacks; missing: h2.png"),
        (lambda path: path.write_bytes(path.read_bytes()[:900]), r"h2.png: cannot be decoded"),
        (lambda path: cv2.imwrite(str(path), np.zeros((130, 65), np.uint8)), r"h2.png: has 2 patches, but .* has 8"),
        (lambda path: cv2.imwrite(str(path), np.zeros((128, 64), np.uint8)), r"h2.png: has shape \(128, 64\)"),
    ],
)
def test_a_damaged_stack_is_named(patches, tmp_path, damage, message):
    damage(patches / "v_two/h2.png")
    with pytest.raises(InputError, match=message):
        hpatches.describe_folder(patches, "sift", tmp_path / "out")


def test_a_name_cannot_lead_out_of_the_folder(patches, tmp_path):
    assert hpatches.describe_folder(patches, "../up=sift", tmp_path / "out")[0].folder == tmp_path / "out/%2E.%2Fup"


def test_memory_does_not_grow_with_the_sequences(tmp_path):
    peaks = []
    for count in (2, 2, 16):
        patches = samples.write_patches(
            tmp_path / str(count), samples.patches(counts=dict.fromkeys("abcdefghijklmnop"[:count], 20))
        )
        tracemalloc.start()
        hpatches.describe_folder(
            patches, lambda batch: batch[:, :20].reshape(len(batch), -1), tmp_path / f"out{len(peaks)}", workers=2
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize(("version", "expected"), [(1, 0.9144444444444445), (2, 0.9335185185185185)])
def test_a_stored_folder_of_descriptors_still_opens(version, expected):
    folder = Path(__file__).parents[2] / f"stored/descriptors-{version}"
    result = hpatches.evaluate(folder, split="all", tasks="matching")
    assert result.entry().details == {"distance": "hamming"}
    assert result.scores()["matching_map"] == pytest.approx(expected)
