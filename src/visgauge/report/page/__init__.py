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
_BYTES_OF_A_SCORE = 2


def page(boards: Sequence[Scores], looks: Mapping[Study, Mapping[str, Look]], picture_megabytes: float) -> bytes:
    """Each of `boards` is one dataset, and becomes a tab."""
    values = sum(len(board.methods) * _item_count(board) for board in boards)
    measures = max(_ITEM_SCORE_BYTES // (_BYTES_OF_A_SCORE * max(values, 1)), 1)
    item_scores = [board.study.item_scores(board.datasets[0]) for board in boards]
    tabs = [
        board_data(board, looks[board.study]) | item_data(board, scores, measures)
        for board, scores in zip(boards, item_scores, strict=True)
    ]

    # What one dataset leaves of its allowance goes to the larger ones after it.
    pictured = [place for place, board in enumerate(boards) if board.study.cases(board.datasets[0])]
    pictured.sort(key=lambda place: _item_count(boards[place]))
    allowance = int(1e6 * picture_megabytes)
    for done, place in enumerate(pictured):
        cases, spent = embedded(boards[place], item_scores[place], allowance // (len(pictured) - done))
        tabs[place] |= cases
        allowance -= spent

    # Each dataset has an element of its own, so that it is parsed only when its tab is opened.
    elements = [_json_element('class="board"', tab) for tab in tabs]
    elements.append(_json_element('id="titles"', [tab["title"] for tab in tabs]))
    folder = files(__package__)
    script = "\n".join(folder.joinpath("scripts", f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    template = folder.joinpath("page.html").read_text("utf-8")
    template = template.replace("/* style */", folder.joinpath("page.css").read_text("utf-8"))
    return template.replace("/* script */", script).replace("<!-- data -->", "\n".join(elements)).encode()


def _item_count(board: Scores) -> int:
    return len(board.study.result.datasets[board.datasets[0]].items)


def _json_element(attribute: str, data: object) -> str:
    # With no "<" in it, no name can end the element that holds it.
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f'<script {attribute} type="application/json">{text}</script>'
