"""Writing a report's files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from matplotlib.figure import Figure

from visgauge import report as figures
from visgauge import saliency
from visgauge._files.outputs import Job
from visgauge._files.paths import PathLike
from visgauge._runtime.workers import Workers, threads
from visgauge.errors import InputError, choose, counted, some_of
from visgauge.report import cases
from visgauge.report.figures.plotting import figure_files
from visgauge.report.page import Board, page
from visgauge.report.tables import paper
from visgauge.results import Dataset, Result
from visgauge.results.intervals import bootstrap
from visgauge.results.merging import Run, merged, opened
from visgauge.results.printing import csv_text
from visgauge.results.statistics import DRAWS, Statistics
from visgauge.saliency.analysis.datasets import BENCHMARK as ANALYSIS
from visgauge.saliency.scoring.examples import Examples

PAGE_FILE = "report.html"
_PICTURE_BYTES = 3_000_000
_FEW_UNITS = 10
_TITLES = {"saliency": "", "hpatches": "Patches: ", "hpatches-sequences": "Sequences: "}


@dataclass
class _Report:
    highlighted: list[str]
    images: PathLike | None
    workers: Workers
    picture_bytes: int
    files: dict[str, bytes] = field(default_factory=dict)
    boards: list[Board] = field(default_factory=list)
    tables: dict[str, paper.PaperTable] = field(default_factory=dict)
    records: dict[str, Sequence[Mapping[str, object]]] = field(default_factory=dict)


def write_report(
    runs: Result | PathLike | Iterable[Result | PathLike],
    out: PathLike,
    *,
    rename: Mapping[str, str] | None = None,
    order: Sequence[str] = (),
    highlight: str | Sequence[str] = (),
    images: PathLike | None = None,
    draws: int = DRAWS,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> list[str]:
    """Write tables, figures and `report.html` into `out`, from results or the folders that they were saved in.

    `rename` maps methods' names to those that are shown. The methods in `order` come first, and those in `highlight`
    stand out. `images` holds saliency photos that are not beside their masks. Gives notes on what was written.
    """
    job, by_benchmark = Job(Path(out), "a report"), dict[str, list[Run]]()
    job.check([PAGE_FILE])
    for origin, run in opened(runs):
        if run.benchmark not in (*_TITLES, ANALYSIS):
            raise InputError(f"{origin}: is a result of {run.benchmark}; report takes the evaluation that it came from")
        by_benchmark.setdefault(run.benchmark, []).append((origin, run))
    analyses = by_benchmark.pop(ANALYSIS, None)
    if not by_benchmark:
        raise InputError(
            "A report needs a run that scores methods. `saliency analyze --figures` draws an analysis alone."
        )
    results, highlighted = _arranged([merged(each) for each in by_benchmark.values()], rename or {}, order, highlight)
    with threads(workers, progress=progress) as pool:
        report = _Report(highlighted, images, pool, _PICTURE_BYTES // sum(len(each.datasets) for each in results))
        for result in results:
            statistics = {
                name: bootstrap(result, name, draws=draws, seed=seed, workers=workers)
                for name in pool.track(result.datasets, len(result.datasets), "Resampling")
            }
            _add_benchmark(report, result, statistics)
            if result.benchmark != "saliency":
                continue
            if analysis := merged(analyses) if analyses else _analysis(result, workers):
                drawn = figures.dataset_figures(analysis)
                report.files |= figure_files({f"saliency-{name}": each for name, each in drawn.items()})
    long_forms = [paper.with_intervals(board.table) for board in report.boards if board.statistics]
    report.files["tables.tex"] = paper.latex_document([*report.tables.values(), *long_forms]).encode()
    report.files["tables.md"] = "\n".join(map(paper.markdown, [*report.tables.values(), *long_forms])).encode()
    report.files["tables.xlsx"] = paper.workbook(report.tables, report.records)
    # The page comes last, so that whoever finds it finds the rest.
    job.write(report.files | {PAGE_FILE: page(report.boards)})
    return [note for result in results for note in result.notes]


def _arranged(
    results: list[Result], rename: Mapping[str, str], order: Sequence[str], highlight: str | Sequence[str]
) -> tuple[list[Result], list[str]]:
    """Options may use a method's old name or its new one."""
    shown = {entry.method: entry.method for result in results for entry in result.entries}
    for old, new in rename.items():
        choose("method", old, shown)
        shown[old] = new
    either = {new: new for new in shown.values()} | shown
    first, highlighted = (
        [choose("method", name, either) for name in ([names] if isinstance(names, str) else names)]
        for names in (order, highlight)
    )
    places = {name: place for place, name in enumerate(dict.fromkeys([*first, *shown.values()]))}
    arranged = []
    for result in results:
        entries = sorted(
            (replace(entry, method=shown[entry.method]) for entry in result.entries),
            key=lambda entry: places[entry.method],
        )
        if len({(entry.dataset, entry.method) for entry in entries}) < len(entries) or not all(places):
            raise InputError("After renaming, two methods have the same name, or one has none.")
        arranged.append(replace(result, entries=entries, notes=[*result.notes]))
    return arranged, highlighted


