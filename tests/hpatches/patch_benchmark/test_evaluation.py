import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from tests.hpatches import reference
from tests.hpatches.samples import changed, descriptors, patches, task_lists, write_descriptors
from visgauge import InputError, Result, hpatches
from visgauge.hpatches.data import generation
from visgauge.hpatches.data.descriptor_files import read_stack
from visgauge.hpatches.data.layouts import STACKS
from visgauge.hpatches.descriptors import running
from visgauge.hpatches.patch_benchmark import summary
from visgauge.results.intervals import bootstrap
from visgauge.results.merging import merge

LISTS = task_lists()
REAL = descriptors()
MANY = descriptors(patches={"i_a": 900, "v_b": 900, "v_c": 900})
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
    whole = hpatches.evaluate(MANY, split="all")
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
    result = hpatches.evaluate(MANY, split="all")
    cells = [f"{level}/{kind}" for level in ("easy", "hard", "tough") for kind in ("intra", "inter")]
    pools = [f"pool/{size}" for size in reference.POOLS[:3]]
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


def test_a_part_of_an_official_split_is_not_official():
    whole = hpatches.OFFICIAL_SPLITS["a"]
    rows = dict.fromkeys(whole.test, REAL["i_one"])
    assert hpatches.evaluate(rows, split=whole, tasks="matching").dataset().label == "HPatches split a"
    part = hpatches.evaluate(rows, split=replace(whole, test=whole.test[:2]), tasks="matching").dataset()
    assert (part.label, part.details["official"]) == ("HPatches split a (not official)", False)


def test_ones_own_lists_for_an_official_split_are_not_official(data):
    read = hpatches.read_task_lists(data / "hpatches/tasks", "a", tasks="retrieval")
    rows = dict.fromkeys(read.sequences, np.random.default_rng(0).random((16, 2000, 2), np.float32))
    assert hpatches.evaluate(rows, task_lists=read, tasks="retrieval").dataset().details["official"]
    fewer = read.lists | {"retr_queries": read.lists["retr_queries"][:50]}
    for own in (hpatches.TaskLists(read.split, fewer), replace(read, lists=fewer)):
        result = hpatches.evaluate(rows, task_lists=own, tasks="retrieval")
        assert not result.dataset().details["official"]
        assert any("not the official lists" in note and "retr_queries" in note for note in result.notes)
        assert hpatches.evaluate(rows, task_lists=own, tasks="matching").dataset().details["official"]


def test_distances_from_an_iterator_hold():
    result = hpatches.evaluate({"packed": PACKED, "real": REAL}, task_lists=LISTS, distance=iter(["packed=l1"]))
    assert result.entry("packed").details["distance"] == "l1"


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


def test_a_method_that_knows_its_distance_keeps_it_beside_one_that_does_not():
    def bits(batch):
        return np.packbits(batch[:, ::13, ::13].reshape(len(batch), -1) > 128, axis=1)

    given = patches()
    together = hpatches.evaluate([bits, "sift"], patches=given, split="all", distance="hamming")
    assert [entry.details["distance"] for entry in together.entries] == ["hamming", "l2"]
    assert together.scores("sift") == hpatches.evaluate("sift", patches=given, split="all").scores()
    assert together.scores("bits") == hpatches.evaluate(bits, patches=given, split="all", distance="hamming").scores()


def test_each_method_can_be_given_its_own_distance(command, tmp_path):
    folders = [
        write_descriptors(tmp_path / name, rows, np.save, ".npy") for name, rows in {"a": REAL, "b": PACKED}.items()
    ]
    options = ["--split", "all", "--format", "json", "--distance", "a=l1", "--distance", "b=hamming"]
    records = json.loads(command("hpatches", "evaluate", *folders, *options).out)
    assert records == hpatches.evaluate(folders, split="all", distance={"a": "l1", "b": "hamming"}).records()
    assert {(each["method"], each["distance"]) for each in records} == {("a", "l1"), ("b", "hamming")}


