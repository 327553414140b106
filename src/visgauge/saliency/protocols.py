"""The named protocols, and the table through which their measures are found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_args

from visgauge.errors import InputError, choose, choose_several
from visgauge.saliency.counts import Stretch
from visgauge.saliency.measures import (
    Curve,
    Measure,
    absolute_error,
    averaged_curves,
    boundary_accuracy,
    boundary_iou,
    context,
    correction_effort,
    count_family,
    e_measure,
    f_measure,
    multiscale_iou,
    polyps,
    roc,
    s_measure,
    segmentation,
    size_invariant,
    squared_error,
    video_objects,
    weighted_f,
)
from visgauge.saliency.measures.tallies import Tally

_IN_EVERY_PROTOCOL = segmentation.MEASURES | {"background_mae": absolute_error.BACKGROUND_MAE}


@dataclass(frozen=True)
class Protocol:
    """How maps are stretched, and which measures and curves are computed. It works wherever a protocol's name does.

    Make your own from a published one with `dataclasses.replace`. If it differs by more than its choice of that
    protocol's measures, it needs a name of its own.

    Attributes:
        name: What results and captions call it.
        stretch: "truncate", "round" or "none", as `Counts` explains.
        measures: The measures that are scored unless others are named.
        curves: The curves that a result keeps, over the thresholds 0..255.
        on_request: The other measures that can be named.

    Examples:
        >>> from dataclasses import replace
        >>> from visgauge import saliency
        >>> raw = replace(saliency.PROTOCOLS["borji2015"], name="borji2015-unstretched", stretch="none")
        >>> saliency.score([[0.0, 0.2]], [[False, True]], protocol=raw, measures="mae")
        {'mae': 0.4}
    """

    name: str
    stretch: Stretch
    measures: Mapping[str, Measure]
    curves: Mapping[str, Curve] = field(default_factory=dict)
    on_request: Mapping[str, Measure] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("A protocol needs a name.")
        choose("stretch", self.stretch, dict.fromkeys(get_args(Stretch)))
        for part, kind in (("measures", Measure), ("curves", Curve), ("on_request", Measure)):
            table = getattr(self, part)
            if not isinstance(table, Mapping) or not all(isinstance(each, kind) for each in table.values()):
                raise InputError(f"A protocol's {part} must be a dictionary from names to {kind.__name__} objects.")
            # A copy, so that the caller's later edits cannot get round these checks.
            object.__setattr__(self, part, dict(table))
        if not self.measures:
            raise InputError(f"The protocol {self.name} has no measure.")
        unrounded = [name for name, measure in self.measures.items() if not measure.allows_rounding]
        if unrounded and self.stretch == "round":
            raise InputError(f'{" and ".join(unrounded)} cannot be scored with the stretch "round".')
        published = PROTOCOLS.get(self.name)
        if published and not (self.stretch == published.stretch and self._takes_all_from(published)):
            raise InputError(f"These are not the settings of {self.name}. Give your protocol a name of its own.")

    @cached_property
    def available(self) -> dict[str, Measure]:
        """Every measure that can be named."""
        return {**self.on_request, **self.measures}

    @cached_property
    def tallies(self) -> tuple[Tally, ...]:
        return tuple(dict.fromkeys(measure.tally for measure in self.measures.values() if measure.tally))

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(measure.needs for measure in self.measures.values() if measure.needs)

    @property
    def settings(self) -> dict[str, str]:
        """What a result stores beside the name, and from which `stored_protocol` makes the protocol again."""
        sources = [name for name, published in PROTOCOLS.items() if self._takes_all_from(published)]
        if self.name in PROTOCOLS or not sources:
            return {"stretch": self.stretch}
        return {"stretch": self.stretch, "definitions": sources[0]}

    def require_photos(self, are_there: bool, advice: str) -> bool:
        """Whether any measure needs the photos. If one does, they must be there."""
        names = [name for name, measure in self.measures.items() if measure.tally and measure.tally.needs_photo]
        if names and not are_there:
            raise InputError(f"{' and '.join(names)} cannot be scored without the photos. {advice}")
        return bool(names)

    def _takes_all_from(self, other: "Protocol") -> bool:
        return self.measures.items() <= other.available.items() and self.curves.items() <= other.curves.items()


PROTOCOLS: dict[str, Protocol] = {}

MODERN = Protocol(
    "modern",
    "truncate",
    measures={
        "mae": absolute_error.MAE,
        "max_f": f_measure.MAX_F,
        "mean_f": f_measure.MEAN_F,
        "adaptive_f": f_measure.ADAPTIVE_F,
        "weighted_f": weighted_f.WEIGHTED_F,
        "s_measure": s_measure.S_MEASURE,
        "max_e": e_measure.MAX_E,
        "mean_e": e_measure.MEAN_E,
        "adaptive_e": e_measure.ADAPTIVE_E,
        "auc": roc.AUC,
    },
    curves={
        "precision": Curve((f_measure.precision_curve,)),
        "recall": Curve((f_measure.recall_curve,)),
        "true_positive_rate": Curve((roc.true_positive_rate,)),
        "false_positive_rate": Curve((roc.false_positive_rate,)),
        "f": Curve((f_measure.f_curve,)),
        "e": Curve((e_measure.e_curve,)),
        "dice": Curve((count_family.Thresholded(count_family.dice),)),
        "iou": Curve((count_family.Thresholded(count_family.intersection_over_union),)),
    },
    on_request={
        **_IN_EVERY_PROTOCOL,
        **count_family.MEASURES,
        **multiscale_iou.MEASURES,
        "hce": correction_effort.HCE,
        "dis_hce": correction_effort.DIS_HCE,
        **size_invariant.MEASURES,
        **context.MEASURES,
        "mse": squared_error.MSE,
        "mba": boundary_accuracy.MBA,
        **boundary_iou.MEASURES,
        **video_objects.MEASURES,
        "max_f_of_means": averaged_curves.MAX_F_OF_MEANS,
        "mean_f_of_means": averaged_curves.MEAN_F_OF_MEANS,
        **polyps.MEASURES,
    },
)

BORJI_2015 = Protocol(
    "borji2015",
    "round",
    measures={
        "mae": absolute_error.MAE,
        "max_f": averaged_curves.MAX_F,
        "mean_f": averaged_curves.MEAN_F,
        "adaptive_f": averaged_curves.ADAPTIVE_F,
        "auc": averaged_curves.AUC,
    },
    curves={
        "precision": Curve((averaged_curves.precision_curve,)),
        "recall": Curve((f_measure.recall_curve,)),
        "true_positive_rate": Curve((averaged_curves.true_positive_rate,)),
        "false_positive_rate": Curve((averaged_curves.false_positive_rate,)),
        "f": Curve((averaged_curves.precision_curve, f_measure.recall_curve), f_measure.f_measure),
    },
    on_request=_IN_EVERY_PROTOCOL,
)

PROTOCOLS.update(
    (protocol.name, protocol)
    for protocol in (MODERN, BORJI_2015, replace(MODERN, name="modern-unstretched", stretch="none"))
)

# The usual columns of each field's tables, in their order.
MEASURE_SETS: dict[str, tuple[str, ...]] = {
    "sod": ("s_measure", "max_f", "weighted_f", "max_e", "mean_e", "mae"),
    "cod": ("s_measure", "mean_e", "weighted_f", "mae"),
    "dis": ("max_f_of_means", "weighted_f", "mae", "s_measure", "mean_e", "dis_hce"),
    "polyp": ("mean_dice", "mean_iou", "weighted_f", "s_measure", "max_e", "mae"),
    "video": ("max_f", "s_measure", "mae", "j_and_f", "jaccard", "boundary_f"),
}


def choose_protocol(protocol: str | Protocol, measures: str | Iterable[str] | None = None) -> Protocol:
    """A protocol, given or named, with only the named measures.

    "default" stands for its usual measures, and a key of `MEASURE_SETS` for that set.
    """
    if isinstance(protocol, str):
        protocol = choose("protocol", protocol, PROTOCOLS)
    elif not isinstance(protocol, Protocol):
        raise InputError(f"The protocol must be a name or a saliency.Protocol, not {type(protocol).__name__}.")
    if measures is None:
        return protocol
    table = protocol.available
    meanings = {"default": tuple(protocol.measures)} | MEASURE_SETS
    meanings |= {name: (name,) for name in [*protocol.measures, *protocol.on_request]}
    chosen: dict[str, Measure] = {}
    for name, members in choose_several(f"{protocol.name} measure", measures, meanings).items():
        if lacking := [member for member in members if member not in table]:
            raise InputError(f"The set {name} holds {', '.join(lacking)}, which the protocol {protocol.name} lacks.")
        chosen |= {member: table[member] for member in members}
    others = {name: measure for name, measure in table.items() if name not in chosen}
    return replace(protocol, measures=chosen, on_request=others)


def stored_protocol(name: str, settings: Mapping[str, Any], measures: str | Iterable[str]) -> Protocol:
    """The protocol of a result whose measures are all published ones, with only the named measures."""
    if "definitions" not in settings:
        return choose_protocol(name, measures)
    return replace(choose_protocol(settings["definitions"], measures), name=name, stretch=settings["stretch"])
