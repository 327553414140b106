"""Writing a report's files."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import call
from pathlib import Path
from typing import Any

from visgauge._files.outputs import Job
from visgauge._files.paths import PathLike
from visgauge._runtime.workers import parallel
from visgauge.errors import InputError, blaming
from visgauge.report import defaults, records
from visgauge.report.editable import SPARE_PAPER_FILE, write_with_paper_file
from visgauge.report.figures.planning import Drawing, plan
from visgauge.report.figures.style import figure_files
from visgauge.report.looks import Look, looks_of
from visgauge.report.names import check_names, study_for
from visgauge.report.page import page
from visgauge.report.page.boards import board_scores
from visgauge.report.paper_file import Paper, as_paper, overridden, read_paper
from visgauge.report.study import Study, studies_of
from visgauge.report.tables import latex, plain
from visgauge.report.tables.arranging import table_of
from visgauge.results import Result
from visgauge.results.intervals import check_draws

PAGE_FILE = "report.html"
# A name goes into a file's name, \input, \includegraphics and \label.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,120}")
# Fewer figures are drawn sooner than workers start.
_FIGURES_FOR_WORKERS = 3


def write_report(
    runs: Result | PathLike | Iterable[Result | PathLike] | Mapping[str, Any],
    out: PathLike,
    *,
    rename: Mapping[str, str] | None = None,
    order: str | Sequence[str] = (),
    highlight: str | Sequence[str] = (),
    images: PathLike | None = None,
    draws: int | None = None,
    seed: int | None = None,
    picture_megabytes: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> list[str]:
    """Write a paper's tables and figures, and the page `report.html`.

    Given a paper file, this writes what the file names. Given runs, it writes the usual tables and figures, and the
    `paper.toml` that would make them again.

    Args:
        runs: Results or the folders that they were saved in; or a paper file; or a dictionary with its keys, in which
            `runs` may hold results too.
        out: The folder to write into. Only the files of an earlier report there are replaced.
        rename: The names to show for some methods.
        order: The methods that come first.
        highlight: Your own methods. They stand out, and come last.
        images: Saliency photos that were not given when scoring, and are not beside their masks.
        draws: How many bootstrap draws to make. By default, 2,000.
        seed: Decides the draws.
        picture_megabytes: How much of the page its pictures may take. By default, 3.
        workers: How many cores to use. By default, all.
        progress: Whether to show progress bars.

    Returns:
        Notes on the runs and on what was written.

    Examples:
        >>> import numpy as np, visgauge
        >>> meter = visgauge.saliency.Meter()
        >>> meter.update(np.linspace(0, 1, 64).reshape(8, 8), np.tri(8))
        >>> paper = {"runs": [meter.result("ours")], "tables": {"main": {"measures": ["s_measure", "mae"]}}}
        >>> notes = visgauge.write_report(paper, "paper")
        >>> print(open("paper/main.csv", encoding="utf-8-sig").readline().strip())
        Method,S-measure ↑,MAE ↓
    """
    job = Job(Path(out), "a report")
    job.check([PAGE_FILE])
    paper, path, is_default = _given(runs)
    highlight = [highlight] if isinstance(highlight, str) else highlight
    order = [order] if isinstance(order, str) else order
    if not is_default and (rename or order or highlight):
        raise InputError("With a paper file, give `label`, `order` and `highlight` in the file, and not as options.")
    photos = None if images is None else os.path.abspath(images)
    paper = overridden(paper, draws=draws, seed=seed, picture_megabytes=picture_megabytes, images=photos)
    check_draws(paper.draws)

    with parallel(workers, progress=progress) as pool:
        studies = studies_of(paper, path.parent if path else Path(), pool)
        if is_default:
            methods = [method for study in studies for method in study.result.methods()]
            paper.methods, paper.order = defaults.method_options(methods, rename or {}, order, highlight)
        check_names(paper, studies)
        if is_default:
            paper = defaults.with_defaults(paper, studies)
        files = _files(paper, studies)
    notes = list(dict.fromkeys(note for study in studies for note in study.notes))

    inputs = [path, *(path.parent / name for name in paper.quoted)] if path else []
    if any(each.resolve() == (job.folder / name).resolve() for each in inputs for name in [*files, SPARE_PAPER_FILE]):
        raise InputError(f"{job.folder}: the report would replace one of its own inputs there; rename that file")
    if is_default:
        notes += write_with_paper_file(job, files, paper)
    else:
        job.write(files)
    return notes


def _given(
    runs: Result | PathLike | Iterable[Result | PathLike] | Mapping[str, Any],
) -> tuple[Paper, Path | None, bool]:
    """The paper, its file, and whether it is to be filled with the defaults."""
    if isinstance(runs, Mapping):
        return as_paper(runs), None, False
    given = [runs] if isinstance(runs, Result | str | os.PathLike) else list(runs)
    if not given:
        raise InputError("No run was given.")
    files = [Path(each) for each in given if not isinstance(each, Result) and Path(each).suffix.lower() == ".toml"]
    if not (files := [path for path in files if not path.is_dir()]):
        return Paper(runs=given), None, True
    if len(given) > 1:
        raise InputError(f"{files[0]}: a paper file is given alone, and names its runs itself")
    return read_paper(files[0]), files[0], False


def _files(paper: Paper, studies: Sequence[Study]) -> dict[str, bytes]:
    """The page comes last, so that whoever finds it finds the rest."""
    _check_file_names(paper)
    grids = []
    for name, table in paper.tables.items():
        with blaming(f"[tables.{name}]"):
            grids.append(table_of(name, study_for(name, table, studies), table))
    looks, drawings = _planned(paper, studies)

    # Workers draw while this process compares the methods and makes the page.
    pool = studies[0].workers
    is_shared = len(drawings) >= _FIGURES_FOR_WORKERS
    drawn = pool.map(_draw, drawings, holds_gil=True) if is_shared else map(_draw, drawings)
    resamples = paper.records or any(table.intervals or table.significance for table in paper.tables.values())
    tabs = [(study, name) for study in studies for name in study.result.datasets]
    boards = [board_scores(study, name, resamples) for study, name in pool.track(tabs, len(tabs), "Comparing")]
    tasks = records.tasks(paper, grids, boards) if paper.records else []
    recorded = pool.map(call, tasks, holds_gil=True) if is_shared else map(call, tasks)
    content = page(boards, looks, paper.picture_megabytes)

    files = {}
    for grid in grids:
        files[f"{grid.name}.tex"] = latex.latex(grid, paper.column_width, paper.page_width).encode()
        files[f"{grid.name}.md"] = plain.markdown(grid).encode()
        files[f"{grid.name}.csv"] = plain.csv(grid).encode("utf-8-sig")
    for each in pool.track(chain(drawn, recorded), len(drawings) + len(tasks), "Drawing"):
        files |= each
    return files | {PAGE_FILE: content}


def _planned(paper: Paper, studies: Sequence[Study]) -> tuple[dict[Study, dict[str, Look]], list[tuple[str, Drawing]]]:
    """Each method's look, and the call that draws each figure."""
    owners = {}
    shown: dict[Study, list[str]] = {study: [] for study in studies}
    for name, figure in paper.figures.items():
        with blaming(f"[figures.{name}]"):
            owners[name] = study = study_for(name, figure, studies)
            shown[study] += study.chosen(figure)[0]
    looks = {study: looks_of(study, methods) for study, methods in shown.items()}
    drawings = []
    for name, study in owners.items():
        with blaming(f"[figures.{name}]"):
            drawings.append((name, plan(name, study, paper.figures[name], looks[study])))
    return looks, drawings


def _check_file_names(paper: Paper) -> None:
    for kind, names in (("tables", paper.tables), ("figures", paper.figures)):
        folded = [name.casefold() for name in names]
        for name in names:
            if not _PLAIN_NAME.fullmatch(name):
                raise InputError(f"[{kind}.{name}]: its name becomes a file's, so use only letters, digits, - and _")
            if folded.count(name.casefold()) > 1:
                raise InputError(f"[{kind}.{name}]: another has the same name but for letter case")
            if paper.records and kind == "tables" and re.fullmatch("tables|.*-(scores|comparisons)", name.casefold()):
                raise InputError(f"[tables.{name}]: `records` writes a file of that name")


def _draw(figure: tuple[str, Drawing]) -> dict[str, bytes]:
    name, drawing = figure
    with blaming(f"[figures.{name}]"):
        return figure_files(name, drawing())