def test_patches_are_decoded_once_for_all_methods(monkeypatch):
    decoded = []
    monkeypatch.setattr(running, "as_patches", lambda stack: decoded.append(stack) or stack)
    hpatches.evaluate(["mstd", "resz", "orb"], patches=patches(), split="all")
    assert len(decoded) == 3 * len(STACKS)


@pytest.mark.parametrize("word", ["int8", "uint16", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("form", ["memory", "csv"])
def test_bits_score_the_same_in_any_word(tmp_path, word, form):
    packed = changed(descriptors(width=64), lambda values: np.packbits(values > 0, axis=-1))
    words = changed(packed, lambda values: values.view(word))
    if form == "csv":
        words = write_descriptors(tmp_path, words, lambda path, values: np.savetxt(path, values, "%d", ","))
    assert evaluate(words, distance="hamming").scores() == evaluate(packed, distance="hamming").scores()
    with pytest.raises(InputError, match="may be packed bits"):
        evaluate(words)


@pytest.mark.parametrize("distance", [None, "hamming"])
def test_packed_bits_and_numbers_in_one_call(data, distance):
    folders = (data / "hpatches/mini/descriptors/sift").glob("[iv]_*")
    sift = {each.name: np.array([read_stack(each / f"{stack}.csv") for stack in STACKS]) for each in folders}
    directions = np.random.default_rng(0).normal(size=(128, 256))
    bits = changed(sift, lambda values: np.packbits((values - 25.0) @ directions > 0, axis=-1))
    methods = {"bits": bits, "bytes": sift, "real": changed(sift, lambda values: values / 512)}
    result = hpatches.evaluate(methods, distance=distance, split="all", tasks="matching")
    assert [entry.details["distance"] for entry in result.entries] == ["hamming", "l2", "l2"]


def test_hamming_is_not_for_a_function_of_numbers_beside_one_of_bits():
    def real(batch):
        return batch.reshape(len(batch), -1)[:, ::99] / 7

    result = hpatches.evaluate({"orb": "orb", "real": real}, patches=patches(), split="all", distance="hamming")
    assert [entry.details["distance"] for entry in result.entries] == ["hamming", "l2"]


def test_numbers_that_are_taken_for_bits_are_implausible():
    numbers = changed(descriptors(width=24), lambda values: np.clip(30 * values + 128, 0, 255).astype(np.uint8))
    with pytest.raises(InputError, match=r"one: its rows seem to be numbers.*--distance one=l2\.\n.*--as-is"):
        evaluate({"one": numbers, "two": numbers}, distance="hamming")
    meant = evaluate({"one": numbers, "two": numbers}, distance="hamming", as_is=True)
    assert meant.scores("one") == evaluate(numbers, distance="hamming").scores()


def test_bits_that_are_taken_for_numbers_are_implausible(command, tmp_path):
    directions = np.random.default_rng(0).normal(size=(32, 1024))
    rows = descriptors(width=32, patches={"i_one": 70, "v_three": 55, "v_two": 300})
    wide = changed(rows, lambda values: np.packbits(values @ directions > 0, axis=-1))
    arguments = ["hpatches", "evaluate", write_descriptors(tmp_path / "wide", wide, np.save, ".npy"), "--split", "all"]
    assert "wide: its rows seem to be packed bits" in command(*arguments).err
    assert command(*arguments, "--as-is", "--out", tmp_path / "run").status == 0
    assert Result.load(tmp_path / "run").settings["as_is"] is True
    assert "as_is" not in evaluate(wide, distance="hamming").settings


def test_random_bytes_are_merely_bad():
    random = np.random.default_rng(0)
    noise = changed(REAL, lambda values: random.integers(0, 256, (*values.shape[:2], 128), np.uint8))
    for distance in (None, "hamming"):
        assert evaluate({"one": noise, "two": noise}, distance=distance).scores("one")["matching_map"] < 0.02


@pytest.mark.parametrize("protocol", hpatches.PROTOCOLS)
def test_only_pools_that_exist_are_averaged_and_drawn(protocol):
    result = hpatches.evaluate(MANY, split="all", protocol=protocol, tasks="retrieval")
    curves = result.entry().curves
    assert curves["retrieval_pool_size"].tolist() == [100, 500, 1000]
    assert result.scores()["retrieval_map_mean_of_pools"] == pytest.approx(curves["retrieval_map"].mean())
    assert result.measures["retrieval_map_mean_of_pools"].label == "Retrieval mAP, 3 pools"
    assert "pool/5000" not in {score.subset for score in result.entry().scores}
    assert hpatches.subset(result, MANY).scores() == pytest.approx(result.scores())


def test_too_few_distractors_leave_no_mean_of_pools():
    result = hpatches.evaluate(changed(REAL, lambda values: values[:, :20]), split="all", tasks="retrieval")
    assert list(result.measures) == list(result.scores()) == list(bootstrap(result).measures) == ["retrieval_map"]


def test_the_official_lists_fill_all_seven_pools(data):
    rows = dict.fromkeys(hpatches.OFFICIAL_SPLITS["a"].test, np.random.default_rng(0).random((16, 2000, 2)))
    result = hpatches.evaluate(rows, task_lists=data / "hpatches/tasks", tasks="retrieval")
    assert result.measures["retrieval_map_mean_of_pools"].label == "Retrieval mAP, 7 pools"


@pytest.mark.parametrize("protocol", hpatches.PROTOCOLS)
def test_short_lists_that_are_given_say_how_many_pools_they_fill(protocol):
    short = evaluate(REAL, protocol=protocol)
    assert short.measures["retrieval_map_mean_of_pools"].label == "Retrieval mAP, 7 pools (1 filled)"
    assert short.entry().curves["retrieval_pool_size"].tolist() == [100]


def test_a_protocol_object_works_wherever_a_name_does(tmp_path):
    named = evaluate(BITS, protocol="official-python")
    assert evaluate(BITS, protocol=hpatches.PROTOCOLS["official-python"]).records() == named.records()
    mine = replace(hpatches.PROTOCOLS["official-python"], name="mine")
    evaluate(BITS, protocol=mine).save(tmp_path)
    result = Result.load(tmp_path)
    expected = reference.scores(BITS, LISTS.lists, "official-python", "l2", ["i_one", "v_two"])
    assert hpatches.subset(result, ["i_one", "v_two"]).scores() == pytest.approx(expected)
    assert bootstrap(result).measures.keys() == result.measures.keys()


@pytest.mark.parametrize("protocol", hpatches.PROTOCOLS)
def test_a_draw_scores_as_the_subset_of_its_sequences_does(protocol):
    result = hpatches.evaluate(MANY, split="all", protocol=protocol)
    drawn = summary.resampled(result, result.entry(), np.float32([[1, 2, 0]]))
    for measure, expected in hpatches.subset(result, ["i_a", "v_b", "v_b"]).scores().items():
        is_binned = measure in ("verification_map", "verification_auc")
        assert drawn[measure] == pytest.approx([expected], abs=2e-3 if is_binned else 1e-12)


def test_a_sequence_without_pairs_or_queries_has_no_score_alone():
    own = {name: rows[rows[:, 0] > 0][:50] for name, rows in LISTS.lists.items() if name != "retr_distractors"}
    result = hpatches.evaluate(REAL, task_lists=hpatches.TaskLists(LISTS.split, LISTS.lists | own))
    alone = summary.resampled(result, result.entry(), np.eye(3))
    assert [measure for measure, values in alone.items() if not np.isnan(values[0])] == ["matching_map"]
    assert not np.isnan([values[1:] for values in alone.values()]).any()


def test_results_of_other_generated_lists_do_not_merge(monkeypatch):
    first = hpatches.evaluate({"first": REAL}, split="all")
    monkeypatch.setattr(generation, "_SEED", 1)
    with pytest.raises(InputError, match="task lists"):
        merge([first, hpatches.evaluate({"second": REAL}, split="all")])
