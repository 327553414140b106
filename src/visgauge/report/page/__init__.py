"""The report as one HTML file that needs nothing else. Its script builds the page from embedded JSON."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files

from visgauge.report.looks import Look
from visgauge.report.page.boards import board_data
from visgauge.report.page.items import item_data
from visgauge.report.page.pictures import embedded
from visgauge.report.study import Study
from visgauge.report.tables.scores import Scores

# In the order in which they use each other.
_SCRIPTS = ("elements", "choices", "copying", "tables", "plots", "scores", "curves", "viewer", "items", "main")
# With the pictures' usual share, this keeps the page under 15 MB.
_ITEM_SCORE_BYTES = 4_000_000


def page(boards: Sequence[Scores], looks: Mapping[Study, Mapping[str, Look]], picture_megabytes: float) -> bytes:
    """Each of `boards` is one dataset, and becomes a tab."""
    values = sum(len(each.methods) * len(each.study.result.datasets[each.datasets[0]].items) for each in boards)
    measures = max(_ITEM_SCORE_BYTES // (2 * max(values, 1)), 1)
    showing = [each for each in boards if each.study.cases(each.datasets[0])]
    allowance = int(1e6 * picture_megabytes)

    data = {}
    # What one dataset leaves of its allowance goes to the larger ones after it.
    for board in sorted(boards, key=lambda each: len(each.study.result.datasets[each.datasets[0]].items)):
        study, [dataset] = board.study, board.datasets
        item_scores = study.item_scores(dataset)
        data[id(board)] = board_data(board, looks[study]) | item_data(board, item_scores, measures)
        if any(board is each for each in showing):
            cases, spent = embedded(board, item_scores, allowance // len(showing))
            data[id(board)] |= cases
            allowance -= spent
            showing = [each for each in showing if each is not board]

    # Each dataset is parsed only when its tab is opened. With no "<" in it, no name can end the element that holds it.
    elements = []
    for board in boards:
        text = json.dumps(data[id(board)], separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        elements.append(f'<script class="board" type="application/json">{text}</script>')
    titles = json.dumps([data[id(board)]["title"] for board in boards]).replace("<", "\\u003c")
    elements.append(f'<script id="titles" type="application/json">{titles}</script>')

    folder = files(__package__)
    script = "\n".join(folder.joinpath("scripts", f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    template = folder.joinpath("page.html").read_text("utf-8")
    template = template.replace("/* style */", folder.joinpath("page.css").read_text("utf-8"))
    return template.replace("/* script */", script).replace("<!-- data -->", "\n".join(elements)).encode()
