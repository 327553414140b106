"""The named protocols, and average precision under each."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from visgauge.arrays import as_array
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.patch_benchmark.tasks.ranking import Integration, Ties, precision_sum, rank_list


@dataclass(frozen=True)
class Protocol:
    """How precision is integrated, how each task orders equal distances, and what matching's headline averages."""

    name: str
    integration: Integration
    verification_ties: Ties
    matching_ties: Ties
    retrieval_ties: Ties
    matching_mean_of: Literal["changes", "pairs"]


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("paper", "step", "grouped", "grouped", "grouped", "changes"),
        Protocol("official-python", "trapezoid", "negatives-first", "listed", "positives-first", "pairs"),
    )
}


def average_precision(
    labels: Any, *, distances: Any = None, scores: Any = None, positives: int | None = None, protocol: str = "paper"
) -> float:
    """AP = the sum of the precision at each positive, divided by the number of positives. From 0 to 1 (best).

    `labels` are +1 (positive), -1 (negative) and 0 (ignored). They are ranked by rising `distances`, or by falling
    `scores`, or else taken as ranked already. Give `positives` if more exist than the list holds, as in matching.
    "paper" integrates by steps and treats equal distances as one threshold. "official-python" integrates by trapezoids
    and keeps ties in the order given. With no positive, AP is undefined, and that is an error.
    Balntas et al., "HPatches: A benchmark and evaluation of handcrafted and learned local descriptors", CVPR 2017.
    """
    chosen = choose("protocol", protocol, PROTOCOLS)
    with blaming("labels"):
        labels = as_array(labels)
        if labels.ndim != 1 or labels.dtype == np.bool_ or not np.isin(labels, (-1, 0, 1)).all():
            raise InputError("must be one list of +1 (positive), -1 (negative) and 0 (ignored)")
    if distances is not None and scores is not None:
        raise InputError("Give distances or scores, not both.")
    keys = np.arange(len(labels), dtype=np.float64)
    for name, values, sign in (("distances", distances, 1), ("scores", scores, -1)):
        if values is not None:
            with blaming(name):
                keys = sign * as_array(values).astype(np.float64)
                if keys.shape != labels.shape:
                    raise InputError(f"have shape {keys.shape}, but there are {len(labels)} labels")
                if np.isnan(keys).any():
                    raise InputError("contain NaN")
    found = int((labels == 1).sum())
    positives = found if positives is None else positives
    if positives < max(found, 1):
        raise InputError(f"Average precision needs at least {max(found, 1)} positives to recall, not {positives}.")
    ranking = rank_list(keys[labels != 0], labels[labels != 0] == 1, chosen.matching_ties)
    return float(precision_sum(ranking, chosen.integration, chosen.matching_ties)) / positives
