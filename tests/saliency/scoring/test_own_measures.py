from dataclasses import replace

import numpy as np
import pytest

from tests.saliency.samples import sample, write_maps, write_masks
from visgauge import InputError, Result, bootstrap, merge, saliency
from visgauge.saliency.measures import Curve, Measure, best_of_row
from visgauge.saliency.measures.f_measure import recall_curve
from visgauge.saliency.scoring import own_measures

NAMES = [f"{number}.png" for number in range(6)]
MODERN, BORJI = saliency.PROTOCOLS["modern"], saliency.PROTOCOLS["borji2015"]


def missed(counts):
    return 1 - recall_curve(counts)


OWN = {
    "missed": Measure("Missed", "", (missed,)),
    "most_missed": Measure("Most missed", "", (missed,), best_of_row),
    "root": Measure("Root", "", (missed, recall_curve), lambda one, other: np.sqrt(one * other).mean(axis=-1)),
}
PROTOCOLS = [
    BORJI,
    replace(BORJI, name="raw", stretch="none"),
    saliency.Protocol("mixed", "truncate", {"mae": MODERN.measures["mae"], "max_f": BORJI.measures["max_f"]}),
    replace(MODERN, name="mine", measures=MODERN.measures | OWN, curves={"missed": Curve((missed,))}),
]


def metered(protocol, seeds):
    meter = saliency.Meter(protocol=protocol)
    meter.update(*map(list, zip(*map(sample, seeds), strict=True)), ids=seeds)
    return meter.result()


@pytest.mark.parametrize("protocol", PROTOCOLS, ids=lambda protocol: protocol.name)
def test_a_protocol_object_works_wherever_a_name_does(protocol, tmp_path):
    masks = write_masks(tmp_path / "masks", NAMES)
    for name, shift in (("good", 0), ("bad", 3)):
        saliency.evaluate(masks, write_maps(tmp_path / name, NAMES, shift), protocol=protocol).save(tmp_path / name[0])
    result = merge([tmp_path / "g", tmp_path / "b"])
    assert result.protocol == protocol.name
    assert list(result.scores("good")) == list(protocol.measures)
    assert result.entry("good").curves.keys() >= protocol.curves.keys()
    assert result.scores("good") == pytest.approx(metered(protocol, range(6)).scores(), abs=1e-12)
    assert saliency.subset(result, ["1", "4"]).scores("good") == pytest.approx(metered(protocol, [1, 4]).scores())
    assert saliency.subset(result, ["2"]).scores("good") == pytest.approx(saliency.score(*sample(2), protocol=protocol))
    assert list(bootstrap(result).measures) == list(protocol.measures)


def test_only_a_users_own_reduction_is_lost_in_another_program(tmp_path, monkeypatch):
    metered(PROTOCOLS[-1], range(6)).save(tmp_path)
    monkeypatch.delitem(own_measures._reducers, "mine own_measures root")
    result = Result.load(tmp_path)
    assert set(result.measures) - set(bootstrap(result).measures) == {"root"}
    with pytest.raises(InputError, match="root cannot be computed again"):
        saliency.subset(result, ["1"])
