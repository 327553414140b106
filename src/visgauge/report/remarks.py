"""What must be said of some methods wherever their scores are shown: in tables, in figures and on the page."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from visgauge.report.study import Study
from visgauge.results import AS_IS, INPUT, QUOTED, UNCHECKED, Entry

_QUOTED_SIGN = "*"
_CAVEAT_SIGNS = "‡§¶"
_AS_IS_CAVEAT = "input scored as it is (--as-is), though it may be implausible"
# For a method that was scored without a condition that others have.
_USUAL_CONDITION = "default"


class Note(NamedTuple):
    sign: str
    words: str


class Remarks:
    """Signs beside the methods, and the conditions under which they were scored.

    Attributes:
        differing: The conditions in which the scored methods differ.
        shared: The other conditions, with their one text.
        has_quotes: Whether any score is quoted. The conditions say nothing of those.
    """

    def __init__(
        self,
        study: Study,
        methods: Sequence[str],
        datasets: Sequence[str],
        shown: Container[tuple[str, str]] | None = None,
    ) -> None:
        """`shown` holds the pairs of a method and a dataset that count, if not all do."""
        self.study = study
        self.datasets = datasets
        self._entries: dict[str, list[Entry]] = {}
        for method in methods:
            own = [dataset for dataset in datasets if shown is None or (method, dataset) in shown]
            self._entries[method] = [entry for dataset in own for entry in study.members(method, dataset)]
        everything = [entry for entries in self._entries.values() for entry in entries]
        self._sources = list(dict.fromkeys(each.details[QUOTED] for each in everything if QUOTED in each.details))
        self.has_quotes = bool(self._sources)

        # A caveat has the same sign in every table and figure.
        self._caveat_signs = {}
        used = self._caveats(everything)
        for index, caveat in enumerate(self._caveats(study.scored.entries)):
            repeats, place = divmod(index, len(_CAVEAT_SIGNS))
            if caveat in used:
                self._caveat_signs[caveat] = _CAVEAT_SIGNS[place] * (repeats + 1)

        conditions = [study.benchmark.conditions(entry) for entry in _scored(everything)]
        keys = dict.fromkeys(key for each in conditions for key in each)
        self.differing = [key for key in keys if len({each.get(key) for each in conditions}) > 1]
        self.shared = {key: conditions[0][key] for key in keys if key not in self.differing}

    def _caveats(self, entries: Iterable[Entry]) -> list[str]:
        caveats = []
        for entry in _scored(entries):
            if caveat := self.study.benchmark.caveat(entry):
                caveats.append(caveat)
            if self.study.scored.settings.get(AS_IS) and entry.details.get(INPUT, UNCHECKED) == UNCHECKED:
                caveats.append(_AS_IS_CAVEAT)
        return list(dict.fromkeys(caveats))

    def condition(self, method: str, key: str) -> str:
        """It is empty for a quoted method, of which nothing is known."""
        conditions = map(self.study.benchmark.conditions, _scored(self._entries[method]))
        return " / ".join(dict.fromkeys(each.get(key, _USUAL_CONDITION) for each in conditions))

    def method_signs(self, method: str) -> str:
        entries = self._entries[method]
        signs = "".join(self._caveat_signs[caveat] for caveat in self._caveats(entries))
        return _QUOTED_SIGN + signs if entries and not _scored(entries) else signs

    def cell_sign(self, method: str, dataset: str | None) -> str:
        """A method that is only partly quoted has the sign on those scores. No dataset stands for all together."""
        entries = self._entries[method]
        is_quoted = any(QUOTED in entry.details for entry in entries if dataset in (entry.dataset, None))
        return _QUOTED_SIGN if is_quoted and _scored(entries) else ""

    def name(self, method: str) -> str:
        """For where there are no cells, so that the name must carry every sign."""
        return self.study.label(method) + self.cell_sign(method, None) + self.method_signs(method)

    def notes(self) -> list[Note]:
        notes = [Note(sign, f"{text[:1].upper()}{text[1:]}.") for text, sign in self._caveat_signs.items()]
        if not self.has_quotes:
            return notes
        sources = "; ".join(filter(None, self._sources)).removesuffix(".")
        return [Note(_QUOTED_SIGN, f"Quoted from {sources}." if sources else "Quoted, not scored here."), *notes]

    def differences(self) -> list[str]:
        """For where there are no columns: a sentence for each condition in which the methods differ."""
        sentences = []
        for key in self.differing:
            bearers: dict[str, list[str]] = {}
            for method in self._entries:
                text, label = self.condition(method, key), self.study.label(method)
                if text not in ("", _USUAL_CONDITION) and text not in label:
                    bearers.setdefault(text, []).append(label)
            if parts := [f"{text} for {', '.join(labels)}" for text, labels in bearers.items()]:
                sentences.append(f"{key}: {'; '.join(parts)}.")
        return sentences


def _scored(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if QUOTED not in entry.details]
