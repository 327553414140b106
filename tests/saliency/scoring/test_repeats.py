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
import json, sys, time, warnings
import torch, torch.distributed as distributed
from torch.utils.data import DataLoader, DistributedSampler
from tests.saliency.samples import sample
from visgauge import saliency
from visgauge._runtime import distributed as processes

rank = int(sys.argv[1])
distributed.init_process_group("gloo", store=distributed.FileStore(sys.argv[2], 2), rank=rank, world_size=2)
warnings.simplefilter("error")


def filled(count, has_ids=False, shuffle=False, is_shared_out=True, pause=0, **options):
    dataset = [(*sample(seed), seed) for seed in range(count)]
    sampler = DistributedSampler(dataset, shuffle=shuffle) if is_shared_out else None
    meter = saliency.Meter(**options)
    for maps, masks, ids in DataLoader(dataset, 1, sampler=sampler):
        meter.update(maps / 255, masks, ids if has_ids else None)
        time.sleep(pause)
    return meter


found = []
for count, *options in [(5,), (5, False, True), (5, True, True), (4,), (1,), (5, False, False, False)]:
    meter = filled(count, *options)
    found += [(count, meter.compute()), (count, meter.gather().compute())]
    if rank == 0:
        found.append((count, meter.result().scores()))

meters = [None, None]
distributed.all_gather_object(meters, filled(5, True))
if rank == 0:
    found.append((5, saliency.Meter().merge(meters[0]).merge(meters[1]).compute()))
    found.append((3, filled(3, is_shared_out=False, local=True).compute()))
    processes.PATIENCE, usual = 0.1, processes.PATIENCE
    with warnings.catch_warnings(record=True, action="always") as caught:
        found.append((2, filled(2, is_shared_out=False).compute()))
    assert "Meter(local=True)" in str(caught[0].message)
    processes.PATIENCE = usual
distributed.barrier()
# The next meeting is not spoilt by the missed one, and waits for a slower process.
found.append((5, filled(5, pause=0.1 * rank).compute()))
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
    assert (len(first), len(second)) == (22, 13)
    for count, scores in first + second:
        assert scores == pytest.approx(filled(MAPS[:count], MASKS[:count]).compute(), abs=1e-12)
