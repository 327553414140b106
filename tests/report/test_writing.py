import csv
import io
import os
import shutil
import subprocess

import numpy as np
import pytest

from tests.hpatches.samples import descriptors
from tests.saliency.samples import sample, save, write_maps, write_masks
from visgauge import InputError, Result, hpatches, saliency, write_report

NAMES = [f"{index}.png" for index in range(11)] + ["<img src=x onerror=window.ran=1>.png"]
HOSTILE = '=1+1 _a$b$ {c} &%#^~\\ "d"--`e` <b onclick=window.ran=1>中文é'
CLOSING = "</script><script>window.ran=1</script>"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    for dataset in ("One", "Two$_$"):
        write_masks(root / "data" / dataset / "masks", NAMES)
        for seed, name in enumerate(NAMES):
            save(root / "data" / dataset / "images" / name, np.dstack([sample(seed)[0]] * 3))
        for method, shift in {"best": 0, "twin": 0, "third": 2, "odd": 4, "worst": 8}.items():
            write_maps(root / "maps" / method / dataset, NAMES, shift)
    saliency.predict_folder(root / "data", "LC", root / "timed")
    saliency.evaluate(root / "data", root / "maps").save(root / "run")
    saliency.evaluate(root / "data", root / "timed").save(root / "later")
    hpatches.evaluate({"odd": descriptors(), "other": descriptors(1)}, split="all").save(root / "patches")
    renamed = {"odd": HOSTILE, "worst": CLOSING}
    write_report(
        [root / each for each in ("run", "later", "patches")],
        root / "out",
        rename=renamed,
        order=["third", "best"],
        highlight="third",
    )
    return root


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def test_the_files(root):
    figures = ["pr", "roc", "f", "e", "runtime", "examples"]
    expected = [
        *(f"saliency-One-{each}" for each in figures),
        "saliency-dataset-statistics",
        "saliency-average-annotations",
        "hpatches-all-tasks",
        "hpatches-all-retrieval",
    ]
    for name in expected:
        assert (root / "out" / f"{name}.png").exists()
        assert b"/Type3" not in (root / "out" / f"{name}.pdf").read_bytes()
    assert str(root) not in (root / "out/report.html").read_text()


