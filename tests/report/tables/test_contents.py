import statistics
from dataclasses import replace

import numpy as np
import pytest

from tests.report.samples import Table, compiled, five, metered, with_scores
from visgauge import InputError, Result, hpatches, merge, saliency
from visgauge.saliency.protocols import PROTOCOLS

ONE = {"datasets": ["ECSSD"], "measures": ["max_f", "mae"]}


def test_the_user_chooses_and_orders_everything(tmp_path):
    methods = {"DSS": {"label": "D_S", "latex": r"DSS~\cite{dss}", "group": "Old", "info": {"Year": 2017, "CRF": True}}}
    options = {"methods": ["ours", "D_S"], "datasets": ["HKU-IS", "ECSSD"], "measures": ["mae", "s_measure"]}
    table = Table(tmp_path, options, methods=methods, datasets={"HKU-IS": {"label": "HKU"}})
    expected = [five().scores("DSS", name)[each] for name in options["datasets"] for each in options["measures"]]
    assert table.cells[r"DSS~\cite{dss}"] == ["2017", r"\checkmark", *(f"{each:.3f}" for each in expected)]
    assert table.cells["Method"] == ["Year", "CRF", *[r"$\mathrm{MAE}$$\downarrow$", r"$S_\alpha$$\uparrow$"] * 2]
    assert table.column("Method") == ["ours", "D_S"]
    assert table.column("HKU MAE ↓")[1] == f"{expected[0]:.3f}"
    assert r"\textit{Old}" in table.latex
    assert r"D\_S" in table.markdown
    assert r"\label{tab:main}" in table.latex


def test_the_usual_table_has_every_measure_and_the_highlighted_method_last(tmp_path):
    polyp = merge([metered(each, 0.3, name, measures="polyp") for each in ("ours", "b") for name in ("A", "BB")])
    table = Table(tmp_path, {}, [polyp], methods={"ours": {"highlight": True}})
    assert table.column("Method") == ["b", "ours"]
    assert len(table.rows[0]) == 1 + 2 * len(polyp.measures)
    assert "A (12 images) and BB (12 images) under the modern protocol, averaged over images" in table.markdown


def test_a_measure_that_only_one_run_has_is_kept_with_gaps(tmp_path):
    runs = [metered("a", 0.3, measures="mae"), metered("b", 0.4, measures="mae,mean_dice")]
    table = Table(tmp_path, {"intervals": True}, runs)
    assert table.cells["a"][1] == "--"
    assert table.column("Mean Dice ↑")[1] == f"{runs[1].scores()['mean_dice']:.3f}"


def test_scores_that_print_alike_share_a_place(tmp_path):
    run = with_scores(five(), {"max_f": {"ours": 0.9004, "DSS": 0.8996, "Amulet": 0.8, "PiCANet": -0.0001}})
    table = Table(tmp_path, ONE | {"marks": ["red", "bold", "italic"]}, [run])
    printed = [table.cells[each][0] for each in ("ours", "DSS", "Amulet", "PiCANet")]
    assert printed == [r"\textcolor{red}{0.900}"] * 2 + [r"\textit{0.800}", "0.000"]
    assert "xcolor" in table.latex
    assert "textbf" not in Table(tmp_path, ONE | {"marks": "none"}).latex


def test_lower_is_better_and_percent(tmp_path):
    table = Table(tmp_path, ONE | {"percent": True, "decimals": 2})
    best = min(five().scores(each, "ECSSD")["mae"] for each in five().methods())
    assert table.cells["ours"][1] == rf"\textbf{{{100 * best:.2f}}}"
    assert "(%)" in table.markdown


def test_a_count_is_never_shown_in_percent(tmp_path):
    run = metered("a", 0.3, measures="mae,hce")
    assert float(Table(tmp_path, {"percent": True}, [run]).column("HCE ↓")[0]) == pytest.approx(
        run.scores()["hce"], abs=0.5
    )


