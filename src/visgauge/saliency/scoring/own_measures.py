"""Keeping a user's own measures and curves in a result, which stores no code.

Each image's terms are stored with its counts. A function that reduces them is stored by name: Visgauge's are always
known, and the user's own are known in a program that has used their protocol.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.results import Result
from visgauge.saliency.counts import Counts
from visgauge.saliency.measures import Curve, Measure, Term
from visgauge.saliency.protocols import PROTOCOLS, Protocol, stored_protocol
from visgauge.saliency.scoring.averaging import batches, term_values

# Each function that reduces terms is named after a definition that uses it.
_reducers: dict[str, Callable[..., Array]] = {
    f"{protocol.name} {kind} {name}": each.reduce
    for protocol in PROTOCOLS.values()
    for kind, table in (("measures", protocol.available), ("curves", protocol.curves))
    for name, each in table.items()
}
_PUBLISHED_REDUCERS = {reducer: name for name, reducer in reversed(_reducers.items())}


@dataclass(frozen=True)
class _StoredTerm:
    key: str

    def __call__(self, counts: Counts) -> Array:
        return counts.records[self.key]


def settings_of(protocol: Protocol) -> dict[str, Any]:
    """What a result stores of its protocol, beside the name."""
    settings: dict[str, Any] = dict(protocol.settings)
    nearest, own = _departures(protocol)
    for kind, definitions in own.items():
        for name, definition in definitions.items():
            reducer = _PUBLISHED_REDUCERS.get(definition.reduce, f"{protocol.name} {kind} {name}")
            _reducers[reducer] = definition.reduce
            settings["definitions"] = nearest.name
            settings.setdefault(kind, {})[name] = {"terms": len(definition.terms), "reduce": reducer}
    return settings


def own_terms(protocol: Protocol, per_item: Mapping[str, Array]) -> dict[str, Array]:
    """The per-image arrays to store for the measures and curves that no published protocol has."""
    _, own = _departures(protocol)
    own["own_measures"] = {name: each for name, each in own["own_measures"].items() if name in protocol.measures}
    terms = {
        _key(kind, name, index): term
        for kind, definitions in own.items()
        for name, definition in definitions.items()
        for index, term in enumerate(definition.terms)
    }
    if not terms:
        return {}
    positions = np.arange(len(per_item["histogram"]))
    parts = [term_values(terms.values(), per_item, protocol.stretch, batch) for batch in batches(positions)]
    return {key: np.concatenate([part[term] for part in parts]) for key, term in terms.items()}


def unknown_measures(result: Result) -> list[str]:
    """The measures whose scores cannot be computed again, since this program lacks the function that reduces them."""
    own = result.settings.get("own_measures", {})
    return [name for name in result.measures if name in own and own[name]["reduce"] not in _reducers]


def protocol_of(result: Result, measures: Iterable[str] | None = None) -> Protocol:
    """The protocol of a result, with the result's measures or some of them."""
    names = list(result.measures if measures is None else measures)
    if unknown := [name for name in unknown_measures(result) if name in names]:
        raise InputError(
            f"{' and '.join(unknown)} cannot be computed again: a result does not store the code of your own `reduce`. "
            f"Score something under the protocol {result.protocol} first, in the same program."
        )
    own_measures, own_curves = (result.settings.get(kind, {}) for kind in ("own_measures", "own_curves"))
    if not own_measures and not own_curves:
        return stored_protocol(result.protocol, result.settings, names)

    def stored(kind: str, name: str) -> tuple[tuple[Term, ...], Callable[..., Array]]:
        description = result.settings[kind][name]
        terms = tuple(_StoredTerm(_key(kind, name, index)) for index in range(description["terms"]))
        return terms, _reducers[description["reduce"]]

    nearest = PROTOCOLS[result.settings["definitions"]]
    chosen = {
        name: Measure(name, "", *stored("own_measures", name)) if name in own_measures else nearest.available[name]
        for name in names
    }
    curves = {name: each for name, each in nearest.curves.items() if name not in own_curves}
    curves |= {
        name: Curve(*stored("own_curves", name)) for name, each in own_curves.items() if each["reduce"] in _reducers
    }
    return Protocol(result.protocol, result.settings["stretch"], chosen, curves)


def _departures(protocol: Protocol) -> tuple[Protocol, dict[str, dict[str, Measure | Curve]]]:
    """The published protocol that is most like this one, and the definitions that it does not share."""

    def departing_from(published: Protocol) -> dict[str, dict[str, Measure | Curve]]:
        measures = protocol.available.items()
        return {
            "own_measures": {name: each for name, each in measures if published.available.get(name) != each},
            "own_curves": {name: each for name, each in protocol.curves.items() if published.curves.get(name) != each},
        }

    nearest = min(PROTOCOLS.values(), key=lambda published: sum(map(len, departing_from(published).values())))
    return nearest, departing_from(nearest)


def _key(kind: str, name: str, index: int) -> str:
    return f"{kind} {name} {index}"
