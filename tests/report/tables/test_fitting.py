from dataclasses import replace

import pytest

from tests.report.samples import HOSTILE, Table, compiled, five

OURS = {"ours": {"highlight": True}}


@pytest.mark.parametrize(
    "measures", [["s_measure", "weighted_f", "max_e", "mae"], ["max_f", "mean_f", "mean_e", "mae"]]
)
def test_five_datasets_by_four_measures_are_one_wide_table_of_seven_points(tmp_path, measures):
    table = Table(tmp_path, {"measures": measures}, methods=OURS)
    assert table.latex.count(r"\begin{tabular") == 1
    assert r"\begin{table*}" in table.latex
    assert min(compiled(tmp_path, table.path)) >= 7


def test_fifteen_cited_methods_on_five_datasets_are_one_block(tmp_path):
    names = [
        f"{stem}{ending}" for stem in ("PiCANet", "InSPyReNet", "U2-Net", "VST", "MINet") for ending in ("", "+", "-R")
    ]
    entries = [replace(each, method=name) for name in names for each in five().entries if each.method == "DSS"]
    methods = {name: {"latex": f"{name}~[45]"} for name in names}
    options = {"measures": ["s_measure", "max_f", "mean_e", "mae"]}
    table = Table(tmp_path, options, [replace(five(), entries=entries)], methods=methods)
    assert table.latex.count(r"\begin{tabular") == 1
    assert min(compiled(tmp_path, table.path)) == 7


def test_a_narrow_table_stays_in_one_column(tmp_path):
    table = Table(tmp_path, {"datasets": ["ECSSD"], "measures": ["sod"]})
    assert r"\begin{table}" in table.latex
    assert min(compiled(tmp_path, table.path)) >= 8


@pytest.mark.parametrize(
    ("options", "copies"),
    [({}, 1), ({"intervals": True, "significance": True}, 1), ({}, 20), ({"transpose": True}, 10)],
)
def test_a_large_table_is_split_and_loses_no_number(tmp_path, options, copies):
    entries = [replace(each, method=f"{each.method} {copy}") for copy in range(copies) for each in five().entries]
    table = Table(tmp_path, options, [replace(five(), entries=entries)])
    assert table.latex.count(r"\begin{tabular") > 1
    assert all(table.latex.count(f"{score.value:.3f}") >= copies for each in five().entries for score in each.scores)
    assert min(compiled(tmp_path, table.path)) >= 7


@pytest.mark.parametrize("transpose", [False, True])
def test_any_name_compiles_and_fits(tmp_path, transpose):
    methods = {
        "DSS": {"label": HOSTILE, "group": "[a] & b", "info": {"Use_it": True, "%": "* \N{GREEK SMALL LETTER ALPHA}"}},
        "Amulet": {"label": "A very long name " * 8},
        "ours": {"label": "resnet50_lr0.001_" * 6, "highlight": True},
    }
    options = {"marks": ["red", "green"], "caption": HOSTILE, "transpose": transpose}
    datasets = {"ECSSD": {"label": "$_"}, "HKU-IS": {"label": "A long dataset " * 12}}
    table = Table(tmp_path, options, methods=methods, datasets=datasets)
    compiled(tmp_path, table.path, packages="booktabs,xcolor")
