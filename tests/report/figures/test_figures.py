from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

from tests.hpatches.samples import descriptors
from tests.report.samples import PATCHES, five
from tests.report.test_quoted import as_official
from tests.saliency.samples import sample, save
from visgauge import InputError, Result, hpatches, report, saliency, write_report
from visgauge._runtime.workers import SERIAL
from visgauge.report import writing
from visgauge.report.figures.examples import chosen_examples
from visgauge.report.figures.planning import plan
from visgauge.report.figures.style import styled
from visgauge.report.looks import fitted_range, looks_of, plain_look
from visgauge.report.paper_file import as_paper
from visgauge.report.study import studies_of


def drawn(run, options, **paper):
    paper = as_paper({"runs": [run], "figures": {"it": options}, **paper})
    [study] = studies_of(paper, Path(), SERIAL)
    return plan("it", study, paper.figures["it"], looks_of(study))()


def test_panels_share_one_legend_and_have_no_title_unasked():
    figure = drawn(five(), {"kind": "pr", "methods": ["ours", "DSS"]})
    assert [each.get_title() for each in figure.axes] == list(five().datasets)
    assert [each.get_text() for each in figure.texts] == ["ours", "DSS"]
    curves = five().entry("DSS", "HKU-IS").curves
    np.testing.assert_equal(figure.axes[3].lines[1].get_data(), (curves["recall"], curves["precision"]))
    assert drawn(five(), {"kind": "dice", "title": "Mine"}).get_suptitle() == "Mine"


def test_a_method_has_one_style_in_all_figures(tmp_path, monkeypatch):
    styles = {}

    def note(name, figure):
        line = figure.axes[0].lines[-1]
        styles[name] = line.get_color(), line.get_marker(), line.get_linestyle()
        return {}

    monkeypatch.setattr(writing, "figure_files", note)
    figures = {"pr": {"methods": ["ours", "Amulet", "DSS"]}, "iou": {"methods": ["DSS"]}}
    write_report({"runs": [five()], "figures": figures}, tmp_path)
    assert styles["pr"] == styles["iou"]
    assert len({plain_look(index)[:2] for index in range(60)}) == 60
    assert len({plain_look(index).colour for index in range(27)}) == 27


def test_axes_fit_a_thin_band_and_still_show_a_weak_method():
    x = np.arange(256)
    good = np.array([x, np.where(x > 0, 0.9 + x / 1e4, 0.2)])
    low, high = fitted_range([good, good - [[0], [0.02]]])
    assert 0.85 < low < 0.88
    assert 0.925 < high < 0.94
    assert fitted_range([good, np.array([x, np.full(256, 0.2)])])[0] < 0.2


def test_every_point_of_the_runtime_plot_has_a_label_clear_of_the_others():
    random, entry = np.random.default_rng(0), five().entry("DSS", "ECSSD")
    entries = [
        replace(
            entry,
            method=f"Model{index}",
            scores=[replace(each, value=random.uniform(0.5, 0.8)) for each in entry.scores],
            per_item=entry.per_item | {"seconds": np.full(12, 10 ** random.uniform(-2, 0))},
        )
        for index in range(40)
    ]
    figure = report.runtime_figure(replace(five(), entries=entries), "ECSSD")
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(boxes) == 40
    assert not any(one.padded(-1).overlaps(two.padded(-1)) for one, two in combinations(boxes, 2))


@pytest.mark.parametrize(
    ("protocol", "measure", "words"),
    [
        ("paper", "retrieval_map", "all distractors"),
        ("official-python", "retrieval_map_mean_of_pools", "mean over pools"),
    ],
)
def test_the_descriptor_chart_says_which_retrieval_score_it_shows(protocol, measure, words):
    run = hpatches.evaluate(
        {"a": descriptors(patches=PATCHES), "b": descriptors(1, patches=PATCHES)}, split="all", protocol=protocol
    )
    *_, retrieval = report.tasks_figure(run).axes
    assert words in retrieval.get_xlabel()
    assert [each.get_text() for each in retrieval.texts] == sorted(
        (f"{100 * run.scores(each)[measure]:.2f}" for each in "ab"), key=float
    )
    assert len({bar.get_facecolor() for bar in retrieval.patches}) == 2


