import pickle
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser

from tests.saliency.samples import sample
from visgauge import InputError, saliency
from visgauge.saliency.measures import Measure, f_measure
from visgauge.saliency.protocols import MEASURE_SETS, choose_protocol, stored_protocol

MODERN, BORJI = saliency.PROTOCOLS["modern"], saliency.PROTOCOLS["borji2015"]


def test_an_object_works_as_its_name_does():
    for name, protocol in saliency.PROTOCOLS.items():
        copy = pickle.loads(pickle.dumps(protocol))
        assert saliency.score(*sample(), protocol=copy, measures="mae,max_f") == saliency.score(
            *sample(), protocol=name, measures="mae,max_f"
        )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"stretch": "none"}, "a name of its own"),
        ({"measures": BORJI.measures}, "a name of its own"),
        ({"curves": BORJI.curves}, "a name of its own"),
        ({"name": "modern-unstretched"}, "a name of its own"),
        ({"name": " "}, "needs a name"),
        ({"name": "mine", "stretch": "trunc"}, "Did you mean 'truncate'"),
        ({"name": "mine", "stretch": "round"}, "weighted_f and s_measure cannot"),
        ({"name": "mine", "measures": {}}, "no measure"),
        ({"name": "mine", "measures": ["mae"]}, "dictionary from names to Measure"),
    ],
)
def test_a_protocol_is_checked_when_it_is_made(changes, message):
    with pytest.raises(InputError, match=message):
        replace(MODERN, **changes)


def test_a_custom_protocol_is_made_again_from_its_settings():
    raw = replace(BORJI, name="raw", stretch="none")
    assert stored_protocol(raw.name, raw.settings, raw.measures) == raw


@pytest.mark.parametrize("name", MEASURE_SETS)
def test_a_set_gives_its_measures_in_order(name):
    assert tuple(saliency.score(*sample(), measures=name)) == MEASURE_SETS[name]
    assert list(choose_protocol("modern", f"auc,{name},mae").measures) == ["auc", *MEASURE_SETS[name]]
    with pytest.raises(InputError, match=f"The set {name} holds .*s_measure.*borji2015 lacks"):
        choose_protocol("borji2015", name)


@pytest.mark.parametrize("protocol", [MODERN, BORJI], ids=lambda each: each.name)
def test_no_two_measures_share_a_heading(protocol):
    measures = protocol.available.values()
    assert len({each.label for each in measures}) == len({each.latex for each in measures}) == len(measures)
    # Matplotlib knows no \&.
    MathTextParser("path").parse("$" + " ".join(each.latex for each in measures).replace(r"\&", "+") + "$")


def test_a_heading_defaults_to_the_label():
    assert Measure("My 5% score", "", ()).latex == r"\mathrm{My\ 5\ score}"


def test_f_of_nothing_is_zero_in_single_precision():
    assert f_measure.f_measure(np.zeros(2, np.float32), np.zeros(2, np.float32)).tolist() == [0, 0]
