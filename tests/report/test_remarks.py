"""No mark is lost, whatever the caption, the format or the figure."""

from dataclasses import replace

import pytest

from tests.report.figures.test_figures import drawn
from tests.report.samples import Table, five, metered
from visgauge import InputError, hpatches, merge

OWN_CAPTION = {"caption": "Mine.", "protocol_note": False}


def with_details(result, **details):
    return replace(result, entries=[replace(each, details=each.details | details) for each in result.entries])


def as_is(result):
    return replace(result, settings=result.settings | {"as_is": True})


@pytest.fixture(scope="module")
def matched(root):
    def matched(name="orb", **options):
        return hpatches.evaluate_sequences(root / "scenes", {name: "orb"}, **{"protocol": "loftr"} | options)

    return matched


@pytest.mark.parametrize("is_merged_first", [False, True])
def test_only_the_method_that_was_scored_as_it_is_has_that_sign(tmp_path, is_merged_first):
    runs = [metered("checked", 0.3), as_is(metered("raw", 0.4))]
    runs = [merge(runs)] if is_merged_first else runs
    table = Table(tmp_path, OWN_CAPTION, runs)
    assert {"checked", r"raw$^{\ddagger}$"} <= table.cells.keys()
    assert ["as it is" in each for each in table.column("Notes")] == [False, True]
    assert "as it is" not in Table(tmp_path, {"methods": ["checked"]}, runs).markdown
    assert "as it is" in drawn(None, {"kind": "pr"}, runs=runs).get_supxlabel()
    assert "as it is" in Table(tmp_path, OWN_CAPTION, [as_is(metered("raw", 0.4))]).latex


def test_a_tuned_threshold_is_marked_even_if_every_method_has_one(tmp_path, matched):
    run = matched(threshold="best")
    table = Table(tmp_path, OWN_CAPTION, [run])
    assert r"orb$^{\ddagger}$" in table.cells
    assert "tuned on the test pairs" in table.column("Notes")[0]
    assert "tuned on the test pairs" in drawn(run, {"kind": "corner-error"}).get_supxlabel()


def test_seeds_may_be_tuned_to_different_thresholds_but_not_given_them(tmp_path, matched):
    seeds = {"methods": {"Ours": {"seeds": ["a", "b"]}}}
    tuned = [matched("a", threshold="best"), with_details(matched("b", threshold="best"), estimator="opencv 9 px")]
    assert " / opencv 9 px, tuned" in Table(tmp_path, {}, tuned, **seeds).markdown
    with pytest.raises(InputError, match="different conditions"):
        Table(tmp_path, {}, [matched("a", threshold=1), matched("b", threshold=2)], **seeds)


def test_a_row_of_seeds_has_the_signs_of_every_seed(tmp_path):
    runs = [metered("a", 0.3), with_details(metered("b", 0.4), grade="retrained")]
    assert r"Ours$^{\ddagger}$" in Table(tmp_path, {}, runs, methods={"Ours": {"seeds": ["a", "b"]}}).cells


def test_one_method_with_and_without_repeats_gets_two_rows(tmp_path, matched):
    table = Table(tmp_path, {}, [matched(), matched(repeats=2)])
    assert table.column("Method") == ["orb", "orb (2 repeats)"]
    assert table.column("Averaged over") == ["default", "2 repeats"]


def test_a_figure_says_in_what_its_methods_differ(matched):
    runs = [matched("few", max_keypoints=50), matched("all")]
    assert drawn(None, {"kind": "corner-error"}, runs=runs).get_supxlabel() == "Keypoints: top 50 for few."


def test_the_conditions_of_a_run_are_not_claimed_for_quoted_scores(tmp_path, matched):
    path, run = tmp_path / "quoted.csv", matched(protocol="d2net", max_keypoints=50)
    path.write_text("method,dataset,measure,value\nX,scenes,mma@3,0.5\n")
    caption = Table(tmp_path / "out", {}, [run], quoted=[str(path)]).markdown
    assert "under the d2net protocol (scored here with" in caption
    path.write_text("method,dataset,measure,value,protocol\nX,scenes,mma@3,0.5,d2net\n")
    with pytest.raises(InputError, match="protocol is d2net, but the runs were scored under d2net-top50"):
        Table(tmp_path / "out", {}, [run], quoted=[str(path)])
    both = Table(tmp_path / "out", {}, [run, matched(protocol="d2net")], quoted=[str(path)])
    assert both.column("Keypoints") == ["top 50", "default", ""]


def test_only_the_ranks_that_rest_on_a_quoted_score_have_its_sign(tmp_path):
    run = replace(five(), entries=[each for each in five().entries if (each.method, each.dataset) != ("DSS", "HKU-IS")])
    (tmp_path / "quoted.csv").write_text("method,dataset,measure,value\nDSS,HKU-IS,mae,0.9\n")
    options = {"kind": "ranks", "datasets": ["ECSSD", "HKU-IS"], "measures": ["mae"]}
    paper = {"quoted": [str(tmp_path / "quoted.csv")], "datasets": {"HKU-IS": {"label": "HKU"}}}
    table = Table(tmp_path / "out", options, [run], **paper)
    assert ["*" in cell for cell in table.cells["DSS"]] == [False, True, True]
    assert "MAE ↓ HKU" in table.rows[0]