def _add_benchmark(report: _Report, result: Result, statistics: Mapping[str, Statistics | None]) -> None:
    tables = []
    for name, dataset in report.workers.track(result.datasets.items(), len(result.datasets), "Drawing"):
        if (own := statistics[name]) is None:
            result.notes.append(f"{name}: one image or sequence gives no intervals and no tests.")
        elif own.units < _FEW_UNITS:
            result.notes.append(f"{name}: with only {counted(own.units, own.unit_name)}, the intervals are rough.")
        tables.append(paper.paper_table(result, name, own, report.highlighted))
        if not tables[-1].columns:
            raise InputError(f"{name}: has no score to report.")
        # File names go into \input and \includegraphics, so they are plain.
        prefix = "-".join([result.benchmark, *re.findall(r"[A-Za-z0-9]+", name)])[:80]
        prefix += f"-{len(report.tables)}" * any(prefix.casefold() == other.casefold() for other in report.tables)
        report.tables[prefix] = tables[-1]
        report.files[f"{prefix}-table.tex"] = paper.latex(tables[-1]).encode()
        drawn = _add_board(report, result, dataset, tables[-1], own)
        report.files |= figure_files({f"{prefix}-{key}": figure for key, figure in drawn.items()})
    if len(tables) > 1:
        report.tables[result.benchmark] = paper.overview(tables)
        report.files[f"{result.benchmark}-table.tex"] = paper.latex(report.tables[result.benchmark]).encode()
    for kind, records in (
        ("scores", paper.score_records(result, tables)),
        ("comparisons", paper.comparison_records(result, statistics)),
    ):
        if records:
            report.records[f"{kind} {result.benchmark}"] = records
            report.files[f"{result.benchmark}-{kind}.csv"] = (csv_text(records) + "\n").encode("utf-8-sig")


def _add_board(
    report: _Report, result: Result, dataset: Dataset, table: paper.PaperTable, statistics: Statistics | None
) -> dict[str, Figure]:
    """Add a dataset's part of the page, and give its figures."""
    entries = result.entries_of(dataset.name)
    options = (dataset.name, report.highlighted)
    drawn = figures.curve_figures(result, *options)
    scores = cases.item_scores(result, dataset, entries)
    tiles = {}
    if result.benchmark == "hpatches":
        drawn["tasks"] = figures.tasks_figure(result, *options)
    if any("seconds" in entry.per_item for entry in entries):
        drawn["runtime"] = figures.runtime_figure(result, *options)
    if result.benchmark == "saliency":
        examples = Examples(dataset, report.images, len(result.datasets) > 1)
        tiles = cases.tiles(examples, entries, scores, report.picture_bytes, report.workers)
        columns, names = cases.grid(examples, dataset, entries, scores[0])
        if columns:
            drawn["examples"] = figures.grid_figure(columns, names)
        if absent := [entry.method for entry in entries if entry.method not in columns]:
            result.notes.append(f"{dataset.name}: no pictures of {some_of(absent)}, whose maps have moved or changed.")
    report.boards.append(Board(_TITLES[result.benchmark] + dataset.name, result, table, statistics, scores, tiles))
    return drawn


def _analysis(result: Result, workers: int | None) -> Result | None:
    """Of those datasets whose masks are still as they were scored. Counting superpixels is left to `analyze`."""
    found = []
    for dataset in result.datasets.values():
        with suppress(InputError):
            analysis = saliency.analyze(dataset.path or [], superpixels=False, workers=workers)
            now, scored = (set(map(bytes, each.per_item["digest"])) for each in (analysis.dataset(), dataset))
            if now >= scored:
                found.append(replace(analysis.entry(), dataset=dataset.name))
    if len(found) < len(result.datasets):
        result.notes.append(
            "The dataset figures leave out masks that have moved or changed. Add a run of `saliency analyze`."
        )
    return replace(analysis, entries=found) if found else None
