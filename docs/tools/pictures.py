"""Make all of the manual's pictures again, and the outputs that its tutorials show: `make pictures`.

It needs pdfLaTeX, pdftoppm and Chromium.
"""

import shutil
import subprocess
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright
from steps import follow

DOCS = Path(__file__).resolve().parents[1]
DOTS_PER_INCH = 150
MARGIN = 12
# A page like CVPR's. The citations get their numbers without a bibliography.
PREAMBLE = r"""
\documentclass[twocolumn]{article}
\usepackage[textwidth=6.875in,textheight=8.875in,columnsep=0.375in]{geometry}
\usepackage{times,booktabs,xcolor,graphicx}
\pagestyle{empty}
\bibcite{ft}{1}\bibcite{hc}{2}\bibcite{gmr}{3}\bibcite{rbd}{4}
"""


def keep(name: str, picture: Image.Image) -> None:
    """Cut off the white margin, and save with a palette, which takes a third of the space."""
    picture = picture.convert("RGB")
    picture = ImageOps.expand(picture.crop(ImageOps.invert(picture).getbbox()), MARGIN, "white")
    reduced = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)
    reduced.save(DOCS / "pictures" / f"{name}.png", optimize=True)


def rendered(document: Path) -> Image.Image:
    command = ["pdftoppm", "-r", str(DOTS_PER_INCH), "-singlefile", document]
    return Image.open(BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))


def typeset(table: Path) -> Image.Image:
    (table.parent / "page.tex").write_text(rf"{PREAMBLE}\begin{{document}}\input{{{table.name}}}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "page.tex"]
    subprocess.run(command, cwd=table.parent, check=True, capture_output=True)
    page = rendered(table.parent / "page.pdf")
    return page.crop(ImageOps.invert(page).getbbox())


def side_by_side(left: Image.Image, right: Image.Image) -> Image.Image:
    size = left.width + 4 * MARGIN + right.width, max(left.height, right.height)
    both = Image.new("RGB", size, "white")
    both.paste(left, (0, (both.height - left.height) // 2))
    both.paste(right, (both.width - right.width, (both.height - right.height) // 2))
    return both


def followed(name: str, folder: Path) -> None:
    """Follow a page, and put what was printed in place of each output that it shows, to the same number of lines."""
    page = DOCS / name
    text = page.read_text(encoding="utf-8")
    for shown, printed in follow(page, folder):
        text = text.replace(shown, "".join(printed.splitlines(keepends=True)[: shown.count("\n")]), 1)
    page.write_text(text, encoding="utf-8")


def saliency_tutorial(folder: Path) -> None:
    followed("tutorial-saliency.md", folder)
    report = folder / "report"
    keep(
        "readme", side_by_side(typeset(report / "saliency-Large-table.tex"), rendered(report / "saliency-Large-pr.pdf"))
    )
    keep("saliency-table", typeset(folder / "paper/main.tex"))
    keep("saliency-curves", rendered(folder / "paper/curves.pdf"))
    keep("saliency-examples", rendered(folder / "paper/examples.pdf"))
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 820, "height": 1400})
        page.goto(f"{(report / 'report.html').as_uri()}#tab=1&1.case=3&1.shown=3-4")
        viewer = page.locator("#viewer")
        viewer.get_by_text("false,").nth(1).wait_for()
        keep("case", Image.open(BytesIO(viewer.screenshot())))


def hpatches_tutorial(folder: Path) -> None:
    followed("tutorial-hpatches.md", folder)
    keep("hpatches-patches", Image.open(folder / "drawn/v_astronaut/patches.png"))
    keep("hpatches-matches", rendered(folder / "drawn/matches/matches-sift.pdf"))
    for table in ("patches", "sequences"):
        keep(f"hpatches-{table}-table", typeset(folder / f"paper/{table}.tex"))


def gallery(folder: Path) -> None:
    shutil.copy(DOCS / "gallery/make_runs.py", folder)
    followed("gallery.md", folder)
    for figure in sorted(folder.glob("paper/*/*.pdf")):
        keep(f"gallery-{figure.stem}", rendered(figure))
    for table in sorted(folder.glob("paper/*/*.tex")):
        keep(f"gallery-{table.stem}", typeset(table))


if __name__ == "__main__":
    for draw in (saliency_tutorial, hpatches_tutorial, gallery):
        with TemporaryDirectory() as scratch:
            draw(Path(scratch))
