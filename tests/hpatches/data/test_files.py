"""Descriptor files and task lists as people save them."""

import io
import json
import re

import numpy as np
import pytest

from tests.hpatches.samples import changed, descriptors, task_lists, write_descriptors, write_task_lists
from visgauge import InputError, hpatches
from visgauge.hpatches.data import delimited

LISTS = task_lists()
STACKS = changed(descriptors(), lambda values: np.round(8 * values) / 8)
CLEAN = hpatches.evaluate(STACKS, task_lists=LISTS).scores()


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    """So that these short files are read in several blocks, as real ones are."""
    monkeypatch.setattr(delimited, "_BLOCK_SIZE", 500)


SPELLINGS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", " "),
    "runs of spaces": lambda text: "  " + text.replace(",", "   ").replace("\n", " \n "),
    "padding": lambda text: " " + text.replace(",", " ,  "),
    "tabs as padding": lambda text: text.replace(",", ",\t"),
    "trailing comma": lambda text: text.replace("\n", ",\n"),
    "trailing comma and space": lambda text: text.replace(",", ", ").replace("\n", ", \n"),
    "trailing tab": lambda text: text.replace(",", "\t").replace("\n", "\t\n"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text + "\n  \n\n",
    "rows of separators": lambda text: text + "," * text.partition("\n")[0].count(",") + "\n",
    "no last line end": str.rstrip,
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
}


def as_text(values, form="%.3f"):
    text = io.StringIO()
    np.savetxt(text, values, form, ",")
    return text.getvalue()


def evaluate_text(tmp_path, spell, form="%.3f", stacks=STACKS, **options):
    folder = write_descriptors(
        tmp_path, stacks, lambda path, values: path.write_bytes(spell(as_text(values, form)).encode())
    )
    return hpatches.evaluate(folder, task_lists=LISTS, **options)


@pytest.mark.parametrize("kind", SPELLINGS)
def test_descriptors_score_the_same_however_they_are_spelt(tmp_path, kind):
    assert evaluate_text(tmp_path, SPELLINGS[kind]).scores() == CLEAN


@pytest.mark.parametrize("form", ["%.18e", "%+.4E", "%g", "%09.3f"])
def test_any_number_format_scores_the_same(tmp_path, form):
    assert evaluate_text(tmp_path, str, form).scores() == CLEAN


@pytest.mark.parametrize("form", ["%d", "%04d", "%5d"])
@pytest.mark.parametrize("late", [7, 256, 1000, -1])
def test_whole_numbers_may_outgrow_a_byte_after_the_first_row(tmp_path, form, late):
    stacks = changed(STACKS, lambda values: np.clip(8 * values + 50, 0, 255))
    stacks["v_two"][3, 5:9, 2] = late
    expected = hpatches.evaluate(stacks, task_lists=LISTS, distance="l2").scores()
    assert evaluate_text(tmp_path, str, form, stacks, distance="l2").scores() == expected


def test_one_column_is_a_descriptor(tmp_path):
    stacks = changed(STACKS, lambda values: values[:, :, :1])
    assert evaluate_text(tmp_path, str, stacks=stacks).scores() == hpatches.evaluate(stacks, task_lists=LISTS).scores()


def test_npy_scores_the_same_and_a_recorded_distance_is_used(tmp_path):
    write_descriptors(tmp_path, STACKS, np.save, ".npy")
    assert hpatches.evaluate(tmp_path, task_lists=LISTS).scores() == CLEAN
    (tmp_path / "descriptor.json").write_text('{"distance": "l1"}')
    by_l1 = hpatches.evaluate(STACKS, task_lists=LISTS, distance="l1").scores()
    assert hpatches.evaluate(tmp_path, task_lists=LISTS).scores() == by_l1 != CLEAN


