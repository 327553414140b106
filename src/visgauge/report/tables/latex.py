"""A grid as LaTeX, ready for `\\input`. It needs booktabs, and xcolor if the best are coloured."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from visgauge.report.tables.fitting import LINE_SPACING, WIDEST_GAP, Content, Fit, fit
from visgauge.report.tables.grid import BLANK, TICK, Cell, Grid, Row, Text
from visgauge.report.tables.widths import SMALL_SIZE, breakable, small, width, wrapped

_MARKS = {
    "bold": r"\textbf",
    "underline": r"\underline",
    "italic": r"\textit",
    "red": r"\textcolor{red}",
    "green": r"\textcolor{green!50!black}",
    "blue": r"\textcolor{blue}",
}
_SIGNS = {"*": "*", "†": r"\dagger", "‡": r"\ddagger", "§": r"\mathsection", "¶": r"\mathparagraph"}
_ARROWS = {1: r"$\uparrow$", -1: r"$\downarrow$", 0: ""}
# On each side of a cell, in points. It is a little less than there is room for.
_PADDING = WIDEST_GAP / 2 - 0.1
# In points.
_WIDEST_HEADING = 120
# Its rules take about as much height as this many lines.
_RULE_LINES = 2


def latex(grid: Grid, column_inches: float, page_inches: float) -> str:
    grid = replace(grid, columns=[tuple(map(_short_enough, path)) for path in grid.columns])
    rows = list(_without_repeats(grid.rows))
    header_lines = len(grid.columns[0]) + _RULE_LINES
    content = Content(
        keys=[[text_latex(key), *(text_latex(row.keys[place]) for row in rows)] for place, key in enumerate(grid.keys)],
        cells=[[_cell(row.cells[place], signs) for row in rows] for place, signs in enumerate(_widest_signs(grid))],
        headings=[tuple(map(text_latex, path)) for path in grid.columns],
        bare_headings=[text_latex(path[-1]._replace(arrow=0)) for path in grid.columns],
        lines=header_lines + _lines(rows),
    )
    fitted = fit(content, column_inches, page_inches)

    floats: list[list[str]] = []
    room = 0
    for block in fitted.blocks:
        for part in _pages(grid.rows, max(fitted.lines_on_a_page - header_lines, 1)):
            if header_lines + _lines(part) > room:
                floats.append([])
                room = fitted.lines_on_a_page
            else:
                floats[-1].append(r"\par\medskip")
            floats[-1] += _tabular(grid, part, block, fitted)
            room -= header_lines + _lines(part)
    body = "\n".join(line for number, each in enumerate(floats) for line in _float(grid, each, fitted, number))
    packages = "booktabs,xcolor" if r"\textcolor" in body else "booktabs"
    return f"% Needs \\usepackage{{{packages}}}\n{body}\n"


def document(tables: Sequence[str], column_inches: float, page_inches: float) -> str:
    """Some tables as a document that compiles as it is, on a page as wide as the paper's."""
    is_two_column = 2 * column_inches <= page_inches
    preamble = [
        rf"\documentclass{'[twocolumn]' if is_two_column else ''}{{article}}",
        rf"\usepackage[paperwidth={page_inches + 1.6:g}in,paperheight=11in,margin=0.8in]{{geometry}}",
        r"\usepackage{amssymb,booktabs,xcolor}",
        r"\begin{document}",
    ]
    return "\n".join([*preamble, "\\clearpage\n".join(tables) + r"\end{document}", ""])


def _short_enough(heading: Text) -> Text:
    if width(heading.latex, SMALL_SIZE) <= _WIDEST_HEADING:
        return heading
    return heading._replace(latex=wrapped(heading.latex, _WIDEST_HEADING))


