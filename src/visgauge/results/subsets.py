"""Rescoring a result on some of its items."""

from collections.abc import Iterable
from dataclasses import replace

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.results import Result, fingerprint
from visgauge.results.benchmark import benchmark_of


def subset(result: Result, names: str | Iterable[str], dataset: str | None = None) -> Result:
    """Recompute every score and curve on some items of one dataset, or groups of them, without reading any file.

    Args:
        result: Scores of any benchmark.
        names: The items, such as images, or the groups, such as videos.
        dataset: Which dataset, if the result has several.

    Examples:
        >>> import numpy as np, visgauge
        >>> meter = visgauge.saliency.Meter(measures="mae")
        >>> meter.update([np.tri(8), np.eye(8)], [np.tri(8), np.tri(8)], ids=["right", "wrong"])
        >>> visgauge.subset(meter.result(), ["right"]).scores()
        {'mae': 0.0}
    """
    benchmark, whole = benchmark_of(result), result.dataset(dataset)
    wanted = [names] if isinstance(names, str) else list(map(str, names))
    if groups := benchmark.groups(result, whole):
        members: dict[str, list[str]] = {}
        for item, number in zip(whole.items, groups.numbers.tolist(), strict=True):
            members.setdefault(groups.names[number], []).append(item)
        wanted = [item for name in wanted for item in members.get(name, [name])]
    chosen = whole.positions(wanted)

    def taken(per_item: dict[str, Array]) -> dict[str, Array]:
        return {name: values[chosen] for name, values in per_item.items()}

    part = replace(
        whole,
        label=f"{whole.label} (subset)",
        fingerprint=fingerprint([whole.fingerprint, *sorted(wanted)]),
        items=wanted,
        per_item=taken(whole.per_item),
    )
    entries = []
    for entry in result.entries_of(whole.name):
        if not entry.per_item:
            raise InputError(f"{entry.method} has only its scores on all of {whole.name}, so it has none on a subset.")
        entries.append(replace(entry, per_item=taken(entry.per_item)))
    return benchmark.summarise(replace(result, datasets={part.name: part}, entries=entries))
