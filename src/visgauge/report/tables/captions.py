"""What a table says about itself: a caption of one sentence, and notes that explain its signs."""

from collections.abc import Iterator, Sequence

from visgauge.report.paper_file import TableOptions
from visgauge.report.remarks import Remarks
from visgauge.report.tables.grid import Text
from visgauge.report.tables.scores import SIGNIFICANT, Scores, is_fraction
from visgauge.results.markup import escape_latex
from visgauge.results.statistics import LEVEL
from visgauge.results.summaries import protocol_facts

_PLACES = ("best", "second", "third", "fourth", "fifth", "sixth")
_MARK_WORDS = {"bold": "in bold", "underline": "underlined", "italic": "in italics"}


def caption_and_notes(scores: Scores, remarks: Remarks, options: TableOptions, subject: str) -> tuple[Text, list[Text]]:
    """With the user's own caption, what the usual one says moves to a note."""
    usual = _sentence(scores, remarks, subject)
    notes = [*(_note(note.words, note.sign) for note in remarks.notes()), *_statistics_notes(scores, options)]
    if not (options.caption or options.latex_caption):
        return Text.of(usual), notes
    if options.protocol_note:
        notes.insert(0, _note(usual))
    plain = options.caption or usual
    return Text(plain, options.latex_caption or escape_latex(plain)), notes


def _sentence(scores: Scores, remarks: Remarks, subject: str) -> str:
    study = remarks.study
    if scores.is_percent and any(is_fraction(scores.study, column.measure) for column in scores.cells):
        subject += " (%)"
    places = []
    for name in remarks.datasets:
        dataset = study.result.datasets[name]
        label = study.dataset_label(name) if name in study.paper.datasets else dataset.label
        extent = study.benchmark.extent(study.result, dataset) if dataset.items else "quoted"
        places.append(f"{label.removesuffix(')')}, {extent})" if label.endswith(")") else f"{label} ({extent})")
    sentence = f"{subject} on {_listed(places)} under the {', '.join(protocol_facts(study.result))}"
    if shared := "; ".join(f"{key.lower()}: {text}" for key, text in remarks.shared.items()):
        sentence += f" (scored here with {shared})" if remarks.has_quotes else f" ({shared})"

    cells = [cell for column in scores.cells.values() for cell in column.values()]
    used = {cell.place: cell.mark for cell in cells if cell.mark and cell.place <= len(_PLACES)}
    marks = [f"{_PLACES[place - 1]} {_MARK_WORDS.get(mark, f'in {mark}')}" for place, mark in sorted(used.items())]
    return f"{sentence}; {', '.join(marks)}." if marks else f"{sentence}."


def _statistics_notes(scores: Scores, options: TableOptions) -> Iterator[Text]:
    study = scores.study
    deviating = {
        name for column in scores.cells.values() for name, cell in column.items() if cell.deviation is not None
    }
    overs = [
        f"{len(seeds)} seeds" if (seeds := study.options(method).seeds) else "repeated runs"
        for method in scores.methods
        if method in deviating
    ]
    if overs:
        yield _note(f"Mean ± standard deviation over {' or '.join(dict.fromkeys(overs))}.")
    units = next((each.unit_name for each in scores.statistics.values() if each), None)
    if units and options.intervals:
        yield _note(f"Brackets hold {1 - LEVEL:.0%} bootstrap intervals over {units}s.")
    if units and options.significance and len(scores.methods) > 1:
        rival = scores.rival()
        test = f"paired bootstrap over {units}s, Holm-corrected p < {LEVEL}"
        yield _note(f"Differs significantly from {rival} ({test}).", SIGNIFICANT)


def _note(words: str, sign: str = "") -> Text:
    return Text.of(words)._replace(signs=sign)


def _listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