def _float(grid: Grid, tabulars: Sequence[str], fitted: Fit, number: int) -> Iterator[str]:
    environment = "table*" if fitted.is_wide else "table"
    yield rf"\begin{{{environment}}}[tp]"
    yield r"\centering"
    if number:
        yield rf"\caption{{Table~\ref{{tab:{grid.name}}}, continued.}}"
    else:
        yield rf"\caption{{{grid.caption.latex}}}"
        yield rf"\label{{tab:{grid.name}}}"
    yield r"\vspace{5pt}"
    yield _font(fitted.size)
    # The usual bold is wider, so its digits would not line up with the others.
    yield r"\renewcommand{\bfseries}{\fontseries{b}\selectfont}"
    if any(TICK.latex in line for line in tabulars):
        # This is the tick of amssymb, which the paper need not load.
        yield r"\providecommand{\checkmark}{{\usefont{U}{msa}{m}{n}X}}"
    padding = 0 if _fills_line(fitted) else _PADDING
    yield rf"\setlength{{\tabcolsep}}{{{padding:g}pt}}"
    # Notes are as wide as the table, which only LaTeX can measure.
    is_measured = grid.notes and len(fitted.blocks) == 1 and not _fills_line(fitted)
    if is_measured:
        yield from [r"\sbox0{%", *tabulars[:-1], tabulars[-1] + r"}\usebox0"]
    else:
        yield from tabulars
    if grid.notes:
        measure = r"\wd0" if is_measured else r"\linewidth"
        notes = " ".join(map(note_latex, grid.notes))
        yield rf"\par\smallskip\parbox{{{measure}}}{{{_font(SMALL_SIZE)}\raggedright {notes}\par}}"
    yield rf"\end{{{environment}}}"


def _font(size: int) -> str:
    return rf"\fontsize{{{size}}}{{{size * LINE_SPACING:.1f}}}\selectfont"


def _fills_line(fitted: Fit) -> bool:
    """LaTeX then shares out the space that there really is, in whatever font the paper has."""
    return fitted.gap < WIDEST_GAP


def _tabular(grid: Grid, rows: Sequence[Row], block: range, fitted: Fit) -> Iterator[str]:
    keys = ""
    for place, wrapping in enumerate(fitted.wrapping):
        if wrapping:
            keys += f"p{{{wrapping:.0f}pt}}"
        elif any(row.keys[place].latex == TICK.latex for row in grid.rows):
            keys += "c"
        else:
            keys += "l"
    columns = keys + "".join(_alignment(grid, place) for place in block)
    if _fills_line(fitted):
        yield rf"\begin{{tabular*}}{{\linewidth}}{{@{{\extracolsep{{\fill}}}}{columns}}}"
    else:
        yield rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}"
    yield r"\toprule"
    signs = _widest_signs(grid)
    yield from _header(grid, block, fitted)
    for _, section in groupby(_without_repeats(rows), lambda row: row.section):
        members = list(section)
        yield r"\midrule"
        if title := members[0].title:
            yield rf"\multicolumn{{{len(grid.keys) + len(block)}}}{{@{{}}l}}{{\textit{{{title.latex}}}}} \\"
        for row in members:
            names = map(_key, row.keys, fitted.wrapping)
            yield _line([*names, *(_cell(row.cells[place], signs[place]) for place in block)])
    yield r"\bottomrule"
    yield r"\end{tabular*}" if _fills_line(fitted) else r"\end{tabular}"


def _key(text: Text, wrapping: float | None) -> str:
    return rf"\raggedright {breakable(text_latex(text))}" if wrapping else text_latex(text)


def _alignment(grid: Grid, place: int) -> str:
    """Numbers of one length are centred under their heading. Others line up by their decimal point."""
    cells = [cell for row in grid.rows if isinstance(cell := row.cells[place], Cell)]
    if len({(cell.deviation is None, cell.interval is None) for cell in cells}) > 1:
        return "l"
    return "r" if len({len(cell.printed()) for cell in cells}) > 1 else "c"


