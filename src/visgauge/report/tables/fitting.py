"""Fitting a table to the page. Its type is never smaller than 7 pt: a table that would need that is split."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from visgauge.report.tables.widths import width

_POINTS_IN_AN_INCH = 72.27
_SIZES = (9, 8, 7)
# The space between two columns, in points: the least that is comfortable, the least that can be read, and the most.
# That is in Computer Modern. Times is narrower, and so has about 2 points more.
_COMFORTABLE_GAP, _LEAST_GAP, WIDEST_GAP = 5.0, 1.5, 12.0
# What is left of a page's height, in points, after a caption and notes.
_HEIGHT = 540
LINE_SPACING = 1.2
# A name that is wider than this share of the line wraps.
_WIDEST_KEY = 0.4


class Content(NamedTuple):
    """A table's cells as LaTeX: the columns that name the rows, each score column's cells, and its headings."""

    keys: Sequence[Sequence[str]]
    cells: Sequence[Sequence[str]]
    headings: Sequence[tuple[str, ...]]
    # The innermost headings, without their arrows.
    bare_headings: Sequence[str]
    lines: int


class Fit(NamedTuple):
    """`blocks` are the score columns of each tabular. `gap` is the space that there is between two columns."""

    size: int
    is_wide: bool
    has_arrows_below: bool
    blocks: list[range]
    gap: float
    # For each key column, the width at which it wraps, if it must.
    wrapping: list[float | None]
    lines_on_a_page: int


def fit(content: Content, column_inches: float, page_inches: float) -> Fit:
    """The first way that fits, from a roomy table in one column to a tight one across the page."""
    column, page = column_inches * _POINTS_IN_AN_INCH, page_inches * _POINTS_IN_AN_INCH
    everything = [range(len(content.cells))]
    measured = {size: _Widths(content, size, page) for size in _SIZES}
    for line in (column, page):
        for size in _SIZES:
            is_short_enough = content.lines * size * LINE_SPACING <= _HEIGHT or size == _SIZES[-1]
            if is_short_enough and measured[size].gap(everything[0], line, False) >= _COMFORTABLE_GAP:
                return measured[size].fit(everything, line, line > column, False)

    smallest = measured[_SIZES[-1]]
    for has_arrows_below in (False, True):
        if smallest.gap(everything[0], page, has_arrows_below) >= _LEAST_GAP:
            return smallest.fit(everything, page, page > column, has_arrows_below)
    return _split(content, measured, page, page > column)


def _split(content: Content, measured: Mapping[int, "_Widths"], line: float, is_wide: bool) -> Fit:
    """As few blocks as the smallest type allows, in the largest type that those blocks then allow."""
    smallest = measured[_SIZES[-1]]
    blocks = _blocks(content, smallest, line, has_arrows_below=False)
    tighter = _blocks(content, smallest, line, has_arrows_below=True)
    if len(tighter) < len(blocks):
        return smallest.fit(tighter, line, is_wide, has_arrows_below=True)
    for size, widths in measured.items():
        is_short_enough = len(blocks) * content.lines * size * LINE_SPACING <= _HEIGHT
        if is_short_enough and all(widths.gap(block, line, False) >= _COMFORTABLE_GAP for block in blocks):
            return widths.fit(blocks, line, is_wide, has_arrows_below=False)
    return smallest.fit(blocks, line, is_wide, has_arrows_below=False)


class _Widths:
    def __init__(self, content: Content, size: int, page: float) -> None:
        self._content = content
        self._size = size
        natural = [max(width(text, size) for text in set(column)) for column in content.keys]
        widest = _WIDEST_KEY * page / max(sum(each > _WIDEST_KEY * page / 2 for each in natural), 1)
        self._wrapping = [widest if each > widest else None for each in natural]
        rows = zip(*content.keys, strict=True)
        is_wrapped = any(self._wrapping)
        self._more_lines = (
            sum(math.ceil(max(width(text, size) for text in row) / widest) - 1 for row in rows) if is_wrapped else 0
        )
        self._keys = sum(min(each, widest) for each in natural)
        self._cells = [max(width(text, size) for text in set(column)) for column in content.cells]

    def gap(self, block: range, line: float, has_arrows_below: bool) -> float:
        """The space that is left between two columns, if these score columns fill the line."""
        headings = self._content.headings
        total = self._keys
        for outer, members in groupby(block, lambda index: headings[index][:-1]):
            widths = []
            for index in members:
                heading = self._content.bare_headings[index] if has_arrows_below else headings[index][-1]
                widths.append(max(self._cells[index], width(heading, self._size)))
            spanning = width(outer[-1], self._size) - _LEAST_GAP * (len(widths) - 1) if outer else 0
            total += max(sum(widths), spanning)
        return (line - total) / (len(self._content.keys) + len(block) - 1)

    def fit(self, blocks: list[range], line: float, is_wide: bool, has_arrows_below: bool) -> Fit:
        gap = min(self.gap(block, line, has_arrows_below) for block in blocks)
        # Rows whose names wrap take more than their share of the page.
        share = self._content.lines / (self._content.lines + self._more_lines)
        lines = int(share * _HEIGHT / (self._size * LINE_SPACING))
        return Fit(self._size, is_wide, has_arrows_below, blocks, gap, self._wrapping, lines)


def _blocks(content: Content, widths: _Widths, line: float, has_arrows_below: bool) -> list[range]:
    """As few blocks as fit, about equally wide, with the columns under one heading together where that can be."""

    def fits(block: range) -> bool:
        return widths.gap(block, line, has_arrows_below) >= _LEAST_GAP

    def pieces(block: range, level: int) -> Iterator[range]:
        for _, members in groupby(block, lambda index: content.headings[index][: level + 1]):
            indices = list(members)
            piece = range(indices[0], indices[-1] + 1)
            if fits(piece):
                yield piece
            elif level + 1 < len(content.headings[0]):
                yield from pieces(piece, level + 1)
            else:
                yield from (range(index, index + 1) for index in piece)

    def packed(most: int) -> list[range]:
        blocks = whole[:1]
        for piece in whole[1:]:
            joined = range(blocks[-1].start, piece.stop)
            if len(joined) <= most and fits(joined):
                blocks[-1] = joined
            else:
                blocks.append(piece)
        return blocks

    whole = list(pieces(range(len(content.cells)), 0))
    greedy = packed(len(content.cells))
    evened = map(packed, range(len(content.cells) // len(greedy), max(map(len, greedy)) + 1))
    return next((blocks for blocks in evened if len(blocks) == len(greedy)), greedy)
