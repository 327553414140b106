import numpy as np
import pytest

from tests.report.samples import metered
from tests.saliency.samples import write_maps, write_masks
from visgauge import InputError, merge, saliency
from visgauge.results.merging import merged

NAMES = ["a.png", "b.png", "c.png"]


def test_one_method_from_two_runs_keeps_the_measures_of_both():
    runs = [metered("ours", 0.3, measures=each) for each in ("mae", "weighted_f")]
    both = merged([("first", runs[0]), ("second", runs[1])])
    expected = metered("ours", 0.3, measures="mae,weighted_f")
    assert both.scores() == expected.scores()
    assert saliency.subset(both, ["#1"]).scores() == saliency.subset(expected, ["#1"]).scores()
    with pytest.raises(InputError, match="no measure in common"):
        merge(runs)


def test_other_outputs_under_one_name_are_refused_even_for_other_measures():
    with pytest.raises(InputError, match="different outputs as ours"):
        merged([("first", metered("ours", 0.3, measures="mae")), ("second", metered("ours", 0.4, measures="max_f"))])


def test_the_labels_of_one_run_serve_the_other_and_must_not_differ(tmp_path):
    masks = write_masks(tmp_path / "set", NAMES)
    for name, text in {"one": "a,big\nb,big", "two": "a,big\nc,big"}.items():
        (tmp_path / f"{name}.csv").write_text(f"image,label\n{text}\n")
    labelled = saliency.evaluate(masks, write_maps(tmp_path / "first", NAMES), labels=tmp_path / "one.csv")
    plain = saliency.evaluate(masks, maps := write_maps(tmp_path / "second", NAMES, 2))
    for runs in ([plain, labelled], [labelled, plain]):
        assert merge(runs).scores("second", subset="big")["mae"] == pytest.approx(
            np.mean(plain.entry().per_item["mae"][:2])
        )
    with pytest.raises(InputError, match="differ in their labels"):
        merge([labelled, saliency.evaluate(masks, maps, labels=tmp_path / "two.csv")])
