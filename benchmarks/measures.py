"""The measures beside PySODMetrics and plain OpenCV: time on one core, and the largest difference in any score.

The steps `boundaries` and `switching` each print one of the tables. The peer's side runs in the peer's own Python.
"""

import json
import os
import time
import warnings
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.timing import (
    DATA,
    ROOT,
    fresh,
    header,
    hold_to_one_core,
    median_seconds,
    require,
    row,
    run,
    start,
    step,
)
from tests.pysodmetrics.program import flattened

HANDLERS = {
    "precision": "Precision",
    "recall": "Recall",
    "iou": "IOU",
    "dice": "DICE",
    "specificity": "Specificity",
    "ber": "BER",
    "accuracy": "OverallAccuracy",
    "kappa": "Kappa",
}
FORMS = ("max", "mean", "adaptive", "binary")
GROUPS = {
    "Count family": [f"{form}_{name}" for name in HANDLERS for form in FORMS],
    "Multi-scale IoU": [f"{form}_msiou" for form in FORMS],
    "HCE": ["hce"],
    "SI-MAE": ["si_mae"],
    "SI-F": [f"si_{form}_f" for form in FORMS],
    "Context": ["context_measure"],
    "Camouflage context": ["camouflage_context_measure"],
}
SLOW_FOR_THE_PEER = {"Multi-scale IoU": 1, "Camouflage context": 2}
PEER_PYTHON = Path(os.environ.get("VISGAUGE_PEER_PYTHON", ROOT / ".venv-peer/bin/python"))


