"""Arranging a result's scores in rows and columns."""

from dataclasses import dataclass, replace

from visgauge.results import AS_IS, Entry, Heading, Result
from visgauge.results.benchmark import benchmark_of


@dataclass(frozen=True)
class Table:
    """Each row has a text for every key, then a score, or None, for every heading."""

    caption: str
    keys: list[str]
    headings: list[Heading]
    rows: list[tuple[list[str], list[float | None]]]


def tables(result: Result) -> list[Table]:
    """For each dataset, the headline scores and then any breakdown."""
    benchmark = benchmark_of(result)
    if benchmark.compares_datasets:
        side_by_side = [replace(entry, method=entry.dataset) for entry in result.entries]
        table = _table(result, ", ".join(benchmark.qualifiers(result)), side_by_side, ["all"])
        return [replace(table, keys=["Dataset", *table.keys[1:]])]
    arranged = []
    for dataset in result.datasets.values():
        entries = result.entries_of(dataset.name)
        caption = caption_of(result, dataset.name)
        arranged.append(_table(result, caption, entries, ["all"]))
        if breakdown := benchmark.subsets(result, dataset):
            arranged.append(_table(result, f"{caption}, by subset", entries, breakdown))
    return [table for table in arranged if table.rows]


def caption_of(result: Result, name: str) -> str:
    dataset = result.datasets[name]
    facts = [benchmark_of(result).extent(result, dataset), *protocol_facts(result)]
    return f"{dataset.label}: {', '.join(facts)}"


def protocol_facts(result: Result) -> list[str]:
    facts = [f"{result.protocol} protocol", *benchmark_of(result).qualifiers(result)]
    if result.settings.get(AS_IS):
        facts.append("input scored as it is")
    return facts


def _table(result: Result, caption: str, entries: list[Entry], subsets: list[str]) -> Table:
    is_headline = subsets == ["all"]
    details = list(dict.fromkeys(key for entry in entries for key in entry.details)) if is_headline else []
    tallies = list(dict.fromkeys(name for entry in entries for score in entry.scores for name in score.details))
    rows = []
    for entry in entries:
        values = {(score.subset, score.measure): score.value for score in entry.scores}
        beside = {
            (score.subset, name): f"{value:,.0f}" for score in entry.scores for name, value in score.details.items()
        }
        own = dict.fromkeys([score.subset for score in entry.scores] or ["all"])
        for subset in filter(set(subsets).__contains__, own):
            keys = [str(entry.details.get(detail, "-")) for detail in details] if is_headline else [subset]
            keys += [beside.get((subset, name), "-") for name in tallies]
            rows.append(([entry.method, *keys], [values.get((subset, measure)) for measure in result.measures]))
    names = ["method", *(details if is_headline else ["subset"]), *tallies]
    return Table(caption, [name.capitalize() for name in names], list(result.measures.values()), rows)
