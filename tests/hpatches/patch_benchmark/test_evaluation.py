import csv
import json

import numpy as np
import pytest

from tests.hpatches import reference
from tests.hpatches.samples import changed, descriptors, task_lists
from visgauge import InputError, Result, hpatches
from visgauge.hpatches.data.layouts import STACKS

LISTS = task_lists()
REAL = descriptors()
BITS = changed(descriptors(width=24), lambda values: values > 0)
PACKED = changed(BITS, lambda values: np.packbits(values, axis=-1))
# The tables widen as later stacks arrive: from bits to bytes to fractions.
MIXED = changed(BITS, lambda values: values * np.repeat([1, 2, 0.75], [6, 5, 5])[:, None, None])
CASES = {
    "real": (REAL, "l2"),
    "real, L1": (REAL, "l1"),
    "far from the origin": (changed(REAL, lambda values: values + 1e7), "l2"),
    "bytes": (changed(REAL, lambda values: np.clip(np.rint(2 * values + 9), 0, 255)), "l2"),
    "bits": (BITS, "l2"),
    "packed": (PACKED, "hamming"),
    "mixed": (MIXED, "l2"),
    "mixed, scaled": (changed(MIXED, lambda values: values / 4), "l2"),
    "mixed, scaled, L1": (changed(MIXED, lambda values: values / 4), "l1"),
}


def evaluate(stacks, **options):
    return hpatches.evaluate(stacks, task_lists=LISTS, **options)


@pytest.mark.parametrize("protocol", hpatches.PROTOCOLS)
def test_the_mini_split_equals_the_official_tool_and_scikit_learn(data, command, protocol):
    mini = data / "hpatches/mini"
    options = ["--task-lists", mini / "tasks", "--split", "mini", "--protocol", protocol, "--format", "json"]
    records = json.loads(command("hpatches", "evaluate", *(mini / "descriptors").iterdir(), *options).out)
    found = {(each["method"], each["measure"], each["subset"]): each["value"] for each in records}
    with (mini / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["protocol"] == protocol]
    expected = {(row["method"], row["measure"], row["subset"]): float(row["value"]) for row in rows}
    assert len(expected) == 40
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("protocol", hpatches.PROTOCOLS)
@pytest.mark.parametrize("kind", CASES)
def test_scores_equal_the_reference(protocol, kind):
    stacks, distance = CASES[kind]
    result = evaluate(stacks, protocol=protocol, distance=distance)
    for subset, only in {"all": None, "illumination": ["i_one"], "viewpoint": ["v_three", "v_two"]}.items():
        expected = reference.scores(stacks, LISTS.lists, protocol, distance, only)
        assert result.scores(subset=subset) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("protocol", hpatches.PROTOCOLS)
@pytest.mark.parametrize("stacks", [REAL, BITS])
def test_a_saved_result_is_rescored_on_a_subset(tmp_path, protocol, stacks):
    evaluate(stacks, protocol=protocol).save(tmp_path)
    part = hpatches.subset(Result.load(tmp_path), ["i_one", "v_two"])
    assert part.scores() == pytest.approx(reference.scores(stacks, LISTS.lists, protocol, "l2", ["i_one", "v_two"]))


def test_binned_verification_stays_close_when_distances_are_many():
    whole = hpatches.evaluate(descriptors(patches={"i_a": 900, "v_b": 900, "v_c": 900}), split="all")
    assert hpatches.subset(whole, ["v_b", "v_c"]).scores() == pytest.approx(whole.scores(subset="viewpoint"), abs=1e-4)


def test_constant_descriptors_score_chance():
    constant = changed(REAL, lambda values: np.full_like(values, 0.3))
    owners = LISTS.lists["retr_distractors"][:, 0]
    chance = np.mean([5 / (5 + (owners != own).sum()) for own in LISTS.lists["retr_queries"][:, 0]])
    paper, official = evaluate(constant), evaluate(constant, protocol="official-python")
    found = [paper.scores()[name] for name in ("verification_auc", "verification_map", "retrieval_map")]
    assert found == pytest.approx([0.5, 1 / 6, chance])
    assert paper.notes == []
    assert (official.scores()["retrieval_map"], official.scores()["verification_auc"]) == (1, 0)
    assert any("ties decide its retrieval score" in note for note in official.notes)


