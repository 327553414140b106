import json
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

from tests.saliency.samples import sample
from visgauge import InputError, saliency

MAPS, MASKS = map(np.array, zip(*map(sample, range(5)), strict=True))
IDS = list("abcde")


def filled(maps=MAPS, masks=MASKS, ids=None):
    meter = saliency.Meter()
    meter.update(maps, masks, ids)
    return meter


def shuffled_within_classes(levels, mask):
    """Another map with the same histograms."""
    other = levels.copy()
    for part in (mask > 0, mask == 0):
        other[part] = np.random.default_rng(0).permutation(levels[part])
    return other


@pytest.mark.parametrize(
    "later", [MAPS + 3, np.roll(MAPS, 1, axis=2), list(map(shuffled_within_classes, MAPS, MASKS)), MAPS // 2]
)
def test_a_second_epoch_without_reset_is_an_error(later):
    meter = filled(ids=IDS)
    first = meter.compute()
    with pytest.raises(InputError, match=r"reset\(\)"):
        meter.update(later, MASKS, IDS)
    with pytest.raises(InputError, match=r"reset\(\)"):
        meter.merge(filled(later, ids=IDS))
    assert meter.compute() == first
    meter.reset()
    meter.update(later, MASKS, IDS)
    assert meter.compute() == filled(later).compute() != first


def test_padding_that_differs_by_rounding_counts_once():
    meter = filled(MAPS / 255, ids=IDS)
    meter.update(MAPS[:2] / 255 + np.random.default_rng(0).uniform(0, 0.004, MAPS[:2].shape), MASKS[:2], IDS[:2])
    assert meter.compute() == filled().compute()

    binary = MAPS > 128
    meter = filled(binary, ids=IDS)
    binary[0, 0, :3] ^= True
    meter.update(binary[0], MASKS[0], "a")
    assert len(meter) == 5


def test_a_second_epoch_without_ids_gives_a_warning():
    meter = filled()
    meter.update(MAPS[:2], MASKS[:2])
    with warnings.catch_warnings(action="error"):
        meter.compute()
    meter.update(MAPS[2:] // 2, MASKS[2:])
    with pytest.warns(UserWarning, match=r"several epochs.*reset\(\)"):
        meter.compute()


def test_gather_in_one_process_is_a_copy():
    meter = filled()
    whole = meter.gather()
    meter.reset()
    assert whole.compute() == filled().compute()


RANK = """
import json, sys, warnings
import torch, torch.distributed as distributed
from torch.utils.data import DataLoader, DistributedSampler
from tests.saliency.samples import sample
from visgauge import saliency

rank = int(sys.argv[1])
distributed.init_process_group("gloo", store=distributed.FileStore(sys.argv[2], 2), rank=rank, world_size=2)
found = {}
cases = [(5, False, False), (5, False, True), (5, True, True), (4, False, False), (1, False, False)]
for count, has_ids, shuffle in cases:
    dataset = [(*sample(seed), seed) for seed in range(count)]
    meter = saliency.Meter()
    for maps, masks, ids in DataLoader(dataset, 2, sampler=DistributedSampler(dataset, shuffle=shuffle)):
        meter.update(maps / 255, masks, ids if has_ids else None)
    with warnings.catch_warnings(action="error"):
        found.setdefault("gathered", []).append([count, len(meter.gather()), meter.gather().compute()])
if rank == 0:
    with warnings.catch_warnings(record=True) as caught:
        meter.compute()
    found["alone"] = str(caught[0].message)
print(json.dumps(found))
distributed.destroy_process_group()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface has another name")
def test_two_processes_get_the_scores_of_one(tmp_path, pytestconfig):
    pytest.importorskip("torch")
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    commands = [[sys.executable, "-c", RANK, str(rank), tmp_path / "store"] for rank in range(2)]
    ranks = [
        subprocess.Popen(each, stdout=subprocess.PIPE, env=environment, cwd=pytestconfig.rootpath) for each in commands
    ]
    try:
        first, second = (json.loads(each.communicate(timeout=300)[0]) for each in ranks)
    finally:
        for each in ranks:
            each.kill()
    assert first["gathered"] == second["gathered"]
    for count, held, scores in first["gathered"]:
        assert held == count
        assert scores == pytest.approx(filled(MAPS[:count], MASKS[:count]).compute(), abs=1e-12)
    assert "gather()" in first["alone"]
