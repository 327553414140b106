import csv
from dataclasses import replace

import pytest

from tests.hpatches.samples import descriptors
from tests.report.samples import Table, five
from visgauge import InputError, Result, hpatches, write_report

HEADER = "method,dataset,measure,value,protocol,source\n"


def quoting(tmp_path, lines, header=HEADER, options=None, **paper):
    (tmp_path / "quoted.csv").write_text(header + lines, encoding="utf-8")
    options = {"datasets": ["ECSSD"], "measures": ["max_f", "mae"]} | (options or {})
    return Table(tmp_path / "out", options, quoted=[str(tmp_path / "quoted.csv")], **paper)


def as_official(result, name, protocol=None):
    """Stands in for a run on the whole release, which is too large for a test."""
    dataset = replace(result.dataset(), name=name, details={"official": True})
    entries = [replace(entry, dataset=name) for entry in result.entries]
    return replace(result, datasets={name: dataset}, entries=entries)


def test_quoted_scores_are_marked_ranked_and_get_no_interval(tmp_path):
    lines = "U2,ECSSD,max_f,0.999,modern,Qin et al.\nU2,ECSSD,mae,-,,\n"
    table = quoting(tmp_path, lines, options={"intervals": True, "significance": True})
    assert [cell.partition(r"\hphantom")[0] for cell in table.cells["U2$^{*}$"]] == [r"\textbf{0.999}", "--"]
    assert table.cells["ours"][0].startswith(r"\underline")
    assert "[" in table.cells["ours"][0]
    assert "Quoted from Qin et al." in table.latex
    assert table.rows[-1] | {"Method": "U2", "Max F ↑ low": "", "Notes": "Quoted from Qin et al."} == table.rows[-1]


def test_a_method_that_is_quoted_on_one_dataset_has_the_sign_there(tmp_path):
    part = replace(
        five(), entries=[each for each in five().entries if (each.method, each.dataset) != ("DSS", "HKU-IS")]
    )
    options = {"datasets": ["ECSSD", "HKU-IS"], "measures": ["max_f"]}
    table = quoting(tmp_path, "DSS,HKU-IS,max_f,0.1,,\n", options=options, runs=[part])
    assert table.cells["DSS"][1] == "0.100$^{*}$"
    assert "*" not in table.cells["DSS"][0]


@pytest.mark.parametrize("value", [".125", "12.5%", "12,5 %", "0,125", "1.25E-01"])
def test_numbers_as_people_write_them(tmp_path, value):
    table = quoting(tmp_path, f"X;ecssd;Max F;{value}\n", "Method;Dataset;Measure;Value\n")
    assert table.column("Max F ↑")[-1] == "0.125"


def test_a_measure_or_a_declared_dataset_that_no_run_has_can_be_quoted(tmp_path):
    options = {"datasets": ["ECSSD", "SOD"], "measures": ["mean_dice", "mae"]}
    table = quoting(tmp_path, "X,SOD,mean_dice,0.5,,\n", options=options, datasets={"SOD": {}})
    assert table.cells["X$^{*}$"] == ["--", "--", "0.500", "--"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("X,ECSSD,max_f,91.2,,\n", "line 2: max_f is a fraction.*write 91.2%"),
        ("X,ECSSD,max_f,0.9,borji2015,\n", "quoted protocol is borji2015, but the runs were scored under modern"),
        ("X,ECSSD,F,0.9,,\n", "Unknown measure 'F'"),
        ("X,ECCSD,mae,0.1,,\n", "Did you mean 'ECSSD'"),
        ("X,ECSSD,mae,0.1±0.01,,\n", "not a plain number"),
        ('X,ECSSD,hce,"1,234",,\n', "not a plain number"),
        ("X,ECSSD,mae,0.1,,\nX,ECSSD,mae,0.2,,\n", "line 3.*but it is 0.1 at.*line 2"),
        ("DSS,ECSSD,mae,0.1,,\n", "is in a run too"),
        (",ECSSD,mae,0.1,,\n", "has no method"),
    ],
)
def test_what_cannot_be_quoted(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        quoting(tmp_path, lines)


def test_published_sets_join_only_the_same_official_split_and_protocol(tmp_path, root):
    own, paper = (
        hpatches.evaluate({"sift": descriptors()}, split="all", protocol=each) for each in ("official-python", "paper")
    )
    for run, name, message in (
        (own, "patches-full", "official split full"),
        (as_official(own, "a"), "patches-full", "official split full"),
        (as_official(paper, "full"), "patches-full", "quoted protocol is official-python"),
        (own, "patch-full", "Did you mean 'patches-full'"),
        (root / "sequences", "sequences-mma", "108 HPatches sequences"),
    ):
        with pytest.raises(InputError, match=message):
            write_report({"runs": [run], "quoted": [name]}, tmp_path)
    table = Table(tmp_path, {}, [as_official(own, "full")], quoted=["patches-full"], figures={"tasks": {}})
    assert table.column("Method")[0] == "sift"
    assert table.cells["sift (published)$^{*}$"][:3][0] != "--"
    assert "hpatches-benchmark" in table.markdown


@pytest.mark.parametrize("name", ["patches-full", "sequences-mma"])
def test_every_published_figure_arrives(data, root, tmp_path, name):
    if name == "patches-full":
        run = as_official(hpatches.evaluate({"mine": descriptors()}, split="all", protocol="official-python"), "full")
    else:
        run = as_official(Result.load(root / "sequences"), "sequences")
    write_report({"runs": [run], "quoted": [name], "records": True}, tmp_path)

    def read(path):
        with path.open(encoding="utf-8-sig") as file:
            return {
                (each["method"], each["subset"], each["measure"], float(each["value"])) for each in csv.DictReader(file)
            }

    assert read(data / f"hpatches/published/{name}.csv") < read(tmp_path / f"{run.benchmark}-scores.csv")


def test_counts_and_the_headings_of_subsets_can_be_quoted(root, tmp_path):
    header = "method,dataset,measure,value,subset\n"
    options = {"datasets": ["scenes"], "measures": ["mma@3", "matches"], "subsets": ["all"]}
    lines = "X,scenes,MMA@3,64.5%,Overall\nX,scenes,Matches,900,\n"
    assert quoting(tmp_path, lines, header, options, runs=[root / "sequences"]).cells["X$^{*}$"][1] == "900"
    with pytest.raises(InputError, match="line 4: matches needs a score of X on the same subset"):
        quoting(tmp_path, lines + "X,scenes,matches,7,viewpoint\n", header, options, runs=[root / "sequences"])