def _header(grid: Grid, block: range, fitted: Fit) -> Iterator[str]:
    paths = [grid.columns[place] for place in block]
    blanks = [""] * len(grid.keys)
    for level in range(len(paths[0]) - 1):
        spans, rules, first = [], [], len(grid.keys) + 1
        for path, members in groupby(each[: level + 1] for each in paths):
            count = len(list(members))
            spans.append(rf"\multicolumn{{{count}}}{{c}}{{{text_latex(path[-1])}}}")
            if path[-1].latex:
                trim = _trim(fitted, is_last=first + count > len(grid.keys) + len(paths))
                rules.append(rf"\cmidrule{trim}{{{first}-{first + count - 1}}}")
            first += count
        yield _line([*blanks, *spans])
        yield "".join(rules)
    last = [path[-1] for path in paths]
    if fitted.has_arrows_below:
        yield _line([*map(text_latex, grid.keys), *(text_latex(text._replace(arrow=0)) for text in last)])
        yield _line([*blanks, *(_ARROWS[text.arrow] for text in last)])
    else:
        yield _line([*map(text_latex, grid.keys), *map(text_latex, last)])


def _trim(fitted: Fit, is_last: bool) -> str:
    """Without padding in the cells, a rule needs no trimming to stand apart from the next."""
    if _fills_line(fitted):
        return ""
    return "(l)" if is_last else "(lr)"


def _line(cells: Sequence[str]) -> str:
    line = " & ".join(cells) + r" \\"
    # After the end of the row before, these would be read as its options.
    return "{}" + line if line.startswith(("[", "*")) else line


def text_latex(text: Text) -> str:
    words = rf"\textbf{{{text.latex}}}" if text.is_bold else text.latex
    return words + _signs(text.signs) + _ARROWS[text.arrow]


def _signs(signs: str) -> str:
    return f"$^{{{''.join(_SIGNS[sign] for sign in signs)}}}$" if signs else ""


def note_latex(note: Text) -> str:
    return _signs(note.signs) + note.latex


def _widest_signs(grid: Grid) -> list[str]:
    columns = zip(*(row.cells for row in grid.rows), strict=True)
    return [max((cell.signs for cell in column if isinstance(cell, Cell)), key=len, default="") for column in columns]


def _cell(cell: Cell | Text | None, widest_signs: str) -> str:
    """Room is left for the signs of the column's other cells, so that all its digits line up."""
    if cell is None:
        return "--"
    if isinstance(cell, Text):
        return text_latex(cell)
    text = cell.printed().replace("-", "$-$")
    if cell.mark:
        text = f"{_MARKS[cell.mark]}{{{text}}}"
    if cell.deviation is not None:
        text += small(rf"$\pm${cell.printed(cell.deviation)}")
    text += _signs(cell.signs)
    if spare := widest_signs[len(cell.signs) :]:
        text += rf"\hphantom{{{_signs(spare)}}}"
    if cell.interval:
        text += " " + small(f"[{', '.join(cell.printed(end).replace('-', '$-$') for end in cell.interval)}]")
    return text


def _without_repeats(rows: Sequence[Row]) -> Iterator[Row]:
    """In a transposed table, a dataset is named once."""
    previous: Row | None = None
    for row in rows:
        keys = list(row.keys)
        for place in range(len(keys) - 1):
            if not (row.is_nested and previous and previous.keys[place] == keys[place]):
                break
            keys[place] = BLANK
        previous = row
        yield row._replace(keys=keys)


def _lines(rows: Sequence[Row]) -> int:
    """A section's rule and title take about two lines."""
    sections = [next(members) for _, members in groupby(rows, lambda row: row.section)]
    return len(rows) + sum(2 if row.title else 1 for row in sections)


def _pages(rows: Sequence[Row], lines: int) -> Iterator[Sequence[Row]]:
    count = math.ceil(_lines(rows) / lines)
    step = math.ceil(len(rows) / count)
    return (rows[start : start + step] for start in range(0, len(rows), step))
