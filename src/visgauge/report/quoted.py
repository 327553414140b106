"""Scores that are quoted from papers: the user's CSV files, and the published sets that a benchmark carries."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from visgauge._files.spreadsheets import read_rows
from visgauge.errors import InputError, blaming, choose, some_of
from visgauge.report.paper_file import Paper
from visgauge.results import ALL, QUOTED, Dataset, Entry, Result, Score
from visgauge.results.benchmark import benchmark_of

_GAPS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "na", "#n/a", "nan"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
# In these a comma cannot be separating thousands.
_DECIMAL_COMMA = re.compile(r"0?,\d+|\d+,(\d{1,2}|\d{4,})")
# The E-measure of a perfect map is a little above 1.
_LARGEST_FRACTION = 1.001


class _Quote(NamedTuple):
    benchmark: str
    method: str
    dataset: str
    measure: str
    subset: str
    value: float
    source: str
    where: str


def with_quoted(results: Sequence[Result], paper: Paper, base: Path) -> list[Result]:
    """Add the paper's quoted scores to the results, as entries that hold only scores."""
    published = {name: (each, path) for each in results for name, path in benchmark_of(each).published.items()}
    quotes = []
    for name in paper.quoted:
        if name in published and not (base / name).exists():
            with blaming(name):
                quotes += _published(*published[name])
        elif published and not Path(name).suffix and not (base / name).exists():
            choose("set of published scores", name, published)
        else:
            quotes += _from_file(base / name, results, paper)
    return [_joined(each, [quote for quote in quotes if quote.benchmark == each.benchmark]) for each in results]


def _published(result: Result, path: Path) -> list[_Quote]:
    """A method that the user has scored too gets a row of its own."""
    stored = json.loads(path.read_bytes())
    _check_protocol(stored["protocol"], result)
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


def _from_file(path: Path, results: Sequence[Result], paper: Paper) -> list[_Quote]:
    measures = {each.benchmark: benchmark_of(each).known_measures(each) for each in results}
    measure_names = _spellings({key: each.label for own in measures.values() for key, each in own.items()})
    quotes = []
    for line, cells in read_rows(path, ["method", "dataset", "measure", "value"], ["subset", "protocol", "source"]):
        where = f"{path}, line {line}"
        with blaming(where):
            if cells["value"].casefold() in _GAPS:
                continue
            if not cells["method"]:
                raise InputError("has no method")
            measure = _look_up("measure", cells["measure"], measure_names)
            result = next(each for each in results if measure in measures[each.benchmark])
            _check_protocol(cells["protocol"], result)
            # A dataset that no run has must be declared, since it could as well be a misspelling.
            labels = dict.fromkeys(result.datasets, "") | {
                key: each.label or "" for key, each in paper.datasets.items()
            }
            dataset = _look_up("dataset", cells["dataset"], _spellings(labels))
            subset = _look_up("subset", cells["subset"], _subsets(result)) if cells["subset"] else ALL
            value = _value(cells["value"], measure, benchmark_of(result).notation(result, measure).is_fraction)
        quotes.append(
            _Quote(result.benchmark, cells["method"], dataset, measure, subset, value, cells["source"], where)
        )
    return quotes


def _subsets(result: Result) -> dict[str, str]:
    names = [
        ALL,
        *benchmark_of(result).subset_labels,
        *(subset for each in result.entries for _, subset in each.values),
    ]
    return {name: name for name in names}


def _spellings(labels: Mapping[str, str]) -> dict[str, str]:
    return {label: key for key, label in labels.items() if label} | {key: key for key in labels}


def _look_up(kind: str, text: str, spellings: Mapping[str, str]) -> str:
    """Letter case is ignored where that leaves one meaning."""
    meanings = {key for spelling, key in spellings.items() if spelling.casefold() == text.casefold()}
    return meanings.pop() if len(meanings) == 1 else choose(kind, text, spellings)


def _check_protocol(quoted: str, result: Result) -> None:
    if quoted and quoted.casefold() not in (result.protocol.casefold(), benchmark_of(result).protocol_family(result)):
        raise InputError(
            f"the quoted protocol is {quoted}, but the runs were scored under {result.protocol}, so the numbers "
            f"cannot share a table. Score your methods with --protocol {quoted}."
        )


def _value(text: str, measure: str, is_fraction: bool) -> float:
    digits = text.removesuffix("%").strip()
    if _DECIMAL_COMMA.fullmatch(digits):
        digits = digits.replace(",", ".")
    if not _NUMBER.fullmatch(digits):
        raise InputError(f"the value {text!r} is not a plain number, such as 0.912 or 91.2%")
    value = Decimal(digits) / 100 if text.endswith("%") else Decimal(digits)
    if is_fraction and not -1 <= value <= _LARGEST_FRACTION:
        raise InputError(f"{measure} is a fraction, but the value is {text}. For a percentage, write {digits}%")
    if abs(value) > 10**15:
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

    entries = []
    for (method, dataset), own in by_entry.items():
        scores = [Score(each.measure, each.subset, each.value, 0) for each in own.values()]
        sources = "; ".join(dict.fromkeys(each.source for each in own.values() if each.source))
        entries.append(Entry(method, dataset, None, scores, details={QUOTED: sources}))
    known = benchmark_of(result).known_measures(result) if quotes else {}
    new = [quote.dataset for quote in quotes if quote.dataset not in result.datasets]
    return replace(
        result,
        measures=result.measures | {each.measure: known[each.measure] for each in quotes},
        datasets=result.datasets | {name: Dataset(name, name, None, "", []) for name in new},
        entries=[*result.entries, *entries],
    )
