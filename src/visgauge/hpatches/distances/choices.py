"""Which distance each method of a call is scored by."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from visgauge.errors import InputError, choose, listed, some_of

DISTANCES = ("l2", "l1", "hamming")
# "hamming", "mine=hamming,theirs=l1", a list of such texts, or {"mine": "hamming"}.
GivenDistances: TypeAlias = str | Iterable[str] | Mapping[str, str] | None


def check_distance(distance: str) -> str:
    choose("distance", distance, dict.fromkeys(DISTANCES))
    return distance


def choose_distances(given: GivenDistances, known: Mapping[str, str | None]) -> dict[str, str | None]:
    """Each method's distance, or None where nobody has said. `known` has every method, with any distance of its own.

    A distance with a method's name always holds for that method. One without a name is for the methods that do not
    know theirs. If all of them know, it can only be meant to choose between l2 and l1, and does that.
    """
    return assign_distances(*parse_distances(given), known)


def assign_distances(
    general: str | None, named: Mapping[str, str], known: Mapping[str, str | None]
) -> dict[str, str | None]:
    for method in named:
        choose("method", method, known)
    others = {method: own for method, own in known.items() if method not in named}
    if general is None or not others:
        return {**known, **named}
    takers = [method for method, own in others.items() if own is None]
    if not takers:
        takers = [method for method, own in others.items() if (own == "hamming") == (general == "hamming")]
    if not takers:
        raise InputError(
            f"The distance {general} is for no method, since each knows its own: "
            f"{some_of([f'{method} has {own}' for method, own in others.items()])}. "
            f"To change one, name it, as in --distance {next(iter(others))}={general}."
        )
    return {**known, **dict.fromkeys(takers, general), **named}


def parse_distances(given: GivenDistances) -> tuple[str | None, dict[str, str]]:
    """The distance without a name, and those with one."""
    if isinstance(given, Mapping):
        return None, {str(method): check_distance(distance) for method, distance in given.items()}
    chosen: dict[str, str] = {}
    for text in listed(given or ()):
        method, _, distance = map(str.strip, text.rpartition("="))
        if chosen.setdefault(method, check_distance(distance)) != distance:
            raise InputError(
                f"Both {chosen[method]} and {distance} were given as the distance of {method or 'every method'}. "
                "Give each method one, as in --distance NAME=hamming."
            )
    return chosen.pop("", None), chosen
