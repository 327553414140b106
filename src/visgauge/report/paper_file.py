"""The paper file: which runs, methods, tables and figures go into a paper."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct, inspect, structs

from visgauge.errors import InputError, blaming, choose
from visgauge.results import Result
from visgauge.results.statistics import DRAWS

# The kind of table, and the kind of figure, that no benchmark needs to define.
SCORES, EXAMPLES = "scores", "examples"

Names: TypeAlias = Annotated[list[str], Meta(min_length=1)]
Decimals: TypeAlias = Annotated[int, Meta(ge=0, le=10)]
Inches: TypeAlias = Annotated[float, Meta(ge=1, le=30)]
Finite: TypeAlias = Annotated[float, Meta(ge=-1e9, le=1e9)]
Text: TypeAlias = Annotated[str, Meta(pattern=r"\S")]
Mark: TypeAlias = Literal["bold", "underline", "italic", "red", "green", "blue"]


class Named(Struct, kw_only=True, omit_defaults=True):
    """`label` is text, everywhere. `latex` takes its place in LaTeX, and is not escaped."""

    label: Text | None = None
    latex: Text | None = None


class MethodOptions(Named, kw_only=True):
    group: Text | None = None
    info: dict[str, bool | int | float | str] = {}
    seeds: Annotated[list[str], Meta(min_length=2)] | None = None
    highlight: bool = False
    colour: Annotated[str, Meta(pattern="^#[0-9A-Fa-f]{6}$")] | None = None


class MeasureOptions(Named, kw_only=True):
    decimals: Decimals | None = None


class Choice(Struct, kw_only=True, omit_defaults=True):
    """What tables and figures both choose from the runs. A list that is left out means the usual ones."""

    benchmark: str | None = None
    methods: Names | None = None
    datasets: Names | None = None


class TableOptions(Choice, kw_only=True):
    kind: str = SCORES
    measures: Names | None = None
    subsets: Names | None = None
    info: list[str] | None = None
    names: bool = True
    decimals: Decimals | None = None
    percent: bool | None = None
    transpose: bool = False
    marks: list[Mark] | Mark | Literal["none"] | bool = True
    significance: bool = False
    intervals: bool = False
    caption: Text | None = None
    latex_caption: Text | None = None
    protocol_note: bool = True


class FigureOptions(Choice, kw_only=True):
    kind: str | None = None
    title: Text | None = None
    columns: Annotated[int, Meta(ge=1, le=12)] | None = None
    width: Literal["column", "page"] | Inches | None = None
    x_range: tuple[Finite, Finite] | None = None
    y_range: tuple[Finite, Finite] | None = None
    images: Names | Literal["spread", "gains", "losses"] = "spread"
    count: Annotated[int, Meta(ge=1, le=50)] = 4


class Paper(Struct, kw_only=True, omit_defaults=True):
    # Folders; or, from Python, results too.
    runs: Annotated[list[Any], Meta(min_length=1)]
    quoted: list[str] = []
    images: str | None = None
    order: list[str] = []
    records: bool = False
    draws: int = DRAWS
    seed: Annotated[int, Meta(ge=0)] = 0
    picture_megabytes: Annotated[float, Meta(ge=0, le=300)] = 3.0
    # As in CVPR, ICCV and most other two-column styles.
    page_width: Inches = 6.875
    column_width: Inches = 3.25
    methods: dict[str, MethodOptions] = {}
    datasets: dict[str, Named] = {}
    measures: dict[str, MeasureOptions] = {}
    subsets: dict[str, Named] = {}
    tables: dict[str, TableOptions] = {}
    figures: dict[str, FigureOptions] = {}


def read_paper(path: Path) -> Paper:
    with blaming(path):
        try:
            return as_paper(tomllib.loads(path.read_text("utf-8-sig")))
        except UnicodeDecodeError:
            raise InputError("is not UTF-8 text; save it as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"is not TOML: {error}. If that is LaTeX, put it in 'single quotes'.") from None


def as_paper(given: Mapping[str, Any]) -> Paper:
    _check_keys(given, inspect.type_info(Paper), [])
    try:
        paper = msgspec.convert(dict(given), Paper)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    if odd := [run for run in paper.runs if not isinstance(run, str | os.PathLike | Result)]:
        raise InputError(f"`runs` takes folders in quotes, not {odd[0]!r}")
    for place, text in _latex_texts(paper):
        if not text.isprintable():
            raise InputError(f"{place} has a backslash that TOML took for an escape. Put LaTeX in 'single quotes'.")
        unescaped = re.sub(r"\\.", "", text)
        if unescaped.count("{") != unescaped.count("}"):
            raise InputError(f"{place} has a brace without its partner, so the table would not compile.")
    return paper


def overridden(paper: Paper, **options: object) -> Paper:
    """With those of the options that were given, which are checked as the file's keys are."""
    given = {key: value for key, value in options.items() if value is not None}
    checked = as_paper({"runs": paper.runs, **given})
    return structs.replace(paper, **{key: getattr(checked, key) for key in given})


def _check_keys(given: Any, expected: inspect.Type, place: list[str]) -> None:
    """msgspec would name neither the table in which a fault lies, nor the key that was probably meant."""
    if not isinstance(given, Mapping):
        return
    if isinstance(expected, inspect.DictType):
        for name, value in given.items():
            _check_keys(value, expected.value_type, [*place, name])
    elif isinstance(expected, inspect.StructType):
        fields = {each.name: each.type for each in expected.fields}
        with blaming(f"[{'.'.join(place)}]" if place else "at the top"):
            for key in given:
                choose("key", key, fields)
            if place:
                _check_values(given, expected)
        for key, value in given.items():
            _check_keys(value, fields[key], [*place, key])


def _check_values(given: Mapping[str, Any], expected: inspect.StructType) -> None:
    try:
        msgspec.convert(given, expected.cls)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None


def _latex_texts(paper: Paper) -> Iterator[tuple[str, str]]:
    """In double quotes, the start of "\\textbf" is a tab and that of "\\bf" a backspace."""
    sections: list[Mapping[str, Named]] = [paper.methods, paper.datasets, paper.measures, paper.subsets]
    for section in sections:
        for name, options in section.items():
            yield f"The latex of {name}", options.latex or ""
    for name, table in paper.tables.items():
        yield f"The latex_caption of {name}", (table.latex_caption or "").replace("\n", " ")


def paper_text(paper: Paper) -> str:
    import tomli_w

    return tomli_w.dumps(msgspec.to_builtins(paper), indent=2)
