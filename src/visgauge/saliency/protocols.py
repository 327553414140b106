"""The named protocols, and the table through which their measures are found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from visgauge.errors import choose, choose_several
from visgauge.saliency.counts import Stretch
from visgauge.saliency.measures import (
    Curve,
    Measure,
    absolute_error,
    averaged_curves,
    e_measure,
    f_measure,
    roc,
    s_measure,
    weighted_f,
)


@dataclass(frozen=True)
class Protocol:
    """How maps are stretched, and which reducers give the scores and the curves. Curves run over thresholds 0..255."""

    name: str
    stretch: Stretch
    measures: Mapping[str, Measure]
    curves: Mapping[str, Curve]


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
)

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (MODERN, BORJI_2015, replace(MODERN, name="modern-unstretched", stretch="none"))
}


def choose_protocol(name: str, measures: str | Iterable[str] | None = None) -> Protocol:
    """The named protocol, with only the named measures."""
    protocol = choose("protocol", name, PROTOCOLS)
    if measures is None:
        return protocol
    return replace(protocol, measures=choose_several(f"{name} measure", measures, protocol.measures))
