import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.report.samples import HOSTILE, NAMES, five, rows
from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import InputError, Result, saliency, write_report
from visgauge.saliency.benchmark import Saliency

STORED_RUNS = sorted(each.parent for each in Path(__file__).parents[1].glob("stored/*/*/visgauge-result.json"))
PAPER = """
runs = ["run"]
[tables.main]
measures = ["mae"]
[figures.pr]
"""


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.fixture
def small(tmp_path):
    masks = write_masks(tmp_path / "set/masks", NAMES[:3])
    maps = [write_maps(tmp_path / name, NAMES[:3]) for name in ("kept", "changed")]
    saliency.evaluate(masks, maps, measures="mae,max_f").save(tmp_path / "run")
    return tmp_path


def test_the_usual_files(root):
    expected = [
        *(f"saliency-One-{each}" for each in ("pr", "roc", "f", "e", "runtime", "examples")),
        *("saliency-dataset-statistics", "saliency-average-annotations"),
        *("hpatches-all-tasks", "hpatches-all-retrieval", "hpatches-sequences-scenes-mma"),
    ]
    for name in expected:
        assert (root / "out" / f"{name}.png").exists()
        assert b"/Type3" not in (root / "out" / f"{name}.pdf").read_bytes()
    for name in ("saliency", "saliency-ranks", "saliency-One", "hpatches-all", "hpatches-sequences-scenes"):
        assert (root / "out" / f"{name}-table.tex").exists()
    assert str(root) not in (root / "out/report.html").read_text()


def test_the_records_have_intervals_and_tests(root):
    [record] = [
        each
        for each in rows(root / "out/saliency-scores.csv")
        if [*each.values()][:4] == ["twin", "One", "modern", "mae"]
    ]
    assert float(record["low"]) < float(record["value"]) < float(record["high"])
    pairs = {
        (each["first"], each["second"]): float(each["corrected_p"])
        for each in rows(root / "out/saliency-comparisons.csv")
        if each["measure"] == "max_f"
    }
    assert pairs["best", "twin"] == 1
    assert pairs["third", "best"] < 0.05