def write(folder, width, count):
    """PASCAL-S photos and masks with RBD's maps, enlarged if a width is given."""
    source = require(DATA / "saliency/PASCAL-S-30")
    for path in sorted((source / "masks").iterdir())[:count]:
        mask, photo = cv2.imread(str(path), 0), cv2.imread(str(source / f"images/{path.stem}.jpg"))[:, :, ::-1]
        levels = cv2.imread(str(source / f"predictions/RBD/{path.stem}_wCtr_Optimized.png"), 0)
        size = (width, width * len(mask) // mask.shape[1])
        np.savez(folder / path.stem, *(cv2.resize(each, size) for each in (levels, mask, photo)))


def timed(folder, score, repeats=1):
    """Seconds for an image, and each image's scores, in each group."""
    hold_to_one_core()
    images, found = [list(np.load(path).values()) for path in sorted(Path(folder).iterdir())], {}
    for group in GROUPS:
        chosen = images[: SLOW_FOR_THE_PEER.get(group, len(images)) * (1 if images[0][0].size > 1e6 else 4)]
        score(group, images[:1] if repeats > 1 else [[each[::8, ::8].copy() for each in images[0]]])
        began = time.perf_counter()
        scores = score(group, chosen * repeats)[: len(chosen)]
        found[group] = (time.perf_counter() - began) / (repeats * len(chosen)), scores
    print(json.dumps(found))


def own(folder):
    from visgauge import saliency

    def score(group, images):
        meter = saliency.Meter(measures=GROUPS[group])
        for levels, mask, photo in images:
            meter.update(levels, mask, images=photo)
        kept = meter.result().entry().per_item
        return np.transpose([kept[name] for name in GROUPS[group]]).tolist()

    timed(folder, score, repeats=4)


def peer(folder):
    import py_sod_metrics as metrics

    def forms(results):
        curves = np.reshape(results["dynamic"], (-1, np.shape(results["dynamic"])[-1]))
        return [curves.max(axis=1).mean(), curves.mean(), results["adaptive"], results["binary"]]

    def score_one(group, levels, mask, photo):
        options = {"with_dynamic": True, "with_adaptive": True, "with_binary": True}
        meter = {
            "Count family": lambda: metrics.FmeasureV2(
                {name: getattr(metrics, f"{kind}Handler")(**options) for name, kind in HANDLERS.items()}
            ),
            "Multi-scale IoU": lambda: metrics.MSIoU(**options),
            "HCE": metrics.HumanCorrectionEffortMeasure,
            "SI-MAE": metrics.SizeInvarianceMAE,
            "SI-F": lambda: metrics.SizeInvarianceFmeasureV2({"f": metrics.FmeasureHandler(**options, beta=0.3)}),
            "Context": metrics.ContextMeasure,
            "Camouflage context": metrics.CamouflageContextMeasure,
        }[group]()
        meter.step(levels, mask, **({"img": photo} if group == "Camouflage context" else {}))
        results = meter.get_results()
        parts = [results] if "dynamic" in results else results.values()
        return [float(value) for part in parts for value in (forms(part) if isinstance(part, dict) else [part])]

    warnings.simplefilter("ignore")
    timed(folder, lambda group, images: [score_one(group, *each) for each in images])


def cuts():
    from visgauge import saliency

    hold_to_one_core()
    seconds = []
    for path in sorted(require(DATA / "saliency/PASCAL-S-30/images").iterdir())[:12]:
        photo = cv2.resize(cv2.imread(str(path))[:, :, ::-1], (400, 300), interpolation=cv2.INTER_AREA)
        levels = cv2.resize(
            cv2.imread(str(path.parents[1] / f"predictions/RBD/{path.stem}_wCtr_Optimized.png"), 0), (400, 300)
        )
        began = time.perf_counter()
        saliency.saliency_cut(photo, levels)
        middle = time.perf_counter()
        cv2.grabCut(photo, None, (20, 15, 360, 270), None, None, 4, cv2.GC_INIT_WITH_RECT)
        seconds.append([middle - began, time.perf_counter() - middle])
    print(json.dumps(np.mean(seconds[1:], axis=0).tolist()))


def real_pairs(size, count):
    """By method: a network's maps, which are mostly flat, and a classical model's, which are nowhere flat."""
    sources = {
        "PiCANet": ("SOD/masks", "SOD/predictions/PiCANet/{}.png"),
        "FT": ("borji2015/DataSet1/Imgs", "borji2015/DataSet1/Saliency/{}_FT.png"),
    }
    root = require(DATA / "saliency")
    return {
        method: [
            [cv2.resize(cv2.imread(str(each), 0), size) for each in (root / maps.format(mask.stem), mask)]
            for mask in sorted((root / masks).glob("*.png"))[:count]
        ]
        for method, (masks, maps) in sources.items()
    }


def boundaries():
    """Each boundary measure beside its definition in plain OpenCV: alone, and with all else that a meter does."""
    from tests.saliency.measures import boundary_reference as plain
    from visgauge import saliency
    from visgauge.saliency.counts import Counts
    from visgauge.saliency.data.values import given_mask
    from visgauge.saliency.measures.tallies import Prediction, Scene, level_histogram

    def seconds(function, cases):
        return median_seconds(lambda: [function(*case) for case in cases]) / len(cases)

    def alone(tally, levels, mask, histogram):
        return tally.count(Prediction(Scene(mask), levels, Counts({"histogram": histogram[None]}, "truncate")))

    hold_to_one_core()
    header("Measure", "Size", "Maps", "Plain OpenCV", "Visgauge", "Ratio", "All of Meter.update", "Ratio")
    definitions = {
        "mba": plain.boundary_accuracy,
        "max_boundary_iou": plain.boundary_iou_curve,
        "boundary_f": plain.boundary_f,
    }
    for size, count in (((854, 480), 12), ((2048, 1152), 3)):
        for method, pairs in real_pairs(size, count).items():
            read = [(levels, given_mask(mask), level_histogram(levels, mask > 128)) for levels, mask in pairs]
            for name, definition in definitions.items():
                slow = seconds(definition, [(levels, mask > 128) for levels, mask in pairs])
                fast = seconds(partial(alone, saliency.PROTOCOLS["modern"].available[name].tally), read)
                whole = seconds(saliency.Meter(measures=name).update, pairs)
                row(name, f"{size[0]}x{size[1]}", method, *cells(slow, fast), *cells(slow, whole)[1:])


def usual_loop(package):
    """Five objects, each given every pair: seconds for a pair, and all the results."""

    def loop():
        metrics = [getattr(module, name)() for name in ("MAE", "Fmeasure", "Smeasure", "Emeasure", "WeightedFmeasure")]
        for levels, mask in pairs:
            for metric in metrics:
                metric.step(pred=levels, gt=mask, normalize=normalize)
        found[case] = [metric.get_results() for metric in metrics]

    hold_to_one_core()
    warnings.simplefilter("ignore")
    module, found, seconds = import_module(package), {}, {}
    # Each case needs two pairs or more, or its repeats would share one count.
    for size, count, normalize in (
        ((224, 224), 20, True),
        ((400, 300), 16, True),
        ((2048, 1152), 2, True),
        ((400, 300), 8, False),
    ):
        for method, pairs in real_pairs(size, count).items():
            if not normalize:
                pairs[:] = [(np.float32(levels / 255) ** 2, mask > 128) for levels, mask in pairs]
            case = f"{size[0]}x{size[1]}, {method}, {'8 bits' if normalize else 'floats'}"
            seconds[case] = median_seconds(loop) / count
    print(
        json.dumps(
            {
                case: [seconds[case], np.hstack([value for _, value in flattened(found[case])]).tolist()]
                for case in found
            }
        )
    )


def switching():
    ours = step("measures", "usual_loop", "visgauge.pysodmetrics").parsed()
    theirs = peer_step("usual_loop", "py_sod_metrics").parsed()
    header("The loop over five objects", "PySODMetrics", "visgauge.pysodmetrics", "Ratio", "Largest difference")
    for case, (fast, found) in ours.items():
        slow, expected = theirs[case]
        row(case, *cells(slow, fast), f"{np.abs(np.subtract(found, expected)).max():.0e}")


def peer_step(*arguments):
    command = [PEER_PYTHON, "-m", "benchmarks.measures", *arguments]
    return run(command, {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})


def cells(slow, fast):
    return f"{slow * 1e3:.1f} ms", f"{fast * 1e3:.2f} ms", f"{slow / fast:.1f}x"


def main():
    print(step("measures", "boundaries").output, end="")
    switching()
    header("Measures", "Width", "PySODMetrics", "Visgauge", "Ratio", "Largest difference")
    for width, count in ((400, 30), (2048, 6)):
        with TemporaryDirectory() as folder:
            write(Path(folder), width, count)
            ours = step("measures", "own", folder).parsed()
            theirs = peer_step("peer", folder).parsed()
        for group, names in ((group, GROUPS[group]) for group in ours):
            (fast, found), (slow, expected) = ours[group], theirs[group]
            # The peer's kappa has a fault.
            gaps = np.abs(np.subtract(found, expected))[:, ["kappa" not in name for name in names]]
            row(group, width, *cells(slow, fast), f"{np.nanmax(gaps):.0e}")
    ours, theirs = step("measures", "cuts").parsed()
    print(f"\nSaliencyCut takes {ours * 1e3:.0f} ms, and four iterations of grabCut {theirs * 1e3:.0f} ms.")
    pascal = DATA / "saliency/PASCAL-S-30"
    header("Command, on 30 photos and one method", "Time", "Peak memory")
    for label, names in {**GROUPS, "SaliencyCut": ["salcut_f"], "Regions": ["region_adaptive_f"]}.items():
        options = ["--measures", ",".join(names), "--images", pascal]
        row(label, *fresh("saliency", "evaluate", pascal, pascal / "predictions/RBD", *options).cells())


if __name__ == "__main__":
    start(globals())