def test_transposed(tmp_path):
    table = Table(tmp_path, {"datasets": ["ECSSD", "HKU-IS"], "measures": ["max_f", "mae"], "transpose": True})
    assert table.column("Dataset") == ["ECSSD", "ECSSD", "HKU-IS", "HKU-IS"]
    assert table.column("DSS")[3] == f"{five().scores('DSS', 'HKU-IS')['mae']:.3f}"


def test_seeds_give_one_row_of_mean_and_sample_deviation(tmp_path):
    seeds = [metered(f"ours_{seed}", 0.5, seed=seed) for seed in range(3)]
    methods = {"Ours": {"seeds": [each.methods()[0] for each in seeds]}}
    table = Table(tmp_path, ONE | {"intervals": True, "decimals": 6}, [*seeds, metered("b", 0.2)], methods=methods)
    values = [each.scores()["mae"] for each in seeds]
    assert table.column("Method") == ["b", "Ours"]
    assert table.column("MAE ↓")[1] == f"{statistics.mean(values):.6f}"
    assert table.column("MAE ↓ deviation") == ["", f"{statistics.stdev(values):.6f}"]
    assert float(table.column("MAE ↓ low")[1]) < statistics.mean(values) < float(table.column("MAE ↓ high")[1])
    assert "over 3 seeds" in table.latex
    with pytest.raises(InputError, match="ours_1, ours_2 has no scores on Other"):
        Table(tmp_path, {}, [*seeds, metered("ours_0", 0.5, "Other")], methods=methods)


def test_significance_is_against_the_highlighted_method(tmp_path):
    runs = [metered("ours", 0.5), metered("twin", 0.5), metered("weak", 0.1)]
    table = Table(tmp_path, ONE | {"significance": True}, runs, methods={"ours": {"highlight": True}})
    assert [name for name, cells in table.cells.items() if r"\dagger" in cells[0].partition("hphantom")[0]] == ["weak"]


def test_a_caption_is_text_and_the_protocol_is_still_stated(tmp_path):
    table = Table(tmp_path, ONE | {"caption": r"50% of \emph{x}"})
    assert r"\caption{50\% of \textbackslash{}emph\{x\}}" in table.latex
    assert "modern protocol" in table.latex
    table = Table(tmp_path, ONE | {"latex_caption": r"\emph{x}", "protocol_note": False})
    assert r"\caption{\emph{x}}" in table.latex
    assert "protocol" not in table.latex


def test_a_retrained_model_is_marked_in_every_format(root, tmp_path):
    saliency.predict_folder(root / "data/One", "AIM,LC", tmp_path / "maps")
    table = Table(tmp_path / "out", {}, [saliency.evaluate(root / "data/One", tmp_path / "maps")])
    assert {r"AIM$^{\ddagger}$", "LC"} <= table.cells.keys()
    assert "Retrained" in table.markdown
    assert ["Retrained" in each for each in table.column("Notes")] == [True, False]


def test_hpatches_tables_have_their_subsets_and_counts(root, tmp_path):
    patches, sequences = (Result.load(root / each) for each in ("patches", "sequences"))
    row = Table(tmp_path, {}, [patches]).rows[0]
    assert row["Matching mAP ↑ Tough"] == f"{100 * patches.scores('odd', subset='tough')['matching_map']:.2f}"
    assert "Retrieval mAP ↑ Illum." in row
    row = Table(tmp_path, {}, [sequences]).rows[0]
    assert row["Viewpoint MMA@3 ↑"] == f"{100 * sequences.scores('sift', subset='viewpoint')['mma@3']:.1f}"
    assert row["Overall Matches"] == f"{sequences.entry('sift').per_item['matches'].mean():.0f}"


