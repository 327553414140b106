"""What a table says about itself: a caption of one sentence, and notes that explain its signs."""

from collections.abc import Iterator, Sequence

from visgauge.report.paper_file import TableOptions
from visgauge.report.study import Study
from visgauge.report.tables.grid import Text
from visgauge.report.tables.scores import SIGNIFICANT, Scores, is_fraction
from visgauge.results import QUOTED
from visgauge.results.printing import escape_latex
from visgauge.results.statistics import LEVEL
from visgauge.results.summaries import protocol_facts

QUOTED_SIGN = "*"
_CAVEAT_SIGNS = "‡§¶"
_PLACES = ("best", "second", "third", "fourth", "fifth", "sixth")
_MARK_WORDS = {"bold": "in bold", "underline": "underlined", "italic": "in italics"}


class Remarks:
    """What must be said of a table's methods, by signs beside them. `study` is the one that scored them."""

    def __init__(self, study: Study, methods: Sequence[str], datasets: Sequence[str]) -> None:
        self.study = study
        self.datasets = datasets
        self._entries = {
            method: [entry for name in datasets if (entry := study.entry(method, name))] for method in methods
        }
        everything = [entry for entries in self._entries.values() for entry in entries]
        # A caveat has the same sign in every table and figure.
        self._caveat_signs = {}
        used = set(map(study.benchmark.caveat, everything))
        for index, caveat in enumerate(dict.fromkeys(filter(None, map(study.benchmark.caveat, study.result.entries)))):
            repeats, place = divmod(index, len(_CAVEAT_SIGNS))
            if caveat in used:
                self._caveat_signs[caveat] = _CAVEAT_SIGNS[place] * (repeats + 1)
        self._sources = list(dict.fromkeys(each.details[QUOTED] for each in everything if QUOTED in each.details))

        measured = [study.benchmark.conditions(entry) for entry in everything if QUOTED not in entry.details]
        keys = dict.fromkeys(key for each in measured for key in each)
        # A condition that differs among the methods gets a column, and any other is said once.
        self.differing = [key for key in keys if len({each.get(key) for each in measured}) > 1]
        self.shared = {key: measured[0][key] for key in keys if key not in self.differing}

    def condition(self, method: str, key: str) -> str:
        texts = (self.study.benchmark.conditions(entry).get(key) for entry in self._entries[method])
        return " / ".join(dict.fromkeys(filter(None, texts)))

    def method_signs(self, method: str) -> str:
        entries = self._entries[method]
        caveats = dict.fromkeys(filter(None, map(self.study.benchmark.caveat, entries)))
        signs = "".join(self._caveat_signs[caveat] for caveat in caveats)
        return QUOTED_SIGN + signs if entries and all(QUOTED in each.details for each in entries) else signs

    def cell_sign(self, method: str, dataset: str) -> str:
        """A method that is quoted on only some datasets has the sign on those scores. So have ranks that use them."""
        quoted = [entry.dataset for entry in self._entries[method] if QUOTED in entry.details]
        if not quoted or len(quoted) == len(self._entries[method]):
            return ""
        return QUOTED_SIGN if dataset in quoted or dataset not in self.datasets else ""

    def notes(self) -> Iterator[Text]:
        if self._sources:
            sources = "; ".join(filter(None, self._sources))
            yield _note(
                f"Quoted from {sources.removesuffix('.')}." if sources else "Quoted, not scored here.", QUOTED_SIGN
            )
        for caveat, sign in self._caveat_signs.items():
            yield _note(f"{caveat[:1].upper()}{caveat[1:]}.", sign)


def caption_and_notes(scores: Scores, remarks: Remarks, options: TableOptions, subject: str) -> tuple[Text, list[Text]]:
    """With the user's own caption, what the usual one says moves to a note."""
    usual = _sentence(scores, remarks, subject)
    notes = [*remarks.notes(), *_statistics_notes(scores, options)]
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
    if remarks.shared:
        sentence += f" ({'; '.join(f'{key.lower()}: {text}' for key, text in remarks.shared.items())})"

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
        rival = study.label(scores.reference) if scores.reference else "the best"
        test = f"paired bootstrap over {units}s, Holm-corrected p < {LEVEL}"
        yield _note(f"Differs significantly from {rival} ({test}).", SIGNIFICANT)


def _note(words: str, sign: str = "") -> Text:
    return Text.of(words)._replace(signs=sign)


def _listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
