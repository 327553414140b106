import csv
import io
import os
import re
import shutil
import statistics

import pytest

from tests.report.samples import CLOSING, HOSTILE, compiled, metered, rows
from visgauge import Result, saliency, write_report


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := os.environ.get("VISGAUGE_CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH, or its path in VISGAUGE_CHROMIUM")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def visit(browser, root):
    """Open a report. The test fails on any error, any request beyond the file, and any script from a name."""
    pages, events = [], []

    def visit(folder=root / "out", **options):
        page, address = browser.new_page(**options), (folder / "report.html").as_uri()
        page.on("pageerror", lambda error: events.append(error.stack))
        page.on("console", lambda message: events.append(message.text))
        page.on("request", lambda request: request.url.startswith(("data:", address)) or events.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield visit
    assert events == []
    for page in pages:
        assert page.evaluate("window.ran") is None
        page.close()


@pytest.fixture
def page(visit):
    return visit()


def column(page, section, place):
    return page.locator(f"#{section} td:nth-child({place}) > :first-child").all_text_contents()


def ready_for_the_mouse(plot):
    """A plot's picture, in view. The browser draws it a frame after the scroll, and `page.mouse` does not wait."""
    picture = plot.get_by_role("application")
    picture.hover(trial=True)
    return picture


def place_on(plot, path, share):
    """Where on the screen a plot's line is, that far along it."""
    ready_for_the_mouse(plot)
    script = "(path, share) => DOMPoint.fromPoint(path.getPointAtLength(share * path.getTotalLength()))"
    return map(path.evaluate(f"{script}.matrixTransform(path.getScreenCTM()).toJSON()", share).get, "xy")


def test_the_leaderboard_sorts_and_shows_names_as_they_are(page):
    assert column(page, "leaderboard", 1) == ["third", "best", HOSTILE, "twin", CLOSING, "LC"]
    heading = page.locator("#leaderboard").get_by_role("button", name="Max F")
    heading.click()
    falling = list(map(float, column(page, "leaderboard", 3)))
    assert falling == sorted(falling, reverse=True)
    assert "▼" in heading.evaluate("(button) => getComputedStyle(button, '::after').content")
    heading.click()
    assert column(page, "leaderboard", 1)[0] == CLOSING
    page.locator("#leaderboard").get_by_role("button", name="Method").click()
    assert column(page, "leaderboard", 1)[2:] == ["best", "LC", "third", "twin"]


def test_every_figure_is_the_records_rounded_once(page, root):
    records = [each for each in rows(root / "out/saliency-scores.csv") if each["dataset"] == "One"]
    expected = [f"{float(each['low']):z.4f}\N{EN DASH}{float(each['high']):z.4f}" for each in records]
    assert page.locator("#leaderboard small").all_text_contents() == expected
    pairs = [each for each in rows(root / "out/saliency-comparisons.csv") if each["dataset"] == "One"]
    pairs = [each for each in pairs if (each["first"], each["second"]) == ("third", "best")]
    page.get_by_label("First method").select_option(label="best")
    page.get_by_label("Second method").select_option(label="third")
    assert column(page, "headToHead", 6) == [f"{-float(each['high']):z.4f}" for each in pairs]
    assert column(page, "headToHead", 2)[1] == "best is better"
    page.get_by_label("Second method").select_option(label="twin")
    assert set(column(page, "headToHead", 5)) == {"0.0000"}


def test_tabs_name_their_benchmark_and_show_every_subset(page, root):
    page.get_by_role("button", name="HPatches patches: all").click()
    assert "not official" in page.locator("#notes").text_content()
    assert "CVPR 2017" in page.locator("#notes").text_content()
    assert "mean average precision" in page.locator("#leaderboard").text_content()
    page.get_by_label("Subset", exact=True).select_option(label="tough")
    expected = Result.load(root / "patches").scores("other", subset="tough")["matching_map"]
    assert column(page, "leaderboard", 4)[1] == f"{expected:.4f}"
    assert {"easy", "hard", "illumination", "intra"} < set(page.locator("#subsets th").all_text_contents())
    page.get_by_role("button", name="HPatches sequences").click()
    assert {"Features", "Matches"} < set(page.locator("#leaderboard th").all_text_contents())


def test_choices_survive_switching_reloading_and_back(page):
    page.locator("#leaderboard").get_by_role("button", name="AUC").click()
    page.locator(".key", has_text="twin").click()
    order = column(page, "leaderboard", 1)
    page.get_by_role("button", name="HPatches patches").click()
    page.reload()
    assert column(page, "leaderboard", 1) == [HOSTILE, "other"]
    page.get_by_role("button", name="Saliency: One").click()
    assert column(page, "leaderboard", 1) == order
    for _ in range(2):
        page.go_back()
    assert column(page, "leaderboard", 1) == order
    assert page.locator(".key", has_text="twin").get_attribute("aria-pressed") == "false"


def test_a_table_is_copied_in_three_formats(visit, tmp_path):
    page, copied = visit(permissions=["clipboard-read", "clipboard-write"]), {}
    for name in ("LaTeX", "Markdown", "CSV"):
        page.locator("#leaderboard").get_by_role("button", name=name).click()
        page.get_by_text(f"Copied as {name}").wait_for()
        copied[name] = page.evaluate("navigator.clipboard.readText()")
    lines = list(csv.reader(io.StringIO(copied["CSV"])))
    assert [line[2] for line in lines[1:]] == column(page, "leaderboard", 3)
    assert lines[3][0] == f"'{HOSTILE}"
    assert "<script>" not in copied["Markdown"]
    # The whole leaderboard is wider than a page.
    (tmp_path / "copied.tex").write_text(copied["LaTeX"].replace(r"\centering", r"\hfuzz=\maxdimen"), encoding="utf-8")
    compiled(tmp_path, tmp_path / "copied.tex")


def test_a_copied_table_keeps_deviations_and_explains_its_signs(visit, tmp_path):
    (tmp_path / "quoted.csv").write_text("method,dataset,measure,value,source\nX,ECSSD,mae,0.1,Qin & Li\n")
    runs = [metered(name, 0.4, seed=seed, measures="mae") for seed, name in enumerate("ab")]
    paper = {"runs": runs, "quoted": [str(tmp_path / "quoted.csv")], "methods": {"Ours": {"seeds": ["a", "b"]}}}
    write_report(paper, tmp_path / "out")
    page = visit(tmp_path / "out", permissions=["clipboard-read", "clipboard-write"])
    page.locator("#leaderboard").get_by_role("button", name="LaTeX").click()
    page.get_by_text("Copied as LaTeX").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert r"$^{*}$Quoted from Qin \& Li." in copied
    assert rf"$\pm$ {statistics.stdev(each.scores()['mae'] for each in runs):.4f}" in copied


def test_the_first_rival_is_one_whose_images_can_be_compared(visit, tmp_path):
    (tmp_path / "quoted.csv").write_text("method,dataset,measure,value\nX,ECSSD,mae,0.01\n")
    write_report(
        {"runs": [metered("a", 0.4), metered("b", 0.3)], "quoted": [str(tmp_path / "quoted.csv")]}, tmp_path / "out"
    )
    assert "a leads on 12 and b on 0" in visit(tmp_path / "out").locator("#headToHead").text_content()


def test_the_readout_names_the_line_under_the_pointer_and_does_not_stick(page):
    plot = page.locator("#curves .plot").nth(2)
    for name, index in ((CLOSING, 4), ("third", 0)):
        page.mouse.move(*place_on(plot, plot.locator(".curve").nth(index), 0.45))
        assert re.fullmatch(
            rf"{re.escape(name)}: F-measure 0\.\d+ at Threshold \d+", plot.locator("output").text_content()
        )
    page.mouse.move(0, 0)
    assert plot.locator("output").text_content() == ""
    page.locator(".key", has_text="third").click()
    assert (
        plot.locator(".curve").evaluate_all("(all) => all.map((each) => getComputedStyle(each).opacity)") == ["1"] * 5
    )
    assert (
        len(
            set(
                plot.locator(".curve").evaluate_all("(all) => all.map((each) => each.getAttribute('stroke-dasharray'))")
            )
        )
        == 5
    )


def test_curves_enlarge_zoom_and_can_be_read_by_keyboard(page, root):
    plot = page.locator("#curves .plot").nth(2)
    picture = plot.get_by_role("application")
    picture.press("ArrowRight")
    picture.press("ArrowRight")
    picture.press("ArrowDown")
    value = Result.load(root / "run").entry("best", "One").curves["f"][129]
    assert plot.locator("output").text_content() == f"best: F-measure {value:.3f} at Threshold 129"
    small, ticks = picture.bounding_box()["width"], plot.locator("text").all_text_contents()
    plot.get_by_role("button", name="Enlarge").click()
    box = ready_for_the_mouse(plot).bounding_box()
    assert box["width"] > 2 * small
    page.mouse.move(box["x"] + 400, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 200)
    page.mouse.up()
    assert "250" not in plot.locator("text").all_text_contents()
    plot.get_by_role("button", name="Reset").click()
    assert plot.locator("text").all_text_contents() == ticks


@pytest.mark.parametrize(("zoom", "expected"), [("10_1000_0_1", [10, 1000]), ("0_10_0_1", [100, 20000])])
def test_an_address_cannot_zoom_a_logarithmic_axis_to_zero(page, zoom, expected):
    """Its ticks would never end."""
    page.evaluate("(poolsZoom) => choices.set({ poolsZoom })", zoom)
    options = {"xRange": [100, 20000], "yRange": [0, 1], "isLogarithmic": True}
    assert page.evaluate("(options) => new Plot('pools', options, []).xRange", options) == expected


def test_the_explorer_lists_every_image_and_opens_one_with_its_errors(page, root):
    result = Result.load(root / "run")
    scores, items = result.entry("third", "One").per_item["mean_f"], result.dataset("One").items
    assert column(page, "explorer", 3) == [f"{each:.3f}" for each in sorted(scores)]
    page.get_by_label("Search by name").fill("10")
    assert column(page, "explorer", 1) == ["10"]
    page.locator("#explorer").get_by_role("button", name="10").click()
    viewer = page.locator("#viewer")
    viewer.get_by_role("checkbox", name="LC").check()
    assert {"Photo", "Mask", "third", "third: errors", "LC"} < set(viewer.locator("b").all_text_contents())
    area = result.entry("third", "One").per_item["histogram"][items.index("10")].sum(axis=1)
    viewer.get_by_text("false,").first.wait_for()
    viewer.get_by_label("Threshold").fill("0")
    assert f"{area[0] / area.sum():.1%} of the image false, 0.0% missed" in viewer.text_content()
    page.go_back()
    assert not viewer.is_visible()


def test_a_dot_leads_to_its_image(page):
    plot = page.locator(".scatter .plot")
    page.mouse.move(*(point := list(place_on(plot, plot.locator(".markers").last, 0))))
    name = plot.locator("output").text_content().partition(":")[0]
    page.mouse.click(*point)
    assert page.locator("#viewer h2").text_content() == name != ""
    page.keyboard.press("Escape")
    page.wait_for_function("() => !location.hash.includes('case')")


def test_the_worst_pair_shows_its_matches(page):
    page.get_by_role("button", name="HPatches sequences").click()
    page.locator("#explorer td button").first.click()
    assert page.locator("#viewer image").count() == 4
    assert page.locator("#viewer line").count() > 20


def test_the_picture_allowance_is_used_and_kept(root, tmp_path):
    sizes = []
    for megabytes in (0, 0.02):
        write_report({"runs": [root / "run"], "picture_megabytes": megabytes}, tmp_path)
        sizes.append((tmp_path / "report.html").stat().st_size)
    assert 14_000 < sizes[1] - sizes[0] <= 20_500


def test_a_phone_keeps_names_and_verdicts_in_view(visit):
    page = visit(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("#leaderboard .scroll").evaluate("(node) => node.scrollTo(500, 0)")
    for cells in ("#leaderboard td:first-child", "#headToHead td:nth-child(2)"):
        boxes = [each.bounding_box() for each in page.locator(cells).all()]
        assert all(box["x"] >= 0 and box["x"] + box["width"] <= 390 for box in boxes)
    assert page.evaluate("getComputedStyle(document.documentElement).backgroundColor") == "rgb(21, 24, 28)"


def test_printing_loses_no_column(visit):
    # A4 less its margins, in CSS pixels.
    page = visit(viewport={"width": 700, "height": 900})
    page.get_by_role("button", name="HPatches patches").click()
    headings = set(page.locator("th").all_text_contents())
    page.emulate_media(media="print")
    page.locator("#subsets table").nth(1).wait_for()
    assert set(page.locator("th").all_text_contents()) == headings
    assert (
        max(page.locator("th, td").evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().right)"))
        <= 700
    )


def test_no_sentence_describes_what_is_absent(visit, tmp_path):
    write_report(saliency.subset(metered("alone", 0.5), ["#0"]), tmp_path / "one")
    text = visit(tmp_path / "one").locator("main").text_content()
    assert not re.search("interval|†|bold|Head to head|picture", text)
    write_report(
        [saliency.subset(metered(each, 0.1 * len(each)), ["#0", "#1", "#2"]) for each in ("a", "better")],
        tmp_path / "few",
    )
    text = visit(tmp_path / "few").locator("main").text_content()
    assert "With only 3 images, no test can reach" in text
    assert "although the test fails: the test allows for one method winning on all 3 images by chance" in text
    assert "†" not in text
