import json
from dataclasses import replace

import numpy as np
import pytest

from tests.saliency.samples import save, write_maps, write_masks
from visgauge import InputError, Result, merge, report, saliency
from visgauge.results import Entry, Score


def boxes(*spans):
    mask = np.zeros((100, 200), np.uint8)
    for top, bottom, left, right in spans:
        mask[top:bottom, left:right] = 255
    return mask


MASKS = {
    "centre": boxes((40, 61, 80, 121)),
    "copy": boxes((40, 61, 80, 121)),
    "corner": boxes((0, 21, 0, 41), (80, 90, 150, 160), (95, 97, 0, 2)),
    "grey": boxes((20, 81, 50, 151)) // 5 * 4,
    "nothing": boxes(),
}


@pytest.fixture
def root(tmp_path):
    for name, mask in MASKS.items():
        save(tmp_path / f"set/masks/{name}.png", mask)
        save(tmp_path / f"set/images/{name}.png", np.dstack([mask] * 3).repeat(1 + (name == "copy"), axis=0))
        save(tmp_path / f"maps/middle/{name}.png", MASKS["centre"] // 5)
        save(tmp_path / f"maps/oracle/{name}.png", mask)
    return tmp_path


def test_statistics_and_audit(root):
    analysis = saliency.analyze(root / "set", images=root / "set")
    kept = analysis.entry().per_item
    assert kept["centre_distance"] == pytest.approx([0, 0, 0.8, 0, np.nan], nan_ok=True)
    assert kept["object_size"][2] == 21 * 41 / 20_000
    assert kept["object_count"][:4].tolist() == [1, 1, 2, 1]
    # Blurring leaves a ring of its own on either side of an outline.
    assert 1 <= kept["object_superpixels"][0] <= 3.5
    assert 1 <= kept["background_superpixels"][0] <= 3.5
    assert analysis.entry().scores[0].details == {"images": 5, "empty": 1, "grey": 1, "duplicate": 1, "other size": 1}
    assert "centre = copy" in analysis.notes[-1]
    assert analysis.entry().curves["centre_distance"][0] == 0.75
    assert "superpixels" not in report.render(saliency.analyze(root / "set"))


def test_scores_by_group_need_no_maps(root):
    result, analysis = saliency.evaluate(root / "set", root / "maps"), saliency.analyze(root / "set")
    groups = saliency.breakdown(result, analysis)
    assert groups.scores("middle", subset="off-centre") == saliency.subset(result, ["corner"]).scores("middle")
    assert groups.scores("middle", subset="smallest third")["max_f"] == pytest.approx(1)
    assert groups.scores("middle", subset="background-only") == {
        "background_mae": pytest.approx(0.2 * 21 * 41 / 20_000)
    }
    subsets = [score.subset for score in saliency.extremes(result, 1).entry("middle").scores]
    assert subsets == ["easiest 1: copy", "hardest 1: corner"]
    with pytest.raises(InputError, match="other masks"):
        saliency.breakdown(result, saliency.analyze(write_masks(root / "other", ["centre.png"])))


def test_the_command(command, root):
    saliency.evaluate(root / "set", root / "maps").save(root / "run")
    options = ["--run", root / "run", "--figures", root / "figures", "--out", root / "analysis", "--format", "json"]
    records = json.loads(command("saliency", "analyze", root / "set", "--images", root / "set/images", *options).out)
    assert {"centre_distance", "max_f", "max_f_rank", "image_f", "background_mae"} <= {
        each["measure"] for each in records
    }
    assert "most complex third" in {each["subset"] for each in records}
    assert len(list((root / "figures").glob("*.p??"))) == 4
    assert Result.load(root / "analysis").entry().curves["average_annotation"].shape == (100, 100)


def scored(root, dataset, shifts, names=("1.png", "2.png"), **options):
    maps = [write_maps(root / dataset / method, names, shift) for method, shift in shifts.items()]
    return saliency.evaluate(write_masks(root / dataset / "masks", names), maps, **options)


def test_ranks_are_summed_over_datasets_and_ties_go_to_the_first(tmp_path):
    shifts = {"a": {"x": 0, "y": 2, "z": 5}, "b": {"x": 5, "y": 0, "z": 2}, "c": {"x": 2, "y": 5, "z": 0}}
    runs = [scored(tmp_path, dataset, own) for dataset, own in shifts.items()]
    for count, expected, sums in ((2, [2, 1, 3], [4, 3, 5]), (3, [1, 2, 3], [6, 6, 6])):
        ranks = saliency.rank(merge(runs[:count]))
        for measure in ("mae_rank", "max_f_rank"):
            assert [ranks.scores(method)[measure] for method in "xyz"] == expected
            assert [ranks.scores(method, subset="sum of ranks")[measure] for method in "xyz"] == sums
    with pytest.raises(InputError, match="Missing: y on d, z on d"):
        saliency.rank(merge([runs[0], scored(tmp_path, "d", {"x": 0})]))


def test_runs_merge_only_if_they_can_be_compared(tmp_path):
    first = scored(tmp_path / "1", "set", {"x": 0})
    both = merge([first, first, saliency.subset(scored(tmp_path / "2", "set", {"y": 3}, measures="mae"), ["2", "1"])])
    assert both.records() == scored(tmp_path / "3", "set", {"x": 0, "y": 3}, measures="mae").records()
    assert np.array_equal(
        both.entry("y").per_item["mae"], scored(tmp_path / "4", "set", {"y": 3}).entry().per_item["mae"]
    )
    for other, message in (
        (
            scored(tmp_path / "5", "set", {"y": 0}, protocol="borji2015"),
            "protocol is modern in the first and borji2015",
        ),
        (scored(tmp_path / "6", "set", {"y": 0}, ["1.png"]), r"different items, 2 and 1 \(only one has 2\)"),
        (scored(tmp_path / "7", "set", {"y": 0}, ["2.png", "1.png"]), "ground truth of set differs in 2"),
        (scored(tmp_path / "8", "set", {"x": 4}), "different scores for x on set"),
        (replace(first, settings={"stretch": "none"}), "stretch is truncate in the first and none"),
    ):
        with pytest.raises(InputError, match=message):
            merge([first, other])


def test_ranks_need_only_scores_and_the_other_analyses_leave_such_entries_out(root):
    result = saliency.evaluate(root / "set", root / "maps", measures="mae,max_f")
    quoted = Entry("theirs", "set", None, [Score("mae", "all", 0.05, 5)])
    both = replace(result, entries=[*result.entries, quoted])
    ranks = saliency.rank(both)
    assert [ranks.scores(method, subset="set") for method in ("oracle", "theirs", "middle")] == [
        {"mae_rank": place} for place in (1, 2, 3)
    ]
    assert "missing for theirs on set" in ranks.notes[0]
    for derived in (saliency.breakdown(both, saliency.analyze(root / "set")), saliency.extremes(both)):
        assert derived.methods() == ["middle", "oracle"]
        assert "theirs on set" in derived.notes[0]


def test_the_command_prints_a_summary_even_if_a_method_lacks_a_dataset(command, tmp_path):
    runs = {"a": scored(tmp_path, "a", {"x": 0, "y": 2}), "b": scored(tmp_path, "b", {"x": 3}, ["1.png"])}
    for name, result in runs.items():
        result.save(tmp_path / f"run-{name}")
    lines = command("saliency", "analyze", f"Mine={tmp_path}/a/masks", "--run", tmp_path / "run-a").out.splitlines()
    assert len(lines) < 25
    assert lines[3].startswith("Mine")
    assert ["y", f"{runs['a'].scores('y')['max_f']:.4f}"] in [line.split()[:2] for line in lines]
    options = ["--run", tmp_path / "run-a", "--run", tmp_path / "run-b"]
    printed = command("saliency", "analyze", tmp_path / "a", tmp_path / "b", *options)
    assert (printed.status, "missing: y on b" in printed.err, "Hardest" in printed.out) == (0, True, True)


def test_groups_are_found_and_averaged_as_for_scoring(command, tmp_path):
    for path, name in {"x/1": "centre", "x/2": "centre", "x/3": "centre", "y/1": "corner"}.items():
        save(tmp_path / f"gt/set/{path}.png", MASKS[name])
        save(tmp_path / f"ours/{path}.png", MASKS["centre"])
    assert "--average" in command("saliency", "analyze", tmp_path / "gt").err
    assert "4 masks in 2 groups" in command("saliency", "analyze", tmp_path / "gt", "--dry-run").out
    for average, distance in (("images", 0.2), ("groups", 0.4)):
        analysis = saliency.analyze(tmp_path / "gt", average=average)
        assert analysis.scores()["centre_distance"] == pytest.approx(distance)
        result = saliency.evaluate(tmp_path / "gt", tmp_path / "ours", average=average, measures="mae")
        parts = saliency.breakdown(result, analysis)
        assert (parts.scores(), parts.scores(subset="centred")) == (result.scores(), {"mae": 0})


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_a_retrained_model_is_marked_in_every_table_of_methods(root, command, format):
    result = saliency.evaluate(root / "set", root / "maps", measures="mae")
    middle, oracle = result.entries
    replace(result, entries=[replace(middle, details={"grade": "retrained"}), oracle]).save(root / "run")
    printed = command("saliency", "analyze", root / "set", "--run", root / "run", "--format", format).out
    rows = [line for line in printed.splitlines() if line.lstrip("| ").startswith(("middle", "oracle"))]
    assert len(rows) >= 4
    assert all(("retrained" in row) == row.lstrip("| ").startswith("middle") for row in rows)
