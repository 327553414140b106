import json

import numpy as np
import pytest

from tests.hpatches import reference, samples
from visgauge import InputError, hpatches
from visgauge.hpatches import Normalisation, Split, TaskLists
from visgauge.hpatches.patch_benchmark.fitting import CLIPS

TRAINING = {"i_a": 40, "i_b": 60, "v_c": 50, "v_d": 45}
MIXING = np.random.default_rng(5).normal(size=(12, 12)) * np.geomspace(1, 30, 12)
ROWS = samples.changed(samples.descriptors() | samples.descriptors(1, patches=TRAINING), lambda rows: rows @ MIXING + 9)


def lists(train=tuple(TRAINING)):
    return TaskLists(Split("small", tuple(samples.PATCHES), train), samples.task_lists().lists)


def evaluate(rows, normalise, **options):
    return hpatches.evaluate(rows, task_lists=lists(), normalise=normalise, **options)


@pytest.mark.parametrize(
    "steps", [("zca", 0.25, 0.5, True), ("pca", 0.05, 0.5, True), ("zca", 0, 1, False), ("none", None, 0.3, True)]
)
def test_scores_are_those_of_rows_normalised_by_the_plain_recipe(steps):
    training = np.concatenate([ROWS[name].reshape(-1, 12) for name in TRAINING])
    expected = samples.changed(ROWS, lambda rows: reference.normalised(rows, training, *steps))
    assert evaluate(ROWS, Normalisation(*steps)).scores() == pytest.approx(evaluate(expected, None).scores(), abs=1e-9)


def test_the_search_never_sees_the_test_sequences_and_then_fits_to_all_the_training_ones():
    searched = evaluate(ROWS, "zca")
    spoilt = evaluate(ROWS | samples.descriptors(7), "zca")
    assert spoilt.entry().details == searched.entry().details
    assert "held out of the 4 training sequences" in searched.notes[0]
    [clip] = [clip for clip in CLIPS if str(Normalisation(clip=clip)) == searched.entry().details["normalisation"]]
    assert searched.scores() == pytest.approx(evaluate(ROWS, Normalisation(clip=clip)).scores(), abs=1e-9)


def test_the_search_clips_where_the_weak_directions_are_noise():
    random = np.random.default_rng(0)
    noisy = samples.changed(
        samples.descriptors(width=8) | samples.descriptors(1, 8, TRAINING),
        lambda rows: np.dstack([rows, random.normal(0, 0.1, (*rows.shape[:2], 30))]),
    )
    searched, unclipped = (evaluate(noisy, each).scores()["matching_map"] for each in ("zca", Normalisation(clip=0)))
    assert searched > 2 * unclipped


def test_packed_bits_are_normalised_as_bits():
    bits = samples.changed(samples.descriptors(width=32) | samples.descriptors(1, 32, TRAINING), lambda rows: rows > 0)
    packed = evaluate(samples.changed(bits, lambda rows: np.packbits(rows, axis=2)), "zca", distance="hamming")
    assert packed.scores() == evaluate(bits, "zca").scores()
    assert packed.entry().details["distance"] == "l2"


def test_constant_descriptors_still_score_chance():
    assert evaluate(samples.changed(ROWS, lambda rows: rows * 0 + 0.1), "zca").scores()["verification_auc"] == 0.5


@pytest.mark.parametrize(
    ("rows", "train", "message"),
    [
        (ROWS, (), "has no training sequences"),
        (ROWS, ("i_a", "v_two"), "both trains and tests on v_two"),
        (ROWS, ("i_a", "i_z"), "lacks 1 of the 2 sequences that split small trains on: i_z"),
        (ROWS, ("i_a",), "needs two training sequences"),
        (ROWS | {"i_b": ROWS["i_b"][..., :5]}, ("i_a", "i_b"), r"i_b/ref: has 5 columns"),
        (ROWS | samples.descriptors(width=5), ("i_a", "i_b"), r"has 5 columns, but the training sequences have 12"),
    ],
)
def test_unfit_training_sets_are_refused(rows, train, message):
    with pytest.raises(InputError, match=message):
        hpatches.evaluate(rows, task_lists=lists(train), normalise="zca")


def test_the_command(command, tmp_path):
    folder = samples.write_descriptors(tmp_path / "ours", ROWS, np.save, ".npy")
    tasks = samples.write_task_lists(tmp_path / "tasks", lists())
    (tasks / "splits/splits.json").write_text(json.dumps({"small": {"test": [*samples.PATCHES], "train": [*TRAINING]}}))
    arguments = ["hpatches", "evaluate", folder, "--task-lists", tasks, "--format", "json", "--split"]
    finished = command(*arguments, "small", "--normalise", "pca", "--clip", "0.1", "--power", "1", "--no-l2")
    assert json.loads(finished.out) == evaluate({"ours": ROWS}, Normalisation("pca", 0.1, 1, False)).records()
    assert "Split all has no training sequences" in command(*arguments, "all", "--normalise", "zca").err
    assert "need --normalise" in command(*arguments, "small", "--clip", "0.1").err
    assert "from 0 to below 1" in command(*arguments, "small", "--normalise", "zca", "--clip", "25").err


def test_an_own_split_without_lists_gets_generated_ones_and_is_normalised(command, tmp_path):
    folder = samples.write_descriptors(tmp_path / "ours", ROWS, np.save, ".npy")
    (tmp_path / "tasks/splits").mkdir(parents=True)
    split = {"test": [*samples.PATCHES], "train": [*TRAINING]}
    (tmp_path / "tasks/splits/splits.json").write_text(json.dumps({"mine": split}))
    options = ["--task-lists", tmp_path / "tasks", "--split", "mine", "--normalise", "zca", "--clip", "0.1"]
    finished = command("hpatches", "evaluate", folder, *options, "--format", "json")
    assert "task lists are generated" in finished.err
    result = hpatches.evaluate({"ours": ROWS}, split=Split("mine", **split), normalise=Normalisation(clip=0.1))
    assert json.loads(finished.out) == result.records()
    training = np.concatenate([ROWS[name].reshape(-1, 12) for name in TRAINING])
    plain = {name: reference.normalised(ROWS[name], training, "zca", 0.1, 0.5, True) for name in samples.PATCHES}
    # Normalised rows are held in float32, which swaps a few of these 18 million comparisons.
    assert result.scores() == pytest.approx(hpatches.evaluate(plain, split="all").scores(), abs=1e-6)