def test_runs_under_other_conditions_share_a_table_that_shows_them(root, tmp_path):
    options = [{"max_keypoints": 50}, {"max_keypoints": 50, "estimator": "magsac"}, {"max_keypoints": 200}]
    runs = [hpatches.evaluate_sequences(root / "scenes", "orb", protocol="glue-factory", **each) for each in options]
    table = Table(tmp_path, {}, runs)
    assert table.column("Keypoints") == ["top 50", "top 50", "top 200"]
    assert [each.split()[0] for each in table.column("Estimator")] == ["opencv", "magsac", "opencv"]
    assert "estimator: opencv" in Table(tmp_path, {}, runs[:1]).markdown


def test_ranks_and_the_breakdown_are_tables(root, tmp_path):
    table = Table(tmp_path, {"kind": "ranks", "measures": ["max_f"], "methods": ["DSS", "ours", "Amulet"]})
    assert table.column("Max F ↓ Overall") == ["3", "1", "2"]
    run = Result.load(root / "run")
    table = Table(tmp_path, {"kind": "breakdown", "measures": ["mae"], "datasets": ["One"]}, [run])
    sizes = saliency.analyze(root / "data/One").entry().per_item["object_size"]
    smallest = run.entry("best", "One").per_item["mae"][np.argsort(sizes, kind="stable")[:4]].mean()
    assert table.column("MAE ↓ Small")[0] == f"{smallest:.3f}"
    assert "MAE ↓ Complex" in table.rows[0]


def test_an_ablation_may_have_ticks_and_no_names(tmp_path):
    methods = {
        "DSS": {"label": "Net", "info": {"Edge": False, "Fusion": True}},
        "ours": {"label": "Net", "info": {"Edge": True, "Fusion": True}},
    }
    options = ONE | {"methods": ["DSS", "ours"], "names": False}
    table = Table(tmp_path, options, methods=methods)
    assert [list(row.values())[:2] for row in table.rows] == [["", "✓"], ["✓", "✓"]]
    assert "Method" not in table.latex
    compiled(tmp_path, table.path)
    with pytest.raises(InputError, match="needs `info` columns"):
        Table(tmp_path, options)
    with pytest.raises(InputError, match="Net is the label of ours, DSS"):
        Table(tmp_path, {"methods": ["Net"]}, methods=methods)


def test_the_usual_datasets_are_those_that_the_chosen_methods_have(tmp_path):
    table = Table(tmp_path, {"methods": ["variant"], "measures": ["mae"]}, [five(), metered("variant", 0.3)])
    assert list(table.rows[0]) == ["Method", "MAE ↓"]
    assert "on ECSSD (12 images) under" in table.markdown


def test_a_score_that_has_no_rival_in_its_column_is_not_marked(tmp_path):
    table = Table(tmp_path, {}, [metered("a", 0.3, measures="mae"), metered("b", 0.4, measures="mae,mean_dice")])
    assert [r"\textbf" in cell for cell in table.cells["b"]] == [True, False]


def test_a_kind_or_a_subset_tells_which_benchmark_is_meant(root, tmp_path):
    runs = [root / "run", root / "patches"]
    assert "Ranks" in Table(tmp_path, {"kind": "ranks"}, runs, figures={"examples": {}}).markdown
    assert "Matching mAP ↑ Easy" in Table(tmp_path, {"subsets": ["easy"]}, runs).rows[0]


def test_a_measure_of_ones_own_does_not_get_the_symbol_of_its_namesake(tmp_path):
    modern = PROTOCOLS["modern"]
    protocol = replace(modern, name="mine", measures={"mae": replace(modern.measures["mean_f"], label="Mine")})
    assert Table(tmp_path, {}, [metered("a", 0.3, protocol=protocol)]).cells["Method"] == [r"Mine$\uparrow$"]


def test_pasted_punctuation_is_set_and_a_note_is_as_wide_as_its_table(tmp_path):
    label = "Li\N{RIGHT SINGLE QUOTATION MARK}s\N{NO-BREAK SPACE}“net”"
    table = Table(tmp_path, ONE | {"caption": "Mine."}, methods={"DSS": {"label": label}})
    assert "U+" not in table.latex
    assert r"\parbox{\wd0}" in table.latex
    compiled(tmp_path, table.path)
