"""Scores that are quoted from papers: the user's CSV files, and the published sets that a benchmark carries."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from visgauge._files.spreadsheets import read_rows
from visgauge.errors import InputError, blaming, choose, some_of
from visgauge.report.paper_file import Paper
from visgauge.results import ALL, QUOTED, Dataset, Entry, Result, Score, count_names
from visgauge.results.benchmark import LARGEST_FRACTION, benchmark_of

_GAPS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na", "#n/a", "nan"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
# In these a comma cannot be separating thousands.
_DECIMAL_COMMA = re.compile(r"0?,\d+|\d+,(\d{1,2}|\d{4,})")
_LARGEST_VALUE = 10**15
# By benchmark, the protocols of its runs.
_Protocols = Mapping[str, Sequence[str]]


class _Quote(NamedTuple):
    benchmark: str
    method: str
    dataset: str
    measure: str
    subset: str
    value: float
    source: str
    where: str


def with_quoted(results: Sequence[Result], protocols: _Protocols, paper: Paper, base: Path) -> list[Result]:
    """Add the paper's quoted scores to the results, as entries that hold only scores."""
    published = {name: (each, path) for each in results for name, path in benchmark_of(each).published.items()}
    quotes = []
    for name in paper.quoted:
        if name in published and not (base / name).exists():
            with blaming(name):
                quotes += _published(*published[name], protocols)
        elif published and not Path(name).suffix and not (base / name).exists():
            choose("set of published scores", name, published)
        else:
            quotes += _from_file(base / name, results, protocols, paper)
    return [_joined(each, [quote for quote in quotes if quote.benchmark == each.benchmark]) for each in results]


def _published(result: Result, path: Path, protocols: _Protocols) -> list[_Quote]:
    """A method that the user has scored too gets a row of its own."""
    stored = json.loads(path.read_bytes())
    _check_protocol(stored["protocol"], protocols[result.benchmark])
    fitting = [
        each
        for each in result.datasets.values()
        if each.details.get("official") and stored.get("dataset", each.name) == each.name
    ]
    if not fitting:
        labels = some_of([each.label for each in result.datasets.values()])
        raise InputError(f"these scores are for {stored['scope']}, so they cannot stand beside runs on {labels}")
    own = set(result.methods())
    return [
        _Quote(
            benchmark=result.benchmark,
            method=f"{method} (published)" if method in own else method,
            dataset=dataset.name,
            measure=measure,
            subset=subset,
            value=value,
            source=stored["source"],
            where=path.stem,
        )
        for dataset in fitting
        for method, by_subset in stored["scores"].items()
        for subset, values in by_subset.items()
        for measure, value in zip(stored["measures"], values, strict=True)
    ]


def _from_file(path: Path, results: Sequence[Result], protocols: _Protocols, paper: Paper) -> list[_Quote]:
    vocabularies = [_Vocabulary(result, paper) for result in results]
    measures = {spelling: key for each in vocabularies for spelling, key in each.measures.items()}
    quotes = []
    for line, cells in read_rows(path, ["method", "dataset", "measure", "value"], ["subset", "protocol", "source"]):
        if cells["value"].casefold() in _GAPS:
            continue
        where = f"{path}, line {line}"
        with blaming(where):
            # Names that are pasted from a PDF may have other kinds of space.
            if not (method := " ".join(cells["method"].split())):
                raise InputError("has no method")
            measure = _look_up("measure", cells["measure"], measures)
            known = next(each for each in vocabularies if measure in each.measures)
            _check_protocol(cells["protocol"], protocols[known.benchmark])
            dataset = _look_up("dataset", cells["dataset"], known.datasets)
            subset = _look_up("subset", cells["subset"] or ALL, known.subsets)
            value = _value(cells["value"], measure, measure in known.fractions)
        quotes.append(_Quote(known.benchmark, method, dataset, measure, subset, value, cells["source"], where))
    return quotes