def numbered(text):
    return "".join(f"{index},{line}" for index, line in enumerate(text.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("spell", "message"),
    [
        (lambda text: ",".join("abcdefghijkl") + "\n" + text, "header row"),
        (lambda text: ",".join(map(str, range(12))) + "\n" + text, "header row"),
        (lambda text: "," + ",".join(map(str, range(12))) + "\n" + numbered(text), "index column"),
        (numbered, "index column"),
        (lambda text: text.replace(",", ";").replace(".", ","), "decimal comma"),
        (lambda text: text.replace(",", "\t").replace(".", ","), "decimal comma"),
        (lambda text: text.replace(",", " ").replace(".", ","), "decimal comma"),
        (lambda text: text.replace(".", ","), "decimal comma"),
        (lambda text: text.encode("utf-16-le").decode(), "UTF-16"),
    ],
)
def test_an_ambiguous_spelling_is_named(tmp_path, spell, message):
    with pytest.raises(InputError, match=rf"i_one.ref\.csv.*{message}"):
        evaluate_text(tmp_path, spell)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:50], r"has 50 rows, but .*ref.csv has 90"),
        (lambda lines: [*lines[:50], lines[50][:30]], r"row 51 has 2 columns, but the first has 12"),
        (lambda lines: [line.partition(",")[2] for line in lines], r"has 11 columns, but .*ref.csv has 12"),
        (lambda lines: [*lines[:-1], "NaN," + lines[-1].partition(",")[2]], r"row 90, column 1 is NaN"),
        (lambda lines: [*lines[:-1], "-inf," + lines[-1].partition(",")[2]], r"row 90, column 1 is -inf"),
        (lambda lines: [*lines[:-1], "," + lines[-1].partition(",")[2]], r"row 90, column 1 is empty"),
        (lambda lines: [*lines[:-1], "x," + lines[-1].partition(",")[2]], r"row 90, column 1: 'x' is not a number"),
        (lambda lines: [], r"is empty"),
    ],
)
def test_a_damaged_stack_is_named(tmp_path, damage, message):
    path = write_descriptors(tmp_path, STACKS) / "v_two/t3.csv"
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    with pytest.raises(InputError, match=rf"v_two.t3\.csv: {message}"):
        hpatches.evaluate(tmp_path, task_lists=LISTS)


def test_a_value_after_a_trailing_separator_is_not_dropped(tmp_path):
    with pytest.raises(InputError, match=r"ref.csv: row 70 has 13 columns, but the first has 12"):
        evaluate_text(tmp_path, lambda text: text.replace("\n", ",\n").rstrip() + "5")


def test_a_missing_or_doubled_stack_is_named(tmp_path):
    folder = write_descriptors(tmp_path, STACKS) / "i_one"
    (folder / "h2.csv").rename(folder / "h1.npy")
    with pytest.raises(InputError, match=r"h1.npy: clashes with h1.csv"):
        hpatches.evaluate(tmp_path, task_lists=LISTS)
    (folder / "h1.npy").unlink()
    with pytest.raises(InputError, match=r"i_one: has 15 of the 16 stacks; missing: h2.csv"):
        hpatches.evaluate(tmp_path, task_lists=LISTS)


