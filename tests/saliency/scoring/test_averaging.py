import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from tests.saliency import reference
from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import InputError, Result, bootstrap, merge, saliency
from visgauge.results.statistics import drawn
from visgauge.saliency.scoring import resampling, summary

MAPS, MASKS = map(np.array, zip(*map(sample, range(12)), strict=True))
MAPS[3:7] = np.roll(MAPS[3:7], 4, axis=2)
MASKS[4] = 0
GROUPS = np.array(list("aaabbbbccccc"))
FRAMES = [1, 2, 10, 8, 9, 10, 11, 1, 2, 3, 4, 5]


def metered(average, positions=slice(None), groups=GROUPS, **options):
    meter = saliency.Meter(average=average, **options)
    meter.update(MAPS[positions], MASKS[positions], np.array(FRAMES)[positions], groups=groups[positions])
    return meter.result()


def plain(positions):
    meter = saliency.Meter()
    meter.update(MAPS[positions], MASKS[positions])
    return meter.result()


def test_groups_average_scores_and_curves_and_then_take_the_maximum():
    result, parts = metered("groups"), {name: plain(name == GROUPS) for name in "abc"}
    for name in parts:
        pairs = list(zip(MAPS[name == GROUPS], MASKS[name == GROUPS] > 0, strict=True))
        assert result.scores(subset=name) == pytest.approx(reference.modern(pairs), abs=1e-9)
    expected = {key: np.mean([part.scores()[key] for part in parts.values()]) for key in result.measures}
    for key in "fe":
        curve = np.mean([part.entry().curves[key] for part in parts.values()], axis=0)
        assert curve.max() < expected[f"max_{key}"]
        expected[f"max_{key}"] = curve.max()
        assert result.entry().curves[key] == pytest.approx(curve, abs=1e-12)
    assert result.scores() == pytest.approx(expected, abs=1e-12)
    assert "averaged over groups" in str(result)


def test_images_count_equally_and_each_group_is_still_a_subset():
    result = metered("images")
    assert result.scores() == pytest.approx(plain(slice(None)).scores(), abs=1e-12)
    assert result.scores(subset="b") == pytest.approx(plain(GROUPS == "b").scores(), abs=1e-12)
    assert "averaged over images" in str(result)


def test_videos_lose_their_first_and_last_frames_in_numeric_order():
    result = metered("videos", np.random.default_rng(0).permutation(12))
    assert result.dataset().items == ["a/2", "b/9", "b/10", "c/2", "c/3", "c/4"]
    assert result.scores() == pytest.approx(metered("groups", [1, 4, 5, 8, 9, 10]).scores(), abs=1e-12)
    assert summary.extent(result, result.dataset()) == "6 images in 3 videos"
    assert "first and the last: a." in metered("videos", slice(1, None)).notes[0]


def test_a_meter_asks_for_what_its_average_needs():
    with pytest.raises(InputError, match="needs `groups`"):
        saliency.Meter(average="groups").update(MAPS, MASKS)
    with pytest.raises(InputError, match="needs `ids`"):
        saliency.Meter(average="videos").update(MAPS, MASKS, groups="a")
    with pytest.raises(InputError, match="Did you mean 'videos'"):
        saliency.Meter(average="video")
    with pytest.raises(InputError, match="'all' cannot name a group"):
        metered("groups", [0], np.array(["all"]))
    meter = saliency.Meter()
    meter.update(MAPS, MASKS, groups="a")
    with pytest.raises(InputError, match="Some images have a group"):
        meter.update(MAPS, MASKS)


@pytest.mark.parametrize("average", ["images", "groups"])
@pytest.mark.parametrize("protocol", ["modern", "borji2015"])
def test_a_draw_of_groups_scores_as_those_groups_would(average, protocol):
    result = metered(average, protocol=protocol)
    weights = np.float32([[2, 0, 1]])[:, summary.groups(result, result.dataset()).numbers]
    found = resampling.resampled(result, result.entry(), np.vstack([weights, np.ones_like(weights)]))
    meter = saliency.Meter(average=average, protocol=protocol)
    for name, group in (("a", "a"), ("a again", "a"), ("c", "c")):
        meter.update(MAPS[group == GROUPS], MASKS[group == GROUPS], groups=name)
    assert {key: values[0] for key, values in found.items()} == pytest.approx(meter.compute(), abs=1e-6)
    assert {key: values[1] for key, values in found.items()} == pytest.approx(result.scores(), abs=1e-6)
    assert (bootstrap(result).unit_name, bootstrap(result).units) == ("group", 3)


