"""The benchmarks' datasets: where they come from, and putting them in place."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from visgauge._files.downloads import cache_folder
from visgauge._files.installing import Archive, Published, install
from visgauge._files.paths import PathLike
from visgauge.errors import InputError, choose, counted, some_of
from visgauge.hpatches.data.sources import find_patches
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS
from visgauge.hpatches.data.task_lists import LISTS, OFFICIAL_ADDRESS, TASK_LISTS, fetch_lists
from visgauge.hpatches.scenes.folders import find_sequences
from visgauge.saliency.data.finding import find
from visgauge.saliency.data.layouts import read_mask


def _check_patches(folder: Path) -> None:
    find_patches(folder).check_sequences(OFFICIAL_SPLITS["full"].test, "of HPatches")


def _check_sequences(folder: Path) -> None:
    if missing := sorted(set(OFFICIAL_SPLITS["full"].test) - {each.name for each in find_sequences(folder)}):
        raise InputError(f"lacks {len(missing)} of the 116 sequences of HPatches: {some_of(missing)}")


def _check_masks(folder: Path) -> None:
    """Reading one mask shows whether the pictures are only photos."""
    read_mask(find(folder, average="images").datasets[0].mask_paths()[0])


def _check_photos_and_masks(folder: Path) -> None:
    """For a dataset that has its JPEG photos in one archive and its PNG masks in another."""
    photos, masks = (
        {path.stem for path in folder.rglob(f"[!.]*.{suffix}")} for suffix in ("[jJ][pP]*[gG]", "[pP][nN][gG]")
    )
    for lacking, noun in ((photos - masks, "mask"), (masks - photos, "photo")):
        if lacking:
            raise InputError(f"lacks {counted(len(lacking), noun)} ({some_of(sorted(lacking), 3)})")
    _check_masks(folder)


_HPATCHES = "Balntas, Lenc, Vedaldi, Mikolajczyk; CVPR 2017"
_HPATCHES_HOME = "https://huggingface.co/datasets/vbalnt/hpatches"
_HPATCHES_FILES = f"{_HPATCHES_HOME}/resolve/594f211e80b75081ad84a396c93960c8653235f8/"
_ECSSD = "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/"
_OMRON = "http://saliencydetection.net/dut-omron/"
_DUTS = "http://saliencydetection.net/duts/"
_WEIZMANN = "https://www.wisdom.weizmann.ac.il/~vision/Seg_Evaluation_DB/"
# The checksums are those that other projects record. Neither they nor the addresses have been tested here.
_SHA256 = {
    "hpatches-sequences-release.zip": "99cf7e1ca167896eb4ca2fe3d903beff6566243a3c0c8e07a13a2596648ad670",
    "DUTS-TE.zip": "d9905c33307e1d35c397604a701ed87f019acf060033076eec633f13a2eb8104",
    "DUTS-TR.zip": "ce61e023c8f59d022b4d46981cf16813b83d089242e6489a45630d83962ea058",
    "images.zip": "7d5dce1a21c6d82e2f9617c00ad7eae2de5ded9320e8c59a01b4c731d210ea47",
    "ground_truth_mask.zip": "dc0a9f11f2adee2737d95b28f9567a0a5de33f78743447c097ceb4d42f281a31",
    "DUT-OMRON-image.zip": "217ac4ed3893a318c28639a1212fd7086f71c56f70dcf0d033c36d97b001f789",
    "DUT-OMRON-gt-pixelwise.zip.zip": "8307bb97db7ab3b2eb2ea8004404d67a15d9e4086079e150db6811563d2ec8e3",
    "COD10K-v3.zip": "3bd100640dde83b05f9af2932ae633d4894c899092fcbda712f7ff447a97b1e4",
}
_salient = partial(Published, check=_check_masks)


def _archives(base: str, *files: str) -> list[Archive]:
    return [Archive(base + file, _SHA256.get(file)) for file in files]


DATASETS = {
    "hpatches-patches": Published(
        "4.5 GB", _HPATCHES_HOME, _HPATCHES, _archives(_HPATCHES_FILES, "hpatches-release.zip"), check=_check_patches
    ),
    "hpatches-sequences": Published(
        "1.3 GB",
        _HPATCHES_HOME,
        _HPATCHES,
        _archives(_HPATCHES_FILES, "hpatches-sequences-release.zip"),
        check=_check_sequences,
    ),
    # Each list is checked as it is fetched.
    TASK_LISTS: Published("0.1 GB a split", OFFICIAL_ADDRESS, _HPATCHES, check=lambda folder: None),
    "MSRA10K": _salient(
        "10,000 images",
        "https://mmcheng.net/msra10k/",
        "Cheng et al.; IEEE TPAMI 2015",
        _archives("http://mftp.mmcheng.net/Data/", "MSRA10K_Imgs_GT.zip"),
    ),
    "ECSSD": _salient(
        "1,000 images",
        f"{_ECSSD}dataset.html",
        "Yan et al.; CVPR 2013",
        _archives(f"{_ECSSD}data/ECSSD/", "images.zip", "ground_truth_mask.zip"),
        check=_check_photos_and_masks,
    ),
    "THUR15K": _salient(
        "about 6,200 masks",
        "https://mmcheng.net/gsal/",
        "Cheng et al.; The Visual Computer 2014",
        _archives("https://mmcheng.net/mftp/Data/", "THUR15000.zip"),
    ),
    "JuddDB": _salient("900 images", "https://mmcheng.net/salobjbenchmark/", "Borji; IEEE TIP 2015", is_fetched=False),
    "DUT-OMRON": _salient(
        "5,168 images",
        _OMRON,
        "Yang et al.; CVPR 2013",
        _archives(f"{_OMRON}download/", "DUT-OMRON-image.zip", "DUT-OMRON-gt-pixelwise.zip.zip"),
        check=_check_photos_and_masks,
    ),
    "SED2": _salient(
        "100 images",
        f"{_WEIZMANN}dl.html",
        "Alpert et al.; CVPR 2007",
        _archives(f"{_WEIZMANN}download/", "Weizmann_Seg_DB_2obj.zip"),
    ),
    "DUTS-TE": _salient("5,019 images", _DUTS, "Wang et al.; CVPR 2017", _archives(f"{_DUTS}download/", "DUTS-TE.zip")),
    "DUTS-TR": _salient(
        "10,553 images", _DUTS, "Wang et al.; CVPR 2017", _archives(f"{_DUTS}download/", "DUTS-TR.zip")
    ),
    "HKU-IS": _salient(
        "4,447 images",
        "https://i.cs.hku.hk/~gbli/deep_saliency.html",
        "Li, Yu; CVPR 2015",
        is_fetched=False,
        advice="HKU-IS is published as a RAR archive. Fetch and unpack it yourself, or pass a zip as --from FILE.",
    ),
    "PASCAL-S": _salient(
        "850 images",
        "http://cbi.gatech.edu/salobj/",
        "Li et al.; CVPR 2014",
        # This address is reported not to answer.
        [Archive("http://cbs.ic.gatech.edu/salobj/download/salObj.zip", "e48b4e5deac08bddcaec55ce56e4d420", "md5")],
        is_fetched=False,
        parts={"imgs/pascal": "images", "masks/pascal": "masks"},
    ),
    "SOD": _salient(
        "300 images",
        "http://elderlab.yorku.ca/SOD/",
        "Movahedi, Elder; CVPR Workshops 2010",
        is_fetched=False,
        advice="SOD's own archive holds boundaries as .mat files, and no masks or photos. Papers use masks that others "
        "made from those. Get the masks of the paper that you compare with, and pass their archive as --from FILE.",
    ),
    "DIS5K": _salient(
        "5,470 images", "https://xuebinqin.github.io/dis/index.html", "Qin et al.; ECCV 2022", is_fetched=False
    ),
    "COD10K": _salient(
        "10,000 images",
        "https://dengpingfan.github.io/pages/COD.html",
        "Fan et al.; CVPR 2020",
        _archives("", "COD10K-v3.zip"),
        is_fetched=False,
    ),
}


def download(
    name: str,
    out: PathLike | None = None,
    *,
    source: PathLike | Iterable[PathLike] | None = None,
    split: str = "a",
    progress: bool = False,
) -> Path:
    """Put a dataset in `out/<name>`. If it is there already, it is checked and kept.

    A transfer that breaks is tried again. If it still fails, the next call goes on where it stopped.

    Args:
        name: One of the names that `visgauge download` lists.
        out: By default `$VISGAUGE_CACHE`, or else the user's cache folder.
        source: Your own copy of the archive, or a list with one for each archive: files or addresses. These are
            trusted, whatever their checksums. For the task lists, one folder or address.
        split: Which official split's task lists to fetch.
        progress: Whether to show a progress bar.

    Returns:
        The dataset's folder.

    Examples:
        >>> import cv2, numpy as np, os, shutil, visgauge
        >>> os.makedirs("mine/masks")
        >>> cv2.imwrite("mine/masks/1.png", np.eye(8, dtype=np.uint8) * 255)
        True
        >>> visgauge.download("SOD", "datasets", source=shutil.make_archive("mine", "zip", "mine")).as_posix()
        'datasets/SOD'
    """
    dataset = choose("dataset", name, DATASETS)
    target = Path(cache_folder() if out is None else out, name)
    sources = [os.fspath(each) for each in ([source] if isinstance(source, str | os.PathLike) else source or ())]
    if name == TASK_LISTS:
        if len(sources) > 1:
            raise InputError(f"The task lists come from one folder or address, not {len(sources)}.")
        chosen = choose("split", split, OFFICIAL_SPLITS)
        return fetch_lists(chosen, list(LISTS), target, next(iter(sources), None), progress=progress)
    install(dataset, sources, target, progress=progress)
    return target
