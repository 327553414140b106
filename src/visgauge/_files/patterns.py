"""Patterns: paths with fields, such as `maps/{method}/{dataset}/{image}.png`, and `*` for what does not matter.

A field or a `*` stays within one folder's or file's name. `{{`, `}}` and `{*}` are those characters themselves.
"""

import os
import re
import shlex
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from string import Formatter
from typing import NamedTuple, TypeAlias

from visgauge._files.images import SUFFIXES
from visgauge._files.paths import PathLike
from visgauge._files.trees import Tree, suffixes_like
from visgauge.errors import InputError, blaming, choose

Places: TypeAlias = PathLike | Iterable[PathLike] | Mapping[str, PathLike]
Fields: TypeAlias = dict[str, str]
# For some fields, a test of whether a value is one that is sought.
Known: TypeAlias = Mapping[str, Callable[[str], bool]]

FIELDS = ("dataset", "method", "group", "image")
ANY_SUFFIX = ".*"
_ANYTHING = "*"
# Where a name can be cut in several ways, these take as little as they can, and the other fields as much.
_MODEST = ("method", _ANYTHING)


class _Piece(NamedTuple):
    """Some text, and the field or `*` that follows it, if any."""

    text: str
    field: str | None


class Match(NamedTuple):
    """The files in one folder that fit a pattern with the same `fields`, and what `{image}` is in each.

    `base` is the folder in which the groups or images begin.
    """

    base: Path
    folder: Path
    fields: Fields
    images: list[str]
    files: list[str]


@dataclass(frozen=True)
class Pattern:
    text: str

    def __str__(self) -> str:
        """The pattern as a shell takes it."""
        return shlex.quote(self.text)

    @cached_property
    def parts(self) -> tuple[str, ...]:
        return Path(self.text).parts

    @cached_property
    def fields(self) -> set[str]:
        return {field for part in self.parts for field in _fields(part)} - {_ANYTHING}

    @cached_property
    def root(self) -> Path:
        """The folder before the first field or `*`."""
        return Path(*(_literal(part) for part in self.parts[: self._fixed]))

    @cached_property
    def _fixed(self) -> int:
        return next((index for index, part in enumerate(self.parts) if _fields(part)), len(self.parts))

    def fixed_folders(self) -> Path:
        """The path that is left without the parts that vary."""
        return Path(*(_literal(part) for part in self.parts[:-1] if not _fields(part)))

    def folders(self, tree: Tree, known: Known) -> Iterator[tuple[Path, Fields]]:
        """The folders that fit the whole pattern."""
        for _, folder, fields in _descend(tree, self.root, self.parts[self._fixed :], {}, known, None):
            yield folder, fields

    def matches(self, tree: Tree, known: Known, groups: Container[str] | None = None) -> Iterator[Match]:
        """The pictures that fit, in any group's folder or only in those of `groups`.

        If the last part has no extension and no field, the folders of that name fit.
        """
        *inner, last = self.parts[self._fixed :]
        stem, suffixes = _split_suffix(last)
        for base, folder, fields in _descend(tree, self.root, inner, {}, known, None):
            if groups is not None and "group" in fields and fields["group"] not in groups:
                continue
            if stem != last or _fields(last):
                yield from _files(tree, Match(base or folder, folder, fields, [], []), stem, suffixes, known)
            elif _literal(last) in tree[folder].folders:
                yield Match(base or folder, folder, fields, [fields["image"]], [_literal(last)])


class Place(NamedTuple):
    """An argument: a folder or a pattern of files, and the names that the user gave to what it holds."""

    where: Path | Pattern
    names: Fields

    @property
    def root(self) -> Path:
        return self.where.root if isinstance(self.where, Pattern) else self.where


def common_base(matches: Iterable[Match]) -> Path:
    return Path(os.path.commonpath({match.base for match in matches}))


def escaped(path: PathLike) -> str:
    """A path as the text of a pattern that only it fits."""
    return os.fspath(path).replace("{", "{{").replace("}", "}}").replace("*", "{*}")


