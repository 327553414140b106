import json
import os
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from tests.hpatches.samples import descriptors, task_lists
from tests.saliency.samples import sample
from visgauge import InputError, Result, hpatches, saliency, subset
from visgauge.results import packed_arrays


def saliency_result(method="ours"):
    levels, mask = sample()
    meter = saliency.Meter()
    meter.update([levels, levels[:20]], [mask, 0 * mask])
    return meter.result(method)


@pytest.mark.parametrize("make", [saliency_result, lambda: hpatches.evaluate(descriptors(), task_lists=task_lists())])
def test_a_result_loads_back_whole(tmp_path, make):
    result = make()
    result.save(tmp_path / "new/run")
    np.testing.assert_equal(asdict(Result.load(tmp_path / "new/run")), asdict(result))


@pytest.mark.parametrize("benchmark_module", [saliency, hpatches])
def test_results_stored_in_format_1_still_open_and_rescore(benchmark_module):
    """The files were written by the release that brought in the format. Never regenerate them."""
    stored = Result.load(Path(__file__).parents[1] / "stored/1" / benchmark_module.__name__.rpartition(".")[2])
    again = benchmark_module.subset(stored, stored.dataset().items)
    assert len(stored.scores()) == {"saliency": 10, "hpatches": 5}[stored.benchmark]
    assert again.scores() == pytest.approx(stored.scores(), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "measure", "value"),
    [("saliency", "max_f", 0.7590493305558237), ("hpatches", "matching_map", 0.6457967761338463)],
)
def test_results_stored_in_format_3_still_open_and_rescore(name, measure, value):
    """Never regenerate the files. The saliency result has groups and labels."""
    stored = Result.load(Path(__file__).parents[1] / "stored/3" / name)
    assert stored.scores()[measure] == value
    again = subset(stored, stored.dataset().items).entry().values
    for key, score in stored.entry().values.items():
        # As the manual says, verification is rescored from bins.
        assert again[key] == pytest.approx(score, abs=1e-4 if key[0].startswith("verification") else 1e-12)
    assert {"saliency": {"walk", "blurred"}, "hpatches": {"tough"}}[name] < {each for _, each in stored.entry().values}


def test_saving_replaces_only_the_earlier_result(tmp_path):
    for name in ("result.json", "arrays.npz"):
        (tmp_path / name).write_text("mine")
    saliency_result("first").save(tmp_path)
    saliency_result("second").save(tmp_path)
    assert Result.load(tmp_path).entry().method == "second"
    assert (tmp_path / "result.json").read_text() == (tmp_path / "arrays.npz").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 4


def test_a_foreign_file_of_the_same_name_is_kept(tmp_path):
    (tmp_path / "visgauge-result.json").write_text("mine")
    with pytest.raises(InputError, match="not a Visgauge result"):
        saliency_result().save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("failing_write", [0, 1])
def test_a_full_disk_leaves_the_earlier_result(tmp_path, monkeypatch, failing_write):
    saliency_result("first").save(tmp_path)
    before, writes = sorted(tmp_path.iterdir()), iter(range(2))

    def fsync(descriptor):
        if next(writes) == failing_write:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        saliency_result("second").save(tmp_path)
    assert sorted(tmp_path.iterdir()) == before
    assert Result.load(tmp_path).entry().method == "first"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"arrays": "../other.npz"}, "damaged"),
        ({"result": {}}, "damaged"),
    ],
)
def test_an_index_that_cannot_be_read_is_refused(tmp_path, change, message):
    saliency_result().save(tmp_path)
    index = tmp_path / "visgauge-result.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Result.load(tmp_path)


def test_arrays_that_are_cut_short_are_refused(tmp_path):
    saliency_result().save(tmp_path)
    (archive,) = tmp_path.glob("*.npz")
    archive.write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        Result.load(tmp_path)


def without_each_key(value):
    """Each copy of some JSON that lacks one key."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ()):
        if isinstance(value, dict):
            yield {other: each for other, each in value.items() if other != key}
        for changed in without_each_key(item):
            copy = value.copy()
            copy[key] = changed
            yield copy


def test_any_missing_key_is_damage(tmp_path):
    saliency_result().save(tmp_path)
    index = tmp_path / "visgauge-result.json"
    for damaged in without_each_key(json.loads(index.read_text())):
        index.write_text(json.dumps(damaged))
        with pytest.raises(InputError, match="is damaged"):
            Result.load(tmp_path)


@pytest.mark.parametrize("stored", ["1/saliency", "2/sequences"])
def test_an_earlier_format_that_has_lost_a_key_or_a_byte_gives_its_scores_or_says_so(tmp_path, stored):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / stored, tmp_path / "run")
    index, [archive] = folder / "visgauge-result.json", folder.glob("*.npz")
    text, content, whole = index.read_text(), archive.read_bytes(), Result.load(folder)
    changes = [(json.dumps(each), content) for each in list(without_each_key(json.loads(text)))[::3]]
    for place in range(0, len(content), len(content) // 100):
        changes.append((text, content[:place] + bytes([content[place] ^ 255]) + content[place + 1 :]))
    messages = []
    for changed_text, changed_content in changes:
        index.write_text(changed_text)
        archive.write_bytes(changed_content)
        try:
            loaded = Result.load(folder)
        except InputError as error:
            messages.append(str(error))
        else:
            np.testing.assert_equal(
                [each.per_item for each in loaded.entries], [each.per_item for each in whole.entries]
            )
            assert str(loaded)
    assert len(messages) > len(changes) / 2
    assert all("is damaged" in message for message in messages)


def test_any_changed_byte_is_damage(tmp_path):
    saliency_result().save(tmp_path)
    (archive,) = tmp_path.glob("*.npz")
    content = archive.read_bytes()
    for place in range(0, len(content), 97):
        archive.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(InputError, match="is damaged"):
            Result.load(tmp_path)


def test_sparing_memory_changes_nothing_and_outlasts_a_new_save(tmp_path, monkeypatch):
    monkeypatch.setattr(packed_arrays, "_LARGE", 1000)
    (whole := saliency_result()).save(tmp_path)
    spared = Result.load(tmp_path, spare_memory=True)
    assert isinstance(spared.entry().per_item.data["histogram"], packed_arrays.Packed)
    assert saliency.subset(spared, ["#1"]).scores() == saliency.subset(whole, ["#1"]).scores()
    for _ in range(2):
        spared.save(tmp_path)
    np.testing.assert_equal(asdict(Result.load(tmp_path)), asdict(whole))
