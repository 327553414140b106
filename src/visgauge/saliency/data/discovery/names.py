"""The names of datasets: which spellings mean the same one, and which names are those of published datasets."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import TypeAlias

from visgauge.errors import InputError

Aliases: TypeAlias = str | Iterable[str] | Mapping[str, str]

# What the published archives unpack to, by key.
_ARCHIVES = {
    "cod10kv2": "COD10K",
    "cod10kv3": "COD10K",
    "camov10cviu2019": "CAMO",
    "msra10kimgsgt": "MSRA10K",
    "thur15000": "THUR15K",
    "1obj": "SED1",
    "2obj": "SED2",
    "weizmannsegdb1obj": "SED1",
    "weizmannsegdb2obj": "SED2",
}
_SHORT_FORMS = {"pascal": "pascals", "colondb": "cvccolondb", "clinicdb": "cvcclinicdb"}
# These lists only stop a guess: no dataset has to be in them. Names that methods have too, such as DES, are left out.
_GROUPED = re.compile(
    r"thur(15k)?|davis(20)?(1[67])?|davsod\w*|fbms(59)?|visal|segtrack(v[12])?|segv2|vos|uvsd|moca|cad2016|sunseg"
    r"|youtubeobjects|coca|cosod3k|cosal2015|icoseg|msrc"
)
_FLAT = re.compile(
    r"e?cssd|duts(te|tr)?|duto(mron)?|hkuis|pascals|sod|sed[12]|msra(b|\d+k?)|judddb|soc([a-z]{2})?|uhrsd(te|tr)?"
    r"|dis(5k|vd|tr|te\d?)|e?orssd|ors4199|cod10k|camo|chameleon|nc4k|kvasir(seg)?|etis(larib\w*)?|endoscene"
    r"|cvc(colondb|clinicdb|300|612|t)|nju(2k|d|2000)|nlpr|stereo?(1000|797)?|sip|lfsd|rgbd135|dut(lf|rgbd)|redwebs"
    r"|vt(821|1000|5000)"
)
_EDITION = re.compile(r"[-_ ](te|test\w*|v\d+)$|(?<=davis)[-_ ]?(20)?1[67]$", re.IGNORECASE)


def _letters(name: str) -> str:
    return re.sub(r"[-_ .]", "", unicodedata.normalize("NFC", name).casefold())


def usual_name(name: str) -> str:
    """The name that papers use for what an archive calls `name`."""
    return _ARCHIVES.get(_letters(name), name)


@lru_cache(2**16)
def key(name: str) -> str:
    """The same for two spellings that differ in letter case or punctuation, or as an archive's does."""
    letters = _letters(usual_name(name))
    return _SHORT_FORMS.get(letters, letters)


@lru_cache(2**16)
def is_published(name: str) -> bool:
    return has_groups(name) or any(_FLAT.fullmatch(key(each)) for each in (name, _EDITION.sub("", name)))


def has_groups(name: str) -> bool:
    """Whether this is a published dataset of videos, or of groups of images."""
    return bool(_GROUPED.fullmatch(key(_EDITION.sub("", name))))


def is_short_for(short: str, name: str) -> bool:
    """Whether `name` only adds "test" or a version, as DUTS-TE does to DUTS."""
    return key(short) == key(_EDITION.sub("", name))


def starts_with(name: str, start: str) -> bool:
    """Whether whole words at the start of `name` are `start`, as in SOC-AC and SOC."""
    return any(key(name[: cut.start()]) == key(start) for cut in re.finditer(r"[-_ ]", name))


def nearest(name: str, names: Sequence[str]) -> str:
    return get_close_matches(name, names, n=1, cutoff=0)[0]


class Spellings:
    """The user's other spellings of datasets, each given as "OTHER=NAME"."""

    def __init__(self, aliases: Aliases | None = None) -> None:
        if isinstance(aliases, Mapping):
            pairs = list(aliases.items())
        else:
            texts = [aliases] if isinstance(aliases, str) else aliases or []
            pairs = [text.partition("=")[::2] for text in texts]
        self._names: dict[str, str] = {}
        for other, name in pairs:
            if not other or not name:
                raise InputError(f"An alias is written OTHER=NAME, as in DUT-O=DUT-OMRON, not {other or name!r}.")
            if self._names.setdefault(key(other), name) != name:
                raise InputError(f"{other} cannot be an alias of both {self._names[key(other)]} and {name}.")

    def name(self, spelling: str) -> str:
        return self._names.get(key(spelling), usual_name(spelling))

    def others(self, keys: Container[str]) -> set[str]:
        """The keys of the aliases of a dataset that has these keys."""
        return {other for other, name in self._names.items() if key(name) in keys}

    def targets(self) -> list[str]:
        return list(self._names.values())