def test_bits_score_the_same_in_every_form():
    forms = {"columns": BITS, "packed": PACKED, "signs": changed(BITS, lambda values: 2.0 * values - 1)}
    scaled = changed(BITS, lambda values: np.where(values, 0.1, -0.3))
    assert evaluate(scaled).scores() == evaluate(scaled, distance="l1").scores() == evaluate(BITS).scores()
    result = evaluate(forms, distance="hamming")
    assert result.scores("columns") == result.scores("packed") == result.scores("signs") == evaluate(BITS).scores()


def test_narrow_bytes_need_a_distance():
    with pytest.raises(InputError, match=r"3 columns of bytes.*--distance hamming"):
        evaluate(PACKED)


def test_hamming_refuses_real_numbers():
    with pytest.raises(InputError, match="needs bits"):
        evaluate(REAL, distance="hamming")


def test_dictionaries_and_tensors_score_as_arrays_do():
    torch = pytest.importorskip("torch")
    tensors = changed(REAL, lambda values: dict(zip(STACKS, torch.tensor(values, requires_grad=True), strict=True)))
    assert evaluate(tensors).records() == evaluate(REAL).records()


def test_results_do_not_depend_on_the_worker_count():
    assert evaluate(REAL, workers=1).records() == evaluate(REAL, workers=5).records()


def test_only_the_named_tasks_run():
    assert evaluate(REAL, tasks="matching").scores() == {"matching_map": evaluate(REAL).scores()["matching_map"]}


def test_breakdowns_average_to_their_headline():
    result = evaluate(REAL)
    cells = [f"{level}/{kind}" for level in ("easy", "hard", "tough") for kind in ("intra", "inter")]
    pools = [f"pool/{size}" for size in reference.POOLS]
    verification = np.mean([result.scores(subset=cell)["verification_map"] for cell in cells])
    retrieval = np.mean([result.scores(subset=pool)["retrieval_map"] for pool in pools])
    assert verification == pytest.approx(result.scores()["verification_map"])
    assert retrieval == pytest.approx(result.scores()["retrieval_map_mean_of_pools"])


def test_split_all_is_seeded_and_labelled():
    first, second = (hpatches.evaluate(REAL, split="all") for _ in range(2))
    assert first.records() == second.records()
    assert "not official" in first.notes[0]
    assert "not official" in str(first)
    assert not any(record["official"] for record in first.records())


def test_split_all_scores_perfect_descriptors_perfectly():
    perfect = changed(REAL, lambda values: np.broadcast_to(values[0], values.shape))
    assert set(hpatches.evaluate(perfect, split="all").scores().values()) == {1}


def test_one_sequence_has_no_retrieval():
    lone = {"i_one": REAL["i_one"]}
    assert list(hpatches.evaluate(lone, split="all").scores()) == [
        "verification_map",
        "verification_auc",
        "matching_map",
    ]
    with pytest.raises(InputError, match="only one sequence"):
        hpatches.evaluate(lone, split="all", tasks="retrieval")


def test_retrieval_needs_distractors_from_another_sequence():
    own = np.int32([[0, 1], [0, 2]])
    lists = hpatches.TaskLists(LISTS.split, {"retr_queries": own[:1], "retr_distractors": own[1:]})
    with pytest.raises(InputError, match="no distractor"):
        hpatches.evaluate(REAL, task_lists=lists, tasks="retrieval")


def test_official_splits_score_matching_without_lists():
    stacks = descriptors(patches=dict.fromkeys(hpatches.OFFICIAL_SPLITS["full"].test, 4))
    sizes = {"a": 40, "b": 40, "c": 40, "illum": 57, "view": 59, "full": 116}
    for split, size in sizes.items():
        assert len(hpatches.evaluate(stacks, split=split, tasks="matching").dataset().items) == size
    with pytest.raises(InputError, match="--task-lists"):
        hpatches.evaluate(stacks)


def test_missing_sequences_are_named_with_the_splits_that_fit():
    stacks = descriptors(patches=dict.fromkeys(hpatches.OFFICIAL_SPLITS["illum"].test, 4))
    with pytest.raises(InputError, match=r"lacks 20 of the 40 sequences of split a: v_courses.*: illum, all"):
        hpatches.evaluate(stacks)


def test_methods_must_describe_the_same_patches():
    fewer = REAL | {"v_two": REAL["v_two"][:, :-1]}
    with pytest.raises(InputError, match=r"second/v_two/ref: has 89 rows, but first/v_two/ref has 90"):
        evaluate({"first": REAL, "second": fewer})
