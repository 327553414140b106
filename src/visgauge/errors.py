"""The one error that bad input raises, and helpers that word messages."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

Value = TypeVar("Value")


class InputError(ValueError):
    """The input cannot be scored. The message names the file or argument, and the cause.

    Examples:
        >>> import visgauge
        >>> try:
        ...     visgauge.Result.load("nowhere")
        ... except visgauge.InputError as error:
        ...     print("nowhere" in str(error))
        True
    """


def refuse_implausible(findings: Iterable[str], *, as_is: bool) -> list[str]:
    """Refuse input that is well formed but almost surely a slip, unless it is to be scored `as_is`.

    Each finding says what was seen and how to mend it. With `as_is`, they come back as notes for the result.
    """
    found = list(findings)
    if found and not as_is:
        raise InputError("\n".join([*found, "If the input is as you meant it, pass --as-is (as_is=True in Python)."]))
    return [f"Scored as it is, although implausible. {finding}" for finding in found]


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put the name of a file or argument before the cause of any input fault in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None


def choose(kind: str, name: str, table: Mapping[str, Value]) -> Value:
    """Look a name up, suggesting the nearest one if it is mistyped."""
    if name in table:
        return table[name]
    folded = {key.lower(): key for key in table}
    nearest = get_close_matches(str(name).lower(), folded, n=1)
    suggestion = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    raise InputError(f"Unknown {kind} {name!r}.{suggestion} Choose from: {some_of(table, 40)}.")


def listed(names: str | Iterable[str]) -> list[str]:
    """The names in one string or several, each of which may hold many with commas between them."""
    texts = [names] if isinstance(names, str) else names
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def choose_several(kind: str, names: str | Iterable[str], table: Mapping[str, Value]) -> dict[str, Value]:
    """Look up a list of names, in any of the forms that `listed` takes."""
    chosen = {name: choose(kind, name, table) for name in listed(names)}
    if not chosen:
        raise InputError(f"No {kind} was named. Choose from: {', '.join(table)}.")
    return chosen


def some_of(names: Collection[object], limit: int = 5) -> str:
    """List the first few names, and count the rest."""
    shown = ", ".join(map(str, list(names)[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Spell out line breaks, terminal codes and undecodable bytes, all of which a file name can hold."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)