def test_quoted_rivals_have_curves(root):
    run = as_official(Result.load(root / "sequences"), "all")
    figure = drawn(run, {"kind": "mma", "methods": ["R2D2", "sift"]}, quoted=["sequences-mma"])
    assert [each.get_title() for each in figure.axes] == ["Overall", "Illumination", "Viewpoint"]
    assert [each.get_text() for each in figure.texts] == [
        "*Quoted from GrumpyZhou/image-matching-toolbox.",
        "R2D2*",
        "sift",
    ]
    assert all(len(line.get_xdata()) == 10 for each in figure.axes for line in each.lines)


def test_the_grid_takes_the_users_images_and_has_no_margins(tmp_path):
    levels, mask = sample()
    for name, turn in (("wide", np.asarray), ("tall", np.transpose)):
        save(tmp_path / f"gt/{name}.png", turn(mask))
        save(tmp_path / f"photos/{name}.png", np.dstack([turn(levels) // 2] * 3))
        save(tmp_path / f"rival/{name}.png", turn(mask if name == "wide" else levels))
        save(tmp_path / f"ours/{name}.png", turn(mask))
    run = saliency.evaluate(tmp_path / "gt", [tmp_path / "ours", tmp_path / "rival"], images=tmp_path / "photos")
    figure = drawn(run, {"kind": "examples", "images": ["wide.png", "tall"], "methods": ["rival"]})
    assert [each.get_text() for each in figure.axes[0].texts] == ["Image", "GT", "rival"]
    photos = figure.axes[0].images[0].get_array()[:, :240, :3]
    assert (photos == 255).all(axis=2).any(axis=1).sum() == 6

    paper = {"runs": [run], "figures": {"examples": {"images": "gains", "count": 1}}}
    with pytest.raises(InputError, match="needs a method with highlight"):
        write_report(paper, tmp_path / "out")
    assert write_report(paper | {"methods": {"ours": {"highlight": True}}}, tmp_path / "out")[-1].endswith("/tall.")


def test_a_method_that_was_asked_for_is_never_left_out_of_a_figure(root):
    with pytest.raises(InputError, match="nothing of the kind runtime to draw for best"):
        drawn(None, {"kind": "runtime", "methods": ["LC", "best"]}, runs=[root / "run", root / "later"])


@pytest.mark.parametrize("name", ["sift", "HardNet++ (Liberty, augmented)"])
def test_the_descriptor_chart_keeps_long_bars_and_all_its_words_inside(root, name):
    figure = drawn(root / "patches", {"kind": "tasks"}, methods={"odd": {"label": name}})
    with styled():
        figure.draw_without_rendering()
        boxes = [axes.get_tightbbox() for axes in figure.axes]
        labels = [axes.xaxis.label.get_window_extent() for axes in figure.axes]
    assert all(axes.bbox.width >= figure.dpi for axes in figure.axes)
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.width for box in boxes + labels)
    assert name in [each.get_text() for each in figure.axes[0].get_yticklabels()]


def test_the_legend_fills_the_place_of_a_missing_panel():
    figure = drawn(five(), {"kind": "pr"})
    assert all(text.get_position()[0] > figure.axes[-1].get_position().x1 for text in figure.texts)
    with pytest.raises(InputError, match="5 panels do not fit"):
        drawn(five(), {"kind": "pr", "columns": 5, "width": "column"})


def test_examples_come_from_every_dataset_although_a_method_lacks_one(root):
    run = Result.load(root / "run")
    run = replace(run, entries=[each for each in run.entries if (each.method, each.dataset) != ("odd", "One")])
    paper = as_paper({"runs": [run], "figures": {"examples": {"count": 24}}})
    [study] = studies_of(paper, Path(), SERIAL)
    examples = chosen_examples(study, paper.figures["examples"], run.methods(), list(run.datasets))
    assert {each.dataset for each in examples} == set(run.datasets)


def test_the_corner_error_curve_is_the_mean_over_repeats(root):
    run = Result.load(root / "sequences")
    entry = replace(run.entry("sift"), details={"estimator": "opencv 3 px"})
    errors = np.tile([0.5, 20], (len(run.dataset().items), 1))
    entry = replace(entry, per_item=entry.per_item | {"corner_error": errors[:, 0], "repeated_corner_errors": errors})
    [axes] = drawn(replace(run, entries=[entry]), {"kind": "corner-error"}).axes
    assert (axes.lines[0].get_ydata()[-1], axes.get_ylim()) == (0.5, (0, 1))
