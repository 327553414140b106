"""Arranging a result's scores in rows and columns."""

from dataclasses import dataclass, replace

from visgauge.results import ALL, AS_IS, Entry, Heading, Result, Score, count_names
from visgauge.results.benchmark import benchmark_of


@dataclass(frozen=True)
class Table:
    """Each row has a text for every key, then a score, or None, for every heading."""

    caption: str
    keys: list[str]
    headings: list[Heading]
    rows: list[tuple[list[str], list[Score | None]]]


def tables(result: Result) -> list[Table]:
    """For each dataset, the headline scores and then any breakdown."""
    benchmark = benchmark_of(result)
    if benchmark.compares_datasets:
        side_by_side = [replace(entry, method=entry.dataset) for entry in result.entries]
        table = _table(result, ", ".join(benchmark.qualifiers(result)), side_by_side, [ALL])
        return [replace(table, keys=["Dataset", *table.keys[1:]])]
    arranged = []
    for dataset in result.datasets.values():
        entries = result.entries_of(dataset.name)
        caption = caption_of(result, dataset.name)
        arranged.append(_table(result, caption, entries, [ALL]))
        if breakdown := benchmark.subsets(result, dataset):
            arranged.append(_table(result, f"{caption}, by subset", entries, breakdown))
    return [table for table in arranged if table.rows]


def caption_of(result: Result, name: str) -> str:
    dataset = result.datasets[name]
    facts = [benchmark_of(result).extent(result, dataset), *protocol_facts(result)]
    if result.settings.get(AS_IS):
        facts.append("input scored as it is")
    return f"{dataset.label}: {', '.join(facts)}"


def protocol_facts(result: Result) -> list[str]:
    return [f"{result.protocol} protocol", *benchmark_of(result).qualifiers(result)]


def _table(result: Result, caption: str, entries: list[Entry], subsets: list[str]) -> Table:
    """A breakdown repeats only those details of a method that every table must show."""
    is_headline = subsets == [ALL]
    benchmark = benchmark_of(result)
    flagged = [entry for entry in entries if is_headline or benchmark.caveat(entry)]
    details = list(dict.fromkeys(key for entry in flagged for key in benchmark.printed_details(entry)))
    tallies = count_names(entries)

    rows = []
    for entry in entries:
        by_subset: dict[str, dict[str, Score]] = {}
        for score in entry.scores:
            by_subset.setdefault(score.subset, {})[score.measure] = score
        # A method with no score at all still has its row.
        if not by_subset:
            by_subset[ALL] = {}
        own_details = benchmark.printed_details(entry)
        for subset in (each for each in subsets if each in by_subset):
            scores = by_subset[subset]
            counts = {name: f"{value:,.0f}" for score in scores.values() for name, value in score.details.items()}
            keys = [entry.method, *(str(own_details.get(detail, "-")) for detail in details)]
            if not is_headline:
                keys.append(subset)
            keys += [counts.get(name, "-") for name in tallies]
            rows.append((keys, [scores.get(measure) for measure in result.measures]))
    names = ["method", *details, *([] if is_headline else ["subset"]), *tallies]
    return Table(caption, [name.capitalize() for name in names], list(result.measures.values()), rows)