@pytest.mark.parametrize("kind", [*SPELLINGS, "index column"])
def test_task_lists_read_the_same_however_they_are_spelt(tmp_path, kind):
    for path in write_task_lists(tmp_path, LISTS).glob("*.csv"):
        path.write_bytes(SPELLINGS.get(kind, numbered)(path.read_text()).encode())
    result = hpatches.evaluate(STACKS, task_lists=tmp_path, split="small")
    assert result.scores() == CLEAN
    clean = hpatches.evaluate(STACKS, task_lists=write_task_lists(tmp_path / "clean", LISTS), split="small")
    assert result.dataset().fingerprint == clean.dataset().fingerprint
    assert result.dataset().fingerprint == hpatches.evaluate(STACKS, task_lists=LISTS).dataset().fingerprint


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "i_one,0,70,i_one,1,70",
            r"i_one has 70 rows in ref, but row 151 of .*verif_pos_split-small.csv asks for patch 70",
        ),
        ("i_one,0,1,v_two,1,1", r"row 151 joins different patches"),
        ("i_one,0,1,i_one,1,2", r"row 151 joins different patches"),
        ("i_one,3,1,i_one,3,1", r"row 151 joins a patch with itself"),
        ("i_one,0,-1,i_one,1,0", r"row 151 has idx1 = -1"),
        ("i_one,0,1,i_one,6,1", r"row 151 has t2 = 6"),
        ("i_other,0,1,i_one,1,1", r"not in split small: i_other"),
        ("i_one,0,1.5,i_one,1,1", r"row 151, column 3: '1.5' is not a whole number"),
        ("i_one,0,1,i_o", r"row 151 has 4 columns"),
    ],
)
def test_a_faulty_task_list_is_named(tmp_path, line, message):
    path = write_task_lists(tmp_path, LISTS) / "verif_pos_split-small.csv"
    path.write_text("\n".join([*path.read_text().splitlines()[:-1], line]))
    with pytest.raises(InputError, match=message):
        hpatches.evaluate(STACKS, task_lists=tmp_path, split="small")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"verif_neg_inter": LISTS.lists["verif_neg_inter"][:30]}, "verif_neg_inter: has 30 pairs, but there are 150"),
        ({"verif_pos": LISTS.lists["verif_pos"][:75]}, "verif_neg_intra: has 150 pairs, but there are 75"),
        ({"verif_pos": LISTS.lists["verif_neg_intra"]}, "verif_pos: row 2 joins different patches"),
        ({"verif_neg_intra": LISTS.lists["verif_pos"]}, "two different patches of one sequence"),
        ({"verif_neg_intra": LISTS.lists["verif_neg_inter"]}, "swapped"),
        ({"verif_neg_intra": np.r_[LISTS.lists["verif_pos"][:50], LISTS.lists["verif_neg_intra"][50:]]}, "mixed up"),
        ({"verif_neg_inter": LISTS.lists["verif_neg_intra"]}, "patches of two sequences"),
        ({"retr_queries": np.array([[3, 0]])}, "row 2 has s = 3"),
        ({"retr_queries": np.array([[0, 0.5]])}, "whole numbers"),
    ],
)
def test_lists_that_would_give_a_wrong_score_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        hpatches.TaskLists(LISTS.split, LISTS.lists | changes)


def test_a_few_false_negatives_are_kept_as_in_the_official_lists():
    inter = np.concatenate([LISTS.lists["verif_pos"][:4], LISTS.lists["verif_neg_inter"][4:]])
    lists = hpatches.TaskLists(LISTS.split, LISTS.lists | {"verif_neg_inter": inter})
    assert hpatches.evaluate(STACKS, task_lists=lists).scores()["verification_map"] < CLEAN["verification_map"]


def test_lists_that_are_misnamed_or_partly_there_do_not_give_way_to_generated_ones(tmp_path):
    paths = sorted(write_task_lists(tmp_path, LISTS).glob("*.csv"))
    for message, moved in (("lacks retr_distractors", paths[:1]), ("lists of no known split", paths[1:])):
        for path in moved:
            path.rename(path.with_name(path.name.replace("small", "smal")))
        with pytest.raises(InputError, match=message):
            hpatches.evaluate(STACKS, task_lists=tmp_path, split="small")


def test_official_lists_are_recognised_and_cut_ones_are_labelled(data, tmp_path):
    official = data / "hpatches/tasks"
    assert hpatches.read_task_lists(official, "a", tasks="retrieval").altered == ()
    for name, end in (("retr_queries", None), ("retr_distractors", 500)):
        lines = (official / f"{name}_split-a.csv").read_text().splitlines()[:end]
        (tmp_path / f"{name}_split-a.csv").write_bytes(("\r\n".join(lines) + "\r\n").encode())
    assert hpatches.read_task_lists(tmp_path, "a", tasks="retrieval").altered == ("retr_distractors",)
    with pytest.raises(InputError, match=r"lacks verif_pos_split-a.csv.*--tasks matching,retrieval"):
        hpatches.read_task_lists(official, "a")


def test_the_packaged_splits_are_the_official_ones(data):
    official = json.loads((data / "hpatches/tasks/splits/splits.json").read_text())
    packaged = {name: (list(split.test), list(split.train)) for name, split in hpatches.OFFICIAL_SPLITS.items()}
    assert packaged == {name: (split["test"], split.get("train", [])) for name, split in official.items()}
