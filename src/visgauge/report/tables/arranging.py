"""From a table's options to its grid: methods down and scores across, or the other way round."""

from collections.abc import Sequence

from msgspec.structs import replace

from visgauge.errors import InputError, choose
from visgauge.report.paper_file import SCORES, TableOptions
from visgauge.report.remarks import Remarks
from visgauge.report.study import Study
from visgauge.report.tables.captions import caption_and_notes
from visgauge.report.tables.grid import BLANK, TICK, Cell, Grid, Row, Text
from visgauge.report.tables.scores import Column, Scores, chosen_measures, scores_of
from visgauge.results import ALL
from visgauge.results.benchmark import View


def table_of(name: str, study: Study, options: TableOptions) -> Grid:
    methods, datasets = study.chosen(options, options.subsets)
    kinds: dict[str, View | None] = {SCORES: None, **study.benchmark.views}
    view = choose("kind of table", options.kind, kinds)
    shown = study
    if view:
        measures = [
            each for each in chosen_measures(study, options.measures, datasets) if each in study.result.measures
        ]
        shown = study.viewed(view, methods, datasets, measures)
        methods = [method for method in methods if options.methods or method in shown.result.methods()]
        options = replace(options, measures=None, intervals=False, significance=False)
    scores = scores_of(shown, options, methods, list(shown.result.datasets) if view else datasets)

    remarks = Remarks(study, methods, datasets)
    caption, notes = caption_and_notes(scores, remarks, options, view.subject if view else "Results")
    info = _info(study, options, methods, remarks)
    if not options.names and (options.transpose or not info):
        raise InputError("`names = false` needs `info` columns that tell the rows apart, and no `transpose`")
    parts = _transposed(scores, remarks, info) if options.transpose else _upright(scores, remarks, info, options.names)
    return Grid(name, caption, notes, *parts)


_Parts = tuple[list[Text], list[tuple[Text, ...]], list[Row]]


def _upright(scores: Scores, remarks: Remarks, info: dict[str, dict[str, Text]], has_names: bool) -> _Parts:
    study, rows = remarks.study, []
    for method in scores.methods:
        options = study.options(method)
        keys = [by_method[method] for by_method in info.values()]
        if has_names:
            keys.insert(0, _name(remarks, method))
        else:
            keys[0] = keys[0]._replace(signs=remarks.method_signs(method))
        cells = [_cell(scores, remarks, column, method) for column in scores.cells]
        title = Text.of(options.group) if options.group else None
        rows.append(Row(keys, cells, options.group or options.highlight, title))
    headings = ["Method", *info] if has_names else list(info)
    return list(map(Text.of, headings)), _with_families(scores), rows


def _transposed(scores: Scores, remarks: Remarks, info: dict[str, dict[str, Text]]) -> _Parts:
    levels = _levels(scores)
    keys = list(map(Text.of, levels))
    if "Subset" in levels and len(set(levels["Measure"])) == 1:
        # The one measure heads the column of subsets.
        keys[-2:] = [levels.pop("Measure")[0]]
    groups = [Text.of(remarks.study.options(method).group or "") for method in scores.methods]
    columns: list[tuple[Text, ...]] = [(_name(remarks, method),) for method in scores.methods]
    if any(group.plain for group in groups):
        columns = [(group, *column) for group, column in zip(groups, columns, strict=True)]

    rows = [
        Row([*[BLANK] * (len(levels) - 1), Text.of(heading)], list(by_method.values()), "info")
        for heading, by_method in info.items()
    ]
    for column, path in zip(scores.cells, zip(*levels.values(), strict=True), strict=True):
        cells = [_cell(scores, remarks, column, method) for method in scores.methods]
        rows.append(Row(path, cells, (path[:-1], column.subset == ALL), is_nested=True))
    return keys, columns, rows


def _name(remarks: Remarks, method: str) -> Text:
    options = remarks.study.options(method)
    return Text.of(method, options)._replace(signs=remarks.method_signs(method), is_bold=options.highlight)


def _cell(scores: Scores, remarks: Remarks, column: Column, method: str) -> Cell | None:
    cell = scores.cells[column].get(method)
    # Ranks have the datasets as their subsets, and an overall rank rests on them all.
    dataset = next((name for name in (column.dataset, column.subset) if name in remarks.datasets), None)
    return cell and cell._replace(signs=cell.signs + remarks.cell_sign(method, dataset))


def _levels(scores: Scores) -> dict[str, list[Text]]:
    """Each level of the headings, the outermost first, with its text for every column."""
    study, columns = scores.study, list(scores.cells)
    levels = {}
    if len(scores.datasets) > 1:
        levels["Dataset"] = [Text.of(each.dataset, study.paper.datasets.get(each.dataset)) for each in columns]
    measures = [measure_text(study, each.measure) for each in columns]
    if all(each.subset == ALL for each in columns):
        return levels | {"Measure": measures}
    subsets = [subset_text(study, each.subset) for each in columns]
    # With one measure, its name over all the subsets is shorter than its name under each.
    if study.benchmark.subsets_under_measures or len(set(measures)) == 1:
        return levels | {"Measure": measures, "Subset": subsets}
    return levels | {"Subset": subsets, "Measure": measures}


def _with_families(scores: Scores) -> list[tuple[Text, ...]]:
    """Each column's headings. In LaTeX, measures of one family share a heading above their own."""
    study, levels = scores.study, _levels(scores)
    paths = list(zip(*levels.values(), strict=True))
    plain = [name for name in study.result.measures if name not in study.paper.measures]
    parts = [
        study.benchmark.notation(study.result, each.measure).parts if each.measure in plain else None
        for each in scores.cells
    ]
    if list(levels)[-1] != "Measure" or len(set(parts) - {None}) < 2:
        return paths
    return [
        (*outer, Text("", own[0], inner.arrow), Text(str(inner), own[1])) if own else (*outer, BLANK, inner)
        for (*outer, inner), own in zip(paths, parts, strict=True)
    ]


def measure_text(study: Study, measure: str) -> Text:
    named = study.paper.measures.get(measure)
    if not (heading := study.result.measures.get(measure)):
        return Text.of(measure.replace("_", " ").capitalize(), named)
    text = Text.of(heading.label, named, study.benchmark.notation(study.result, measure).latex)
    return text._replace(arrow=heading.direction)


def subset_text(study: Study, subset: str, is_short: bool = True) -> Text:
    labels = {ALL: "All", **study.benchmark.subset_labels} if is_short else {}
    # The subsets of ranks are datasets.
    named = study.paper.subsets.get(subset) or (
        study.paper.datasets.get(subset) if study.benchmark.is_derived else None
    )
    return Text.of(labels.get(subset, subset), named)


def _info(study: Study, options: TableOptions, methods: Sequence[str], remarks: Remarks) -> dict[str, dict[str, Text]]:
    """The further columns: the user's, and then the conditions in which the methods differ."""
    headings = list(dict.fromkeys(key for method in methods for key in study.options(method).info))
    if options.info is not None:
        known = {key: key for each in study.paper.methods.values() for key in each.info}
        headings = [choose("info column", heading, known) for heading in options.info]
    info = {
        heading: {method: _info_text(study.options(method).info.get(heading, False)) for method in methods}
        for heading in headings
    }
    for key in remarks.differing:
        heading = f"{key} (scored)" if key in info else key
        info[heading] = {method: Text.of(remarks.condition(method, key)) for method in methods}
    return info


def _info_text(value: bool | float | str) -> Text:
    if isinstance(value, bool):
        return TICK if value else BLANK
    return Text.of(str(value))
