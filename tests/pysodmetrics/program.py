"""A program that uses every class and option of PySODMetrics, and that runs on either package.

With PySODMetrics 1.6.2 installed, `python -m tests.pysodmetrics.program` writes what it gives to `expected.json`.
"""

import json
import warnings
from pathlib import Path

import numpy as np
from scipy import ndimage

EXPECTED = Path(__file__).with_name("expected.json")
INPUTS = ("bytes", "prepared64", "prepared32", "floats")
# Kappa is left out, since the peer's is wrong.
HANDLERS = (
    *("Precision", "Recall", "TPR", "Sensitivity", "Specificity", "TNR"),
    *("IOU", "DICE", "FPR", "BER", "OverallAccuracy"),
)


def images(kind, seed=0):
    """(pred, gt, photo, normalize): masks with several objects and with none; maps of full and of partial range."""
    random = np.random.default_rng(seed)
    for shape, share, contrast in (((72, 90), 0.3, 1.6), ((65, 58), 0.2, 0.7), ((30, 41), 0, 0.8)):
        field = ndimage.gaussian_filter(random.random(shape), 5)
        mask = field > np.quantile(field, 1 - share)
        values = ndimage.gaussian_filter(np.roll(mask, 6, axis=1) * 0.7, 2) + random.random(shape) * 0.2
        values = (values * contrast).clip(0, 1)
        photo = random.integers(0, 200, (*shape, 3), np.uint8) + mask[:, :, None] * np.uint8(40)
        yield {
            "bytes": (np.uint8(values * 255), mask * np.uint8(255), photo, True),
            "prepared64": (values, mask, photo, False),
            "prepared32": (np.float32(values), mask, photo, False),
            "floats": (np.float32(values), mask * 255.0, photo, True),
        }[kind]


def metrics(package, kinds):
    def handlers(kinds):
        return {
            **{kind: getattr(package, f"{kind}Handler")(True, True, with_binary=True) for kind in kinds},
            "f": package.FmeasureHandler(with_dynamic=True, with_adaptive=False),
            "f1": package.FmeasureHandler(True, True, with_binary=True, sample_based=False, beta=1),
            "pooled": package.BERHandler(False, False, with_binary=True, sample_based=False),
        }

    return {
        "mae": package.MAE(),
        "f": package.Fmeasure(),
        "f with options": package.Fmeasure(beta=2),
        "s": package.Smeasure(),
        "s with options": package.Smeasure(alpha=0.8),
        "e": package.Emeasure(),
        "weighted": package.WeightedFmeasure(),
        "weighted with options": package.WeightedFmeasure(beta=0.3),
        "hce": package.HumanCorrectionEffortMeasure(),
        "hce with options": package.HumanCorrectionEffortMeasure(relax=2, epsilon=1.0),
        "msiou": package.MSIoU(with_dynamic=True, with_adaptive=True, with_binary=True),
        "msiou with options": package.MSIoU(False, True, num_levels=7),
        "v2": package.FmeasureV2(metric_handlers=handlers(kinds)),
        "si v2": package.SizeInvarianceFmeasureV2(handlers([])),
        "si mae": package.SizeInvarianceMAE(),
        "context": package.ContextMeasure(),
        "context with options": package.ContextMeasure(beta2=0.3, alpha=3),
        "camouflage": package.CamouflageContextMeasure(),
        "camouflage with options": package.CamouflageContextMeasure(beta2=1, alpha=4, gamma=3, lambda_spatial=200),
    }


def results(package, pairs, kinds=HANDLERS):
    objects = metrics(package, kinds)
    for pred, gt, photo, normalize in pairs:
        for name, metric in objects.items():
            metric.step(pred=pred, gt=gt, normalize=normalize, **({"img": photo} if "camouflage" in name else {}))
    return {name: metric.get_results() for name, metric in objects.items()}


def flattened(value, path=""):
    """Each number and array, under a name that holds its keys, type and shape."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(part, f"{path}/{key}")
    else:
        yield f"{path} {type(value).__name__} {value.dtype}{value.shape}", value


def digest(package, kind):
    """Of each array, its mean and a few of its values."""
    found = results(package, images(kind), HANDLERS if kind == "bytes" else [])
    return {
        name: [round(float(each), 9) for each in [value.mean(), *value.ravel()[1::83]]]
        for name, value in flattened(found)
    }


if __name__ == "__main__":
    import py_sod_metrics

    warnings.simplefilter("ignore")
    lines = [f"{json.dumps(kind)}: {json.dumps(digest(py_sod_metrics, kind))}" for kind in INPUTS]
    EXPECTED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
