"""`predict` with a small network, beside the loop that its authors would write: `python -m benchmarks.networks`."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import onnxruntime
import torch

from benchmarks.timing import DATA, header, median_seconds, require, row
from visgauge import saliency

MEAN = np.float32([0.485, 0.456, 0.406])
DEVIATION = np.float32([0.229, 0.224, 0.225])


def exported(folder):
    """So small a network leaves the work around it in plain view."""
    torch.manual_seed(0)
    layers = [torch.nn.Conv2d(3, 16, 3, 2, 1), torch.nn.ReLU(), torch.nn.Conv2d(16, 1, 3, 1, 1), torch.nn.Sigmoid()]
    path = Path(folder, "net.onnx")
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3, 320, 320),)
        options = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}, "dynamo": False}
        torch.onnx.export(torch.nn.Sequential(*layers).eval(), example, path, **options)
    return path


def by_hand(photos, network, out):
    session = onnxruntime.InferenceSession(network)
    for path in photos.iterdir():
        photo = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        planes = ((cv2.resize(photo, (320, 320)) / np.float32(255) - MEAN) / DEVIATION).transpose(2, 0, 1)
        values = session.run(None, {"x": planes[None]})[0][0, 0]
        levels = np.rint(255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)
        cv2.imwrite(f"{out}/{path.stem}.png", cv2.resize(levels, photo.shape[1::-1]))


def main():
    photos = require(DATA / "saliency/ECSSD-200/images")

    def predict(network, out, batch_size=None):
        saliency.predict_folder(photos, network, out, recipe="u2net", batch_size=batch_size)

    def afresh(function):
        with TemporaryDirectory() as out:
            function(out)

    with TemporaryDirectory() as folder:
        network = exported(folder)
        header("200 photos of ECSSD, recipe u2net", "Seconds")
        for name, function in {
            "A plain loop over ONNX Runtime": lambda: afresh(lambda out: by_hand(photos, network, out)),
            "predict_folder": lambda: afresh(lambda out: predict(network, out)),
            "predict_folder, one photo at a time": lambda: afresh(lambda out: predict(network, out, 1)),
            "predict_folder again, which keeps all": lambda: predict(network, folder),
        }.items():
            row(name, f"{median_seconds(function):.2f}")


if __name__ == "__main__":
    main()
