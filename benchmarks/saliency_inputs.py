"""Write the saliency benchmark's folders, from the real masks and maps of SOD.

Each case has a small `sample`, on which the peer is timed, and `whole`, which is that sample several times over.
"""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from benchmarks.timing import DATA, require

SOD = DATA / "saliency" / "SOD"
METHODS = ("DSS", "Amulet", "PiCANet")
LARGE = (2048, 1024)


def as_published(source, target):
    target.write_bytes(source.read_bytes())


def changed(change, suffix=".png", size=None, by_opencv=False):
    def write(source, target):
        levels = cv2.imread(source, cv2.IMREAD_GRAYSCALE)
        pixels = change(cv2.resize(levels, size) if size else levels)
        if by_opencv:
            cv2.imwrite(target.with_suffix(suffix), pixels)
        else:
            (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(target.with_suffix(suffix))

    return write


def rgb(levels):
    return np.dstack([levels] * 3)


def rgba(levels):
    return np.dstack([rgb(levels), np.full_like(levels, 255)])


class Case(NamedTuple):
    label: str
    images: int  # in the sample
    copies: int
    writers: tuple = (as_published,)  # one for each method
    mask_writer: object = as_published


SHIFTED = changed(lambda levels: np.roll(levels, 9, axis=1))
LARGE_MASK = changed(lambda levels: (levels > 128) * np.uint8(255), size=LARGE, by_opencv=True)
CASES = {
    "one": Case("One method, 5,100 maps of 481x321", 150, 34),
    "rgb": Case(
        "One method, 600 RGB PNG maps of 2048x1024, saved by OpenCV",
        *(12, 50, (changed(rgb, size=LARGE, by_opencv=True),), LARGE_MASK),
    ),
    "rgb-pillow": Case("The same, saved by Pillow", 12, 50, (changed(rgb, size=LARGE),), LARGE_MASK),
    "six": Case("Six methods, 10,800 maps", 30, 60, (as_published,) * 3 + (SHIFTED,) * 3),
    "five": Case("One method, 5 maps", 5, 1),
    "jpeg": Case("One method, 3,000 JPEG maps", 30, 100, (changed(np.asarray, ".jpg"),)),
    "square": Case("One method, 3,000 maps of 352x352, resized", 30, 100, (changed(np.asarray, size=(352, 352)),)),
    "rgba": Case("One method, 3,000 RGBA maps", 30, 100, (changed(rgba),)),
    "palette": Case("One method, 3,000 palette maps", 30, 100, (changed(lambda x: Image.fromarray(x).convert("P")),)),
    "16-bit": Case("One method, 3,000 16-bit maps", 30, 100, (changed(lambda levels: levels * np.uint16(257)),)),
}


def write(root, case):
    masks = sorted(require(SOD / "masks").iterdir())
    masks = masks[:: len(masks) // case.images][: case.images]
    folders = {"masks": (case.mask_writer, masks)}
    for method, writer in enumerate(case.writers):
        # The real methods take turns, since their files differ in how long they take.
        sources = [SOD / "predictions" / METHODS[(method + at) % 3] / mask.name for at, mask in enumerate(masks)]
        folders[f"method{method}"] = (writer, sources)
    for name, (writer, sources) in folders.items():
        sample, whole = root / "sample" / name, root / "whole" / name
        sample.mkdir(parents=True)
        whole.mkdir(parents=True)
        for source in sources:
            writer(source, sample / source.name)
        for file in sample.iterdir():
            for copy in range(case.copies):
                os.link(file, whole / f"{copy}-{file.name}")


if __name__ == "__main__":
    for name in sys.argv[2:] or CASES:
        write(Path(sys.argv[1], name), CASES[name])