def test_names_stay_text_in_spreadsheets_and_markdown(root):
    assert f"'{HOSTILE}" in {each["method"] for each in rows(root / "out/saliency-scores.csv")}
    assert f"'{HOSTILE}" in {each["Method"] for each in rows(root / "out/saliency-One-table.csv")}
    assert "<script>" not in (root / "out/tables.md").read_text()
    book = pytest.importorskip("openpyxl").load_workbook(root / "out/tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == HOSTILE} == {"s"}
    expected = Result.load(root / "run").scores("best", "One")["max_f"]
    assert book["saliency-One-table"]["C4"].value == pytest.approx(expected, abs=1e-15)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_document_of_all_tables_compiles_as_it_is(root, tmp_path):
    command = ["pdflatex", "-halt-on-error", root / "out/tables.tex"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert finished.returncode == 0, finished.stdout[-800:]
    assert b"Overfull" not in finished.stdout


def test_a_paper_file_gives_only_what_it_names_and_resamples_nothing(small, command, monkeypatch):
    (small / "paper.toml").write_text(PAPER)
    monkeypatch.setattr(Saliency, "rescore", None)
    assert command("report", small / "paper.toml", "--out", small / "out").status == 0
    assert set(files(small / "out")) == {"main.tex", "main.md", "main.csv", "pr.pdf", "pr.png", "report.html"}


def test_the_default_paper_file_makes_the_same_report_again(small):
    write_report([f"v1={small / 'run'}"], small / "out", rename={"kept (v1)": 'o"urs'}, highlight='o"urs', seed=3)
    write_report(small / "out/paper.toml", small / "again")
    first, again = files(small / "out"), files(small / "again")
    assert first.keys() - again.keys() == {"paper.toml"}
    # A workbook holds the time at which it was written.
    assert [name for name in again if again[name] != first[name]] in ([], ["tables.xlsx"])


@pytest.mark.parametrize("order", [["a, b"], "changed,kept"])
def test_the_order_takes_a_list_or_a_name_with_a_comma(small, order):
    write_report(small / "run", small / "out", rename={"changed": "a, b"}, order=order)
    assert [each["Method"] for each in rows(small / "out/saliency-set-table.csv")] == ["a, b", "kept"]


def test_an_edited_paper_file_is_never_lost(small):
    write_report(small / "run", small / "out")
    write_report(small / "run", small / "out", highlight="kept")
    assert "highlight" in (small / "out/paper.toml").read_text()
    edited = PAPER.replace('"run"', '"../run"')
    (small / "out/paper.toml").write_text(edited)
    write_report(small / "out/paper.toml", small / "out")
    assert len(files(small / "out")) == 7
    notes = write_report(small / "run", small / "out")
    assert (small / "out/paper.toml").read_text() == edited
    assert "has your edits" in notes[-1]
    assert (small / "out/default-paper.toml").exists()


def test_a_table_does_not_replace_the_quoted_file_of_its_name(small):
    (small / "main.csv").write_text(quoted := "method,dataset,measure,value\nX,set,mae,0.1\n")
    (small / "paper.toml").write_text('quoted = ["main.csv"]' + PAPER)
    with pytest.raises(InputError):
        write_report(small / "paper.toml", small)
    assert (small / "main.csv").read_text() == quoted


def test_a_full_disk_leaves_the_earlier_report_whole(small, monkeypatch):
    (small / "paper.toml").write_text(PAPER)
    write_report(small / "paper.toml", small / "out")
    before, calls = files(small / "out"), iter(range(1000))

    def fsync(descriptor):
        if next(calls) >= 3:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        write_report(small / "run", small / "out")
    assert files(small / "out") == before


def test_a_report_needs_no_source_image_and_shows_none_that_has_changed(command, small):
    save(small / "changed/0.png", sample(7)[0])
    for name in NAMES[1:3]:
        (small / "changed" / name).unlink()
    (small / "mine.txt").write_text("mine")
    assert "no pictures of changed" in command("report", small / "run", "--out", small).err
    for folder in ("set", "kept", "changed"):
        shutil.rmtree(small / folder)
    runs = [small / "run", f"again={small / 'run'}"]
    finished = command("report", *runs, "--out", small, "--rename", "kept=ours", "--highlight", "ours")
    assert (finished.status, (small / "mine.txt").read_text()) == (0, "mine")
    assert "kept (again)" in (small / "tables.md").read_text()
    assert not list(small.glob("*examples*"))


@pytest.mark.parametrize("run", STORED_RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")
def test_a_result_of_any_format_version_gives_a_report(run, tmp_path):
    stored = Result.load(run)
    write_report({"runs": [run], "records": True, "tables": {"main": {"intervals": True}}}, tmp_path)
    written = {float(each["value"]) for each in rows(tmp_path / f"{stored.benchmark}-scores.csv")}
    assert written == {score.value for entry in stored.entries for score in entry.scores}
    assert [each["Method"] for each in rows(tmp_path / "main.csv")] == stored.methods()


def test_what_cannot_be_reported(root, tmp_path):
    other = saliency.evaluate(root / "data", root / "timed", protocol="borji2015")
    for runs, options, message in (
        ([root / "run", other], {}, "protocol is modern in the first and borji2015"),
        (root / "run", {"highlight": "thrid"}, "Did you mean 'third'"),
        (root / "run", {"rename": {"twin": "best"}}, "the same name"),
        (root / "maps", {}, "No such file"),
        (saliency.rank(five()), {}, "takes the evaluation"),
        (root / "out/paper.toml", {"highlight": "best"}, "in the file"),
        ([root / "out/paper.toml", root / "run"], {}, "given alone"),
    ):
        with pytest.raises(InputError, match=message):
            write_report(runs, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