def test_thresholds_that_are_out_of_reach_change_no_draw(data, monkeypatch):
    result = saliency.evaluate(data / "saliency/SOD/masks", data / "saliency/SOD/predictions", measures="max_f,max_e")
    weights = drawn(300, 2000, 0)
    quick = [resampling.resampled(result, entry, weights) for entry in result.entries]
    monkeypatch.setattr(resampling, "_contenders", lambda totals: totals)
    for entry, found in zip(result.entries, quick, strict=True):
        for name, values in resampling.resampled(result, entry, weights).items():
            assert found[name] == pytest.approx(values, abs=1e-6)


@pytest.mark.filterwarnings("error")
def test_the_2015_max_f_of_a_weak_method_is_defined_in_every_draw():
    """At the top thresholds it selects only background, so precision and recall are both 0."""
    maps = np.where(
        MASKS[:4] > 0, MAPS[:4] // 4, np.random.default_rng(0).integers(0, 256, MAPS[:4].shape) ** 4 // 2**24
    )
    meter = saliency.Meter(protocol="borji2015")
    meter.update(maps, MASKS[:4])
    assert meter.result().entry().curves["f"][-1] == 0
    assert np.isfinite(bootstrap(meter.result()).measures["max_f"].intervals).all()


def test_saved_runs_subsets_and_merges_keep_the_groups(tmp_path):
    metered("groups").save(tmp_path)
    result = Result.load(tmp_path)
    part = saliency.subset(result, ["a", "c/1", "c/2"])
    assert part.scores() == pytest.approx(metered("groups", [0, 1, 2, 7, 8]).scores(), abs=1e-12)
    both = merge([result, replace(result, entries=[replace(result.entry(), method="other")])])
    assert bootstrap(both).units == 3
    with pytest.raises(InputError, match="average"):
        merge([result, metered("images")])


@pytest.mark.parametrize("average", ["images", "groups", "videos"])
def test_videos_equal_pysodmetrics_and_davis(data, command, average):
    root = data / "saliency/video"
    with (root / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["averaging"] == average]
    expected = {(row["method"], row["subset"], row["measure"]): float(row["value"]) for row in rows}
    measures = "default,jaccard,boundary_f,j_and_f"
    finished = command(
        *("saliency", "evaluate", root / "Datasets", *sorted(root.glob("results/*"))),
        *("--average", average, "--measures", measures, "--format", "json"),
    )
    found = {(each["method"], each["subset"], each["measure"]): each["value"] for each in json.loads(finished.out)}
    assert len(expected) >= 24
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def test_cod10ks_headline_is_the_images_with_an_object(tmp_path):
    names = [f"COD10K-CAM-1-Aquatic-1-BatFish-{number}.png" for number in range(4)]
    masks, maps = write_masks(tmp_path / "COD10K/Test/GT_Object", names), write_maps(tmp_path / "ours/COD10K", names)
    alone = saliency.evaluate(masks, maps)
    for number in range(3):
        save(masks / f"COD10K-NonCAM-1-Amphibian-{number}.png", MASKS[4])
        save(maps / f"COD10K-NonCAM-1-Amphibian-{number}.png", MAPS[number])
    result = saliency.evaluate(tmp_path / "COD10K", maps.parent)
    assert result.scores() == pytest.approx(alone.scores(), abs=1e-12)
    assert result.entry().curves["f"] == pytest.approx(alone.entry().curves["f"], abs=1e-12)
    rest = saliency.subset(result, result.dataset().items[4:])
    assert result.scores(subset="no object") == pytest.approx(rest.scores(), abs=1e-12)
    assert summary.extent(result, result.dataset()) == "4 images with an object"
    draw = resampling.resampled(result, result.entry(), np.float32([[1, 1, 1, 1, 3, 0, 0]]))
    assert {name: values[0] for name, values in draw.items()} == pytest.approx(alone.scores(), abs=1e-6)