def given_places(
    given: Places, subject: str, fields: Sequence[str], tree: Tree, known: Known, notes: list[str]
) -> list[Place]:
    """The distinct folders and patterns of files among some arguments, each of which may be `NAME=PATH`.

    A name is that of the field `subject`. A pattern of folders stands for each folder that fits it.
    """
    places: dict[tuple[object, ...], Place] = {}
    files = []
    for name, text in _named(given):
        names = {} if name is None else {subject: name}
        if os.path.isfile(text):
            files.append(text)
            continue
        found = [Place(Path(text), names)]
        if not os.path.isdir(text):
            with blaming(text):
                found = _expanded(_checked(text, [field for field in fields if field not in names]), names, tree, known)
        for place in found:
            if isinstance(place.where, Pattern):
                places.setdefault((place.where, name), place)
            elif place.where.name != "__MACOSX":
                places.setdefault((os.path.abspath(place.where), name), place)
    if not places:
        raise InputError(f"{files[0]}: is a file; pass the folder that holds it" if files else "No folder was given.")
    # A shell's * also passes stray files.
    notes += [f"{path} is not a folder and was left out." for path in files]
    return list(places.values())


def _named(given: Places) -> Iterator[tuple[str | None, str]]:
    named: list[tuple[str | None, str]]
    if isinstance(given, Mapping):
        named = [(str(name), os.fspath(path)) for name, path in given.items()]
    else:
        named = [_split_name(os.fspath(path)) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    for name, text in named:
        if not text or (name is not None and not name.strip()):
            raise InputError(
                f"'{name or ''}={text}' lacks a name or a path." if name is not None else "A path is empty."
            )
        # No shell expands a ~ that is quoted, or that follows NAME=.
        yield name, text if os.path.exists(text) else os.path.expanduser(text)


def _split_name(text: str) -> tuple[str | None, str]:
    """A path that exists is never split, and nor is a pattern such as `lr=0.1/{image}.png` whose root does."""
    start = re.split(r"[{*]", text)[0]
    if "=" not in start or os.path.exists(text):
        return None, text
    if start != text and "=" in os.path.dirname(start) and os.path.isdir(os.path.dirname(start)):
        return None, text
    cuts = [(text[:index], text[index + 1 :]) for index, character in enumerate(start) if character == "="]
    name, path = next((cut for cut in cuts if os.path.exists(cut[1])), cuts[0])
    if os.sep in name and start != text and os.path.isdir(os.path.dirname(name)):
        return None, text
    return name, path


def _checked(text: str, fields: Sequence[str]) -> Pattern:
    pattern = Pattern(text)
    if "**" in text:
        raise InputError("a * stands for one folder, so write one for each level in place of **")
    for field in sorted(pattern.fields):
        choose("field", field, dict.fromkeys(FIELDS))
        if field not in fields:
            raise InputError(f"cannot have {{{field}}} here, only {', '.join(f'{{{each}}}' for each in fields)}")
    if not pattern.root.is_dir():
        raise InputError("no such folder" if pattern.root == Path(text) else f"there is no folder {pattern.root}")
    return pattern


def _expanded(pattern: Pattern, names: Fields, tree: Tree, known: Known) -> list[Place]:
    *folders, last = pattern.parts
    if "image" in pattern.fields:
        return [Place(pattern, names)]
    if _split_suffix(last)[0] != last:
        if last.count("*") - last.endswith(ANY_SUFFIX) != 1:
            raise InputError("a pattern of files needs {image}, where each image's name stands")
        return [Place(Pattern(os.path.join(*folders, last.replace("*", "{image}", 1))), names)]
    if "group" in pattern.fields:
        return [Place(Pattern(os.path.join(pattern.text, "{image}" + ANY_SUFFIX)), names)]
    if places := [Place(folder, names | fields) for folder, fields in pattern.folders(tree, known)]:
        return places
    raise InputError("no folder fits this pattern")


@lru_cache(4096)
def _pieces(part: str) -> tuple[_Piece, ...]:
    pieces = []
    try:
        parsed = list(Formatter().parse(part))
    except ValueError:
        raise InputError("no such folder; as a pattern, it has a brace that is not part of a field") from None
    for text, field, format_spec, conversion in parsed:
        *before, last = text.split("*")
        pieces += [_Piece(each, _ANYTHING) for each in before]
        if format_spec or conversion:
            raise InputError(f"a field takes no format: write {{{field}}}")
        pieces.append(_Piece(last + "*", None) if field == "*" else _Piece(last, field))
    return tuple(pieces)


def _fields(part: str) -> list[str]:
    return [piece.field for piece in _pieces(part) if piece.field is not None]


def _literal(part: str) -> str:
    return "".join(piece.text for piece in _pieces(part))


def _split_suffix(part: str) -> tuple[str, tuple[str, ...]]:
    """A file's part without its extension, and the extensions that fit. With none written, all pictures do."""
    stem, dot, suffix = part.rpartition(".")
    if dot + suffix == ANY_SUFFIX:
        return stem, SUFFIXES
    if (dot + suffix).lower() in SUFFIXES:
        return stem, suffixes_like(dot + suffix)
    return part, SUFFIXES


def _descend(
    tree: Tree, folder: Path, parts: Sequence[str], fields: Fields, known: Known, base: Path | None
) -> Iterator[tuple[Path | None, Path, Fields]]:
    if not parts:
        yield base, folder, fields
        return
    if base is None and {"group", "image"} & set(_fields(parts[0])):
        base = folder
    for name in tree[folder].folders:
        if (more := _best_cut(_pieces(parts[0]), name, fields, known)) is not None:
            yield from _descend(tree, folder / name, parts[1:], more, known, base)


def _files(tree: Tree, empty: Match, stem: str, suffixes: tuple[str, ...], known: Known) -> Iterable[Match]:
    content = tree[empty.folder]
    pieces = _pieces(stem)
    if _fields(stem) == ["image"] and "image" not in empty.fields:
        if stem == "{image}" and all(suffix.lower() in suffixes for suffix in content.suffixes):
            # The usual case: every picture fits.
            return [empty._replace(images=content.stems, files=content.files)] if content.files else []
        head, tail = (_literal(side) for side in stem.split("{image}"))
        named = [
            (name, file)
            for name, file in content.ending_in(tail)
            if name.startswith(head) and len(name) > len(head) + len(tail) and file.lower().endswith(suffixes)
        ]
        images = [name[len(head) : len(name) - len(tail)] for name, _ in named]
        return [empty._replace(images=images, files=[file for _, file in named])] if named else []
    matches: dict[tuple[str, ...], Match] = {}
    for name, file in zip(content.stems, content.files, strict=True):
        if not file.lower().endswith(suffixes) or (fields := _best_cut(pieces, name, empty.fields, known)) is None:
            continue
        others = fields.copy()
        image = others.pop("image")
        if (match := matches.get(key := tuple(others.values()))) is None:
            match = Match(empty.base, empty.folder, others, [], [])
            matches[key] = match
        match.images.append(image)
        match.files.append(file)
    return matches.values()


def _best_cut(pieces: Sequence[_Piece], name: str, fields: Fields, known: Known) -> Fields | None:
    """The first way to cut a name into fields that gives only known values; or else the first way of all."""
    first = None
    for cut in _cuts(pieces, name, fields):
        for field, is_known in known.items():
            if field in cut and field not in fields and not is_known(cut[field]):
                break
        else:
            return cut
        if first is None:
            first = cut
    return first


def _cuts(pieces: Sequence[_Piece], name: str, fields: Fields) -> Iterator[Fields]:
    if not pieces:
        if not name:
            yield fields
        return
    text, field = pieces[0]
    rest = pieces[1:]
    if field in fields:
        text += fields[field]
        field = None
    if not name.startswith(text):
        return
    name = name[len(text) :]
    if field is None:
        yield from _cuts(rest, name, fields)
        return
    ends = [len(name)]
    if rest:
        ends = [found.start() for found in _starts(rest[0].text).finditer(name)]
    for end in ends if field in _MODEST else reversed(ends):
        if field == _ANYTHING:
            yield from _cuts(rest, name[end:], fields)
        elif end:
            yield from _cuts(rest, name[end:], {**fields, field: name[:end]})


@lru_cache(256)
def _starts(text: str) -> re.Pattern[str]:
    return re.compile(f"(?={re.escape(text)})")
