"""Write the saliency benchmark's folders, from the real masks and maps of SOD."""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.timing import DATA, require

COPIES = 6


def write(root):
    source = require(DATA / "saliency" / "SOD")
    masks = sorted((source / "masks").iterdir())
    folders = {"masks": source / "masks"} | {folder.name: folder for folder in (source / "predictions").iterdir()}
    for name, folder in folders.items():
        shutil.copytree(folder, root / "SOD" / name, copy_function=shutil.copyfile)
        (root / "SOD" / name).chmod(0o755)
        for size in ("five", "2K"):
            (root / size / name).mkdir(parents=True)
        for mask in masks[:5]:
            shutil.copyfile(folder / mask.name, root / "five" / name / mask.name)
        for mask in masks[::5]:
            pixels = cv2.resize(cv2.imread(folder / mask.name, 0), None, fx=4.25, fy=4.25)
            pixels = (pixels > 128) * np.uint8(255) if name == "masks" else pixels
            Image.fromarray(pixels).save(root / "2K" / name / mask.name)
        # Three more methods: each real map, moved sideways and saved by Pillow.
        if name != "masks":
            (root / "SOD" / f"{name}-shifted").mkdir()
            for mask in masks:
                shifted = np.roll(cv2.imread(folder / mask.name, 0), 9, axis=1)
                Image.fromarray(shifted).save(root / "SOD" / f"{name}-shifted" / mask.name)
    for folder in (root / "SOD").iterdir():
        (root / "large" / folder.name).mkdir(parents=True)
        for copy in range(COPIES):
            for mask in masks:
                shutil.copyfile(folder / mask.name, root / "large" / folder.name / f"{copy}{mask.stem:0>6}.png")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
