import pytest

from tests.saliency.samples import write_maps, write_masks
from visgauge import InputError, Result, saliency

NAMES = ["0001.png", "0002.png", "0003.png", "0010.png"]


@pytest.fixture
def scored(tmp_path):
    def run(text, folders=("A",), **options):
        for folder in folders:
            write_masks(tmp_path / "gt" / folder, NAMES)
            write_maps(tmp_path / "ours" / folder, NAMES)
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        return saliency.evaluate(tmp_path / "gt", tmp_path / "ours", labels=tmp_path / "labels.csv", **options)

    return run


def members(result, dataset=None):
    own = result.dataset(dataset)
    return {item: set(labels) - {""} for item, labels in zip(own.items, own.per_item["labels"].tolist(), strict=True)}


@pytest.mark.parametrize("spelling", ["0001", "0001.png", "0001.JPG", "1"])
def test_each_label_is_a_subset(scored, spelling, tmp_path):
    result = scored(f"image,label\n{spelling},small\n0001,clutter\n0010,small\n0010,small\n0002,\n")
    assert members(result) == {"0001": {"small", "clutter"}, "0002": set(), "0003": set(), "0010": {"small"}}
    plain = saliency.evaluate(tmp_path / "gt", tmp_path / "ours")
    assert result.scores() == pytest.approx(plain.scores(), abs=1e-12)
    assert result.scores(subset="small") == pytest.approx(saliency.subset(plain, ["0001", "0010"]).scores(), abs=1e-12)
    assert {score.count for score in result.entry().scores if score.subset == "small"} == {2}
    assert "clutter" in str(result)


def test_saved_runs_and_their_subsets_keep_the_labels(scored, tmp_path):
    scored("image,label\n1,small\n2,large\n10,small\n").save(tmp_path / "run")
    part = saliency.subset(Result.load(tmp_path / "run"), ["0003", "0010"])
    assert {score.subset for score in part.entry().scores} == {"all", "small"}
    assert part.scores(subset="small") == pytest.approx(saliency.subset(part, ["0010"]).scores(), abs=1e-12)


def test_a_column_tells_datasets_apart(scored):
    result = scored("Label;Dataset;Image\nsmall;a;0001\nlarge;B;0001\nlarge;C;0001\n", ("A", "B"))
    assert (members(result, "A")["0001"], members(result, "B")["0001"]) == ({"small"}, {"large"})
    assert any("1 row of other datasets (C)" in note for note in result.notes)
    with pytest.raises(InputError, match=r"line 2: '0001' could be 0001 of A, 0001 of B; .* column named dataset"):
        scored("image,label\n0001,small\n")


def test_a_row_may_name_a_video_or_a_frame_that_is_not_scored(scored):
    folders = ("A/bear/GT", "A/cat/GT", "A/dog/GT")
    result = scored("image,label\nbear,fast\ncat/0001,fast\ncat\\0002.png,fast\n", folders, average="videos")
    assert [item for item, labels in members(result).items() if labels] == ["bear/0002", "bear/0003", "cat/0002"]
    assert result.scores(subset="fast") == pytest.approx(saliency.subset(result, ["bear", "cat/0002"]).scores())
    with pytest.raises(InputError, match="could be bear/0002 of A, cat/0002 of A"):
        scored("image,label\n0002,fast\n", folders, average="videos")
    with pytest.raises(InputError, match="'cat' is the name of another subset"):
        scored("image,label\nbear,cat\n", folders, average="videos")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0001,small\n0004,small", "no mask has the name in 1 row: '0004' on line 3"),
        ("cat,small", "labels none of the images, such as 0001 of A"),
        ("0001,very small.\n0002,very\xa0small", "'very small.' is spelt 'very small'"),
        ("0001,all", "'all' is the name of another subset"),
        ("0001,small\n0002,Small", "line 3: the label 'small' is spelt 'Small'"),
    ],
)
def test_faults_are_named(scored, rows, message):
    with pytest.raises(InputError, match=f"labels.csv: .*{message}"):
        scored(f"image,label\n{rows}\n")


def test_rows_of_unknown_images_are_left_out_as_is(scored):
    result = scored("image,label\n0001,small\n0004,small\n", as_is=True)
    assert result.scores(subset="small") == pytest.approx(saliency.subset(result, ["0001"]).scores())
    assert "'0004' on line 3" in result.notes[0]


def test_rows_may_leave_out_the_masks_tail_and_use_an_alias(tmp_path):
    masks = write_masks(tmp_path / "DUT-OMRON", ["a_gt.png", "b_gt.png"])
    (tmp_path / "labels.csv").write_text("dataset,image,label\nDUT-O,b.jpg,small\n")
    maps = write_maps(tmp_path / "ours", ["a.png", "b.png"])
    result = saliency.evaluate(masks, maps, labels=tmp_path / "labels.csv", aliases="DUT-O=DUT-OMRON")
    assert list(members(result).values()) == [set(), {"small"}]
