"""The named protocols, and average precision under each."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from visgauge.arrays import as_array
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.patch_benchmark.ranking import Integration, Ties, precision_sum, rank_list

# Only matching has one list whose order could break a tie.
_UNLISTED_TIES = tuple(ties for ties in get_args(Ties) if ties != "listed")
_CHOICES = {
    "integration": get_args(Integration),
    "verification_ties": _UNLISTED_TIES,
    "matching_ties": get_args(Ties),
    "retrieval_ties": _UNLISTED_TIES,
    "matching_mean_of": ("changes", "pairs"),
}
PROTOCOLS: dict[str, "Protocol"] = {}


@dataclass(frozen=True)
class Protocol:
    """The choices on which the tools for the patch tasks differ. It is checked when it is made.

    Attributes:
        name: What results call it. A built-in name needs that protocol's settings.
        integration: How precision is summed: by "step" or by "trapezoid".
        verification_ties: The order of equal distances: "grouped" into one threshold, "positives-first" or
            "negatives-first".
        matching_ties: The same, or "listed" for the order of the patches.
        retrieval_ties: The same as for verification.
        matching_mean_of: Matching's headline is the mean of the two kinds of "changes", or of all image "pairs".

    Examples:
        >>> from dataclasses import replace
        >>> mine = replace(PROTOCOLS["paper"], name="mine", integration="trapezoid")
        >>> average_precision([-1, 1], protocol=mine)
        0.25
    """

    name: str
    integration: Integration
    verification_ties: Ties
    matching_ties: Ties
    retrieval_ties: Ties
    matching_mean_of: Literal["changes", "pairs"]

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("A protocol needs a name.")
        for key, value in self.settings.items():
            choose(key, str(value), dict.fromkeys(_CHOICES[key]))
        if PROTOCOLS.get(self.name, self) != self:
            raise InputError(f"These are not the settings of {self.name}. Give your protocol a name of its own.")

    @property
    def settings(self) -> dict[str, Any]:
        """What a result stores beside the name."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "name"}


PAPER = Protocol("paper", "step", "grouped", "grouped", "grouped", "changes")
OFFICIAL_PYTHON = Protocol("official-python", "trapezoid", "negatives-first", "listed", "positives-first", "pairs")
PROTOCOLS.update({protocol.name: protocol for protocol in (PAPER, OFFICIAL_PYTHON)})


def choose_protocol(given: str | Protocol) -> Protocol:
    return given if isinstance(given, Protocol) else choose("protocol", str(given), PROTOCOLS)


def stored_protocol(name: str, settings: Mapping[str, Any]) -> Protocol:
    return Protocol(name, **{key: settings[key] for key in _CHOICES})


def average_precision(
    labels: ArrayLike,
    *,
    distances: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    positives: int | None = None,
    protocol: str | Protocol = "paper",
) -> float:
    """AP = the sum of the precision at each positive, divided by the number of positives. From 0 to 1 (best).

    With no positive, AP is undefined, and that is an error.
    Balntas et al., "HPatches: A benchmark and evaluation of handcrafted and learned local descriptors", CVPR 2017.

    Args:
        labels: Of shape (n,): +1 (positive), -1 (negative) and 0 (ignored). They are taken as ranked already, unless
            one of the next two is given.
        distances: Of shape (n,). The smallest ranks first.
        scores: Of shape (n,). The largest ranks first.
        positives: How many exist, if that is more than the list holds, as in matching.
        protocol: "paper" integrates by steps and treats equal distances as one threshold. "official-python"
            integrates by trapezoids and keeps ties in the order given. A `Protocol` orders ties as in its matching.

    Examples:
        >>> average_precision([1, -1, -1, 1], distances=[0.1, 0.2, 0.3, 0.4])
        0.75
    """
    chosen = choose_protocol(protocol)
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
