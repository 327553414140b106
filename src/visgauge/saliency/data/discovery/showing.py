"""The patterns that a search used, as a user would write them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from visgauge._files.patterns import Pattern, escaped
from visgauge.saliency.data.discovery import names
from visgauge.saliency.data.discovery.masks import Index, Used
from visgauge.saliency.data.discovery.pairing import Naming
from visgauge.saliency.data.discovery.words import meaning


class _Shown(NamedTuple):
    text: str
    dataset: str
    method: str


def shown_patterns(indices: Sequence[Index]) -> dict[str, list[str]]:
    """The patterns of the masks, maps and photos. Those that differ only by dataset or method are shown as one."""
    shown: dict[str, list[_Shown]] = {"Masks": [], "Maps": [], "Photos": []}
    for index in indices:
        # So that {image} is the same in all of them, it is only what every kind of file has.
        head = max((used.lacking.head for used in index.used), key=len, default="")
        tail = max((used.lacking.tail for used in index.used), key=len, default="")
        kinds = [("Masks", Used(pattern, Naming())) for pattern in index.patterns]
        kinds += [("Maps" if used.method else "Photos", used) for used in index.used]
        for kind, used in kinds:
            around = Naming(head.removeprefix(used.lacking.head), tail.removesuffix(used.lacking.tail), "")
            text = used.pattern.text.replace("{image}", str(around))
            shown[kind].append(_Shown(text, _spelling(text, index), used.method))
    return {kind: _merged(own) for kind, own in shown.items() if own}


def _spelling(text: str, index: Index) -> str:
    spellings = (each for part in reversed(Path(text).parts) for each in (meaning(part).rest, part))
    return next((each for each in spellings if names.key(each) in index.spellings), index.dataset.name)


def _merged(shown: Sequence[_Shown]) -> list[str]:
    texts = _with_field([each.text for each in shown], "{dataset}", [each.dataset for each in shown])
    texts = _with_field(texts, "{method}", [each.method for each in shown])
    return [str(Pattern(text)) for text in dict.fromkeys(texts)]


def _with_field(texts: Sequence[str], field: str, values: Sequence[str]) -> list[str]:
    """Put a field in place of its value, wherever that makes several patterns one."""
    wider = [
        re.sub(rf"(?<![^\W_]|{{){re.escape(escaped(value))}(?![^\W_])", field, text) if value else text
        for text, value in zip(texts, values, strict=True)
    ]
    stands_for = defaultdict(set)
    for general, text in zip(wider, texts, strict=True):
        stands_for[general].add(text)
    return [general if len(stands_for[general]) > 1 else text for general, text in zip(wider, texts, strict=True)]