class _Vocabulary:
    """What a file may call one result's measures, datasets and subsets: their names, or what tables show."""

    def __init__(self, result: Result, paper: Paper) -> None:
        benchmark = benchmark_of(result)
        headings = benchmark.known_measures(result)
        self.benchmark = result.benchmark
        self.fractions = {name for name in headings if benchmark.notation(result, name).is_fraction}
        counts = dict.fromkeys(count_names(result.entries), "")
        self.measures = _spellings(counts | {name: heading.label for name, heading in headings.items()})
        # A dataset that no run has must be declared, since it could as well be a misspelling.
        declared = {name: options.label or "" for name, options in paper.datasets.items()}
        self.datasets = _spellings(dict.fromkeys(result.datasets, "") | declared)
        scored = dict.fromkeys([ALL, *(score.subset for entry in result.entries for score in entry.scores)], "")
        self.subsets = _spellings(scored | dict(benchmark.subset_labels))


def _spellings(labels: Mapping[str, str]) -> dict[str, str]:
    return {label: key for key, label in labels.items() if label} | {key: key for key in labels}


def _look_up(kind: str, text: str, spellings: Mapping[str, str]) -> str:
    """Letter case is ignored where that leaves one meaning."""
    meanings = {key for spelling, key in spellings.items() if spelling.casefold() == text.casefold()}
    return meanings.pop() if len(meanings) == 1 else choose(kind, text, spellings)


def _check_protocol(quoted: str, scored: Sequence[str]) -> None:
    if quoted and quoted.casefold() not in map(str.casefold, scored):
        raise InputError(
            f"the quoted protocol is {quoted}, but the runs were scored under {some_of(scored)}, so the numbers "
            f"cannot share a table. Score your methods under {quoted} too."
        )


def _value(text: str, measure: str, is_fraction: bool) -> float:
    digits = text.removesuffix("%").strip()
    if _DECIMAL_COMMA.fullmatch(digits):
        digits = digits.replace(",", ".")
    if not _NUMBER.fullmatch(digits):
        raise InputError(f"the value {text!r} is not a plain number, such as 0.912 or 91.2%")
    value = Decimal(digits) / 100 if text.endswith("%") else Decimal(digits)
    if is_fraction and not -1 <= value <= LARGEST_FRACTION:
        raise InputError(f"{measure} is a fraction, but the value is {text}. For a percentage, write {digits}%")
    if abs(value) > _LARGEST_VALUE:
        raise InputError(f"the value {text} is too large for a score")
    return float(value)


def _joined(result: Result, quotes: Sequence[_Quote]) -> Result:
    scored = {(entry.method, entry.dataset) for entry in result.entries}
    by_entry: dict[tuple[str, str], dict[tuple[str, str], _Quote]] = {}
    for quote in quotes:
        if (quote.method, quote.dataset) in scored:
            raise InputError(
                f"{quote.where}: {quote.method} on {quote.dataset} is in a run too. Remove the quoted score, or give "
                f"it another name, such as {quote.method} (paper)."
            )
        first = by_entry.setdefault((quote.method, quote.dataset), {}).setdefault((quote.measure, quote.subset), quote)
        if first.value != quote.value:
            raise InputError(
                f"{quote.where}: {quote.measure} of {quote.method} on {quote.dataset} is {quote.value}, "
                f"but it is {first.value} at {first.where}."
            )

    if not quotes:
        return result
    benchmark = benchmark_of(result)
    known = benchmark.known_measures(result)
    new = [quote.dataset for quote in quotes if quote.dataset not in result.datasets]
    return replace(
        result,
        # Conditions that are in a protocol's name, such as a budget, are those of the runs alone.
        protocol=benchmark.protocol_family(result),
        measures=result.measures | {each.measure: known[each.measure] for each in quotes if each.measure in known},
        datasets=result.datasets | {name: Dataset(name, name, None, "", []) for name in new},
        entries=[*result.entries, *(_entry(list(own.values()), known) for own in by_entry.values())],
    )


def _entry(quotes: Sequence[_Quote], measures: Container[str]) -> Entry:
    """One method on one dataset. What is no measure is a count, which stands beside the scores of its subset."""
    counts = [quote for quote in quotes if quote.measure not in measures]
    scores = []
    for quote in quotes:
        if quote.measure in measures:
            beside = {count.measure: count.value for count in counts if count.subset == quote.subset}
            scores.append(Score(quote.measure, quote.subset, quote.value, 0, beside))
    for count in counts:
        if all(score.subset != count.subset for score in scores):
            raise InputError(f"{count.where}: {count.measure} needs a score of {count.method} on the same subset")
    sources = "; ".join(dict.fromkeys(quote.source for quote in quotes if quote.source))
    return Entry(quotes[0].method, quotes[0].dataset, None, scores, details={QUOTED: sources})
