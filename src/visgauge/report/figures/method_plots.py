"""Figures that compare methods. `highlighted` names the methods that stand out."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from visgauge.arrays import Array
from visgauge.errors import InputError
from visgauge.report.figures.curves import Plot, plots
from visgauge.report.figures.plotting import COLOURS, COLUMN, PAGE, literal, look, panels, styled
from visgauge.results import Result

# For each measure, the two subsets that its markers tell apart.
_TASKS = {
    "verification_map": ("intra", "inter"),
    "matching_map": ("illumination", "viewpoint"),
    "retrieval_map": ("illumination", "viewpoint"),
}
GRID_CELL = (180, 240)
_LEVEL_COLOURS = {"easy": COLOURS[0], "hard": COLOURS[4], "tough": COLOURS[6]}
_SUBSET_MARKERS = {"intra": "D", "inter": "*", "illumination": "x", "viewpoint": "<"}


@styled()
def curves_figure(
    result: Result, shown: Sequence[Plot], dataset: str | None = None, highlighted: Collection[str] = ()
) -> Figure:
    """Some plots side by side. A method looks the same in every figure of one result."""
    looks = {
        name: look(index, name in highlighted) for index, name in enumerate(result.methods()) if name in shown[0].lines
    }
    figure, axes = panels(len(shown), looks)
    for panel, plot in zip(axes, shown, strict=True):
        for index, (method, (x, y)) in enumerate(plot.lines.items()):
            spacing = (0.25 * (index * 0.382 % 1), 0.25) if len(x) > 20 and np.ptp(x) else None
            panel.plot(x, y, markevery=spacing, clip_on=False, **looks[method])
        highest = max(1, *(float(y.max()) for _, y in plot.lines.values()))
        panel.set(
            title=plot.title * (len(shown) > 1),
            xlabel=plot.x_label,
            ylim=(0, highest),
            xscale="log" if plot.is_logarithmic else "linear",
        )
        panel.margins(x=0)
        if plot.name in ("pr", "roc"):
            panel.set_xlim(0, 1)
    axes[0].set_ylabel(shown[0].y_label)
    details = f", {shown[0].title}" * (shown[0].name == "corner-error")
    figure.suptitle(literal(f"{result.dataset(dataset).label}, {result.protocol}{details}"))
    return figure


def curve_figures(result: Result, dataset: str | None = None, highlighted: Collection[str] = ()) -> dict[str, Figure]:
    """Each curve that the result holds: "pr", "roc", "f" and "e"; "retrieval"; or "mma" and "corner-error"."""
    groups: dict[str, list[Plot]] = {}
    for plot in plots(result, dataset):
        groups.setdefault(plot.name.partition("_")[0], []).append(plot)
    return {name: curves_figure(result, shown, dataset, highlighted) for name, shown in groups.items()}


@styled()
def tasks_figure(result: Result, dataset: str | None = None, highlighted: Collection[str] = ()) -> Figure:
    """The HPatches paper's chart: a bar for each task's mean, and a marker for each jitter level and kind of pair."""
    own = result.dataset(dataset)
    scores = {
        entry.method: {(each.measure, each.subset): 100 * each.value for each in entry.scores}
        for entry in result.entries_of(dataset)
    }
    if not (tasks := {measure: kinds for measure, kinds in _TASKS.items() if measure in result.measures}):
        raise InputError("This result has no score of the HPatches patch tasks.")
    figure = Figure((PAGE * max(len(tasks), 1.45) / 3, 1.05 + 0.17 * len(scores)))
    for panel, (measure, kinds) in zip(figure.subplots(1, len(tasks), squeeze=False)[0], tasks.items(), strict=True):
        order = sorted(scores, key=lambda method: scores[method][measure, "all"])
        for row, method in enumerate(order):
            panel.barh(row, scores[method][measure, "all"], 0.7, color="0.62" if method in highlighted else "0.85")
            panel.annotate(
                f"{scores[method][measure, 'all']:.1f}",
                (1.02, row),
                xycoords=("axes fraction", "data"),
                va="center",
                fontsize=7,
            )
            for level, colour in _LEVEL_COLOURS.items():
                found = {
                    kind: scores[method][measure, f"{level}/{kind}"]
                    for kind in kinds
                    if (measure, f"{level}/{kind}") in scores[method]
                }
                for kind, value in (found or {"": scores[method][measure, level]}).items():
                    panel.plot(
                        value, row, color=colour, marker=_SUBSET_MARKERS.get(kind, "o"), markersize=3.5, clip_on=False
                    )
        panel.set_yticks(range(len(order)), [literal(method, 15) for method in order], fontsize=7)
        for label, method in zip(panel.get_yticklabels(), order, strict=True):
            label.set_fontweight("bold" if method in highlighted else "normal")
        panel.set(xlabel=f"{result.measures[measure].label} (%)", xlim=(0, 100), ylim=(-0.6, len(order) - 0.4))
        panel.grid(False, axis="y")
    keys = [
        Line2D([], [], color=colour, marker="s", linestyle="", label=level.capitalize())
        for level, colour in _LEVEL_COLOURS.items()
    ]
    kinds_used = dict.fromkeys(kind for kinds in tasks.values() for kind in kinds)
    keys += [
        Line2D([], [], color="0.5", marker=_SUBSET_MARKERS[kind], linestyle="", label=kind.capitalize())
        for kind in kinds_used
    ]
    figure.legend(
        handles=keys,
        loc="outside lower center",
        ncols=len(keys) if len(tasks) > 1 else 3,
        frameon=False,
        columnspacing=1,
        handletextpad=0,
    )
    figure.suptitle(literal(f"{own.label}, {result.protocol}"))
    return figure


@styled()
def runtime_figure(result: Result, dataset: str | None = None, highlighted: Collection[str] = ()) -> Figure:
    """Max F, or else the first measure, against the seconds per image that `predict` recorded."""
    name = result.dataset(dataset).name
    measure = "max_f" if "max_f" in result.measures else next(iter(result.measures))
    timed = {
        entry.method: entry.per_item["seconds"].mean()
        for entry in result.entries_of(name)
        if "seconds" in entry.per_item
    }
    if not timed:
        raise InputError("No method in this result has times: only `visgauge saliency predict` records them.")
    looks = {
        method: look(index, method in highlighted) | {"linestyle": "", "markersize": 4.5 + 2 * (method in highlighted)}
        for index, method in enumerate(result.methods())
        if method in timed
    }
    figure, [panel] = panels(1, looks)
    for method, seconds in timed.items():
        panel.plot(max(seconds, 1e-5), result.scores(method, name).get(measure, np.nan), **looks[method])
    panel.set(
        xscale="log",
        xlabel="Seconds per image",
        ylabel=result.measures[measure].label,
        title=literal(f"{name}, {result.protocol}"),
    )
    return figure


@styled()
def grid_figure(columns: Mapping[str, Sequence[Array | None]], names: Sequence[str]) -> Figure:
    """A column for each of the photo, the mask and the methods, and a row for each image. Many columns wrap.

    Each picture fits within `GRID_CELL`.
    """
    bands = -(-len(columns) // 11)
    across = -(-len(columns) // bands)
    height, width = GRID_CELL
    gap, heading, margin = (5, 48, 40)
    pitch = heading + len(names) * (height + gap)
    canvas = np.full((bands * pitch, margin + across * (width + gap), 3), 255, np.uint8)
    inches = min(PAGE, across * COLUMN / 3)
    figure = Figure((inches, inches * len(canvas) / canvas.shape[1]))
    figure.set_layout_engine("none")
    # Axes are slow to make, so all the pictures share one.
    panel = figure.add_axes((0, 0, 1, 1))
    for place, (title, pictures) in enumerate(columns.items()):
        x, y = margin + (width + gap) * (place % across) + width // 2, pitch * (place // across) + heading
        panel.text(x, y - 12, literal(title, 12), ha="center", fontsize=6.5)
        for name, picture in zip(names, pictures, strict=True):
            if not place % across:
                panel.text(
                    margin / 2, y + height / 2, literal(name, 11), rotation=90, ha="center", va="center", fontsize=5
                )
            if picture is not None:
                top, left = y + (height - len(picture)) // 2, x - picture.shape[1] // 2
                canvas[top : top + len(picture), left : left + picture.shape[1]] = np.atleast_3d(picture)
            y += height + gap
    panel.imshow(canvas, interpolation="none")
    panel.set_axis_off()
    return figure
