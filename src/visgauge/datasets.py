"""The benchmarks' datasets: where they come from, and putting them in place."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from visgauge._files.downloads import cache_folder, chunks, scratch_beside, unpack
from visgauge._files.paths import PathLike, listing
from visgauge.errors import InputError, blaming, choose, some_of
from visgauge.hpatches.data.sources import find_patches
from visgauge.hpatches.data.splits import OFFICIAL_SPLITS
from visgauge.hpatches.data.task_lists import LISTS, OFFICIAL_ADDRESS, TASK_LISTS, fetch_lists
from visgauge.hpatches.scenes.folders import find_sequences
from visgauge.saliency.data.folders import find_datasets


def _check_patches(folder: Path) -> None:
    find_patches(folder).check_sequences(OFFICIAL_SPLITS["full"].test, "of HPatches")


def _check_sequences(folder: Path) -> None:
    if missing := sorted(set(OFFICIAL_SPLITS["full"].test) - {each.name for each in find_sequences(folder)}):
        raise InputError(f"lacks {len(missing)} of the 116 sequences of HPatches: {some_of(missing)}")


def _check_masks(folder: Path) -> None:
    find_datasets(folder, [])


@dataclass(frozen=True)
class Published:
    """`address` is a file to fetch if `is_fetched`, and otherwise a home page. No archive has a published checksum."""

    size: str
    address: str
    citation: str
    is_fetched: bool = False
    check: Callable[[Path], None] = _check_masks


_HPATCHES = "Balntas, Lenc, Vedaldi, Mikolajczyk; CVPR 2017"
_RELEASE = "https://huggingface.co/datasets/vbalnt/hpatches/resolve/main/"
DATASETS = {
    "hpatches-patches": Published("4.2 GB", f"{_RELEASE}hpatches-release.zip", _HPATCHES, True, _check_patches),
    "hpatches-sequences": Published(
        "1.3 GB", f"{_RELEASE}hpatches-sequences-release.zip", _HPATCHES, True, _check_sequences
    ),
    TASK_LISTS: Published("0.1 GB a split", OFFICIAL_ADDRESS, _HPATCHES, True),
    "MSRA10K": Published("10,000 images", "https://mmcheng.net/msra10k/", "Cheng et al.; IEEE TPAMI 2015"),
    "ECSSD": Published(
        "1,000 images", "https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/dataset.html", "Yan et al.; CVPR 2013"
    ),
    "THUR15K": Published("about 6,200 masks", "https://mmcheng.net/gsal/", "Cheng et al.; The Visual Computer 2014"),
    "JuddDB": Published("900 images", "https://mmcheng.net/salobjbenchmark/", "Borji; IEEE TIP 2015"),
    "DUT-OMRON": Published("5,168 images", "http://saliencydetection.net/dut-omron/", "Yang et al.; CVPR 2013"),
    "SED2": Published(
        "100 images", "http://www.wisdom.weizmann.ac.il/~vision/Seg_Evaluation_DB/dl.html", "Alpert et al.; CVPR 2007"
    ),
    "DUTS-TE": Published("5,019 images", "http://saliencydetection.net/duts/", "Wang et al.; CVPR 2017"),
    "HKU-IS": Published("4,447 images", "https://i.cs.hku.hk/~gbli/deep_saliency.html", "Li, Yu; CVPR 2015"),
    "PASCAL-S": Published("850 images", "http://cbi.gatech.edu/salobj/", "Li et al.; CVPR 2014"),
    "SOD": Published("300 images", "http://elderlab.yorku.ca/SOD/", "Movahedi, Elder; CVPR Workshops 2010"),
    "DIS5K": Published("5,470 images", "https://xuebinqin.github.io/dis/index.html", "Qin et al.; ECCV 2022"),
    "COD10K": Published("10,000 images", "https://dengpingfan.github.io/pages/COD.html", "Fan et al.; CVPR 2020"),
}


def download(
    name: str, out: PathLike | None = None, *, source: PathLike | None = None, split: str = "a", progress: bool = False
) -> Path:
    """Put a dataset in `out/<name>`, by default in the user's cache, and give that folder. If it is there, it is kept.

    `source` is an archive that was fetched by hand, or another address. The task lists are those of one `split`, and
    their `source` is an address or a folder.
    """
    dataset = choose("dataset", name, DATASETS)
    target = Path(cache_folder() if out is None else out, name)
    if name == TASK_LISTS:
        chosen = choose("split", split, OFFICIAL_SPLITS)
        return fetch_lists(chosen, list(LISTS), target, None if source is None else str(source), progress=progress)
    if target.exists():
        with blaming(f"{target} already exists, but is not {name}"):
            dataset.check(target)
        return target
    advice = f"Fetch it by hand from {dataset.address}, and pass the archive as --from FILE."
    if source is None and not dataset.is_fetched:
        raise InputError(f"{name} ({dataset.size}; {dataset.citation}) has no fixed address. {advice}")
    given = str(source or dataset.address)
    with scratch_beside(target) as scratch:
        if "://" not in given:
            _install(name, Path(given), given, scratch, target)
            return target
        try:
            with blaming(name), (scratch / "archive").open("wb") as file:
                file.writelines(chunks(given, progress=progress))
            _install(name, scratch / "archive", given, scratch, target)
        except InputError as error:
            raise InputError(f"{error}.\n{advice}") from None
    return target


def _install(name: str, archive: Path, origin: str, scratch: Path, target: Path) -> None:
    with blaming(origin):
        unpack(archive, folder := scratch / "unpacked")
        # Most archives wrap all their content in one folder or more.
        while len(inner := listing(folder).folders) == 1 and listing(folder / inner[0]).folders:
            folder /= inner[0]
        # One layout is known by its folder's name.
        folder = folder.rename(scratch / name)
        try:
            DATASETS[name].check(folder)
        except InputError as error:
            raise InputError(f"is not {name}: {str(error).replace(str(folder), 'its content')}") from None
        folder.rename(target)
