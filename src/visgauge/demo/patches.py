"""The whole HPatches chain on four generated sequences: images, then patches, then descriptors."""

from pathlib import Path

from visgauge import hpatches
from visgauge.demo import PHOTOS, photo


def write(root: Path) -> list[Path]:
    """Write each step in its official layout, and give the folders of the descriptors."""
    described = hpatches.describe_folder(write_patches(root), "resz,orb,sift", root / "descriptors")
    return [each.folder for each in described]


def write_patches(root: Path) -> Path:
    """Write the sequences, and the patches that are cut from them. Give the folder of patches."""
    changes = ("viewpoint", "illumination") * 2
    for seed, (name, change) in enumerate(zip(PHOTOS, changes, strict=True)):
        hpatches.make_sequence(photo(name), change, seed=seed).save(root / "sequences" / f"{change[0]}_{name}")
    hpatches.build(root / "sequences", root / "patches", regions=150)
    return root / "patches"
