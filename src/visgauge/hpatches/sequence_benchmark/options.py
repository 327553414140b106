"""What one run asks for: a protocol, and the choices in which runs under that protocol may differ."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from visgauge.errors import InputError, choose, listed
from visgauge.hpatches.sequence_benchmark.measures import FAMILIES
from visgauge.hpatches.sequence_benchmark.protocols import (
    ESTIMATORS,
    SEQUENCE_PROTOCOLS,
    SequenceProtocol,
    check_count,
    check_pixels,
    checked_measures,
)

# The thresholds that glue-factory tries for its best.
SWEEP = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)
_MOST_REPEATS = 1000
# For a protocol that has no estimator of its own, once one is asked for.
_DEFAULT_ESTIMATOR = "opencv"
_DEFAULT_THRESHOLDS = {_DEFAULT_ESTIMATOR: 3.0}
_HOMOGRAPHY_MEASURES: dict[str, tuple[float, ...]] = {"homography_accuracy": (1, 3, 5), "homography_auc": (3, 5, 10)}

Numbers = float | str | Iterable[float | str]


@dataclass(frozen=True)
class Options:
    """Each budget and each threshold gives a row, except that a run that `is_tuned` keeps only its best threshold."""

    protocol: SequenceProtocol
    measures: dict[str, tuple[float, ...]]
    has_repeatability: bool
    budgets: tuple[int | None, ...]
    ratio: float | None
    estimator: str | None
    thresholds: tuple[float, ...]
    is_tuned: bool
    repeats: int

    @property
    def name(self) -> str:
        """A published name never stands for other keypoints."""
        if self.budgets == (self.protocol.keypoints.limit,):
            return self.protocol.name
        return f"{self.protocol.name}-top{','.join(map(str, self.budgets))}"

    @property
    def has_threshold(self) -> bool:
        return self.estimator is not None and ESTIMATORS[self.estimator]

    @property
    def usual_threshold(self) -> float:
        return _usual_threshold(self.protocol, self.estimator)


def choose_options(
    protocol: str | SequenceProtocol,
    *,
    measures: str | Iterable[str] | None = None,
    max_keypoints: Numbers | None = None,
    ratio: float | None = None,
    estimator: str | None = None,
    threshold: Numbers | None = None,
    repeats: int = 1,
) -> Options:
    """Check the arguments of `evaluate_sequences` that say how to score."""
    chosen = _protocol(protocol)
    if ratio is not None and not 0 < ratio <= 1:
        raise InputError(f"The ratio must be above 0 and at most 1, such as 0.8, not {ratio}.")
    check_count("The number of repeats", repeats)
    if repeats > _MOST_REPEATS:
        raise InputError(f"The limit is {_MOST_REPEATS:,} repeats, not {repeats:,}.")

    needs_threshold = threshold is not None or repeats > 1
    asks_for_estimate = estimator is not None or needs_threshold
    families, has_repeatability = _measures(chosen, measures, asks_for_estimate)
    if _needs_estimate(families) or (measures is None and chosen.estimator):
        estimator = estimator or chosen.estimator or _DEFAULT_ESTIMATOR
        has_threshold = choose("estimator", estimator, ESTIMATORS)
        if needs_threshold and not has_threshold:
            raise InputError(f"The estimator {estimator} fits all matches, so it takes no threshold and no repeats.")
    elif asks_for_estimate:
        raise InputError("An estimator, a threshold or repeats need a homography measure, such as homography_auc@3.")

    thresholds = _each(threshold) or [_usual_threshold(chosen, estimator)]
    is_tuned = thresholds == ["best"]
    pixels = SWEEP if is_tuned else tuple(dict.fromkeys(map(_threshold, thresholds)))
    budgets = tuple(dict.fromkeys(map(_budget, _each(max_keypoints)))) or (chosen.keypoints.limit,)
    return Options(chosen, families, has_repeatability, budgets, ratio, estimator, pixels, is_tuned, repeats)


def _protocol(given: str | SequenceProtocol) -> SequenceProtocol:
    protocol = given if isinstance(given, SequenceProtocol) else choose("protocol", given, SEQUENCE_PROTOCOLS)
    if SEQUENCE_PROTOCOLS.get(protocol.name, protocol) != protocol:
        raise InputError(f"These are not the settings of {protocol.name}; give your protocol a name of its own.")
    return protocol


def _usual_threshold(protocol: SequenceProtocol, estimator: str | None) -> float:
    thresholds = protocol.thresholds or _DEFAULT_THRESHOLDS
    return thresholds[estimator] if estimator in thresholds else next(iter(thresholds.values()))


def _needs_estimate(families: Iterable[str]) -> bool:
    return any(FAMILIES[name].needs_estimate for name in families)


def _measures(
    protocol: SequenceProtocol, given: str | Iterable[str] | None, asks_for_estimate: bool
) -> tuple[dict[str, tuple[float, ...]], bool]:
    """The thresholds of each family, and whether repeatability is measured."""
    if given is None:
        added = _HOMOGRAPHY_MEASURES if asks_for_estimate and not _needs_estimate(protocol.measures) else {}
        return protocol.measures | added, protocol.repeatability is not None
    names = listed(given)
    if not names:
        raise InputError(f"No measure was named. Choose from: {', '.join(FAMILIES)}, repeatability.")
    if "repeatability" in names and protocol.repeatability is None:
        raise InputError(f"The {protocol.name} protocol does not define repeatability. The superpoint protocol does.")
    usual = SEQUENCE_PROTOCOLS["d2net"].measures | _HOMOGRAPHY_MEASURES | protocol.measures
    families: dict[str, tuple[float, ...]] = {}
    for name in names:
        if name != "repeatability":
            family, _, pixels = name.partition("@")
            thresholds = (_number(pixels, float),) if pixels else usual.get(family, ())
            families[family] = families.get(family, ()) + thresholds
    return checked_measures(families), "repeatability" in names


def _each(given: Numbers | None) -> list[float | str]:
    """From one number, text such as "500,1000", or a list of either."""
    if given is None:
        return []
    if isinstance(given, str):
        return [*listed(given)] or [given]
    if isinstance(given, Iterable):
        return [number for each in given for number in _each(each)]
    return [given]


def _number(given: float | str, kind: type[int | float]) -> Any:
    """Text that is no number stays as it is, for the check that follows to show."""
    try:
        return kind(given) if isinstance(given, str) else given
    except ValueError:
        return given


def _budget(given: float | str) -> int:
    count = _number(given, int)
    check_count("The number of keypoints", count)
    return int(count)


def _threshold(given: float | str) -> float:
    pixels = _number(given, float)
    check_pixels('Unless it is "best" alone, the threshold', pixels)
    return float(pixels)
