"""The paper file that a default report leaves for the user to edit. An edited one is never lost."""

import os
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from visgauge._files.outputs import Job, whole_file
from visgauge.errors import blaming
from visgauge.report.paper_file import Paper, paper_text
from visgauge.results import Result
from visgauge.results.merging import labelled_folder

PAPER_FILE = "paper.toml"
SPARE_PAPER_FILE = "default-paper.toml"
_PAPER_HEADER = """\
# Makes this report again: visgauge report {name} --out DIR
# Edit it freely; once edited, it is never replaced. ({digest})
"""


def write_with_paper_file(job: Job, files: dict[str, bytes], paper: Paper) -> list[str]:
    """Write a report's files and its paper file, and give notes. A result in memory allows no such file."""
    if any(isinstance(run, Result) for run in paper.runs):
        job.write(files)
        return []
    text, path = _text(paper, job.folder), job.folder / PAPER_FILE
    if not _is_unedited(path):
        job.write({SPARE_PAPER_FILE: _with_header(text, SPARE_PAPER_FILE)} | files)
        return [f"{path} has your edits and was kept. The defaults are in {SPARE_PAPER_FILE}."]
    job.write(files)
    # It is no file of the job's, which the next report would remove.
    with whole_file(path) as file:
        file.write(_with_header(text, PAPER_FILE))
    return []


def _text(paper: Paper, folder: Path) -> str:
    """Its paths are relative to the file."""

    def relative(path: Path) -> str:
        try:
            return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
        except ValueError:  # it is on another drive
            return path.resolve().as_posix()

    parts = map(labelled_folder, paper.runs)
    runs = [f"{label}={relative(run)}" if label else relative(run) for label, run in parts]
    return paper_text(replace(paper, runs=runs, images=paper.images and relative(Path(paper.images))))


def _with_header(text: str, name: str) -> bytes:
    content = text.encode(errors="backslashreplace")
    return _PAPER_HEADER.format(name=name, digest=sha256(content).hexdigest()[:8]).encode() + content


def _is_unedited(path: Path) -> bool:
    if not os.path.lexists(path):
        return True
    with blaming(path):
        content = path.read_bytes()
    body = content.split(b"\n", _PAPER_HEADER.count("\n"))[-1]
    return content == _with_header(body.decode(errors="replace"), path.name)
