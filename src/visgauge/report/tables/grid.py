"""A table as it is printed, whatever the format: headings, rows of marked numbers, a caption and notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from visgauge.report.paper_file import Named
from visgauge.results.markup import escape_latex


class Text(NamedTuple):
    """Words, as text and as LaTeX. `arrow` is 1 if higher is better, and -1 if lower is. `signs` point to notes."""

    plain: str
    latex: str
    arrow: int = 0
    signs: str = ""
    is_bold: bool = False

    @classmethod
    def of(cls, words: str, named: Named | None = None, latex: str = "") -> "Text":
        """The user's `label` and `latex` win over the usual `words` and `latex`."""
        named = named or Named()
        if named.label:
            words, latex = named.label, ""
        return cls(words, named.latex or latex or escape_latex(words))

    def __str__(self) -> str:
        return self.plain + self.signs + {1: " ↑", -1: " ↓", 0: ""}[self.arrow]


TICK = Text("✓", r"\checkmark")
BLANK = Text("", "")


class Cell(NamedTuple):
    """One score. Its numbers are unrounded, and in the table's unit. `place` is 1 for the best, and 0 if unranked."""

    value: float
    decimals: int
    deviation: float | None = None
    interval: tuple[float, float] | None = None
    place: int = 0
    mark: str = ""
    signs: str = ""

    def printed(self, number: float | None = None) -> str:
        """Every number is rounded here and nowhere else, and none prints as minus zero."""
        return f"{self.value if number is None else number:z.{self.decimals}f}"


class Row(NamedTuple):
    """`cells` has None for a gap. A rule goes above a row whose `section` differs from the one before."""

    keys: Sequence[Text]
    cells: Sequence[Cell | Text | None]
    section: object = None
    title: Text | None = None
    # Whether the keys are a path of headings, whose outer ones need not be repeated.
    is_nested: bool = False


@dataclass(frozen=True)
class Grid:
    """Each of `columns` is a path of headings, the outermost first. `keys` head the columns that name the rows."""

    name: str
    caption: Text
    notes: Sequence[Text]
    keys: Sequence[Text]
    columns: Sequence[tuple[Text, ...]]
    rows: Sequence[Row]

    def flat_headings(self) -> list[str]:
        return [" ".join(str(text) for text in path if text.plain) for path in self.columns]
