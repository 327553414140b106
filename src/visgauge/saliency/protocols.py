"""The named protocols, and the table through which their measures are found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from visgauge.errors import InputError, choose, choose_several
from visgauge.saliency.counts import Stretch
from visgauge.saliency.measures import (
    Curve,
    Measure,
    absolute_error,
    averaged_curves,
    context,
    correction_effort,
    count_family,
    e_measure,
    f_measure,
    multiscale_iou,
    roc,
    s_measure,
    segmentation,
    size_invariant,
    weighted_f,
)
from visgauge.saliency.measures.tallies import Tally

_IN_EVERY_PROTOCOL = segmentation.MEASURES | {"background_mae": absolute_error.BACKGROUND_MAE}


@dataclass(frozen=True)
class Protocol:
    """How maps are stretched, and which reducers give the scores and the curves. Curves run over thresholds 0..255."""

    name: str
    stretch: Stretch
    measures: Mapping[str, Measure]
    curves: Mapping[str, Curve]
    on_request: Mapping[str, Measure] = field(repr=False, compare=False)

    @cached_property
    def tallies(self) -> tuple[Tally, ...]:
        return tuple(dict.fromkeys(measure.tally for measure in self.measures.values() if measure.tally))

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(measure.needs for measure in self.measures.values() if measure.needs)

    def require_photos(self, are_there: bool, advice: str) -> bool:
        """Whether any measure needs the photos. If one does, they must be there."""
        names = [name for name, measure in self.measures.items() if measure.tally and measure.tally.needs_photo]
        if names and not are_there:
            raise InputError(f"{' and '.join(names)} cannot be scored without the photos. {advice}")
        return bool(names)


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
    },
    on_request={
        **_IN_EVERY_PROTOCOL,
        **count_family.MEASURES,
        **multiscale_iou.MEASURES,
        "hce": correction_effort.HCE,
        **size_invariant.MEASURES,
        **context.MEASURES,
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

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (MODERN, BORJI_2015, replace(MODERN, name="modern-unstretched", stretch="none"))
}


def choose_protocol(name: str, measures: str | Iterable[str] | None = None) -> Protocol:
    """The named protocol, with only the named measures. "default" stands for its usual ones."""
    protocol = choose("protocol", name, PROTOCOLS)
    if measures is None:
        return protocol
    table = {**protocol.measures, **protocol.on_request}
    named = choose_several(f"{name} measure", measures, dict.fromkeys(["default", *table]))
    keys = [key for each in named for key in (protocol.measures if each == "default" else [each])]
    return replace(protocol, measures={key: table[key] for key in keys}, on_request={})
