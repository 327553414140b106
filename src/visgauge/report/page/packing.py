"""Names and arrays in the forms that the page's script reads."""

import base64
from typing import Any

import numpy as np

from visgauge.arrays import Array
from visgauge.errors import printable
from visgauge.report.tables.grid import Text
from visgauge.report.tables.latex import text_latex
from visgauge.results.markup import csv_rows, escape_markdown

_MOST_STEPS = 2**16 - 1


def spelt(text: Text | str) -> str | dict[str, str]:
    """Words as the page shows them, with each format's own spelling where that differs, so the script escapes none."""
    text = Text.of(text) if isinstance(text, str) else text
    shown = printable(str(text))
    spellings = {"latex": text_latex(text), "markdown": escape_markdown(str(text)), "csv": csv_rows([[str(text)]])}
    others = {format: each for format, each in spellings.items() if each != shown}
    return {"text": shown, **others} if others and shown else shown


def packed(values: Array) -> dict[str, Any]:
    """A curve's coordinates, as whole steps from the lowest, in two bytes each."""
    low = float(values.min())
    step = float(np.ptp(values)) / _MOST_STEPS
    codes = np.rint((values - low) / (step or 1))
    return {"low": low, "step": step, "codes": as_text(codes.astype("<u2").tobytes())}


def as_text(content: bytes) -> str:
    return base64.b64encode(content).decode()