def test_tables_mark_places_ties_and_significance(root):
    lines = (root / "out/saliency-One-table.tex").read_text().splitlines()
    assert "One: 12 images, modern protocol" in lines[2]
    body = [[cell.strip() for cell in line.split(" & ")] for line in lines if " & " in line]
    assert body[0][1:3] == [r"MAE $\downarrow$", r"Max F $\uparrow$"]
    value = Result.load(root / "run").scores("best", "One")["max_f"]
    by_method = {row[0]: row[2] for row in body}
    assert list(by_method)[1:3] == [r"\textbf{third}", "best"]
    assert by_method["best"] == by_method["twin"] == rf"\textbf{{{value:.4f}}}\rlap{{$^\dagger$}}"
    assert "dagger" not in by_method[r"\textbf{third}"]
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
    book = pytest.importorskip("openpyxl").load_workbook(root / "out/tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == HOSTILE} == {"s"}
    assert book.worksheets[0]["C4"].value == pytest.approx(
        Result.load(root / "run").scores("best", "One")["max_f"], abs=1e-15
    )
    assert "<script>" not in (root / "out/tables.md").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_as_it_is(root, tmp_path):
    finished = subprocess.run(
        ["pdflatex", "-halt-on-error", root / "out/tables.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert finished.returncode == 0, finished.stdout[-800:]
    assert b"Overfull" not in finished.stdout


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := os.environ.get("VISGAUGE_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH, or its path in VISGAUGE_CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser, root):
    page, events = browser.new_page(), []
    page.on("pageerror", lambda error: events.append(error))
    page.on("console", lambda message: events.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("data:", (root / "out/report.html").as_uri())) or events.append(request.url)
        ),
    )
    page.goto((root / "out/report.html").as_uri())
    yield page
    assert events == []
    assert page.evaluate("window.ran") is None
    page.close()


def test_the_leaderboard_sorts_and_shows_names_as_they_are(page):
    names = page.locator("#leaderboard td:first-child")
    assert names.all_text_contents() == ["third", "best", HOSTILE, "twin", CLOSING, "LC"]
    page.get_by_role("button", name="Max F").click()
    falling = [float(text) for text in page.locator("#leaderboard td:nth-child(3) span").all_text_contents()]
    assert falling == sorted(falling, reverse=True)
    page.get_by_role("button", name="Max F").click()
    assert names.first.text_content() == CLOSING
    assert page.locator("#leaderboard small").count() == 60
    page.get_by_role("button", name="Patches: all").click()
    assert names.all_text_contents() == [HOSTILE, "other"]
    assert "not official" in page.locator("#notes").text_content()


def test_curves_toggle_and_answer_the_mouse(page):
    visible = "[...document.querySelectorAll('.curve')].filter((path) => path.style.display !== 'none').length"
    assert page.evaluate(visible) == 4 * 6
    page.get_by_role("button", name="None", exact=True).click()
    page.locator(".key", has_text="third").click()
    assert page.evaluate(visible) == 4
    page.locator(".plots svg").first.scroll_into_view_if_needed()
    start = "(path) => DOMPoint.fromPoint(path.getPointAtLength(0))"
    start += ".matrixTransform(path.getScreenCTM()).toJSON()"
    x, y = map(page.locator(".curve").first.evaluate(start).get, "xy")
    page.mouse.move(x - 1, y)
    assert page.locator("#tip").text_content().startswith("third: Precision 0.3")


def test_head_to_head_and_worst_cases(page, root):
    result = Result.load(root / "run")
    own, other = (result.entry(name, "One").per_item["mean_f"] for name in ("best", "odd"))
    page.get_by_label("First method").select_option(label=HOSTILE)
    page.get_by_label("Second method").select_option(label="best")
    assert "best is better" in page.locator("#headToHead tbody tr").nth(1).text_content()
    assert (
        page.locator("#headToHead figure b").first.text_content() == result.dataset("One").items[(own - other).argmax()]
    )
    page.get_by_label("Method", exact=True).select_option(label="best")
    assert page.locator("#worstCases figure b").first.text_content() == result.dataset("One").items[own.argmin()]
    assert page.locator("#worstCases img").count() == 12
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")


def test_a_report_needs_no_source_image_and_shows_none_that_has_changed(command, tmp_path):
    masks = write_masks(tmp_path / "set/masks", NAMES[:3])
    maps = [write_maps(tmp_path / name, NAMES[:3]) for name in ("kept", "changed")]
    saliency.evaluate(masks, maps).save(tmp_path / "run")
    save(tmp_path / "changed/0.png", sample(7)[0])
    for name in NAMES[1:3]:
        (tmp_path / "changed" / name).unlink()
    (tmp_path / "mine.txt").write_text("mine")
    assert "no pictures of changed" in command("report", tmp_path / "run", "--out", tmp_path).err
    for folder in (masks, *maps):
        shutil.rmtree(folder)
    finished = command(
        "report",
        tmp_path / "run",
        f"again={tmp_path / 'run'}",
        "--out",
        tmp_path,
        "--rename",
        "kept=ours",
        "--highlight",
        "ours",
    )
    assert (finished.status, (tmp_path / "mine.txt").read_text()) == (0, "mine")
    assert "kept (again)" in (tmp_path / "tables.md").read_text()
    assert not list(tmp_path.glob("*examples*"))


def test_what_cannot_be_reported(root, tmp_path):
    other = saliency.evaluate(root / "data", root / "timed", protocol="borji2015")
    for runs, options, message in (
        ([root / "run", other], {}, "protocol is modern in the first and borji2015"),
        (root / "run", {"highlight": "thrid"}, "Did you mean 'third'"),
        (root / "run", {"rename": {"twin": "best"}}, "the same name"),
        (root / "maps", {}, "No such file"),
    ):
        with pytest.raises(InputError, match=message):
            write_report(runs, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_result_in_a_notebook(root):
    result = hpatches.evaluate({CLOSING: descriptors()}, split="all")
    assert f"<td>{result.scores()['matching_map']:.4f}</td>" in result._repr_html_()
    assert "<script" not in result._repr_html_()
    pytest.importorskip("pandas")
    assert result.to_pandas().to_dict("records") == result.records()
