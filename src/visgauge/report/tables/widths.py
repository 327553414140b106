"""How wide LaTeX sets a piece of a table. The measures are Computer Modern's, which is wider than Times."""

import re

# In ems of the 10 pt design. Letters that are not listed go by their case.
_EMS = {
    **dict.fromkeys(" -tI!", 0.37),
    **dict.fromkeys(".,:;ijl[]'|", 0.28),
    **dict.fromkeys("f", 0.31),
    **dict.fromkeys("()rs", 0.39),
    **dict.fromkeys("cez", 0.45),
    **dict.fromkeys("0123456789ago/*J", 0.5),
    **dict.fromkeys("S", 0.56),
    **dict.fromkeys("BEFLPZ", 0.68),
    **dict.fromkeys("mw%#+", 0.83),
    **dict.fromkeys("MW", 0.97),
}
_SMALL_LETTER, _OTHER = 0.55, 0.76
# A smaller design has wider letters, for its size.
_WIDENING = {5: 1.37, 6: 1.23, 7: 1.14, 8: 1.065, 9: 1.03}
_SCRIPT_SIZE = {5: 5, 6: 5, 7: 5, 8: 6, 9: 6}
# What some commands print, as letters of about that width. A command with no argument prints one letter.
_STAND_INS = {"max": "max", "min": "min", "pm": "N", "checkmark": "m", "fi": "", "else": ""}

SMALL_SIZE = 7
_SMALL = rf"{{\fontsize{{{SMALL_SIZE}}}{{{SMALL_SIZE}}}\selectfont "
_IN_SMALL = re.compile(re.escape(_SMALL) + r"([^{}]*)\}")

_WRAPPED = re.compile(r"\\parbox\[b\]\{(\d+)pt\}")
_END_OF_WRAPPED = r"\strut}"

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SCRIPT = re.compile(rf"(?<!\\)[_^]({_GROUP}|\\[A-Za-z]+|.)")
_SCRIPTS = re.compile(rf"(?:{_SCRIPT.pattern})+")
_REFERENCE = re.compile(rf"\\(?:cite[a-z]*|ref)\*?{_GROUP}")
_UNSEEN = re.compile(rf"\\rlap{_GROUP}|\\ifdefined\\Umathcode .|\\textcolor{_GROUP}|\\[A-Za-z]+(?=\{{[^}}])")


def small(latex: str) -> str:
    """In the type of notes, whatever the table's."""
    return f"{_SMALL}{latex}}}"


def wrapped(latex: str, points: float) -> str:
    """On several lines of that width."""
    return rf"\parbox[b]{{{points:.0f}pt}}{{\centering {breakable(latex)}{_END_OF_WRAPPED}"


def breakable(latex: str) -> str:
    """A name may have no space, so it may also break after an underscore, or at a letter that is spelt by number."""
    return re.sub(r"\\_|(?=\\ifdefined)", r"\g<0>\\allowbreak{}", latex)


def width(latex: str, size: int) -> float:
    """In points, for type of that size."""
    if found := _WRAPPED.search(latex):
        return float(found[1]) + _width(latex[found.end() :].rpartition(_END_OF_WRAPPED)[2], size)
    in_small = sum(_width(piece, SMALL_SIZE) for piece in _IN_SMALL.findall(latex))
    return in_small + _width(_IN_SMALL.sub("", latex), size)


def _width(latex: str, size: int) -> float:
    text = _UNSEEN.sub("", _REFERENCE.sub("[00]", latex))
    # A subscript and a superscript stand one above the other.
    scripts = sum(
        0.5 + max(_width(script, _SCRIPT_SIZE[size]) for script in _SCRIPT.findall(found[0]))
        for found in _SCRIPTS.finditer(text)
    )
    text = re.sub(r"\\([A-Za-z]+) ?", lambda found: _STAND_INS.get(found[1], "0"), _SCRIPTS.sub("", text))
    letters = re.sub(r"[{}$\\]", "", text).replace("~", " ")
    ems = sum(_EMS.get(letter, _SMALL_LETTER if letter.islower() else _OTHER) for letter in letters)
    return scripts + ems * size * _WIDENING[size]
